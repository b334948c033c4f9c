"""Audit logs as the hook writes them: single lines, a made-up week, and a full log."""

import json
import random
from datetime import datetime, timedelta, timezone

from cursor_guardrail import AUDIT_FILE_SIZE, AUDIT_FILES

MONDAY = datetime(2026, 11, 2, tzinfo=timezone.utc)
PROJECTS = {"storefront": 9, "billing-api": 6, "infra": 2, "docs-site": 1}
HOSTS = {"claude": 5, "cursor": 4, "codex": 1}
TOOLS = {"Bash": "shell", "Read": "read", "Edit": "write", "Grep": "search", "": "prompt"}
# How often in 1,000 actions: the decision, the rule, the tool, the path and the secret
EVERYDAY = [
    (9, "deny", "credential.read", "Read", ".env", ""),
    (3, "deny", "credential.search", "Grep", ".env.local", ""),
    (3, "deny", "destructive.git-reset", "Bash", "", ""),
    (2, "deny", "destructive.delete", "Bash", "src/legacy", ""),
    (1, "deny", "secret.prompt", "", "", "OPENAI_KEY"),
    (0.4, "deny", "secret.write", "Edit", "src/config.ts", "PASSWORD"),
    (1, "ask", "destructive.cluster", "Bash", "", ""),
    (1, "override", "destructive.git-push", "Bash", "", ""),
    (1, "override", "destructive.delete", "Bash", "fixtures/old", ""),
    (5, "mask", "secret.output", "Bash", "", "DB_PASSWORD"),
    (5, "save", "work.saved", "Bash", "src/draft/checkout.ts", ""),
    (2, "allow", "advisory.warning", "Bash", "", ""),
]


def entry(decision="allow", rule="", at=MONDAY, **fields):
    return {
        "v": 2,
        "time": f"{at:%Y-%m-%dT%H:%M:%SZ}",
        "host": "claude",
        "event": "PreToolUse",
        "kind": "shell",
        "tool": "Bash",
        "decision": decision,
        "rule": rule,
        "rules": [rule] if rule else [],
        "path": "",
        "trace": f"{random.getrandbits(32):08x}",
        "duration_ms": 4.2,
        "fireguard": "skipped",
        "probe": False,
        "workspace": "/work/app",
        "chat": "5c1d9e02",
        "secrets": [],
        **fields,
    }


def version_1(line):
    newer = ("workspace", "chat", "secrets")
    return {key: value for key, value in {**line, "v": 1}.items() if key not in newer}


def append(home, lines, name="audit.jsonl"):
    home.state.mkdir(parents=True, exist_ok=True)
    with open(home.state / name, "a") as file:
        file.writelines(json.dumps(line) + "\n" for line in lines)


def pick(chance, weights):
    return chance.choices(list(weights), list(weights.values()))[0]


def everyday(chance, home, at):
    workspace = f"{home.path}/code/{pick(chance, PROJECTS)}"
    passing = (965, "allow", "", chance.choice(list(TOOLS)), "", "")
    _, decision, rule, tool, path, secret = pick(chance, {x: x[0] for x in [*EVERYDAY, passing]})
    return entry(
        decision,
        rule,
        at,
        host=pick(chance, HOSTS),
        tool=tool,
        kind=TOOLS[tool],
        path=path and f"{workspace}/{path}",
        workspace=workspace,
        secrets=[secret] if secret else [],
        fireguard="safe",
    )


def incidents(home):
    def on(hours, project, decision, rule, **fields):
        workspace = f"{home.path}/code/{project}"
        if "path" in fields:
            fields["path"] = f"{workspace}/{fields['path']}"
        return entry(decision, rule, MONDAY + timedelta(hours=hours), workspace=workspace, **fields)

    leak = {"host": "cursor", "tool": "Shell", "kind": "output"}
    outage = {"decision": "allow", "rule": "fireguard.unavailable", "fireguard": "failed"}
    return [
        *(
            on(hours, "billing-api", "audit", "secret.output", secrets=["STRIPE_KEY"], **leak)
            for hours in (34.2, 35.6, 82.4)
        ),
        on(59.3, "infra", "override", "secret.file", path="ci/deploy.sh", secrets=["GITHUB_TOKEN"]),
        on(106.8, "storefront", "audit", "secret.output", secrets=["SESSION_SECRET"], **leak),
        *(on(62 + minute / 60, "storefront", **outage) for minute in range(23)),
        on(84.1, "docs-site", "allow", "advisory.unavailable"),
        on(87.5, "infra", "deny", "destructive.cloud", chat="90ab12cd"),
        on(87.51, "infra", "audit", "guard.bypassed", chat="90ab12cd", kind="output"),
    ]


def week(home):
    chance = random.Random(1)
    lines = incidents(home)
    for day, count in enumerate([910, 1240, 1080, 1390, 870, 120, 45]):
        for _ in range(count):
            at = MONDAY + timedelta(days=day, hours=chance.uniform(8.5, 18.5))
            lines.append(everyday(chance, home, at))
    return sorted(lines, key=lambda line: line["time"])


def fill(home):
    """All four files at their full size. Returns the number of lines."""
    chance, count = random.Random(2), 0
    for number in reversed(range(AUDIT_FILES)):
        lines, size = [], 0
        while size < AUDIT_FILE_SIZE:
            lines.append(everyday(chance, home, MONDAY + timedelta(minutes=count)))
            size += len(json.dumps(lines[-1])) + 1
            count += 1
        append(home, lines, f"audit.jsonl.{number}".removesuffix(".0"))
    return count
