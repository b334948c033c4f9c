"""`fg undo`, on real repositories. Each destructive command here runs on the test's own files."""

import json
import os
import random
import re
import shutil

import pytest

from support.homes import PYTHON, ROOT, fake
from workspace.test_snapshots import Work, killed_at_step, state_of

MAIN = "refs/heads/main"
ODD_NAMES = ["new\nline", os.fsdecode(b"caf\xe9"), "-rf", "back\\slash", ":(top)*", "\x1b[2J", '"q']


@pytest.fixture
def work(home):
    return Work(home)


def everything(work):
    return {
        "files": state_of(work.top),
        "head": work.git("rev-parse", "HEAD", "--symbolic-full-name", "HEAD"),
        "refs": work.git("for-each-ref", "refs/heads", "refs/tags"),
        "index": work.git("ls-files", "--stage"),
        "status": work.git("status", "--porcelain=2", "--untracked-files=all"),
        "stashes": sorted(work.git("stash", "list", "--format=%H %gs").splitlines()),
    }


def new_trace_in(output):
    return re.search(r"fg-hooks undo (\w+)", output)[1]


def assert_round_trip(work, before):
    """Undo gives back `before`, and can itself be undone, and so can that."""
    destroyed = everything(work)
    for expected in (before, destroyed, before):
        work.collect_garbage()
        work.undo()
        assert everything(work) == expected
    work.git("fsck", "--connectivity-only")


def save_for_reset(work, **options):
    """Save what `git reset --hard` to another commit, and then `git clean`, would destroy."""
    rows = work.git("status", "--porcelain", "-z", "--no-renames", "-uall").split("\0")[:-1]
    names = [row[3:] for row in rows]
    staged = [row[3:] for row in rows if row[0] not in " ?" or row[1] in "AD"]
    work.save(*names, staged=staged, refs={MAIN: work.git("rev-parse", "HEAD")}, **options)


# ==== Files =======================================================================================


def test_bytes_modes_times_links_and_odd_names_come_back(work):
    for name in ODD_NAMES:
        work.write(f"new/{name}", os.fsencode(name) + b"\0\r\n")
    work.write("new/run", "#!/bin/sh\n").chmod(0o751)
    (work.top / "new/link").symlink_to("no\nwhere")
    (work.top / "new/empty").mkdir(0o750)
    (work.top / "new").chmod(0o700)
    paths = list((work.top / "new").iterdir())
    for path in paths:
        os.utime(path, ns=(0, 1234567890123456789), follow_symlinks=False)
    before = everything(work)
    work.save(*paths)
    shutil.rmtree(work.top / "new")
    assert_round_trip(work, before)
    assert {path.lstat().st_mtime_ns for path in paths} == {1234567890123456789}


def test_a_deletion_is_repeated(work):
    shutil.rmtree(work.top / "src")
    before = everything(work)
    work.save("src/b.txt")
    work.git("checkout", ".")
    assert_round_trip(work, before)


def test_later_work_is_saved_first_and_the_trace_is_named(work):
    work.save("a.txt", "src/b.txt")
    work.write("a.txt", "later\n")
    untouched = (work.top / "src/b.txt").stat()
    trace = new_trace_in(work.undo())
    assert work.read("a.txt") == "one\n"
    assert (work.top / "src/b.txt").stat().st_ino == untouched.st_ino
    work.undo(trace)
    assert work.read("a.txt") == "later\n"


def test_if_all_matches_no_snapshot_is_made(work):
    work.save("a.txt", "gone", staged=["a.txt"], refs={MAIN: work.git("rev-parse", "HEAD")})
    assert "already in place" in work.undo()
    assert len(work.stored()) == 1


def test_if_later_work_cannot_be_saved_nothing_changes(work):
    work.save("a.txt", "src/b.txt")
    work.write("src/b.txt", "later\n")
    os.truncate(work.top / "a.txt", 201 << 20)
    assert "larger than 200 MiB. Nothing was changed." in work.undo(code=1)
    assert work.read("src/b.txt") == "later\n"
    assert len(work.stored()) == 1


