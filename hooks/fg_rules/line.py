"""Judge a shell line that has been read: each command in turn, by its effects and by the tables."""

from __future__ import annotations

import re
from functools import cached_property, lru_cache

from cursor_guardrail import MASK_FORM, READ, Action, Finding, TooLarge, too_large
from fg_rules.flow import DOWNLOAD, ECHOES, Cargo, Trail, leaks, shown_leaks
from fg_shell.effects import PRINTERS, SCRIPTED, prints_changes
from fg_shell.walk import PLUMBING
from fg_shell.wrappers import SEARCHERS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from fg_rules.line_files import FileRules
    from fg_shell.command import Command
    from fg_shell.reading import Line, Step

    Held = dict[str, list[Cargo]]  # what each word of a command holds
    Findings = dict[tuple[object, ...], Finding]  # by rule, reason and command

DOWNLOADERS = ("curl", "wget", "http", "https", "xh", "fetch")
# Programs that may be given a mask without storing it anywhere
MAY_QUOTE_MASKS = {
    "test",
    "[",
    "[[",
    "fg",
    "fg-hooks",
    *ECHOES,
    *SEARCHERS,
    *PRINTERS,
    *SCRIPTED,
}
MOST_FINDINGS = 200  # Each takes long to put into words, and nobody reads so many.
GIT_STORES_WORDS = ("config", "remote", "clone", "submodule")


def line_findings(action: Action, is_everyday: Callable[[Command], bool]) -> list[Finding]:
    """The findings for all of an action's lines, each once, in the order of their commands.

    `is_everyday` tells the commands that no table is about.
    """
    findings: Findings = {}
    for line in action.lines:
        findings.update(Judge(action, line, is_everyday).run())
    return list(findings.values())


@lru_cache(maxsize=1)  # It is asked for each file that a command names.
def identity(command: Command | None) -> str:
    """What a command is known by, from whichever folder its line is walked."""
    return "\0".join(command.words) if command else ""


def may_quote_masks(command: Command) -> bool:
    from fg_shell.git import Git

    if command.name == "git":
        return Git(command).subcommand not in GIT_STORES_WORDS
    return command.name in MAY_QUOTE_MASKS


def unread_download() -> Finding:
    from fg_rules.catalogue import DESTRUCTIVE_DOWNLOAD

    return DESTRUCTIVE_DOWNLOAD.finding(
        "This would run a download that nobody has read, with access to all of the user's files."
    )


