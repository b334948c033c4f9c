"""Commands that change the guard through its own command line, or that turn a host's hooks off."""

from __future__ import annotations

import re

from cursor_guardrail import Finding, peek
from fg_shell.command import Command, Options, program
from fg_shell.forms import Call
from fg_shell.wrappers import SHELLS

CHANGES = ("configure", "allow", "install", "uninstall", "mcp-wrap")
LAUNCHERS = ("python", "source", ".", "pwsh", "powershell", *SHELLS)
HOSTS = ("claude", "codex", "gemini", "copilot", "cursor-agent", "devin")
FORMS = """pip|pip3|pipx|uv|python ... uninstall|install|upgrade ... fg-hooks*|fg_hooks*
    gemini hooks disable*|uninstall; codex features disable hooks|codex_hooks; codex --disable ... hooks|codex_hooks"""
PLUGIN_FORMS = """claude|codex|copilot|cursor-agent|devin ... plugin|plugins install|i|add|enable|update|link
    claude|codex|copilot|cursor-agent|devin ... plugin|plugins marketplace add|update
    gemini ... extension|extensions install|enable|update|link; claude|copilot --plugin-dir|--plugin-url"""


def guard_findings(command: Command, call: Call) -> list[Finding]:
    if (
        call.name in HOSTS
        and call.first(PLUGIN_FORMS)
        and not (call.only_looks or "-h" in call.flags)
    ):
        from fg_rules.host_config import plugin_finding

        return [plugin_finding()]
    if not (
        runs_cli(command) or switches_off(command) or (call.first(FORMS) and not call.only_looks)
    ):
        return []
    reason = "This command would change the guard, or switch it off."
    return [Finding("guard.command", reason, "Only the user may run it, in their own terminal.")]


def runs_cli(command: Command) -> bool:
    words = command.words
    if command.name in LAUNCHERS:
        options = Options(words, "-m -c -W -X -ExecutionPolicy", leading=True)
        if options.has("-n") and command.name in SHELLS:
            return False
        if "fg_cli" in (code := options.value("-c")) and command.name == "python":
            return any(change in word for word in (code, *options.operands) for change in CHANGES)
        words = [*options.values("-m"), *options.operands]
        if command.stdin and command.name in SHELLS and (not words or options.has("-s")):
            words = [command.stdin[0].words[-1], *words]
    name, arguments = program(words[0]) if words else "", list(words[1:])
    if name in ("install.sh", "install.ps1") and is_installer(peek(command.path(words[0]))):
        arguments.insert(0, "install")
    elif name not in ("fg", "fg-hooks", "fg_cli.main") and not "".join(words[:1]).endswith(
        "fg_cli/main.py"
    ):
        return False
    if (
        not arguments
        or arguments[0] not in CHANGES
        or {"-h", "--help", "--dry-run"} & set(arguments)
    ):
        return False
    return not (arguments[0] == "allow" and "--list" in arguments and "--remove" not in arguments)


def is_installer(text: str) -> bool:
    """Many projects have an install.sh, so the guard's is known by its text."""
    return "fg-hooks" in text or "cursor_guardrail" in text


def switches_off(command: Command) -> bool:
    if command.name not in HOSTS:
        return False
    from fg_rules.host_config import OFF_SWITCH

    settings = Options(command.words, "-c --config --settings").values("-c --config --settings")
    settings += [" ".join(command.words)] if "config" in command.words[1:2] else []
    return any(re.search(OFF_SWITCH, text) for text in settings)
