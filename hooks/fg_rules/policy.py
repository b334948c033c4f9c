"""A policy file, loaded. See docs/policy.md.

Reading and checking a policy takes several times as long as applying it. So its table is kept in
a record, under a hash of the file's bytes, and policy_reader.py loads only when those are new.
"""

from __future__ import annotations

import marshal
import os
import posixpath
from _blake2 import blake2b  # hashlib's own, without the cost of loading OpenSSL
from functools import cached_property, lru_cache

from cursor_guardrail import (
    USER_FOLDER,
    Record,
    Settings,
    as_dict,
    inside,
    open_regular,
    peek,
    resolve,
    unpacked,
)
from fg_workspace.policy_files import (
    ON_TRIAL,
    REPOSITORY,
    SYSTEM,
    TRIAL,
    staging_root,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any

    from fg_shell.command import Command

    Table = dict[str, Any]
    # A rule as it is written, with its `line`, and its patterns' `clues`. `run` is in words.
    Row = dict[str, Any]

MOST_BYTES = 256 << 10
TABLE_VERSION = 3
TRUST_FILE, TRUST_VERSION = USER_FOLDER + "/trusted.json", 1


class BadPolicy(ValueError):
    """The message names the file, the line if there is one, and the cause."""


def bytes_of(path: str) -> bytes:
    try:
        with open(open_regular(path, os.O_RDONLY), "rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise BadPolicy(f"{path} cannot be read: {error.strerror}.") from None
    if len(data) > MOST_BYTES:
        raise BadPolicy(f"{path} is larger than {MOST_BYTES >> 10} KiB.")
    return data


@lru_cache(maxsize=1)
def fresh_table(path: str, data: bytes, is_ignore_file: bool) -> Table:
    from fg_rules.policy_reader import ignore_table, policy_table
    from fg_workspace.jsonc_parser import BadJsonc

    try:
        text = data.decode("utf-8-sig")
        return ignore_table(text, path) if is_ignore_file else policy_table(text, path)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadPolicy(f"{path}:{line}: this is not UTF-8 text; save it as UTF-8.") from None
    except BadJsonc as error:
        raise BadPolicy(str(error)) from None


@lru_cache(maxsize=64)
def table_part(part: str, path: str, data: bytes, is_ignore_file: bool) -> Any:
    """Each part has a record of its own, since most events need only the small index."""
    key = f"{TABLE_VERSION} {marshal.version} {part} {is_ignore_file} {pin_of(data)}"
    with Record("policy", key) as record:
        if key not in record:  # As JSON, it would take twice as long to load.
            record[key] = marshal.dumps(fresh_table(path, data, is_ignore_file)[part]).hex()
        return marshal.loads(bytes.fromhex(record[key]))


def pin_of(data: bytes) -> str:
    return blake2b(data, digest_size=32).hexdigest()


class Policy:
    """A policy file, or an ignore file that one names. Raises BadPolicy."""

    def __init__(self, path: str, scope: str, ignores_in: str = "") -> None:
        self.path = path
        self.scope = scope
        # The folder that its paths start from, if that is not the workspace
        self.top = posixpath.dirname(path) if scope == REPOSITORY else ""
        self.top = ignores_in or self.top
        self.is_ignore_file = bool(ignores_in)
        self.data = bytes_of(path)
        index = table_part("index", path, self.data, self.is_ignore_file)
        self.clues: Mapping[str, Mapping[str, Sequence[int]]] = index["clues"]
        self.ignore_files: list[str] = index["ignore_files"]

    @cached_property
    def rules(self) -> list[Row]:
        return list(table_part("rules", self.path, self.data, self.is_ignore_file))

    @property
    def allow_rules(self) -> list[Row]:
        return [rule for rule in self.rules if "rules" in rule]

    @property
    def pin(self) -> str:
        return pin_of(self.data)

    def candidates(self, key: str, text: str) -> list[Row]:
        """The rules whose patterns under a key may match something in this text."""
        text = text.lower()
        clues = self.clues.get(key, {})
        numbers = {number for clue in clues if clue in text for number in clues[clue]}
        return [self.rules[number] for number in sorted(numbers)]

    def source(self, rule: Row) -> str:
        return f"{self.path}:{rule['line']}" if rule["line"] else self.path

    def governs(self, folders: Sequence[str]) -> bool:
        """A repository's rules on commands, tools and hosts hold only for work in it."""
        return not self.top or any(inside(folder, self.top) for folder in folders)

    @property
    def trusted_pin(self) -> str:
        """What `fg-hooks trust` has pinned for this path. A damaged list trusts nothing."""
        stored = as_dict(unpacked(peek(TRUST_FILE)))
        if stored.get("version") != TRUST_VERSION:
            return ""
        return str(as_dict(stored.get("policies")).get(self.path, ""))

    def may_loosen(self, settings: Settings) -> bool:
        if self.scope in (SYSTEM, TRIAL):
            return True
        if is_locked(settings):
            return False
        return self.scope != REPOSITORY or self.trusted_pin == self.pin

    def ignore_paths(self, roots: Sequence[str]) -> list[str]:
        tops = [self.top] if self.top else roots
        return [f"{top}/{name}" for top in tops for name in self.ignore_files]

    def ignore_lists(self, roots: Sequence[str]) -> list[Policy]:
        """As in git, the lines of each start from its own folder."""
        paths = filter(os.path.lexists, self.ignore_paths(roots))
        return [Policy(path, self.scope, posixpath.dirname(path)) for path in paths]


def likely_patterns(rule: Row, key: str, text: str) -> list[Any]:
    """Those of a rule's patterns whose clues are in a text. No other can match anything in it."""
    text = text.lower()
    return [pattern for pattern, clue in zip(rule[key], rule["clues"][key]) if clue in text]


def folder_of(command: Command) -> str:
    """Where a command does its work."""
    if command.name != "git":
        return command.cwd
    from fg_shell.git import Git

    return command.path(Git(command).folder or ".")


def is_locked(settings: Settings) -> bool:
    """Is this an install that only the system's own policy can loosen?"""
    return settings.enterprise or staging_root(settings) is not None


class trial:
    """While this context lasts, a file counts as a further, trusted policy. Raises BadPolicy.

    Its paths start from each action's workspace.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = resolve(os.path.abspath(path))

    def __enter__(self) -> None:
        Policy(self.path, TRIAL)
        ON_TRIAL.append(self.path)

    def __exit__(self, *error: object) -> None:
        ON_TRIAL.remove(self.path)
