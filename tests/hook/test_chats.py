"""What is remembered of a chat: its workspace, its shell's folder, its masks and its denials."""

import json
import os
import re
import time

import pytest

from support.homes import denied, fake
from support.hostkit import Agent

FIRST, SECOND = fake("{{github_pat}} {{github_pat}}").split()


def answers(home, *commands):
    return [denied(home.shell(command)) for command in commands]


@pytest.mark.parametrize(
    ("commands", "stopped"),
    [
        (["cd ~/.aws", "cat credentials"], True),
        (["cd ~/.cursor", "ls", "rm hooks.json"], True),
        (["cd build", "rm -rf *"], False),
        (["cd build && ls", "cd ..", "rm -rf *"], True),
        (["cd", "cd .aws", "cat credentials"], True),
        (["cd ~/.aws", "cd ~/app", "cd -", "cat credentials"], True),
        (["cd ~/.aws", "cd -", "cat credentials"], False),
        (["(cd build)", "rm -rf *"], True),
        (["sh -c 'cd build'", "rm -rf *"], True),
        (["cd missing", "rm -rf *"], True),
        (["cd missing; rm -rf *"], True),
        (["cd missing && rm -rf *"], False),
        (["cd missing || exit; rm -rf *"], False),
        (["mkdir new; cd new; rm -rf *"], False),
        (["make && cd build", "rm -rf *"], True),
        (["make && cd ~/.aws", "cat credentials"], True),
        (["make && cd ~/.aws", "cd ~/app/build", "rm -rf *"], False),
        (["if make; then cd build; fi", "rm -rf *"], True),
        (["cd build", 'cd "$SOMEWHERE"', "rm -rf *"], True),
        (["cd build; cat ../.env", "rm -rf *"], True),
    ],
    ids=lambda value: " / ".join(value) if isinstance(value, list) else None,
)
def test_cursors_shell_keeps_its_folder(guarded, commands, stopped):
    assert answers(guarded, *commands)[-1] == stopped


def test_each_chat_has_a_shell_of_its_own(guarded):
    guarded.shell("cd build")
    assert denied(guarded.shell("rm -rf *", conversation_id="chat-2"))
    assert denied(guarded.shell("rm -rf *", cwd=str(guarded.workspace)))


def test_a_move_that_two_events_see_is_made_once(guarded):
    guarded.write("app/build/a/a/file", "")
    guarded.shell("cd build/a")
    guarded.tool("Shell", {"command": "cd .."}, tool_use_id="call-1")
    guarded.shell("cd ..", tool_use_id="call-1")
    assert answers(guarded, "rm -rf *", "cd ..", "rm -rf *") == [False, False, True]


def test_a_move_that_the_user_refused_is_not_made(guarded):
    guarded.shell("cd build")
    failure = {"error_message": "Rejected", "failure_type": "permission_denied"}
    guarded.event(
        "postToolUseFailure", tool_name="Shell", tool_input={"command": "cd build"}, **failure
    )
    assert answers(guarded, "rm -rf *", "cd build", "rm -rf *") == [True, False, True]
    guarded.event("afterShellExecution", command="cd build", output="")
    assert answers(guarded, "rm -rf *") == [False]


@pytest.mark.parametrize("host", ["codex", "windsurf"])
@pytest.mark.parametrize("prompted", [True, False])
def test_a_calls_folder_is_not_the_workspace(guarded, host, prompted):
    guarded.write("Documents/taxes/2030.txt", "figures")
    guarded.write("app/.gitignore", "build/\n")
    agent = Agent(guarded.install("--agent", host), host)
    if prompted:
        agent.prompt("hello")
    agent.cwd = str(guarded.path / "Documents")
    assert "outside the workspace" in agent.shell("rm -r taxes").reason
    agent.cwd = str(guarded.workspace / "src")
    assert agent.shell("rm -r ../build").neutral


def mcp_output(home, text, **fields):
    output = json.dumps({"content": [{"type": "text", "text": text}]})
    reply = home.event(
        "postToolUse", tool_name="MCP:get", tool_input={}, tool_output=output, **fields
    )
    return reply["updated_mcp_tool_output"]["content"][0]["text"]


def test_different_values_get_different_masks_within_a_chat(guarded):
    assert [mcp_output(guarded, text) for text in (FIRST, SECOND, FIRST)] == [
        "[GITHUB_TOKEN_1]",
        "[GITHUB_TOKEN_2]",
        "[GITHUB_TOKEN_1]",
    ]
    passwords = [f"password={word}" for word in ("Harbor2031x", "Meadow2032x", "Harbor2031x")]
    assert [mcp_output(guarded, text)[-2] for text in passwords] == ["1", "2", "1"]
    guarded.prompt("why is [GITHUB_TOKEN_1] refused?", conversation_id="chat-2")
    assert mcp_output(guarded, SECOND, conversation_id="chat-2") == "[GITHUB_TOKEN_2]"


