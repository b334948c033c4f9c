"""What the hook stores on Windows: the log, allowances and snapshots."""

import json
import os
import time

from cursor_guardrail import AUDIT_FILE_SIZE
from support.allowing import trace_of
from support.homes import denied
from support.installing import said
from support.wine import PYTHON, rule_of, under_wine

pytestmark = under_wine

HOLD_OPEN = "import sys; file = open(sys.argv[1]); print(flush=True); sys.stdin.read()"


def make_old(*paths):
    yesterday = time.time() - 24 * 3600
    for path in paths:
        os.utime(path, (yesterday, yesterday))


def test_hooks_that_run_at_once_each_log_a_whole_line(user):
    before = len(user.log())
    hooks = [user.start(*user.command("")) for _ in range(8)]
    for number, hook in enumerate(hooks):
        hook.send(user.payload("beforeShellExecution", command=f"cat .env # {number}", cwd=""))
    traces = {trace_of(json.loads(hook.finish())) for hook in hooks}
    assert len(traces) == 8 and {line["trace"] for line in user.log()[before:]} == traces


def test_a_log_that_is_open_elsewhere_is_rotated_later_and_no_older_file_is_lost(user):
    log = user.write(user.state / "audit.jsonl", "\n" * (AUDIT_FILE_SIZE + 1))
    older = [user.write(f"{log}.{number}", f"file {number}\n") for number in (1, 2, 3)]
    with user.start(PYTHON, "-I", "-S", "-c", HOLD_OPEN, user.spelled(log)) as viewer:
        viewer.line()
        traces = [trace_of(user.shell(f"cat .env # {number}")) for number in range(3)]
        assert log.stat().st_size > AUDIT_FILE_SIZE
        viewer.finish()
    traces.append(trace_of(user.shell("cat .env")))
    assert [path.read_text() for path in older[1:]] == ["file 1\n", "file 2\n"]
    assert [
        json.loads(line)["trace"] for line in older[0].read_text().strip().split("\n")
    ] == traces
    for path in older:
        path.unlink()


def test_allow_once(user):
    command = "git push --force"
    reply = user.shell(command)
    said(user.fg("allow", trace_of(reply), cwd=user.path))
    assert not denied(user.shell(command))
    assert rule_of(user.shell(command)) == rule_of(reply)


def test_a_deleted_file_is_saved_and_comes_back_byte_for_byte(user):
    content = b"one\r\ntwo\n\x1a\0"
    notes = user.save("Notes/Idée.txt", content)
    make_old(notes)
    assert "Notes/Idée.txt" in user.shell(r"Remove-Item -Recurse .\notes")["user_message"]
    reply = user.shell(r"Remove-Item .\Notes\Idée.txt")
    assert not denied(reply) and user.log()[-1]["decision"] == "save"
    notes.unlink()
    said(user.fg("undo"))
    assert notes.read_bytes() == content


def test_a_git_discard_passes_is_saved_or_asks_by_what_is_at_stake(user):
    user.prompt("Tidy up")
    assert not denied(user.shell("git reset --hard")) and user.log()[-1]["decision"] == "allow"
    edited = user.save("src/app.py", "total = 2\r\n")
    staged = user.save("src/née.py", "total = 3\r\n")
    user.git("add", "src/née.py")
    status = user.git("status", "--porcelain")
    assert not denied(user.shell("git reset --hard HEAD")) and user.log()[-1]["decision"] == "save"
    user.git("reset", "--hard")
    assert not staged.exists()

    said(user.fg("undo"))
    assert (edited.read_bytes(), staged.read_bytes()) == (b"total = 2\r\n", b"total = 3\r\n")
    assert user.git("status", "--porcelain") == status
    make_old(edited)
    assert "src/app.py" in user.shell("git reset --hard", conversation_id="later")["user_message"]
