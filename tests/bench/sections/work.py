"""Destructive commands in a monorepo, snapshots and undo. The commands are judged, never run."""

import os
import time

import inputs
from events import Cursor
from measuring import FACTORS, SLOWEST_GATE, Job, measure, measure_growth

from support.stakes import DAY, git, make_old

TITLE = "Work at stake"
FILES_IN_A_PACKAGE = 100
SAVED = "fg-hooks undo"


def monorepo(bench, factor):
    home = bench.home()
    inputs.add_packages(home, 50 * factor, FILES_IN_A_PACKAGE)
    for number in range(200 * factor):
        home.write(f"app/node_modules/package-{number // 20}/file-{number}.js", "1\n")
    make_old(home.workspace)
    git(home, "add", "-A")
    git(home, "commit", "-qm", "Start")
    home.prompt("Hello")
    return Cursor(home)


def edit_files(home, count):
    for number in range(count):
        home.write(f"app/packages/p{number}/src/part0/file0.ts", "export const total = 2\n" * 90)


def fill_store(home, count):
    """The store's accounting reads only names, so an empty file can stand for a snapshot."""
    then = int((time.time() - DAY) * 1e6)
    for number in range(count):
        home.write(home.state / f"snapshots/{number:08x}.{then + number}.600000.0.snapshot", "")


def saving(cursor, line):
    return cursor.shell(line).but(says=SAVED)


def large_file(cursor, factor):
    cursor.home.write("app/data.bin", os.urandom(19 * inputs.MB * factor))
    store = cursor.home.state / "snapshots"

    def drop_its_snapshots():
        for path in store.glob("*.snapshot"):
            if path.stat().st_size > inputs.MB:
                path.unlink()

    return saving(cursor, "rm data.bin").but(before=drop_its_snapshots)


def undoing(cursor):
    def save_and_reset():
        saving(cursor, "git reset --hard").run()
        git(cursor.home, "reset", "-q", "--hard")

    return Job(cursor.home, ["fg-hooks", "undo"], before=save_and_reset, says="estored")


def run(bench):
    at = {factor: monorepo(bench, factor) for factor in FACTORS}
    status = measure({n: Job(at[n].home, ["git", "status"]) for n in FACTORS}, rounds=3)
    clean = {
        "The gate, on `git log`": lambda n: at[n].shell("git log"),
        "`git reset --hard`, with nothing to lose": lambda n: at[n].shell("git reset --hard"),
        "`echo x > FILE`, on a tracked file": lambda n: at[n].shell("echo x > src/index.ts"),
        "`rm -rf node_modules`": lambda n: at[n].shell("rm -rf node_modules"),
        "`git add -A && git commit`": lambda n: at[n].shell("git add -A && git commit -m More"),
    }
    costs = measure_growth(clean, rounds=3)
    for name, (_, large) in costs.items():
        bench.hold(SLOWEST_GATE, name, large.ms)
    for factor, cursor in at.items():
        edit_files(cursor.home, 10 * factor)
    edited = {
        "`git reset --hard`, saving 10 files": lambda n: saving(at[n], "git reset --hard"),
        "`undo` of that": lambda n: undoing(at[n]),
    }
    costs.update(measure_growth(edited, rounds=3))
    costs.update(measure_growth({"`rm`, saving 19 MB": lambda n: large_file(at[n], n)}, rounds=1))
    for factor, cursor in at.items():
        fill_store(cursor.home, 300 * factor)
    stored = {
        "The 10 files, into a store of 300": lambda n: saving(at[n], "git reset --hard"),
    }
    costs.update(measure_growth(stored, rounds=3))
    bench.show_growth("In a monorepo of 5,000 files", costs)
    print(f"\n`git status` alone takes {status[1].ms:.0f} and {status[10].ms:.0f} ms there.")
