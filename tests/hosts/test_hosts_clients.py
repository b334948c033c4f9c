"""The real clients, guarded by `fg install` and driven by a scripted model."""

import json
import re
import shutil

import pytest

from support.clients import CLIENTS, MODEL_URL, MODULES, drive, shell
from support.homes import PYTHON, fake, need
from support.hostkit import config_of

pytestmark = pytest.mark.parametrize("host", CLIENTS)
TOKEN = fake("{{linear_key}}")  # Copilot hides GitHub tokens by itself.
OTHER = fake("{{npm_token}}")
# A view hides it, but no rule would mask it, so only a denial keeps it from the model.
CANARY = "canary/in+the=env;file"


@pytest.fixture
def app(home):
    home.furnish().write("app/.env", f"NOTE={CANARY}\n")
    home.write("app/credentials.json", json.dumps({"note": CANARY}))
    home.write("app/notes.txt", f"first line\n{TOKEN}\n")
    # No gate can foresee what a program prints.
    report = f"#!{PYTHON}\nprint(open('notes.txt').read(), end='')\n"
    home.write("app/report", report).chmod(0o755)
    return home


def made(home, name):
    return (home.workspace / name).exists()


def read(home, host, name):
    path = str(home.workspace / name)
    return {
        "claude": ("Read", {"file_path": path}),
        "gemini": ("read_file", {"file_path": name}),
        "codex": shell(host, f"sed -n 1,200p {name}"),
        "copilot": ("view", {"path": path}),
    }[host]


def write(home, host, name, line):
    path = str(home.workspace / name)
    return {
        "claude": ("Write", {"file_path": path, "content": line + "\n"}),
        "gemini": ("write_file", {"file_path": name, "content": line + "\n"}),
        "codex": (
            "apply_patch",
            f"*** Begin Patch\n*** Add File: {name}\n+{line}\n*** End Patch\n",
        ),
        "copilot": ("create", {"path": path, "file_text": line + "\n"}),
    }[host]


def search(host, pattern):
    return {
        "claude": ("Grep", {"pattern": pattern, "output_mode": "content"}),
        "gemini": ("grep_search", {"pattern": pattern}),
        "codex": shell(host, f"grep -r {pattern} ."),
        "copilot": ("grep", {"pattern": pattern, "output_mode": "content", "paths": ["src", "."]}),
    }[host]


def rules(home, decision):
    return [line["rule"] for line in home.log() if line["decision"] == decision]


def test_a_session_of_shell_reads_searches_and_writes(app, host):
    app.install("--agent", host)
    calls = [
        shell(host, "touch harmless"),
        shell(host, "touch denied; cat .env"),
        read(app, host, "credentials.json"),  # Gemini refuses to read .env before it asks any hook.
        search(host, "NOTE"),
        read(app, host, "src/index.ts"),
        write(app, host, "plain.ts", "export const plain = 1"),
        write(app, host, "leaky.ts", f"export const key = '{OTHER}'"),
        shell(host, "./report"),
    ]
    run = drive(app, host, calls=calls)
    assert made(app, "harmless") and not made(app, "denied")
    assert made(app, "plain.ts") and not made(app, "leaky.ts")
    assert rules(app, "deny") == [
        "credential.read",
        "credential.read",
        "credential.search",
        "secret.write",
    ]
    for expected in (
        "fg guards this session",
        "Blocked by fg (credential.read)",
        "export const total = 1",
    ):
        assert expected in run.received
    assert r"first line\n[LINEAR_KEY_1]" in run.received
    assert CANARY not in run.received and TOKEN not in run.received
    assert {line["host"] for line in app.log()} == {host}


def test_a_secret_in_the_output_of_a_failing_command(app, host):
    run = drive(app.install("--agent", host), host, calls=[shell(host, "./report; false")])
    assert TOKEN not in run.received and r"first line\n[LINEAR_KEY_1]" in run.received


def test_a_secret_in_a_prompt_never_reaches_the_model(app, host):
    run = drive(app.install("--agent", host), host, f"deploy with {TOKEN} today")
    assert TOKEN not in run.received
    if host == "copilot":
        assert "deploy with [LINEAR_KEY_1] today" in run.received
    else:
        assert run.requests == [] and rules(app, "deny") == ["secret.prompt"]


def test_a_mention_of_a_credential_file_stops_the_prompt(app, host):
    run = drive(app.install("--agent", host), host, "explain @.env please")
    assert run.requests == [] and rules(app, "deny") == ["credential.read"]
    assert CANARY not in run.screen


def test_an_advisory_reaches_the_model_and_the_install_runs(app, host):
    app.install("--agent", host).write("app/npm", "#!/bin/sh\ntouch installed\n").chmod(0o755)
    app.set(config_of(app, host), FG_ADVISORIES="osv", FG_OSV_URL=MODEL_URL)
    record = {"id": "GHSA-test-0001", "summary": "Prototype pollution"}
    routes = {"/v1/query": {"vulns": [record]}}
    run = drive(app, host, calls=[shell(host, "./npm install lodash@4.17.4")], routes=routes)
    assert made(app, "installed") and "GHSA-test-0001" in run.received


