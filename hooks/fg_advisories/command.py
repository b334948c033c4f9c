"""From a command line to the packages that may be named to a service, and on to the findings about them."""

from __future__ import annotations

import os
import time

from cursor_guardrail import (
    ASK,
    AUDIT,
    SECRET_TOOL,
    Action,
    Exceptions,
    Finding,
    Record,
    TooLarge,
    Values,
    find_secrets,
    secret_findings,
)
from fg_advisories.installers import MANAGERS, Install, manager_call, parse_install
from fg_advisories.registries import Registries, sets_private_registry, upwards
from fg_advisories.specs import Package
from fg_shell.command import UNKNOWN, Command
from fg_shell.walk import walk

# Each install with another folder, flag or variable has its settings read anew. So that a line's
# time stays in line with its length, all of them together may read only so many.
MOST_SETTINGS, COST_OF_A_READING = 200_000, 100

Wants = dict[Package, set[str]]  # each package's requirements


class Sources:
    """Where the installs of one line get their packages."""

    def __init__(self) -> None:
        self.written: dict[str, str] = {}
        self.known: dict[object, Registries] = {}
        self.spent = 0

    def note_write(self, redirection: Command) -> None:
        path = redirection.place(redirection.words[1])
        before = self.written.get(path, "") if redirection.name == ">>" else ""
        self.written[path] = before + (redirection.output or "")
        self.known.clear()

    def registries(self, install: Install, cwd: str, variables: dict[str, str]) -> Registries:
        key = (install.family, cwd, tuple(install.flags), tuple(variables.items()))
        if key not in self.known:
            if self.spent > MOST_SETTINGS:
                raise TooLarge(
                    "it has too many installs with different settings, so no package was looked up"
                )
            self.known[key] = Registries(install, cwd, {**os.environ, **variables}, self.written)
            self.spent += COST_OF_A_READING + self.known[key].size
        return self.known[key]


def installed_packages(action: Action) -> tuple[Wants, bool]:
    """The packages that a line takes from public registries, and whether it takes others from a private one."""
    public: Wants = {}
    sources, private, redirected = Sources(), False, False
    for command in walk(action).commands:
        argv = manager_call(command.words)
        if command.name in (">", ">>") and command.output:
            sources.note_write(command)
        elif (install := parse_install(argv)) and install.wanted:
            cwd = action.cwd if UNKNOWN in command.cwd else command.cwd
            if runs_own_program(install, cwd):
                continue
            registries = sources.registries(install, cwd, command.env)
            for package, requirement in install.wanted:
                if redirected or registries.is_private(package.name):
                    private = True
                else:
                    public.setdefault(package, set()).add(requirement)
        elif argv and argv[0] in MANAGERS:
            redirected |= sets_private_registry(argv)
    return public, private


def runs_own_program(install: Install, cwd: str) -> bool:
    """npx runs the project's own program of that name if there is one, and then fetches nothing."""
    return bool(install.runs) and any(
        map(os.path.lexists, upwards(cwd, "node_modules/.bin/" + install.runs))
    )


def without_secrets(action: Action, packages: Wants) -> Wants:
    """A command that is denied for a secret sends nothing. A secret that the user excepted is still never a name."""
    secrets = find_secrets(action.text)
    if not all(map(Exceptions(action).cover, secret_findings(SECRET_TOOL, secrets, ""))):
        return {}
    values = Values()
    for secret in secrets:
        values.add(secret)

    def holds_secret(text: str) -> bool:
        return bool(find_secrets(text)) or any(values.places(text))

    return {one: packages[one] for one in packages if not holds_secret(f"{one.name} {one.version}")}


def command_findings(action: Action) -> list[Finding]:
    packages, private = installed_packages(action)
    findings = (
        [Finding("advisory.private", "A private registry is set.", level=AUDIT)] if private else []
    )
    if not packages or not (packages := without_secrets(action, packages)):
        return findings
    from fg_advisories.lookup import advise

    # Cursor raises two events for one command. The second must not wait for a silent service all over again.
    key = ("unanswered", action.settings.path, action.chat, action.text)
    with Record(*key) as first:
        repeat = (
            first.get("event", action.event) != action.event
            and 0 <= time.time() - first["time"] < 60
        )
        first.clear()
    advice = advise(action.settings, packages, cache_only=repeat)
    levels = {finding.level for finding in advice}
    if not repeat and AUDIT in levels and ASK not in levels:
        with Record(*key) as first:
            first.update(event=action.event, time=time.time())
    return advice + findings
