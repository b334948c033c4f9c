"""Put the guard's entries into a host's file, and take them out again. Nothing here writes to disk."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from fg_cli import files
from fg_cli.installs import Install
from fg_cli.jsonc import BOM, Document, Keys
from fg_cli.ownership import Owner, owner
from fg_cli.receipt import Receipt, fingerprint

GUARDS = (Owner.FG, Owner.VENDOR)


class Registration(Document):
    """One host's file of hooks. `notes` gathers what the user should be told about the edits."""

    def __init__(self, install: Install, path: Path | None = None) -> None:
        """`path` names a file other than the install's own."""
        self.install, self.host, self.path = install, install.host, path or install.file
        self.before = files.read(self.path)
        self.notes: list[str] = []
        self.owners: dict[str, Owner] = {}  # by command
        super().__init__(self.before or "", str(self.path))

    def encode(self, value: Any, indent: str | None = None) -> str:
        # Cursor takes // and /* for the start of a comment, even inside a string.
        return (
            super()
            .encode(value, indent)
            .replace("//", "\\/\\/")
            .replace("/*", "/\\u002a")
            .replace("*/", "*\\/")
        )

    def fingerprint(self) -> str:
        return fingerprint(self.text.encode("utf-8", "surrogateescape"))

    def owner(self, handler: dict[str, Any]) -> Owner:
        """Whose a handler is, by its command for any system."""
        for key in (self.host.command_key, self.host.windows_key):
            command = str(handler.get(key))
            if command not in self.owners:
                self.owners[command] = owner(
                    self.install, command, self.path.name == self.host.vendor_file
                )
            if self.owners[command] is not Owner.OTHER:
                return self.owners[command]
        return Owner.OTHER

    def places(self, owners: Collection[Owner] = (Owner.FG,)) -> list[Keys]:
        """The paths of these owners' handlers."""
        return [
            path
            for path, handler in self.host.handlers(self.get())
            if self.owner(handler) in owners
        ]

    def commands(self, owners: Collection[Owner]) -> list[str]:
        """These owners' commands, each once."""
        return list(
            dict.fromkeys(self.host.command(self.get(path)) for path in self.places(owners))
        )

    def check_shape(self) -> None:
        shapes: list[tuple[Keys, tuple[type, ...], str]] = [((), (dict,), "an object")]
        shapes += [(["hooks"], (dict,), "an object")]
        shapes += [(["hooks", event], (list,), "an array") for event in self.host.events]
        shapes += (
            [(["version"], (int, float), f"a number, such as {self.host.version}")]
            if self.host.version
            else []
        )
        for path, types, form in shapes:
            if (node := self.find(path)) and type(node.value) not in types:
                self.fail(
                    node.start, f"{'.'.join(map(str, path)) or 'the top level'} must be {form}"
                )

    def shadowed(self) -> Iterator[str]:
        for node in filter(None, (self.root, self.find(["hooks"]))):
            for key, count in Counter(child.key for child in node.children).items():
                if key and count > 1 and (node is not self.root or key == "hooks"):
                    place = self.place(
                        next(child.head for child in node.children if child.key == key)
                    )
                    yield f'{place}: the key "{key}" is a duplicate. It is shadowed by the last one, and never runs.'

    def repair(self) -> None:
        if self.text.startswith(BOM):
            self.load(self.text.lstrip(BOM))
            self.notes.append(
                f"Removed a byte order mark (BOM), over which {self.host.title} may drop the file."
            )
        if commas := self.trailing_commas():
            self.splice(*((at, at + 1, "") for at in commas))
            self.notes.append(
                f"Removed {len(commas)} trailing comma(s), over which {self.host.title} drops the file."
            )

    def register(self, handlers: dict[str, dict[str, Any]], receipt: Receipt) -> None:
        """Leave exactly one handler of ours on each event, and note in the receipt how to undo that."""
        self.check_shape()
        self.repair()
        if not self.places() or not receipt.laid:
            receipt.original = "" if self.before is None else self.fingerprint()
            receipt.document, receipt.added, receipt.blanks = "", [], {}
        for path in [(), ("hooks",), *(("hooks", event) for event in handlers)]:
            if (space := self.blank(path)) is not None:
                receipt.blanks[".".join(path)] = space
        if not self.root:
            receipt.document = self.newline * (self.text[-1:] not in "\r\n") + "{}" + self.newline
            self.load(self.text + receipt.document)
        needed: dict[str, Any] = (
            {"version": self.host.version, "hooks": {}} if self.host.version else {"hooks": {}}
        )
        for key in [key for key in needed if not self.find([key])]:
            self.append((), needed[key], key)
            receipt.added.append(key)
        replaced = self.commands(GUARDS)
        for event, handler in handlers.items():
            self.owners[handler[self.host.command_key]] = Owner.FG
            self.put(event, handler)
        firsts = {path[1]: path for path in reversed(self.places()) if path[1] in handlers}
        self.drop([path for path in self.places(GUARDS) if path not in firsts.values()], receipt)
        kept = self.commands(GUARDS)
        self.notes += [
            f"Replaced the entry that ran: {command}" for command in replaced if command not in kept
        ]
        self.notes += self.shadowed()

    def put(self, event: str, handler: dict[str, Any]) -> None:
        entry = {"hooks": [handler]} if self.host.nested else handler
        if path := next((path for path in self.places() if path[1] == event), None):
            self.update(path, handler)
        elif self.find(["hooks", event]):
            self.append(
                ["hooks", event], entry
            )  # Codex ties its trust in an entry to its position.
        else:
            self.append(["hooks"], [entry], event)

    def update(self, path: Keys, handler: dict[str, Any]) -> None:
        """Bring an entry up to date where it stands. The user's other keys stay, and so does a longer time-out."""
        host, old = self.host, self.get(path)
        replaced = old.get(host.command_key) != handler[host.command_key]
        for key in ("matcher", *((host.windows_key, *host.fail_closed) if replaced else ())):
            if key in old and key not in handler:
                self.remove([*path, key])
        for key, value in handler.items():
            if key == host.timeout_key:
                self.lengthen(path, value)
            elif key not in old or key not in host.fail_closed:
                self.set([*path, key], value)

    def lengthen(self, path: Keys, timeout: int) -> None:
        old = self.get([*path, self.host.timeout_key])
        if type(old) not in (int, float) or old < timeout:
            self.set([*path, self.host.timeout_key], timeout)

    def drop(self, paths: list[Keys], receipt: Receipt) -> None:
        """Remove handlers, with each group and event that only they had filled."""
        for path in reversed(paths):
            self.remove(path)
            if self.host.nested and self.blank(path[:-1]) is not None:
                self.remove(path[:3])
            if self.blank(path[:2]) is not None:
                self.close(path[:2], receipt, remove=True)

    def close(self, path: Keys, receipt: Receipt, remove: bool) -> None:
        """Give an emptied container the look that it had before the install, if it was there."""
        if (space := receipt.blanks.get(".".join(map(str, path)))) is not None:
            self.set_blank(path, space)
        elif remove:
            self.remove(path)

    def unregister(self, receipt: Receipt) -> bool:
        """Remove what install added. Say whether anything is left that was not its own."""
        if not self.places():
            return True
        self.drop(self.places(), receipt)
        unused = self.blank(["hooks"]) is not None
        if unused:
            self.close(["hooks"], receipt, remove="hooks" in receipt.added)
        if "version" in receipt.added and self.find(["version"]):
            needed = self.text
            self.remove(["version"])
            if (
                not unused and self.fingerprint() != receipt.original
            ):  # Hooks that were added since rely on it.
                self.load(needed)
        if self.blank(()) is not None:
            self.close((), receipt, remove=False)
            if receipt.document:
                self.set_blank((), "")
                self.load(self.text.removesuffix(receipt.document))
        return bool(self.text or receipt.original)
