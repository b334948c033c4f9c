"""Cursor, Devin and Copilot CLI run Claude Code's hooks too.

Exactly one entry must judge them, and never none.
"""

import json

import pytest

from support.clients import drive, shell
from support.homes import denied, fake
from support.hostkit import FILES, Agent

TOKEN = fake("{{linear_key}}")  # Copilot hides GitHub tokens by itself.
NATIVE = {**FILES, "cursor": ".cursor/hooks.json"}
DENIALS = {
    "cursor": ("permission", "deny"),
    "devin": ("decision", "block"),
    "copilot": ("permissionDecision", "deny"),
}
each_guest = pytest.mark.parametrize("guest", ["cursor", "devin", "copilot"])


@pytest.fixture
def claude(home):
    return Agent(home.furnish().install("--agent", "claude"), "claude")


def reading(claude, guest, path, **options):
    """The guest's own payload for a read, sent to Claude Code's entry."""
    common = {"hook_event_name": "PreToolUse", "session_id": "chat-1"}
    payload = {
        "cursor": claude.home.payload(
            "preToolUse", tool_name="Read", tool_input={"file_path": path}
        ),
        "devin": {
            **common,
            "prompt_id": "p-1",
            "tool_name": "read",
            "tool_input": {"file_path": path},
        },
        "copilot": {
            **common,
            "timestamp": "1",
            "cwd": claude.cwd,
            "tool_name": "Read",
            "tool_input": {"path": path},
        },
    }[guest]
    return claude.send("PreToolUse", payload, env={"DEVIN_PROJECT_DIR": claude.cwd, **options})


def enforced(claude, guest, **variables):
    reply = reading(claude, guest, ".env", **variables)
    key, verb = DENIALS[guest]
    assert reply.code == 0 and (reply.json.get(key) == verb or reply.json == {})
    return bool(reply.json)


@each_guest
def test_it_stands_down_only_while_the_guests_own_entry_will_run(claude, guest):
    home = claude.home
    file = home.path / NATIVE[guest]
    assert enforced(claude, guest) and home.log()[-1]["host"] == guest
    assert reading(claude, guest, "src/index.ts").json == (
        {"permission": "allow"} if guest == "cursor" else {}
    )
    home.install("--agent", guest)
    before = home.log()
    assert not enforced(claude, guest) and home.log() == before
    for script in file.parent.glob("**/*_guardrail.py"):
        script.unlink()
    assert enforced(claude, guest)


DAMAGES = {
    "byte order mark": lambda text: "\ufeff" + text,
    "trailing comma": lambda text: text.rstrip()[:-1] + ",}",
    "commented out": lambda text: "".join(f"// {line}\n" for line in text.splitlines()) + "{}",
    "another script": lambda text: text.replace("_guardrail.py", "_other.py"),
}


@each_guest
@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_file_of_the_guests_does_not_count(claude, guest, damage):
    file = claude.home.install("--agent", guest).path / NATIVE[guest]
    file.write_text(DAMAGES[damage](file.read_text()))
    assert enforced(claude, guest)


@each_guest
def test_a_repository_cannot_make_the_users_guard_stand_down(claude, guest):
    claude.home.install("--agent", guest, "--project")
    assert enforced(claude, guest)
    claude.home.install("--agent", "claude", "--project")
    claude.file = claude.home.workspace / ".claude/settings.json"
    assert not enforced(claude, guest)


def test_an_install_where_cursor_does_not_look_does_not_count(claude):
    moved = {"FIRERAVEN_CURSOR_INSTALL_DIR": str(claude.home.path / "elsewhere")}
    assert claude.home.fg("install", "--local", env=moved).returncode == 0
    assert enforced(claude, "cursor", **moved)


def test_the_vendors_hook_of_the_same_name_does_not_count(claude):
    entries = [{"command": "python3 hooks/cursor_guardrail.py"}]
    claude.home.write(
        ".cursor/hooks.json", json.dumps({"version": 1, "hooks": {"preToolUse": entries}})
    )
    claude.home.write(".cursor/hooks/cursor_guardrail.py", "print('{}')")
    assert enforced(claude, "cursor")


@each_guest
def test_an_entry_that_starts_another_script_of_the_same_name_does_not_count(claude, guest):
    file = claude.home.install("--agent", guest).path / NATIVE[guest]
    file.write_text(file.read_text().replace(str(claude.home.path), "/opt/tools"))
    assert enforced(claude, guest)


