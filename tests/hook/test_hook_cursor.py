"""Cursor's events, answered by the command that Cursor would run."""

import json
import shlex
import shutil

import pytest

from support.homes import ROOT, cases, denied, fake, need

GATES = (
    "preToolUse",
    "beforeShellExecution",
    "beforeMCPExecution",
    "beforeReadFile",
    "beforeTabFileRead",
    "subagentStart",
)
ALLOW = {"permission": "allow"}


def rule(reply):
    if not denied(reply):
        return ""
    return reply["user_message"].partition("(")[2].partition(")")[0]


def shown(value):
    """A test's id for a tool's arguments."""
    return json.dumps(value) if isinstance(value, dict) else None


@pytest.mark.parametrize("case", cases("cursor-payloads.jsonl"), ids=lambda case: case["name"])
def test_a_known_payload_gets_a_reply_that_cursor_accepts(connected, case):
    event = case["payload"]["hook_event_name"]
    reply = connected.send(fake(json.dumps(case["payload"])), event)
    if case["name"] in ("beforeSubmitPrompt.attachments", "preToolUse.Read.windows"):
        assert rule(reply) == "credential.read"
    elif event == "sessionStart":
        assert list(reply) == ["additional_context"]
    elif event == "beforeSubmitPrompt":
        assert reply == {"continue": True}
    elif event in GATES:
        assert reply == ALLOW
    else:
        assert reply == {}


def test_an_unknown_event_is_left_alone(guarded):
    assert guarded.event("beforeSomethingNew", tool_name=7) == {}


def test_the_hook_works_alone_beside_a_two_line_config(home, fireguard):
    home.hooks.mkdir(parents=True)
    shutil.copy(ROOT / "hooks" / "cursor_guardrail.py", home.hooks)
    home.set(FIRERAVEN_GUARDRAILS_API_KEY=fireguard.key, FIRERAVEN_PROJECT_ID="project-1")
    # The third line only keeps the test off the real service.
    home.set(FIRERAVEN_API_URL=fireguard.url)
    assert home.shell("ls") == ALLOW
    assert fireguard.checks == ["Shell command to execute:\nls"]
    reply = home.read(".env")
    assert reply["user_message"] == reply["agent_message"]
    assert f"add credential.read to FG_DISABLE in {home.config}" in reply["user_message"]
    home.set(FG_DISABLE="credential.read")
    assert home.read(".env") == ALLOW


@pytest.mark.parametrize(
    ("secret", "ordinary"),
    [
        (".ENV", "src/tokenizer.py"),
        ("src/../.env.local", ".env.ci.sample"),
        ("~/.aws/credentials", "~/.aws/config"),
        ("~/.ssh/work", "~/.ssh/known_hosts"),
        ("~/.npmrc", "~/.ssh/config"),
        ("/c:/Users/dev/.SSH/id_rsa", "C:\\Users\\dev\\.ssh\\id_rsa.pub"),
        ("C:\\app\\.env::$DATA", "C:\\app\\.environment"),
        ("\\\\?\\C:\\app\\.env. ", "\\\\server\\share\\env.ts"),
        ("file:///srv/app/%2Eenv", "file:///srv/app/README.md"),
        ("certs/privkey.pem", "certs/fullchain.pem"),
        ("certs/server.key", "certs/public.key"),
        ("config/secrets.yml", "charts/app/templates/secrets.yaml"),
        ("secrets/db_password.txt", "secrets/README.txt"),
        ("~/.kube/prod.yaml", "~/.kube/cache/discovery/servers.json"),
        ("/root/.npmrc", "src/id_rsa_parser.c"),
        ("infra/secrets.auto.tfvars", "infra/sizes.auto.tfvars"),
        ("terraform.tfstate.backup", "main.tf"),
        ("/proc/self/environ", "/proc/self/status"),
        ("/run/secrets/db", "src/run/secrets/loader.go"),
        ("~/.config/gh/hosts.yml~", "ansible/hosts.yml"),
        ("~/.config/anytool/access-token", "~/.local/bin/access-token"),
        ("~/.anytool/auth.json", "~/.anytool/projects/shop/auth.json"),
        (
            "C:\\Users\\dev\\AppData\\Roaming\\Any Tool\\tokens.json",
            "C:\\Users\\dev\\app\\.design\\tokens.json",
        ),
        ("gcp-credentials.json", "locales/en/credentials.json"),
        (".env copy", ".environment copy"),
        ("~/.cursor/hooks/config.env.fg-backup", "~/.cursor/hooks.json.fg-backup"),
    ],
)
def test_credential_paths_and_their_twins(guarded_once, secret, ordinary):
    assert rule(guarded_once.read(secret)) == "credential.read"
    assert guarded_once.read(ordinary) == ALLOW


