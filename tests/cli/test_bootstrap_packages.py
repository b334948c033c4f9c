"""fg-hooks from a wheel and from `pip install git+file://...`.

This environment's hatchling builds both, with no index.
"""

import os
import shutil
import sys
import sysconfig
import zipfile

import pytest

from support.homes import ROOT, denied, need


@pytest.fixture
def clone(home, tmp_path):
    """The working tree as one commit."""
    ignored = shutil.ignore_patterns(
        ".git", ".tools", ".*_cache", "__pycache__", ".hypothesis", ".venv", "dist"
    )
    folder = shutil.copytree(ROOT, tmp_path / "clone", ignore=ignored)
    git = [need("git"), "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in ("init -q", "add .", "commit -qm all"):
        assert home.run([*git, *step.split()], cwd=folder).returncode == 0
    return folder


def succeed(home, *command, **options):
    result = home.run(command, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_fg_hooks_works_and_the_guard_outlives_its_environment(home, clone, tmp_path, way):
    venv, offline = tmp_path / "venv", {"PIP_NO_INDEX": "1", "PIP_CONFIG_FILE": os.devnull}
    succeed(home, sys.executable, "-m", "venv", venv)
    if way == "wheel":  # built from the sdist, so that is proven whole too
        succeed(
            home,
            sys.executable,
            "-m",
            "build",
            "--no-isolation",
            "--outdir",
            tmp_path / "dist",
            clone,
        )
        (wheel,) = (tmp_path / "dist").glob("*.whl")
        shipped = {
            path.relative_to(clone / "hooks").as_posix()
            for path in (clone / "hooks").rglob("*.p[ys]*")
        }
        assert shipped <= set(zipfile.ZipFile(wheel).namelist())
        succeed(home, venv / "bin/pip", "install", wheel, env=offline)
    else:
        tools = {**offline, "PYTHONPATH": sysconfig.get_path("purelib")}
        succeed(
            home,
            venv / "bin/pip",
            "install",
            "--no-build-isolation",
            f"git+{clone.as_uri()}",
            env=tools,
        )
    shutil.rmtree(clone)

    active = {"VIRTUAL_ENV": str(venv), "PATH": f"{venv / 'bin'}{os.pathsep}{home.env['PATH']}"}
    succeed(
        home,
        "/bin/sh",
        "-c",
        "fg-hooks install --agent cursor --local && fg-hooks doctor",
        env=active,
    )
    shutil.rmtree(venv)

    assert str(venv) not in home.hooks_json.read_text()
    assert denied(home.shell("cat .env")) and home.shell("ls") == {"permission": "allow"}
    succeed(home, "/bin/sh", "-c", "fg-hooks doctor && fg-hooks install && fg-hooks uninstall")