def test_the_snapshot_being_restored_does_not_expire_meanwhile(work):
    work.save("a.txt")
    trace, _, rest = work.stored()[0].name.split(".", 2)
    work.stored()[0].rename(work.store / f"{trace}.1.{rest}")
    work.write("a.txt", "later\n")
    work.undo()
    assert trace in work.traces()


def test_a_folder_where_a_file_was_and_the_reverse(work):
    before = everything(work)
    work.save("a.txt", "src/b.txt")
    (work.top / "a.txt").unlink()
    work.write("a.txt/deep/later", "later\n")
    (work.top / "a.txt/empty").mkdir()
    shutil.rmtree(work.top / "src")
    work.write("src", "later\n")
    assert_round_trip(work, before)


def test_nothing_is_written_through_a_link(work):
    work.save("a.txt", "src/b.txt", "src/gone")
    elsewhere = work.home.write("elsewhere/gone", "theirs\n").parent
    shutil.rmtree(work.top / "src")
    (work.top / "src").symlink_to(elsewhere)
    (work.top / "a.txt").unlink()
    (work.top / "a.txt").symlink_to(elsewhere / "gone")
    before = state_of(elsewhere)
    assert "src is a link now" in work.undo(code=1)
    assert state_of(elsewhere) == before
    assert work.read("a.txt") == "one\n"


@pytest.mark.parametrize("name", [".npmrc", ".env", "src/b.txt/.env"])
def test_a_credential_file_in_the_way_is_neither_copied_nor_replaced(work, name):
    work.write(".npmrc", "save-exact=true\n")
    work.save(".npmrc", ".env", "a.txt", "src/b.txt")
    secret = fake("{{npm_token}}")
    (work.top / "src/b.txt").unlink()
    work.write(name, f"_authToken={secret}\n")
    work.write("a.txt", "later\n")
    assert "is a credential file" in work.undo(code=1)
    assert secret in work.read(name)
    assert work.read("a.txt") == "one\n"
    assert not any(secret.encode() in path.read_bytes() for path in work.stored())


@pytest.mark.parametrize(
    "name",
    [
        ".cursor/hooks/config.env",
        ".cursor/hooks/cursor_guardrail.py",
        ".cursor/hooks.json",
        ".cursor/hooks/fg_exceptions.json",
        ".local/state/fg/audit.jsonl",
        ".claude/settings.json",
    ],
)
def test_the_guard_is_never_restored_over(work, name):
    path = work.home.path / name
    work.save(path, "a.txt")
    work.home.install("--agent", "cursor,claude")
    if not path.exists():
        path.write_text("{}")
    before = path.read_bytes()
    work.write("a.txt", "later\n")
    assert "could change the guard" in work.undo(code=1)
    assert path.read_bytes() == before
    assert work.read("a.txt") == "one\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".cursor/hooks/cursor_guardrail.py", "pass\n"),
        (".claude/settings.json", json.dumps({"disableAllHooks": True})),
    ],
    ids=["a hook", "an off switch"],
)
def test_no_file_of_the_guard_is_brought_back(work, name, text):
    path = work.write(name, text)
    work.save(name)
    path.unlink()
    assert "could change the guard" in work.undo(code=1)
    assert not path.exists()


# ==== Git =========================================================================================


def make_dirty_history(work):
    work.commit({"old": "only in the first\n", "both": "1\n", "swap": "a file\n"})
    (work.top / "old").unlink()
    (work.top / "swap").unlink()
    (work.top / "link").symlink_to("a.txt")
    work.write("run", "#!/bin/sh\n").chmod(0o755)
    work.commit(
        {"both": "2\n", "deep/er/new": "x\n", "swap/in": "y", " empty": "", ODD_NAMES[0]: "odd\n"}
    )
    work.write("a.txt", "staged\n")
    work.write(ODD_NAMES[1], "staged and new\n")
    work.git("add", "-A")
    work.write("a.txt", "staged, then edited\n")
    work.git("rm", "-q", "src/b.txt")
    for name in ("intended", "intended and gone"):
        work.write(name, "intended\n")
        work.git("add", "-N", name)
    (work.top / "intended and gone").unlink()


