"""The harmless uses of a credential file: printing only what its view shows, and an env copy."""

from __future__ import annotations

import os
import posixpath

from cursor_guardrail import (
    ALWAYS,
    EDIT,
    READ,
    Action,
    Finding,
    credential_name,
    inside,
    spellings,
)
from fg_rules.flow import ECHOES, FILE, FILTERS, Cargo
from fg_shell.command import UNKNOWN, Command, sources_of
from fg_shell.git import Git
from fg_shell.transfers import COPIERS, Copy
from fg_shell.verbs import has_host
from fg_shell.wrappers import INTERPRETERS, SEARCHERS
from fg_workspace import git
from fg_workspace.excerpts import HIDDEN, Excerpt, Row, credential_excerpt, marked
from fg_workspace.names import is_secret_name
from fg_workspace.places import Places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fg_shell.reading import CommandEffect, Line, Step

# These change no file but those that their effects name.
PREDICTABLE = {*FILTERS, *ECHOES, *SEARCHERS, "cd", "ls", "pwd", "test", "[", "[[", "wc"}
PREDICTABLE -= INTERPRETERS
COPY_STEP = (
    "Copy it only to an env file's name in the workspace that git ignores, such as .env.bak, "
    "or give its path to the program that needs it."
)


class CredentialFiles:
    """Judges what one line does with the credential files that the path rules object to."""

    def __init__(self, action: Action, line: Line) -> None:
        self.action = action
        self.line = line
        self.positions = {step.command: at for at, step in enumerate(line.steps)}
        self.excerpts: dict[str, Excerpt | None] = {}  # of the files as they are now

    def steps_before(self, command: Command) -> list[Step]:
        self.line.budget.spend(self.positions[command])
        return list(self.line.steps[: self.positions[command]])

    # ---- Printing

    def printed(self, effect: CommandEffect, findings: list[Finding]) -> list[Cargo]:
        is_here = effect.on_local_file and UNKNOWN not in effect.path and os.path.isabs(effect.path)
        excerpt = None
        if is_here and not self.action.past:
            if self.prints_nothing(effect):
                return []
            excerpt = self.excerpt_of(effect)
        return [Cargo(FILE, finding, excerpt=excerpt) for finding in findings]

    def prints_nothing(self, effect: CommandEffect) -> bool:
        command = effect.command
        if command.name == "git":
            return effect.printed and is_unknown_to_git(effect)
        grep = self.line.steps[self.positions[command]].grep
        if not grep or os.path.lexists(effect.path) or "*" in effect.path:
            return False
        # The file is not there, but the shell may be in another folder than fg takes it to be.
        from fg_rules.selections import seeks_plain_names

        return seeks_plain_names(grep)

    def excerpt_of(self, effect: CommandEffect) -> Excerpt | None:
        """The file as it will be when the command reads it, if that can be told."""
        if self.line.budget.deadline.has_passed():
            return None
        path = effect.path
        if path not in self.excerpts:
            self.excerpts[path] = credential_excerpt(path, self.action.settings.enterprise)
        excerpt = self.excerpts[path]
        earlier = self.steps_before(effect.command)
        if excerpt and any(step.command.name not in PREDICTABLE for step in earlier):
            excerpt = excerpt.but(rows=list(map(as_if_filled, excerpt.rows)), numbered=False)
        for change in (change for step in earlier for change in step.effects):
            if excerpt and change.verb != READ and is_same_file(change.path, effect.path):
                excerpt = after_change(excerpt, change)
        return excerpt

    # ---- Copying

    def taken(self, effect: CommandEffect, findings: list[Finding]) -> list[Finding]:
        command = effect.command
        if command.name not in COPIERS or effect.is_remote or not is_env_name(effect.path):
            return findings
        results = [
            result if has_host(target) else command.path(undated(result, target))
            for source, target, result in Copy(command).transfers()
            if source == effect.word
        ]
        if results and all(self.may_hold_a_copy(result, command) for result in results):
            return []
        return [finding.but(step=COPY_STEP) for finding in findings]

    def may_hold_a_copy(self, path: str, command: Command) -> bool:
        if UNKNOWN in path or not os.path.isabs(path):
            return False
        path = self.as_in_its_repository(spellings(path)[-1], command)
        if not (is_env_name(path) and credential_name(path) == ALWAYS):
            return False
        if self.action.past:
            return True
        self.line.budget.deadline.check(path)
        return Places(self.line.roots).in_workspace(path) and bool(git.ignored([path]))

    def as_in_its_repository(self, path: str, command: Command) -> str:
        """A work tree that the line itself adds ignores what its repository does."""
        for adder in (step.command for step in self.steps_before(command)):
            if adder.name != "git":
                continue
            call = Git(adder)
            if call.subcommand == "worktree" and call.operands[:1] == ["add"]:
                tree = spellings(adder.place(call.word_for("".join(call.operands[1:2]))))[-1]
                top = git.repository_of(adder.place(call.folder or "."), {})
                if top and inside(path, tree) and not os.path.lexists(tree):
                    return top + path[len(tree) :]
        return path


def is_env_name(path: str) -> bool:
    name = posixpath.basename(path).lower()
    return name.startswith((".env", ".dev.vars")) or name.endswith(".env")


def undated(result: str, target: str) -> str:
    """A name such as .env.bak.$(date +%s) is as good with any date."""
    makers = {source.name for source in sources_of(target)}
    if makers == {"date"} and is_env_name(result.partition(UNKNOWN)[0]):
        return result.replace(UNKNOWN, "0")
    return result


def is_same_file(first: str, second: str) -> bool:
    return spellings(first)[-1] == spellings(second)[-1]


def is_unknown_to_git(effect: CommandEffect) -> bool:
    """`git diff` prints nothing of a file that is neither staged nor in the last commit."""
    call = Git(effect.command)
    if call.subcommand != "diff" or call.options.has("--no-index"):
        return False
    top = git.repository_of(effect.command.place(call.folder or "."), {})
    words = [word for word in call.operands if word != "HEAD"]
    paths = [effect.command.place(call.word_for(word)) for word in words]
    if not all(word in call.after_dashes or is_env_name(word) for word in words):
        return False  # It may name another commit.
    # With a path outside the repository, diff compares the files themselves.
    if not top or effect.place not in paths or not all(inside(path, top) for path in paths):
        return False
    return git.git(top, "ls-files", "--with-tree=HEAD", "--", effect.place, passing=(0,)) == b""


def as_if_filled(row: Row) -> Row:
    """An earlier program may give a secret its value, as `artisan key:generate` does."""
    name, equals, value = row.text.partition("=")
    if equals and not value.strip("\"' ") and is_secret_name(name):
        return row + Row("x", HIDDEN)
    return row


def after_change(excerpt: Excerpt, change: CommandEffect) -> Excerpt | None:
    """What the agent spells out itself is no secret from it."""
    command = change.command
    if change.verb != EDIT:
        return None
    if command.name in ("chmod", "chown", "touch"):
        return excerpt
    if command.name.endswith("sed"):
        from fg_shell.filters import filtered

        result = filtered(command, excerpt)
        return result and result.but(trimmed=False)
    if change.text is None:
        return None
    from fg_shell.filters import ends_its_line

    rows = list(excerpt.rows)
    added = list(marked(change.text, []).rows)
    if rows and added and not ends_its_line(change.path):
        rows[-1] += added.pop(0)
    return excerpt.but(rows=rows + added)
