"""Read a file of hooks exactly as its host does, and name whatever would make the host drop it."""

from __future__ import annotations

import os
import re

from cursor_guardrail import Fields, as_dict, open_regular, printable
from fg_hosts.host import HOOKS_NOT_AN_OBJECT, Handler, Host
from fg_hosts.starts import Start, is_absolute, is_fg_hook, lies_in, started
from fg_hosts.strict_json import NUMBER, NotJson

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any

    from cursor_guardrail import Json

BOM = "\ufeff"
HOME_PREFIX = r"(~|\$HOME|\$\{HOME\}|\$env:USERPROFILE|%USERPROFILE%)/"
PROJECT_PREFIX = r"(\$\{?\w+_PROJECT_DIR(:-\.)?\}?|\$\(git rev-parse --show-toplevel\))/"


class Fault(Fields):
    """What makes a host drop every hook in a file."""

    reason: str
    mendable: bool = False  # Install mends it.


class Parsed(Fields):
    config: Json  # empty unless the file is a JSON object
    faults: list[Fault]


def parse(host: Host, text: str) -> Parsed:
    """The file as the host sees it."""
    faults = []
    if text.startswith(BOM):
        faults.append(Fault("it starts with a byte order mark (BOM)", mendable=True))
    try:
        config = host.read_json(text.lstrip(BOM))
    except NotJson as error:
        return Parsed({}, [*faults, Fault(str(error), mendable=error.trailing_comma)])
    if not isinstance(config, dict):
        return Parsed({}, [*faults, Fault("its top level is not an object")])
    faults += [Fault(printable(reason, 300)) for reason in shape_faults(host, config)]
    return Parsed(config, faults)


def load(host: Host, path: str) -> Json:
    """What the host takes from a file: nothing, if it is missing or the host would drop it."""
    try:
        with open(open_regular(path, os.O_RDONLY), encoding="utf-8", errors="replace") as file:
            parsed = parse(host, file.read())
    except OSError:
        return {}
    return {} if parsed.faults else parsed.config


def shape_faults(host: Host, config: Json) -> Iterator[str]:
    yield from host.top_level_faults(config)
    hooks = config.get("hooks", {})
    if not isinstance(hooks, dict):
        yield HOOKS_NOT_AN_OBJECT
    for event, entries in as_dict(hooks).items():
        yield from host.event_faults(event, entries)


# ---- For the hosts in which one bad entry takes the others with it


class Key(Fields):
    """A key that an entry may have. A number there must be positive."""

    name: str
    types: tuple[type, ...]
    in_words: str

    def takes(self, value: Any) -> bool:
        if type(value) not in self.types:
            return False
        return type(value) not in NUMBER or value > 0


MATCHER = Key("matcher", (str,), "text")
TIMEOUT = Key("timeout", NUMBER, "a positive number")
HANDLER_TYPES = ("command", "prompt")
WRONG_TYPE = '.type must be "command" or "prompt"'


def key_faults(entry: Any, place: str, keys: Sequence[Key]) -> Iterator[str]:
    if not isinstance(entry, dict):
        yield f"{place} must be an object"
        return
    for key in keys:
        if key.name in entry and not key.takes(entry[key.name]):
            yield f"{place}.{key.name} must be {key.in_words}"


def content_faults(handler: Json, place: str, kind: str) -> Iterator[str]:
    """A handler holds its command or its prompt under the name of its type."""
    if not isinstance(handler.get(kind), str):
        yield f"{place}.{kind} is missing or is not text"


def group_faults(group: Any, place: str, keys: Sequence[Key]) -> Iterator[str]:
    yield from key_faults(group, place, keys)
    if not isinstance(group, dict):
        return
    if not isinstance(group.get("hooks"), list):
        yield f"{place}.hooks must be an array"
        return
    for at, handler in enumerate(group["hooks"]):
        yield from handler_faults(handler, f"{place}.hooks[{at}]", keys)


def handler_faults(handler: Any, place: str, keys: Sequence[Key]) -> Iterator[str]:
    yield from key_faults(handler, place, keys)
    if not isinstance(handler, dict):
        return
    kind = handler.get("type")
    if not isinstance(kind, str):
        yield place + WRONG_TYPE
    elif kind in HANDLER_TYPES:
        yield from content_faults(handler, place, kind)


# ---- What the entries start


def script_path(host: Host, start: Start, scope: str, root: str) -> str:
    """The script's full path, or nothing if that depends on the session."""
    script = start.script
    if prefix := re.match(HOME_PREFIX, script):
        return os.path.expanduser("~/" + script[prefix.end() :])
    if prefix := re.match(PROJECT_PREFIX, script):
        if scope != "project":
            return ""
        return os.path.join(root, script[prefix.end() :])
    if is_absolute(script):
        return script
    folder = host.working_folder(scope, root)
    if not folder or script.startswith(("$", "%", "~")):
        return ""
    return os.path.normpath(os.path.join(folder, script))


def is_live(host: Host, handler: Handler, scope: str, root: str) -> bool:
    """Does it really start this scope's copy of fg?"""
    folder = host.folder(scope, root)
    start = started(host.command(handler.body))
    if not (start and host.fits(start) and lies_in(script_path(host, start, scope, root), folder)):
        return False
    first_script = os.path.basename(start.starter or start.script)
    if not os.path.exists(os.path.join(folder, first_script)):
        return False
    return is_fg_hook(os.path.join(folder, host.script))


def live_handlers(host: Host, scope: str = "user", root: str = "") -> list[Handler]:
    handlers = host.handlers(load(host, host.file(scope, root)))
    return [handler for handler in handlers if is_live(host, handler, scope, root)]
