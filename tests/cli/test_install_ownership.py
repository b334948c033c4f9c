"""A name alone makes no entry or file fg's or the vendor's, and no backup replaces another."""

import json
import shutil

import pytest

from fg_hosts.catalogue import HOSTS
from support.homes import PYTHON, ROOT, Home, denied
from support.installing import (
    FILES,
    assert_guards,
    commands_in,
    git,
    hooks_of,
    parsed,
    register,
    said,
    text,
    tree,
)

THEIRS = "print('{}')  # another tool's\n"
VENDORS = "from _bootstrap import setup_path\n"


def lookalikes(home, name):
    """Other tools' commands. Some of their scripts are on this machine, and some are not."""
    host = HOSTS[name]
    tools, folder = home.path / "tools", hooks_of(home, name)
    for script in (
        "agent_guardrail.py",
        "cursor_guardrail.py",
        "claude_guardrail.py",
        "fg_start.py",
    ):
        for place in ("tools", "tools/hooks", f"work/{host.project_folder}/hooks"):
            home.write(f"{place}/{script}", THEIRS)
    home.write(folder / "codex_guardrail.py", THEIRS)
    return [
        "python3 /opt/tools/agent_guardrail.py",
        f"python3 /opt/tools/agent_guardrail.py {name}",
        f"python3 -I -S /opt/tools/hooks/agent_guardrail.py {name}",
        "python3 /opt/tools/cursor_guardrail.py",
        "python3 /opt/tools/hooks/cursor_guardrail.py",
        "python3 /opt/tools/hooks/claude_guardrail.py",
        "python3 /opt/fireraven-notes/windsurf_guardrail.py",
        "py -3 C:\\tools\\github_copilot_guardrail.py",
        "powershell -File C:\\tools\\run_cursor_guardrail.ps1",
        "python3 tools/cursor_guardrail.py",
        "python3 claude_guardrail.py",
        f'python3 "$TOOLS/{host.project_folder}/hooks/{host.script}"',
        "~/tools/cursor_guardrail.py",
        f"/usr/bin/python3 -I -S {tools}/hooks/agent_guardrail.py {name}",
        f"/usr/bin/python3 -I -S {tools}/hooks/fg_start.py {tools}/hooks/cursor_guardrail.py",
        f"python3 {home.path}/work/{host.project_folder}/hooks/cursor_guardrail.py",
        f"python3 {home.path}/work/{host.project_folder}/hooks/claude_guardrail.py",
        f"python3 {folder}/codex_guardrail.py",
        f"python3 {folder}/my_cursor_guardrail.py",
        f"python3 {folder}/{host.script}.bak",
        f"sha256sum {folder}/{host.script}",
        f"python3 audit.py --watch {folder}/{host.script}",
        f"python3 /opt/tools/audit {folder}/{host.script}",
        f"python3 -m py_compile {folder}/{host.script}",
        f"python3 -c 'print(1)' {folder}/{host.script}",
    ]


@pytest.mark.parametrize("name", FILES)
def test_other_tools_entries_stay_through_install_doctor_and_uninstall(home, name):
    theirs = lookalikes(home, name)
    file = register(home, name, theirs)
    before = tree(home.path)
    assert "no hook was removed" in said(home.fg("uninstall")) and tree(home.path) == before
    assert "The guard is not installed" in said(home.fg("doctor"), 1)
    for _ in range(2):
        output = said(home.fg("install", "--local", "--agent", name))
        assert "vendor" not in output and "Replaced" not in output
        assert [command for command in commands_in(file, name) if command in theirs] == theirs
    checks = json.loads(home.fg("doctor", "--json").stdout)["checks"]
    assert {row["check"] for row in checks if row["status"] == "problem"} <= {
        "active"
    }  # Codex awaits trust.
    assert "vendor" not in {row["check"] for row in checks}
    said(home.fg("uninstall"))
    assert before.items() <= tree(home.path).items()


@pytest.mark.parametrize("name, arguments", [("cursor", ""), ("claude", ""), ("claude", " claude")])
def test_another_tools_script_in_the_very_place_of_ours_stops_the_install(home, name, arguments):
    script = home.write(hooks_of(home, name) / HOSTS[name].script, THEIRS)
    register(home, name, [f"python3 {script}{arguments}"])
    before = tree(home.path)
    assert f"runs {script}, which is not fg's" in said(
        home.fg("install", "--local", "--agent", name), 1
    )
    said(home.fg("uninstall"))
    assert tree(home.path) == before


