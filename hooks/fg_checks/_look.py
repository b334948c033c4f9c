"""A small, bounded look at what is really on disk, to tell whether a search would print from a credential file."""

from __future__ import annotations

import os
import re

from cursor_guardrail import (
    READ,
    SOURCE_ENDINGS,
    Action,
    Effect,
    Finding,
    Search,
    credential_name,
    file_findings,
    find_secrets,
    forms,
    is_credential,
    launch,
    peek,
    printable,
    resolve,
    which,
    words,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

LOOK_ENTRIES = 4000
LOOK_SKIPS = set(words(".git node_modules .venv venv __pycache__ site-packages target dist .next .tox"))


def credential_files(folder: str, hidden: bool = True) -> Iterator[str]:
    """The credential files below a folder, nearest first, as far as a small look finds them."""
    queue, budget = [folder] if os.path.isabs(folder) else [], LOOK_ENTRIES
    for current in queue:
        try:
            with os.scandir(current) as entries:
                for entry in entries:
                    if (budget := budget - 1) < 0:
                        return
                    if entry.name in LOOK_SKIPS or (entry.name[0] == "." and not hidden):
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        queue.append(entry.path)
                    elif not entry.name.endswith(SOURCE_ENDINGS) and credential_name(path := resolve(entry.path)):
                        yield from [path] if is_credential(path) else []
        except OSError:
            continue


def glob_matches(glob: str, path: str) -> bool:
    from fnmatch import fnmatchcase

    head, brace, rest = glob.partition("{")
    if brace and "}" in rest and glob.count("{") < 4:
        choices, _, tail = rest.partition("}")
        return any(glob_matches(head + choice + tail, path) for choice in choices.split(","))
    glob = glob.replace("**/", "").removeprefix("./").strip("/")
    return fnmatchcase(path, glob) or fnmatchcase(path, "*/" + glob) or fnmatchcase("/" + path, f"*/{glob}/*")


def would_match(search: Search, text: str) -> bool:
    """Run the pattern on a file's lines. One that Python reads differently or could be slow on goes by its words."""
    pattern, flags = search.pattern, re.IGNORECASE if search.ignore_case else 0
    slow = re.search(r"\)[*+{]", pattern) or any(len(re.findall("[*+{]", way)) > 3 for way in pattern.split("|"))
    try:
        if not slow and "[[" not in pattern:
            return any(
                re.search(pattern, line[:200], flags) or pattern in line for line in text.split("\n")[:2000] if line
            )
    except (re.error, OverflowError, RecursionError):
        pass
    literals = re.findall(r"\w{3,}", re.sub(r"\\.|\[[^]]{0,99}\]+", " ", pattern.lower()))
    return not literals or any(word in text.lower() for word in literals)


def search_findings(action: Action, search: Search) -> list[Finding]:
    """Deny a search only if it would in fact print from a credential file."""
    folders = [resolve(folder or ".", action.cwd) for folder in (search.folder, *search.more[:20])]
    findings = [finding for folder in folders for finding in folder_findings(search, folder)]
    if action.kind == "search":
        findings += file_findings(action, Effect(READ, folders[0], lines_with_secrets(search, peek(folders[0]))))
    return findings


def lines_with_secrets(search: Search, text: str) -> str:
    """The lines of one file that a search would print, and that hold a secret. No read event shows them."""
    text += "\n"
    secrets = find_secrets(text)[:100]
    lines = (text[text.rfind("\n", 0, secret.start) + 1 : text.find("\n", secret.end)] for secret in secrets)
    return "\n".join(line for line in dict.fromkeys(lines) if would_match(search, line))


def folder_findings(search: Search, folder: str) -> list[Finding]:
    folder, wanted = forms(folder)[-1], [glob for glob in search.globs if not glob.startswith("!")]
    findings = []
    for path in credential_files(folder, search.hidden or bool(wanted)):
        name = path[len(folder) :].lstrip("/")
        if any(glob_matches(glob[1:], name) for glob in search.globs if glob.startswith("!")):
            continue
        if (wanted and not any(glob_matches(glob, name) for glob in wanted)) or not would_match(search, peek(path)):
            continue
        # A glob that names a file outranks .gitignore in ripgrep. core.fsmonitor could run a repository's own program.
        ignored = ["-c", "core.fsmonitor=false", "-C", folder, "check-ignore", "-q", "--", path]
        if search.ignored or wanted or not launch([which("git"), *ignored], wait=2):
            reason = f"This search would print lines from the credential file {printable(path, 200)}."
            step = "Search a narrower folder or file type, or list only the names of the files that match."
            findings.append(Finding("credential.search", reason, step, path=path))
    return findings
