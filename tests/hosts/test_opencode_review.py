"""`fg review` on the database that the real OpenCode wrote. What its model got is the truth."""

import json
import os
import sqlite3
from contextlib import closing

from support.clients import drive, shell
from support.homes import fake

KEYS = {
    "LINEAR_KEY": fake("{{linear_key}}"),
    "HEROKU_KEY": fake("{{heroku_key}}"),
    "GROQ_KEY": fake("{{groq_key}}"),
    "PULUMI_TOKEN": fake("{{pulumi_token}}"),
    "NOTION_TOKEN": fake("{{notion_token}}"),
}
TYPED, PRINTED, ATTACHED, DELEGATED, CUT_OUT = KEYS
STORE = ".local/share/opencode"


def review(home, *args):
    result = home.fg("review", "--json", *args)
    assert (result.returncode, result.stderr) == (0, "")
    assert not any(key in result.stdout for key in KEYS.values())
    report = json.loads(result.stdout)
    [report["store"]] = [store for store in report["stores"] if store["host"] == "opencode"]
    return report


def test_it_lists_just_the_secrets_that_the_model_got(home):
    home.furnish()
    for kind in (PRINTED, ATTACHED, DELEGATED):
        home.write(f"app/{kind}.txt", KEYS[kind] + "\n")
    filler = "an ordinary line of a log\n" * 5000
    home.write("app/long.log", filler + KEYS[CUT_OUT] + "\n" + filler)
    calls = [
        shell("opencode", f"cat {PRINTED}.txt; exit 3"),
        shell("opencode", "cat long.log"),
        shell("opencode", "git push --force"),  # The repository has no remote.
        ("task", {"description": "look", "prompt": "look", "subagent_type": "general"}),
        shell("opencode", f"cat {DELEGATED}.txt"),
    ]
    run = drive(home, "opencode", f"use {KEYS[TYPED]}", calls, flags=["--file", f"{ATTACHED}.txt"])
    assert [kind for kind, key in KEYS.items() if key not in run.received] == [CUT_OUT]

    files = os.listdir(home.path / STORE)
    report = review(home)
    routes = {secret["kind"]: secret["route"] for secret in report["secrets"]}
    assert routes == {
        TYPED: "prompt",
        PRINTED: "output",
        ATTACHED: "attachment",
        DELEGATED: "output",
    }
    assert report["secrets"][0]["places"] == [{"host": "opencode", "project": str(home.workspace)}]
    replay, store = report["replay"], report["store"]
    assert (replay["actions"], replay["stopped"], replay["not_replayed"]) == (6, 1, 0)
    assert (store["chats"], store["broken_lines"], store["unknown_records"]) == (2, 0, 0)
    assert report["unread"] == [] and os.listdir(home.path / STORE) == files
    assert review(home, "--since", "2999-01-01")["store"]["chats"] == 0

    # While OpenCode runs, its latest rows are only in the write-ahead log.
    with closing(sqlite3.connect(home.path / STORE / "opencode.db")) as database:
        reply = json.dumps({"type": "reasoning", "text": KEYS[CUT_OUT]})
        database.execute("UPDATE part SET data = ? WHERE data LIKE '%step-start%'", [reply])
        database.execute("UPDATE part SET data = '{' WHERE data LIKE '%step-finish%'")
        database.commit()
        report = review(home)
    assert len(report["secrets"]) == len(KEYS) and report["store"]["broken_lines"]


def test_a_store_that_cannot_be_read_is_named(home):
    home.write(f"{STORE}/storage/message/ses_1/msg_1.json", "{}")
    assert [os.path.basename(each["path"]) for each in review(home)["unread"]] == ["message"]
    home.write(f"{STORE}/opencode.db", "no database " * 100)
    home.write(f"{STORE}/opencode-dev.db", "")
    assert {os.path.basename(each["path"]): each["why"] for each in review(home)["unread"]} == {
        "opencode.db": "file is not a database",
        "opencode-dev.db": "no such table: part",
    }
