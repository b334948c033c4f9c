"""A user's install: what it writes, what it leaves alone, and what it says."""

import json
import shlex
import shutil
import stat
from fnmatch import fnmatchcase

import pytest

from fg_cli import commands
from fg_cli.places import Install
from fg_hosts.catalogue import HOSTS
from support.homes import PYTHON, ROOT, Home, denied, fake
from support.installing import (
    FILES,
    KEY,
    PROJECT,
    answer,
    on_terminal,
    own,
    parsed,
    release,
    said,
    text,
    tree,
)

SECRET = fake("{{fireguard_key}}")


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_install_shows_both_answers_and_uninstall_keeps_only_settings_and_log(home):
    output = said(home.fg("install", "--agent", "cursor", "--local"))
    assert "`ls`: allowed\n" in output and ".env: denied (credential.read)\n" in output
    assert "{" not in output and "fg-probe" not in output and "Replaced" not in output
    assert text(home.hooks_json)[0] == "{" and mode(home.config) == 0o600
    assert own(home.hooks_json)[0]["timeout"] > 15 + 60
    assert denied(home.shell("cat .env")) and not denied(home.shell("ls"))
    output = said(home.run(["fg-hooks", "uninstall"]))
    assert str(home.config) in output and str(home.state) in output
    assert list(tree(home.path)) == [".cursor/hooks/config.env"] and len(home.log()) == 2
    assert "no hook was removed" in said(home.fg("uninstall"))


@pytest.mark.parametrize("name", ["two words", 'it\'s "$HOME" `id` \u00e9\U0001f512', "*star;&(x)"])
def test_the_command_works_in_any_home(tmp_path, name):
    home = Home(tmp_path / name).install("--agent", "cursor,gemini")
    assert "credential.read" in answer(home, own(home.hooks_json)[0]["command"])["user_message"]
    assert "$HOME" not in text(home.path / FILES["gemini"])
    said(home.run(["fg-hooks", "doctor", "--agent", "cursor"]))


def test_a_symlink_and_a_mode_stay(home):
    target = home.write("dot/hooks.json", "{}\n")
    target.chmod(0o640)
    home.hooks_json.parent.mkdir()
    home.hooks_json.symlink_to("../dot/hooks.json")
    home.install()
    assert home.hooks_json.is_symlink() and own(target) and mode(target) == 0o640
    said(home.fg("uninstall"))
    assert home.hooks_json.is_symlink()
    assert tree(target.parent) == {"hooks.json": (b"{}\n", 0o100640)}


def test_neither_a_shim_nor_the_installers_environment_is_registered(home, tmp_path):
    home.program("python3", f'exec {PYTHON} "$@"')
    home.run([PYTHON, "-m", "venv", "--without-pip", tmp_path / "venv"])
    source = release(tmp_path / "source")
    for flags in (
        [],
        ["--python", home.bin / "python3"],
        ["--python", tmp_path / "venv/bin/python"],
    ):
        said(home.run([tmp_path / "venv/bin/python", source / "fg", "install", "--local", *flags]))
        assert not shlex.split(own(home.hooks_json)[0]["command"])[0].startswith(str(tmp_path))
    shutil.rmtree(tmp_path / "venv")
    shutil.rmtree(source)
    home.program("python3", "exit 49")
    said(home.run(["fg-hooks", "install", "--agent", "claude"]))
    said(home.run(["fg-hooks", "doctor"]))
    assert "not a working Python" in said(home.fg("install", "--python", home.bin / "python3"), 1)


@pytest.mark.parametrize(
    "name, python, has_py, pattern",
    [
        ("cursor", "", True, "py -3 hooks/cursor_guardrail.py"),
        ("cursor", "", False, "powershell * -File hooks/run_cursor_guardrail.ps1"),
        ("codex", r"C:\Py\python.exe", False, "C:/Py/python.exe -I -S *"),
        ("codex", r"C:\Program Files\Py\python.exe", False, "python -I -S *"),
    ],
    ids=["cursor with py", "cursor without py", "a plain path", "a path with a space"],
)
def test_windows_commands(name, python, has_py, pattern):
    assert fnmatchcase(commands.windows_command(Install(HOSTS[name]), python, has_py), pattern)


