"""Stop a search tool when it would in fact print lines from a credential file, or a provider key."""

from __future__ import annotations

from cursor_guardrail import Action, Finding, Search, as_dict

IN_TEXT = ("text", "content", "code", "regex", "pattern", "in_file")
PATTERN_KEYS = ("pattern", "regex", "query", "text")


def mcp_search(action: Action) -> Search | None:
    """MCP tools are known only by name. A plain search_files lists names, and a search with no path may be remote."""
    tool, folder = action.tool.lower(), action.effects[0].path if action.effects else ""
    if "grep" in tool or (folder and "search" in tool and any(word in tool for word in IN_TEXT)):
        for key, value in as_dict(action.args).items():
            if (
                key.lower().endswith(PATTERN_KEYS)
                and not key.lower().startswith("file")
                and isinstance(value, str)
            ):
                return Search(folder, value)
    return None


def check(action: Action) -> list[Finding]:
    search = mcp_search(action) if action.kind == "mcp" and not action.search else action.search
    if not search:
        return []
    from fg_rules.searches import search_findings

    return search_findings(action, search)
