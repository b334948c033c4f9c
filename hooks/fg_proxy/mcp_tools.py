"""The three tools with which an agent can ask fg for advice. Nothing here stops anything."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from cursor_guardrail import (
    DELETE,
    READ,
    REPLACE,
    Action,
    BadInput,
    Effect,
    TooLarge,
    printable,
    resolve,
    text_field,
    unique,
)
from fg_advisories.lookup import ECOSYSTEMS, look_up
from fg_proxy.gate import Gate, judge
from fg_proxy.masking import mask_value
from fg_proxy.mcp_messages import text_result
from fg_proxy.memory import Memory
from fg_proxy.wire import Json

KINDS = ("shell", "read", "write", "delete", "fetch", "prompt")
NO_ADVISORY = "No advisory is on record. That does not show that the package exists or is safe."
MEMORY = Memory()  # A process serves one session.


def mask_text(call: Action, args: Json) -> str:
    return str(mask_value(call, args["text"], MEMORY))


def read_action(call: Action, args: Json) -> Action:
    kind = args["kind"]
    value = args["value"]
    if kind not in KINDS:
        raise ValueError(f"kind must be one of {', '.join(KINDS)}")
    call = call.but(cwd=resolve(args.get("cwd") or call.cwd, call.cwd))
    if kind == "read":
        # The agent has not read this file, so its text must not leave the machine either.
        return call.but(kind="read", effects=[Effect(READ, value)], local_only=True)
    if kind == "write":
        return call.but(kind="write", effects=[Effect(REPLACE, value, args.get("content"))])
    if kind == "delete":
        return call.but(kind="write", effects=[Effect(DELETE, value)])
    return call.but(kind=kind, text=value)


def check_action(call: Action, args: Json) -> str:
    verdict = judge(read_action(call, args).but(hypothetical=True))
    answer = {
        "decision": "deny" if verdict.decision == "deny" else "allow",
        "rules": unique(finding.rule for finding in verdict.findings),
        "message": verdict.message or verdict.notice,
    }
    return json.dumps(answer)


def package_advisories(call: Action, args: Json) -> str:
    findings = look_up(call.settings, args["ecosystem"], args["name"], args.get("version") or "")
    lines = [f"{finding.reason} {finding.step}".strip() for finding in findings]
    return "\n".join(lines) or NO_ADVISORY


@dataclass(frozen=True)
class Tool:
    """Each argument is a string. `required` and `optional` hold their descriptions."""

    name: str
    run: Callable[[Action, Json], str]
    description: str
    required: dict[str, str]
    optional: dict[str, str] = field(default_factory=dict)

    def definition(self) -> Json:
        properties = {
            key: {"type": "string", "description": description}
            for key, description in {**self.required, **self.optional}.items()
        }
        schema = {"type": "object", "properties": properties, "required": list(self.required)}
        return {
            "name": self.name,
            "description": self.description,
            "inputSchema": schema,
            "annotations": {"readOnlyHint": True},
        }

    def result(self, gate: Gate, args: Any) -> Json:
        call = gate.action("output", self.name)
        try:
            for key in (*self.required, *self.optional):
                text_field(args, key, required=key in self.required)
            if call.settings.problem:
                raise ValueError(call.settings.problem)
            return text_result(self.run(call, args), failed=False)
        except (BadInput, TooLarge, ValueError) as error:
            return text_result(f"fg: {printable(str(error))}", failed=True)
        except Exception as error:
            return text_result(f"fg failed with {type(error).__name__}.", failed=True)


TOOLS = (
    Tool(
        "mask_text",
        run=mask_text,
        description="Replace the secrets in a text with masks such as [GITHUB_TOKEN_1].",
        required={"text": "The text to mask."},
    ),
    Tool(
        "check_action",
        run=check_action,
        description="Ask whether fg would allow an action, and why not. "
        "The action is not carried out.",
        required={
            "kind": f"One of: {', '.join(KINDS)}.",
            "value": "The command, path, URL or prompt.",
        },
        optional={
            "content": "The new text of a write.",
            "cwd": "The folder in which the action would run.",
        },
    ),
    Tool(
        "package_advisories",
        run=package_advisories,
        description="Look up whether a package is known malware, "
        "or has known vulnerabilities or pitfalls.",
        required={"ecosystem": f"One of: {', '.join(ECOSYSTEMS)}.", "name": "The package's name."},
        optional={"version": "An exact version."},
    ),
)
