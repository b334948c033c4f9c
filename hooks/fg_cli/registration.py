"""Put the guard's entries into a host's file, and take them out. Nothing here writes to disk."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

from cursor_guardrail import unique
from fg_cli import files
from fg_cli.jsonc import Document, Edit, Keys
from fg_cli.ownership import Owner, owner
from fg_cli.places import Install
from fg_cli.receipt import Receipt, fingerprint
from fg_hosts.host import Handler
from fg_hosts.strict_json import NUMBER
from fg_workspace.jsonc_parser import BOM, Node

GUARDS = (Owner.FG, Owner.VENDOR)
TOP: Keys = ()
HOOKS: Keys = ("hooks",)
VERSION: Keys = ("version",)
# Cursor takes // and /* for the start of a comment, even inside a string.
COMMENT_ESCAPES = {"//": "\\/\\/", "/*": "/\\u002a", "*/": "*\\/"}


def dotted(path: Keys) -> str:
    return ".".join(map(str, path))


class Registration(Document):
    """One host's file of hooks. `notes` gathers what the user should be told about the edits."""

    def __init__(self, install: Install, path: Path | None = None) -> None:
        """`path` names a file other than the install's own."""
        self.install = install
        self.host = install.host
        self.path = path or install.file
        self.before = files.read(self.path)
        self.notes: list[str] = []
        self.owners: dict[str, Owner] = {}  # by command
        super().__init__(self.before or "", str(self.path))

    def encode(self, value: Any, indent: str | None = None) -> str:
        text = super().encode(value, indent)
        for mark, escaped in COMMENT_ESCAPES.items():
            text = text.replace(mark, escaped)
        return text

    # ---- Reading

    def fingerprint(self) -> str:
        return fingerprint(files.encode(self.text))

    def owner(self, handler: Handler) -> Owner:
        """Whose a handler is, by its command for any system."""
        vendors_file = self.path.name == self.host.vendor_file
        for key in (self.host.command_key, self.host.windows_key):
            command = str(handler.body.get(key))
            if command not in self.owners:
                self.owners[command] = owner(self.install, command, vendors_file)
            if self.owners[command] is not Owner.OTHER:
                return self.owners[command]
        return Owner.OTHER

    def handlers(self, owners: Collection[Owner] = (Owner.FG,)) -> list[Handler]:
        everyones = self.host.handlers(self.get())
        return [handler for handler in everyones if self.owner(handler) in owners]

    def first_handler(self, event: str) -> Handler | None:
        return next((handler for handler in self.handlers() if handler.event == event), None)

    def commands(self, owners: Collection[Owner]) -> list[str]:
        """These owners' commands, each once."""
        return unique(self.host.command(handler.body) for handler in self.handlers(owners))

    def require(self, path: Keys, types: tuple[type, ...], in_words: str) -> None:
        node = self.find(path)
        if node and type(node.value) not in types:
            self.fail(node.start, f"{dotted(path) or 'the top level'} must be {in_words}")

    def check_shape(self) -> None:
        self.require(TOP, (dict,), "an object")
        self.require(HOOKS, (dict,), "an object")
        for event in self.host.events:
            self.require((*HOOKS, event), (list,), "an array")
        if self.host.version:
            self.require(VERSION, NUMBER, f"a number, such as {self.host.version}")

    def doubled(self, path: Keys) -> list[Node]:
        """The first member of an object with each key that it has more than once."""
        members = self.children(path)
        counts = Counter(member.key for member in members)
        keys = [key for key, count in counts.items() if key and count > 1]
        return [next(member for member in members if member.key == key) for key in keys]

    def shadowed(self) -> Iterator[str]:
        at_the_top = [member for member in self.doubled(TOP) if member.key == "hooks"]
        for member in at_the_top + self.doubled(HOOKS):
            yield (
                f'{self.place(member.head)}: the key "{member.key}" is a duplicate. '
                "It is shadowed by the last one, and never runs."
            )

    # ---- Putting in

    def register(self, handlers: dict[str, dict[str, Any]], receipt: Receipt) -> None:
        """Leave exactly one handler of ours on each event. The receipt notes how to undo that."""
        self.check_shape()
        self.repair()
        self.note_original(handlers, receipt)
        self.add_frame(receipt)
        before = self.commands(GUARDS)
        for event, body in handlers.items():
            self.owners[body[self.host.command_key]] = Owner.FG
            self.put(event, body)
        self.drop(self.surplus(handlers), receipt)
        after = self.commands(GUARDS)
        replaced = [command for command in before if command not in after]
        self.notes += [f"Replaced the entry that ran: {command}" for command in replaced]
        self.notes += self.shadowed()

    def repair(self) -> None:
        title = self.host.title
        if self.text.startswith(BOM):
            self.load(self.text.lstrip(BOM))
            note = f"Removed a byte order mark (BOM), over which {title} may drop the file."
            self.notes.append(note)
        if commas := self.trailing_commas():
            self.splice(*(Edit(at, at + 1) for at in commas))
            note = f"Removed {len(commas)} trailing comma(s), over which {title} drops the file."
            self.notes.append(note)

    def note_original(self, events: Iterable[str], receipt: Receipt) -> None:
        is_first_install = not self.handlers() or not receipt.laid
        if is_first_install:
            receipt.original = "" if self.before is None else self.fingerprint()
            receipt.document = ""
            receipt.added = []
            receipt.blanks = {}
        for path in [TOP, HOOKS, *((*HOOKS, event) for event in events)]:
            if (space := self.blank(path)) is not None:
                receipt.blanks[dotted(path)] = space

    def add_frame(self, receipt: Receipt) -> None:
        """The top-level object, and the keys that it needs."""
        if not self.root:
            receipt.document = "{}" + self.newline
            if self.text and not self.text.endswith(("\r", "\n")):
                receipt.document = self.newline + receipt.document
            self.load(self.text + receipt.document)
        if self.host.version and not self.find(VERSION):
            self.append(TOP, self.host.version, "version")
            receipt.added.append("version")
        if not self.find(HOOKS):
            self.append(TOP, {}, "hooks")
            receipt.added.append("hooks")

    def put(self, event: str, body: dict[str, Any]) -> None:
        if old := self.first_handler(event):
            self.update(old, body)
        elif self.find((*HOOKS, event)):
            # At the end, since Codex ties its trust in an entry to its position.
            self.append((*HOOKS, event), self.host.entry(body))
        else:
            self.append(HOOKS, [self.host.entry(body)], event)

    def update(self, old: Handler, body: dict[str, Any]) -> None:
        """Bring an entry up to date in place. The user's other keys stay, and a longer time-out."""
        host = self.host
        obsolete = ["matcher"]
        if old.body.get(host.command_key) != body[host.command_key]:
            obsolete += [host.windows_key, *host.fail_closed]
        for key in obsolete:
            if key in old.body and key not in body:
                self.remove([*old.keys, key])
        for key, value in body.items():
            is_the_users_choice = key in old.body and key in host.fail_closed
            if key == host.timeout_key:
                self.lengthen(old.keys, value)
            elif not is_the_users_choice:
                self.set([*old.keys, key], value)

    def lengthen(self, path: Keys, timeout: int) -> None:
        old = self.get([*path, self.host.timeout_key])
        if type(old) not in NUMBER or old < timeout:
            self.set([*path, self.host.timeout_key], timeout)

    def surplus(self, events: Iterable[str]) -> list[Handler]:
        """All the handlers of fg and of the vendor, but fg's first on each of these events."""
        kept = [first.keys for first in map(self.first_handler, events) if first]
        return [handler for handler in self.handlers(GUARDS) if handler.keys not in kept]

    # ---- Taking out

    def drop(self, handlers: list[Handler], receipt: Receipt) -> None:
        """Remove handlers, with each group and event that only they had filled."""
        for handler in reversed(handlers):
            self.remove(handler.keys)
            if self.host.nested and self.is_blank([*handler.entry_keys, "hooks"]):
                self.remove(handler.entry_keys)
            if self.is_blank(handler.event_keys):
                self.close(handler.event_keys, receipt, remove=True)

    def close(self, path: Keys, receipt: Receipt, remove: bool) -> None:
        """Give an emptied container the look that it had before the install, if it was there."""
        if (space := receipt.blanks.get(dotted(path))) is not None:
            self.set_blank(path, space)
        elif remove:
            self.remove(path)

    def unregister(self, receipt: Receipt) -> bool:
        """Remove what install added. Say whether anything is left that was not its own."""
        if not self.handlers():
            return True
        self.drop(self.handlers(), receipt)
        has_hooks = not self.is_blank(HOOKS)
        if not has_hooks:
            self.close(HOOKS, receipt, remove="hooks" in receipt.added)
        if "version" in receipt.added and self.find(VERSION):
            with_version = self.text
            self.remove(VERSION)
            if has_hooks and self.fingerprint() != receipt.original:
                self.load(with_version)  # Hooks that were added since rely on it.
        if self.is_blank(TOP):
            self.close(TOP, receipt, remove=False)
            if receipt.document:
                self.set_blank(TOP, "")
                self.load(self.text.removesuffix(receipt.document))
        return bool(self.text or receipt.original)