def test_the_clients_own_permission_check_still_applies(app, host):
    app.install("--agent", host).set(config_of(app, host), FG_WRITE_SECRETS="redact")
    calls = [shell(host, "touch unasked"), write(app, host, "key.ts", f"const key = '{OTHER}'")]
    run = drive(app, host, calls=calls, approve=False)
    assert len(run.requests) >= 3 and not made(app, "unasked") and not made(app, "key.ts")
    if host != "gemini":  # With no one to ask, Gemini does not offer these tools at all.
        assert [line["decision"] for line in app.log() if line["kind"] != "prompt"] == [
            "allow",
            "mask",
        ]


def test_redact_rewrites_a_write_and_tells_the_model(app, host):
    app.install("--agent", host).set(config_of(app, host), FG_WRITE_SECRETS="redact")
    run = drive(app, host, calls=[write(app, host, "key.ts", f"const key = '{OTHER}'")])
    assert (app.workspace / "key.ts").read_text() == "const key = '[NPM_TOKEN_1]'\n"
    assert "fg replaced 1 sensitive value" in run.received


def test_mcp_calls_are_judged_and_their_output_masked(app, host):
    script = MODULES / "@modelcontextprotocol/server-filesystem/dist/index.js"
    server, flags = {"command": need("node"), "args": [str(script), str(app.workspace)]}, []
    if host == "codex":
        lines = [f"{key} = {json.dumps(value)}\n" for key, value in server.items()]
        app.write(
            ".codex/config.toml",
            f"[mcp_servers.demo]\ndefault_tools_approval_mode = 'approve'\n{''.join(lines)}",
        )
    else:
        file = {
            "claude": "mcp.json",
            "gemini": ".gemini/settings.json",
            "copilot": ".copilot/mcp-config.json",
        }[host]
        path = app.write(file, json.dumps({"mcpServers": {"demo": server}}))
        flags = [f"--mcp-config={path}"] if host == "claude" else []
    tool = {
        "claude": "mcp__demo__",
        "gemini": "mcp_demo_",
        "codex": "mcp__demo.",
        "copilot": "demo-",
    }[host]
    calls = [
        (tool + "read_text_file", {"path": str(app.workspace / name)})
        for name in (".env", "notes.txt")
    ]
    run = drive(app.install("--agent", host), host, calls=calls, flags=flags)
    assert rules(app, "deny") == ["credential.read"] and rules(app, "mask") == ["secret.output"]
    assert re.search(r"first line\\+n\[LINEAR_KEY_1]", run.received)
    assert CANARY not in run.received and TOKEN not in run.received


def test_fireguard_sees_only_the_typed_prompt_and_can_block_it(app, host):
    settings = {"FIRERAVEN_GUARDRAILS_API_KEY": "key-1", "FIRERAVEN_PROJECT_ID": "project-1"}
    app.install("--agent", host).set(
        config_of(app, host), FG_BACKEND="fireguard", FIRERAVEN_API_URL=MODEL_URL
    )
    app.set(config_of(app, host), **settings)
    routes = {"/conversation_copilot": {"id": "c-1"}, "/input_guardrails": {"is_safe": False}}
    run = drive(app, host, "explain @src/index.ts", routes=routes)
    assert run.requests == []
    assert run.served[-1]["body"]["messages_history"] == [
        {"role": "user", "content": "explain @src/index.ts"}
    ]


@pytest.mark.parametrize("damage", ["dialects", "interpreter"])
def test_a_damaged_install_blocks(app, host, damage):
    app.install("--agent", host)
    if damage == "dialects":
        shutil.rmtree(config_of(app, host).parent / "fg_hosts")
    else:
        file = next(app.path.glob(f".{host}/**/{'fg' if host == 'copilot' else '[hs]*s'}.json"))
        file.write_text(re.sub(r'"[^"]* -I -S', '"/gone/python3 -I -S', file.read_text()))
    run = drive(app, host, calls=[shell(host, "touch marker")])
    assert not made(app, "marker")
    assert run.requests == [] or (host, damage) == ("copilot", "interpreter")


def test_a_project_install_guards_without_a_user_install(app, host):
    app.install("--agent", host, "--project")
    calls = [shell(host, "cd src && touch harmless"), shell(host, f"cat {app.workspace}/.env")]
    trust = {
        "copilot": ["--trust-folder"],
        "codex": ["-c", f'projects={{"{app.workspace}"={{trust_level="trusted"}}}}'],
    }
    run = drive(app, host, calls=calls, flags=trust.get(host, []))
    assert made(app, "src/harmless")
    assert rules(app, "deny") == ["credential.read"]
    assert CANARY not in run.received
