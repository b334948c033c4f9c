"""The files that a patch adds, changes, moves and deletes."""

from __future__ import annotations

from cursor_guardrail import DELETE, EDIT, READ, REPLACE, Effect, unique

HEADERS = {"*** Add File": REPLACE, "*** Update File": EDIT, "*** Delete File": DELETE}
MOVE_HEADER = "*** Move to"
DIFF_HEADER = "+++ "


class PatchedFile:
    """One file's part of an apply_patch text."""

    def __init__(self, verb: str, path: str) -> None:
        self.verb = verb
        self.path = path
        self.hunks: list[list[str]] = [[]]

    def take(self, line: str) -> None:
        if line.startswith(("@@", "***")):
            self.hunks.append([])
        elif line[:1] in ("+", "-", " ", ""):
            self.hunks[-1].append(line)

    def effects(self) -> list[Effect]:
        """Each hunk is an edit of its own, with its unchanged lines on both sides."""
        if self.verb == DELETE:
            return [Effect(DELETE, self.path)]
        effects = []
        for hunk in [hunk for hunk in self.hunks if any(hunk)] or [[]]:
            new = side(hunk, without="-")
            old = side(hunk, without="+") if self.verb == EDIT else ""
            effects.append(Effect(self.verb, self.path, new, old))
        return effects


def side(hunk: list[str], without: str) -> str:
    return "\n".join(line[1:] for line in hunk if not line.startswith(without))


def patch_effects(text: str) -> list[Effect]:
    """What an apply_patch text does."""
    files: list[PatchedFile] = []
    moves: list[Effect] = []
    for line in text.replace("\r\n", "\n").split("\n"):
        # The hosts allow space around a header.
        header, _, path = map(str.strip, line.partition(":"))
        if header in HEADERS:
            files.append(PatchedFile(HEADERS[header], path))
        elif files and header == MOVE_HEADER:
            source = files[-1].path
            moves += [Effect(READ, source), Effect(DELETE, source), Effect(REPLACE, path)]
            files[-1].path = path
        elif files:
            files[-1].take(line)
    return moves + [effect for file in files for effect in file.effects()]


def diff_effects(text: str) -> list[Effect]:
    """The files that a unified diff changes."""
    headers = [line for line in text.split("\n") if line.startswith(DIFF_HEADER)]
    names = [header.removeprefix(DIFF_HEADER).partition("\t")[0] for header in headers]
    return [Effect(EDIT, name.removeprefix("b/")) for name in names]


def patched_files(text: str) -> list[tuple[str, str]]:
    """Each verb and path of a patch in either form."""
    effects = diff_effects(text) + patch_effects(text)
    return unique((effect.verb, effect.path) for effect in effects)
