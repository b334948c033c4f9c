"""The dependencies in go.mod."""

from __future__ import annotations

import os

from cursor_guardrail import peek, resolve
from fg_advisories import specs
from fg_advisories.dependencies import Dependency
from fg_advisories.registries import upwards

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


def directives(text: str, verb: str) -> Iterator[list[str]]:
    """The words of each line with this verb, alone or in a block."""
    block: list[str] = []
    for line in text.split("\n"):
        words = line.partition("//")[0].replace('"', "").replace("(", " ( ").split()
        if words[1:] == ["("]:
            block = words[:1]
        elif words == [")"]:
            block = []
        elif (whole := block + words)[:1] == [verb] and whole[1:]:
            yield whole[1:]


def module(words: list[str]) -> Dependency:
    """Here the whole path is the module's, so it need not be guessed."""
    wanted = specs.go("@".join(words[:2]))
    if not wanted:
        return Dependency(words[0])
    return Dependency(words[0], wanted.but(package=wanted.package._replace(name=words[0])))


def replacements(text: str) -> dict[str, list[str]]:
    lines = [words for words in directives(text, "replace") if "=>" in words[:-1]]
    return {words[0]: words[words.index("=>") + 1 :] for words in lines}


def workspace_replacements(folder: str) -> dict[str, list[str]]:
    """A go.work puts a folder in the place of each module that it uses."""
    found = {}
    for file in upwards(folder, "go.work"):
        work = peek(file)
        found.update(replacements(work))
        for used in directives(work, "use"):
            member = peek(resolve(used[0] + "/go.mod", os.path.dirname(file)))
            found.update({words[0]: ["."] for words in directives(member, "module")})
    return found


def go_mod(path: str, text: str) -> Iterator[Dependency]:
    replaced = {**replacements(text), **workspace_replacements(os.path.dirname(path))}
    for words in directives(text, "require"):
        taken = replaced.get(words[0], words)
        is_folder = words[0] in replaced and len(taken) == 1
        yield Dependency(words[0]) if is_folder else module(taken)