@pytest.mark.parametrize("how", ["--hard", "--mixed", "--soft"])
def test_a_reset_of_a_dirty_tree(work, how):
    make_dirty_history(work)
    before = everything(work)
    save_for_reset(work)
    work.git("reset", "-q", how, "HEAD~1")
    assert_round_trip(work, before)


def shuffle_files(work, rng):
    for _ in range(6):
        path = work.top / rng.choice(["x", "y", "x/x", "x/y", "y/z/z", *ODD_NAMES[:3]])
        for above in path.parents:
            if above.is_symlink() or above.is_file():
                above.unlink()
        if path.is_dir():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)
        kind = rng.choice(["file", "file", "link", "nothing"])
        if kind == "file":
            work.write(path, f"{rng.random()}\n").chmod(rng.choice([0o644, 0o755]))
        elif kind == "link" and path.parent.is_dir():
            path.symlink_to(str(rng.random()))
    for folder, _, _ in os.walk(work.top, topdown=False):
        if ".git" not in folder and not os.listdir(folder):
            os.rmdir(folder)


@pytest.mark.parametrize("seed", range(8))
def test_a_reset_of_a_random_tree(work, seed):
    rng = random.Random(seed)
    for _ in range(3):
        shuffle_files(work, rng)
        work.commit({})
    shuffle_files(work, rng)
    work.git("add", "-A")
    shuffle_files(work, rng)
    before = everything(work)
    save_for_reset(work)
    work.git("reset", "-q", "--hard", f"HEAD~{rng.randint(1, 2)}")
    work.git("clean", "-qfd")
    assert_round_trip(work, before)


def test_a_moving_branch_spares_later_edits(work):
    tip = work.commit({"a.txt": "newer\n", "src/b.txt": "newer\n", "c": "newer\n"})
    work.save(refs={MAIN: tip})
    work.git("reset", "-q", "--hard", "HEAD~1")
    work.write("a.txt", "later\n")
    work.write("src/b.txt", "later, and staged\n")
    work.git("add", "src")
    assert "a.txt as it is: it has later edits" in work.undo()
    assert work.git("rev-parse", "HEAD") == tip
    assert work.git("status", "--porcelain").splitlines() == [" M a.txt", "M  src/b.txt"]
    assert (work.read("a.txt"), work.read("c")) == ("later\n", "newer\n")


def test_a_moving_branch_keeps_line_endings_and_a_sparse_checkout(work):
    work.commit({".gitattributes": "*.txt text eol=crlf\n"})
    tip = work.commit({"a.txt": "newer\r\n", "src/b.txt": "newer\r\n"})
    work.git("sparse-checkout", "set", "other")
    before = everything(work)
    work.save(refs={MAIN: tip})
    work.git("reset", "-q", "--hard", "HEAD~1")
    assert_round_trip(work, before)


def test_a_branch_that_was_reset_to_a_remote_moves_back(work):
    work.git("update-ref", "refs/remotes/origin/main", work.commit({"theirs": "1\n"}))
    work.git("reset", "-q", "--hard", "HEAD~1")
    work.save(refs={MAIN: work.commit({"ours": "2\n"})})
    before = everything(work)
    work.git("reset", "-q", "--hard", "origin/main")
    assert_round_trip(work, before)


@pytest.mark.parametrize("pushed", [False, True], ids=["local", "pushed"])
def test_a_branch_with_new_commits_stays(work, pushed):
    lost = work.commit({"lost": "1\n"})
    work.save(refs={MAIN: lost})
    work.git("reset", "-q", "--hard", "HEAD~1")
    later = work.commit({"later": "2\n"})
    if pushed:
        work.git("update-ref", "refs/remotes/origin/main", later)
    assert "main-fg-aaaa1111" in work.undo()
    assert work.git("rev-parse", "main", "main-fg-aaaa1111").split() == [later, lost]
    assert work.git("status", "--porcelain") == ""
    work.undo()
    assert work.git("branch") == "* main"


def test_refs_that_hold_the_same_commits_and_go_together(work):
    work.git("checkout", "-q", "-b", "one")
    tip = work.commit({"c": "1\n"})
    work.git("branch", "two")
    work.git("tag", "-m", "a message", "v1")
    work.git("checkout", "-q", "main")
    before = everything(work)
    other = {"top": str(work.top), "refs": {"refs/heads/two": tip}}
    work.save(refs={"refs/heads/one": tip, "refs/tags/v1": tip}, also=[other])
    work.git("branch", "-D", "one", "two")
    work.git("tag", "-d", "v1")
    assert_round_trip(work, before)


