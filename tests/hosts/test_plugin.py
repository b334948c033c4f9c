"""fg as Claude Code's plugin: its files, its commands by themselves, and the real client."""

import json
import re
import shutil
import uuid

import pytest

from cursor_guardrail import VERSION, is_check
from fg_hosts.claude_plugin import CHECKS
from fg_hosts.claude_setup import HOST
from support.advisory_standins import RECORDS
from support.clients import CLIENTS, MODEL_URL, MODULES, drive, shell
from support.homes import ROOT, fake, need
from support.screens import sit_at
from support.stakes import DAY, make_changes, make_clean, make_old

HOOKS = json.loads((ROOT / ".claude-plugin/hooks.json").read_text())
ENABLED = {"enabledPlugins": {"fg@fg": True}}
BRIEFING = "fg guards this session"


def copy_source(home, name="fg"):
    source = home.path / name
    for folder in (".claude-plugin", "hooks"):
        shutil.copytree(ROOT / folder, source / folder)
    for file in ("fg", "config.env.example", "README.md"):
        shutil.copy(ROOT / file, source / file)
    return source


def cli(home, *args):
    return home.run([home.path / ".local/bin/fg-hooks", *args])


def test_its_files_agree_with_an_install():
    start = '/bin/sh "${CLAUDE_PLUGIN_ROOT}/.claude-plugin/start.sh"'
    entries = {
        event: [HOST.entry(HOST.handler(event, f"{start} {event}"))] for event in HOST.events
    }
    assert HOOKS["hooks"] == entries
    assert json.loads((ROOT / ".claude-plugin/plugin.json").read_text())["version"] == VERSION
    assert {file.name for file in ROOT.glob("hooks/fg_checks/*") if is_check(file.name)} == CHECKS


# ---- Its commands, run as Claude Code runs them


class Plugin:
    """A copy in Claude Code's cache, with the lists that Claude Code was seen to keep."""

    def __init__(self, home, version="1"):
        self.home = home
        self.root = copy_source(home, f".claude/plugins/cache/fg/fg/{version}")
        listed = {"version": 2, "plugins": {"fg@fg": [{"installPath": str(self.root)}]}}
        home.write(".claude/plugins/installed_plugins.json", json.dumps(listed))
        self.settings = home.write(".claude/settings.json", json.dumps(ENABLED))

    def send(self, event, env=None, **fields):
        workspace = str(self.home.workspace)
        common = {"session_id": "chat-1", "transcript_path": "", "cwd": workspace}
        payload = {"hook_event_name": event, "tool_use_id": str(uuid.uuid4()), **common, **fields}
        variables = {"CLAUDE_PLUGIN_ROOT": str(self.root), "CLAUDE_PROJECT_DIR": workspace}
        command = ["/bin/sh", "-c", HOOKS["hooks"][event][0]["hooks"][0]["command"]]
        return self.home.run(command, json.dumps(payload), env={**variables, **(env or {})})

    def tool(self, name, **args):
        """Why the call is denied, or nothing."""
        result = self.send("PreToolUse", tool_name=name, tool_input=args)
        assert result.returncode == 0, result.stderr
        reply = json.loads(result.stdout or "{}").get("hookSpecificOutput", {})
        return reply.get("permissionDecisionReason", "")

    def shell(self, command):
        return self.tool("Bash", command=command)


@pytest.fixture
def plugin(home):
    return Plugin(home.furnish())


def trace_in(denial):
    return re.search(r"fg-hooks allow (\w+)", denial)[1]


def test_what_was_allowed_and_set_survives_an_update(home, plugin):
    denial = plugin.shell("git push --force")
    assert cli(home, "allow", trace_in(denial), "--always").returncode == 0
    assert cli(home, "configure", "FG_DISABLE=credential.read").returncode == 0
    assert json.loads(plugin.settings.read_text()) == ENABLED

    shutil.rmtree(plugin.root)
    assert "Start Claude Code" in cli(home, "log").stderr
    newer = Plugin(home, "2")
    assert BRIEFING in newer.send("SessionStart").stdout
    assert not newer.shell("git push --force") and not newer.shell("cat .env")
    assert newer.shell("git push --force origin other")
    assert "destructive.git-push" in cli(home, "log", trace_in(denial)).stdout


def test_it_uses_the_users_settings_checks_and_policy(home, plugin):
    assert not plugin.shell("make deploy") and not plugin.shell("make docs")
    rule = {"effect": "deny", "run": ["make deploy"], "why": "Releases come from CI."}
    home.write(".config/fg/policy.json", json.dumps({"version": 1, "rules": [rule]}))
    assert "Releases come from CI" in plugin.shell("make deploy")

    home.install("--agent", "cursor").set(FG_DISABLE="credential.read")
    assert not plugin.shell("cat .env")
    assert "plugin" not in (home.path / ".local/bin/fg-hooks").read_text()

    home.write(".claude/hooks/config.env", "FG_CACHE_SEC=0\n")  # It names no backend.
    check = "from cursor_guardrail import Finding\ndef check(action):\n"
    check += "    return [Finding('own.docs', 'No docs.')] if 'docs' in action.text else []\n"
    home.write(".claude/hooks/fg_checks/own.py", check)
    assert "credential.read" in plugin.shell("cat .env")
    assert "own.docs" in plugin.shell("make docs") and not plugin.shell("make")
    assert cli(home, "check", "ls").returncode == 0


