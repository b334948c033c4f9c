"""The commands, with their help and examples, and the parser that words a mistake."""

from __future__ import annotations

import argparse
import os
import sys

from cursor_guardrail import as_typed, printable
from fg_cli.terminal import BOLD, CYAN, complain, paint
from fg_rules.spelling import did_you_mean

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, NoReturn

GROUPS = {
    "Set up": {
        "install": "guard an agent, and prove that the guard answers",
        "configure": "set the key, the project ID or any other setting",
        "doctor": "prove that the guard is live, or say how to mend it",
        "uninstall": "remove the guard, and keep the settings and the log",
    },
    "When fg steps in": {
        "allow": "let a denied action pass once, or add, list and remove exceptions",
        "undo": "list or restore the work that was saved before it was destroyed",
        "check": "explain what the guard would say to a command, path or prompt",
        "rules": "list every rule in force, with its source",
        "trust": "let a repository's policy loosen rules",
    },
    "Secrets": {
        "view": "show a file without its secrets",
        "run": "run a command with its output masked: run -- COMMAND...",
        "mask": "copy standard input to standard output, with secrets masked",
        "scan": "find secrets in files, a repository or the staged changes",
    },
    "Packages": {
        "advisories": "look packages or a manifest up for malware and vulnerabilities",
    },
    "Look back": {
        "log": "show the audit log",
        "review": "find what past chats have leaked, and what fg would have stopped",
        "export": "send the audit log to an OpenTelemetry collector",
    },
    "Proxies": {
        "mcp-wrap": "put the proxy around a host's MCP servers, or take it away",
        "mcp-proxy": "guard a stdio MCP server: mcp-proxy -- SERVER...",
        "mcp-server": "offer masking, checks and advisories to an agent as MCP tools",
        "ingress": "guard a model API behind a reverse proxy",
    },
}
COMMANDS = {name: summary for group in GROUPS.values() for name, summary in group.items()}
# What people type who know other tools.
ELSEWHERE_CALLED = {
    "status": "doctor",
    "config": "configure",
    "set": "configure",
    "init": "install",
    "setup": "install",
    "update": "install",
    "upgrade": "install",
    "remove": "uninstall",
    "restore": "undo",
    "explain": "check",
    "approve": "allow",
}
# For the commands whose module has no EXAMPLES of its own.
EXAMPLES = {
    "install": (
        "fg-hooks install --local",
        "fg-hooks install --agent all --advisories",
        "fg-hooks install --project --local --dry-run",
    ),
    "configure": (
        "fg-hooks configure",
        "fg-hooks configure FIRERAVEN_FAIL_MODE=closed FG_CACHE_SEC=0",
        "fg-hooks configure --list",
    ),
    "doctor": ("fg-hooks doctor", "fg-hooks doctor --json"),
    "uninstall": ("fg-hooks uninstall", "fg-hooks uninstall --dry-run"),
    "undo": ("fg-hooks undo", "fg-hooks undo --list", "fg-hooks undo 3fa9c2d1"),
    "check": (
        "fg-hooks check 'git reset --hard'",
        "fg-hooks check --path certs/server.pem",
        "fg-hooks check --prompt 'some text'",
    ),
    "mask": ("kubectl logs api | fg-hooks mask > safe.log",),
    "log": ("fg-hooks log --decision deny --since 2h", "fg-hooks log 3fa9c2d1"),
    "mcp-wrap": ("fg-hooks mcp-wrap --dry-run", "fg-hooks mcp-wrap --undo"),
    "mcp-proxy": ("fg-hooks mcp-proxy -- python3 server.py",),
    "mcp-server": ("fg-hooks mcp-server --local",),
    "ingress": ("fg-hooks ingress --upstream http://127.0.0.1:11434 --port 8787",),
}
WIDTH = 100


def overview() -> str:
    lines = [f"{paint('Usage:', BOLD)} fg-hooks COMMAND [OPTIONS]"]
    for heading, commands in GROUPS.items():
        lines += ["", paint(heading + ":", BOLD)]
        lines += [f"  {paint(name.ljust(11), CYAN)} {commands[name]}" for name in commands]
    closing = "`fg-hooks COMMAND --help` has options and examples, and `--version` the version."
    return "\n".join([*lines, "", closing])


def fail(problem: str, command: str) -> NoReturn:
    complain(problem)
    print(as_typed(f"Run `{command} --help` for the usage."), file=sys.stderr)
    sys.exit(2)


def no_such_command(typed: str) -> NoReturn:
    hint = did_you_mean(ELSEWHERE_CALLED.get(typed, typed), [*COMMANDS, "--help", "--version"])
    fail(f"`{printable(typed, 40)}` is not a command.{hint}", "fg-hooks")


def formatter(prog: str) -> argparse.HelpFormatter:
    """With no width given, argparse imports shutil to find one, which slows every command."""
    columns = os.get_terminal_size().columns if sys.stdout.isatty() else 0
    return argparse.HelpFormatter(prog, width=min(columns or WIDTH, WIDTH) - 2)


class Parser(argparse.ArgumentParser):
    """One command's parser."""

    def __init__(self, name: str, examples: Sequence[str]) -> None:
        summary = COMMANDS[name]
        super().__init__(
            prog=f"fg-hooks {name}",
            description=summary[0].upper() + summary[1:],
            formatter_class=formatter,
            allow_abbrev=False,
            add_help=False,
        )
        self.examples = examples or EXAMPLES[name]
        self.operands = self.add_argument_group("positional arguments")
        self.options = self.add_argument_group("options")
        self.add_argument("-h", "--help", action="help", help="show this help message and exit")

    def add_argument(self, *names: str, **details: Any) -> argparse.Action:
        """Outside a group, Python 3.14 would load its colours, which takes as long as its start."""
        group = self.options if names[0].startswith("-") else self.operands
        return group.add_argument(*names, **details)

    def add_mutually_exclusive_group(self, **details: Any) -> argparse._MutuallyExclusiveGroup:
        return self.options.add_mutually_exclusive_group(**details)

    def format_help(self) -> str:
        examples = "".join(f"  {example}\n" for example in self.examples)
        lines = f"{super().format_help()}\nexamples:\n{examples}".split("\n")
        for at, line in enumerate(lines):
            if line[:1].islower() and line.endswith(":"):
                lines[at] = paint(line.capitalize(), BOLD)
        return "\n".join(lines)

    def error(self, message: str) -> NoReturn:
        fail(message, self.prog)

    def parse(self, argv: list[str]) -> argparse.Namespace:
        args, unknown = self.parse_known_args(argv)
        if unknown:
            self.error(self.mistake_in(unknown[0]))
        return args

    def mistake_in(self, argument: str) -> str:
        if not argument.startswith("-"):
            return f"`{printable(argument, 60)}` is one argument too many."
        flag = argument.partition("=")[0]
        shown = [word.strip("[],()") for word in self.format_usage().split()]
        hint = did_you_mean(flag, [word for word in shown if word.startswith("--")])
        return f"`{printable(flag, 40)}` is not an option of this command.{hint}"
