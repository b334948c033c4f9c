"""Judge a shell line: walk it, lower each command to effects, and put those to the hook's rules and to the tables."""

from __future__ import annotations

import os
import posixpath
import re

from cursor_guardrail import (
    CREDENTIAL_FILES,
    DELETE,
    EDIT,
    MASK_FORM,
    READ,
    Action,
    Effect,
    Finding,
    TooLarge,
    file_findings,
    is_credential,
    path_findings,
    peek,
    printable,
    shown_text,
    spellings,
    too_large,
)
from fg_rules import flow
from fg_rules.destructive import command_findings, deletion_findings, destructive, is_disk
from fg_rules.flow import DOWNLOAD, FILE, KEY, TOKEN, VARIABLE, Cargo, printed
from fg_rules.printed_secrets import (
    PRINTS_COMPOSE,
    PRINTS_ENVIRONMENT,
    PRINTS_NAMED,
    PRINTS_SECRET,
    STORES_SECRET,
    composes_secrets,
    environment,
    holds_secret,
    is_secret_variable,
    secret_name,
)
from fg_rules.tampering import guard_findings
from fg_shell.command import EVERY, SOME, UNKNOWN, Command
from fg_shell.effects import (
    PRINT,
    PRINTERS,
    SCRIPTED,
    WIPE,
    excluded,
    follows_links,
    is_folder,
    is_store,
    uses,
)
from fg_shell.expand import name_matches
from fg_shell.forms import Call
from fg_shell.walk import PLUMBING, Walker, walks
from fg_shell.wrappers import INTERPRETERS, SEARCHERS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from fg_shell.search import Grep

DOWNLOADERS = ("curl", "wget", "http", "https", "xh", "fetch")
TERMINALS = ("/dev/stdout", "/dev/stderr", "/dev/tty", "/dev/fd/1", "/dev/fd/2")
WHOLE_PRINTERS = ("cat", "bat", "batcat", "less", "more", "nl", "tac")
# Programs that may be given a mask without storing it anywhere.
MAY_QUOTE_MASKS = (
    "git",
    "test",
    "[",
    "[[",
    "fg",
    "fg-hooks",
    *flow.ECHOES,
    *SEARCHERS,
    *PRINTERS,
    *SCRIPTED,
)


def line_findings(action: Action) -> list[Finding]:
    findings: dict[tuple[str, str], Finding] = {}
    ends_in: list[str] = []
    for walker in walks(action):
        findings.update(
            {(finding.rule, finding.reason): finding for finding in Judge(action, walker).run()}
        )
        ends_in += walker.ends_in
    if action.folders:
        known = [folder for folder in ends_in if UNKNOWN not in folder]
        action.ends_in = list(dict.fromkeys(known if known == ends_in else [*known, *action.roots]))
    return list(findings.values())