def test_uninstall_spares_a_script_that_another_tool_has_put_in_the_place_of_ours(home):
    script = home.install("--agent", "claude").write(".claude/hooks/agent_guardrail.py", THEIRS)
    file = register(home, "claude", ["python3 ~/.claude/hooks/agent_guardrail.py"])
    before = text(file)
    said(home.fg("uninstall"))
    assert (text(script), text(file)) == (THEIRS, before)


def test_a_lone_copy_is_taken_over_only_in_the_installs_own_folder(home):
    for folder in (".cursor/hooks", "elsewhere/hooks"):
        home.write(
            f"{folder}/cursor_guardrail.py", (ROOT / "hooks/cursor_guardrail.py").read_bytes()
        )
    elsewhere = "python3 ~/elsewhere/hooks/cursor_guardrail.py"
    file = register(home, "cursor", ["./hooks/cursor_guardrail.py", elsewhere])
    assert "Replaced the entry that ran: ./hooks/cursor_guardrail.py" in said(
        home.fg("install", "--local")
    )
    said(home.fg("uninstall"))
    assert commands_in(file, "cursor") == [elsewhere]


@pytest.mark.parametrize(
    "command",
    [
        "python3 /home/two words/.cursor/hooks/fireraven/cursor_guardrail.py",
        "python3 /home/o'neil/.cursor/hooks/cursor_guardrail.py",
        "py -3 hooks\\fireraven\\cursor_guardrail.py",
        "powershell -NoProfile -File hooks/run_cursor_guardrail.ps1",
    ],
)
def test_each_form_of_the_vendors_entry_is_replaced_and_named(home, command):
    home.write(".cursor/hooks/cursor_guardrail.py", VENDORS)
    file = register(home, "cursor", [command])
    assert f"Replaced the entry that ran: {command}" in said(home.fg("install", "--local"))
    assert len(set(commands_in(file, "cursor"))) == 1


@pytest.mark.parametrize("old_home", ["kept", "gone"])
def test_entries_that_came_from_another_home_are_replaced(home, tmp_path, old_home):
    old = Home(tmp_path / "old" / "two words").install("--agent", ",".join(FILES))
    for file in FILES.values():
        home.write(file, text(old.path / file))
    if old_home == "gone":
        shutil.rmtree(old.path)
    assert "and not the copy in" in said(home.fg("doctor", "--agent", "claude"), 1)
    home.install()
    for name, file in FILES.items():
        assert len(commands_in(home.path / file, name)) == len(HOSTS[name].events)
        assert str(old.path) not in text(home.path / file)


def test_files_with_our_names_make_no_install(home):
    for name in ("fg_start.py", "cursor_guardrail.py", "fg_install.receipt", "fg_checks/shell.py"):
        home.write(f".cursor/hooks/{name}", THEIRS)
    before = tree(home.path)
    assert "no hook was removed" in said(home.fg("uninstall"))
    assert "not installed" in said(home.fg("allow", "credential.read", "--path", ".env"), 1)
    assert tree(home.path) == before
    assert [text(path) for path in home.install().hooks.rglob("*.fg-backup")] == [THEIRS] * 4


def test_tidying_leaves_what_only_looks_like_ours(home):
    names = [
        ".fg-next-steps/config.env",
        ".fg-next-0123456789abcdef/plan.md",
        ".fg-tmp-mine.txt~",
        "fg_rules/mine.py",
    ]
    mine = [home.write(f".cursor/hooks/{name}", THEIRS) for name in names]
    mine.append(home.write(".local/share/fg/notes.txt", THEIRS))
    said(home.install().fg("uninstall"))
    assert {text(path) for path in mine} == {THEIRS}


def test_another_program_named_like_the_launcher_is_neither_advertised_nor_wrapped_around_servers(
    home,
):
    launcher = home.write(".local/bin/fg-hooks", "#!/bin/sh\necho another tool\n")
    assert f"{launcher} is another program" in said(home.fg("install", "--local"))
    file = home.write(".cursor/mcp.json", '{"mcpServers": {"a": {"command": "cat"}}}')
    assert "is not fg's" in said(home.fg("mcp-wrap"), 1) and "mcp-proxy" not in text(file)