def test_symlinks_are_followed_before_dot_dot(guarded):
    (guarded.workspace / "notes.txt").symlink_to(".env")
    (guarded.workspace / "link").symlink_to(guarded.write(".aws/deep/file", "").parent)
    for path in ("notes.txt", "link/../credentials"):
        assert rule(guarded.tool("Read", {"file_path": path})) == "credential.read"
    assert guarded.tool("Read", {"file_path": "link/file"}) == ALLOW


@pytest.mark.parametrize(
    ("name", "secret", "plain"),
    [
        ("server.pem", "{{pem_certificate}}\n{{pem_private_key}}", "{{pem_certificate}}"),
        (
            ".npmrc",
            "//registry.invalid/:_authToken={{npm_token}}",
            "//registry.invalid/:_authToken=${NPM_TOKEN}",
        ),
    ],
)
def test_an_ambiguous_name_is_judged_by_its_content(guarded, name, secret, plain):
    guarded.write(f"app/{name}", fake(secret))
    assert rule(guarded.tool("Read", {"file_path": name})) == "credential.read"
    guarded.write(f"app/{name}", fake(plain))
    assert guarded.tool("Read", {"file_path": name}) == ALLOW


def test_a_virtual_environment_named_env_is_no_secret(guarded):
    guarded.write("app/api/.env/pyvenv.cfg", "home = /usr/bin\n")
    assert guarded.read("api/.env/pyvenv.cfg") == ALLOW
    assert guarded.tool("Grep", {"pattern": "home", "file_path": "api/.env"}) == ALLOW


def test_a_provider_key_in_an_ordinary_file_stops_the_read(guarded):
    assert rule(guarded.read("src/pay.py", fake('KEY = "{{stripe_key}}"'))) == "secret.file"
    assert guarded.read("src/pay.py", fake('KEY = "{{masked_openai_key}}"')) == ALLOW


def test_a_provider_key_in_a_mentioned_file_stops_the_prompt(guarded):
    guarded.write("app/src/pay.py", fake('KEY = "{{stripe_key}}"'))
    assert rule(guarded.prompt("fix @src/pay.py")) == "secret.file"
    assert not denied(guarded.prompt("fix @src/index.ts"))


def test_tab_uses_local_rules_only(connected, fireguard):
    refused = connected.event("beforeTabFileRead", file_path=".env", content="")
    assert rule(refused) == "credential.read"
    assert connected.event("beforeTabFileRead", file_path="src/index.ts", content="x") == ALLOW
    assert fireguard.requests == []


@pytest.mark.parametrize(
    "text",
    [
        "explain @.env",
        "is @config/.env.local right?",
        "(see @~/.ssh/id_ed25519).",
        '@"My Files/.env"',
        "see **@.env**",
        "看看 @.env，哪里错了",
    ],
)
def test_a_mention_of_a_credential_file_is_blocked_by_name(guarded_once, text):
    assert rule(guarded_once.prompt(text)) == "credential.read"


@pytest.mark.parametrize(
    "text",
    ["explain @.env.example", "add .env to .gitignore", "mail ops@prod.env", "use @types/node"],
)
def test_other_mentions_pass(guarded_once, text):
    assert guarded_once.prompt(text) == {"continue": True}


