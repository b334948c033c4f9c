"""The chats that hosts keep on disk, in terms that no host owns. See docs/review.md.

Each HOST_chats.py has a subclass of `Chat`, and `CHAT` set to it. A store also keeps much that no
model saw, such as a blocked prompt or a raw output beside the masked one. A reader leaves that out.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from functools import cached_property, lru_cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple, Union

from cursor_guardrail import Action, BadInput, as_dict, text_field
from fg_hosts.catalogue import HOSTS
from fg_hosts.host import Host
from fg_hosts.stages import BEFORE, Staged, with_mentions

Json = dict[str, Any]

# How a text came to be in front of a model
PROMPT, ATTACHMENT, OUTPUT, CONTEXT, REPLY = "prompt", "attachment", "output", "context", "reply"


class Call(NamedTuple):
    """A tool call, as the host's hook would have been given it."""

    id: str  # the same in each copy of its record, as in a resumed chat
    tool: str
    args: Any
    cwd: str = ""  # if it is not the chat's


class Prompt(NamedTuple):
    id: str
    text: str


class Seen(NamedTuple):
    """A text that a model was sent, or wrote."""

    route: str
    text: str
    source: Call | str = ""  # the call that gave an output, or the name of an attachment


Event = Union[Call, Prompt, Seen]


class Chat:
    """Reads the records of one file, in order. It raises BadInput for one that it does not know."""

    name = ""
    FOLDERS: tuple[str, ...] = ()  # in the host's own folder
    FILES = r".*\.jsonl"  # matches a chat's path from that folder on, with forward slashes

    def __init__(self, path: str) -> None:
        self.path = path
        self.cwd = ""
        self.project = ""  # where the chat began
        self.calls: dict[str, Call] = {}  # those that wait for their output, by the host's id

    @classmethod
    def home(cls) -> str:
        """Not where an installer was told to put the hook, but where the host itself looks."""
        return os.path.abspath(os.path.expanduser(cls.host().user_home(sys.platform)))

    @classmethod
    def host(cls) -> Host:
        return HOSTS[cls.name]

    @classmethod
    def closed_stores(cls) -> list[str]:
        """Further places where the host may keep chats, in a format that is not published."""
        return []

    def records_in(self, record: Json) -> list[Json]:
        """A record, and any that it holds."""
        return [record]

    def events(self, record: Json) -> Iterator[Event]:
        raise NotImplementedError

    def time(self, record: Json) -> str:
        """In ISO form and UTC, if the record has one."""
        return str(record.get("timestamp"))

    def move_to(self, folder: str) -> None:
        self.cwd = folder or self.cwd
        self.project = self.project or folder

    def called(self, host_id: str, call: Call) -> Call:
        self.calls[host_id] = call
        return call

    def answered(self, host_id: str, text: str) -> Seen:
        return Seen(OUTPUT, text, self.calls.pop(host_id, ""))

    # ---- Replay. A dialect's own `action` opens the chat's record in the state folder.

    @cached_property
    def dialect(self) -> Staged:
        dialect: Staged = import_module(f"fg_hosts.{self.name}").DIALECT()
        return dialect

    def action(self, place: Action, event: Call | Prompt) -> Action:
        """What the host's dialect makes of a call or a prompt."""
        dialect = self.dialect
        if isinstance(event, Prompt):
            prompt = dialect.read_prompt(place.but(kind="prompt"), {"prompt": event.text})
            action = with_mentions(prompt)
        else:
            payload = {"tool_name": event.tool, "tool_input": event.args}
            action = dialect.read_tool_event(place, payload, BEFORE)
        return action.but(can_mask=action.kind in dialect.MASKS)


@lru_cache(maxsize=1)
def chat_kinds() -> dict[str, type[Chat]]:
    """The reader of each host that has one."""
    modules = {name: f"fg_hosts.{name}_chats" for name in HOSTS}
    return {
        name: import_module(module).CHAT for name, module in modules.items() if find_spec(module)
    }


def unknown() -> BadInput:
    return BadInput("a record of an unknown kind")


def blocks_of(content: Any) -> list[Json]:
    """A message's content is a text, or a list of blocks."""
    if isinstance(content, list):
        return [{"text": item} if isinstance(item, str) else as_dict(item) for item in content]
    if isinstance(content, str):
        return [{"text": content}]
    if content is None:
        return []
    if isinstance(content, dict):
        return [content]
    raise unknown()


def text_of(content: Any) -> str:
    """The text among a message's blocks. Images and the like have none."""
    return "\n".join(filter(None, (text_field(block, "text") for block in blocks_of(content))))
