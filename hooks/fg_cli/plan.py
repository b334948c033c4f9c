"""Work out all that an install will write, before any of it is written."""

from __future__ import annotations

import os

from cursor_guardrail import KEY, PROJECT, setting_value
from fg_cli import (
    certificates,
    commands,
    companions,
    contents,
    files,
    home,
    payload,
    project,
    settings_file,
    vendor,
)
from fg_cli.errors import Problem
from fg_cli.installs import installed
from fg_cli.interpreter import lasting_python
from fg_cli.ownership import scripts_of_others
from fg_cli.places import Install
from fg_cli.receipt import Receipt
from fg_cli.registration import GUARDS, Registration

ACCOUNT = (KEY, PROJECT)


def is_local(values: dict[str, str]) -> bool:
    return values.get("FG_BACKEND", "").lower() == "local"


class Plan:
    def __init__(self, install: Install, changes: dict[str, str], python: str = "") -> None:
        """`changes` are the settings that the flags and the user's answers ask for."""
        self.install = install
        self.receipt = Receipt.load(install.folder)
        self.notes: list[str] = []
        self.exceptions: str | None = None

        self.file = Registration(install)
        self.vendor_files = vendor.other_file(install)
        self.vendor_commands = vendor.commands(self.registrations)
        self.refuse_to_displace()
        companions.refuse_foreign(install)

        self.old_config = settings_file.read(install.config)
        self.config = self.starting_config()
        self.import_settings()
        self.change_settings(changes)
        if install.in_project:
            project.refuse_key(install, self.config)
        self.settings = settings_file.as_settings(self.config, install.config)

        self.python = python or self.choose_python()
        self.named = bool(python) or commands.names_python(install, self.file.get(), self.python)
        self.register()

    @property
    def registrations(self) -> list[Registration]:
        return [self.file, *self.vendor_files]

    def refuse_to_displace(self) -> None:
        """A backup would keep another tool's script, but its entry would then start fg's."""
        for name in scripts_of_others(self.install, self.file.get()):
            script = self.install.folder / name
            if name in contents.own(self.install) and script.exists():
                raise Problem(
                    f"{self.file.path} runs {script}, which is not fg's, and fg needs that name. "
                    "Rename the script there and in its entry, and run this again."
                )

    def refuse_invalid_settings(self) -> None:
        """A key may come later. Any other fault would block everything once it is registered."""
        draft = settings_file.as_settings(self.config + "\nFG_BACKEND=local", self.install.config)
        if draft.problem:
            raise Problem(f"{draft.problem} That would block everything, so mend it first.")

    # ---- Settings

    def starting_config(self) -> str:
        if self.old_config is not None:
            return self.old_config
        for other in installed(self.install.scope, self.install.root):
            if text := settings_file.read(other.config):
                self.notes.append(f"Settings start as a copy of {other.config}.")
                if not self.install.exceptions.exists():
                    self.exceptions = files.read(other.exceptions)
                return text
        return payload.example_settings()

    def import_settings(self) -> None:
        """On a first install, take the vendor's values. They win if its copy is what ran."""
        if self.install.in_project or self.receipt.laid:
            return
        present = settings_file.values(self.config)
        values = vendor.settings(self.install)
        if not any(map(vendor.in_subfolder, self.vendor_commands)):
            if is_local(present):
                return
            values = {name: value for name, value in values.items() if name not in present}
        if not values:
            return
        self.notes.append(f"Imported from the vendor's config.env: {', '.join(values)}.")
        if is_local(present) and KEY in values:
            values["FG_BACKEND"] = "fireguard"
        keep_old = self.old_config is not None
        self.config = settings_file.with_values(self.config, values, keep_old)

    def change_settings(self, asked: dict[str, str]) -> None:
        present = settings_file.values(self.config)
        kept = [name for name in ACCOUNT if name in present]
        changes = {name: value for name, value in asked.items() if name not in kept}
        wanted = {**present, **changes}
        if self.old_config is None and not self.install.in_project and not is_local(wanted):
            changes |= self.from_environment([name for name in ACCOUNT if name not in wanted])
        for name, value in changes.items():
            if present.get(name, "").lower() != value.lower():
                self.config = settings_file.with_value(self.config, name, value)
                shown = name if name == KEY else f"{name}={value}"
                self.notes.append(f"Set {shown} in {self.install.config}.")

    def from_environment(self, names: list[str]) -> dict[str, str]:
        """An editor that is started from the desktop does not see a shell's variables."""
        found = {}
        for name in names:
            if not (value := os.environ.get(name, "").strip()):
                continue
            try:
                found[name] = setting_value(name, value)
            except ValueError as error:
                raise Problem(f"In the environment, {error}.") from None
            self.notes.append(f"Took {name} from the environment.")
        return found

    # ---- Entries

    def choose_python(self) -> str:
        install = self.install
        # A project's receipt comes from others.
        earlier = "" if install.in_project else self.receipt.python
        shared = install.is_system
        # To be skipped is worse than to miss a service, so a trusted command stays while it works.
        if install.host.pins_command and earlier and lasting_python(earlier, shared) == earlier:
            return earlier
        return lasting_python(earlier, shared, tls=certificates.needed(self.settings))

    def register(self) -> None:
        install = self.install
        if install.in_project:
            self.receipt.python = ""
        else:
            home.require_text(self.python)
            home.require_text(install.live_folder)
            self.receipt.python = self.python
        handlers = {
            event: commands.handler(install, event, self.python, self.settings.deadline, self.named)
            for event in install.host.events
        }
        self.file.register(handlers, self.receipt)
        for file in self.vendor_files:
            file.drop(file.handlers(GUARDS), Receipt())