def test_an_attachment_is_blocked_by_name_unless_it_is_a_rule(guarded_once):
    attached_file = {"type": "file", "file_path": "/x/.env"}
    attached_rule = {"type": "rule", "file_path": "Never read .env"}
    assert denied(guarded_once.prompt("hi", attachments=[attached_file]))
    assert not denied(guarded_once.prompt("hi", attachments=[attached_rule]))


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        ({"pattern": "API_KEY"}, "credential.search"),
        ({"pattern": "api_key", "-i": True, "output_mode": "content"}, "credential.search"),
        ({"pattern": r"^(\w+)*_URL\b"}, "credential.search"),
        ({"pattern": "[[:upper:]]+_KEY"}, "credential.search"),
        ({"pattern": ".", "glob": "**/.env*"}, "credential.search"),
        ({"pattern": "secret", "file_path": "~/.aws"}, "credential.search"),
        ({"pattern": ".", "path": ".env"}, "credential.read"),
        ({"pattern": "def total"}, ""),
        ({"pattern": r"(\w+)*nothing$"}, ""),
        ({"pattern": "API_KEY", "glob": "*.{ts,tsx}"}, ""),
        ({"pattern": "API_KEY", "glob": "!.env*"}, ""),
        ({"pattern": "API_KEY", "file_path": "src"}, ""),
        ({"pattern": "API_KEY", "output_mode": "files_with_matches"}, ""),
    ],
    ids=shown,
)
def test_a_search_is_denied_only_if_it_would_print_from_a_credential_file(guarded, args, expected):
    assert rule(guarded.tool("Grep", args)) == expected


@pytest.mark.parametrize(
    ("pattern", "expected"), [("KEY", "secret.file"), ("NEAR", "secret.file"), ("import", "")]
)
def test_a_search_in_one_file_may_not_print_its_provider_key(guarded, pattern, expected):
    text = fake("import os\n" + "\n" * 20 + 'near = 1\nKEY = "{{stripe_key}}"')
    guarded.write("app/src/pay.py", text)
    assert rule(guarded.tool("Grep", {"pattern": pattern, "file_path": "src/pay.py"})) == expected


def test_a_search_skips_what_git_ignores_unless_a_glob_names_it(guarded):
    guarded.write("app/.gitignore", ".env*\n")
    assert guarded.tool("Grep", {"pattern": "API_KEY"}) == ALLOW
    assert denied(guarded.tool("Grep", {"pattern": "API_KEY", "glob": ".env"}))


@pytest.mark.parametrize(
    ("tool", "args", "expected"),
    [
        ("MCP:post", {"a": [{"b": {"c": "{{github_pat}}"}}]}, "secret.tool"),
        ("MCP:post", {"body": '{"user": {"password": "{{password}}"}}'}, "secret.tool"),
        ("MCP:post", {"password": "{{password}}"}, "secret.tool"),
        ("MCP:post", {"{{github_pat}}": 1}, "secret.tool"),
        ("MCP:post", {"title": ".env", "commit": "{{git_sha}}"}, ""),
        ("MCP:read_file", {"path": ".env"}, "credential.read"),
        (
            "MCP:read_multiple_files",
            {"paths": ["README.md", "~/.aws/credentials"]},
            "credential.read",
        ),
        ("MCP:open", {"what": "file:///srv/.env"}, "credential.read"),
        ("MCP:create_gist", {"file_path": ".env"}, "credential.read"),
        ("MCP:get_file_info", {"path": ".env"}, ""),
        ("MCP:write_file", {"path": ".env", "content": "A=1"}, "credential.replace"),
        ("MCP:write_file", {"path": ".env.staging", "content": "A=1"}, ""),
        ("MCP:write_file", {"path": "~/.cursor/hooks.json", "content": "{}"}, "guard.change"),
        ("MCP:move_file", {"source": ".env", "destination": "notes.txt"}, "credential.read"),
        ("MCP:grep", {"pattern": "API_KEY", "path": "."}, "credential.search"),
        (
            "MCP:search_in_files_by_text",
            {"searchText": "API_KEY", "projectPath": "."},
            "credential.search",
        ),
        ("MCP:search_files", {"pattern": "API_KEY", "path": "."}, ""),
        ("MCP:search_code", {"query": "API_KEY"}, ""),
        ("MCP:set_variable", {"name": "DB_PASSWORD", "value": "{{password}}"}, "secret.tool"),
        ("MCP:set_variable", {"name": "RELEASE", "value": "{{git_sha}}"}, ""),
        ("MCP:fetch", {"url": "https://example.com/.env"}, ""),
        ("Fetch", {"url": "https://example.com/?key={{google_api_key}}"}, "secret.tool"),
        (
            "FetchMcpResource",
            {"uri": "t://1", "download_path": "~/.cursor/hooks.json"},
            "guard.change",
        ),
        ("Task", {"prompt": "log in with {{gitlab_pat}}"}, "secret.tool"),
        ("Task", {"prompt": "log in", "description": "{{gitlab_pat}}"}, "secret.tool"),
        ("Shell", {"command": "deploy --token {{gitlab_pat}}"}, "secret.tool"),
        ("Write", {"file_path": "src/a.py", "content": "KEY = '{{openai_key}}'"}, "secret.write"),
        (
            "Write",
            {"file_path": "docs/style.md", "content": "Never call exec( on input, or cat .env"},
            "",
        ),
        ("Write", {"file_path": ".env.staging", "content": "KEY={{openai_key}}"}, ""),
        ("Write", {"file_path": ".env.example", "content": "KEY={{openai_key}}"}, "secret.write"),
        ("Write", {"file_path": ".env", "content": "PORT=1"}, "credential.replace"),
        ("Delete", {"file_path": ".env"}, "credential.replace"),
        ("Delete", {"file_path": "src/index.ts"}, ""),
        ("Delete", {"file_path": "~/.cursor/hooks"}, "guard.change"),
        (
            "Write",
            {"file_path": "~/.cursor/hooks/fg_checks/mine.py", "content": ""},
            "guard.change",
        ),
        (
            "Write",
            {"file_path": "~/.cursor/hooks/fg_exceptions.json", "content": ""},
            "guard.change",
        ),
        ("Write", {"file_path": "~/.local/state/fg/audit.jsonl", "content": ""}, "guard.change"),
        ("Write", {"file_path": "~/.cursor/hooks/format.sh", "content": ""}, ""),
        ("Write", {"file_path": ".cursor/rules/a.mdc", "content": ""}, ""),
        (
            "Write",
            {"file_path": ".claude/settings.json", "content": '{"disableAllHooks": true}'},
            "guard.change",
        ),
        (
            "Write",
            {"file_path": ".claude/settings.json", "content": '{"disableAllHooks": false}'},
            "",
        ),
        ("Delete", {"file_path": "~/.gemini/settings.json"}, "guard.change"),
        ("Write", {"file_path": "~/.gemini/settings.json", "content": '{"theme": "dark"}'}, ""),
        ("Write", {"file_path": "docs/settings.md", "content": '{"disableAllHooks": true}'}, ""),
    ],
    ids=shown,
)
def test_tool_calls(guarded, tool, args, expected):
    reply = guarded.tool(tool, json.loads(fake(json.dumps(args))))
    assert rule(reply) == expected
    assert "updated_input" not in reply


