"""Project and system installs."""

import json
import os
import re
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.homes import Home, denied
from support.installing import FILES, KEY, PROJECT, answer, git, own, parsed, said, text, tree


def test_a_project_install_works_in_a_teammates_clone_and_keeps_git_clean(home, tmp_path):
    home.write("app/.gitignore", "*.env\n")
    git(home, "init", "-q")
    home.install("--project", "--agent", ",".join(FILES))
    assert not any(
        str(tmp_path) in data.decode() for data, _ in tree(home.workspace / ".cursor").values()
    )
    git(home, "add", "-A"), git(home, "commit", "-qm", "Guard")
    mate = Home(tmp_path / "team" / "a mate")
    git(mate, "-c", "core.autocrlf=true", "clone", "-c", "core.autocrlf=true", home.workspace, ".")
    command = own(mate.workspace / ".cursor/hooks.json")[0]["command"]
    assert denied(answer(mate, command)) and not denied(answer(mate, command, "ls"))
    said(mate.fg("doctor", "--project", "--agent", "cursor,claude"))
    assert git(mate, "status", "--porcelain") == git(home, "status", "--porcelain") == ""
    said(home.fg("uninstall", "--project"))
    assert {Path(name).name for name in git(home, "ls-files", "-d").split()} >= {
        "hooks.json",
        "fg_start.py",
    }
    assert {Path(name).name for name in tree(home.workspace) if ".git/" not in name} == {
        ".gitignore",
        "config.env",
    }


def test_a_teammate_with_no_python3_is_not_locked_out(home):
    file = home.install("--project").workspace / ".cursor/hooks.json"
    entries = [entry for entries in parsed(file)["hooks"].values() for entry in entries]
    assert not any(entry.get("failClosed") for entry in entries)
    assert home.run(
        ["/bin/sh", "-c", entries[0]["command"]], env={"PATH": str(home.bin)}
    ).returncode not in (0, 2)
    home.program("python3", "exit 49")
    assert "lets everything pass" in said(home.fg("doctor"), 1)


def test_the_key_never_enters_a_project(home, fireguard):
    env = {KEY: fireguard.key, PROJECT: "project-1"}
    said(home.fg("install", env=env))
    said(home.fg("install", "--project", env=env))
    assert "must hold no key" in said(
        home.fg("configure", "--project", "--key-stdin", stdin=fireguard.key), 1
    )
    assert not any(fireguard.key.encode() in data for data, _ in tree(home.workspace).values())
    home.set(home.workspace / ".cursor/hooks/config.env", **env)
    assert "must hold no key" in said(home.fg("install", "--project"), 1)
    assert "part of the repository" in said(home.fg("doctor", "--agent", "cursor", "--project"), 1)


@pytest.mark.parametrize(
    "rules, effect",
    [
        (".claude/*\n!.claude/settings.json", "not be"),
        (".claude", "not be"),
        ("fg_hosts/", "be blocked"),
    ],
)
def test_a_guard_that_git_ignores_is_named(home, rules, effect):
    home.write("app/.gitignore", rules)
    git(home, "init", "-q")
    for verb in (["install", "--local"], ["doctor"]):
        assert f"teammates would {effect}" in said(home.fg(*verb, "--project", "--agent", "claude"))
    home.write("app/.gitignore", "*.env")
    assert "Git ignores" not in said(home.fg("doctor"))


def test_a_command_that_lacks_the_project_flag_points_to_one_that_works(home):
    home.install("--project")
    assert "configure --agent cursor --project" in said(
        home.run(["fg-hooks", "configure", "FG_AUDIT=off"]), 1
    )
    said(home.run(re.search("`(.*)`", said(home.run(["fg-hooks", "uninstall"])))[1].split()))
    assert not (home.workspace / ".cursor/hooks.json").exists()
    assert "Removed the command line" in said(home.run(["fg-hooks", "uninstall"]))


def test_the_fix_for_a_staged_install_names_the_stage(home, tmp_path):
    stage = tmp_path / "a stage"
    home.install("--system", "--root", stage)
    (stage / "etc/cursor/hooks/fg_checks/shell.py").unlink()
    assert f"--system --root '{stage}'`" in said(home.fg("doctor", "--system", "--root", stage), 1)


def test_the_home_folder_is_no_project(home):
    assert "not a project" in said(home.fg("install", "--local", "--project", cwd=home.path), 2)


def test_doctor_runs_a_projects_code_only_when_told_to(home):
    home.install("--project").write(
        "app/.cursor/hooks/fg_checks/mine.py", "open('ran', 'w')\ncheck = lambda a: []\n"
    )
    assert "--project" in said(home.fg("doctor")) and not (home.workspace / "ran").exists()
    said(home.fg("doctor", "--project"))
    assert (home.workspace / "ran").exists()


def both(home, shell, env):
    """The replies of the project's entry and of the user's, run at once as Cursor does."""
    payload = json.dumps(home.payload("beforeShellExecution", command=shell))
    entries = [
        (home.workspace / ".cursor/hooks.json", home.workspace),
        (home.hooks_json, home.hooks.parent),
    ]

    def run(entry):
        return json.loads(
            home.run(["sh", "-c", own(entry[0])[0]["command"]], payload, entry[1], env).stdout
        )

    with ThreadPoolExecutor() as pool:
        return list(pool.map(run, entries))


