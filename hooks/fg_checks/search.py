"""Stop a search tool that would in fact print lines from a credential file, or a provider key."""

from __future__ import annotations

from cursor_guardrail import Action, Finding, Search, as_dict, tool_effects

IN_TEXT = ("text", "content", "code", "regex", "pattern", "in_file")
PATTERN_KEYS = ("pattern", "regex", "query", "text")


def searches_text(tool: str, folder: str) -> bool:
    """MCP tools are known only by name.

    A plain search_files lists names, and a search with no path may be remote.
    """
    if "grep" in tool:
        return True
    return bool(folder) and "search" in tool and any(word in tool for word in IN_TEXT)


def is_pattern_key(key: str) -> bool:
    return key.endswith(PATTERN_KEYS) and not key.startswith("file")


def mcp_search(action: Action) -> Search | None:
    folder = next((effect.path for effect in tool_effects(action)), "")
    if not searches_text(action.tool.lower(), folder):
        return None
    for key, value in as_dict(action.args).items():
        if is_pattern_key(key.lower()) and isinstance(value, str):
            return Search(folder, value)
    return None


def search_of(action: Action) -> Search | None:
    if not action.search and action.kind == "mcp":
        return mcp_search(action)
    return action.search


def check(action: Action) -> list[Finding]:
    if not (search := search_of(action)):
        return []
    from fg_rules.searches import search_findings

    return search_findings(action, search)


def revise(action: Action, findings: list[Finding]) -> list[Finding]:
    """To the hook, a search of one file is a read of it. An MCP tool's options are not known."""
    if not action.search:
        return findings
    from fg_rules.searches import is_harmless_search

    return [found for found in findings if not is_harmless_search(action, action.search, found)]
