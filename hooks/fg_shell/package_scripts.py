"""What npm, pnpm, yarn and bun run for a name: a script of package.json, or else a program."""

from __future__ import annotations

import json
import os
import posixpath

from cursor_guardrail import as_dict
from fg_shell.command import Command, Options
from fg_shell.scope import Scope
from fg_shell.script_files import file_text, run_text, script_scope
from fg_shell.wrappers import NOTABLE, SUBCOMMAND_LIKE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from fg_shell.walking import Flow, Walking

FOLDER_OPTIONS = "--prefix -C --dir --cwd"
MEMBER_OPTIONS = "--filter -F --workspace"
OTHER_OPTIONS = "--loglevel --reporter --script-shell --env-file"
RUN = ("run", "run-script", "rum", "urn")
NPM_SHORTHAND = {
    "test": "test",
    "t": "test",
    "start": "start",
    "stop": "stop",
    "restart": "restart",
}
# A script of one of these names does not take the place of the manager's own command.
OWN_COMMANDS = ("install", "add", "remove", "update", "publish", "pack", "version", "link", "init")
BUNS_OWN = ("test", "build")
MEMBER_FOLDERS = (".", "packages", "apps", "services", "libs")


class Request:
    """The name that a package manager is asked to run, with its arguments and its folder."""

    def __init__(self, command: Command) -> None:
        self.manager = command.name
        valued = f"{FOLDER_OPTIONS} {MEMBER_OPTIONS} {OTHER_OPTIONS}"
        is_npm = self.manager == "npm"
        if is_npm:
            valued += " -w"
        # npm takes its own options from any place before a --.
        options = Options(command.words, valued, leading=not is_npm)
        self.folder = command.place(options.value(FOLDER_OPTIONS) or ".")
        self.member = options.value(MEMBER_OPTIONS + " -w")
        self.has_hooks = not options.has("--ignore-scripts")
        self.words = options.operands
        if self.words[:1] == ["workspace"] and len(self.words) > 2:
            self.member = self.words[1]
            self.words = self.words[2:]
        self.says_run = bool(self.words) and self.words[0] in RUN
        if self.says_run and is_npm:
            self.words = self.words[1:]
        elif self.says_run:
            after_run = Options(self.words, valued, leading=True)
            self.words = after_run.operands
            self.member = after_run.value(MEMBER_OPTIONS) or self.member
            if folder := after_run.value(FOLDER_OPTIONS):
                self.folder = command.place(folder)
        if options.has("-h --help -v --version"):
            self.words = []

    def script_name(self) -> str:
        name = self.words[0]
        if self.says_run:
            return name
        if self.manager == "npm":
            return NPM_SHORTHAND.get(name, "")
        if name in OWN_COMMANDS or (self.manager == "bun" and name in BUNS_OWN):
            return ""
        return name

    def program_words(self) -> Sequence[str]:
        """The command that it runs if no script has that name, as in `pnpm prisma generate`."""
        name = self.words[0]
        if name in ("exec", "dlx", "x") and not self.says_run:
            return Options(self.words, leading=True).operands
        if self.manager != "npm" and name in NOTABLE and name not in SUBCOMMAND_LIKE:
            return self.words
        return []


def run_package_script(walker: Walking, command: Command, scope: Scope) -> Flow:
    request = Request(command)
    if not request.words:
        return None
    folder = package_folder(request)
    name = request.script_name()
    scripts = scripts_in(walker, folder, scope) if name else {}
    if name not in scripts:
        inner = scope.fork()
        inner.cwd = folder if request.member and folder else request.folder
        return walker.run(request.program_words(), command.env, inner, command.feeder)
    flows = []
    for step in [f"pre{name}", name, f"post{name}"] if request.has_hooks else [name]:
        if step not in scripts:
            continue
        text = scripts[step]
        inner = script_scope(command, folder, scope)
        if step == name:
            text += passed_on(request.words[1:], inner)
        flows.append(run_text(walker, text, inner))
    return walker.join(flows, scope)


def passed_on(arguments: Sequence[str], scope: Scope) -> str:
    """Text that adds these words to a script's last command. As variables they keep their spans."""
    if arguments and arguments[0] == "--":
        arguments = arguments[1:]
    names = [f"npm_argument_{number}" for number in range(len(arguments))]
    scope.variables.update(zip(names, arguments))
    return "".join(f' "${name}"' for name in names)


def has_manifest(folder: str) -> bool:
    return os.path.isabs(folder) and os.path.isfile(f"{folder}/package.json")


def package_folder(request: Request) -> str:
    """The nearest folder with a package.json, or that of the workspace member that is named."""
    folder = request.folder
    while not has_manifest(folder):
        parent = posixpath.dirname(folder)
        if parent == folder:
            return ""
        folder = parent
    if not request.member:
        return folder
    short_name = posixpath.basename(request.member)
    places = [request.member, *(f"{parent}/{short_name}" for parent in MEMBER_FOLDERS)]
    members = (posixpath.normpath(f"{folder}/{place}") for place in places)
    return next(filter(has_manifest, members), "")


def scripts_in(walker: Walking, folder: str, scope: Scope) -> dict[str, str]:
    if not folder:
        return {}
    try:
        manifest = json.loads(file_text(walker, f"{folder}/package.json", scope))
    except (ValueError, RecursionError):
        return {}
    scripts = as_dict(as_dict(manifest).get("scripts"))
    return {name: text for name, text in scripts.items() if isinstance(text, str)}