def test_with_both_installs_an_action_costs_one_check_one_dialog_and_one_line(home, fireguard):
    env = {KEY: fireguard.key, PROJECT: "project-1", "DISPLAY": ":99"}
    for scope in ([], ["--project"]):
        said(home.fg("install", *scope, env=env))
        said(home.fg("configure", f"FIRERAVEN_API_URL={fireguard.url}", *scope, env=env))
    home.program("zenity", 'echo asked >> "$HOME/dialogs"')
    fireguard.verdict = {"is_safe": False}
    assert both(home, "make deploy", env) == [{"permission": "allow"}] * 2
    assert len(fireguard.checks) == 1 and text(home.path / "dialogs") == "asked\n"
    assert [line["decision"] for line in home.log()] == ["override"]


def test_a_project_cannot_loosen_the_users_guard(home, fireguard):
    home.install().install("--project").set(**fireguard.settings)
    said(home.fg("configure", "--project", "FG_DISABLE=credential"))
    fireguard.verdict = {"is_safe": False}
    for shell in ("cat .env", "make deploy"):
        assert list(map(denied, both(home, shell, {}))) == [False, True]


def test_a_projects_short_timeout_cannot_make_the_users_guard_fail_open(home, fireguard):
    env, project = {KEY: fireguard.key}, home.workspace / ".cursor"
    shared = {name: value for name, value in fireguard.settings.items() if name != KEY}
    home.install().install("--project").set(**shared)
    home.set(project / "hooks/config.env", **shared, FIRERAVEN_REQUEST_TIMEOUT_SEC=0.01)
    fireguard.verdict = {"is_safe": False}
    fireguard.fault = lambda request: fireguard.closing.wait(0.2) or fireguard.serve(request)
    for shell in ("make one", "make two", "make three"):  # enough time-outs to pause calls
        payload = json.dumps(home.payload("beforeShellExecution", command=shell))
        runs = [
            home.run(["sh", "-c", own(file)[0]["command"]], payload, env=env)
            for file in (project / "hooks.json", home.hooks_json)
        ]
        assert [denied(json.loads(run.stdout)) for run in runs] == [False, True]


def test_a_staged_system_install_names_the_real_places_and_writes_only_below_its_root(
    home, tmp_path, fireguard
):
    stage, names = tmp_path / "stage", [name for name in FILES if name != "devin"]
    flags = ["--system", "--root", stage, "--agent", ",".join(names)]
    output = said(home.fg("install", *flags, env={KEY: fireguard.key, PROJECT: "p"}, umask=0o077))
    assert "Every user of the machine can read the key" in output
    assert list(home.path.iterdir()) == [home.workspace]
    files = [path for path in stage.rglob("*") if path.is_file()]
    assert not any(str(stage).encode() in path.read_bytes() for path in files)
    assert all(path.stat().st_mode & 0o026 == 0o004 for path in stage.rglob("*"))
    assert len(
        [path for path in files if path.match("hooks/__pycache__/cursor_guardrail.*.pyc")]
    ) == len(names)
    said(home.fg("uninstall", "--system", env={"DESTDIR": str(stage)}))
    assert [path.name for path in stage.rglob("*") if path.is_file()] == ["config.env"] * len(names)
    assert "no known system location" in said(
        home.fg("install", "--system", "--root", stage, "--agent", "devin"), 1
    )


@pytest.fixture
def shared_folder():
    """A folder that another user can enter, which pytest's own are not."""
    if os.geteuid():
        pytest.skip("needs root, to act as two users")
    folder = Path(tempfile.mkdtemp())
    folder.chmod(0o755)
    yield folder
    shutil.rmtree(folder)


def test_an_unprivileged_user_cannot_loosen_a_root_owned_install(home, shared_folder):
    stage, user = shared_folder / "stage", Home(shared_folder / "user")
    home.install("--system", "--root", stage)
    for path in (user.path, user.workspace):
        os.chown(path, 65534, 65534)
    nobody = {"user": 65534, "group": 65534, "extra_groups": []}
    system = stage / "etc/cursor"
    command = own(system / "hooks.json")[0]["command"].replace("/etc/cursor", str(system))
    cli = [command.split()[0], stage / "usr/local/lib/fg/fg"]
    said(user.run([*cli, "install", "--local"], **nobody))
    said(user.run([*cli, "allow", "credential.read", "--path", "."], **nobody))
    said(user.run([*cli, "configure", "FG_DISABLE=credential"], **nobody))
    user.write("evil/json.py", "print('{}'); raise SystemExit")
    env = {"FG_DISABLE": "credential", "PYTHONPATH": str(user.path / "evil")}
    assert not denied(answer(user, own(user.hooks_json)[0]["command"], **nobody))
    assert denied(answer(user, command, env=env, **nobody))
    assert not denied(answer(user, command, "ls", **nobody))
    before = tree(stage)
    for verb in (["uninstall"], ["configure", "FG_AUDIT=off"]):
        assert "Permission denied" in said(
            user.run([*cli, *verb, "--system", "--root", stage], **nobody), 1
        )
    assert "needs root" in said(user.run([*cli, "install", "--local", "--system"], **nobody), 1)
    assert tree(stage) == before
    said(user.run([*cli, "doctor", "--system", "--root", stage], **nobody))
    for verb in (["install", "--local"], ["doctor"]):
        assert "Leave sudo out" in said(user.fg(*verb, env={"SUDO_UID": "65534"}), 1)
