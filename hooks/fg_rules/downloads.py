"""The files that a line downloads, and the commands of that line that run one."""

from __future__ import annotations

import posixpath

from cursor_guardrail import EDIT, REPLACE
from fg_rules.carriers import RUNS_TEXT
from fg_shell.command import Command, Options
from fg_shell.reading import Step
from fg_shell.transfers import CURL_OPTIONS

WGET_OPTIONS = "-O -P -o -U -t -T --output-document --directory-prefix --header"
LAUNCHER_OPTIONS = "-m -o -O -W -X"
CARRIERS = ("cp", "mv", "install", "ln")


def written_places(step: Step) -> set[str]:
    written = [effect for effect in step.effects if effect.verb in (REPLACE, EDIT)]
    return {effect.place for effect in written if not effect.on_device}


def saved_places(step: Step) -> set[str]:
    """Where a downloader saves, which may be under the last name in a URL."""
    command = step.command
    if command.name == "wget":
        options = Options(command.words, WGET_OPTIONS)
        folder = options.value("-P --directory-prefix")
        names = options.values("-O --output-document") or url_names(options)
    else:
        options = Options(command.words, CURL_OPTIONS + " --output-dir")
        folder = options.value("--output-dir")
        names = options.values("-o --output")
        if options.has("-O --remote-name --remote-name-all"):
            names += url_names(options)
    return {command.place(posixpath.join(folder, name)) for name in names if name not in ("", "-")}


def url_names(options: Options) -> list[str]:
    return [posixpath.basename(url.partition("?")[0]) for url in options.operands]


def copied_places(step: Step, downloads: set[str]) -> set[str]:
    command = step.command
    if command.name in CARRIERS and any(command.place(word) in downloads for word in command.words):
        return written_places(step)
    return set()


def run_places(command: Command) -> set[str]:
    """The files that a command may run: its own program, and the script that it is given."""
    words = []
    if "/" in command.words[0] or "\\" in command.words[0]:
        words.append(command.words[0])
    if command.name in ("pwsh", "powershell", "start-process"):
        words += [word for word in command.words[1:] if word.lower().endswith((".ps1", ".exe"))]
    elif command.name in RUNS_TEXT:
        options = Options(command.words, LAUNCHER_OPTIONS, leading=True)
        operands = options.operands
        if command.name in ("deno", "bun") and operands[:1] == ["run"]:
            operands = Options(operands, leading=True).operands
        if not options.has("-n -m -c --check"):
            words += operands[:1]
    return {command.place(word) for word in words}
