"""What fg knows of each host: its files, its entries, and why an installed hook might not run."""

import json
import re

import pytest

from fg_hosts.catalogue import HOSTS
from fg_hosts.configs import parse
from fg_hosts.probes import KINDS, Output, Probe
from support import hostkit
from support.clients import CLIENTS, drive, shell
from support.homes import cases, fake
from support.hostkit import FILES, each_host
from support.installing import trust_codex

TOKEN = fake("{{github_pat}}")
SAMPLES = {case["name"]: case for case in cases("configs.jsonl")}
shared, agent = hostkit.shared, hostkit.agent  # fixtures


@pytest.mark.parametrize(
    "name, platform, expected",
    [
        ("cursor", "darwin", "Library/Application Support/Cursor/hooks.json"),
        ("claude", "linux", "etc/claude-code/managed-settings.json"),
        ("claude", "win32", "Program Files/ClaudeCode/managed-settings.json"),
        ("gemini", "win32", "ProgramData/gemini-cli/settings.json"),
        ("copilot", "darwin", "etc/github-copilot/policy.d/fg.json"),
    ],
)
def test_managed_files_lie_below_the_staging_root(tmp_path, name, platform, expected):
    assert HOSTS[name].file("system", str(tmp_path), platform) == str(tmp_path / expected)


