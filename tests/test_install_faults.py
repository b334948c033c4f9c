"""An install, upgrade or uninstall that is killed at any write, or that meets another."""

import json
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from installing import answer, own, release, said, text, tree
from support import PYTHON, ROOT

BEFORE = '{\n  "version": 1,\n  "hooks": {\n    "stop": [{ "command": "./mine.sh" }] // mine\n  }\n}\n'
# Stops before each rename or removal. What is on disk then is exactly what a kill would leave.
STEPPER = """import os, runpy, sys
folder = sys.argv.pop(1)
def pause(event, args):
    if event in ("os.rename", "os.remove") and folder in str(args[0]) and "__pycache__" not in str(args[0]):
        os.write(2, b"write %s\\n" % os.fsencode(args[0]))
        os.read(0, 1)
sys.addaudithook(pause)
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def writes(home, *args, folder="/.cursor/"):
    """Run fg, and yield its process at each write in a folder."""
    command = [PYTHON, "-c", STEPPER, folder, ROOT / "fg", *args]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "stdout": subprocess.DEVNULL, "bufsize": 0}
    with subprocess.Popen(command, env=home.env, cwd=home.workspace, start_new_session=True, **pipes) as process:
        while line := process.stderr.readline().decode():
            assert line.startswith("write "), line
            yield process, line
            process.stdin.write(b".")
    assert process.returncode == 0


def assert_guarded(home, command=None):
    """Every check runs on a shell command, so this one reason shows that all of them loaded."""
    message = answer(home, command or own(home.hooks_json)[0]["command"], cwd=home.hooks.parent)["user_message"]
    assert re.findall(r"\((\w+\.\w+)\):", message) == ["credential.read"], message


@pytest.fixture
def older(home, tmp_path):
    """An install of a release whose hook and checks do not fit today's."""
    old = release(tmp_path / "old")
    (old / "hooks/fg_checks/dropped.py").write_text("from cursor_guardrail import Finding\ncheck = lambda action: []\n")
    for path in old.rglob("*.py"):
        path.write_text(re.sub(r"\bFinding\b", "Objection", path.read_text(encoding="utf-8")), encoding="utf-8")
    home.write(".cursor/hooks.json", BEFORE)
    said(home.run([PYTHON, old / "fg", "install", "--local"]))
    return home


@pytest.mark.parametrize("verb", ["install", "uninstall"])
def test_the_file_is_old_or_new_at_every_write_and_what_it_registers_works(home, verb):
    home.write(".cursor/hooks.json", BEFORE)
    if verb == "uninstall":
        home.install()
    old, seen = text(home.hooks_json), []
    for _ in writes(home, verb, *["--local"] * (verb == "install")):
        seen.append(text(home.hooks_json))
        if own(home.hooks_json):
            assert_guarded(home)
    assert len(seen) > 10 and set(seen) <= {old, text(home.hooks_json)}


def test_an_upgrade_never_runs_a_mix_of_two_releases(older):
    registered = text(older.hooks_json)
    for _, path in writes(older, "install"):
        assert text(older.hooks_json) == registered
        if ".fg-next-" not in path:
            assert_guarded(older)
        if "_guardrail.py" in path:
            assert_guarded(older, f"{PYTHON} hooks/cursor_guardrail.py")  # as on Windows
    assert_guarded(older)


@pytest.mark.parametrize("verb", ["install", "uninstall"])
def test_what_a_killed_upgrade_leaves_is_named_by_doctor_and_mended_by_the_next_run(older, verb):
    for process, path in writes(older, "install"):
        if "/hooks/fg_checks/.fg-tmp-" in path:
            process.kill()
            break
    assert_guarded(older)
    assert "Changed since the install" in said(older.fg("doctor"), 1)
    said(older.fg(verb))
    assert not list(older.path.rglob(".fg-*"))
    if verb == "install":
        said(older.fg("doctor"))
        assert not list(older.hooks.rglob("*.fg-backup"))
    else:
        assert text(older.hooks_json) == BEFORE and list(tree(older.hooks)) == ["config.env"]


def test_uninstall_clears_what_a_killed_first_install_leaves(home):
    for process, path in writes(home, "install", "--local"):
        if path.endswith("shell.py~\n"):
            process.kill()
            break
    said(home.fg("uninstall"))
    assert list(tree(home.path)) == [".cursor/hooks/config.env"]


def test_the_command_line_survives_its_own_killed_upgrade(older):
    for process, path in writes(older, "install", folder="/share/fg/"):
        if "/fg/fg_cli/.fg-tmp-" in path:
            process.kill()
            break
    said(older.run(["fg-hooks", "install", "--agent", "cursor,claude"]))
    said(older.run(["fg-hooks", "doctor"]))
    (older.path / ".local/share/fg/fg_checks/shell.py").unlink()
    assert "shell.py is missing" in said(older.run(["fg-hooks", "install"]), 1)
    assert_guarded(older)


def test_commands_that_run_at_once_take_turns(home):
    home.write(".cursor/hooks.json", BEFORE)
    with ThreadPoolExecutor() as pool:
        for result in pool.map(lambda args: home.fg(*args), [["install", "--local"]] * 3):
            said(result)
        assert len(own(home.hooks_json)) == 1
        for result in pool.map(lambda args: home.fg(*args), [["uninstall"], ["install"], ["uninstall"]]):
            said(result)
    assert_guarded(home) if own(home.hooks_json) else None
    said(home.fg("uninstall"))
    assert text(home.hooks_json) == BEFORE


def test_a_change_that_another_program_makes_meanwhile_is_not_lost(home):
    home.write(".cursor/hooks.json", BEFORE)
    with pytest.raises(AssertionError, match="Another program changed"):
        for _ in writes(home, "install", "--local"):
            home.write(".cursor/hooks.json", "{}")
    assert text(home.hooks_json) == "{}"


@pytest.mark.parametrize("name", ["hooks.json", "hooks/config.env"])
def test_a_fifo_in_a_files_place_is_named(home, name):
    home.hooks.mkdir(parents=True)
    os.mkfifo(home.hooks.parent / name)
    assert f"{name} cannot be read: not a regular file" in said(home.fg("install", "--local"), 1)


def test_a_write_that_fails_part_way_registers_nothing(home):
    home.write(".cursor/hooks.json", BEFORE)
    limited = ["/bin/sh", "-c", 'ulimit -f 40; exec "$@"', "sh", PYTHON, "-B", ROOT / "fg", "install", "--local"]
    assert "File too large" in said(home.run(limited), 1)
    assert text(home.hooks_json) == BEFORE and not list(home.path.rglob(".fg-*"))


@pytest.mark.parametrize("receipt", ["{", "[]", json.dumps({"laid": {"../../victim.py": ""}}), '{"blanks": {"": "x"}}'])
def test_a_damaged_receipt_harms_nothing(home, receipt):
    victim = home.write("victim.py", "mine")
    home.write(".cursor/hooks.json", BEFORE)
    (home.install().hooks / "fg_install.receipt").write_text(receipt)
    said(home.fg("uninstall"))
    assert (text(victim), text(home.hooks_json), list(tree(home.hooks))) == ("mine", BEFORE, ["config.env"])
