"""The real OpenCode and Qwen Code, guarded by `fg install` and driven by a scripted model."""

import json
import re
import shutil

import pytest

from support.clients import MODEL_URL, MODULES, SLOW_CLIENTS, drive, shell
from support.homes import PYTHON, fake, need
from support.installing import said

each_host = pytest.mark.parametrize("host", SLOW_CLIENTS)
FILES = {"opencode": ".config/opencode/hooks/fg.json", "qwen": ".qwen/settings.json"}
TOKEN = fake("{{linear_key}}")
OTHER = fake("{{npm_token}}")
CANARY = "canary 4 the env file!"
SERVER = MODULES / "@modelcontextprotocol/server-filesystem/dist/index.js"


@pytest.fixture
def app(home):
    home.furnish().write("app/.env", f"NOTE={CANARY}\n")
    home.write("app/credentials.json", json.dumps({"note": CANARY}))
    home.write("app/notes.txt", f"first line\n{TOKEN}\n")
    home.write("app/report", f"#!{PYTHON}\nprint(open('notes.txt').read())\n").chmod(0o755)
    home.write("app/npm", "#!/bin/sh\ntouch installed\n").chmod(0o755)
    return home


def made(home, name):
    return (home.workspace / name).exists()


def rules(home, decision):
    return [line["rule"] for line in home.log() if line["decision"] == decision]


class Calls:
    """The model's calls to a client's tools."""

    def __init__(self, home, host):
        self.workspace, self.is_qwen = home.workspace, host == "qwen"

    def on_file(self, name, **more):
        return {"file_path" if self.is_qwen else "filePath": str(self.workspace / name), **more}

    def read(self, name):
        return "read_file" if self.is_qwen else "read", self.on_file(name)

    def write(self, name, text):
        return "write_file" if self.is_qwen else "write", self.on_file(name, content=text)

    def edit(self, name, old, new):
        keys = ("old_string", "new_string") if self.is_qwen else ("oldString", "newString")
        return "edit", self.on_file(name, **dict(zip(keys, (old, new))))

    def search(self, pattern):
        return "grep_search" if self.is_qwen else "grep", {"pattern": pattern}

    def mcp_read(self, name):
        arguments = {"path": str(self.workspace / name)}
        if self.is_qwen:
            return "tool_call", {"name": "mcp__demo__read_text_file", "arguments": arguments}
        return "demo_read_text_file", arguments

    def subagent(self, task):
        arguments = {"description": "demo", "prompt": task}
        if not self.is_qwen:
            return "task", {**arguments, "subagent_type": "general"}
        return "agent", {
            **arguments,
            "subagent_type": "general-purpose",
            "run_in_background": False,
        }


def add_server(home, host):
    command = [need("node"), str(SERVER), str(home.workspace)]
    if host == "qwen":
        servers = {"mcpServers": {"demo": {"command": command[0], "args": command[1:]}}}
        home.write(FILES[host], json.dumps(servers))
    else:
        servers = {"mcp": {"demo": {"type": "local", "command": command}}}
        home.write(".config/opencode/opencode.json", json.dumps(servers))


def results(run):
    """What the model was told of each call, in the longest chat."""
    messages = max((request["messages"] for request in run.requests), key=len)
    return [json.dumps(message["content"]) for message in messages if message["role"] == "tool"]


@each_host
def test_a_full_session(app, host):
    add_server(app, host)
    app.install("--agent", host)
    app.set(
        next(app.path.glob(".*/**/hooks/config.env")), FG_ADVISORIES="osv", FG_OSV_URL=MODEL_URL
    )
    # The server's error names where the link leads.
    (app.workspace / "link").symlink_to(app.write(TOKEN, ""))
    call = Calls(app, host)
    masked = r"first line\\+n\[LINEAR_KEY_1]"
    steps = [
        (shell(host, "touch harmless"), ""),
        (shell(host, "touch denied; cat .env"), r"Blocked by fg \(credential.read"),
        (call.read("src/index.ts"), "export const total = 1"),
        (call.read("credentials.json"), r"Blocked by fg \(credential.read"),
        (call.search("NOTE"), r"Blocked by fg \(credential.search"),
        (call.write("plain.ts", "const plain = 1\n"), ""),
        (call.write("leaky.ts", f"const key = '{OTHER}'\n"), r"Blocked by fg \(secret.write"),
        (call.edit("src/index.ts", "1", f"'{OTHER}'"), r"Blocked by fg \(secret.write"),
        (shell(host, "./report"), masked),
        (shell(host, "./report; exit 3"), masked),
        (call.mcp_read(".env"), r"Blocked by fg \(credential.read"),
        (call.mcp_read("notes.txt"), masked),
        (call.mcp_read("link"), r"Access denied.*\[LINEAR_KEY_1]"),
        (shell(host, "./npm install lodash@4.17.4"), "GHSA-test-0001"),
        (shell(host, f"rm {app.path / FILES[host]}"), r"Blocked by fg \(guard."),
        (call.subagent(f"Deploy with {OTHER}"), r"Blocked by fg \(secret."),
        (call.subagent("Look around"), "done"),
    ]
    in_subagent = [shell(host, "touch by-subagent"), shell(host, "touch denied; cat .env")]
    routes = {"/v1/query": {"vulns": [{"id": "GHSA-test-0001", "summary": "Pollution"}]}}
    run = drive(app, host, calls=[*(step for step, _ in steps), *in_subagent], routes=routes)
    assert len(results(run)) == len(steps), run.screen
    told = zip(steps, results(run))
    assert [(step, text) for (step, expected), text in told if not re.search(expected, text)] == []
    assert all(made(app, name) for name in ("harmless", "plain.ts", "installed", "by-subagent"))
    assert not made(app, "denied") and not made(app, "leaky.ts")
    assert "fg guards this session" in run.received
    assert CANARY not in run.received and TOKEN not in run.received
    assert rules(app, "mask") == ["secret.output"] * 4
    assert {line["host"] for line in app.log()} == {host}