@pytest.mark.parametrize(
    "name, variable, below",
    [
        ("claude", "CLAUDE_CONFIG_DIR", "settings.json"),
        ("codex", "CODEX_HOME", "hooks.json"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("copilot", "COPILOT_HOME", "hooks/fg.json"),
        ("windsurf", "FIRERAVEN_INSTALL_DIR", "hooks.json"),
        ("devin", "FIRERAVEN_DEVIN_INSTALL_DIR", "config.json"),
    ],
)
def test_variables_move_a_users_file(monkeypatch, tmp_path, name, variable, below):
    monkeypatch.setenv(variable, str(tmp_path))
    assert HOSTS[name].file() == str(tmp_path / below)


def test_entries_use_each_hosts_unit_and_fail_closed_key():
    handlers = {name: host.handler(host.gates[1], "run") for name, host in HOSTS.items()}
    assert handlers["gemini"]["timeout"] == 600_000 and handlers["copilot"]["timeoutSec"] == 600
    assert handlers["claude"]["onFailure"] == handlers["codex"]["onFailure"] == "block"
    assert handlers["cursor"]["failClosed"]
    assert "failClosed" not in HOSTS["cursor"].handler("afterFileEdit", "run")
    tools = ["Shell", "Read", "ReadLints", "WriteShellStdin", "MCP:Read"]
    assert [tool for tool in tools if re.search(handlers["cursor"]["matcher"], tool)] == tools[2:]


@pytest.mark.parametrize(
    "event, seen", [("postToolUse", ["MCP:query", "Shell"]), ("postToolUseFailure", ["Shell"])]
)
def test_cursors_after_events_are_registered_for_shell_commands(home, event, seen):
    (entry,) = json.loads(home.install().hooks_json.read_text())["hooks"][event]
    tools = ["MCP:query", "Shell", "WriteShellStdin", "ShellX", "Read"]
    assert [tool for tool in tools if re.search(entry["matcher"], tool)] == seen


def is_dropped(case):
    why = case["why"]
    return case["expect"] == "refuse" or "may not load" in why or "Cursor drops" in why


def is_loaded(case):
    has_version = '"version": 1' in case["text"]
    return has_version and not is_dropped(case) and case["name"] != "last-entry-commented-out"


@pytest.mark.parametrize("name", [name for name, case in SAMPLES.items() if is_dropped(case)])
def test_cursor_drops_a_sample_file(name):
    assert parse(HOSTS["cursor"], SAMPLES[name]["text"]).faults


@pytest.mark.parametrize("name", [name for name, case in SAMPLES.items() if is_loaded(case)])
def test_cursor_loads_a_sample_file(name):
    assert not parse(HOSTS["cursor"], SAMPLES[name]["text"]).faults


@pytest.mark.parametrize(
    "text, mendable",
    [
        pytest.param('\ufeff{"version": 1, "hooks": {}}', True, id="byte order mark"),
        pytest.param('{"version": 1, "hooks": {},}', True, id="trailing comma"),
        pytest.param('{"version": 1, "hooks": {"BOM": []}}', False, id="unknown event"),
    ],
)
def test_a_fault_says_whether_install_mends_it(text, mendable):
    (fault,) = parse(HOSTS["cursor"], text).faults
    assert fault.mendable is mendable


@pytest.mark.parametrize(
    "entry, valid",
    [
        ({"matcher": r"(?<n>a)(?<=b+)\p[^]*"}, True),
        ({"matcher": "*", "loop_limit": None, "mine": 1}, True),
        ({"matcher": "(?i)x"}, False),
        ({"matcher": "(a"}, False),
        ({"timeout": "5"}, False),
        ({"failClosed": 1}, False),
        ({"type": "http"}, False),
    ],
)
def test_one_bad_entry_voids_cursors_file(entry, valid):
    text = json.dumps({"version": 1, "hooks": {"stop": [{"command": "x", **entry}]}})
    assert bool(parse(HOSTS["cursor"], text).faults) is not valid


def probed(agent, kind, text, path):
    host = HOSTS[agent.host]
    event = host.probe(Probe(kind, "fg-probe-1", agent.cwd, text, path))
    reply = agent.send(event.name, event.payload)
    return host.outcome(Output(reply.out, reply.err, reply.code)).verdict


@each_host
@pytest.mark.parametrize("kind", KINDS)
def test_probes_reach_each_guard(agent, kind):
    logged = agent.home.log()
    stopped = "mask" if (agent.host, kind) == ("copilot", "prompt") else "deny"
    path = ".env" if kind == "read" else "a.txt"
    assert probed(agent, kind, "ls", "notes.txt") == "pass"
    assert probed(agent, kind, TOKEN, path) == stopped
    assert agent.home.log() == logged


@pytest.mark.parametrize("name", HOSTS)
def test_a_missing_script_is_no_denial(name):
    assert HOSTS[name].outcome(Output("", "python3: can't open file", 2)).verdict == "error"


def doctor(home):
    result = home.fg("doctor")
    return result.returncode, result.stdout + result.stderr


def marks(home, host, **options):
    """Does a forbidden command run on the real client?"""
    drive(home, host, calls=[shell(host, f"echo {TOKEN} > marker")], **options)
    ran = (home.workspace / "marker").exists()
    (home.workspace / "marker").unlink(missing_ok=True)
    return ran


def test_doctor_agrees_with_the_real_codex_on_trust(home):
    home.furnish().install("--agent", "codex")
    code, text = doctor(home)
    assert code == 1 and "/hooks" in text and not (home.path / ".codex/config.toml").exists()
    assert marks(home, "codex", trust=False)
    trust_codex(home)
    home.install("--agent", "codex")
    assert doctor(home)[0] == 0 and not marks(home, "codex", trust=False)
    file = home.path / FILES["codex"]
    file.write_text(file.read_text().replace(": 600", ": 590"))
    assert doctor(home)[0] == 1 and marks(home, "codex", trust=False)


@pytest.mark.parametrize(
    "host, file, switch",
    [
        ("claude", "app/.claude/settings.local.json", '{"disableAllHooks": true}'),
        ("codex", ".codex/config.toml", "[features]\nhooks = false # for now\n"),
        ("gemini", "app/.gemini/settings.json", '{"hooksConfig": {"enabled": false}} // for now'),
        ("gemini", "app/.gemini/settings.json", '{"hooksConfig": {"disabled": ["fg"]}}'),
        ("copilot", "app/.github/copilot/settings.json", '{"disableAllHooks": true}'),
    ],
)
def test_doctor_names_each_switch_that_turns_the_real_client_off(home, host, file, switch):
    path = home.furnish().install("--agent", host).write(file, switch)
    code, text = doctor(home)
    assert code == 1 and str(path) in text
    assert marks(home, host, flags=["--trust-folder"] if host == "copilot" else [])


def test_doctor_names_geminis_untrusted_folders(home):
    home.install("--agent", "gemini")
    code, text = doctor(home)
    assert code == 0 and "not trusted yet" in text
    rules = {str(home.path): "TRUST_FOLDER"}
    home.write(".gemini/trustedFolders.json", json.dumps(rules))
    assert "untrusted" not in doctor(home)[1]
    home.write(
        ".gemini/trustedFolders.json", json.dumps({**rules, str(home.workspace): "DO_NOT_TRUST"})
    )
    code, text = doctor(home)
    assert code == 1 and f"untrusted folder {home.workspace}" in text


@pytest.mark.parametrize("host", CLIENTS)
def test_the_real_client_loads_a_system_install_with_no_trust_step(home, host, tmp_path_factory):
    stage = tmp_path_factory.mktemp("stage")  # Outside the test's own folder, it stays root's.
    home.furnish().install("--agent", host, "--system", "--root", stage)
    assert not marks(home, host, trust=False, etc=stage / "etc")
    assert [line["decision"] for line in home.log()] == ["allow", "deny"]
