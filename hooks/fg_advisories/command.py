"""From an action to the packages that may be named to a service, and on to findings."""

from __future__ import annotations

import os
import time

from cursor_guardrail import (
    ASK,
    SECRET_TOOL,
    Action,
    Exceptions,
    Fields,
    Finding,
    Record,
    TooLarge,
    Values,
    find_secrets,
    peek,
    secret_findings,
)
from fg_advisories.additions import added_dependencies
from fg_advisories.installers import Install, manager_call, parse_install
from fg_advisories.managers import MANAGERS
from fg_advisories.registries import Registries, sets_private_registry, upwards
from fg_advisories.specs import Package
from fg_rules.catalogue import ADVISORY_PRIVATE, ADVISORY_UNAVAILABLE
from fg_shell.command import UNKNOWN, Command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

# Each install with another folder, flag or variable has its settings read anew. So that a line's
# time stays in line with its length, all of them together may read only so many.
MOST_SETTINGS = 200_000
COST_OF_A_READING = 100
SECONDS_BETWEEN_EVENTS = 60  # at most, for two events of one command

Wants = dict[Package, set[str]]  # each package's requirements


class Installed(Fields):
    """The packages that a line takes."""

    public: Wants
    has_private: bool  # It takes others from a private registry.


class Sources:
    """Where the installs of one line get their packages."""

    def __init__(self) -> None:
        self.written: dict[str, str] = {}  # what the line has put into files so far
        self.known: dict[object, Registries] = {}
        self.spent = 0

    def note_write(self, redirection: Command) -> None:
        path = redirection.place(redirection.words[1])
        text = redirection.output or ""
        if redirection.name == ">>":
            text = self.written.get(path, peek(path) + "\n") + text
        self.written[path] = text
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


def commands_of(action: Action) -> Sequence[Command]:
    """What its line would run from the likeliest folder, with its redirections."""
    commands: Sequence[Command] = action.lines[0].commands if action.lines else ()
    return commands


def installed_packages(action: Action) -> Installed:
    public: Wants = {}
    has_private = False
    sources = Sources()
    set_private_registry = False  # An earlier command of the line did.
    for command in commands_of(action):
        if command.name in (">", ">>") and command.output:
            sources.note_write(command)
            continue
        argv = manager_call(command.words)
        if not argv or argv[0] not in MANAGERS:
            continue
        install = parse_install(argv)
        if not install or not install.wanted:
            set_private_registry |= sets_private_registry(argv)
            continue
        cwd = action.cwd if UNKNOWN in command.cwd else command.cwd
        if runs_own_program(install, cwd):
            continue
        registries = sources.registries(install, cwd, command.env)
        for wanted in install.wanted:
            if set_private_registry or registries.is_private(wanted.package.name):
                has_private = True
            else:
                public.setdefault(wanted.package, set()).add(wanted.requirement)
    return Installed(public, has_private)


def runs_own_program(install: Install, cwd: str) -> bool:
    """npx runs the project's own program of that name if there is one, and fetches nothing."""
    if not install.runs:
        return False
    return any(map(os.path.lexists, upwards(cwd, "node_modules/.bin/" + install.runs)))


def without_secrets(action: Action, packages: Wants) -> Wants:
    """A command that is denied for a secret sends nothing. An excepted secret is still not sent."""
    secrets = find_secrets(action.text, known=action.known)
    if not all(map(Exceptions(action).cover, secret_findings(SECRET_TOOL, secrets, ""))):
        return {}
    values = Values()
    for secret in secrets:
        values.add(secret)

    def holds_secret(package: Package) -> bool:
        text = f"{package.name} {package.version}"
        return bool(find_secrets(text, known=action.known)) or any(values.places(text))

    return {package: packages[package] for package in packages if not holds_secret(package)}


def unanswered(action: Action) -> Record:
    """Cursor raises two events for one command. The second must not wait for a silent service."""
    return Record("unanswered", action.settings.path, action.chat, action.text)


def follows_unanswered_event(action: Action) -> bool:
    with unanswered(action) as record:
        earlier = dict(record)
        record.clear()
    if earlier.get("event", action.event) == action.event:
        return False
    age: float = time.time() - earlier["time"]
    return 0 <= age < SECONDS_BETWEEN_EVENTS


def advice_on(action: Action, packages: Wants) -> list[Finding]:
    from fg_advisories.lookup import advise

    if follows_unanswered_event(action):
        return advise(action.settings, packages, cache_only=True)
    advice = advise(action.settings, packages)
    is_unanswered = any(finding.rule == ADVISORY_UNAVAILABLE.id for finding in advice)
    is_stopped = any(finding.level == ASK for finding in advice)
    if is_unanswered and not is_stopped:
        with unanswered(action) as record:
            record.update(event=action.event, time=time.time())
    return advice


def with_added(installed: Installed, action: Action) -> Installed:
    """With the packages that the action writes into manifests."""
    added = [one.wanted for one in added_dependencies(action)]
    for wanted in filter(None, added):
        installed.public.setdefault(wanted.package, set()).add(wanted.requirement)
    return installed.but(has_private=installed.has_private or not all(added))


def package_findings(action: Action) -> list[Finding]:
    installed = with_added(installed_packages(action), action)
    findings = []
    if installed.public and (packages := without_secrets(action, installed.public)):
        findings += advice_on(action, packages)
    if installed.has_private:
        findings.append(ADVISORY_PRIVATE.finding("A private registry is set."))
    return findings
