"""`fg review` on chats that the real clients wrote. What their model got is the truth."""

import json

import pytest

from support.clients import CLIENTS, GEMINI_SETTINGS, drive, shell
from support.homes import PYTHON, fake

# Each case has a key of another kind, so that the report tells them apart with no value.
# Copilot hides some kinds by itself, which are not among these.
KEYS = {
    "LINEAR_KEY": fake("{{linear_key}}"),
    "HEROKU_KEY": fake("{{heroku_key}}"),
    "GROQ_KEY": fake("{{groq_key}}"),
    "PULUMI_TOKEN": fake("{{pulumi_token}}"),
    "NOTION_TOKEN": fake("{{notion_token}}"),
    "POSTMAN_KEY": fake("{{postman_key}}"),
    "DOPPLER_TOKEN": fake("{{doppler_token}}"),
}
TYPED, PRINTED, ATTACHED, DELEGATED, CUT_OUT, BLOCKED, MASKED = KEYS
MOVED_BY = {
    "claude": "CLAUDE_CONFIG_DIR",
    "codex": "CODEX_HOME",
    "gemini": "GEMINI_CLI_HOME",
    "copilot": "COPILOT_HOME",
}
DELEGATE = {
    "claude": ("Agent", {"description": "look", "prompt": "look"}),
    "codex": ("multi_agent_v1.spawn_agent", {"message": "look"}),
    "gemini": ("invoke_agent", {"agent_name": "generalist", "prompt": "look"}),
    "copilot": (
        "task",
        {"agent_type": "general-purpose", "name": "n", "description": "look", "prompt": "look"},
    ),
}
# The prompt and the flags that take up the last chat again, and compact it
RESUME = {
    "claude": ("/compact", ["--continue", "--fork-session"]),
    "codex": ("again", ["-c", "model_auto_compact_token_limit=1", "resume", "--last"]),
    "gemini": ("again", ["--resume", "latest"]),
    "copilot": ("/compact", ["--continue"]),
}
SUMMARY = {"content": {"role": "model", "parts": [{"text": "<state_snapshot/>"}]}}
GEMINI_ROUTES = {":generateContent": {"candidates": [SUMMARY]}, ":countTokens": {"totalTokens": 5}}


def review(home):
    result = home.fg("review", "--json")
    assert (result.returncode, result.stderr) == (0, "")
    assert not any(key in result.stdout for key in KEYS.values())
    return json.loads(result.stdout)


def stopped(report):
    rules = report["replay"]["rules"]
    return {rule["rule"]: rule["actions"] for rule in rules if rule["rule"] != "secret.output"}


def masked_outputs(report):
    (rule,) = [rule for rule in report["replay"]["rules"] if rule["rule"] == "secret.output"]
    return rule["examples"]


@pytest.fixture
def app(home):
    home.furnish()
    filler = "an ordinary line of a log\n" * 1500
    for kind in (PRINTED, ATTACHED, DELEGATED, MASKED):
        home.write(f"app/{kind}.txt", KEYS[kind] + "\n")
    home.write("app/long.log", filler + KEYS[CUT_OUT] + "\n" + filler)
    home.write("app/report", f"#!{PYTHON}\nprint(open('{MASKED}.txt').read())\n").chmod(0o755)
    return home


@pytest.mark.parametrize("host", CLIENTS)
def test_it_lists_just_the_secrets_that_the_model_got(app, host):
    app.env[MOVED_BY[host]] = str(app.path / "moved")
    app.write("moved/.gemini/settings.json", json.dumps(GEMINI_SETTINGS))
    calls = [
        shell(host, f"cat {PRINTED}.txt"),
        shell(host, "cat long.log"),
        shell(host, "git push --force"),  # The repository has no remote.
        DELEGATE[host],
        # Some parents go on beside their subagent, so each of the two must get one of these.
        *[shell(host, f"sleep 2; cat {DELEGATED}.txt")] * 2,
    ]
    runs = [drive(app, host, f"use {KEYS[TYPED]} and @{ATTACHED}.txt", calls)]
    eager = {**GEMINI_SETTINGS, "model": {"compressionThreshold": 0.00001}}
    app.write("moved/.gemini/settings.json", json.dumps(eager))
    prompt, flags = RESUME[host]
    runs.append(drive(app, host, prompt, flags=flags, routes=GEMINI_ROUTES))
    app.write("moved/.gemini/settings.json", json.dumps(GEMINI_SETTINGS))
    app.install("--agent", host)
    runs.append(drive(app, host, f"deploy with {KEYS[BLOCKED]}"))
    runs.append(drive(app, host, calls=[shell(host, "./report"), shell(host, "cat .env")]))

    received = {kind for kind, key in KEYS.items() if any(key in run.received for run in runs)}
    assert {TYPED, PRINTED, DELEGATED} <= received <= {TYPED, PRINTED, DELEGATED, ATTACHED}
    report = review(app)
    secrets = {secret["kind"]: secret for secret in report["secrets"]}
    assert sorted(secret["kind"] for secret in report["secrets"]) == sorted(received)
    assert secrets[TYPED]["route"] == "prompt"
    assert ATTACHED not in received or secrets[ATTACHED]["route"] == "attachment"
    assert secrets[PRINTED]["source"] == f"cat {PRINTED}.txt"
    assert secrets[DELEGATED]["places"] == [{"host": host, "project": str(app.workspace)}]
    expected = {"secret.prompt": 1, "destructive.git-push": 1, "credential.read": 1}
    if host == "gemini":
        expected["secret.file"] = 1  # Its prompt holds the text of the attached file.
    assert stopped(report) == expected
    assert f"cat {PRINTED}.txt" in masked_outputs(report)
    (store,) = [store for store in report["stores"] if store["chats"]]
    assert store["folder"].startswith(str(app.path / "moved"))
    assert (store["broken_lines"], store["unknown_records"]) == (0, 0)
    assert report["replay"]["not_replayed"] == 0 and report["unread"] == []


def test_codex_calls_tools_from_a_script_and_sees_only_what_that_prints(app):
    patch = f"*** Begin Patch\n*** Add File: key.ts\n+const key = '{KEYS[TYPED]}'\n*** End Patch\n"
    script = f"""
        text((await tools.exec_command({{cmd: "cat {PRINTED}.txt"}})).output);
        await tools.exec_command({{cmd: "./report; git push --force"}});
        await tools.apply_patch({json.dumps(patch)});"""
    run = drive(app, "codex", calls=[("exec", script)], flags=["-c", "features.code_mode=true"])
    assert KEYS[PRINTED] in run.received and KEYS[MASKED] not in run.received
    report = review(app)
    assert {secret["kind"] for secret in report["secrets"]} == {PRINTED, TYPED}
    assert stopped(report) == {"destructive.git-push": 1, "secret.write": 1}
    assert report["replay"]["actions"] == 4


def test_a_prompt_that_another_hook_blocked_in_copilot_does_not_count(app):
    entry = {"type": "command", "bash": """echo '{"decision": "block", "reason": "no"}'"""}
    hooks = {"version": 1, "hooks": {"userPromptSubmitted": [entry]}}
    app.write(".copilot/hooks/other.json", json.dumps(hooks))
    assert KEYS[BLOCKED] not in drive(app, "copilot", f"deploy with {KEYS[BLOCKED]}").received
    assert review(app)["secrets"] == []
