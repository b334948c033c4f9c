"""The dialog, the clipboard and notices, with real programs on a virtual screen."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.homes import denied, fake, need, wait_for

DELETE = ("Delete", {"file_path": ".env"})
STAND_IN = {"DISPLAY": ":none"}


@pytest.fixture
def screen():
    read, write = os.pipe()
    options = ["-screen", "0", "1280x800x24", "-nolisten", "tcp", "-noreset"]
    command = [need("Xvfb"), "-displayfd", str(write), *options]
    with subprocess.Popen(command, pass_fds=[write], stderr=subprocess.DEVNULL) as server:
        os.close(write)
        with open(read) as number:
            yield {"DISPLAY": ":" + number.readline().strip()}
        server.terminate()


@pytest.fixture(params=["zenity", "kdialog"])
def dialog(request, guarded, screen):
    """A screen with just one of the dialog programs on PATH."""
    (guarded.bin / request.param).symlink_to(need(request.param))
    return {**screen, "PATH": str(guarded.bin), "NO_AT_BRIDGE": "1"}


def press(home, env, *keys):
    def xdotool(*args):
        return home.run([need("xdotool"), *args], env=env).stdout.split()

    with ThreadPoolExecutor(1) as pool:
        reply = pool.submit(home.tool, *DELETE, env=env)
        window = wait_for(lambda: xdotool("search", "--onlyvisible", "--name", "^fg( |$)"), 50)[0]
        focus = ["sleep", "1", "windowfocus", "--sync", window, "sleep", "1"]
        xdotool(*focus, "key", "--delay", "300", *keys)
        return reply.result()


@pytest.mark.parametrize("key", ["Return", "Escape"])
def test_the_real_dialog_defaults_to_deny(guarded, dialog, key):
    assert denied(press(guarded, dialog, key))
    assert [line["decision"] for line in guarded.log()] == ["deny"]


def test_the_real_dialog_can_allow(guarded, dialog):
    to_allow = "Right" if (guarded.bin / "zenity").exists() else "Down"
    assert not denied(press(guarded, dialog, to_allow, "Return"))
    assert [line["decision"] for line in guarded.log()] == ["override"]


def test_an_unanswered_dialog_keeps_the_denial_and_closes(guarded, dialog):
    guarded.set(FG_OVERRIDE_TIMEOUT_SEC=2)
    assert "credential.replace" in guarded.tool(*DELETE, env=dialog)["user_message"]
    search = [need("xdotool"), "search", "--name", "^fg( |$)"]
    wait_for(lambda: not guarded.run(search, env=dialog).stdout)


def test_when_no_dialog_is_offered(connected, fireguard):
    # The same action comes twice, and its first "safe" must not be reused.
    connected.set(FG_CACHE_SEC=0)
    connected.program("zenity", 'case "$1" in --question) touch "$HOME/asked";; esac')
    assert denied(connected.tool(*DELETE))
    assert denied(connected.read(".env", env=STAND_IN))
    assert denied(connected.shell("git push --force; cat .env", env=STAND_IN))
    fireguard.verdict = {"is_safe": False, "override": True}
    assert denied(connected.prompt("hi", env=STAND_IN))
    fireguard.verdict = {"is_safe": False, "override": False}
    assert denied(connected.tool(*DELETE, env=STAND_IN))
    fireguard.verdict = {"is_safe": False, "override": True}
    connected.set(FG_OVERRIDE_TIMEOUT_SEC=0)
    assert denied(connected.shell("ls", env=STAND_IN))
    assert not (connected.path / "asked").exists()


def test_the_dialog_shows_the_action_and_every_reason_as_plain_text(connected, fireguard):
    fireguard.verdict = {
        "security_guardrail_results": {"is_safe": False, "security_violation_message": "<b>No</b>"}
    }
    connected.program("zenity", 'printf "%s\\0" "$@" > "$HOME/asked"')
    assert not denied(connected.shell("git push --force # --ok-label=x \u202e\0<i>", env=STAND_IN))
    *options, text, _ = (connected.path / "asked").read_text().split("\0")
    assert {"--no-markup", "--default-cancel", "--cancel-label=Deny"} <= set(options)
    assert text.startswith("--text=fg stopped")
    assert all(
        part in text
        for part in ("git push --force # --ok-label=x ??<i>", "destructive.", "<b>No</b>")
    )


def test_a_blocked_prompt_is_put_on_the_real_clipboard_and_passes_when_pasted(
    connected, fireguard, screen
):
    paste = [need("xclip"), "-selection", "clipboard", "-o"]

    def copied():
        """On a very busy machine the block does not wait for the clipboard, but shows the text."""
        reply = connected.prompt(fake("clé {{github_pat}}\r\n 秘密\t"), env=screen)
        return "clipboard" in reply["user_message"]

    wait_for(copied)
    assert fireguard.requests == []
    masked = connected.run(paste, env=screen).stdout
    assert masked == "clé [GITHUB_TOKEN_1]\r\n 秘密\t"
    assert connected.prompt(masked) == {"continue": True}


@pytest.mark.parametrize(
    ("script", "setting"), [("exit 1", "on"), ("exec sleep 999", "on"), ("exit 0", "off")]
)
def test_without_a_working_clipboard_the_masked_text_is_shown(guarded, script, setting):
    guarded.program("xclip", script)
    guarded.set(FG_CLIPBOARD=setting)
    message = guarded.prompt(fake("use {{github_pat}}"), env=STAND_IN)["user_message"]
    assert message.endswith("into a new chat:\n\nuse [GITHUB_TOKEN_1]")


def test_a_late_prompt_block_raises_a_notice(connected, fireguard):
    connected.program("notify-send", 'printf "%s\\n" "$*" >> "$HOME/notices"')
    fireguard.verdict = {"is_safe": False}
    fireguard.fault = lambda request: fireguard.closing.wait(0.6) or fireguard.serve(request)
    assert denied(connected.prompt("hi"))
    notices = connected.path / "notices"
    wait_for(lambda: notices.exists() and "may have sent it anyway" in notices.read_text())
