"""The dependencies in Python's manifests and lock files."""

from __future__ import annotations

import re

from cursor_guardrail import as_dict
from fg_advisories import specs
from fg_advisories.dependencies import (
    Dependency,
    Unreadable,
    entries_in,
    items_in,
    json_object,
    named,
    texts_in,
    toml_table,
)
from fg_advisories.records import plain_name, text_of
from fg_advisories.registries import is_public
from fg_workspace.toml import value_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from cursor_guardrail import Json

ELSEWHERE = ("git", "path", "url", "file", "source", "hg", "svn", "bzr")
PYPROJECT_LISTS = (
    "project.dependencies",
    "build-system.requires",
    "tool.uv.dev-dependencies",
    "tool.uv.override-dependencies",
)
PYPROJECT_GROUPS = (
    "project.optional-dependencies",
    "dependency-groups",
    "tool.pdm.dev-dependencies",
)
SETUP_KEYS = ("install_requires", "setup_requires", "tests_require", "extras_require")


def requirement(line: str) -> Dependency:
    name = re.match(r"[\w.-]*", line.strip())
    is_named = name and name[0].strip(".") and not re.match(r"\S*[:/\\]", line.strip())
    return named(name[0] if name and is_named else "a path or URL", specs.pypi, line)


def requirements_txt(path: str, text: str) -> Iterator[Dependency]:
    for line in text.replace("\\\n", " ").split("\n"):
        line = re.split(r"(?:^|\s)(?:#|-)", line, maxsplit=1)[0].strip()
        if line:
            yield requirement(line)


def tabled(name: str, value: Any) -> Iterator[Dependency]:
    """As Poetry and Pipenv give one: a version, a table, or a list of tables."""
    for choice in items_in(value) or [value]:
        table = as_dict(choice)
        version = choice if isinstance(choice, str) else text_of(table, "version")
        if any(key in table and not is_public(str(table[key])) for key in ELSEWHERE):
            yield Dependency(name)
        elif name != "python":
            yield named(name, specs.pypi, f"{name}@{version}")


def poetry_dependencies(poetry: Json) -> Iterator[Dependency]:
    for group in (poetry, *as_dict(poetry.get("group")).values()):
        for name, value in entries_in(group, "dependencies", "dev-dependencies"):
            yield from tabled(name, value)


def pyproject(path: str, text: str) -> Iterator[Dependency]:
    root = toml_table(text)
    lists = [value_at(root, *keys.split(".")) for keys in PYPROJECT_LISTS]
    for keys in PYPROJECT_GROUPS:
        lists += as_dict(value_at(root, *keys.split("."))).values()
    for_poetry = list(poetry_dependencies(as_dict(value_at(root, "tool", "poetry"))))
    # One table names a package, and another may say where it comes from.
    own = [one.name for one in for_poetry if not one.wanted]
    own += [text_of(root.get("project"), "name"), *as_dict(value_at(root, "tool", "uv", "sources"))]
    local = {plain_name(name, "PyPI") for name in own}
    for one in (*(requirement(line) for each in lists for line in texts_in(each)), *for_poetry):
        yield Dependency(one.name) if plain_name(one.name, "PyPI") in local else one


def from_sources(sources: Any, entries: Iterator[tuple[str, Any]]) -> Iterator[Dependency]:
    are_public = all(is_public(text_of(source, "url")) for source in items_in(sources))
    for name, value in entries:
        yield from tabled(name, value) if are_public else [Dependency(name)]


def pipfile(path: str, text: str) -> Iterator[Dependency]:
    root = toml_table(text)
    return from_sources(root.get("source"), entries_in(root, "packages", "dev-packages"))


def setup_cfg(path: str, text: str) -> Iterator[Dependency]:
    import configparser

    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text)
    except configparser.Error as error:
        raise Unreadable(f"line {getattr(error, 'lineno', '?')} is not a setting") from None
    lists = [parser.get("options", key, fallback="") for key in SETUP_KEYS]
    if parser.has_section("options.extras_require"):
        lists += parser["options.extras_require"].values()
    return requirements_txt(path, "\n".join(lists))


def python_nodes(text: str) -> list[Any]:
    import ast

    try:
        return list(ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise Unreadable("it is not Python that this version can read") from None


def setup_py(path: str, text: str) -> Iterator[Dependency]:
    """It is never run, so only the lists that are written out are read."""
    import ast

    nodes = python_nodes(text)
    assignments = [node for node in nodes if isinstance(node, ast.Assign)]
    variables = {getattr(node.targets[0], "id", ""): node.value for node in assignments}
    given = [node for node in nodes if isinstance(node, ast.keyword) and node.arg in SETUP_KEYS]
    values = [keyword.value for keyword in given]
    for value in values:
        if isinstance(value, ast.Name) and value.id in variables:
            values.append(variables.pop(value.id))
        elif isinstance(value, ast.Dict):
            values.extend(value.values)
        elif isinstance(value, (ast.List, ast.Tuple)):
            values.extend(value.elts)
        elif isinstance(value, ast.Constant) and isinstance(value.value, str):
            yield from requirements_txt(path, value.value)


def pipfile_lock(path: str, text: str) -> Iterator[Dependency]:
    lock = json_object(text)
    return from_sources(value_at(lock, "_meta", "sources"), entries_in(lock, "default", "develop"))


def toml_lock(path: str, text: str) -> Iterator[Dependency]:
    """uv's and Poetry's, which names a source only where that is not PyPI."""
    for entry in items_in(toml_table(text).get("package")):
        name, source = text_of(entry, "name"), as_dict(entry).get("source")
        if source is None or is_public(text_of(source, "registry")):
            yield named(name, specs.pypi, f"{name}=={text_of(entry, 'version')}")
        else:
            yield Dependency(name)
