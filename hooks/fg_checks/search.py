"""Stop a search tool when it would in fact print lines from a credential file."""

from __future__ import annotations

from cursor_guardrail import Action, Finding, Search, part


def check(action: Action) -> list[Finding]:
    search, args = action.search, part(action.args)
    if action.kind == "mcp" and "grep" in action.tool.lower() and isinstance(args.get("pattern"), str):
        search = Search(action.effects[0].path if action.effects else "", args["pattern"])
    if not search:
        return []
    from fg_checks._look import search_findings

    return search_findings(action, search)
