"""The files that list dependencies, and which of those may be named to a service."""

from __future__ import annotations

import os
import posixpath
import re

from cursor_guardrail import MAX_PAYLOAD, Fields, resolve, unique
from fg_advisories.dependencies import Dependency
from fg_advisories.installers import Install
from fg_advisories.registries import Registries
from fg_workspace.file_state import file_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence


class Manifest(Fields):
    names: str  # a pattern for the end of its path, in lower case
    reader: str  # a module of this folder, and its function. It is loaded when it is needed.
    families: Sequence[str]  # of the managers that may read it
    is_lock: bool = False


NPM = ("npm", "pnpm", "yarn", "bun")
PYTHON = ("pip", "uv", "poetry")
REQUIREMENTS = Manifest(
    r"([^/]*[-_.])?(requirements|constraints)([-_.][^/]*)?\.(txt|in)|requirements/[^/]+\.(txt|in)",
    "read_python.requirements_txt",
    ("pip", "uv"),
)
MANIFESTS = (
    Manifest(r"package\.json", "read_npm.package_json", NPM),
    Manifest(r"pnpm-workspace\.yaml", "read_npm.pnpm_catalogs", ["pnpm"]),
    REQUIREMENTS,
    Manifest(r"pyproject\.toml", "read_python.pyproject", PYTHON),
    Manifest(r"pipfile", "read_python.pipfile", ["pip"]),
    Manifest(r"setup\.cfg", "read_python.setup_cfg", PYTHON),
    Manifest(r"setup\.py", "read_python.setup_py", PYTHON),
    Manifest(r"cargo\.toml", "read_cargo.cargo_toml", ["cargo"]),
    Manifest(r"go\.mod", "read_go.go_mod", ["go"]),
    Manifest(r"gemfile|gems\.rb", "read_ruby.gemfile", ["gem"]),
    Manifest(r"[^/]+\.gemspec", "read_ruby.gemspec", ["gem"]),
    Manifest(r"composer\.json", "read_composer.composer_json", ["composer"]),
    # A lock file that says where each package came from needs no manager's settings.
    Manifest(r"(package-lock|npm-shrinkwrap)\.json", "read_npm.package_lock", ["npm"], True),
    Manifest(r"yarn\.lock", "read_npm.yarn_lock", ["yarn"], True),
    Manifest(r"pnpm-lock\.yaml", "read_npm.pnpm_lock", ["pnpm"], True),
    Manifest(r"(uv|poetry)\.lock", "read_python.toml_lock", [], True),
    Manifest(r"pipfile\.lock", "read_python.pipfile_lock", [], True),
    Manifest(r"cargo\.lock", "read_cargo.cargo_lock", ["cargo"], True),
    Manifest(r"gemfile\.lock|gems\.locked", "read_ruby.gemfile_lock", [], True),
    Manifest(r"composer\.lock", "read_composer.composer_lock", [], True),
)
INCLUDE = r"(?m)^[ \t]*(?:-r|-c|--requirement|--constraint)[ =]*(\S+)"
MOST_RELATED = 200


def manifest_at(path: str) -> Manifest | None:
    ending = "/" + "/".join(path.lower().split("/")[-2:])
    return next((each for each in MANIFESTS if re.search(f"/(?:{each.names})$", ending)), None)


def with_plain_spacing(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\xa0", " ")


def text_at(path: str) -> str:
    return with_plain_spacing(file_text(path, MAX_PAYLOAD) or "")


def dependencies(manifest: Manifest, path: str, text: str) -> list[Dependency]:
    """All that a text lists. Raises Unreadable."""
    module, function = manifest.reader.split(".")
    read = getattr(__import__(f"fg_advisories.{module}", fromlist=[function]), function)
    return list(read(path, text))


def included(path: str, written: Mapping[str, str]) -> list[str]:
    names = re.findall(INCLUDE, written.get(path) or text_at(path))
    return [posixpath.normpath(resolve(name, posixpath.dirname(path))) for name in names]


def related_requirements(path: str, written: Mapping[str, str]) -> list[str]:
    """An index that one file names serves those that it includes, and those that include it."""
    folder = posixpath.dirname(path)
    folders = filter(os.path.isdir, unique([folder, posixpath.dirname(folder)]))
    nearby = [posixpath.join(each, name) for each in folders for name in os.listdir(each)]
    others = [each for each in nearby if manifest_at(each) is REQUIREMENTS]
    related = [path, *(each for each in others if path in included(each, written))]
    for each in related:
        if len(related) < MOST_RELATED:
            related.extend([new for new in included(each, written) if new not in related])
    return related


def public_only(
    manifest: Manifest, path: str, found: Iterable[Dependency], written: Mapping[str, str]
) -> list[Dependency]:
    """Withhold what any manager of this file would take from a private registry.

    `written` has the texts that files are about to get.
    """
    files = related_requirements(path, written) if manifest is REQUIREMENTS else []
    flags = [("-r", file) for file in reversed(files)]
    registries = [
        Registries(Install(family, [], flags, ""), posixpath.dirname(path), os.environ, written)
        for family in manifest.families
    ]
    checked = []
    for one in found:
        if one.wanted and any(each.is_private(one.wanted.package.name) for each in registries):
            one = Dependency(one.name)
        checked.append(one)
    return checked