def test_local_changes_one_line_of_existing_settings(home):
    before = f"# mine\r\nexport {KEY}='{SECRET}'\r\nFG_BACKEND=fireguard  # why\r\n{PROJECT}=p"
    home.write(".cursor/hooks/config.env", before)
    said(home.fg("install"))
    assert text(home.config) == before and mode(home.config) == 0o600
    output = said(home.fg("install", "--local"))
    assert text(home.config) == before.replace("=fireguard", "=local")
    assert "Set FG_BACKEND=local" in output and SECRET not in output


@pytest.mark.parametrize("flags, value", [([], "osv,wellworn"), (["OSV"], "osv")])
def test_advisories_are_switched_on(home, flags, value):
    assert f"\nFG_ADVISORIES={value}\n" in text(home.install("--advisories", *flags).config)


def test_with_no_key_and_no_terminal_it_installs_and_says_that_all_is_blocked(home):
    output = said(home.fg("install"))
    assert "Everything is blocked until the key is set" in output
    assert f"must be in {home.config}" in output
    assert KEY in home.shell("ls")["user_message"]


def test_an_invalid_setting_is_named(home):
    home.write(".cursor/hooks/config.env", "FG_BACKEND=local\nFIRERAVEN_FAIL_MODE=shut\n")
    assert f"{home.config}, line 2" in said(home.fg("install"), 1)


def test_a_key_in_the_environment_is_saved_for_an_editor_that_lacks_it(home):
    assert SECRET not in said(home.fg("install", env={KEY: SECRET, PROJECT: "p"}))
    assert f"\n{KEY}={SECRET}\n{PROJECT}=p\n" in text(home.config)


def test_existing_settings_do_not_take_a_key_from_the_environment(home):
    home.write(".cursor/hooks/config.env", "# mine\n")
    assert "Only this shell's environment" in said(
        home.fg("install", env={KEY: SECRET, PROJECT: "p"})
    )
    assert text(home.config) == "# mine\n"


def test_a_piped_install_asks_on_the_terminal_and_hides_the_key(home):
    code, screen = on_terminal(home, ["install"], ["not a key\n", SECRET + "\n", "project-1\n"])
    assert code == 0 and SECRET not in screen and "must be the value itself" in screen
    assert f"\n{KEY}={SECRET}\n{PROJECT}=project-1\n" in text(home.config)


def test_the_terminal_offers_local_rules_and_can_be_left(home):
    assert on_terminal(home, ["install"], ["\x04"])[0] == 1 and not tree(home.path)
    assert on_terminal(home, ["install"], ["\n"])[0] == 0 and not denied(home.shell("ls"))


def test_a_pasted_line_gives_its_value_and_the_key_is_no_project_id(home):
    code, screen = on_terminal(
        home, ["install"], [f'export {KEY}="{SECRET}"\n', SECRET + "\n", f"{PROJECT}=p\n"]
    )
    assert code == 0 and "looks like a key" in screen
    assert f"\n{KEY}={SECRET}\n{PROJECT}=p\n" in text(home.config)


def test_an_install_that_stays_with_local_rules_says_so(home):
    assert "Only local rules apply" in said(
        home.install().fg("install", env={KEY: SECRET, PROJECT: "p"})
    )


def test_sudo_with_roots_home_says_who_is_guarded(home):
    assert "To guard dev, run" in said(
        home.fg("install", "--local", env={"USER": "root", "SUDO_USER": "dev"})
    )


