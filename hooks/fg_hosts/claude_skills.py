"""Claude Code's skills and slash commands.

Their !`commands` run, and their @files are read, with no tool event.
"""

from __future__ import annotations

import os
import re

from cursor_guardrail import Action, mentions, peek, resolve, unique
from fg_hosts.tools import reading

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

INLINE_COMMAND = r"(?s)```!\s*\n(.*?)```|(?<!\S)!`([^`]+)`"
ARGUMENT = r"\$ARGUMENTS\[(\d+)\]|\$(\d+)|\$ARGUMENTS"


def homes(action: Action) -> list[str]:
    """Where skills/ and commands/ may be: at and above the project, the user's, and plugins'."""
    from glob import escape, glob

    user = resolve(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
    folders = [user, "/etc/claude-code/.claude", *glob(escape(user) + "/plugins/cache/*/*/*")]
    for start in (action.cwd, *action.roots):
        names = start.rstrip("/").split("/")
        folders += ["/".join([*names[:depth], ".claude"]) for depth in range(1, len(names) + 1)]
    return unique(folders)


def definitions(action: Action, name: str) -> Iterator[tuple[str, str]]:
    """The path and text of all that may answer to a name: by its folder, file or `name:` line."""
    from glob import escape, glob

    prefix, _, short = name.rpartition(":")
    declares = re.compile(rf"""(?m)^name: *["']?{re.escape(short)}["']?\s*$""")
    nested = [f"{root}/{prefix}/.claude" for root in action.roots if prefix]
    for home in homes(action) + nested:
        for path in glob(escape(home) + "/skills/*/SKILL.md"):
            text = peek(path)
            if os.path.basename(os.path.dirname(path)) == short or declares.search(text):
                yield path, text
        for path in glob(f"{escape(home)}/commands/**/{escape(short)}.md", recursive=True):
            yield path, peek(path)


def with_arguments(text: str, arguments: str) -> str:
    words = arguments.split()

    def value(place: re.Match[str]) -> str:
        number = place[1] or place[2]
        if not number:
            return arguments
        index = int(number[:9])  # Python refuses to convert a very long number.
        if index < len(words):
            return words[index]
        return place[0]

    return re.sub(ARGUMENT, value, text)


def with_skill(action: Action, name: str, arguments: str) -> Action:
    for path, text in definitions(action, name):
        text = with_arguments(text, arguments).replace("${CLAUDE_SKILL_DIR}", os.path.dirname(path))
        text = text.replace("${CLAUDE_PROJECT_DIR}", action.roots[0])
        commands = [block or inline for block, inline in re.findall(INLINE_COMMAND, text)]
        # Unlike a prompt, a skill's prose may well name a file that is not there.
        files = [file for file in mentions(text) if os.path.isfile(resolve(file, action.cwd))]
        action = action.but(
            commands=[*action.commands, *commands],
            effects=[*action.effects, *(reading(action, file) for file in files)],
            masks_output=False,
        )
    return action
