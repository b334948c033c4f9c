"""An install, upgrade or uninstall that is killed at any write, or that meets another."""

import json
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.homes import PYTHON, ROOT
from support.installing import answer, first_release, own, release, said, text, tree

BEFORE = (
    '{\n  "version": 1,\n  "hooks": {\n    "stop": [{ "command": "./mine.sh" }] // mine\n  }\n}\n'
)
# Stops before each rename or removal. What is on disk then is exactly what a kill would leave.
STEPPER = """import os, runpy, sys
folder = sys.argv.pop(1)
def pause(event, args):
    if event not in ("os.rename", "os.remove"):
        return
    if folder in str(args[0]) and "__pycache__" not in str(args[0]):
        os.write(2, b"write %s\\n" % os.fsencode(args[0]))
        os.read(0, 1)
sys.addaudithook(pause)
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def writes(home, *args, folder="/.cursor/", source=ROOT, code=0):
    """Run fg, and yield its process at each write in a folder."""
    command = [PYTHON, "-c", STEPPER, folder, source / "fg", *args]
    pipes = {
        "stdin": subprocess.PIPE,
        "stderr": subprocess.PIPE,
        "stdout": subprocess.DEVNULL,
        "bufsize": 0,
    }
    with subprocess.Popen(
        command, env=home.env, cwd=home.workspace, start_new_session=True, **pipes
    ) as process:
        while line := process.stderr.readline().decode():
            if code and line.startswith("fg: "):
                continue
            assert line.startswith("write "), line
            yield process, line
            process.stdin.write(b".")
    assert process.returncode == code


def assert_guarded(home, command=None):
    """Every check runs on a shell command, so this one reason shows that all of them loaded."""
    command = command or own(home.hooks_json)[0]["command"]
    message = answer(home, command, cwd=home.hooks.parent)["user_message"]
    assert re.findall(r"\((\w+\.\w+)\):", message) == ["credential.read"], message


def assert_receipt_is_met(home):
    """The hook denies if the receipt beside it cannot be read, or lists a check that is missing."""
    for entry in ("fg_start.py", "agent_guardrail.py", "cursor_guardrail.py"):
        stage = re.search(r"'(\.fg-next-[0-9a-f]{16})'", text(home.hooks / entry))
        folder = home.hooks / stage[1] if stage else home.hooks
        laid = json.loads(text(folder / "fg_install.receipt"))["laid"]
        assert [name for name in laid if not (folder / name).exists()] == []


def with_check(folder, name, code="check = lambda action: []\n"):
    (release(folder) / f"hooks/fg_checks/{name}.py").write_text(code)
    return folder


@pytest.fixture
def older(home, tmp_path):
    """An install of a release whose hook and checks do not fit today's."""
    old = release(tmp_path / "old")
    (old / "hooks/fg_checks/dropped.py").write_text(
        "from cursor_guardrail import Finding\ncheck = lambda action: []\n"
    )
    for path in old.rglob("*.py"):
        path.write_text(
            re.sub(r"\bFinding\b", "Objection", path.read_text(encoding="utf-8")), encoding="utf-8"
        )
    home.write(".cursor/hooks.json", BEFORE)
    said(home.run([PYTHON, old / "fg", "install", "--local"]))
    return home


@pytest.mark.parametrize("verb", ["install", "uninstall"])
def test_the_file_is_old_or_new_at_every_write_and_what_it_registers_works(home, verb):
    home.write(".cursor/hooks.json", BEFORE)
    if verb == "uninstall":
        home.install()
    flags = ["--local"] if verb == "install" else []
    old = text(home.hooks_json)
    seen = []
    for _ in writes(home, verb, *flags):
        seen.append(text(home.hooks_json))
        if own(home.hooks_json):
            assert_guarded(home)
    assert len(seen) > 10 and set(seen) <= {old, text(home.hooks_json)}