def test_commits_that_only_a_later_snapshot_has_are_taken_from_it(work):
    work.git("checkout", "-q", "-b", "base")
    base = work.commit({"c": "1\n"})
    work.git("checkout", "-q", "-b", "top")
    top = work.commit({"d": "2\n"})
    work.git("checkout", "-q", "main")
    for name, commit in (("top", top), ("base", base)):
        work.save(trace=name, refs={f"refs/heads/{name}": commit})
        work.git("branch", "-D", name)
    work.collect_garbage()
    later = next(work.store.glob("base.*"))
    aside = later.rename(work.home.path / "aside")
    assert "no longer has" in work.undo("top", code=1)
    aside.rename(later)
    work.undo("top")
    assert work.git("show", "top:c", "top:d") == "1\n2"


def test_a_name_that_another_branch_blocks(work):
    tip = work.git("rev-parse", "HEAD")
    work.save(refs={"refs/heads/fix/one": tip})
    work.git("branch", "fix")
    work.undo()
    assert work.git("rev-parse", "fix-one-fg-aaaa1111") == tip


def test_a_detached_head(work):
    work.git("checkout", "-q", "--detach")
    tip = work.commit({"c": "1\n"})
    before = everything(work)
    work.save(refs={"HEAD": tip})
    work.git("reset", "-q", "--hard", "HEAD~1")
    assert_round_trip(work, before)
    work.git("checkout", "-q", "main")
    work.undo("aaaa")
    assert work.git("rev-parse", "HEAD-fg-aaaa1111") == tip
    assert work.git("branch", "--show-current") == "main"


def test_stashes_come_back_in_order_with_their_index_and_untracked_files(work):
    work.write("a.txt", "first\n")
    work.git("stash", "push", "-m", "the first")
    work.write("a.txt", "staged\n")
    work.git("add", "a.txt")
    work.write("untracked", "new\n")
    dirty = everything(work)["status"]
    work.git("stash", "push", "-u", "-m", "the second")
    listed = work.git("stash", "list")
    before = everything(work)
    work.save(stashes=work.git("stash", "list", "--format=%H").split())
    assert "already in place" in work.undo()
    work.git("stash", "clear")
    work.collect_garbage()
    assert_round_trip(work, before)
    assert work.git("stash", "list") == listed
    work.git("stash", "pop", "--index")
    assert everything(work)["status"] == dirty


def test_the_stages_of_a_conflict(work):
    work.git("checkout", "-q", "-b", "other")
    work.commit({"a.txt": "theirs\n"})
    work.git("checkout", "-q", "main")
    work.commit({"a.txt": "ours\n"})
    work.git("merge", "other", check=False)
    before = everything(work)
    work.save("a.txt", staged=["a.txt"])
    work.git("reset", "-q", "--hard")
    assert_round_trip(work, before)


@pytest.mark.parametrize("hashes", ["sha1", "sha256"])
def test_many_staged_files_before_the_first_commit(work, hashes):
    shutil.rmtree(work.top / ".git")
    work.git("init", "-q", f"--object-format={hashes}")
    names = [f"{number}{'x' * 200}" for number in range(50)]
    for name in names:
        work.write(name, name)
    work.git("add", "--", *names)
    work.git("add", "-N", "a.txt")
    before = work.git("status", "--porcelain=2")
    work.save(*names, "a.txt", staged=[*names, "a.txt"])
    work.git("reset", "-q", "--hard")
    work.collect_garbage()
    work.undo()
    assert work.git("status", "--porcelain=2") == before
    work.git("fsck")


def test_a_staged_credential_file_is_left_staged(work):
    work.save(staged=[".env"])
    work.write(".env", fake("KEY={{stripe_key}}\n"))
    work.git("add", ".env")
    assert "a credential file is staged" in work.undo(code=1)
    assert work.git("ls-files", ".env") == ".env"