class Judge:
    def __init__(self, action: Action, walker: Walker) -> None:
        self.action, self.walker = action, walker
        self.findings: dict[tuple[str, str], Finding] = {}
        self.cargo: dict[Command, list[Cargo]] = {}  # what each command's output holds
        self.stored: dict[str, list[Cargo]] = {}  # what the line has put into ordinary files
        self.judged: dict[tuple[str, str, str | None], list[Finding]] = {}
        self.variables: dict[tuple[str, str, int], bool] = {}
        self.roots = [form for root in self.walker.roots for form in spellings(root)]
        self.scanned: set[str] = set()
        self.has_masks = "[" in walker.text and bool(re.search(MASK_FORM, walker.text))
        self.private: list[
            tuple[Command, str]
        ] = []  # commands that write a credential file, and its path as written

    def run(self) -> list[Finding]:
        for command in self.walker.commands:
            try:
                self.judge(command)
            except TooLarge as limit:
                self.report([too_large(limit)])
                self.walker.budget.spend(0)
        if self.walker.unfinished:
            self.report([too_large(self.walker.unfinished)])
        if self.private and self.action.kind in ("shell", "mcp"):
            from fg_rules.withhold import withhold

            withhold(self.action, self.private, self.walker)
        return list(self.findings.values())

    def report(self, findings: Iterable[Finding]) -> None:
        self.findings.update({(finding.rule, finding.reason): finding for finding in findings})

    def leak(self, cargo: Iterable[Cargo], shown: bool = False) -> None:
        self.report(
            item.finding for item in cargo if item.kind != DOWNLOAD and (shown or item.kind != KEY)
        )

    def judge(self, command: Command) -> None:
        piped = self.merged(command.stdin)
        held = {word: cargo for word in command.words if (cargo := self.held(word, command))}
        echoed = (
            [item for cargo in held.values() for item in cargo]
            if command.name in flow.ECHOES
            else []
        )
        own: list[Cargo] = []
        for verb, word in uses(command):
            if verb == PRINT:
                own += self.print(command, word) + held.get(word, [])
                self.scan(command, word)
            elif verb == READ:
                self.take(command, word)
            elif verb == WIPE:
                self.report(deletion_findings(command, word, self.roots))
            elif word:
                self.change(command, verb, word, piped + echoed)
        if command.name not in PLUMBING:
            call = Call(command)
            self.report([*command_findings(command, call), *guard_findings(command, call)])
            self.private += [(command, "")] if call.first(STORES_SECRET) else []
            if self.has_masks and command.name not in MAY_QUOTE_MASKS:
                self.sent_masks(command)
            own += [*self.searched(command, call, held), *self.secrets(command, call)]
        if piped or held:
            self.leak(flow.sent(command, piped, held))
            self.report(
                item.finding
                for item in flow.run_as_code(command, piped, held)
                if item.kind == DOWNLOAD
            )
        if own or piped or echoed:
            output = (
                flow.without_values(command, own)
                + (flow.passed_on(command, piped) if piped else [])
                + echoed
            )
            self.cargo[command] = output
            self.leak(output if command.shown else [], shown=True)

    def merged(self, commands: Iterable[Command]) -> list[Cargo]:
        items = {
            item.finding.reason: item
            for command in commands
            for item in self.cargo.get(command, ())
        }
        self.walker.budget.spend(4 * len(items))
        return list(items.values())

    def held(self, word: str, command: Command) -> list[Cargo]:
        """What a word holds, from the substitutions and variables in it."""
        sources, names = getattr(word, "sources", ()), getattr(word, "variables", ())
        cargo = self.merged(sources) if sources else []
        if command.name in flow.ECHOES:
            names = (
                [*names, *re.findall(r"%([A-Z_]{3,60})%", word)] if "%" in word else names
            )  # as cmd spells them
            cargo += [item for name in names for item in self.variable(name, command)]
        return cargo

    def variable(self, name: str, command: Command) -> list[Cargo]:
        key = name, command.cwd, len(command.loaded)
        if key not in self.variables:
            self.variables[key] = is_secret_variable(name, command)
        return [printed(VARIABLE, f"the secret in ${name}")] if self.variables[key] else []

    def by_path_rules(self, verb: str, path: str, text: str | None = None) -> list[Finding]:
        if (key := (verb, path, text)) not in self.judged:
            effect = Effect(verb, path, text)
            self.judged[key] = findings = path_findings(self.action, effect)
            of_a_host = (
                path.lower().endswith((".json", ".toml"))
                or "plugins" in path
                or "/extensions" in path
            )
            if verb != READ and of_a_host:
                from fg_rules.host_config import config_findings

                # An MCP call has no text of its own to stand in for what the command writes.
                line = Action("shell", self.action.settings, self.walker.text)
                line.cwd = self.action.cwd
                findings += config_findings(line, effect)
        return self.judged[key]

    def read(self, command: Command, word: str) -> list[Finding]:
        path = command.path(word)
        if "*" in posixpath.basename(path):
            path = likely_match(path)
        return self.by_path_rules(READ, path)

    def print(self, command: Command, word: str) -> list[Cargo]:
        stored = self.stored.get(command.place(word), []) if self.stored else []
        return [*(Cargo(FILE, finding) for finding in self.read(command, word)), *stored]

    def scan(self, command: Command, word: str) -> None:
        """An ordinary file that is shown whole gets the same look for keys as one that the Read tool opens."""
        if command.shown and command.name in WHOLE_PRINTERS and not command.remote:
            if (path := command.path(word)) not in self.scanned:
                self.scanned.add(path)
                self.walker.budget.deadline.check(path)
                self.report(
                    file_findings(self.action, Effect(READ, path, shown_text(self.action, path)))
                )

    def sent_masks(self, command: Command) -> None:
        from fg_rules.mask_writes import sent_finding, was_shown

        talks = {"pr", "issue", "mr"} & set(command.words[1:2])
        if not talks and any(
            was_shown(self.action, text) for text in (*command.words[1:], command.input or "")
        ):
            self.report([sent_finding()])

    def written_masks(self, command: Command, verb: str, path: str) -> None:
        from fg_rules.mask_writes import file_findings

        if command.name in (">", ">>", "tee") and command.output is not None:
            effect = Effect(verb, path, command.output)
        elif command.name in ("cp", "mv"):
            effect = Effect(verb, path, self.walker.text_of(command, command.words[-2]))
        else:  # What it writes is somewhere in its own words, or in those of the commands that feed it.
            feeders = [command, *command.stdin]
            texts = [text for feeder in feeders for text in (*feeder.words[1:], feeder.input or "")]
            effect = Effect(
                EDIT, path, "\n".join(re.sub("(?<=[/|#])(?=\\[)", "=", text) for text in texts)
            )
        self.report(file_findings(self.action, effect))

    def take(self, command: Command, word: str) -> None:
        """A file or a whole folder is copied, archived or uploaded."""
        self.report(self.read(command, word))
        folder = command.place(word)
        if is_store(folder) and not os.path.isdir(folder):
            self.report([store_finding(folder)])
        elif is_folder(command, word) and not command.remote:
            from fg_workspace.folders import credential_files
            from fg_workspace.patterns import Globs

            left_out = Globs(excluded(command))
            for path in credential_files(
                folder, self.walker.budget.deadline, follows_links=follows_links(command)
            ):
                names = path[len(folder) :].lstrip("/"), path
                if not any(map(left_out.cover, names)):
                    reason = f"{printable(folder, 200)} holds the credential file {printable(names[0], 200)}."
                    step = "Leave it out with --exclude, name the files you need, or use `git archive`."
                    self.report([Finding("credential.read", reason, step, path=path)])

    def change(self, command: Command, verb: str, word: str, cargo: list[Cargo]) -> None:
        path = command.path(word)
        if path in TERMINALS or path.startswith(("/dev/tcp/", "/dev/udp/")):
            self.leak(cargo)
        if verb != EDIT and is_disk(path):
            self.report([destructive("disk")])
        if path.startswith("/dev/") and "/shm/" not in path or word.lower() in ("nul", "-"):
            return
        text = (
            command.output
            if command.name in (">", ">>", "tee") and UNKNOWN not in (command.output or "")
            else None
        )
        for finding in self.by_path_rules(verb, path, text):
            self.report(
                [] if command.unlikely and finding.rule == "credential.replace" else [finding]
            )
        if verb != DELETE and self.has_masks:
            self.written_masks(command, verb, path)
        if verb != DELETE and is_credential(path, text):
            self.private.append((command, word))
        elif cargo:
            self.leak(item for item in cargo if item.kind != VARIABLE)
            self.stored[command.place(word)] = [
                item for item in cargo if item.kind not in (DOWNLOAD, KEY)
            ]

    def searched(
        self, command: Command, call: Call, held: dict[str, list[Cargo]]
    ) -> Iterator[Cargo]:
        if command.name not in SEARCHERS and (call.name, *call.operands[:1]) != ("git", "grep"):
            return
        from fg_shell.search import Grep

        grep = Grep(command)
        everywhere = grep.recursive and (
            not command.stdin or command.name == "git" or "grep" in command.name
        )
        for word in [] if grep.silent else grep.paths or ["."] * everywhere:
            if word not in self.walker.incidental or grep.keeps(
                peek(command.path(word)).replace("\0", "")
            ):
                yield from self.print(command, word) + held.get(word, [])
            folder = command.place(word)
            if grep.recursive and is_store(folder) and not os.path.isdir(folder):
                yield Cargo(FILE, store_finding(folder))
            elif not command.remote and (grep.recursive or not is_folder(command, word)):
                yield from self.matching_lines(grep, folder)

    def matching_lines(self, grep: Grep, place: str) -> Iterator[Cargo]:
        keys_matter = not (self.action.masks_output or grep.names_only)
        folder, name = posixpath.split(place)
        found = SOME in name or EVERY in name  # by find, whose credential files were judged by name
        if not (keys_matter or os.path.isdir(place)):
            return
        from fg_rules.searches import place_findings

        search, place = (grep.search_of_found(name), folder) if found else (grep.search(), place)
        for finding in place_findings(search, place, self.walker.budget.deadline, keys_matter):
            if finding.rule == "secret.file":
                yield Cargo(KEY, finding)
            elif not found:
                yield Cargo(FILE, finding)

    def secrets(self, command: Command, call: Call) -> Iterator[Cargo]:
        """What a command prints that comes from no file."""
        names: list[str] = []
        if command.name in DOWNLOADERS:
            reason = "This would run a download that nobody has read, with access to all of the user's files."
            yield Cargo(DOWNLOAD, destructive("download", reason))
        elif call.only_looks:
            return
        elif call.first(PRINTS_SECRET) or (
            call.first(PRINTS_NAMED) and secret_name(call.operands[-1])
        ):
            yield printed(TOKEN, f"a credential from `{command.name}`")
        elif call.first(PRINTS_ENVIRONMENT) and (command.name != "set" or len(command.words) == 1):
            names = [""]
        elif command.name == "printenv" or call.first("declare|typeset -p"):
            names = call.options.operands
        elif call.first(PRINTS_COMPOSE) and composes_secrets(command):
            yield printed(TOKEN, "the secrets that Compose takes from .env")
        elif command.name.endswith("awk"):
            names = re.findall(r'print[^;}]{0,80}ENVIRON\["(\w+)"', " ".join(command.words))
        elif command.name in INTERPRETERS:
            from fg_shell.inline import Inline

            names = Inline(command).printed_variables()
        for name in names:
            value = command.env.get(name)
            if name:
                yield from (
                    self.variable(name, command)
                    if value is None
                    else self.merged(getattr(value, "sources", ()))
                )
                continue
            self.walker.budget.spend(2000)
            for key, value in environment(command).items():
                if key not in command.env and holds_secret(key, value):
                    yield printed(TOKEN, f"the secret in ${key}", f"{key}={value}")
            yield from self.merged(
                source for value in command.env.values() for source in getattr(value, "sources", ())
            )


def likely_match(pattern: str) -> str:
    """A glob that matches nothing here may match where the line really runs, as on another host."""
    folder, name = posixpath.split(pattern)
    known = (
        posixpath.split(file)
        for file in CREDENTIAL_FILES
        if is_store(folder) and not os.path.isdir(folder)
    )
    matches = (
        f"{folder}/{file}"
        for tail, file in known
        if folder.endswith(tail) and name_matches(file, name)
    )
    return next(matches, pattern.rstrip("*") if name != "*" else pattern)


def store_finding(folder: str) -> Finding:
    reason = f"{printable(folder, 200)} is a folder of credentials."
    return Finding(
        "credential.read", reason, "Name the files that you need, or ask the user.", path=folder
    )