def test_an_upgrade_never_runs_a_mix_of_two_releases(older):
    registered = text(older.hooks_json)
    for _, path in writes(older, "install"):
        assert text(older.hooks_json) == registered
        assert_receipt_is_met(older)
        if ".fg-next-" not in path:
            assert_guarded(older)
        if "_guardrail.py" in path:
            assert_guarded(older, f"{PYTHON} hooks/cursor_guardrail.py")  # as on Windows
    assert_guarded(older)


def test_the_receipt_never_lists_a_missing_check_when_that_is_the_only_change(home, tmp_path):
    home.install()
    for source in (with_check(tmp_path / "new", "added"), ROOT):
        for _ in writes(home, "install", source=source):
            assert_receipt_is_met(home)
    assert not (home.hooks / "fg_checks/added.py").exists()


def test_the_receipt_never_lists_a_missing_check_while_an_upgrade_is_undone(older, tmp_path):
    before = tree(older.hooks)
    for _ in writes(
        older, "install", source=with_check(tmp_path / "new", "added", "1 / 0\n"), code=1
    ):
        assert_receipt_is_met(older)
    assert tree(older.hooks) == before


def test_the_earlier_command_line_clears_the_checks_of_a_killed_upgrade(home, tmp_path):
    home.install()
    for process, path in writes(
        home, "install", source=with_check(tmp_path / "new", "added", "1 / 0\n")
    ):
        if (home.hooks / "fg_checks/added.py").exists() and ".fg-next-" not in path:
            process.kill()
            break
    said(home.run(["fg-hooks", "install"]))
    assert_guarded(home)
    assert not list(home.hooks.rglob("*.fg-backup"))


def test_a_failed_install_after_a_killed_upgrade_keeps_the_stage_that_is_in_use(older, tmp_path):
    for process, path in writes(older, "install"):
        if "/hooks/fg_checks/.fg-tmp-" in path:
            process.kill()
            break
    said(older.run([PYTHON, with_check(tmp_path / "new", "added", "1 / 0\n") / "fg", "install"]), 1)
    assert_guarded(older)


def test_a_projects_entry_works_while_its_own_copy_gives_way_to_the_shared_one(home, tmp_path):
    old = first_release(tmp_path / "old")
    said(home.run([PYTHON, old / "fg", "install", "--local", "--project"]))
    file = home.workspace / ".cursor/hooks.json"
    for _ in writes(home, "install", "--project"):
        assert "(credential.read)" in answer(home, own(file)[0]["command"])["user_message"]


def test_a_projects_entry_works_during_an_upgrade(home, tmp_path):
    file = home.install("--project").workspace / ".cursor/hooks.json"
    for _, path in writes(
        home, "install", "--project", folder="/.fg/", source=with_check(tmp_path / "new", "added")
    ):
        if ".fg-next-" not in path:
            assert "(credential.read)" in answer(home, own(file)[0]["command"])["user_message"]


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
        for result in pool.map(
            lambda args: home.fg(*args), [["uninstall"], ["install"], ["uninstall"]]
        ):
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
    limited = [
        "/bin/sh",
        "-c",
        'ulimit -f 40; exec "$@"',
        "sh",
        PYTHON,
        "-B",
        ROOT / "fg",
        "install",
        "--local",
    ]
    assert "File too large" in said(home.run(limited), 1)
    assert text(home.hooks_json) == BEFORE and not list(home.path.rglob(".fg-*"))


@pytest.mark.parametrize(
    "receipt", ["{", "[]", json.dumps({"laid": {"../../victim.py": ""}}), '{"blanks": {"": "x"}}']
)
def test_a_damaged_receipt_harms_nothing(home, receipt):
    victim = home.write("victim.py", "mine")
    home.write(".cursor/hooks.json", BEFORE)
    (home.install().hooks / "fg_install.receipt").write_text(receipt)
    said(home.fg("uninstall"))
    assert text(victim) == "mine"
    assert text(home.hooks_json) == BEFORE
    assert list(tree(home.hooks)) == ["config.env"]
