"""The secrets that reached a model, each once. Their values stay in memory."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from cursor_guardrail import (
    FILE_KEYS,
    Known,
    Masker,
    Secret,
    as_dict,
    find_secrets,
    resolve,
)
from fg_cli.review_memo import Memo
from fg_hosts.chats import Call
from fg_workspace.known import known_values
from fg_workspace.roots import project_root

LONGEST_SUBJECT = 300
LONGEST_MARGIN = 100  # what a listing puts before each line, such as a file's name
# Where a command takes a password that may be too short or too plain to be found
GIVEN_VALUE = re.compile(
    r"""( [=:](?!//) | \s-p\ ?(?=\S*\d) | \s--?[\w-]*(?:pass|token|secret|key|auth)[\w-]*\ )
    (?!["']?\[[A-Z0-9_]+\])  # A mask stays.
    (?: "[^"]*"? | '[^']*'? | [^\s"'] )+""",
    re.VERBOSE,
)


class Found(NamedTuple):
    value: str
    kind: str
    variable: str  # if it is a known value
    certain: bool  # Its shape or its variable gives it away, and not just a word beside it.


class Sighting(NamedTuple):
    time: str
    host: str
    project: str
    route: str
    subject: str  # the command, file or tool that brought it
    chat: str


@dataclass
class Leak:
    found: Found
    first: Sighting
    last: str
    places: set[tuple[str, str]] = field(default_factory=set)  # host and project

    def merge(self, other: Leak) -> None:
        self.found = max(self.found, other.found, key=how_well_known)
        if other.first.time < self.first.time:
            self.first = other.first
        self.last = max(self.last, other.last)
        self.places |= other.places


def how_well_known(found: Found) -> tuple[bool, bool]:
    return bool(found.variable), found.certain


def identity(found: Found) -> str:
    """A private key is the same whatever stands between its lines, such as their numbers."""
    if found.kind != "PRIVATE_KEY":
        return found.value
    return "".join(re.findall("[A-Za-z0-9/][A-Za-z0-9+/]{39,}", found.value.replace("\\n", "\n")))


def without_further_lines(secrets: list[Secret]) -> Iterator[Secret]:
    """A private key that lacks its markers, as `tail` shows it, is found a line at a time."""
    key_end = -LONGEST_MARGIN
    for secret in secrets:
        is_key = secret.label == "PRIVATE_KEY"
        goes_on = secret.start - key_end < LONGEST_MARGIN and "-----BEGIN" not in secret.value
        if not (is_key and goes_on):
            yield secret
        if is_key:
            key_end = secret.end


class Leaks(dict[str, Leak]):
    def add(self, leak: Leak) -> None:
        held = self.setdefault(identity(leak.found), leak)
        if held is not leak:
            held.merge(leak)

    def note(self, found: Found, sighting: Sighting) -> None:
        self.add(Leak(found, sighting, sighting.time, {(sighting.host, sighting.project)}))


class Project:
    """Finds secrets in the chats of one project, by their shapes and by today's known values."""

    # Every chat repeats the host's instructions, and a fork repeats a whole chat.
    searched: Memo[list[Found]] = Memo()

    def __init__(self, root: str) -> None:
        self.root = root
        self.roots = [root] if root else []
        self.values = known_values(self.roots)
        self.known = Known(self.values)

    def secrets_in(self, text: str, name: str = "") -> list[Found]:
        """`name` is the key that holds the text, which may show it to be a secret."""
        return self.searched.answer((self.root, name, text), lambda: self.search(text, name))

    def search(self, text: str, name: str) -> list[Found]:
        masker = Masker(known=self.known)
        masker.text(text, name)
        return list(map(self.described, without_further_lines(masker.found)))

    def described(self, secret: Secret) -> Found:
        if not secret.mask:
            return Found(secret.value, secret.label, "", secret.certain or secret.known)
        # A known value's label is its variable, which leaves its kind to be told.
        variable = self.values.get(secret.value, secret.label)
        kinds = [each.label for each in find_secrets(f'{variable}="{secret.value}"')]
        return Found(secret.value, kinds[0] if kinds else "SECRET", variable, certain=True)

    def quoted(self, source: Call | str) -> str:
        """What a person would know a call by: its command, its file, or else its tool.

        It is masked, and cut between words, never in a value.
        """
        command = command_of(source)
        masked = Masker(known=self.known).text(command or name_of(source)).strip()
        start = masked.partition("\n")[0]
        if len(start) > LONGEST_SUBJECT:
            start = start[:LONGEST_SUBJECT].rpartition(" ")[0]
        rest = "" if start == masked else " ..."
        return (GIVEN_VALUE.sub(r"\1...", start) if command else start) + rest


project_in = lru_cache(maxsize=64)(Project)


@lru_cache(maxsize=256)
def root_of(folder: str) -> str:
    return folder and resolve(project_root(resolve(folder)))


def command_of(source: Call | str) -> str:
    """A patch is no command, although Codex gives it as one."""
    command = isinstance(source, Call) and as_dict(source.args).get("command")
    return command if isinstance(command, str) and not command.startswith("***") else ""


def name_of(source: Call | str) -> str:
    """A call's tool, with its file if it has one."""
    if isinstance(source, str):
        return source
    args = as_dict(source.args)
    paths = [args[key] for key in FILE_KEYS if isinstance(args.get(key), str)]
    return " ".join([source.tool, *paths[:1]])
