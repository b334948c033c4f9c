"""The files that an apply_patch text adds, changes, moves and deletes."""

from __future__ import annotations

from cursor_guardrail import DELETE, EDIT, READ, REPLACE, Effect

HEADERS = {"*** Add File": REPLACE, "*** Update File": EDIT, "*** Delete File": DELETE}


def patch_effects(text: str) -> list[Effect]:
    files: list[tuple[str, str, list[list[str]]]] = []  # verb, path, and the lines of each hunk
    moves: list[Effect] = []
    for line in text.replace("\r\n", "\n").split("\n"):
        header, _, path = map(
            str.strip, line.partition(":")
        )  # The hosts allow space around a header.
        if header in HEADERS:
            files.append((HEADERS[header], path, [[]]))
        elif files and header == "*** Move to":
            verb, source, hunks = files.pop()
            moves += [Effect(READ, source), Effect(DELETE, source), Effect(REPLACE, path)]
            files.append((verb, path, hunks))
        elif files and line.startswith(("@@", "***")):
            files[-1][2].append([])
        elif files and line[:1] in ("+", "-", " ", ""):
            files[-1][2][-1].append(line)
    return moves + [effect for file in files for effect in file_effects(*file)]


def file_effects(verb: str, path: str, hunks: list[list[str]]) -> list[Effect]:
    """Each hunk is an edit of its own, with its unchanged lines on both sides."""

    def side(hunk: list[str], other: str) -> str:
        return "\n".join(line[1:] for line in hunk if line[:1] != other)

    if verb == DELETE:
        return [Effect(DELETE, path)]
    changed = [hunk for hunk in hunks if any(hunk)] or [[]]
    return [
        Effect(verb, path, side(hunk, "-"), side(hunk, "+") if verb == EDIT else "")
        for hunk in changed
    ]
