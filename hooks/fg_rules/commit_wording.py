"""Say what a command would let into git, and how to finish the job without it."""

from __future__ import annotations

import shlex

from cursor_guardrail import Finding, digest, printable, spellings
from fg_rules.catalogue import CREDENTIAL_COMMIT, SECRET_COMMIT, SECRET_PUSH
from fg_rules.commit_replay import PUSH, Shipment
from fg_rules.leaks import Leak
from fg_workspace.past import Past
from fg_workspace.versions import Version

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fg_rules.new_leaks import Found

USE_A_VARIABLE = (
    "have it read the value from an environment variable, or from a file that git ignores"
)


def as_word(path: str) -> str:
    """For a command in the advice. A name that could break out of that is left to the reader."""
    if "`" in path or not path.isprintable():
        return "PATH"
    return shlex.quote(path)


class Wording:
    """The advice is for a shell that is in `cwd`."""

    def __init__(self, shipment: Shipment, past: Past, cwd: str) -> None:
        self.shipment = shipment
        self.past = past
        self.repository = past.blobs.repository
        self.git = "git"
        if self.repository.top not in spellings(cwd):
            self.git += f" -C {as_word(self.repository.top)}"

    def findings(self, found: Found) -> list[Finding]:
        """One for each credential file, and one for each value in any other file."""
        first_commit = next((version.commit for version, _ in found if version.commit), "")
        findings: dict[tuple[str, str], Finding] = {}
        for version, leak in found:
            key = version.name, "" if leak.in_credential_file else leak.value
            if key not in findings:
                findings[key] = self.finding(version, leak, first_commit)
        return list(findings.values())

    def finding(self, version: Version, leak: Leak, first_commit: str) -> Finding:
        shown = printable(version.name, 200).replace("\n", " ")
        if leak.in_credential_file:
            rule, subject = CREDENTIAL_COMMIT, ""
            what = f"the credential file {shown}"
        else:
            rule = SECRET_PUSH if self.shipment.verb == PUSH else SECRET_COMMIT
            subject = digest(leak.value)
            what = f"a secret ({leak.label}) at {shown}:{leak.line}"
        if version.commit:
            what += f", in commit {version.commit[:9]}"
        is_whole = leak.in_credential_file and not self.is_shared(version.name)
        if self.shipment.verb == PUSH:
            step = self.push_step(version.name, is_whole, first_commit[:9])
        else:
            step = self.commit_step(version.name, is_whole)
        return rule.finding(
            f"This would {self.shipment.verb} {what}.",
            step=step,
            path=self.repository.path(version.name),
            subject=subject,
            label=leak.label,
            command=self.shipment.command,
        )

    def is_shared(self, name: str) -> bool:
        """Has the history a version of this file? Then only the new value must go."""
        is_to_new_remote = self.shipment.verb == PUSH and not self.shipment.held
        return not is_to_new_remote and self.past.has_file(name)

    def commit_step(self, name: str, is_whole: bool) -> str:
        unstage = f"`{self.git} reset -q -- {as_word(name)}`"
        if is_whole:
            return f"Add it to .gitignore, run {unstage} in case it is staged, and do not force it."
        return (
            f"Edit the file first, as a step of its own: {USE_A_VARIABLE}. Then stage it again. "
            f"Or leave it out: run {unstage}, and stage the other files by name."
        )

    def push_step(self, name: str, is_whole: bool, commit: str) -> str:
        word = as_word(name)
        if is_whole:
            remove = f"{self.git} rm -qf --cached --ignore-unmatch -- {word}"
            mend = f"add it to .gitignore and run `{remove}`"
        else:
            mend = f"edit the file if it still has the value ({USE_A_VARIABLE}) and stage it"
        if not commit:
            return f"Commit without pushing, then {mend}, amend the commit, and push."
        return (
            "A further commit would not take it out of the push. On the branch that has it, run "
            f"`{self.git} reset --soft {commit}`, {mend}, then run "
            f"`{self.git} commit --amend --no-edit --allow-empty`. That folds the later commits "
            "into that one. Then push again."
        )
