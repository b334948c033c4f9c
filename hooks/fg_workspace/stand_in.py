"""Empty repositories in a temp folder, with which real git answers what would be so."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path

from cursor_guardrail import resolve
from fg_workspace.git import names_in
from fg_workspace.repository import Repository

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping


def empty_repository() -> tempfile.TemporaryDirectory[str]:
    """The least that git takes for one. `git init` would cost a child."""
    folder = tempfile.TemporaryDirectory(prefix="fg-")
    for name in ("objects", "refs"):
        os.makedirs(f"{folder.name}/.git/{name}")
    Path(folder.name, ".git/HEAD").write_bytes(b"ref: refs/heads/main\n")
    return folder


class Unborn(Repository):
    """A work tree with no repository yet, and perhaps no folder. `empty` stands in for those."""

    def __init__(self, top: str, empty: str) -> None:
        work_tree = top if os.path.isabs(top) and os.path.isdir(top) else empty
        super().__init__(top, {"GIT_DIR": empty + "/.git", "GIT_WORK_TREE": work_tree})

    @property
    def start(self) -> str:
        return self.places["GIT_WORK_TREE"]


def ignored_under(rules: Mapping[str, bytes], names: Iterable[str], like: Repository) -> set[str]:
    """The names that would be ignored, if the ignore files were these."""
    keys = ("core.excludesfile", "core.ignorecase")
    settings = {key: like.config[key] for key in keys if key in like.config}
    with empty_repository() as top:
        for name, text in rules.items():
            Path(top, name).parent.mkdir(parents=True, exist_ok=True)
            Path(top, name).write_bytes(text)
        given = "\0".join("./" + name for name in names)
        question = ("check-ignore", "--no-index", "-z", "--stdin")
        answer = Repository(resolve(top)).run(top, question, given, (0, 1), settings)
    return {name.removeprefix("./") for name in names_in(answer)}
