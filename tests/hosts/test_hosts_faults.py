"""Whatever comes in, and whatever is missing, each host gets a reply that it obeys."""

import json
import shutil
import subprocess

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


@each_host
def test_unreadable_input_is_denied_on_prompts_and_gates(agent):
    for data in (
        b"",
        b"{}",
        b"[1]",
        b"\xff\xfe",
        b'{"tool_name": "Bash", "tool_in',
        b'{"a":' * 200_000,
    ):
        for event in (agent.on_prompt, agent.before):
            assert agent.send(event, data).reason.startswith("Blocked by fg ("), (event, data[:20])


@each_host
def test_wrong_types_are_denied(agent):
    for reply in (agent.prompt(7), agent.prompt(None), agent.shell(["ls"]), agent.shell(None)):
        assert "setup.input" in reply.reason
    if agent.host != "windsurf":
        assert "setup.input" in agent.tool({"name": 1}, {}).reason
    assert (
        "setup.input"
        in agent.send(agent.before, {"hook_event_name": 7, "agent_action_name": []}).reason
    )


@each_host
def test_byte_order_marks_and_an_odd_code_page_hide_nothing(agent):
    for text, harmless in (("clé 秘密", True), ("clé 秘密 @.env", False)):
        data = (
            "\ufeff\ufeff" + json.dumps(prompt_payload(agent, text), ensure_ascii=False)
        ).encode()
        reply = agent.send(agent.on_prompt, data, env={"PYTHONIOENCODING": "cp1252", "LANG": "C"})
        assert reply.neutral if harmless else "credential.read" in reply.reason


@each_host
def test_limits_are_named_even_under_a_memory_cap(agent):
    resource = pytest.importorskip("resource")
    assert "nested more than 64" in agent.mcp("post", {"body": nested(100)}).reason
    assert "1 MiB" in agent.shell("echo " + "a" * (1 << 20)).reason
    capped = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20))}
    assert (
        "32 MiB"
        in agent.send(agent.on_prompt, prompt_payload(agent, "a" * (33 << 20)), **capped).reason
    )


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
    with open(
        folder / "fg_hosts" / f"{host}.py", "a"
    ) as dialect:  # It loads, and fails only when it must answer.
        dialect.write("DIALECT.reply = None\n")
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
    dialect = __import__(f"fg_hosts.{host}", fromlist=["DIALECT"]).DIALECT(
        case["name"].partition("/")[0]
    )
    try:
        dialect.action(payload, Settings("", FG_BACKEND="local"))
    except (BadInput, TooLarge):
        pass
    verdict = Verdict("deny")
    verdict.message = "Blocked."
    assert dialect.reply(payload, verdict)[2] in (0, 2)
