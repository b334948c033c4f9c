"""Work out all that an install will write, before any of it is written."""

from __future__ import annotations

import os

from cursor_guardrail import KEY, PROJECT, setting_value
from fg_cli import certificates, commands, files, home, payload, project, settings_file, vendor
from fg_cli.errors import Problem
from fg_cli.installs import Install, installed
from fg_cli.interpreter import lasting_python
from fg_cli.ownership import scripts_of_others
from fg_cli.receipt import Receipt
from fg_cli.registration import GUARDS, Registration


class Plan:
    def __init__(self, install: Install, changes: dict[str, str], python: str = "") -> None:
        """`changes` are the settings that the flags and the user's answers ask for."""
        self.install, self.receipt = install, Receipt.load(install.folder)
        self.notes: list[str] = []
        self.exceptions: str | None = None
        self.registrations = [Registration(install), *vendor.other_file(install)]
        self.vendor_commands = vendor.commands(self.registrations)
        self.refuse_to_displace()
        self.old_config = settings_file.read(install.config)
        self.config = self.starting_config() if self.old_config is None else self.old_config
        if install.scope != "project":
            self.import_settings()
        self.change_settings(changes)
        self.settings = settings_file.as_settings(self.config, install.config)
        self.python = python = python or self.choose_python()
        for path in (python, install.live_folder) if install.scope != "project" else ():
            home.require_text(path)
        deadline, events = self.settings.deadline, install.host.events
        handlers = {event: commands.handler(install, event, python, deadline) for event in events}
        self.registrations[0].register(handlers, self.receipt)
        for other in self.registrations[1:]:
            other.drop(other.places(GUARDS), Receipt())
        self.receipt.python = "" if install.scope == "project" else python

    def choose_python(self) -> str:
        install = self.install
        earlier = (
            "" if install.scope == "project" else self.receipt.python
        )  # A project's receipt comes from others.
        shared = install.scope == "system"
        # To be skipped is worse than to miss a service, so a trusted command stays while it works.
        if install.host.pins_command and earlier and lasting_python(earlier, shared) == earlier:
            return earlier
        return lasting_python(earlier, shared, tls=certificates.needed(self.settings))

    def refuse_invalid_settings(self) -> None:
        """A key may come later. Any other fault would block everything once it is registered."""
        draft = settings_file.as_settings(self.config + "\nFG_BACKEND=local", self.install.config)
        if draft.problem:
            raise Problem(f"{draft.problem} That would block everything, so mend it first.")

    def refuse_to_displace(self) -> None:
        """A backup would keep another tool's script, but its entry would then start fg's."""
        folder, file = self.install.folder, self.registrations[0]
        for name in scripts_of_others(self.install, file.get()):
            if name in payload.bundle() and (folder / name).exists():
                raise Problem(
                    f"{file.path} runs {folder / name}, which is not fg's, and fg needs that name. "
                    "Rename the script there and in its entry, and run this again."
                )

    def starting_config(self) -> str:
        for first in installed(self.install.scope, self.install.root):
            if text := settings_file.read(first.config):
                self.notes.append(f"Settings start as a copy of {first.config}.")
                self.exceptions = (
                    None if self.install.exceptions.exists() else files.read(first.exceptions)
                )
                return text
        return payload.example_settings()

    def import_settings(self) -> None:
        """On a first install, take the vendor's values: over the file's if its copy was the one that ran."""
        if not self.receipt.laid:
            ran = any(map(vendor.in_subfolder, self.vendor_commands))
            present = settings_file.values(self.config)
            local = present.get("FG_BACKEND", "").lower() == "local"
            values = {
                k: v
                for k, v in vendor.settings(self.install).items()
                if ran or not (k in present or local)
            }
            if values:
                self.notes.append(f"Imported from the vendor's config.env: {', '.join(values)}.")
                values.update({"FG_BACKEND": "fireguard"} if local and KEY in values else {})
                self.config = settings_file.with_values(
                    self.config, values, keep_old=self.old_config is not None
                )

    def change_settings(self, changes: dict[str, str]) -> None:
        present = settings_file.values(self.config)
        local = changes.get("FG_BACKEND", present.get("FG_BACKEND", "")).lower() == "local"
        changes = {
            name: value
            for name, value in changes.items()
            if name not in (KEY, PROJECT) or name not in present
        }
        # An editor that is started from the desktop does not see a shell's variables.
        may_copy = self.old_config is None and self.install.scope != "project" and not local
        for name in (KEY, PROJECT) if may_copy else ():
            if (
                name not in present
                and name not in changes
                and (value := os.environ.get(name, "").strip())
            ):
                try:
                    changes[name] = setting_value(name, value)
                except ValueError as error:
                    raise Problem(f"In the environment, {error}.") from None
                self.notes.append(f"Took {name} from the environment.")
        for name, value in changes.items():
            if present.get(name, "").lower() != value.lower():
                self.config = settings_file.with_value(self.config, name, value)
                self.notes.append(
                    f"Set {name if name == KEY else f'{name}={value}'} in {self.install.config}."
                )
        if self.install.scope == "project":
            project.refuse_key(self.install, self.config)
