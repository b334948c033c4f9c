"""OpenCode and Qwen Code with no client: their installs, their protection and their odd events."""

import json

import pytest

from support.homes import fake
from support.installing import said

TOKEN, OTHER = fake("{{linear_key}}"), fake("{{npm_token}}")
PLUGIN = ".config/opencode/plugins/fg.js"
ENTRIES = {
    "opencode": ".config/opencode/hooks/fg.json",
    "qwen": ".qwen/settings.json",
    "claude": ".claude/settings.json",
}
USERS_FILES = {
    ".qwen/settings.json": '// mine\r\n{\r\n\t"$version": 4, /* kept */\r\n\t"hooks": {}\r\n}',
    ".config/opencode/opencode.jsonc": '{"plugin": ["mine"],} // mine',
    ".config/opencode/plugins/mine.js": "export const mine = async () => ({})",
}


def send(home, host, event, env=None, **fields):
    """The reply of the registered command."""
    (entry,) = json.loads((home.path / ENTRIES[host]).read_text())["hooks"][event]
    (handler,) = entry.get("hooks", [entry])
    common = {"hook_event_name": event, "session_id": "chat-1", "cwd": str(home.workspace)}
    payload = json.dumps({**common, **fields})
    result = home.run(["/bin/sh", "-c", handler["command"]], payload, env=env)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout or "{}")


def command_reason(home, command, **arguments):
    call = {"tool_name": "run_shell_command", "tool_input": {"command": command, **arguments}}
    return send(home, "qwen", "PreToolUse", **call).get("reason", "")


def test_install_doctor_and_uninstall_keep_every_byte_of_the_users_files(home):
    paths = {home.write(name, text.encode()): text.encode() for name, text in USERS_FILES.items()}
    home.install("--agent", "opencode,qwen")
    checks = json.loads(said(home.fg("doctor", "--json")))["checks"]
    for host in ("opencode", "qwen"):
        passed = {row["check"] for row in checks if (row["host"], row["status"]) == (host, "ok")}
        assert passed >= {"registration", "files", "prompt", "read", "shell", "write", "mcp"}
    said(home.fg("uninstall"))
    assert {path: path.read_bytes() for path in paths} == paths
    assert not (home.path / PLUGIN).exists() and not (home.path / ENTRIES["opencode"]).exists()


def test_a_project_install_names_its_plugin_and_leaves_none_behind(home):
    plugin = home.furnish().workspace / ".opencode/plugins/fg.js"
    text = said(home.fg("install", "--local", "--project", "--agent", "opencode,qwen"))
    assert ".opencode/plugins/fg.js" in text.partition("Commit ")[2]
    plugin.write_bytes(plugin.read_bytes().replace(b"\n", b"\r\n"))  # as git may check it out
    said(home.fg("doctor", "--project"))
    said(home.fg("uninstall", "--project"))
    assert not plugin.parent.exists()


def test_doctor_sees_a_lost_or_edited_plugin_and_install_mends_it(home):
    plugin = home.install("--agent", "opencode").path / PLUGIN
    whole = plugin.read_text()
    plugin.unlink()
    assert f"{plugin}, which is missing" in said(home.fg("doctor"), 1)
    plugin.write_text(whole + "// mine\n")
    assert f"{plugin}, which is not as this release" in said(home.fg("doctor"), 1)
    home.install("--agent", "opencode")
    (backup,) = plugin.parent.glob("*.fg-backup")
    assert plugin.read_text() == whole and backup.read_text().endswith("// mine\n")


def test_a_plugin_of_the_same_name_is_not_replaced(home):
    plugin = home.write(PLUGIN, "// mine\n")
    assert "is not fg's" in said(home.fg("install", "--local", "--agent", "opencode"), 1)
    assert plugin.read_text() == "// mine\n" and not (home.path / ENTRIES["opencode"]).exists()


