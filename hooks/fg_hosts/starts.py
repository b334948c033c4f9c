"""How an entry's command starts a script. It is read as a shell would read it."""

from __future__ import annotations

import os
import re
import shlex

from cursor_guardrail import PROJECT_COPY, Fields, peek

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

STARTER = "fg_start.py"
POWERSHELL_STARTER = "run_cursor_guardrail.ps1"
# No variable, site folder or working folder can put code into the hook, and it starts sooner.
ISOLATED = "-I -S"
# How a project's entry begins its `python -c`: it runs the script that follows, if that is there.
# Committed entries are known by this text, so it must not change.
NEXT_ARGUMENT = "__file__:=__import__('sys').argv.pop(1)"
IF_PRESENT = f"exec(open(__file__,'rb').read()) if __import__('os').path.exists({NEXT_ARGUMENT})"
FORWARDER_MARK = (
    "# An upgrade of fg is under way. If this file stays, run `fg-hooks install` again.\n"
)
LOADER_MARK = "# Written by fg-hooks install, for a project."
HOOK_MARK = '\n"""fg\'s hook'  # Both hook scripts have begun their docstring so in every release.
INTERPRETER = r"(?i)(.*/)?(python[\w.]*|pypy[\w.]*|py|powershell|pwsh)(\.exe)?"
SCRIPT_ENDINGS = (".py", ".ps1", ".sh")


class Start(Fields):
    """A command that starts a script."""

    lead: list[str]  # the words before it
    script: str
    arguments: list[str]
    starter: str = ""  # the path of fg's starter, if the script is started through it

    @property
    def name(self) -> str:
        return os.path.basename(self.script)

    @property
    def optional(self) -> bool:
        """Does it let events pass when the script is gone?"""
        return bool(self.lead) and self.lead[-1].startswith(IF_PRESENT)


def double_quote(path: str) -> str:
    if re.fullmatch(r"[\w.:/-]+", path):
        return path
    return f'"{path}"'


def powershell_program(path: str) -> str:
    """PowerShell runs a quoted path only after &, and takes curly quotes for straight ones."""
    if double_quote(path) == path:
        return path
    doubled = re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", path)
    return f"& '{doubled}'"


def has_drive(path: str) -> bool:
    return path[1:3] == ":/"


def is_absolute(path: str) -> bool:
    """On any system, since dot files travel."""
    return path.startswith("/") or has_drive(path)


def first_command(line: str) -> list[str]:
    """A line's words up to its first `;`, with Windows' backslashes as slashes."""
    line = re.sub(r"""\\(?![ '"$])""", "/", line.replace("\0", ""))
    lexer = shlex.shlex(line, posix=True, punctuation_chars=";")
    lexer.whitespace_split = True
    lexer.commenters = ""
    try:
        words = list(lexer)
    except ValueError:  # The vendor does not quote its paths, so one may hold a lone quote.
        words = line.split()
    if ";" in words:
        return words[: words.index(";")]
    return words


def started(command: Any) -> Start | None:
    """What a command starts. A script that is only an argument, as to sha256sum, does not count."""
    if not isinstance(command, str):
        return None
    words = first_command(command)
    at = next((at for at, word in enumerate(words) if word.endswith(SCRIPT_ENDINGS)), None)
    if at is None:
        return None
    lead = words[:at]
    script = words[at]
    arguments = words[at + 1 :]
    if not runs_a_script(lead):
        return None
    # An unquoted path with a space in it, as the vendor writes it.
    while len(lead) > 1 and not ends_lead(lead[-1]):
        if is_absolute(script):
            return None
        script = f"{lead.pop()} {script}"
    if os.path.basename(script) == STARTER and arguments:
        return Start(lead, arguments[0], arguments[1:], starter=script)
    return Start(lead, script, arguments)


def runs_a_script(lead: list[str]) -> bool:
    if lead in ([], ["&"]):
        return True
    if "-m" in lead or ("-c" in lead and not lead[-1].startswith(IF_PRESENT)):
        return False
    return lead[1:3] == ISOLATED.split() or any(re.fullmatch(INTERPRETER, word) for word in lead)


def ends_lead(word: str) -> bool:
    return word.startswith(("-", IF_PRESENT)) or bool(re.fullmatch(INTERPRETER, word))


def is_fg_hook(script: str) -> bool:
    """Other tools use the names of fg's scripts too, so only the text can tell."""
    opening = peek(script)[:200]
    return HOOK_MARK in opening or opening.startswith(FORWARDER_MARK)


def code_folder(folder: str) -> str:
    """Where the code of the install in a hooks folder is: there, or in its project's one copy."""
    if peek(os.path.join(folder, "cursor_guardrail.py")).startswith(LOADER_MARK):
        return os.path.normpath(os.path.join(folder, "../..", PROJECT_COPY))
    return folder


def lies_in(script: str, folder: str) -> bool:
    return bool(script) and os.path.realpath(os.path.dirname(script)) == os.path.realpath(folder)