class Judge:
    """Goes through one line."""

    def __init__(self, action: Action, line: Line, is_everyday: Callable[[Command], bool]) -> None:
        self.action = action
        self.line = line
        self.is_everyday = is_everyday
        self.trail = Trail(line.budget, action.known)
        self.has_masks = "[" in line.text and bool(re.search(MASK_FORM, line.text))
        self.findings: Findings = {}
        self.command: Command | None = None  # the one at hand
        self.downloads: set[str] = set()  # the files that the line has saved from the network

    @cached_property
    def files(self) -> FileRules:
        from fg_rules.line_files import FileRules

        return FileRules(self.action, self.line, self.has_masks)

    def run(self) -> Findings:
        for step in self.line.steps:
            self.command = step.command
            try:
                self.check_limits()
            except TooLarge as limit:  # It is about all of the rest, so it names no command.
                self.command = None
                self.report([too_large(limit)])
                break
            try:
                self.judge(step)
            except TooLarge as limit:
                self.report([too_large(limit)])
        if self.line.unfinished:
            self.command = None
            self.report([too_large(self.line.unfinished)])
        return self.findings

    def check_limits(self, pending: int = 0) -> None:
        """`pending` counts what may yet become a finding."""
        self.line.budget.spend(0)
        if len(self.findings) + pending > MOST_FINDINGS:
            raise TooLarge(f"after {MOST_FINDINGS} objections, the rest of it was left unchecked")

    def report(self, findings: Iterable[Finding]) -> None:
        """Two commands that break a rule alike each get a finding, as one may be allowed alone."""
        for finding in map(self.with_command, findings):
            self.findings[finding.rule, finding.reason, identity(finding.command)] = finding

    def with_command(self, finding: Finding) -> Finding:
        return finding if finding.command else finding.but(command=self.command)

    def judge(self, step: Step) -> None:
        command = step.command
        piped = self.trail.output_of(command.stdin, command)
        held = self.trail.held_by_words(command)
        echoed = []
        if command.name in ECHOES:
            echoed = [item for cargo in held.values() for item in cargo]
        own = self.judge_effects(step, held, written=piped + echoed)
        own += self.follow_downloads(step, written=piped + echoed)
        if own:
            from fg_rules.carriers import without_values

            own = without_values(step, own)
        if command.name not in PLUMBING:
            own += self.judge_call(command)
        # A leak is about the command that reads or makes the secret, wherever that ends up.
        own = [item.but(finding=self.with_command(item.finding)) for item in own]
        if piped or held or own:
            from fg_rules.carriers import passed_on

            self.judge_input(command, piped, held)
            self.put_out(command, own + passed_on(step, piped) + echoed)

    def judge_effects(self, step: Step, held: Held, written: list[Cargo]) -> list[Cargo]:
        """Returns what the command prints from files. Only where that ends up is it a finding."""
        printed: list[Cargo] = []
        for effect in step.effects:
            try:
                self.check_limits(pending=len(printed))
            except TooLarge as limit:  # What it prints so far is still followed.
                self.report([too_large(limit)])
                break
            if effect.searched and step.grep:
                printed += self.files.searched(effect, step.grep, held.get(effect.word, []))
            elif effect.printed:
                printed += self.files.printed(effect) + held.get(effect.word, [])
                self.report(self.files.shown_keys(effect))
            elif effect.verb == READ:
                self.report(self.files.taken(effect))
            else:
                self.report(self.files.changed(effect, written))
        if step.limit:
            self.report([too_large(step.limit)])
        return printed

    def follow_downloads(self, step: Step, written: list[Cargo]) -> list[Cargo]:
        """Note where a download is saved, and stop its run. Returns it, if the step prints it."""
        is_downloader = step.command.name in DOWNLOADERS
        is_given_one = any(item.kind == DOWNLOAD for item in written)
        if not (self.downloads or is_downloader or is_given_one):
            return []
        from fg_rules.downloads import copied_places, run_places, saved_places, written_places

        finding = unread_download()
        if self.downloads & run_places(step.command):
            self.report([finding])
        if is_downloader:
            self.downloads |= saved_places(step)
        elif is_given_one:
            self.downloads |= written_places(step)
        else:
            self.downloads |= copied_places(step, self.downloads)
        if any(effect.printed and effect.place in self.downloads for effect in step.effects):
            return [Cargo(DOWNLOAD, finding)]
        return []

    def judge_call(self, command: Command) -> list[Cargo]:
        """Returns what the command prints that comes from no file."""
        cargo = []
        if not self.is_everyday(command):
            from fg_rules.line_tables import made_by, table_findings
            from fg_shell.forms import Call

            call = Call(command)
            self.report(table_findings(call, self.line))
            cargo = made_by(call, self.action, self.trail)
        if prints_changes(command) and self.files.keys_matter(command):
            from fg_rules.shown_changes import shown_changes

            cargo += shown_changes(self.action, self.line, command)
        if self.has_masks and not may_quote_masks(command):
            from fg_rules.mask_writes import sent_by_command

            self.report(sent_by_command(self.action, command))
        if command.name in DOWNLOADERS:
            return [Cargo(DOWNLOAD, unread_download())]
        return cargo

    def judge_input(self, command: Command, piped: list[Cargo], held: Held) -> None:
        from fg_rules.carriers import run_as_code, sent

        self.report(leaks(sent(command, piped, held)))
        code = run_as_code(command, piped, held)
        self.report(item.finding for item in code if item.kind == DOWNLOAD)

    def put_out(self, command: Command, cargo: list[Cargo]) -> None:
        self.trail.outputs[command] = cargo
        if command.shown:
            self.report(shown_leaks(cargo, self.action.masks_output or command.maskers > 0))