def test_doctor_names_the_off_switches(home):
    home.furnish().install("--agent", "opencode,qwen")
    home.write("app/.qwen/settings.json", '{"disableAllHooks": true}')
    text = said(home.fg("doctor", env={"OPENCODE_PURE": "1"}), 1)
    assert "disableAllHooks in" in text and "OPENCODE_PURE in the environment" in text


def test_an_agent_cannot_reach_the_guard_or_the_logins(home):
    home.furnish().install("--agent", "opencode,qwen")
    for name in (".qwen/oauth_creds.json", ".local/share/opencode/mcp-auth.json"):
        home.write(name, json.dumps({"access_token": TOKEN}))
    expected = {
        f"rm ~/{PLUGIN}": "guard.change",
        f"echo > ~/{PLUGIN}": "guard.change",
        "mv ~/.config/opencode/plugins /tmp/away": "guard.change",
        f"echo {{}} > ~/{ENTRIES['opencode']}": "guard.change",
        "rm ~/.config/opencode/hooks/config.env": "guard.change",
        "rm ~/.qwen/settings.json": "guard.change",
        """echo '{"disableAllHooks": true}' > .qwen/settings.json""": "guard.change",
        "echo '' > .opencode/plugins/other.js": "guard.plugin",
        """echo '{"plugin": ["other"]}' > opencode.json""": "guard.plugin",
        "opencode plugin other": "guard.plugin",
        "qwen extensions install other": "guard.plugin",
        "opencode run --pure hi": "guard.command",
        "qwen --safe-mode -p hi": "guard.command",
        "cat ~/.qwen/oauth_creds.json": "credential.read",
        "cat ~/.local/share/opencode/mcp-auth.json": "credential.read",
        f"cat ~/{PLUGIN}": "",
        """echo '{"model": "a/b"}' > opencode.json""": "",
        "echo hi > .opencode/agents/mine.md": "",
        "qwen extensions list": "",
        "opencode run hi": "",
    }
    rules = {
        line: command_reason(home, line).partition("(")[2].partition(")")[0] for line in expected
    }
    assert rules == expected


def test_qwen_judges_a_command_in_the_folder_that_it_names(home):
    home.furnish().install("--agent", "qwen").write(".aws/credentials", f"[a]\nkey = {TOKEN}\n")
    assert "credential.read" in command_reason(home, "cat cred*", directory=f"{home.path}/.aws")
    assert command_reason(home, "cat cred*") == ""


@pytest.mark.parametrize("last_status", ["error", "success"])
def test_qwen_audits_a_failure_that_is_not_the_last_of_its_batch(home, last_status):
    def call(name, status, text):
        response = {"execution_status": status, "error": text}
        return {"tool_name": "run_shell_command", "tool_use_id": name, "tool_response": response}

    calls = [call("a", "error", TOKEN), call("b", last_status, OTHER)]
    home.furnish().install("--agent", "qwen")
    reply = send(home, "qwen", "PostToolBatch", tool_calls=calls)
    decisions = [line["decision"] for line in home.log() if line["kind"] == "output"]
    assert "rotate" in reply["systemMessage"].lower() and OTHER not in json.dumps(reply)
    if last_status == "error":
        assert decisions == ["audit", "mask"] and "[NPM_TOKEN_1]" in reply["stopReason"]
    else:
        assert decisions == ["audit"] and "continue" not in reply


def test_claude_codes_hook_judges_qwen_only_until_that_has_its_own(home):
    def reason():
        fields = {"timestamp": "1", "permission_mode": "default", "transcript_path": ""}
        call = {"tool_name": "run_shell_command", "tool_input": {"command": "cat .env"}}
        env = {"QWEN_PROJECT_DIR": str(home.workspace)}
        return send(home, "claude", "PreToolUse", env, **fields, **call).get("reason", "")

    home.furnish().install("--agent", "claude")
    assert "credential.read" in reason() and home.log()[-1]["host"] == "qwen"
    home.install("--agent", "qwen")
    assert reason() == "" and "credential.read" in command_reason(home, "cat .env")