def test_a_linked_work_tree_that_was_removed(work):
    linked = work.home.path / "linked"
    work.git("worktree", "add", "-q", "-b", "side", linked)
    tip = work.commit({"c": "committed\n"}, cwd=linked)
    work.write(linked / "a.txt", "staged\n")
    work.git("add", "a.txt", cwd=linked)
    work.write(linked / "a.txt", "edited\n")
    work.save(linked / "a.txt", top=str(linked), staged=["a.txt"], refs={"refs/heads/side": tip})
    work.git("worktree", "remove", "--force", linked)
    work.git("branch", "-D", "side")
    work.collect_garbage()
    assert "git worktree add" in work.undo(code=1)
    assert work.git("show", "side:c") == "committed"
    assert work.read(linked / "a.txt") == "edited\n"
    shutil.rmtree(linked)
    work.git("worktree", "add", "-q", linked, "side")
    work.undo("aaaa")
    assert work.git("show", ":a.txt", cwd=linked) == "staged"
    assert work.read(linked / "a.txt") == "edited\n"


def test_a_submodule_whose_folder_was_removed(work):
    library = work.home.path / "library"
    work.git("clone", "-q", work.top, library)
    work.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "lib")
    tip = work.commit({"c": "1\n"}, cwd=work.top / "lib")
    work.save(top=str(work.top / "lib"), refs={"refs/heads/gone": tip})
    shutil.rmtree(work.top / "lib")
    work.undo()
    assert work.read(".git/modules/lib/refs/heads/gone").strip() == tip


def test_a_repository_that_is_gone(work):
    work.save("a.txt", staged=["a.txt"], refs={MAIN: work.git("rev-parse", "HEAD")})
    shutil.rmtree(work.top)
    output = work.undo("aaaa", code=1, cwd=work.home.path)
    assert re.search("Could not restore branch main .* the repository is gone", output)
    assert work.read("a.txt") == "one\n"


def test_a_locked_index_stops_it_before_any_change(work):
    make_dirty_history(work)
    save_for_reset(work)
    work.git("reset", "-q", "--hard")
    work.write(".git/index.lock", "")
    before = everything(work)
    assert "index.lock. Nothing was changed." in work.undo(code=1)
    assert everything(work) == before


def test_no_hook_of_the_repository_runs(work):
    make_dirty_history(work)
    save_for_reset(work)
    work.git("reset", "-q", "--hard", "HEAD~1")
    for name in ("reference-transaction", "post-index-change", "post-checkout"):
        work.write(f".git/hooks/{name}", f"#!/bin/sh\ntouch {work.home.path}/ran\n").chmod(0o755)
    work.undo()
    assert not (work.home.path / "ran").exists()


# ==== Kills =======================================================================================

KILLED_UNDO = """
import sys
sys.path.insert(0, sys.argv.pop(1))
from fg_cli import main, undo
restore = undo.carry_out
def carry_out(restoration):
    exec(sys.stdin.read(), {})
    restore(restoration)
undo.carry_out = carry_out
main.main()
"""


@pytest.mark.parametrize("step", range(random.Random(12).randint(1, 6), 140, 7))
def test_a_killed_undo_loses_nothing_and_a_second_run_finishes_it(work, step):
    make_dirty_history(work)
    before = everything(work)
    save_for_reset(work)
    work.git("reset", "-q", "--hard", "HEAD~1")
    work.write("a.txt", "later\n")
    destroyed = everything(work)
    command = [PYTHON, "-c", KILLED_UNDO, ROOT / "hooks", "undo"]
    assert work.home.run(command, killed_at_step(step)).returncode == -9
    first_saved = set(work.traces()) - {"aaaa1111"}
    output = work.undo()
    assert everything(work) == before
    work.undo(first_saved.pop() if first_saved else new_trace_in(output))
    assert everything(work) == destroyed


# ==== Choosing and listing ========================================================================


