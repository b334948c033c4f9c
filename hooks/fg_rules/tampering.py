"""Commands that change the guard through its own command line, or that turn a host's hooks off."""

from __future__ import annotations

import re

from cursor_guardrail import Finding, peek
from fg_rules.catalogue import GUARD_COMMAND
from fg_shell.command import Command, Options, program
from fg_shell.forms import Call, Forms
from fg_shell.wrappers import CLI_NAMES, SHELLS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

# `export` sends the audit log away. `log` and `review` print no secret, and change nothing.
CHANGING_SUBCOMMANDS = ("configure", "allow", "trust", "export", "install", "uninstall", "mcp-wrap")
LAUNCHERS = ("python", "source", ".", "pwsh", "powershell", *SHELLS)
HOSTS = ("claude", "codex", "gemini", "copilot", "cursor-agent", "devin")
SETTING_OPTIONS = "-c --config --settings"
CHANGES_GUARD = Forms(
    "pip|pip3|pipx|uv|python ... uninstall|install|upgrade ... fg-hooks*|fg_hooks*",
    "opencode --pure",
    "qwen --safe-mode|--bare",
    "gemini hooks disable*|uninstall",
    "codex features disable hooks|codex_hooks",
    "codex --disable ... hooks|codex_hooks",
    "claude ... plugin|plugins disable|uninstall|remove|configure ... fg|fg@*",
    "claude ... plugin|plugins disable -a|--all",
    "claude ... plugin|plugins marketplace remove|rm ... fg",
)
ADDS_PLUGIN = Forms(
    "claude|codex|copilot|cursor-agent|devin ... plugin|plugins install|i|add|enable|update|link",
    "claude|codex|copilot|cursor-agent|devin ... plugin|plugins marketplace add|update",
    "opencode plugin|plug",
    "gemini|qwen ... extension|extensions install|enable|update|link",
    "claude|copilot --plugin-dir|--plugin-url",
)


def guard_findings(call: Call) -> list[Finding]:
    if call.does(ADDS_PLUGIN) and "-h" not in call.flags:
        from fg_rules.host_config import plugin_finding

        return [plugin_finding()]
    if runs_cli(call.command) or switches_off(call.command) or call.does(CHANGES_GUARD):
        return [GUARD_COMMAND.finding("This command would change the guard, or switch it off.")]
    return []


def runs_cli(command: Command) -> bool:
    """Does a command run one of the guard's changing subcommands, by any way of starting it?"""
    if command.name not in LAUNCHERS:
        return is_change(cli_arguments(command, command.words))
    options = Options(command.words, "-m -c -W -X -ExecutionPolicy", leading=True)
    if command.name in SHELLS and options.has("-n"):
        return False
    code = options.value("-c")
    if command.name == "python" and "fg_cli" in code:
        texts = [code, *options.operands]
        return any(name in text for text in texts for name in CHANGING_SUBCOMMANDS)
    return is_change(cli_arguments(command, launched_words(command, options)))


def launched_words(command: Command, options: Options) -> list[str]:
    """The module or the script that a launcher starts, and its arguments."""
    words = [*options.values("-m"), *options.operands]
    if command.stdin and command.name in SHELLS and (not words or options.has("-s")):
        return [command.stdin[0].words[-1], *words]
    return words


def cli_arguments(command: Command, words: Sequence[str]) -> Sequence[str]:
    """What these words hand to the guard's command line. Nothing, if they start another program."""
    if not words:
        return []
    name = program(words[0])
    if name in ("install.sh", "install.ps1") and is_installer(peek(command.path(words[0]))):
        return ["install", *words[1:]]
    if name in CLI_NAMES or words[0].endswith("fg_cli/main.py"):
        return words[1:]
    return []


def is_installer(text: str) -> bool:
    """Many projects have an install.sh, so the guard's is known by its text."""
    return "fg-hooks" in text or "cursor_guardrail" in text


def is_change(arguments: Sequence[str]) -> bool:
    if not arguments or arguments[0] not in CHANGING_SUBCOMMANDS:
        return False
    if {"-h", "--help", "--dry-run"}.intersection(arguments):
        return False
    only_lists = "--list" in arguments and "--remove" not in arguments
    return not (only_lists and arguments[0] in ("allow", "trust"))


def switches_off(command: Command) -> bool:
    if command.name not in HOSTS:
        return False
    from fg_rules.host_config import OFF_SWITCH

    settings = Options(command.words, SETTING_OPTIONS).values(SETTING_OPTIONS)
    if "config" in command.words[1:2]:
        settings.append(" ".join(command.words))
    return any(re.search(OFF_SWITCH, text) for text in settings)
