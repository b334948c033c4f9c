"""Known values, views, commits, and the commands that find and mask secrets, under Wine."""

import html
import json

import pytest

from support.chat_stores import Claude
from support.homes import denied, fake
from support.installing import said
from support.wine import PYTHON, rule_of, under_wine

pytestmark = under_wine


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_known_values_and_the_view_of_a_file_as_windows_saves_it(user, encoding):
    text = f"PORT=3000\r\nDB_PASSWORD={user.password}\r\n"
    env_file = user.spelled(user.save(".env", text.encode(encoding)))
    view = ["PORT=3000", "DB_PASSWORD=[DB_PASSWORD_1]"]
    assert "\n".join(view) in user.read(env_file)["user_message"]
    assert user.fg("view", ".env").stdout.splitlines() == view
    assert "DB_PASSWORD" in user.prompt(f"Why is {user.password} refused?")["user_message"]
    assert not denied(user.prompt("Why is port 3000 refused?"))


def test_a_secret_is_stopped_on_its_way_into_a_commit_and_scan_finds_it(user):
    user.save("src/app.py", "total = 2\r\n")
    assert not denied(user.shell("git commit -am Count"))
    user.save("src/clé.py", fake("total = 1\r\ntoken = '{{github_pat}}'\r\n"))
    reply = user.shell(r"git add .\SRC\..\src; git commit -m Token")
    assert rule_of(reply) == "secret.commit" and "src/clé.py" in reply["user_message"]
    assert rule_of(user.shell("git add -f .env")) == "credential.commit"

    assert "src/clé.py:2" in said(user.fg("scan"), 1)
    said(user.fg("scan", "--staged"))
    user.git("add", "src")
    assert "src/clé.py:2" in said(user.fg("scan", "--staged"), 1)


def test_run_masks_both_streams_and_keeps_the_bytes_and_the_exit_code(user):
    user.save("show.cmd", "@type .env\r\n@type .env 1>&2\r\n@exit /b 3\r\n")
    result = user.fg("run", "--", r".\show.cmd")
    masked = "PORT=3000\r\nDB_PASSWORD=[DB_PASSWORD_1]\r\n"
    assert (result.returncode, result.stdout, result.stderr) == (3, masked, masked)
    piped = user.fg("mask", stdin=f"clé\n\x1a{user.password}\r\n")
    assert piped.stdout == "clé\n\x1a[DB_PASSWORD_1]\r\n"
    assert user.fg("run", "--", PYTHON, "-S", "-c", "print(1)").stdout == "1\r\n"


def test_review_reads_a_chat_with_windows_paths(user):
    chat = Claude(user.spelled(user.workspace))
    chat.shell("npm start", f"Login failed with {user.password}").shell("git push --force")
    user.write(f".claude/projects/C--users-app/{chat.id}.jsonl", chat.lines())
    result = user.fg("review", "--json")
    report = json.dumps(json.loads(result.stdout))
    assert "DB_PASSWORD" in report and "destructive.git-push" in report
    assert user.password not in result.stdout


def test_the_report_page_of_this_project(user):
    assert denied(user.read(user.spelled(user.workspace / ".env")))
    page = said(user.fg("log", "--html", "--project", "."))
    assert user.workspace.name in html.unescape(page) and "credential.read" in page