def test_uninstall_with_only_wrapped_servers_says_what_it_does(home):
    file = home.write(".cursor/mcp.json", '{"mcpServers": {"a": {"command": "cat"}}}')
    said(home.fg("mcp-wrap", "--local"))
    before = tree(home.path)
    output = said(home.fg("uninstall", "--dry-run"))
    assert "a: unwrapped" in output
    assert "Would remove the command line" in output
    assert tree(home.path) == before
    output = said(home.fg("uninstall"))
    assert "a: unwrapped" in output
    assert "Nothing was" not in output
    assert "mcp-proxy" not in text(file)


def test_a_dry_run_writes_nothing(home):
    home.write(".cursor/hooks.json", "{}")
    assert '+    "beforeReadFile": [' in said(home.fg("install", "--local", "--dry-run"))
    assert sorted(path.name for path in home.path.rglob("*")) == [".cursor", "app", "hooks.json"]
    before = tree(home.install().path)
    assert '-    "beforeReadFile": [' in said(home.fg("uninstall", "--dry-run"))
    assert tree(home.path) == before


def test_the_users_own_files_survive_and_dropped_ones_go(home, tmp_path):
    old = release(tmp_path / "old")
    (old / "hooks/fg_checks/dropped.py").write_text("def check(action):\n    return []\n")
    names = [
        "audit.sh",
        "README.md",
        "fg_checks/mine.py",
        "fg_checks/_helper.py",
        "../../.local/bin/fg-hooks",
    ]
    mine = [home.write(f".cursor/hooks/{name}", "check = lambda action: []\n") for name in names]
    said(home.run([PYTHON, old / "fg", "install", "--local"]))
    (home.hooks / "fg_checks/search.py").write_text("# edited\n")
    home.install()
    assert not list(home.hooks.glob("fg_checks/**/dropped*")) and not list(home.hooks.glob(".fg-*"))
    assert text(home.hooks / "fg_checks/search.py.fg-backup") == "# edited\n"
    said(home.fg("uninstall"))
    assert {text(path) for path in mine} == {"check = lambda action: []\n"}
    assert sorted(path.name for path in home.hooks.rglob("*.py")) == ["_helper.py", "mine.py"]


@pytest.mark.parametrize("verb", ["install", "uninstall"])
def test_each_folder_of_a_release_is_laid_down_and_taken_away(home, tmp_path, verb):
    new, folders = (
        release(tmp_path / "new"),
        ["fg_workspace", "fg_shell", "fg_rules", "fg_advisories"],
    )
    for folder in folders:
        home.write(new / "hooks" / folder / "extra.py", "NOTHING = []\n")
    imports = "".join(f"from {folder}.extra import NOTHING\n" for folder in folders)
    home.write(new / "hooks/fg_checks/extra.py", imports + "check = lambda action: NOTHING\n")
    said(home.run([PYTHON, new / "fg", "install", "--local"]))
    said(home.run(["fg-hooks", "install", "--agent", "claude"]))
    (home.hooks / "fg_rules/extra.py").unlink()
    assert "fg_rules/extra.py" in said(home.run(["fg-hooks", "doctor"]), 1)
    said(home.fg(verb))
    left = {path.name for path in home.path.rglob("fg_*") if path.is_dir()}
    assert not list(home.path.rglob("extra.*"))
    assert left <= (
        {path.name for path in (ROOT / "hooks").iterdir()} if verb == "install" else set()
    )


def test_a_second_host_starts_with_the_firsts_settings_and_outlives_it(home):
    home.install().set(FG_CACHE_SEC="5")
    said(home.fg("allow", "credential.read", "--path", ".env.test"))
    said(home.fg("install", "--agent", "claude"))
    for name in ("config.env", "fg_exceptions.json"):
        assert text(home.path / ".claude/hooks" / name) == text(home.hooks / name)
    said(home.fg("uninstall", "--agent", "cursor"))
    said(home.run(["fg-hooks", "doctor"]))


