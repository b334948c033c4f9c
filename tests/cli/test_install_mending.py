"""The fix that a denial names really works, and an install that cannot prove itself goes back."""

import json
import shutil

import pytest

from fg_hosts.catalogue import HOSTS
from support.homes import PYTHON
from support.installing import (
    FILES,
    assert_guards,
    commands_in,
    hooks_of,
    named_command,
    register,
    release,
    said,
    text,
    tree,
    verdict,
)


def cut_in_half(folder, pattern="*.pyc"):
    cached = list(folder.rglob(pattern))
    assert cached
    for path in cached:
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.mark.parametrize("scope", ["user", "project", "system"])
@pytest.mark.parametrize("name", ["cursor", "claude"])
def test_the_command_in_the_denial_mends_damaged_bytecode(home, tmp_path, name, scope):
    root = {"user": home.path, "project": home.workspace, "system": tmp_path / "stage"}[scope]
    flags = {"user": [], "project": ["--project"], "system": ["--system", "--root", root]}[scope]
    place = (
        {}
        if scope == "user"
        else {"file": root / HOSTS[name].file(scope, str(root)), "stage": root}
    )
    said(home.install("--agent", name).run(["fg-hooks", "log"]))
    if flags:
        home.install("--agent", name, *flags)
    cut_in_half(tmp_path)  # the command line's own too
    assert "setup.damaged" in said(home.run(["fg-hooks", "doctor", *flags]), 1)
    denial = verdict(home, name, "shell", "ls", **place).text
    assert "setup.damaged" in denial
    said(home.run(named_command(denial, "install")))
    assert_guards(home, name, **place)
    said(home.run(["fg-hooks", "doctor", "--agent", name, *flags]))


@pytest.mark.parametrize("module", ["shell", "parse", "mine"])
@pytest.mark.parametrize("flags", [[], ["--project"]])
def test_a_plain_install_mends_a_checks_bytecode_on_any_host(home, module, flags):
    folder = home.workspace / ".gemini/hooks" if flags else hooks_of(home, "gemini")
    home.write(folder / "fg_checks/mine.py", "def check(action):\n    return []\n")
    home.install("--agent", "gemini", *flags)
    cut_in_half(home.workspace if flags else folder, f"{module}.*.pyc")
    file = folder.parent / "settings.json"
    assert "EOFError" in verdict(home, "gemini", "shell", "ls", file=file).text
    said(home.run(["fg-hooks", "install", "--local"]))
    assert_guards(home, "gemini", file=file)


def test_doctor_finds_damaged_bytecode_that_no_probe_loads(home):
    module = home.install("--agent", "claude").path / ".claude/hooks/fg_hosts/guests.py"
    said(
        home.run(
            [
                commands_in(home.path / FILES["claude"], "claude")[0].split()[0],
                "-m",
                "py_compile",
                module,
            ]
        )
    )
    cut_in_half(module.parent, "guests.*.pyc")
    output = said(home.run(["fg-hooks", "doctor"]), 1)
    said(home.run(named_command(output.partition("bytecode is damaged")[2], "install")))
    said(home.run(["fg-hooks", "doctor"]))


def test_every_pythons_bytecode_goes_and_other_tools_stays(home):
    apple = f"Library/Caches/com.apple.python{home.install().hooks}"
    names = [
        "cursor_guardrail.cpython-38.pyc",
        "cursor_guardrail.pypy310.opt-1.pyc",
        "theirs.cpython-38.pyc",
    ]
    cached = [
        home.write(f"{folder}/{name}", "cut")
        for folder in (".cursor/hooks/__pycache__", apple)
        for name in names
    ]
    home.install()
    assert [path.name for path in cached if path.exists()] == [names[2]] * 2


def test_a_clone_with_damaged_bytecode_installs_and_mends_itself(home, tmp_path):
    clone = release(tmp_path / "clone")
    said(home.run([PYTHON, clone / "fg", "install", "--local"]))
    cut_in_half(clone, "[!m]*.pyc")
    said(home.run([PYTHON, clone / "fg", "install"]))
    assert "credential.read" in said(home.run([PYTHON, clone / "fg", "check", "cat .env"]), 1)


@pytest.mark.parametrize("name, left", [("fg_checks/shell.py", ""), ("fg_cli/plan.py", "def (")])
def test_a_damaged_command_line_does_not_spread_its_damage(home, name, left):
    home.install().write(f".local/share/fg/{name}", left)
    assert "Install from a fresh copy" in said(home.run(["fg-hooks", "install"]), 1)
    assert_guards(home, "cursor")
    said(home.install().run(["fg-hooks", "install"]))


