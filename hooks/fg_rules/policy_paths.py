"""Match a path, or the files below a folder, against a policy's `read` and `change` rules."""

from __future__ import annotations

import os
import time
from functools import partial

from cursor_guardrail import HOME, TooLarge, fold, inside, spellings
from fg_rules.policy import likely_patterns
from fg_rules.policy_keys import ALLOW
from fg_workspace.folders import Deadline
from fg_workspace.git import repository_of
from fg_workspace.wildcards import ANYWHERE, AT_HOME, SLASH, TOP, is_covered, path_pattern, wildcard

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from fg_rules.policy import Policy, Row
    from fg_rules.policy_touches import Touch

ANY_NAME = "\0"  # Only a pattern for all that is in a folder matches this.
# The processor time that one policy's patterns may take in one look, and more for each file in it
MATCH_SECONDS, SECONDS_PER_FILE = 0.3, 0.0001


def names_of(path: str) -> list[str]:
    return [name for name in fold(path).split("/") if name]


class Pace:
    """Times the matching that is done inside it. Many intricate patterns end a look early."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.left = MATCH_SECONDS

    def __enter__(self) -> None:
        self.started = time.process_time()

    def __exit__(self, *error: object) -> None:
        self.left -= time.process_time() - self.started

    def check(self) -> None:
        if time.process_time() - self.started > self.left:
            raise TooLarge(f"the patterns of {self.policy.path} take too long to match")


class PathMatcher:
    """Knows where the patterns of one policy start."""

    def __init__(self, policy: Policy, workspace: Sequence[str]) -> None:
        self.policy = policy
        self.workspace = workspace
        self.repositories: dict[str, str] = {}
        self.pace = Pace(policy)

    def tops(self, path: str) -> list[str]:
        """A policy that belongs to no repository serves the workspace, and any repository."""
        if self.policy.top:
            return [self.policy.top]
        if not os.path.isabs(path):
            return []
        return [*self.workspace, repository_of(os.path.dirname(path), self.repositories)]

    def starts(self, path: str) -> dict[str, list[int]]:
        """By origin, the numbers of the path's names at which a pattern may start."""
        tops = sorted({len(names_of(top)) for top in self.tops(path) if inside(path, top)})
        homes = [len(names_of(home)) for home in spellings(HOME) if inside(path, home)]
        if self.policy.top:
            return {AT_HOME: homes, TOP: tops, SLASH: tops, ANYWHERE: tops}
        # The folders above a project are not its own: `data` does not mean all of /data/app.
        return {AT_HOME: homes, TOP: tops, SLASH: [0, *tops], ANYWHERE: [*tops, *homes, 0][:1]}

    def covers(self, rule: Row, key: str, path: str) -> bool:
        """A folder is covered if all that could be in it is."""
        lines = likely_patterns(rule, key, path)
        names = names_of(path)
        starts = self.starts(path)
        is_folder = os.path.isabs(path) and os.path.isdir(path)
        if is_covered(names, lines, starts, is_folder):
            return True
        return is_folder and is_covered([*names, ANY_NAME], lines, starts, is_folder=False)

    def rules_on(self, key: str, path: str) -> list[Row]:
        rules = self.policy.candidates(key, path)
        return [rule for rule in rules if rule["effect"] != ALLOW and self.covers(rule, key, path)]

    def rules_on_listed(self, key: str, path: str) -> list[Row]:
        with self.pace:
            self.pace.check()
            return self.rules_on(key, path)

    def likely_names(self, key: str, folder: str, names: list[str]) -> list[str]:
        """Those of a folder's files that a rule may cover. This is far quicker than to try each."""
        self.pace.left += SECONDS_PER_FILE * (len(names) + 1)
        likely: set[str] = set()
        with self.pace:
            for end in self.last_names(key, folder, names):
                self.pace.check()
                likely.update(filter(wildcard(end).fits, names))
            self.pace.check()
        return [name for name in names if name in likely]

    def last_names(self, key: str, folder: str, names: list[str]) -> set[str]:
        """How the patterns end that may match one of a folder's files."""
        text = "\n".join([folder, *names])
        lines = []
        for rule in self.policy.candidates(key, text):
            if rule["effect"] != ALLOW and self.covers(rule, key, folder):
                return {"*"}
            lines += likely_patterns(rule, key, text)
        if not lines:
            return set()
        above = names_of(folder)
        starts = self.starts(f"{folder}/{ANY_NAME}")
        return {
            pattern.names[-1]
            for pattern in map(path_pattern, lines)
            if pattern.may_match_below(above, starts)
        }

    def may_cover_below(self, key: str, folder: str) -> bool:
        if any(inside(top, folder) for top in (*self.tops(folder), *spellings(HOME)) if top):
            return True
        names = names_of(folder)
        starts = self.starts(folder)
        for rule in self.policy.rules:
            if any(path_pattern(line).may_match_below(names, starts) for line in rule.get(key, ())):
                return True
        return False


def hits(
    policy: Policy, touch: Touch, workspace: Sequence[str], deadline: Deadline
) -> Iterator[tuple[Row, str]]:
    """Each rule that a touch breaks, with the first path by which it does."""
    matcher = PathMatcher(policy, workspace)
    found: dict[int, tuple[Row, str]] = {}
    for path in spellings(touch.path):
        for rule in matcher.rules_on(touch.key, path):
            found.setdefault(id(rule), (rule, path))
    if touch.reaches_below:
        from fg_rules.policy_folders import Below

        below = Below(touch, partial(matcher.may_cover_below, touch.key), deadline)
        for listed, path in below.files(partial(matcher.likely_names, touch.key)):
            rules = matcher.rules_on_listed(touch.key, path)
            rules = [rule for rule in rules if id(rule) not in found]
            if rules and below.is_taken(listed):
                found.update({id(rule): (rule, path) for rule in rules})
    return iter(found.values())
