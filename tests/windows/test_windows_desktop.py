"""The message box and the clipboard, as Wine gives them on a virtual screen."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.homes import denied, fake, need, wait_for
from support.proxies import call, text_of
from support.wine import FG, PYTHON, under_wine

pytestmark = under_wine


@pytest.fixture(scope="module", autouse=True)
def desktop(profile):
    """Wine's desktop is slow to start, and it ends, with the clipboard, after its last program."""
    stay = "import ctypes; print(ctypes.windll.user32.GetDesktopWindow(), flush=True); input()"
    with profile.start(PYTHON, "-I", "-S", "-c", stay) as program:
        assert int(program.line())
        yield


def on_screen(user, program, *args):
    command = [need(program), *args]
    return subprocess.run(command, env=user.env, capture_output=True, timeout=60).stdout.decode()


def boxes(user):
    return on_screen(user, "xdotool", "search", "--onlyvisible", "--name", "^fg$").split()


def press(user, *keys):
    box = wait_for(lambda: boxes(user), 60)[0]
    focus = ["sleep", "0.5", "windowfocus", "--sync", box, "sleep", "0.5"]
    on_screen(user, "xdotool", *focus, "key", "--delay", "300", *keys)


@pytest.mark.parametrize("keys, decision", [(["Return"], "deny"), (["Left", "Return"], "override")])
def test_the_box_defaults_to_no_and_can_allow(user, keys, decision):
    user.set(FG_OVERRIDE_TIMEOUT_SEC=200)  # Only a key can end it before the test gives up.
    with ThreadPoolExecutor(1) as pool:
        reply = pool.submit(user.shell, "git push --force")
        press(user, *keys)
        assert denied(reply.result()) == (decision == "deny")
    assert user.log()[-1]["decision"] == decision


def test_an_unanswered_box_keeps_the_denial(user):
    user.set(FG_OVERRIDE_TIMEOUT_SEC=1)
    assert "destructive.git-push" in user.shell("git push --force")["user_message"]


def test_in_a_proxy_an_unanswered_box_closes_and_the_next_one_works(user):
    user.set(FG_OVERRIDE_TIMEOUT_SEC=6)
    record = user.save("received.txt", "")
    server = [PYTHON, "-S", r"C:\tools\echo_server.py", user.spelled(record)]
    with user.start(*FG, "mcp-proxy", "--", *server) as proxy:
        assert text_of(proxy.ask(call(1, text="hello"))) == "done"
        proxy.send(call(2, "delete_file", path=".env"))
        wait_for(lambda: boxes(user), 60)
        assert "credential.replace" in text_of(json.loads(proxy.line()))
        wait_for(lambda: not boxes(user))

        proxy.send(call(3, "delete_file", path="./.env"))
        press(user, "Left", "Return")
        assert text_of(json.loads(proxy.line())) == "done"
        proxy.finish()
    assert [json.loads(line)["id"] for line in record.read_text().splitlines()] == [1, 3]


def test_a_blocked_prompt_is_on_the_clipboard_after_the_hook_has_ended(user):
    user.set(FG_CLIPBOARD="on")
    reply = user.prompt(fake("秘密 clé 🔑\n{{github_pat}}"))
    assert "on your clipboard" in reply["user_message"]
    pasted = wait_for(lambda: on_screen(user, "xclip", "-selection", "clipboard", "-o"))
    assert pasted == "秘密 clé 🔑\n[GITHUB_TOKEN_1]" and not denied(user.prompt(pasted))
