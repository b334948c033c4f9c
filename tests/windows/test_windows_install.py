"""Install, doctor and uninstall under Wine. Their probes go through a stand-in for PowerShell."""

import json
import shlex
import shutil

from support.homes import need
from support.installing import said
from support.wine import PYTHON, SPACED_PYTHON, Profile, rule_of, under_wine

pytestmark = under_wine


def test_install_proves_the_guard_in_a_profile_with_spaces_and_accents(profile):
    words = profile.installing.stdout
    assert profile.installing.stderr == ""
    assert f"Wrote {profile.spelled(profile.hooks_json)}." in words
    assert "run `ls`: allowed" in words and "read .env: denied (credential.read)" in words
    assert profile.registered() == "py -3 hooks/cursor_guardrail.py"
    assert said(profile.run(["cmd", "/c", "fg-hooks", "version"])).startswith("fg-hooks ")


def test_a_named_python_is_used_proved_kept_and_removed(prefix):
    home = Profile(prefix, "Renée O'Neil")
    theirs = b'{\r\n  "version": 1,\r\n  "hooks": {"stop": [{"command": "notify.exe"}]}\r\n}\r\n'
    home.write(".cursor/hooks.json", theirs)
    assert "denied (credential.read)" in said(
        home.fg("install", "--local", "--python", SPACED_PYTHON)
    )
    named = "& 'C:/Program Files/Zoë''s $Python/python.exe' -I -S "
    assert home.registered() == named + "hooks/fg_start.py hooks/cursor_guardrail.py"

    installed = home.hooks_json.read_bytes()
    said(home.fg("install"))
    assert home.hooks_json.read_bytes() == installed
    assert "Found no problem." in said(home.fg("doctor"))

    refusal = said(home.fg("install", "--agent", "claude", "--python", SPACED_PYTHON), 1)
    assert "no way to quote" in refusal and not (home.path / ".claude").exists()

    said(home.fg("uninstall"))
    assert home.hooks_json.read_bytes() == theirs
    assert [path.name for path in home.hooks.iterdir()] == ["config.env"]
    assert not (home.path / ".local/bin/fg-hooks.cmd").exists()


def test_another_host_is_installed_and_the_installed_command_removes_itself(prefix):
    home = Profile(prefix, "José Núñez")
    words = said(home.fg("install", "--local", "--agent", "claude", "--python", PYTHON))
    assert "denied (credential.read)" in words
    settings = home.path / ".claude/settings.json"
    handler = json.loads(settings.read_text())["hooks"]["PreToolUse"][0]["hooks"][0]
    script = "C:/users/José Núñez/.claude/hooks/agent_guardrail.py"
    assert handler["command"].startswith(f'C:/Python/python.exe -I -S "{script}" claude')

    said(home.run(["cmd", "/c", "fg-hooks", "uninstall"]))
    assert not settings.exists() and not (home.path / ".local/share/fg").exists()


def test_a_project_that_was_guarded_on_linux_guards_a_teammate(prefix, home):
    teammate = Profile(prefix, "Inès Côté")
    said(home.run([need("git"), "init", "-q"]))
    home.install("--project")
    shutil.copytree(home.workspace, teammate.workspace, dirs_exist_ok=True)
    hooks = json.loads((teammate.workspace / ".cursor/hooks.json").read_text())["hooks"]
    arguments = shlex.split(hooks["beforeShellExecution"][0]["command"])[1:]
    for command, rule in ((r"type .\.env", "credential.read"), ("dir", "")):
        event = json.dumps(teammate.payload("beforeShellExecution", command=command, cwd=""))
        assert rule_of(json.loads(teammate.run([PYTHON, *arguments], event).stdout)) == rule
