"""The credentials in git's and pip's own settings, such as a remote's URL with a token."""

from __future__ import annotations

import posixpath
import re

from cursor_guardrail import HOME, Known, find_secrets, peek, resolve
from fg_rules.flow import TOKEN, Cargo, dumped
from fg_shell.command import Command
from fg_shell.forms import Call
from fg_shell.git import Git
from fg_workspace.excerpts import marked
from fg_workspace.git import git_folder, repository_of
from fg_workspace.patterns import Pattern

USERS_GIT_FILES = (".gitconfig", ".config/git/config")
PIP_FILES = (".config/pip/pip.conf", ".pip/pip.conf", "Library/Application Support/pip/pip.conf")
SECTION = r'\[\s*([\w.-]+)(?:\s+"(.*)")?\s*\]'
CHANGING_OPTIONS = "--add --unset --unset-all --replace-all --remove-section --rename-section -e"
REMOTE_URL = r"remote\.(.+)\.(?:push)?url"

Setting = tuple[str, str]  # its full name, and its value


def printed_settings(call: Call, known: Known | None) -> list[Cargo]:
    if call.command.remote:
        return []
    if call.name != "git":
        lines = listing(settings_in([f"{HOME}/{name}" for name in PIP_FILES]))
    elif call.git.subcommand == "config":
        lines = config_lines(call.git, settings_in(git_files(call.command, call.git)))
    else:
        lines = remote_lines(call.git, settings_in(git_files(call.command, call.git)))
    text = "\n".join(lines)
    spans = [(secret.start, secret.end) for secret in find_secrets(text, known=known)]
    if not spans:
        return []
    dump = dumped(TOKEN, f"a credential that is in the settings of `{call.name}`")
    return [dump.but(excerpt=marked(text, spans).but(numbered=False))]


def settings_in(paths: list[str]) -> list[Setting]:
    settings = []
    for path in paths:
        section = ""
        for line in map(str.strip, peek(path).split("\n")):
            name, equals, value = line.partition("=")
            if heading := re.match(SECTION, line):
                section = ".".join(filter(None, [heading[1].lower(), heading[2]]))
            elif equals and not line.startswith(("#", ";")):
                settings.append((f"{section}.{name.strip().lower()}", value.strip()))
    return settings


def listing(settings: list[Setting]) -> list[str]:
    return [f"{name}={value}" for name, value in settings]


def git_files(command: Command, git: Git) -> list[str]:
    users = [f"{HOME}/{name}" for name in USERS_GIT_FILES]
    if file := git.options.value("-f --file"):
        return [command.path(git.word_for(file))]
    top = repository_of(command.place(git.folder or "."), {})
    if git.options.has("--global --system") or not top:
        return users
    own = git_folder(top)
    common = posixpath.normpath(resolve(peek(own + "/commondir").strip() or ".", own))
    if git.options.has("--local"):
        return [common + "/config"]
    return [*users, common + "/config"]


def config_lines(git: Git, settings: list[Setting]) -> list[str]:
    operands = git.operands[1:] if git.operands[:1] == ["get"] else git.operands
    if git.options.has("--name-only " + CHANGING_OPTIONS):
        return []
    if git.options.has("-l --list") or operands == ["list"]:
        return listing(settings)
    if len(operands) != 1:
        return []
    if git.options.has("--get-regexp --regexp"):
        pattern = Pattern(operands[0], ignore_case=True)
        return [f"{name} {value}" for name, value in settings if pattern.prints_from(name)]
    return [value for name, value in settings if name.lower() == operands[0].lower()]


def remote_lines(git: Git, settings: list[Setting]) -> list[str]:
    wanted = git.operands[1:] if git.subcommand == "remote" else git.operands
    lines = []
    for name, url in settings:
        remote = re.fullmatch(REMOTE_URL, name)
        if remote and not git.operands:
            lines += [f"{remote[1]}\t{url} ({way})" for way in ("fetch", "push")]
        elif remote and remote[1] in wanted:
            lines.append(url)
    return lines
