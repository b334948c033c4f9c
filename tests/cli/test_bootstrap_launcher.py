"""run_cursor_guardrail.ps1 under real PowerShell."""

import json
import os
import subprocess

import pytest

from support.homes import PYTHON, denied, fake, need


@pytest.fixture
def launcher(home):
    home.copy_hook()
    home.hooks = home.hooks.rename(home.hooks.with_name("clé [1] $x"))
    home.env.update(POWERSHELL_TELEMETRY_OPTOUT="1")
    # For pwsh's own start script, when PATH is this folder alone.
    (home.bin / "dirname").symlink_to(need("dirname"))
    script = home.hooks / "run_cursor_guardrail.ps1"
    home.command = lambda event: [
        need("pwsh"),
        "-NoProfile",
        "-ExecutionPolicy",
        "Bypass",
        "-File",
        script,
    ]
    return home


def test_it_passes_and_denies(launcher):
    assert launcher.shell("ls") == {"permission": "allow"}
    assert "credential.read" in launcher.read(launcher.workspace / ".env")["user_message"]


def test_a_large_event_arrives_byte_for_byte(launcher):
    prompt = "clé 秘密 " * 30_000 + fake("{{github_pat}}")
    payload = json.dumps(launcher.payload("beforeSubmitPrompt", prompt=prompt), ensure_ascii=False)
    reply = launcher.send("\ufeff\ufeff" + payload)
    assert denied(reply) and reply["user_message"].endswith("clé 秘密 [GITHUB_TOKEN_1]")


def test_it_answers_while_the_pipe_stays_open(launcher):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(launcher.command(""), env=launcher.env, **pipes) as process:
        process.stdin.write(
            json.dumps(launcher.payload("beforeShellExecution", command="ls")).encode()
        )
        process.stdin.flush()
        assert process.wait(60) == 0 and json.load(process.stdout) == {"permission": "allow"}


def test_a_pipeline_may_call_the_script_itself(launcher):
    event = launcher.write(
        "event.json",
        json.dumps(launcher.payload("beforeReadFile", file_path="/秘密/.env"), ensure_ascii=False),
    )
    script = launcher.command("")[-1]
    line = f"Get-Content -Raw '{event}' | & (Get-Item -LiteralPath '{script}').FullName"
    reply = json.loads(launcher.run([need("pwsh"), "-NoProfile", "-Command", line]).stdout)
    assert "/秘密/.env is a credential file" in reply["user_message"]


@pytest.mark.parametrize("stub", ["exit 49", "echo Python was not found"])
def test_a_python_that_runs_nothing_is_passed_over(launcher, stub):
    launcher.program("py", stub)
    launcher.program("python3", stub)
    alone = {"PATH": str(launcher.bin)}
    for reply in (launcher.shell("ls", env=alone), launcher.prompt("hello", env=alone)):
        assert (reply["permission"], reply["continue"]) == (
            "deny",
            False,
        )
        assert "no Python 3.9" in reply["user_message"]
    os.symlink(PYTHON, launcher.bin / "python")
    assert launcher.shell("ls", env=alone) == {"permission": "allow"}


def test_the_py_launcher_is_asked_for_python_3(launcher):
    launcher.program("py", f'[ "$1" = -3 ] && shift && exec "{PYTHON}" "$@"')
    assert launcher.shell("ls", env={"PATH": str(launcher.bin)}) == {"permission": "allow"}


def test_a_missing_hook_is_a_denial_that_says_so(launcher):
    (launcher.hooks / "cursor_guardrail.py").unlink()
    reply = launcher.shell("ls")
    assert denied(reply) and "is missing" in reply["user_message"]
