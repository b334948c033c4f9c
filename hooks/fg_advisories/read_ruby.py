"""The dependencies in a Gemfile, a gemspec and Gemfile.lock. No Ruby is run."""

from __future__ import annotations

import os
import re

from cursor_guardrail import peek
from fg_advisories import specs
from fg_advisories.dependencies import Dependency, named
from fg_advisories.registries import is_public

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

QUOTED = r"""["']([^"'\n]*)["']"""
NAMES_A_GEM = r"(?:gem|\w+\.add_(?:runtime_|development_)?dependency)\b[ (]*(?=[\"'])"
ELSEWHERE = r"""\b(?:git|github|gitlab|gist|bitbucket|path|source)["']?(?::| *=>)"""
OPENS_A_BLOCK = r"(?:if|unless|case|begin|while|def)\b|.*(?:\bdo|\{)(?: *\|[^|]*\|)?$"


def statements(text: str) -> list[str]:
    without_comments = re.sub(r"(?m)(^|\s)#(?!\{).*", "", text)
    joined = re.sub(r",\s*\n", ", ", without_comments)
    return [" ".join(line.split()) for line in re.split("[\n;]", joined)]


def is_private_source(statement: str) -> bool:
    if re.match(r"(?:git|github|path)\b[ (]", statement):
        return True
    return bool(re.match(r"source\b[ (]", statement)) and not is_public(statement)


def has_private_source(text: str) -> bool:
    """Outside a block, it may serve any gem."""
    lines = [line for line in statements(text) if not re.match(OPENS_A_BLOCK, line)]
    return any(map(is_private_source, lines))


def gem(statement: str, is_private: bool) -> Dependency:
    name, *rest = re.findall(QUOTED, statement) or [""]
    if is_private or re.search(ELSEWHERE, statement):
        return Dependency(name)
    versions = [text for text in rest if re.match(r"[<>=~! ]*\d", text)]
    return named(name, specs.gem, f"{name}:{','.join(versions)}")


def gems(text: str, is_private: bool) -> Iterator[Dependency]:
    blocks = [is_private]  # for each that is open, whether its gems come from elsewhere
    for statement in statements(text):
        if re.match(NAMES_A_GEM, statement):
            yield gem(statement, blocks[-1])
        elif re.match(OPENS_A_BLOCK, statement):
            blocks.append(blocks[-1] or is_private_source(statement))
        elif statement in ("end", "}") and len(blocks) > 1:
            blocks.pop()


def gemfile(path: str, text: str) -> Iterator[Dependency]:
    return gems(text, has_private_source(text))


def gemspec(path: str, text: str) -> Iterator[Dependency]:
    """The Gemfile beside it says where its gems come from."""
    beside = peek(os.path.join(os.path.dirname(path), "Gemfile"))
    elsewhere = {one.name for one in gemfile(path, beside) if not one.wanted}
    for one in gems(text, has_private_source(beside)):
        yield Dependency(one.name) if one.name in elsewhere else one


def gemfile_lock(path: str, text: str) -> Iterator[Dependency]:
    for kind, body in re.findall(r"(?m)^(GEM|GIT|PATH) *\n((?: .*\n?)+)", text):
        are_public = kind == "GEM" and all(map(is_public, re.findall(r"remote: (.*)", body)))
        for name, version in re.findall(r"(?m)^    (\S+) \(([^-)]+)", body):
            yield named(name, specs.gem, f"{name}:{version}") if are_public else Dependency(name)
