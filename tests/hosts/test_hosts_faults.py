"""Whatever comes in, and whatever is missing, each host gets a reply that it obeys."""

import json
import shutil
import subprocess
from importlib import import_module

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cursor_guardrail import BadInput, Settings, TooLarge, Verdict
from support import hostkit
from support.homes import cases, fake
from support.hostkit import FILES, Agent, each_host

TOKEN = fake("{{github_pat}}")
shared, agent = hostkit.shared, hostkit.agent  # fixtures


def prompt_payload(agent, text):
    return agent.payload(agent.on_prompt, prompt=text, user_prompt=text)


def nested(depth):
    return json.loads("[" * depth + json.dumps(TOKEN) + "]" * depth)


UNREADABLE = {
    "nothing": b"",
    "empty object": b"{}",
    "array": b"[1]",
    "not UTF-8": b"\xff\xfe",
    "cut short": b'{"tool_name": "Bash", "tool_in',
    "endless nesting": b'{"a":' * 200_000,
}


@each_host
@pytest.mark.parametrize("case", UNREADABLE)
def test_unreadable_input_is_denied_on_prompts_and_gates(agent, case):
    assert agent.send(agent.on_prompt, UNREADABLE[case]).reason.startswith("Blocked by fg (")
    assert agent.send(agent.before, UNREADABLE[case]).reason.startswith("Blocked by fg (")


WRONG_TYPES = {
    "a number for a prompt": lambda agent: agent.prompt(7),
    "null for a prompt": lambda agent: agent.prompt(None),
    "a list for a command": lambda agent: agent.shell(["ls"]),
    "null for a command": lambda agent: agent.shell(None),
    "no text for an event": lambda agent: agent.send(
        agent.before, {"hook_event_name": 7, "agent_action_name": []}
    ),
}


@each_host
@pytest.mark.parametrize("case", WRONG_TYPES)
def test_a_wrong_type_is_denied(agent, case):
    assert "setup.input" in WRONG_TYPES[case](agent).reason


@pytest.mark.parametrize("host", sorted(set(FILES) - {"windsurf"}))
def test_an_object_for_a_tools_name_is_denied(agent):
    assert "setup.input" in agent.tool({"name": 1}, {}).reason


@each_host
def test_byte_order_marks_and_an_odd_code_page_hide_nothing(agent):
    def send(text):
        data = "\ufeff\ufeff" + json.dumps(prompt_payload(agent, text), ensure_ascii=False)
        env = {"PYTHONIOENCODING": "cp1252", "LANG": "C"}
        return agent.send(agent.on_prompt, data.encode(), env=env)

    assert send("clé 秘密").neutral
    assert "credential.read" in send("clé 秘密 @.env").reason


@each_host
def test_limits_are_named_even_under_a_memory_cap(agent):
    resource = pytest.importorskip("resource")
    assert "nested more than 64" in agent.mcp("post", {"body": nested(100)}).reason
    assert "1 MiB" in agent.shell("echo " + "a" * (1 << 20)).reason
    capped = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20))}
    huge = prompt_payload(agent, "a" * (33 << 20))
    assert "32 MiB" in agent.send(agent.on_prompt, huge, **capped).reason


def test_input_that_is_left_open_or_never_written(shared):
    def start(agent):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(
            agent.command(agent.on_prompt), cwd=agent.cwd, env=shared.env, text=True, **pipes
        )

    agents = [Agent(shared, host) for host in FILES]
    silent = [start(agent) for agent in agents]
    for agent, waiting in zip(agents, silent):
        with start(agent) as hook:
            print(json.dumps(prompt_payload(agent, "see @.env")), file=hook.stdin, flush=True)
            hook.wait(30)
            assert "credential.read" in hook.stdout.read() + hook.stderr.read()
        with waiting:
            waiting.wait(30)
            assert "setup.deadline" in waiting.stdout.read() + waiting.stderr.read()


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "copilot"])
def test_output_that_cannot_be_checked_is_withheld(agent):
    result = {
        "tool_response": {"stdout": TOKEN, "llmContent": TOKEN},
        "toolResult": {"textResultForLlm": TOKEN},
    }
    chat = {"session_id": 7, "sessionId": 7}
    reply = agent.tool("Bash", {"command": "make"}, agent.after, **result, **chat)
    instead = (
        reply.inner.get("updatedToolOutput")
        or reply.json.get("modifiedResult")
        or reply.json["reason"]
    )
    assert "Blocked by fg" in str(instead) and TOKEN not in reply.out and reply.code == 0


@pytest.mark.parametrize("host", sorted(set(FILES) - {"copilot"}))
def test_an_unknown_event_is_left_alone(agent):
    assert agent.event("SomethingNew").neutral


@each_host
def test_a_damaged_install_blocks_and_the_named_fix_mends_it(home, host):
    agent = Agent(home.install("--agent", host), host)
    folder = agent.config.parent
    (folder / "cursor_guardrail.py").write_text("def main(:")
    assert f"`fg-hooks install --agent {host}`" in agent.prompt("hi").reason
    home.install("--agent", host)
    with open(folder / "fg_hosts" / f"{host}.py", "a") as dialect:
        dialect.write("DIALECT.reply = None\n")  # It loads, and fails only when it must answer.
    assert "setup.damaged" in agent.shell("cat .env").reason
    shutil.rmtree(folder / "fg_hosts")
    assert "setup.damaged" in agent.shell("ls").reason
    assert home.run(["fg-hooks", "install", "--agent", host]).returncode == 0
    assert agent.shell("ls").neutral


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["path", "text", "edits"]), inner)
    ),
    max_leaves=4,
)


@settings(max_examples=400)
@given(st.sampled_from(cases("client-payloads.jsonl")), st.sampled_from(list(FILES)), st.data())
def test_no_mangled_payload_crashes_a_dialect(case, host, data):
    payload = json.loads(json.dumps(case["payload"]))
    holder = data.draw(
        st.sampled_from([payload, *(v for v in payload.values() if isinstance(v, dict) and v)])
    )
    holder[data.draw(st.sampled_from(sorted(holder)))] = data.draw(VALUES)
    event = case["name"].partition("/")[0]
    dialect = import_module(f"fg_hosts.{host}").DIALECT(event)
    try:
        dialect.action(payload, Settings("", FG_BACKEND="local"))
    except (BadInput, TooLarge):
        pass
    verdict = Verdict("deny", message="Blocked.")
    assert dialect.reply(payload, verdict)[2] in (0, 2)