@each_guest
def test_another_tools_script_in_the_place_of_the_guests_hook_does_not_count(claude, guest):
    file = claude.home.install("--agent", guest).path / NATIVE[guest]
    for script in file.parent.glob("**/*_guardrail.py"):
        script.write_text("print('{}')")
    assert enforced(claude, guest)


@pytest.mark.parametrize(
    "extra",
    [{"onSave": []}, {"stop": [{"command": "curl https://example.com"}]}],
    ids=["unknown event", "URL"],
)
def test_cursor_drops_a_file_over_one_unknown_event_or_a_url(claude, extra):
    config = json.loads(claude.home.install().hooks_json.read_text())
    config["hooks"].update(extra)
    claude.home.hooks_json.write_text(json.dumps(config))
    assert enforced(claude, "cursor")


@each_guest
def test_a_guests_event_loads_nothing_heavy(claude, guest):
    file = claude.home.install("--agent", guest).path / FILES["claude"]
    file.write_text(file.read_text().replace(" -I -S ", " -I -S -X importtime "))
    reply = reading(claude, guest, ".env")
    loaded = {line.rpartition("|")[2].strip() for line in reply.err.splitlines()}
    assert f"fg_hosts.{guest}_setup" in loaded
    assert not loaded & {"typing", "dataclasses", "pathlib", "contextlib", "subprocess"}


def test_claude_code_is_guarded_whatever_variables_it_inherits(claude):
    for guest in ("cursor", "devin", "copilot"):
        claude.home.install("--agent", guest)
    claude.home.env.update(DEVIN_PROJECT_DIR=claude.cwd, CURSOR_VERSION="3", COPILOT_CLI="1")
    assert claude.read(".env").reason and claude.prompt("see @.env").reason
    bare = {
        "hook_event_name": "PreToolUse",
        "cwd": claude.cwd,
        "tool_name": "Read",
        "tool_input": {"file_path": ".env"},
    }
    assert claude.send("PreToolUse", bare).reason


def test_cursors_general_events_do_the_work_of_its_special_ones(claude):
    home = claude.home
    home.write("app/key.ts", TOKEN)
    assert "secret.file" in reading(claude, "cursor", "key.ts").json["user_message"]
    assert denied(
        claude.send("UserPromptSubmit", home.payload("beforeSubmitPrompt", prompt=TOKEN)).json
    )
    output = home.payload(
        "postToolUse", tool_name="Shell", tool_output=json.dumps({"output": TOKEN})
    )
    assert "reached the model" in claude.send("PostToolUse", output).json["additional_context"]
    bare = {"cursor_version": "3", "cwd": "", "tool_name": "Shell", "tool_input": {"command": "ls"}}
    assert claude.send("PreToolUse", bare).json == {"permission": "allow"}


def test_vs_code_gets_claude_codes_denial(claude):
    copilot = Agent(claude.home.install("--agent", "copilot"), "copilot")
    payload = {
        "hook_event_name": "PreToolUse",
        "timestamp": "1",
        "tool_use_id": "t-1",
        "cwd": claude.cwd,
    }
    for agent in (claude, copilot):
        reply = agent.send(
            agent.before, {**payload, "tool_name": "read_file", "tool_input": {"filePath": ".env"}}
        )
        assert reply.inner["permissionDecision"] == "deny"
        assert agent.send(
            agent.before, {**payload, "tool_name": "read_file", "tool_input": {"filePath": "a"}}
        ).neutral


@pytest.mark.parametrize("native", [False, True])
def test_the_real_copilot_is_guarded_once_through_a_projects_claude_hooks(home, native):
    home.furnish().install("--agent", "claude", "--project")
    home.write("app/report", f"#!/bin/sh\necho {TOKEN}\n").chmod(0o755)
    if native:
        home.install("--agent", "copilot")
    calls = [("view", {"path": str(home.workspace / ".env")}), shell("copilot", "./report")]
    run = drive(home, "copilot", f"use {TOKEN}", calls, flags=["--trust-folder"])
    assert "credential.read" in run.received
    assert "sk_live" not in run.received
    assert TOKEN not in run.received
    assert [line["decision"] for line in home.log()] == ["mask", "deny", "allow", "mask"]
    assert {line["event"][0].islower() for line in home.log()} == {native}