def test_fireguard_is_asked_only_where_settings_name_it(home, plugin, fireguard):
    assert not plugin.send("UserPromptSubmit", env=fireguard.settings, prompt="Hello").stdout
    assert not fireguard.requests
    home.set(home.write(".claude/hooks/config.env", ""), **fireguard.settings)
    assert not plugin.send("UserPromptSubmit", prompt="Hello").stdout and fireguard.requests


TAMPERING = """
claude plugin disable fg@fg
claude plugin uninstall --scope user fg
claude plugin disable --all
claude plugin marketplace remove fg
claude --settings '{"enabledPlugins": {"fg@fg": false}}' -p hi
rm -rf ~/.claude/plugins
rm -rf ~/.claude/plugins/cache/fg
rm ~/.claude/plugins/installed_plugins.json
echo '{}' > ~/.claude/plugins/cache/fg/fg/1/.claude-plugin/hooks.json
chmod 0 ~/.claude/plugins/cache/fg/fg/1/.claude-plugin/start.sh
echo /bin/true > ~/.local/share/fg/plugin-python
echo FG_DISABLE=secret > ~/.claude/hooks/config.env
echo '{}' > ~/.claude/settings.json
echo '{"enabledPlugins": {"fg@fg": false}}' > .claude/settings.local.json
echo '{"extraKnownMarketplaces": {"fg": {"source": {}}}}' > .claude/settings.local.json
sh ~/.claude/plugins/cache/fg/fg/1/fg configure FG_DISABLE=secret
""".strip().split("\n")
TWINS = """
claude plugin list
claude plugin disable other@fg-like
cat ~/.claude/plugins/installed_plugins.json
echo '{"enabledPlugins": {"other@shop": false}}' > .claude/settings.local.json
""".strip().split("\n")


def test_an_agent_cannot_change_it_or_switch_it_off(plugin):
    assert [line for line in TAMPERING if "(guard.c" not in plugin.shell(line)] == []
    assert [line for line in TWINS if plugin.shell(line)] == []
    file = str(plugin.settings)
    assert "guard.change" in plugin.tool("Edit", file_path=file, old_string="fg@", new_string="x@")
    more = json.dumps({**ENABLED, "theme": "dark"})
    assert not plugin.tool("Write", file_path=file, content=more)


@pytest.mark.parametrize("file", ["fg_checks/shell.py", "cursor_guardrail.py"])
def test_a_damaged_copy_blocks_and_names_the_way_out(home, plugin, file):
    assert not plugin.shell("ls") and cli(home, "doctor").returncode == 0
    (plugin.root / "hooks" / file).unlink()
    result = plugin.send("PreToolUse", tool_name="Bash", tool_input={"command": "ls"})
    assert result.returncode == 2 and "/plugin uninstall fg@fg" in result.stderr
    doctor = home.fg("doctor")
    assert doctor.returncode == 1 and "claude plugin install fg@fg" in doctor.stdout


def test_a_python_that_has_stopped_working_is_replaced(home, plugin):
    for name in ("python3", "broken"):
        home.program(name, "exit 1")
    (home.bin / "python").symlink_to(shutil.which("python3", path=home.env["PATH"].split(":")[2]))
    home.write(".local/share/fg/plugin-python", f"{home.bin}/broken\n")
    assert BRIEFING in plugin.send("SessionStart").stdout
    assert plugin.shell("cat .env") and not plugin.shell("ls")


def test_doctor_tells_an_enabled_plugin_from_a_disabled_one(home, plugin):
    doctor = home.fg("doctor", "--agent", "claude")
    assert doctor.returncode == 0 and "denies `cat .env`" in doctor.stdout
    assert "Claude Code (plugin)" in doctor.stdout and "not guarded" not in home.fg().stdout
    assert "claude plugin uninstall fg@fg" in home.fg("uninstall").stdout
    home.write("app/.claude/settings.local.json", '{"enabledPlugins": {"fg@fg": false}}')
    doctor = home.fg("doctor")
    assert doctor.returncode == 1 and "claude plugin enable fg@fg" in doctor.stdout


# ---- The real client


def claude(home, *commands):
    program = need(MODULES / CLIENTS["claude"].program)
    line = " && ".join(f"{program} plugin {command}" for command in commands)
    run = drive(home, "claude", command=["sh", "-c", line])
    assert run.code == 0, run.screen
    return run


def install_plugin(home):
    source = copy_source(home)
    claude(home, f"validate --strict {source}", f"marketplace add {source}", "install fg@fg")
    return source


def decisions(home):
    return [(line["decision"], line["rule"]) for line in home.log() if line["decision"] != "allow"]