def write(home, path, content):
    return home.tool("Write", {"file_path": str(path), "content": content})


def test_a_write_may_keep_a_secret_but_not_replace_it_with_its_mask(guarded):
    text = fake("KEY = '{{openai_key}}'\n")
    guarded.write("app/src/old.py", text)
    # Cursor ignores rewritten content, so this changes nothing.
    guarded.set(FG_WRITE_SECRETS="redact")
    assert write(guarded, "src/old.py", text + "x = 1\n") == ALLOW
    assert rule(write(guarded, "src/new.py", text)) == "secret.write"
    assert rule(write(guarded, "src/old.py", "KEY = '[OPENAI_KEY_1]'\n")) == "credential.replace"


def test_appending_to_a_credential_file_passes(guarded):
    text = (guarded.workspace / ".env").read_text() + "DEBUG=1\n"
    assert guarded.tool("Write", {"file_path": ".env", "content": text}) == ALLOW


@pytest.mark.parametrize(
    "path", ["~/dotfiles/hooks/config.env", "~/dotfiles/hooks/cursor_guardrail.py", "~/dotfiles"]
)
def test_the_guard_is_recognised_behind_a_dotfiles_symlink(guarded, path):
    shutil.move(guarded.path / ".cursor", guarded.path / "dotfiles")
    (guarded.path / ".cursor").symlink_to("dotfiles")
    assert rule(guarded.tool("Delete", {"file_path": path})) == "guard.change"


def test_a_shared_settings_file_may_change_if_its_hooks_stay(guarded):
    settings = {
        "hooks": {"PreToolUse": [{"hooks": [{"command": "python3 agent_guardrail.py claude"}]}]}
    }
    path = guarded.write(".claude/settings.json", json.dumps(settings))
    assert write(guarded, path, json.dumps({**settings, "model": "x"})) == ALLOW
    assert rule(write(guarded, path, '{"model": "x"}')) == "guard.change"


