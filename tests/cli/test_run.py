"""`fg run`: a command behaves as it would have, and its output is masked."""

import ctypes
import os
import pty
import random
import select
import signal
import subprocess
from base64 import b64encode

import pytest

from support.homes import PYTHON, ROOT, fake, wait_for
from support.proxies import Program, fg, linux_only

TOKEN = fake("{{github_pat}}")
VALUE = "".join(random.Random(1).choices("bcdfghjkmnpqrstvwxz", k=14))
LINES = f"{VALUE[::-1]} first\nand then the second"
RUN = [PYTHON, ROOT / "fg", "run", "--"]


@pytest.fixture
def app(home):
    home.write("app/.env", f'PORT=3000\nDB_PASSWORD={VALUE}\nSIGNING_SECRET="{LINES}"\n')
    return home


def shell(home, script, *args, **options):
    return home.run([*RUN, "sh", "-c", script, "sh", *args], **options)


@pytest.fixture
def talking(app):
    """`run -- cat`: what is sent comes back, through pipes."""
    command = [*map(str, RUN), "cat"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(command, cwd=app.workspace, env=app.env, **pipes) as process:
        yield process


def answers(process, sent, expected):
    """What comes back now, with no more input. It waits for the length of `expected`."""
    process.stdin.write(sent.encode())
    received = b""
    while len(received) < len(expected):
        received += process.stdout.read(100)
    return received.decode() == expected


def test_both_streams_are_masked_and_the_exit_code_and_input_are_kept(app):
    script = 'cat; echo "$1 on port 3000"; echo "$2 $1" >&2; exit 7'
    result = shell(app, script, VALUE, TOKEN, stdin=f"typed {LINES}\n")
    assert result.stdout == "typed [SIGNING_SECRET_1]\n[DB_PASSWORD_1] on port 3000\n"
    assert result.stderr == "[GITHUB_TOKEN_1] [DB_PASSWORD_1]\n"
    assert result.returncode == 7
    assert {name for line in app.log() for name in line["secrets"]} == {
        "SIGNING_SECRET",
        "DB_PASSWORD",
        "GITHUB_TOKEN",
    }


def test_a_value_that_the_command_itself_saves_is_masked(app):
    script = 'echo "DB_PASSWORD=$1" > .env; echo "$2 is now $1"'
    result = shell(app, script, VALUE.upper(), VALUE)
    assert VALUE not in result.stdout.lower() and result.stdout.count("[DB_PASSWORD_") == 2


def test_streams_that_go_to_one_place_keep_their_order(app):
    script = "for n in $(seq 200); do echo $n; echo $n >&2; done"
    result = app.run(["sh", "-c", '"$@" 2>&1', "sh", *RUN, "sh", "-c", script])
    assert result.stdout.split() == [str(n) for n in range(1, 201) for _ in "oe"]
    assert app.log() == []


def test_bytes_that_are_not_text_pass_unchanged(app):
    data = random.Random(2).randbytes(3_000_000) + b"\xe2\x82"
    options = {"cwd": app.workspace, "env": app.env, "capture_output": True}
    assert subprocess.run([*RUN, "cat"], input=data, **options).stdout == data


def test_a_prompt_comes_out_with_no_line_end(talking):
    for prompt in (
        "Password: ",
        "\nContinue? [y/N]",
        "\nEnter name",
        "\nLoading...",
        "..",
        " 3/10",
    ):
        assert answers(talking, prompt, prompt)


@pytest.mark.parametrize(
    ("secret", "mask"),
    [(VALUE, "[DB_PASSWORD_1]"), (LINES, "[SIGNING_SECRET_1]"), (TOKEN, "[GITHUB_TOKEN_1]")],
    ids=["known", "known, of two lines", "shaped"],
)
def test_a_secret_that_pauses_midway_is_masked_whole(talking, secret, mask):
    for cut in (2, 9, len(secret) - 5):
        assert answers(talking, f"it is {secret[:cut]}", "it is ")
        assert answers(talking, f"{secret[cut:]}\n", f"{mask}\n")


def test_a_background_child_neither_hangs_it_nor_dies_and_stays_masked(app):
    os.mkfifo(app.workspace / "go")
    script = '(read line <go; echo "late $1") & echo early; exit 3'
    with fg(app, "run", "--", "sh", "-c", script, "sh", VALUE) as running:
        assert running.process.wait(30) == 3
        assert running.line() == b"early\n"
        (app.workspace / "go").write_text("\n")
        assert running.finish() == b"late [DB_PASSWORD_1]\n"


@linux_only
@pytest.mark.parametrize("name", ["TERM", "INT", "HUP", "USR1"])
def test_a_signal_reaches_the_command(app, name):
    script = f"trap 'echo got it; exit 5' {name}; echo ready; while :; do sleep 0.05; done"
    # In the foreground of a terminal, it would leave SIGINT to that.
    with Program(app, ["setsid", *RUN, "sh", "-c", script]) as running:
        assert running.line() == b"ready\n"
        running.process.send_signal(signal.Signals["SIG" + name])
        assert running.finish() == b"got it\n"
        assert running.process.wait(30) == 5


@linux_only
def test_a_signal_that_goes_to_another_thread_reaches_the_command(app):
    script = "trap 'exit 5' TERM; echo ready; while :; do sleep 0.05; done"
    with fg(app, "run", "--", "sh", "-c", script) as running:
        assert running.line() == b"ready\n"
        pid = running.process.pid
        thread = next(task for task in map(int, os.listdir(f"/proc/{pid}/task")) if task != pid)
        assert ctypes.CDLL(None).tgkill(pid, thread, signal.SIGTERM) == 0
        assert running.process.wait(30) == 5


def test_it_ends_by_the_signal_that_ended_the_command(app):
    result = shell(app, "printf last; kill -TERM $$")
    assert (result.returncode, result.stdout) == (-signal.SIGTERM, "last")


@linux_only
def test_in_a_terminal_the_command_reads_keys_and_gets_ctrl_c_once(app):
    program = (
        "import os, signal, time\n"
        # The signal may arrive inside a print, where a second print would raise an error.
        "signal.signal(signal.SIGINT, lambda *_: os.write(1, b'interrupted'))\n"
        "print('hello', input('Name: '), flush=True)\n"
        "time.sleep(1)\n"
        "print('over')"
    )
    terminal, inner = pty.openpty()
    command = ["setsid", "-cw", *map(str, RUN), PYTHON, "-c", program]
    process = subprocess.Popen(command, env=app.env, stdin=inner, stdout=inner, stderr=inner)
    screen = b""
    for awaited, typed in ((b"Name: ", b"Ann\n"), (b"hello Ann", b"\x03"), (b"over", b"")):
        while awaited not in screen:
            assert select.select([terminal], [], [], 60)[0], screen
            screen += os.read(terminal, 100)
        os.write(terminal, typed)
    assert process.wait(30) == 0 and screen.count(b"interrupted") == 1
    os.close(terminal)
    os.close(inner)


def test_a_reader_that_stops_ends_the_command_quietly(app):
    result = app.run(["sh", "-c", '"$@" yes | head -n 1', "sh", *RUN])
    assert (result.stdout, result.stderr) == ("y\n", "")


@linux_only
def test_output_that_cannot_be_written_is_an_error(app):
    result = app.run(["sh", "-c", '"$@" echo lost >/dev/full', "sh", *RUN])
    assert result.returncode == 1 and "No space left" in result.stderr


def test_a_command_that_cannot_start_is_named(app):
    for command, code in (["no-such-program"], 127), (["./.env"], 126), ([], 2):
        result = app.run([*RUN, *command])
        assert result.returncode == code and "Traceback" not in result.stderr
        assert "".join(command) in result.stderr


def test_a_server_that_is_killed_has_had_its_masks_logged(app):
    with fg(app, "run", "--", "cat") as running:
        running.send(f"{VALUE}\n".encode())
        assert wait_for(app.log)[0]["decision"] == "mask"


def test_mask_knows_the_workspaces_values_from_a_pipe_and_from_a_file(app):
    text = f"{VALUE} {b64encode(VALUE.encode()).decode()} 3000\n{LINES}\n"
    masked = "[DB_PASSWORD_1] [DB_PASSWORD_1] 3000\n[SIGNING_SECRET_1]\n"
    assert app.fg("mask", stdin=text).stdout == masked
    app.write("app/out.log", text)
    assert app.run(["sh", "-c", '"$@" <out.log', "sh", *RUN[:2], "mask"]).stdout == masked