def test_all_means_those_found_and_one_broken_file_stops_no_other(home):
    assert "Found no agent" in said(home.fg("install", "--local", "--agent", "all"), 1)
    home.write(FILES["claude"], "{,}")
    home.program("gemini", "")
    assert "settings.json:1:2" in said(home.fg("install", "--local", "--agent", "all"), 1)
    assert [name for name, file in FILES.items() if (home.path / file).exists()] == [
        "claude",
        "gemini",
    ]


@pytest.mark.parametrize(
    "flags", [["--agent", "vim"], ["--root", "x"], ["--project", "--system"], ["--advisories=x"]]
)
def test_bad_usage(home, flags):
    said(home.fg("install", *flags), 2)
    assert not tree(home.path)


def test_the_vendors_folder_variable_is_honoured(home):
    env = {"FIRERAVEN_CURSOR_INSTALL_DIR": str(home.path / "elsewhere")}
    said(home.fg("install", "--local", env=env))
    assert own(home.path / "elsewhere/hooks.json") and not home.hooks_json.parent.exists()
    said(home.fg("doctor", env=env))


@pytest.mark.parametrize("folder", ["hooks", "hooks/fireraven"])
def test_a_vendor_install_is_taken_over(home, folder):
    home.write(".cursor/hooks/config.env", f"{KEY}=stale\n")
    home.write(
        f".cursor/{folder}/config.env", f"{KEY}={SECRET}\n{PROJECT}=p\nFIRERAVEN_UPDATE_CHECK=1\n"
    )
    theirs = [
        home.write(f".cursor/{folder}/{name}", "theirs")
        for name in ("_bootstrap.py", "state/chat.json")
    ]
    script = home.write(f".cursor/{folder}/cursor_guardrail.py", "theirs")
    entry = {"command": f"python3 {script}", "timeout": 600, "matcher": ".*"}
    hooks = {
        "preToolUse": [entry],
        "beforeShellExecution": [{"command": "./mine.sh"}, {"command": entry["command"]}],
    }
    home.write(".cursor/hooks.json", json.dumps({"version": 1, "hooks": hooks}))
    other = {"command": f"python3 {home.path}/.claude/hooks/fireraven/claude_guardrail.py"}
    home.write(FILES["claude"], json.dumps({"hooks": {"Stop": [{"hooks": [other]}]}}))
    before = tree(home.path)
    assert "no hook was removed" in said(home.fg("uninstall")) and tree(home.path) == before
    output = said(home.fg("install"))
    assert "raw prompts" in output
    assert "Claude Code runs the vendor's hook" in output
    assert SECRET not in output
    assert parsed(home.hooks_json)["hooks"]["preToolUse"] == own(home.hooks_json, "preToolUse")
    assert "fireraven" not in text(home.hooks_json) and "./mine.sh" in text(home.hooks_json)
    assert text(home.config).startswith(f"{KEY}={SECRET}\n")
    assert f"{PROJECT}=p\n" in text(home.config)
    theirs.append(
        script.with_name("cursor_guardrail.py.fg-backup") if folder == "hooks" else script
    )
    assert {text(path) for path in theirs} == {"theirs"}


def test_the_vendors_entries_go_on_other_hosts_too(home):
    mine = {"type": "command", "command": "./mine.sh"}
    group = {
        "hooks": [
            {"type": "command", "command": "python3 /x/hooks/fireraven/claude_guardrail.py"},
            mine,
        ]
    }
    claude = home.write(FILES["claude"], json.dumps({"hooks": {"PreToolUse": [group]}}))
    entry = {"type": "command", "bash": "python3 /x/hooks/github_copilot_guardrail.py"}
    copilot = home.write(
        ".copilot/hooks/fireraven-fireguard.json", json.dumps({"hooks": {"preToolUse": [entry]}})
    )
    home.install("--agent", "claude", "--agent", "copilot")
    assert parsed(claude)["hooks"]["PreToolUse"][0] == {"hooks": [mine]}
    assert parsed(copilot) == {"hooks": {}}


def test_nothing_installed_points_back_at_the_clone(home):
    assert str(ROOT) not in "".join(data.decode() for data, _ in tree(home.install().path).values())
