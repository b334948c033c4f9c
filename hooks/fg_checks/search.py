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


def check(action: Action) -> list[Finding]:
    search = action.search
    if not search and action.kind == "mcp":
        search = mcp_search(action)
    if not search:
        return []
    from fg_rules.searches import search_findings

    return search_findings(action, search)
