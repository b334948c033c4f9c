"""Snapshots, grants, records and past chats that are damaged, or that fg did not write."""

import json
import os
import random
import time
import zlib

from fg_workspace.snapshot_format import manifest_extent
from support.allowing import allow, trace_of
from support.chat_stores import WRITERS
from support.damage import ODD_VALUES, garbled, misshapen, run_all
from support.homes import denied, fake
from support.policies import set_policy
from workspace.test_snapshots import Work, state_of

DROP = "dropdb app_test"


class Sample:
    """A real snapshot of files, a link, the index, a stash and a branch, taken out of the store."""

    def __init__(self, work):
        self.work = work
        work.write("a.txt", "stashed\n")
        work.git("stash", "-q")
        work.write("a.txt", "staged\n")
        work.git("add", "a.txt")
        (work.top / "link").symlink_to("a.txt")
        stash = work.git("rev-parse", "stash")
        of_git = {"staged": ["a.txt"], "stashes": [stash], "refs": {"refs/heads/idea": stash}}
        work.save("a.txt", "src", "src/b.txt", "link", "gone", **of_git)
        (path,) = work.stored()
        extent = manifest_extent(str(path))
        self.data, self.start = path.read_bytes(), extent.start
        self.manifest = json.loads(extent.read())
        path.unlink()

    def with_manifest(self, manifest):
        text = json.dumps(manifest).encode()
        numbers = b"%016x%016x%016x" % (self.start, len(text), zlib.crc32(text))
        return self.data[: self.start] + text + numbers

    def store(self, trace, data):
        (self.work.store / f"{trace}.{time.time_ns() // 1000}.1.0.snapshot").write_bytes(data)


def test_no_snapshot_makes_undo_crash_lose_a_file_or_write_elsewhere(home):
    work, dice = Work(home), random.Random(17)
    sample = Sample(work)
    odd_values = [*ODD_VALUES, "link", "folder", "absent", "file"]
    traces = [f"t{number:03}" for number in range(120)]
    for trace in traces[:20]:
        sample.store(trace, garbled(sample.data, dice))
    for trace in traces[20:]:
        sample.store(trace, sample.with_manifest(misshapen(sample.manifest, dice, odd_values)))
    work.write("a.txt", "later work\n")
    work.write("other.txt", "never saved\n")
    around = state_of(home.path, skipped=("app", ".local")), sorted(os.listdir(work.top / ".git"))
    commands = [["undo", *flags, trace] for trace in traces for flags in (["--list"], [])]
    said = run_all(home, [["undo", "--list", "--all"], *commands])
    assert "it is damaged" in said and "Restored t" in said
    assert any(b"later work" in path.read_bytes() for path in work.stored())
    assert set(os.listdir(work.top)) <= {".git", "a.txt", "other.txt", "src", "link", "gone"}
    assert work.read("other.txt") == "never saved\n"
    assert around[0] == state_of(home.path, skipped=("app", ".local"))
    assert around[1] == sorted(os.listdir(work.top / ".git"))


def test_a_ref_cannot_name_another_file_of_gits(home):
    sample = Sample(work := Work(home))
    refs = sample.manifest["repositories"][0]["refs"]
    refs["hooks/pre-commit"] = refs["refs/heads/idea"]
    sample.store("aaaa", sample.with_manifest(sample.manifest))
    assert "hooks/pre-commit: that is no ref's full name" in work.undo(code=1)
    assert (
        work.git("branch", "--list", "idea") and not (work.top / ".git/hooks/pre-commit").exists()
    )


def test_files_in_the_store_that_are_no_snapshots_are_left_alone(home):
    work = Work(home)
    work.save("a.txt")
    strangers = [work.store / name for name in ("photo.1.2.jpg", f"a.{'9' * 30}.1.0.snapshot")]
    for path in strangers:
        path.touch()
    assert len(work.undo("--list").splitlines()) == 1 and all(map(os.path.exists, strangers))


def test_a_damaged_grant_lifts_nothing_and_stops_no_command(guarded):
    dice = random.Random(17)
    reply = guarded.shell(DROP)
    allow(guarded, reply)
    (path,) = guarded.path.glob(".config/fg/allowed/*")
    whole = path.read_bytes()
    grant = json.loads(whole)
    texts = [json.dumps(misshapen(grant, dice)).encode() for _ in range(200)]
    texts += [garbled(whole, dice) for _ in range(50)]
    for number, text in enumerate([*texts, b"[" * 100_000]):
        (path.parent / f"{number}.json").write_bytes(text)
    assert DROP in run_all(guarded, [["allow", "--list"], ["allow", trace_of(reply)]])
    changes = [{"rules": None}, {"rules": [[]]}, {"until": float("nan")}]
    texts = [json.dumps({**grant, **change}).encode() for change in changes]
    for text in (whole[:-9], b"[" * 100_000, *texts):
        path.write_bytes(text)
        assert "(destructive.database)" in guarded.shell(DROP)["user_message"]
    path.write_text(json.dumps({**grant, "once": None}))
    assert [denied(guarded.shell(DROP)) for _ in range(2)] == [False, True]
    allow(guarded, reply)
    assert not denied(guarded.shell(DROP))


def test_damaged_records_lose_no_known_value_and_no_policy(guarded):
    dice = random.Random(17)
    guarded.write("app/.env", f"WIDGET={(value := 'Zq7' + dice.randbytes(6).hex())}")
    set_policy(guarded, {"effect": "deny", "run": ["make"]})
    for _ in range(4):
        reply = guarded.shell(DROP)
        assert "policy.deny" in guarded.shell("make")["user_message"]
        assert "WIDGET" in guarded.shell(f"echo {value}")["user_message"]
        for path in sorted(guarded.state.glob("records/*")):
            path.write_bytes(garbled(path.read_bytes() or b"{}", dice))
    assert "no recent denial" in allow(guarded, reply, code=1)


def test_review_prints_no_value_wherever_damage_puts_it(home):
    dice = random.Random(17)
    token, value = fake("{{github_pat}}"), "Zq7" + dice.randbytes(6).hex()
    home.write("app/.env", f"DB_PASSWORD={value}")
    odd_values = [*ODD_VALUES, *(token, value, f"/{token}", {token: value}, [value]) * 3]
    for writer in [*WRITERS.values()] * 20:
        chat = writer(home.workspace).prompt(f"{token} {value}").shell(f"cat .env {value}", token)
        chat.call("mcp__notes__write_file", {"path": "a", "content": token}, value)
        for _ in range(3):
            chat.records = misshapen(chat.records, dice, odd_values)
        home.write(chat.name(), "".join(json.dumps(each) + "\n" for each in chat.records) + '{"cut')
    said = run_all(home, [["review"], ["review", "--json"]])
    assert "GITHUB_TOKEN" in said and "DB_PASSWORD" in said and "unknown records" in said
    assert token not in said and value not in said
    stores = json.loads(said[said.index('{\n  "version"') :])["stores"]
    assert all(store["broken_lines"] >= store["chats"] for store in stores)