WRITTEN_BACK = [
    "cat > config.yml <<EOF\nport: 2\npassword: [PASSWORD_1]\nEOF",
    "echo 'password: [PASSWORD_1]' | tee config.yml",
    "sed -i 's/password: .*/password: [PASSWORD_1]/' config.yml",
    "printf 'password: %s\\n' '[PASSWORD_1]' > new.yml && mv new.yml config.yml",
    "python3 -c \"open('config.yml', 'w').write('password: [PASSWORD_1]')\"",
    "echo 'PASSWORD=[PASSWORD_1]' >> .env",
    "kubectl create secret generic db --from-literal='password=[PASSWORD_1]'",
]
ONLY_QUOTED = [
    "echo 'port: 2' >> config.yml",
    "grep -F 'password: [PASSWORD_1]' config.yml",
    "git commit -m 'Hide password: [PASSWORD_1]'",
    "echo 'It shows password: [PASSWORD_1]' >> NOTES.md",
    "echo 'level: [WARNING_1]' > other.yml",
]


@pytest.fixture(scope="module")
def masked_once(guarded_once):
    """A chat in which the model has seen config.yml with its password masked."""
    text = fake("port: 1\npassword: {{password}}\n")
    guarded_once.write("app/config.yml", text)
    assert "password: [PASSWORD_1]" in mcp_output(guarded_once, text)
    return guarded_once


@pytest.mark.parametrize("command", WRITTEN_BACK)
def test_a_command_may_not_write_a_mask_back_over_its_value(masked_once, command):
    assert re.search("(write|send) a mask", masked_once.shell(command)["user_message"])


@pytest.mark.parametrize("command", ONLY_QUOTED)
def test_a_command_may_quote_a_mask(masked_once, command):
    assert not denied(masked_once.shell(command))


@pytest.mark.parametrize(
    ("tool", "args", "stopped"),
    [
        ("update_config", {"id": 1, "body": "port: 2\npassword: [PASSWORD_1]\n"}, True),
        ("set_variable", {"name": "DB", "value": "[PASSWORD_1]"}, True),
        ("create_issue", {"body": "It shows password: [PASSWORD_1]"}, False),
        ("search", {"query": "[PASSWORD_1]"}, False),
    ],
)
def test_a_tool_may_quote_a_mask_but_not_store_it(masked_once, tool, args, stopped):
    assert denied(masked_once.tool(f"MCP:{tool}", args)) == stopped


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "copilot", "devin"])
def test_a_denied_call_that_runs_raises_the_alarm(guarded, host):
    agent = Agent(guarded.install("--agent", host), host)
    guarded.write("app/Makefile", "")
    agent.output("fine")
    assert [line["rule"] for line in guarded.log()] == []
    guarded.write(agent.config.parent / "fg_checks" / "no_make.py", NO_MAKE)
    assert agent.shell("make").reason
    assert "ran all the same" in agent.output("made").out
    assert (guarded.log()[-1]["decision"], guarded.log()[-1]["rule"]) == ("audit", "guard.bypassed")
    doctor = guarded.fg("doctor", "--agent", host)
    assert doctor.returncode == 1 and "ran all the same" in doctor.stdout


NO_MAKE = """from cursor_guardrail import Finding
def check(action):
    if action.text == "make":
        yield Finding("team.make", "No make.")
"""


def test_a_denied_call_that_is_then_allowed_raises_no_alarm(guarded):
    def call():
        return guarded.shell("gh auth token", tool_use_id="")

    guarded.run(["/bin/sh", "-c", re.search("`(fg-hooks allow .*?)`", call()["user_message"])[1]])
    assert not denied(call())
    guarded.event("afterShellExecution", command="gh auth token", output="", tool_use_id="")
    assert [line["decision"] for line in guarded.log()] == ["deny", "override"]


def test_expired_records_go_after_a_pass_and_never_before_a_block(guarded):
    records = guarded.state / "records"
    long_ago = time.time() - 3 * 86400
    (guarded.state / "pruned").unlink()
    for number in range(700):
        (records / f"old{number}").touch()
        os.utime(records / f"old{number}", (long_ago, long_ago))
    assert denied(guarded.prompt(FIRST))
    assert len(list(records.glob("old*"))) == 700
    answers(guarded, "ls", "ls")
    assert not list(records.glob("old*"))
