"""What the readers of manifests and lock files share."""

from __future__ import annotations

import json

from cursor_guardrail import Fields, as_dict, too_deep
from fg_advisories import specs
from fg_workspace import toml

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from cursor_guardrail import Json


class Unreadable(Exception):
    """A file is not in the form that its name says. The message says where."""


class Dependency(Fields):
    name: str
    wanted: specs.Wanted | None = None  # none, if it comes from anywhere but the public registry


def named(name: str, read: Callable[[str], specs.Wanted | None], spec: str) -> Dependency:
    """A dependency that the file gives as an installer would take it."""
    if spec.lower().endswith(specs.ARCHIVES):
        return Dependency(name)
    return Dependency(name, read(" ".join(spec.split())))


def json_object(text: str) -> Json:
    try:
        value = json.loads(text)
    except ValueError as error:
        raise Unreadable(f"it is not JSON ({error})") from None
    except RecursionError:
        raise too_deep() from None
    if not isinstance(value, dict):
        raise Unreadable("it is not a JSON object")
    return value


def toml_table(text: str) -> Json:
    try:
        return toml.loads(text, strict=True)
    except toml.Unreadable as line:
        raise Unreadable(f"line {line} is not TOML") from None


def items_in(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def texts_in(value: Any) -> list[str]:
    return [item for item in items_in(value) if isinstance(item, str)]


def entries_in(table: Any, *keys: str) -> Iterator[tuple[str, Any]]:
    """Each name and value of the tables under these keys."""
    for key in keys:
        yield from as_dict(as_dict(table).get(key)).items()
