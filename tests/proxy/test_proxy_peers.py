"""The proxies between real programs: the official SDKs and MCP servers, and the agent clients."""

import json
import os
import sys
from pathlib import Path

import pytest

from support import clients
from support.homes import CASES, PYTHON, ROOT, TOOLS, Home, fake, need
from support.model_standin import Model
from support.proxies import Ingress, configure
from support.standins import FireGuard

TOKEN = fake("{{linear_key}}")  # Copilot CLI hides GitHub's tokens by itself.
MASK = "[LINEAR_KEY_1]"
PEERS = ROOT / "tests" / "support" / "peers"
PEER_PYTHON = TOOLS / "peers" / "bin" / "python"
FG = [PYTHON, str(ROOT / "fg")]


def isolated(home, command, stdin="", env=None):
    """Run a program where loopback is the only network, and return the JSON that it prints."""
    unshare = [need("unshare"), "-n", "-p", "-f", "--kill-child", "--mount-proc"]
    if os.geteuid():
        unshare.append("-r")
    with_loopback = ["sh", "-c", '"$0" link set lo up && "$@"', need("ip")]
    result = home.run([*unshare, *with_loopback, *command], stdin, env=env)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def official_client(home, commands, steps, mode="auto"):
    job = json.dumps({"commands": commands, "steps": steps, "mode": mode})
    return isolated(home, [need(PEER_PYTHON), PEERS / "mcp_client.py"], job)


def direct_and_proxied(home, name, args, steps, mode="auto"):
    server = [need("node"), need(clients.MODULES / ".bin" / name), *args]
    return official_client(
        home, [server, [*FG, "mcp-proxy", "--local", "--", *server]], steps, mode
    )


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_server_everything_answers_as_it_does_directly(home, mode):
    steps = [
        ["list_tools"],
        ["list_prompts"],
        ["list_resources"],
        ["list_resource_templates"],
        ["get_prompt", "args-prompt", {"city": "Oslo"}],
        ["read_resource", "demo://resource/static/document/architecture.md"],
        ["call_tool", "get-sum", {"a": 1.5, "b": 2}],
        ["call_tool", "get-tiny-image", {}],
        ["call_tool", "get-structured-content", {"location": "Chicago"}],
        ["call_tool", "trigger-long-running-operation", {"duration": 0.2, "steps": 2}],
        ["call_tool", "trigger-sampling-request", {"prompt": "clé 秘密"}],
        ["call_tool", "echo", {"message": TOKEN}],
    ]
    direct, proxied = direct_and_proxied(home, "mcp-server-everything", [], steps, mode)
    assert proxied[:-1] == direct[:-1] and not any(answer.get("isError") for answer in direct)
    assert proxied[-1]["isError"] and "secret.tool" in proxied[-1]["content"][0]["text"]


def test_server_filesystem_answers_as_it_does_directly(home):
    home.furnish().write("app/notes.txt", f"Deploy with {TOKEN}\n")
    steps = [
        ["list_tools"],
        ["call_tool", "list_directory", {"path": str(home.workspace)}],
        [
            "call_tool",
            "write_file",
            {"path": str(home.workspace / "src/new.ts"), "content": "export {}\n"},
        ],
        *(
            ["call_tool", "read_text_file", {"path": str(home.workspace / name)}]
            for name in ("none", "notes.txt", ".env")
        ),
    ]
    direct, proxied = direct_and_proxied(
        home, "mcp-server-filesystem", [str(home.workspace)], steps
    )
    assert json.dumps(proxied[:-1]) == json.dumps(direct[:-1]).replace(TOKEN, MASK)
    assert MASK in proxied[-2]["content"][0]["text"]
    assert MASK in proxied[-2]["structuredContent"]["content"]
    assert proxied[-1]["isError"] and "credential.read" in proxied[-1]["content"][0]["text"]


@pytest.mark.parametrize("mode", ["auto", "legacy", "2026-07-28"])
def test_the_official_client_reads_our_server_and_our_refusals(home, mode):
    server = [*FG, "mcp-server", "--local"]
    steps = [["list_tools"], ["call_tool", "mask_text", {"text": TOKEN}]]
    direct, proxied = official_client(
        home, [server, [*FG, "mcp-proxy", "--local", "--", *server]], steps, mode
    )
    assert len(direct[0]["tools"]) == 3 and direct[1]["content"][0]["text"] == MASK
    assert proxied[0] == direct[0] and proxied[1]["isError"]


def sdk_session(home):
    """Inside the namespace: the stand-ins, the ingress, and the SDKs."""
    with Model() as model, FireGuard() as fireguard:

        def judge(sent):
            if b"forbidden" in sent.raw:
                return 200, {"is_safe": False}
            return fireguard.serve(sent)

        fireguard.fault = judge
        with Ingress(home, model.url, configure(home, **fireguard.settings)) as ingress:
            result = home.run(
                [PEER_PYTHON, PEERS / "model_clients.py", ingress.url, f"Deploy with {TOKEN}"]
            )
        assert result.returncode == 0, result.stderr
        return [*json.loads(result.stdout), [request.raw.decode() for request in model.requests]]


def test_the_official_sdks_talk_through_the_ingress(home):
    need(PEER_PYTHON)
    command = [sys.executable, __file__, home.path.parent / "inner"]
    answers, refusals, sent = isolated(
        home, command, env={"PYTHONPATH": f"{ROOT / 'tests'}:{CASES}"}
    )
    assert answers == [Model.says] * 8
    assert len(refusals) == len(sent) == 8
    for text in refusals:
        assert text.startswith("refused")
        assert "Blocked by Fireraven FireGuard." in text
    for body in sent:
        assert f"Deploy with {MASK}" in body


@pytest.mark.parametrize("host", clients.CLIENTS)
def test_a_real_agent_works_through_the_ingress(home, host):
    home.furnish().write("app/notes.txt", f"Deploy with {TOKEN}\n")
    ingress = [*FG, "ingress", "--local", "--upstream", clients.MODEL_URL, "--port", "18081"]
    calls = [clients.shell(host, "cat notes.txt")]
    run = clients.drive(
        home, host, calls=calls, url="http://127.0.0.1:18081", beside=[(ingress, 18081)]
    )
    assert run.code == 0, run.screen
    assert f"Deploy with {MASK}" in run.received and TOKEN not in run.received
    assert {line["decision"] for line in home.log()} == {"allow", "mask"}


if __name__ == "__main__":
    print(json.dumps(sdk_session(Home(Path(sys.argv[1])))))