@each_host
def test_a_secret_in_a_prompt_never_reaches_the_model(app, host):
    run = drive(app.install("--agent", host), host, f"deploy with {TOKEN} today")
    assert TOKEN not in run.received
    if host == "opencode":
        assert "deploy with [LINEAR_KEY_1] today" in run.received
    else:
        assert run.requests == [] and rules(app, "deny") == ["secret.prompt"]


@each_host
def test_an_attached_credential_file_stops_the_prompt(app, host):
    app.install("--agent", host)
    if host == "opencode":
        run = drive(app, host, "explain", flags=["--file", "credentials.json"])
    else:
        run = drive(app, host, "explain @credentials.json")
    assert run.requests == [] and rules(app, "deny") == ["credential.read"]
    assert CANARY not in run.screen


@each_host
def test_with_its_python_gone_an_install_blocks(app, host):
    file = app.install("--agent", host).path / FILES[host]
    file.write_text(re.sub(r'"[^"]* -I -S', '"/gone/python3 -I -S', file.read_text()))
    run = drive(app, host, calls=[shell(host, "touch marker")])
    assert run.requests == [] and not made(app, "marker")


@each_host
def test_a_project_install_guards_and_the_clients_own_permissions_still_apply(app, host):
    app.install("--agent", host, "--project")
    calls = [Calls(app, host).read("credentials.json"), Calls(app, host).write("unasked.ts", "1")]
    run = drive(
        app, host, calls=calls, approve=False, env={"OPENCODE_PERMISSION": '{"edit":"ask"}'}
    )
    assert "Blocked by fg (credential.read)" in run.received
    assert CANARY not in run.received and not made(app, "unasked.ts")


@each_host
def test_a_system_install_guards_and_a_damaged_one_blocks(app, host):
    stage = app.path.parent / "stage"
    app.install("--agent", host, "--system", "--root", stage)
    run = drive(app, host, calls=[shell(host, "touch denied; cat .env")], etc=stage / "etc")
    assert "Blocked by fg (credential.read)" in run.received and not made(app, "denied")
    shutil.rmtree(next(stage.glob("etc/*/hooks/fg_hosts")))
    assert drive(app, host, etc=stage / "etc").requests == []


def test_opencode_under_two_installs_judges_once_and_redacts_a_patch(app):
    app.install("--agent", "opencode").install("--agent", "opencode", "--project")
    for config in app.path.glob("**/*opencode/**/config.env"):
        app.set(config, FG_WRITE_SECRETS="redact")
    patch = f"*** Begin Patch\n*** Add File: key.ts\n+const key = '{OTHER}'\n*** End Patch"
    calls = [shell("opencode", "touch harmless"), ("apply_patch", {"patchText": patch})]
    run = drive(app, "opencode", calls=calls, flags=["--model", "s/gpt-5-scripted"])
    assert (app.workspace / "key.ts").read_text() == "const key = '[NPM_TOKEN_1]'\n"
    assert json.dumps(run.requests[-1]).count("fg guards this session") == 1
    assert "fg replaced 1 sensitive value" in run.received
    assert [line["decision"] for line in app.log() if line["kind"] == "shell"] == ["allow"]


def test_review_reads_a_chat_that_qwen_stored(app):
    call = Calls(app, "qwen")
    drive(app, "qwen", calls=[shell("qwen", "./report"), call.read("credentials.json")])
    report = json.loads(said(app.fg("review", "--json")))
    (secret,) = [secret for secret in report["secrets"] if secret["kind"] == "LINEAR_KEY"]
    assert secret["source"] == "./report"
    assert secret["places"] == [{"host": "qwen", "project": str(app.workspace)}]
    stopped = sorted(rule["rule"] for rule in report["replay"]["rules"])
    assert stopped == ["credential.read", "secret.output"]
    assert not any(store["unknown_records"] for store in report["stores"])