def test_the_list_shows_this_workspace_and_counts_the_others(work):
    work.save("a.txt", summary="a.txt and \x1b[2J\nmore")
    work.save("a.txt", trace="bbbb2222")
    work.save("a.txt", trace="cccc3333", first=f"job['workspace'] = '{work.top}-2'")
    newest, oldest, others = work.undo("--list").splitlines()
    assert re.fullmatch(r"bbbb2222  \d{4}-\d\d-\d\d \d\d:\d\d:\d\d +1 KiB  some work", newest)
    assert oldest.endswith("a.txt and ?[2J\\nmore")
    assert others.startswith("Other workspaces have 1 snapshot.")
    assert work.undo("--list", "--all").splitlines()[0].endswith(f"(in {work.top}-2)")
    assert "bbbb2222" in work.undo()


def test_the_list_of_one_shows_what_it_holds(work):
    tip = work.git("rev-parse", "HEAD")
    work.save("a.txt", *ODD_NAMES, staged=["a.txt"], refs={MAIN: tip})
    lines = work.undo("--list", "aa").splitlines()
    assert all(line.isprintable() for line in lines)
    expected = ["file    a.txt", "absent  new\\nline", "staged state of a.txt"]
    assert {*expected, f"branch main at {tip[:10]}"} <= {line.strip() for line in lines}


@pytest.mark.parametrize(
    ("folder", "counts"),
    [("app/src", True), ("linked/src", True), ("app-2", False), (".", False)],
)
def test_which_folders_belong_to_a_workspace(work, folder, counts):
    work.git("worktree", "add", "-q", work.home.path / "linked")
    (work.home.path / "app-2").mkdir()
    work.save("a.txt")
    assert ("aaaa1111" in work.undo("--list", cwd=work.home.path / folder)) == counts


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["ffff"], 1, "There is no snapshot ffff."),
        ([""], 1, "There is no snapshot"),
        (["../x"], 1, "There is no snapshot"),
        (["aaaa1111.2"], 1, "There is no snapshot"),
        (["--list", "ffff"], 1, "There is no snapshot ffff."),
        (["aaaa"], 1, "several traces: aaaa2222, aaaa1111."),
        (["--all"], 2, "--all goes with --list"),
    ],
    ids=str,
)
def test_errors(work, arguments, code, message):
    work.save("a.txt")
    work.save("a.txt", trace="aaaa2222")
    assert message in work.undo(*arguments, code=code)


def test_with_no_snapshot(work):
    assert "has no snapshot" in work.undo(code=1)
    assert "has no snapshot" in work.undo("--list")


DAMAGE = {
    "newer": (lambda data: data.replace(b"snapshot 1", b"snapshot 2"), "newer fg"),
    "empty": (lambda data: b"", "damaged"),
    "cut": (lambda data: data[:-9], "damaged"),
    "manifest": (lambda data: data.replace(b"a.txt", b"x.txt"), "damaged"),
}


@pytest.mark.parametrize(("damage", "message"), DAMAGE.values(), ids=DAMAGE)
def test_an_unreadable_snapshot_is_named_and_harms_no_other(work, damage, message):
    work.save("a.txt")
    work.save("a.txt", trace="bbbb")
    path = work.stored()[1]
    path.write_bytes(damage(path.read_bytes()))
    (work.store / "notes.txt").touch()
    assert re.search(f"bbbb cannot be read: .*{message}.*\naaaa1111", work.undo("--list"))
    assert message in work.undo("bbbb", code=1)
    work.write("a.txt", "later\n")
    work.undo()
    assert work.read("a.txt") == "one\n"


def test_a_damaged_copy_is_not_restored_but_the_rest_is(work):
    work.save("a.txt", "src/b.txt")
    path = work.stored()[0]
    path.write_bytes(path.read_bytes().replace(b"one\n", b"0ne\n"))
    work.write("a.txt", "later\n")
    work.write("src/b.txt", "later\n")
    assert "a.txt: its saved copy is damaged" in work.undo(code=1)
    assert (work.read("a.txt"), work.read("src/b.txt")) == ("later\n", "two\n")


def test_uninstall_keeps_snapshots_and_says_where(work):
    work.home.install()
    work.save("a.txt")
    work.write("a.txt", "later\n")
    assert work.home.run(["fg-hooks", "undo"]).returncode == 0
    assert f"Kept 2 snapshots of your files in {work.store}." in work.home.fg("uninstall").stdout
    work.undo()
    assert work.read("a.txt") == "later\n"
