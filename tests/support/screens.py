"""Sit at a real client's interactive screen, in tmux, inside the namespace of `clients.drive`."""

import json
import subprocess
import sys
import time

PATIENCE = 90


def sit_at(home, host, steps, calls, flags=(), **options):
    """Start a client with no prompt, and take the steps in turn. Return the run and its screens.

    A step is (text, keys): wait until the screen shows the text, and then press those keys.
    """
    from support.clients import CLIENTS, MODULES, drive
    from support.homes import PYTHON, need

    skip_first_questions(home, host)
    own_flags = CLIENTS[host].flags if host == "copilot" else []
    client = [need(MODULES / CLIENTS[host].program), *own_flags, *flags]
    job = {"tmux": need("tmux"), "client": client, "steps": steps}
    run = drive(home, host, calls=calls, command=[PYTHON, __file__, json.dumps(job)], **options)
    assert run.code == 0, run.screen
    return run, json.loads(run.stdout)


def skip_first_questions(home, host):
    """Store what a user answers at the first start: the theme, the key and trust in the folder."""
    workspace = str(home.workspace)
    if host == "copilot":
        home.write(".copilot/config.json", json.dumps({"trustedFolders": [workspace]}))
        return
    answers = {
        "hasCompletedOnboarding": True,
        "bypassPermissionsModeAccepted": True,
        "customApiKeyResponses": {"approved": ["dummy"]},
        "projects": {workspace: {"hasTrustDialogAccepted": True}},
    }
    home.write(".claude.json", json.dumps(answers))


# ---- Inside the namespace


class Screen:
    def __init__(self, tmux, client):
        self.program = [tmux, "-u", "-f", "/dev/null", "-S", "../screen.socket"]
        self.tmux("new-session", "-d", "-x", "200", "-y", "150", *client)

    def tmux(self, *args):
        return subprocess.check_output([*self.program, *args], text=True)

    def showing(self, text):
        give_up = time.monotonic() + PATIENCE
        while text not in (shown := self.tmux("capture-pane", "-p", "-J")):
            if time.monotonic() > give_up:
                sys.exit(f"The screen never showed {text!r}:\n{shown.rstrip()}")
            time.sleep(0.1)
        return shown

    def press(self, keys):
        for key in keys:
            time.sleep(0.7)  # The clients ignore a key that comes at once, or take it for a paste.
            self.tmux("send-keys", key)


def main():
    job = json.loads(sys.argv[1])
    screen = Screen(job["tmux"], job["client"])
    seen = []
    for text, keys in job["steps"]:
        seen.append(screen.showing(text))
        screen.press(keys)
    screen.tmux("kill-server")
    print(json.dumps(seen))


if __name__ == "__main__":
    main()
