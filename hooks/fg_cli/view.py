"""`fg view`: print a file with its secrets hidden. An agent may run it, so no flag shows more."""

from __future__ import annotations

import argparse
import os

from cursor_guardrail import (
    HOST_FOLDERS,
    MAX_PAYLOAD,
    READ,
    Action,
    Effect,
    Masker,
    Settings,
    blocking_of,
    examine,
    is_credential,
    printable,
    resolve,
    spellings,
    unique,
    visible,
)
from fg_cli.errors import Problem
from fg_hosts.installed import configs_in
from fg_workspace.file_state import file_text
from fg_workspace.roots import project_root
from fg_workspace.view import view_of

EXAMPLES = ("fg-hooks view .env", "fg-hooks view ~/.aws/credentials", "fg-hooks view src/config.js")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a credential file, or any text file")


def every_install(roots: list[str]) -> list[Settings]:
    """Any of them may be guarding the agent that asks, so the strictest counts."""
    in_projects = [f"{root}/{host}/hooks/config.env" for root in roots for host in HOST_FOLDERS]
    configs = [*configs_in("user"), *configs_in("system"), *filter(os.path.isfile, in_projects)]
    return [Settings(config, FG_BACKEND="local") for config in unique(configs) or [""]]


def allowed_read(path: str, cwd: str, roots: list[str], installs: list[Settings]) -> Action:
    """The read as the hook sees it. Its secrets will be hidden, but any other objection stands."""
    read = Action("read", installs[0], effects=[Effect(READ, path)], cwd=cwd, roots=roots)
    read = read.but(event="view", local_only=True, hypothetical=True, masks_output=True)
    for settings in installs:
        examined, findings = examine(read.but(settings=settings))
        read = read.but(known=examined.known)  # Once read, they serve for every install.
        for finding in blocking_of(findings):
            if finding.group not in ("credential", "secret"):
                message = f"({finding.rule}): {finding.reason} {finding.step}"
                raise Problem(printable(message.strip()))
    return read


def shown_text(path: str, read: Action, installs: list[Settings]) -> str:
    name = printable(path, 200)
    if is_credential(path):
        view = view_of(path, any(settings.enterprise for settings in installs), read.known)
        if view is None:
            raise Problem(
                f"{name} is a credential file that has no view. "
                "Only env, INI, JSON, YAML and TOML files of up to 1 MiB have one."
            )
        return view
    text = file_text(path, MAX_PAYLOAD)
    if text is None or "\0" in text:
        raise Problem(f"{name} is not a text file of up to 32 MiB.")
    personal = any(settings.personal for settings in installs)
    return Masker(personal, known=read.known).text(text).replace("\r\n", "\n")


def harmless(line: str) -> str:
    """Of the control characters only the tab stays."""
    if line.replace("\t", " ").isprintable():
        return line
    return line.translate({ord(char): visible(char) for char in set(line) - {"\t"}})


def run(args: argparse.Namespace) -> int:
    cwd = resolve(os.getcwd())
    path = resolve(args.file, cwd)
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        cause = "is not a file that can be read" if os.path.exists(path) else "does not exist"
        raise Problem(f"{printable(args.file, 200)} {cause}.")
    folders = [cwd, *map(os.path.dirname, spellings(path))]
    roots = unique(map(project_root, folders))
    installs = every_install(roots)
    text = shown_text(path, allowed_read(path, cwd, roots, installs), installs)
    print("\n".join(map(harmless, text.split("\n"))), end="" if text[-1:] in ("", "\n") else "\n")
    return 0
