"""Read one argument of an installer as a package.

A path, a URL or anything else that is no plain name gives None.
"""

from __future__ import annotations

import re
from collections import namedtuple

from cursor_guardrail import Fields

SEMVER = r"\d+\.\d+\.\d+(?:-[\w.-]+)?(?:\+[\w.-]+)?"
ARCHIVES = (".tgz", ".tar", ".tar.gz", ".tar.bz2", ".tar.xz", ".zip", ".whl", ".gem", ".egg")
HOSTED_GO_MODULE = (
    r"((github\.com|gitlab\.com|bitbucket\.org)/[^/]+|golang\.org/x)/[^/]+(/v\d+(?=/|$))?"
)

# `ecosystem` is OSV's name for it. `version` is exact or empty: OSV compares `latest` or `^2` as
# text, and misses. It is a tuple, so that equal packages are one key.
Package = namedtuple("Package", ["ecosystem", "name", "version"], defaults=[""])


class Wanted(Fields):
    package: Package
    requirement: str = ""  # the range or tag in place of an exact version. It is never sent.


def split(form: str, word: str) -> tuple[str, str]:
    """A word's name and requirement, which are the groups of `form`. Empty if it has another."""
    match = re.fullmatch(form, word, re.ASCII)
    if not match:
        return "", ""
    return match[1], match[2] or ""


def wanted(ecosystem: str, name: str, requirement: str, exact: str) -> Wanted | None:
    """`exact` is the pattern of a requirement that names one version."""
    if not name:
        return None
    requirement = requirement.strip()
    if match := re.fullmatch(exact, requirement, re.ASCII):
        return Wanted(Package(ecosystem, name, match[1]))
    return Wanted(Package(ecosystem, name), requirement.removeprefix("@"))


def npm(word: str) -> Wanted | None:
    word = re.sub(r"^(@?[^@]+@)?npm:", "", word)  # ALIAS@npm:NAME installs NAME.
    name, requirement = split(r"((?:@\w[\w.-]*/[_.]?)?\w[\w.-]*)(?:@(?!\.)([^:/\\]*))?", word)
    return wanted("npm", name, requirement, exact=f"=?v?({SEMVER})")


def npm_field(word: str) -> Wanted | None:
    """`npm pkg set dependencies.NAME=VERSION` writes it into package.json."""
    field = re.fullmatch(r"(?:d|devD|optionalD|peerD)ependencies[.\[]([^=\]]+)\]?=(.*)", word)
    return npm(f"{field[1]}@{field[2]}") if field else None


def npm_starter(word: str) -> Wanted | None:
    """`npm create vite` runs create-vite.

    For `@scope/app` it runs @scope/create-app, and for `@scope` it runs @scope/create.
    """
    if scope := re.fullmatch(r"(@[^/@]+)(@.*)?", word):
        return npm(f"{scope[1]}/create{scope[2] or ''}")
    return npm(re.sub(r"^(@[^/]+/)?(?=\w)", r"\1create-", word))


def pypi(word: str) -> Wanted | None:
    """A requirement as pip takes it, or NAME@VERSION as Poetry and uvx do."""
    without_marker = word.partition(";")[0].strip()
    form = r"([A-Za-z0-9][\w.-]*) *(?:\[[\w ,.-]*\])? *((?:[<>=!~(]|@(?! *\.))[^:/\\]*)?"
    name, requirement = split(form, without_marker)
    return wanted("PyPI", name, requirement, exact=r"\(?(?:@ *=?=?|===?) *v?(\d[\w.!+-]*)\)?")


def crate(word: str, sign: str = "=") -> Wanted | None:
    """To `cargo add`, NAME@1.2.3 means any compatible release, and only NAME@=1.2.3 is exact."""
    name, requirement = split(r"([A-Za-z][\w-]*)(?:@([^:/\\]*))?", word)
    return wanted("crates.io", name, requirement, exact=f"{sign} *({SEMVER})")


def crate_program(word: str) -> Wanted | None:
    return crate(word, sign="=?")


def go(word: str) -> Wanted | None:
    path, requirement = split(r"([a-z0-9-]+(?:\.[a-z0-9-]+)+(?:/[\w.~-]+)+)(?:@([^:/\\]*))?", word)
    if requirement == "none":  # That removes it.
        return None
    return wanted("Go", go_module(path), requirement, exact=f"v({SEMVER})")


def go_module(path: str) -> str:
    """OSV knows modules, and a path may lie inside one. Only usual layouts can be told offline."""
    if hosted := re.match(HOSTED_GO_MODULE, path):
        return hosted[0]
    return re.sub(r"/cmd(/.*)?$|/\.\.\.$", "", path)


def gem(word: str) -> Wanted | None:
    name, requirement = split(r"(\w[\w.-]*)(?:[:@]([^:/\\]*))?", word)
    return wanted("RubyGems", name, requirement, exact=r"=? *(\d[\w.]*)")


def composer(word: str) -> Wanted | None:
    name, requirement = split(r"(\w[\w.-]*/\w[\w.-]*)(?:[:= ]([^:/\\]*))?", word)
    exact = r"=?=?v?(\d+(?:\.\d+){1,3}(?:-(?i:alpha|beta|rc|patch|p)\.?\d*)?)"
    return wanted("Packagist", name, requirement, exact)