OBSTACLES = {
    "a folder for a file": lambda hooks: (
        (hooks / "fg_start.py").unlink(),
        (hooks / "fg_start.py").mkdir(),
    ),
    "a file for a folder": lambda hooks: (
        shutil.rmtree(hooks / "fg_checks"),
        (hooks / "fg_checks").touch(),
    ),
    "half a receipt": lambda hooks: cut_in_half(hooks, "*.receipt"),
}


@pytest.mark.parametrize("obstacle", OBSTACLES)
def test_doctors_fix_clears_what_stands_in_a_files_place(home, obstacle):
    OBSTACLES[obstacle](home.install().hooks)
    checks = json.loads(said(home.fg("doctor", "--json"), 1))["checks"]
    (fix,) = {row["fix"] for row in checks if (row["check"], row["status"]) == ("files", "problem")}
    said(home.run(named_command(fix, "install")))
    said(home.fg("doctor"))


def test_a_plain_install_names_the_command_for_a_damaged_project(home):
    (home.install("--project").workspace / ".fg/hooks/fg_checks/shell.py").unlink()
    output = said(home.fg("install", "--local"))
    said(home.run(named_command(output.partition("is damaged")[2], "install")))
    said(home.fg("doctor", "--project"))


# ---- A proof that fails

FAILURES = {
    "your shell, /bin/false": lambda home: home.env.update(SHELL="/bin/false"),
    "login profile": lambda home: (
        home.write(".profile", "echo hello"),
        home.env.update(SHELL="/bin/sh"),
    ),
    "mine.py failed": lambda home: home.write(".cursor/hooks/fg_checks/mine.py", "1 / 0"),
    "line 1": lambda home: home.write(".cursor/hooks/config.env", "not a setting\n"),
}


def everything(home):
    folders = {
        path
        for path in home.path.rglob("*")
        if path.is_dir() and not {".local", "__pycache__"} & set(path.parts)
    }
    return tree(home.path), folders


@pytest.mark.parametrize("cause", FAILURES)
@pytest.mark.parametrize("start", ["nothing", "vendor"])
def test_a_first_install_that_fails_leaves_everything_as_it_was(home, cause, start):
    if start == "vendor":
        script = home.write(
            ".cursor/hooks/cursor_guardrail.py", "from _bootstrap import setup_path\n"
        )
        script.chmod(0o750)
        home.write(".cursor/hooks/config.env", "FIRERAVEN_PROJECT_ID=p\n")
        file = register(home, "cursor", [f"python3 {script}"])
        file.write_text("\ufeff" + text(file))
    FAILURES[cause](home)
    before = everything(home)
    output = said(home.fg("install", "--local"), 1)
    assert cause in output and "othing was changed" in output
    assert everything(home) == before


def test_a_project_install_with_no_working_python3_leaves_nothing(home):
    home.program("python3", "exit 49")
    output = said(home.fg("install", "--local", "--project", "--agent", ",".join(FILES)), 1)
    assert output.count("on PATH as `python3`") == len(FILES) and not list(home.workspace.iterdir())


BROKEN = {
    "cannot load": (
        "cursor_guardrail.py",
        "\nif not os.path.isdir(HERE + '/fg_cli'):\n    1 / 0\n",
    ),
    "passes everything": ("cursor_guardrail.py", "\nexamine = lambda action: (action, [])\n"),
    "has a check that fails": ("fg_checks/added.py", "1 / 0\n"),
}


def broken_release(folder, fault):
    name, code = BROKEN[fault]
    with open(release(folder) / "hooks" / name, "a") as file:
        file.write(code)
    return folder / "fg"


@pytest.mark.parametrize("fault", BROKEN)
def test_an_upgrade_that_fails_brings_the_earlier_release_back(home, tmp_path, fault):
    before = everything(home.install("--agent", "cursor,codex"))
    output = said(
        home.run([PYTHON, broken_release(tmp_path / "new", fault), "install", "--advisories"]), 1
    )
    assert output.count("The earlier install still guards it") == 2 and everything(home) == before
    for name in ("cursor", "codex"):
        assert_guards(home, name)


def test_a_damaged_guard_does_not_pass_for_one_that_awaits_its_key(home, tmp_path):
    said(home.run([PYTHON, broken_release(tmp_path / "new", "cannot load"), "install"]), 1)
    assert not home.hooks_json.exists()


def test_a_failed_upgrade_of_a_broken_install_names_a_way_out(home):
    home.install().write(".cursor/hooks/fg_checks/mine.py", "1 / 0")
    output = said(home.fg("install"), 1)
    said(home.run(named_command(output.partition("does not work either")[2], "uninstall")))
    assert not home.hooks_json.exists()


def test_an_exception_that_covers_the_probe_does_not_fail_the_proof(home, tmp_path):
    said(home.install().fg("allow", "credential.read", "--path", tmp_path))
    assert "read .env: allowed" in said(home.fg("install", env={"TMPDIR": str(tmp_path)}))