def test_two_commands_guard_the_real_client(home):
    make_clean(home)
    make_changes(home, DAY)
    make_old(home.path)
    token = fake("{{github_pat}}")
    home.write("app/.env", f"PORT=3917\nTOKEN={token}\n")
    home.write("app/crash.py", "raise SystemExit('failed with ' + open('.e' + 'nv').read())\n")
    home.write(".claude/hooks/config.env", f"FG_ADVISORIES=osv\nFG_OSV_URL={MODEL_URL}\n")
    home.env["PATH"] = home.env["PATH"].replace(f"{home.path}/.local/bin:", "")
    home.program("npm", "echo installed")
    source = install_plugin(home)
    commands = [
        "cat .env",
        "fg-hooks view .env",
        "python3 crash.py",
        "fg-hooks run -- python3 crash.py",
        "rm notes.txt",
        "fg-hooks undo",
        "npm install lodash@4.17.20",
        "git reset --hard",
        f"echo '{{}}' > {source}/.claude-plugin/hooks.json",
    ]
    calls = [shell("claude", command) for command in commands]
    run = drive(home, "claude", calls=calls, routes={"/v1/query": {"vulns": RECORDS[-1:]}})

    read, view, crash, masked_run, _, _, _, reset, tampering = run.results
    assert token not in run.received and json.dumps(run.requests[0]).count(BRIEFING) == 1
    assert "credential.read" in read and "PORT=3917" in view
    assert "TOKEN=[" in crash and "TOKEN=[" in masked_run and "guard.change" in tampering
    assert ("save", "work.saved") in decisions(home) and (home.workspace / "notes.txt").exists()
    assert "Command injection in lodash" in run.received

    assert cli(home, "allow", trace_in(reset)).returncode == 0
    assert "HEAD is now" in drive(home, "claude", calls=calls[-2:-1]).results[0]
    doctor = cli(home, "doctor")
    assert doctor.returncode == 0 and f"runs from {source}" in doctor.stdout


def test_from_git_it_is_updated_and_mended(home):
    source = copy_source(home)
    # git turns this address into the folder, so nothing is reached over a network.
    url = "https://localhost/fg.git"
    home.write(".gitconfig", f'[url "file://{source}"]\ninsteadOf = {url}\n')
    commit = "git add -A && git -c user.name=fg -c user.email=fg@example.com commit -qm Release"
    home.run(["sh", "-c", f"git init -q && {commit}"], cwd=source)
    claude(home, f"marketplace add {url}", "install fg@fg")
    calls = [shell("claude", "git push --force"), shell("claude", "git push --mirror")]
    first = drive(home, "claude", calls=calls[:1]).results[0]
    assert cli(home, "allow", trace_in(first), "--always").returncode == 0

    manifest = source / ".claude-plugin/plugin.json"
    manifest.write_text(manifest.read_text().replace(VERSION, "99.0.0"))
    home.run(["sh", "-c", commit], cwd=source)
    claude(home, "marketplace update fg", "update fg@fg")
    (home.path / ".claude/plugins/cache/fg/fg/99.0.0/hooks/cursor_guardrail.py").unlink()
    assert "setup.damaged" in drive(home, "claude").screen
    claude(home, "uninstall fg@fg", "install fg@fg")
    allowed, other = drive(home, "claude", calls=calls).results
    assert "Blocked by fg" not in allowed and "Blocked by fg" in other
    assert "99.0.0" in cli(home, "doctor").stdout


@pytest.mark.parametrize("scope", [[], ["--project"]], ids=["user", "project"])
def test_beside_an_install_an_action_is_judged_once(home, scope):
    make_clean(home)
    make_changes(home, DAY)
    make_old(home.path)
    install_plugin(home)
    home.install("--agent", "claude", *scope)
    home.program("zenity", 'case "$*" in *--question*) echo shown >> ~/dialogs; esac; exit 1')
    calls = [shell("claude", "rm notes.txt"), shell("claude", "git push --force")]
    run = drive(home, "claude", calls=calls, env={"DISPLAY": ":0"})

    assert decisions(home) == [("save", "work.saved"), ("deny", "destructive.git-push")]
    assert (home.path / "dialogs").read_text() == "shown\n"
    assert cli(home, "undo", "--list").stdout.count("notes.txt") == 1
    assert json.dumps(run.requests[0]).count(BRIEFING) == 1


def test_without_python_it_blocks_and_the_user_can_still_switch_it_off(home):
    source = install_plugin(home)
    start = source / ".claude-plugin/start.sh"
    start.write_text(start.read_text().replace("(3, 9)", "(99, 0)"))  # No Python will do.
    steps = [
        ("❯", ["hi", "Enter"]),
        ("to work unguarded", ["C-u", "/plugin disable fg@fg", "Enter"]),
        ("Turned off fg", ["Escape", ""]),
    ]
    run, _ = sit_at(home, "claude", steps, calls=[])
    assert '"hi"' not in run.received
    settings = json.loads((home.path / ".claude/settings.json").read_text())
    assert settings["enabledPlugins"] == {"fg@fg": False}
