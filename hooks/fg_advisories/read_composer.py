"""The dependencies in composer.json and composer.lock."""

from __future__ import annotations

from fg_advisories import specs
from fg_advisories.dependencies import Dependency, entries_in, items_in, json_object, named
from fg_advisories.records import text_of
from fg_advisories.registries import is_public

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


def composer_json(path: str, text: str) -> Iterator[Dependency]:
    for name, version in entries_in(json_object(text), "require", "require-dev"):
        if "/" in name:  # Others are PHP itself and its extensions.
            yield named(name, specs.composer, f"{name}:{str(version).strip()}")


def composer_lock(path: str, text: str) -> Iterator[Dependency]:
    lock = json_object(text)
    for entry in (*items_in(lock.get("packages")), *items_in(lock.get("packages-dev"))):
        name = text_of(entry, "name")
        if is_public(text_of(entry, "notification-url")):
            yield named(name, specs.composer, f"{name}:{text_of(entry, 'version')}")
        else:
            yield Dependency(name)
