"""Read one argument of an installer as a package. A path, a URL or anything else that is no plain name gives None."""

from __future__ import annotations

import re
from collections import namedtuple

# `ecosystem` is OSV's name for it. `version` is exact or empty: OSV compares `latest` or `^2` as text, and misses.
Package = namedtuple("Package", "ecosystem name version", defaults=[""])
# `requirement` is the range or tag that stands in place of an exact version. It is never sent.
Wanted = namedtuple("Wanted", "package requirement")

SEMVER = r"\d+\.\d+\.\d+(?:-[\w.-]+)?(?:\+[\w.-]+)?"
ARCHIVES = (".tgz", ".tar", ".tar.gz", ".tar.bz2", ".tar.xz", ".zip", ".whl", ".gem", ".egg")


def wanted(ecosystem: str, name: str, exact: str, requirement: str | None) -> Wanted:
    """`exact` is the pattern of a requirement that names one version."""
    requirement = (requirement or "").strip()
    if match := re.fullmatch(exact, requirement, re.ASCII):
        return Wanted(Package(ecosystem, name, match[1]), "")
    return Wanted(Package(ecosystem, name), requirement.removeprefix("@"))


def npm(word: str) -> Wanted | None:
    word = re.sub(r"^(@?[^@]+@)?npm:", "", word)  # ALIAS@npm:NAME installs NAME.
    match = re.fullmatch(r"((?:@\w[\w.-]*/[_.]?)?\w[\w.-]*)(?:@(?!\.)([^:/\\]*))?", word, re.ASCII)
    return match and wanted("npm", match[1], f"=?v?({SEMVER})", match[2])


def npm_starter(word: str) -> Wanted | None:
    """`npm create vite` runs create-vite, `@scope/app` runs @scope/create-app, and `@scope` runs @scope/create."""
    if scope := re.fullmatch(r"(@[^/@]+)(@.*)?", word):
        return npm(f"{scope[1]}/create{scope[2] or ''}")
    return npm(re.sub(r"^(@[^/]+/)?(?=\w)", r"\1create-", word))


def pypi(word: str) -> Wanted | None:
    """A requirement as pip takes it, or NAME@VERSION as Poetry and uvx do."""
    form = r"([A-Za-z0-9][\w.-]*) *(?:\[[\w ,.-]*\])? *((?:[<>=!~(]|@(?! *\.))[^:/\\]*)?"
    match = re.fullmatch(form, word.partition(";")[0].strip(), re.ASCII)
    version = r"\(?(?:@ *=?=?|===?) *v?(\d[\w.!+-]*)\)?"
    return match and wanted("PyPI", match[1], version, match[2])


def crate(word: str, sign: str = "=") -> Wanted | None:
    """To `cargo add`, NAME@1.2.3 means any compatible release, and only NAME@=1.2.3 is exact."""
    match = re.fullmatch(r"([A-Za-z][\w-]*)(?:@([^:/\\]*))?", word, re.ASCII)
    return match and wanted("crates.io", match[1], f"{sign} *({SEMVER})", match[2])


def crate_program(word: str) -> Wanted | None:
    return crate(word, "=?")


def go(word: str) -> Wanted | None:
    """OSV knows modules, and an argument may name a package inside one. Only the usual layouts can be told offline."""
    match = re.fullmatch(
        r"([a-z0-9-]+(?:\.[a-z0-9-]+)+(?:/[\w.~-]+)+)(?:@([^:/\\]*))?", word, re.ASCII
    )
    if not match or match[2] == "none":
        return None
    hosted = re.match(
        r"((github\.com|gitlab\.com|bitbucket\.org)/[^/]+|golang\.org/x)/[^/]+(/v\d+(?=/|$))?",
        match[1],
    )
    module = hosted[0] if hosted else re.sub(r"/cmd(/.*)?$|/\.\.\.$", "", match[1])
    return wanted("Go", module, f"v({SEMVER})", match[2])


def gem(word: str) -> Wanted | None:
    match = re.fullmatch(r"(\w[\w.-]*)(?:[:@]([^:/\\]*))?", word, re.ASCII)
    return match and wanted("RubyGems", match[1], r"=? *(\d[\w.]*)", match[2])


def composer(word: str) -> Wanted | None:
    match = re.fullmatch(r"(\w[\w.-]*/\w[\w.-]*)(?:[:= ]([^:/\\]*))?", word, re.ASCII)
    version = r"=?=?v?(\d+(?:\.\d+){1,3}(?:-(?i:alpha|beta|rc|patch|p)\.?\d*)?)"
    return match and wanted("Packagist", match[1], version, match[2])
