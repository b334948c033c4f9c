"""Turn a tool call into an Action. Hosts name their tools differently, but spell the arguments in only a few ways."""

from __future__ import annotations

from cursor_guardrail import (
    EDIT,
    READ,
    REPLACE,
    Action,
    BadInput,
    Effect,
    Search,
    TooLarge,
    field,
    is_credential,
    items,
    named_effects,
    part,
    peek,
    resolve,
    words,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Reader = Callable[[Action, Any], None]

PATH = words("file_path path notebook_path filePath")
NEW = words("content file_text new_string new_str new_source newString code")
OLD = words("old_string old_str oldString")


def by_name(*rows: tuple[Reader, str]) -> dict[str, Reader]:
    return {name: reader for reader, names in rows for name in names.split()}


def reading(action: Action, path: str) -> Effect:
    """These hosts ask before they open a file, so its text is fetched here. A binary file has none."""
    try:
        text = peek(resolve(path, action.cwd))
    except TooLarge:
        return Effect(READ, path)  # The rules say what follows from that.
    return Effect(READ, path, "" if "\0" in text else text)


def texts(args: Any, *names: str) -> list[str]:
    """An argument that holds one text or a list of them."""
    value: Any = next(filter(None, map(part(args).get, names)), [])
    values = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in values):
        raise BadInput(f"{names[0]} is not text")
    return values


def shell(action: Action, args: Any) -> None:
    action.kind, action.text = "shell", field(args, "command", required=True)
    if folder := field(args, "dir_path", "workdir", "cwd"):
        action.cwd = resolve(folder, action.cwd)
    if (start := action.text.find("*** Begin Patch")) >= 0 and "apply" in action.text[:start]:
        from fg_hosts._patch import patch_effects  # Codex applies a patch that is typed as a command, too.

        action.effects = patch_effects(action.text[start:])
        if any(is_credential(resolve(effect.path, action.cwd)) for effect in action.effects):
            action.withheld.append((start, len(action.text)))


def typed(action: Action, args: Any) -> None:
    """Text for a running process, which may well be a shell."""
    if text := field(args, "command", "input", "chars", "text", "text_input"):
        action.kind, action.text = "shell", text
    else:
        other(action, args)


def read(action: Action, args: Any) -> None:
    action.kind, action.effects = "read", [reading(action, field(args, *PATH, required=True))]


def write(action: Action, args: Any) -> None:
    action.kind, action.args = "write", args
    action.effects = [Effect(REPLACE, field(args, *PATH, required=True), field(args, *NEW))]


def edit(action: Action, args: Any) -> None:
    action.kind, action.args = "write", args
    for change in items(part(args), "edits") or items(part(args), "replacements") or [args]:
        path = field(change, *PATH) or field(args, *PATH, required=True)
        action.effects.append(Effect(EDIT, path, field(change, *NEW), field(change, *OLD)))


def patch(action: Action, args: Any) -> None:
    from fg_hosts._patch import patch_effects

    text = args if isinstance(args, str) else field(args, "command", "input", "patch", required=True)
    action.args, action.effects = args, patch_effects(text)
    action.kind = "write" if action.effects else "tool"


def search(action: Action, args: Any, ignore_case: bool = False) -> None:
    action.kind, action.args = "search", args
    # With no mode named, some hosts print lines and some only names. It is judged by the worse.
    if field(args, "output_mode") in ("files_with_matches", "count") or args.get("names_only") is True:
        return
    paths = texts(args, "path", "paths", "dir_path", "file_path")
    globs = " ".join(texts(args, "glob", "include_pattern", "include", "includePattern")).split()
    globs = [glob for group in globs for glob in ([group] if "{" in group else group.split(",")) if glob]
    globs = globs or [f"*.{kind}" for kind in texts(args, "type")]
    pattern, ignore_case = field(args, "pattern", "query"), ignore_case or bool(args.get("-i"))
    action.search = Search(paths[0] if paths else "", pattern, globs, ignore_case)
    action.search.more, action.search.ignored = paths[1:], args.get("no_ignore") is True
    around = (args.get(key) for key in ("-A", "-B", "-C", "context", "before", "after"))
    action.search.context = max((lines for lines in around if isinstance(lines, int)), default=0)
    if args.get("multiline") is True:
        action.search.pattern = ""  # A match may span any lines.
    action.effects = [Effect(READ, path) for path in paths]


def listing(action: Action, args: Any) -> None:
    """A search that shows names only."""
    action.kind, action.args = "search", args


def fetch(action: Action, args: Any) -> None:
    action.kind, action.text, action.args = "fetch", field(args, "url", "uri", "prompt", "query"), args


def subagent(action: Action, args: Any) -> None:
    action.kind, action.text = "subagent", field(args, "prompt", "task", "message", required=True)
    action.tool = field(args, "subagent_type", "agent_type", "agent_name") or action.tool


def other(action: Action, args: Any) -> None:
    """A tool that no table knows is judged by its name and by the paths among its arguments."""
    action.kind, action.args = "tool", args
    action.effects = named_effects(action)


def loosely(reader: Reader) -> Reader:
    """For a tool whose arguments are undocumented or optional: a wrong guess must not lock it out."""

    def attempt(action: Action, args: Any) -> None:
        try:
            reader(action, args)
        except BadInput:
            other(action, args)

    return attempt
