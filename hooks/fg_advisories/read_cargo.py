"""The dependencies in Cargo.toml and Cargo.lock."""

from __future__ import annotations

from cursor_guardrail import as_dict
from fg_advisories import specs
from fg_advisories.dependencies import Dependency, entries_in, items_in, named, toml_table
from fg_advisories.records import text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

SECTIONS = ("dependencies", "dev-dependencies", "build-dependencies")
ELSEWHERE = {"path", "git", "workspace", "registry", "registry-index"}
CRATES_IO = ("/rust-lang/crates.io-index", "//index.crates.io/")


def cargo_toml(path: str, text: str) -> Iterator[Dependency]:
    root = toml_table(text)
    patched = dict(entries_in(root.get("patch"), "crates-io"))
    for table in (root, root.get("workspace"), *as_dict(root.get("target")).values()):
        for key, value in entries_in(table, *SECTIONS):
            name = text_of(value, "package") or key
            version = value if isinstance(value, str) else text_of(value, "version")
            if name in patched or ELSEWHERE & as_dict(value).keys():
                yield Dependency(name)
            else:
                yield named(name, specs.crate, f"{name}@{version}")


def cargo_lock(path: str, text: str) -> Iterator[Dependency]:
    for entry in items_in(toml_table(text).get("package")):
        name = text_of(entry, "name")
        if text_of(entry, "source").endswith(CRATES_IO):
            yield named(name, specs.crate, f"{name}@={text_of(entry, 'version')}")
        else:
            yield Dependency(name)
