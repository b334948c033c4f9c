"""The dependencies in package.json, in pnpm's catalogs, and in the lock files of npm's kin."""

from __future__ import annotations

import os
import re
from glob import escape, glob

from cursor_guardrail import as_dict, peek, unpacked
from fg_advisories import specs
from fg_advisories.dependencies import Dependency, entries_in, json_object, named, texts_in
from fg_advisories.records import text_of
from fg_advisories.registries import is_public, upwards

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

SECTIONS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
NAME = r"(?:@[^/@\s]+/)?[^/@\s>]+"
DEEPEST_MEMBER = 4  # folders that a ** in a list of workspaces stands for


def dependency(name: str, requirement: str) -> Dependency:
    return named(name, specs.npm, f"{name}@{requirement.strip()}")


def yaml_block(text: str, key: str) -> str:
    """The lines below each key at the top level that fits a pattern, without comments."""
    blocks = re.findall(rf"(?m)^(?:{key}) *:(.*(?:\n(?:[ #-].*)?$)*)", text.expandtabs(2))
    return re.sub(r"(?m)(^|\s)#.*", "", "\n".join(blocks))


# ---- Workspaces


def member_patterns(root: str) -> list[str]:
    workspaces = as_dict(unpacked(peek(root + "package.json"))).get("workspaces")
    for_pnpm = yaml_block(peek(root + "pnpm-workspace.yaml"), "packages")
    return [
        *texts_in(workspaces),
        *texts_in(as_dict(workspaces).get("packages")),
        *re.findall(r"(?!-\s)[^\s\"'\[\],]+", for_pnpm),
    ]


def member_folders(root: str, pattern: str) -> list[str]:
    start, has_stars, _ = pattern.partition("**")
    folders = level = glob(escape(root) + start)
    for _depth in range(DEEPEST_MEMBER if has_stars else 0):
        inner = [each for folder in level for each in glob(os.path.join(escape(folder), "*", ""))]
        level = [each for each in inner if "node_modules" not in each[len(root) :]]
        folders = folders + level
    return folders


def without_members(path: str, found: Iterable[Dependency]) -> Iterator[Dependency]:
    """npm and Yarn name a package of the workspace as they name any other."""
    members = set()
    for root in upwards(os.path.dirname(path), ""):
        for pattern in member_patterns(root):
            for folder in [root, *member_folders(root, pattern)]:
                members.add(text_of(unpacked(peek(folder + "/package.json")), "name"))
    for one in found:
        yield Dependency(one.name) if one.name in members else one


# ---- Manifests


def overridden(table: Any) -> Iterator[Dependency]:
    """A key may lead through other packages, as in `a/**/b` and `a@1>b`, or hold further keys."""
    tables = [("", table)]
    for outer, inner in tables:
        for key, value in as_dict(inner).items():
            last = re.search(rf"(?:^|[/>])({NAME})(?:@[^/>]*|@>[^/>]*)?$", key[:500])
            name = last[1] if last and key != "." else outer
            if isinstance(value, dict):
                tables.append((name, value))
            elif isinstance(value, str) and not value.startswith("$") and value != "-":
                yield dependency(name, value)


def package_json(path: str, text: str) -> Iterator[Dependency]:
    manifest = json_object(text)
    listed = entries_in(manifest, *SECTIONS)
    found = [dependency(name, value) for name, value in listed if isinstance(value, str)]
    for table in (manifest, as_dict(manifest.get("pnpm"))):
        found += overridden(table.get("overrides"))
        found += overridden(table.get("resolutions"))
    return without_members(path, found)


def pnpm_catalogs(path: str, text: str) -> Iterator[Dependency]:
    row = r"""(?m)^ +["']?([^\s"':]+)["']? *: +["']?([^\s"'][^"'\n]*)"""
    pairs = re.findall(row, yaml_block(text, "catalogs?"))
    return without_members(path, [dependency(*pair) for pair in pairs])


# ---- Lock files


def locked(name: str, version: str, source: str) -> Dependency:
    if source and not is_public(source):
        return Dependency(name)
    return dependency(name, version)


def package_lock(path: str, text: str) -> Iterator[Dependency]:
    lock = json_object(text)
    for place, entry in entries_in(lock, "packages"):
        if "node_modules/" in place:
            name = text_of(entry, "name") or place.rpartition("node_modules/")[2]
            yield locked(name, text_of(entry, "version"), text_of(entry, "resolved"))
    first_format = [] if "packages" in lock else list(entries_in(lock, "dependencies"))
    for name, entry in first_format:
        yield locked(name, text_of(entry, "version"), text_of(entry, "resolved"))
        first_format.extend(entries_in(entry, "dependencies"))


def yarn_lock(path: str, text: str) -> Iterator[Dependency]:
    for head, body in re.findall(r'(?m)^"?([^\s#].*): *\n((?:[ \t].*\n?)+)', text):
        fields = dict(re.findall(r'(?m)^  (version|resolved|resolution):? +"?([^"\s]+)', body))
        first = fields.get("resolution", head)
        if not (match := re.match(rf"({NAME})@(?:npm:({NAME})@)?(.*)", first)):
            continue
        if "resolution" in fields:  # since Yarn 2
            yield dependency(match[1], match[3].removeprefix("npm:"))
        else:
            source = fields.get("resolved", "a folder")
            yield locked(match[2] or match[1], fields.get("version", ""), source)


def pnpm_lock(path: str, text: str) -> Iterator[Dependency]:
    """Its keys are a@1.0.0, and were /a@1.0.0(b@2.0.0) and /a/1.0.0_b@2.0.0 in older ones."""
    entry = r"""(?m)^  ["']?/?(\S+?)["']?: *(?:\{\})?\n?((?:   .*\n?)*)"""
    for key, body in re.findall(entry, yaml_block(text, "packages")):
        match = re.fullmatch(rf"({NAME})[@/]({specs.SEMVER})(?:[(_].*)?", key)
        source = re.search(r"\b(?:tarball|directory|repo): ([^\s,}]+)", body)
        if match:
            yield locked(match[1], match[2].partition("_")[0], source[1] if source else "")
        else:
            yield Dependency(key.rpartition("@")[0] or key)