def test_a_server_that_is_only_named_like_fg_is_wrapped_and_never_unwrapped(home):
    home.program("fg", "")
    programs = [
        "fg",
        "/opt/tools/fg",
        "/opt/tools/fg-hooks",
        str(home.write("tools/fg-hooks", "#!/bin/sh\n")),
    ]
    servers = {
        program: {"command": program, "args": ["mcp-proxy", "--", "real"]} for program in programs
    }
    file = home.write(".cursor/mcp.json", before := json.dumps({"mcpServers": servers}))
    said(home.fg("mcp-wrap", "--undo"))
    assert text(file) == before
    assert said(home.install().fg("mcp-wrap")).count(": wrapped") == len(programs)
    said(home.fg("uninstall"))
    assert text(file) == before


@pytest.mark.parametrize(
    "program", ["fg-hooks", "/home/gone/.local/bin/fg-hooks", str(ROOT / "fg")]
)
def test_a_server_that_was_wrapped_by_hand_or_in_another_home_is_unwrapped(home, program):
    entry = {"command": program, "args": ["mcp-proxy", "--", "real", "x"]}
    file = home.install().write(".cursor/mcp.json", json.dumps({"mcpServers": {"a": entry}}))
    said(home.fg("mcp-wrap", "--undo"))
    assert parsed(file)["mcpServers"]["a"] == {"command": "real", "args": ["x"]}


# ---- Backups


def backups(path):
    return {
        backup.name.removeprefix(path.name): text(backup)
        for backup in path.parent.glob(path.name + ".*")
    }


def test_each_different_version_of_a_file_has_one_backup(home):
    path = home.hooks / "fg_checks/search.py"
    for version in ("# first\n", "# second\n", "# first\n"):
        home.write(path, version)
        output = said(home.fg("install", "--local"))
    assert f"The old one is {path}.fg-backup." in output
    home.write(path, "# third\n")
    said(home.fg("uninstall"))
    assert backups(path) == {
        ".fg-backup": "# first\n",
        ".2.fg-backup": "# second\n",
        ".3.fg-backup": "# third\n",
    }


def test_the_file_with_the_vendors_entries_outlives_later_changes(home):
    file = register(home, "cursor", [f"python3 {home.hooks}/fireraven/cursor_guardrail.py"])
    before = text(file)
    said(home.install().fg("configure", "FG_OVERRIDE_TIMEOUT_SEC=200"))
    counts = []
    for _ in range(3):
        said(home.fg("uninstall"))
        counts.append(len(backups(home.install().hooks_json)))
    assert backups(file)[".fg-backup"] == before and counts[1] == counts[2]
    assert len(set(backups(file).values())) == counts[2]


def test_a_backup_is_never_written_through_a_link_or_over_a_folder(home):
    mine, file = home.write("mine.txt", "mine"), home.write(".cursor/hooks.json", "{}")
    file.with_name("hooks.json.fg-backup").symlink_to(mine)
    file.with_name("hooks.json.2.fg-backup").mkdir()
    assert_guards(home.install(), "cursor")
    assert (text(mine), text(file.with_name("hooks.json.3.fg-backup"))) == ("mine", "{}")


def test_wrapping_again_keeps_the_first_backup_and_its_mode(home):
    versions = [json.dumps({"mcpServers": {name: {"command": "cat"}}}) for name in "aba"]
    for version in versions:
        file = home.write(".cursor/mcp.json", version)
        file.chmod(0o600)
        said(home.fg("mcp-wrap", "--local"))
    assert backups(file) == {".fg-backup": versions[0], ".2.fg-backup": versions[1]}
    assert {path.stat().st_mode & 0o777 for path in file.parent.iterdir()} == {0o600}


def test_every_backup_of_a_credential_file_is_one_too(home):
    for name in "ab":
        file = home.write(
            "app/secrets.json", json.dumps({"mcpServers": {name: {"command": "cat"}}})
        )
        said(home.fg("mcp-wrap", "--local", file))
    home.install()
    assert [denied(home.read(f"{file}{ending}")) for ending in backups(file)] == [True, True]


def test_a_projects_uninstall_keeps_the_only_copy_of_the_vendors_entries_out_of_git(home):
    entry = {"command": f"{PYTHON} .cursor/hooks/fireraven/cursor_guardrail.py"}
    file = home.write(
        "app/.cursor/hooks.json", before := json.dumps({"version": 1, "hooks": {"stop": [entry]}})
    )
    git(home, "init", "-q")
    assert "Kept the backups" in said(home.install("--project").fg("uninstall", "--project"))
    assert backups(file.parent / "hooks/hooks.json") == {".fg-backup": before}
    assert "fg-backup" not in git(home, "status", "--porcelain", "-uall")