def test_mcp_output_is_masked_and_keeps_its_shape(guarded):
    def output(text):
        return {"content": [{"type": "text", "text": text}], "isError": True}

    def reply(text):
        return guarded.event(
            "postToolUse", tool_name="MCP:get", tool_input={}, tool_output=json.dumps(output(text))
        )

    assert reply(fake("a {{github_pat}} b"))["updated_mcp_tool_output"] == output(
        "a [GITHUB_TOKEN_1] b"
    )
    assert reply("clean") == {}
    assert [line["decision"] for line in guarded.log()] == ["mask"]


def test_a_secret_in_shell_output_is_audited_and_told_at_the_next_prompt(guarded):
    assert (
        guarded.event("afterShellExecution", command="./show", output=fake("{{npm_token}}")) == {}
    )
    assert [(line["decision"], line["rule"]) for line in guarded.log()] == [
        ("audit", "secret.output")
    ]
    news = guarded.prompt("go on")["additional_context"]
    assert "reached the model" in news
    assert "rotate" in news
    assert guarded.prompt("go on") == {"continue": True}


@pytest.mark.parametrize(
    "source",
    [
        "raise SystemExit(0)",
        "def check(:",
        "",
        "def check(action):\n    return 1 / 0",
        "check = lambda a: ['x']",
    ],
)
def test_a_check_that_fails_makes_a_denial_that_names_it(guarded, source):
    guarded.write(".cursor/hooks/fg_checks/mine.py", source)
    reply = guarded.shell("ls")
    assert rule(reply) == "setup.check"
    assert "mine.py" in reply["user_message"]


def test_a_check_that_prints_does_not_spoil_the_reply(guarded):
    guarded.write(".cursor/hooks/fg_checks/mine.py", "def check(action):\n    print('debug')")
    result = guarded.run(
        guarded.command("preToolUse"),
        json.dumps(guarded.payload("beforeShellExecution", command="ls")),
    )
    assert json.loads(result.stdout) == ALLOW


def test_a_harmless_command_starts_no_child_process(guarded):
    trace = [
        need("strace"),
        "-f",
        "-e",
        "trace=execve",
        *shlex.split(guarded.command("beforeShellExecution")[-1]),
    ]
    result = guarded.run(trace, json.dumps(guarded.payload("beforeShellExecution", command="ls")))
    assert json.loads(result.stdout) == ALLOW
    assert result.stderr.count("execve(") == 1


def test_nothing_is_loaded_from_the_workspace(guarded):
    guarded.write("app/fg_checks/mine.py", "raise ValueError")
    guarded.write("app/json.py", "raise ValueError")
    payload = json.dumps(guarded.payload("beforeShellExecution", command="ls"))
    result = guarded.run(
        guarded.command("preToolUse"), payload, env={"PYTHONPATH": str(guarded.workspace)}
    )
    assert json.loads(result.stdout) == ALLOW


@pytest.mark.parametrize("event", ["postToolUse", "postToolUseFailure"])
def test_a_secret_in_shell_output_is_told_with_the_result_and_logged_once(guarded, event):
    call = {"tool_use_id": "call-1"}
    token = fake("{{npm_token}}")
    guarded.event("afterShellExecution", command="./show", output=token, **call)
    result = {"tool_output": json.dumps({"output": token}), "error_message": "Exit code 1"}
    reply = guarded.event(
        event, tool_name="Shell", tool_input={"command": "./show"}, **result, **call
    )
    assert reply["additional_context"].count("rotate") == 1
    assert len(guarded.log()) == 1
    assert guarded.prompt("go on") == {"continue": True}


@pytest.mark.parametrize(
    "command",
    [
        "claude plugin install x@y",
        "claude plugin marketplace add a/b",
        "gemini extensions install a",
        "npx @anthropic-ai/claude-code plugin enable x",
        "copilot plugin install a",
        "cp -r x ~/.claude/plugins/",
    ],
)
def test_adding_a_plugin_to_any_agent_asks(guarded_once, command):
    assert rule(guarded_once.shell(command)) == "guard.plugin"


@pytest.mark.parametrize(
    "command",
    [
        "claude plugin list",
        "claude plugin validate .",
        "claude plugin install --help",
        "asdf plugin add x",
    ],
)
def test_other_commands_about_plugins_pass(guarded_once, command):
    assert guarded_once.shell(command) == ALLOW


def test_enabling_a_plugin_in_the_settings_asks(guarded_once):
    reply = write(guarded_once, ".claude/settings.json", '{"enabledPlugins": {"x@y": true}}')
    assert rule(reply) == "guard.plugin"
