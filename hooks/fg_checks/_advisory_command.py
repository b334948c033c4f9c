"""From a command line to the packages that may be named to a service, and on to the findings about them."""

from __future__ import annotations

import os
import time

from cursor_guardrail import AUDIT, Action, Exceptions, Finding, Record, find_secrets, secret_findings
from fg_checks._advisory_installers import MANAGERS, manager_call, parse_install
from fg_checks._advisory_registries import Registries, sets_private_registry, upwards
from fg_checks._advisory_specs import Package
from fg_checks._shell_command import UNKNOWN
from fg_checks._shell_walk import walk

MOST_INSTALLS = 200  # in one line: each has its settings files read


def installed_packages(action: Action) -> tuple[list[Package], bool]:
    """The packages that a line takes from public registries, and whether it takes others from a private one."""
    public: dict[Package, None] = {}
    written: dict[str, str] = {}
    private, redirected, left = False, False, MOST_INSTALLS
    for command in walk(action).commands:
        argv = manager_call(command.words)
        if command.name in (">", ">>") and command.output:
            written[command.place(command.words[1])] = command.output
        elif left and (install := parse_install(argv)) and install.packages:
            cwd, left = action.cwd if UNKNOWN in command.cwd else command.cwd, left - 1
            # npx runs the project's own program of that name if there is one, and then fetches nothing.
            if install.runs and any(map(os.path.lexists, upwards(cwd, "node_modules/.bin/" + install.runs))):
                continue
            registries = Registries(install, cwd, {**os.environ, **command.env}, written)
            named = [package for package in install.packages if not (redirected or registries.is_private(package.name))]
            public.update(dict.fromkeys(named))
            private |= len(named) < len(install.packages)
        elif argv and argv[0] in MANAGERS:
            redirected |= sets_private_registry(argv)
    return list(public), private


def without_secrets(action: Action, packages: list[Package]) -> list[Package]:
    """A command that is denied for a secret sends nothing. A secret that the user excepted is still never a name."""
    secrets = find_secrets(action.text)
    if not all(map(Exceptions(action).cover, secret_findings("secret.tool", secrets, "", ""))):
        return []
    values = list({secret.value for secret in secrets})[:100]
    texts = {package: f"{package.name} {package.version}" for package in packages}
    return [package for package, text in texts.items() if not (find_secrets(text) or any(v in text for v in values))]


def command_findings(action: Action) -> list[Finding]:
    packages, private = installed_packages(action)
    findings = [Finding("advisory.private", "A private registry is set.", level=AUDIT)] if private else []
    if not packages or not (packages := without_secrets(action, packages)):
        return findings
    from fg_checks._advisory_lookup import advise

    # Cursor raises two events for one command. The second must not wait for a silent service all over again.
    key = ("unanswered", action.settings.path, action.chat, action.text)
    with Record(*key) as first:
        repeat = first.get("event", action.event) != action.event and 0 <= time.time() - first["time"] < 60
        first.clear()
    advice = advise(action.settings, packages, cache_only=repeat)
    if not repeat and any(finding.level == AUDIT for finding in advice):
        with Record(*key) as first:
            first.update(event=action.event, time=time.time())
    return advice + findings
