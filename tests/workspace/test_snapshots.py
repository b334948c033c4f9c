"""The snapshot store, called in a process of its own as the hook calls it."""

import json
import os
import random
import socket
import stat
import subprocess
import time

import pytest

from support.homes import PYTHON, ROOT, fake, need

DAY = 24 * 3600
SAVER = """
import json, sys
sys.path.insert(0, sys.argv[1])
from fg_workspace import snapshots
from fg_workspace.snapshots import CannotSave, GitKeep, Keep
job = json.loads(sys.argv[2])
keep = Keep(job["files"], [GitKeep(**fields) for fields in job["repositories"]])
exec(job["first"])
try:
    snapshots.save(job["trace"], job["workspace"], keep, job["summary"])
except CannotSave as why:
    print(why, end="")
"""


def state_of(folder, skipped=(".git",)):
    """The kind, mode and content of everything below a folder."""
    found = {}
    for path in folder.iterdir():
        mode = path.lstat().st_mode
        if path.name in skipped:
            continue
        if stat.S_ISDIR(mode):
            found[path.name] = (oct(mode), state_of(path, skipped))
        elif stat.S_ISLNK(mode):
            found[path.name] = os.readlink(path)
        elif stat.S_ISREG(mode):
            found[path.name] = (oct(mode), path.read_bytes())
    return found


class Work:
    """A repository with one commit in a throw-away HOME, and the means to save from it."""

    def __init__(self, home):
        self.home = home
        self.top = home.workspace
        self.store = home.state / "snapshots"
        home.write(".gitconfig", "[user]\nname = Ada\nemail = ada@example.com\n")
        self.git("init", "-q", "-b", "main")
        self.commit({"a.txt": "one\n", "src/b.txt": "two\n"})

    def git(self, *arguments, cwd=None, check=True):
        command = [need("git"), *arguments]
        result = subprocess.run(
            command, cwd=cwd or self.top, env=self.home.env, capture_output=True
        )
        assert result.returncode == 0 or not check, result.stderr
        return os.fsdecode(result.stdout).removesuffix("\n")

    def write(self, name, text):
        return self.home.write(self.top / name, text)

    def read(self, name):
        return (self.top / name).read_text()

    def commit(self, files, cwd=None):
        for name, text in files.items():
            self.write((cwd or self.top) / name, text)
        self.git("add", "-A", cwd=cwd)
        self.git("commit", "-q", "--allow-empty", "-m", f"change {list(files)}", cwd=cwd)
        return self.git("rev-parse", "HEAD", cwd=cwd)

    def collect_garbage(self):
        """With `--all`, git would drop the stashes that are still listed too."""
        refs = self.git("for-each-ref", "--format=%(refname)", "refs/heads").split()
        scope = ["HEAD", *refs] if self.git("stash", "list") else ["--all"]
        self.git("reflog", "expire", "--expire=now", *scope)
        self.git("gc", "-q", "--prune=now")

    def saver(self, *files, trace="aaaa1111", also=(), first="", summary="some work", **of_git):
        """The command that saves these files, and what `of_git` names in a GitKeep."""
        repositories = [{"top": str(self.top), **of_git}] if of_git else []
        job = {
            "trace": trace,
            "workspace": str(self.top),
            "summary": summary,
            "files": [str(self.top / name) for name in files],
            "repositories": [*repositories, *also],
            "first": first,
        }
        return [PYTHON, "-c", SAVER, str(ROOT / "hooks"), json.dumps(job)]

    def try_save(self, *files, **options):
        """Why it could not be saved, or nothing."""
        result = self.home.run(self.saver(*files, **options))
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    def save(self, *files, **options):
        assert self.try_save(*files, **options) == ""

    def undo(self, *arguments, code=0, **options):
        result = self.home.fg("undo", *arguments, **options)
        assert result.returncode == code, result.stdout + result.stderr
        assert "Traceback" not in result.stderr
        return result.stdout + result.stderr

    def stored(self):
        return sorted(self.store.iterdir()) if self.store.exists() else []

    def traces(self):
        return [path.name.partition(".")[0] for path in self.stored() if path.suffix == ".snapshot"]

    def pretend(self, trace, days_old, size):
        """Accounting reads only names, so an empty file can stand for a large snapshot."""
        self.store.mkdir(parents=True, exist_ok=True)
        microseconds = int((time.time() - days_old * DAY) * 1e6)
        (self.store / f"{trace}.{microseconds}.{size}.0.snapshot").touch()


def killed_at_step(number):
    """Code that kills its process just before a certain one of its steps that reach the system."""
    return (
        "import itertools, os, sys\n"
        "steps = itertools.count(1)\n"
        "def step(event, details):\n"
        "    is_import = event == 'open' and '.py' in str(details[0])\n"
        "    reaches = event.startswith(('os.', 'subprocess.', 'fcntl.')) or event == 'open'\n"
        f"    if reaches and not is_import and next(steps) == {number}:\n"
        "        os.kill(os.getpid(), 9)\n"
        "sys.addaudithook(step)\n"
    )


@pytest.fixture
def work(home):
    return Work(home)


# ==== The store ===================================================================================


def test_only_the_user_can_read_the_store(work):
    work.save("a.txt", first="import os; os.umask(0)")
    assert stat.S_IMODE(work.store.stat().st_mode) == 0o700
    assert [stat.S_IMODE(path.stat().st_mode) for path in work.stored()] == [0o600]


def test_saving_files_imports_nothing_heavy(work):
    heavy = "{'subprocess', 'typing', 'pathlib', 'contextlib', 'dataclasses', 'hashlib'}"
    first = f"import atexit; atexit.register(lambda: print(*{heavy} & set(sys.modules), end=''))"
    python, *rest = work.saver("a.txt", first=first)
    result = work.home.run([python, "-S", *rest])
    assert (result.stdout, result.stderr) == ("", "")


def test_discard_removes_one_trace(work):
    work.save("a.txt")
    work.save("src/b.txt")
    work.save("a.txt", trace="bbbb", first="snapshots.discard('aaaa1111'); snapshots.discard('x')")
    assert work.traces() == ["bbbb"]


def test_a_second_save_of_the_same_things_adds_nothing(work):
    work.save("a.txt", "src/b.txt", staged=["a.txt"])
    before = work.stored()
    work.save("src/b.txt", "a.txt", staged=["a.txt"])
    assert work.stored() == before


def test_a_second_save_of_other_things_loses_neither(work):
    work.save("a.txt")
    work.write("a.txt", "a second version\n")
    work.save("a.txt", "src/b.txt")
    work.write("a.txt", "")
    work.write("src/b.txt", "")
    assert "aaaa1111.2" in work.undo()
    assert (work.read("a.txt"), work.read("src/b.txt")) == ("one\n", "two\n")
    work.undo("aaaa1111.2")
    assert work.read("a.txt") == "a second version\n"


def test_fifty_hooks_save_at_once(work):
    patient = "snapshots.save.__kwdefaults__['seconds'] = 60"  # A test machine may be busy.
    commands = [work.saver("a.txt", trace=f"t{n % 25}", first=patient) for n in range(50)]
    hooks = [subprocess.Popen(one, env=work.home.env, stdout=subprocess.PIPE) for one in commands]
    assert [hook.communicate()[0] for hook in hooks] == [b""] * 50
    assert sorted(work.traces()) == sorted(f"t{n}" for n in range(25))
    assert len(work.stored()) == 25


def test_a_killed_save_leaves_no_snapshot_and_is_cleaned_up_later(work):
    for step in range(1, 100):
        result = work.home.run(work.saver("a.txt", "src/b.txt", first=killed_at_step(step)))
        if work.traces():
            break
        assert result.returncode == -9
    assert "src/b.txt" in work.undo("--list", "aaaa")
    leftovers = list(work.store.glob("*.partial"))
    assert leftovers
    for path in leftovers[1:]:
        os.utime(path, (0, time.time() - 2 * 3600))
    work.save("a.txt", trace="bbbb")
    assert list(work.store.glob("*.partial")) == leftovers[:1]


# ==== Limits ======================================================================================


def test_more_than_200_mib_is_refused(work):
    for name in ("big1", "big2"):
        os.truncate(work.write(name, ""), 101 << 20)
    asks = "print(snapshots.too_large(keep), end='|')"
    assert work.try_save("big1", "big2", first=asks).split("|") == ["it is larger than 200 MiB"] * 2
    assert work.try_save("a.txt", "gone", "src", first=asks + "; sys.exit()") == "|"
    assert work.stored() == []


def test_a_slow_git_is_refused(work):
    work.home.program("git", "exec sleep 30")
    assert work.try_save("a.txt", staged=["a.txt"]) == "it takes more than 2 seconds"
    assert work.stored() == []


def test_a_commit_that_git_lacks_is_refused(work):
    assert "failed in" in work.try_save(refs={"refs/heads/x": "1" * 40})
    assert work.stored() == []


def test_old_snapshots_expire(work):
    work.pretend("old", 31, 10)
    work.pretend("young", 29, 10)
    work.save("a.txt")
    assert work.traces() == ["aaaa1111", "young"]


def test_the_oldest_makes_room(work):
    work.pretend("older", 9, 1 << 30)
    work.pretend("old", 8, 1 << 30)
    work.save("a.txt")
    assert work.traces() == ["aaaa1111", "old"]


def test_nothing_under_a_week_old_makes_room(work):
    work.pretend("old", 8, 10)
    work.pretend("young", 6, 2 << 30)
    assert "is full" in work.try_save("a.txt")
    assert [path.name.partition(".")[0] for path in work.stored()] == ["old", "young"]


@pytest.mark.parametrize("what", ["a file", "a pack"])
def test_a_full_disk_is_refused_and_nothing_is_left(work, what):
    commit = work.commit({"big": random.Random(0).randbytes(400_000)})
    saver = work.saver("big") if what == "a file" else work.saver(refs={"refs/heads/main": commit})
    work.store.mkdir(parents=True)
    script = 'mount -t tmpfs -o size=64k none "$0" && "$@" && ls -A "$0"'
    if work.home.run([need("unshare"), "-rm", "true"]).returncode:
        pytest.skip("needs user namespaces")
    result = work.home.run(["unshare", "-rm", "sh", "-c", script, work.store, *saver])
    assert (result.stdout, result.stderr) == ("the disk is full", "")


def test_an_unreadable_file_is_refused(work):
    work.write("closed", "text").chmod(0)
    # In a namespace that maps no user, root too is bound by modes.
    as_user = [need("unshare"), "-U"] if os.getuid() == 0 else []
    result = work.home.run([*as_user, *work.saver("a.txt", "closed")])
    assert "closed cannot be read" in result.stdout
    assert work.stored() == []


def test_fifos_and_sockets_are_skipped(work, monkeypatch):
    os.mkfifo(work.top / "pipe")
    monkeypatch.chdir(work.top)
    with socket.socket(socket.AF_UNIX) as server:
        server.bind("plug")
        work.save("pipe", "plug", "a.txt")
    assert work.undo("--list", "aaaa").splitlines()[2:] == ["  file    a.txt"]


# ==== Credentials =================================================================================

NPM_LOGIN = fake("//registry.npmjs.org/:_authToken={{npm_token}}\n")
FILES = {
    "env": (".env", fake("KEY={{stripe_key}}\n"), True),
    "template": (".env.example", "KEY=\n", False),
    "npmrc with a token": ("web/.npmrc", NPM_LOGIN, True),
    "npmrc without": ("web/.npmrc", "save-exact=true\n", False),
    "below a newline": ("odd\nfolder/.env", fake("KEY={{stripe_key}}\n"), True),
}


def as_file(work, name):
    return work.try_save(name)


def as_staged(work, name):
    work.git("add", "-A")
    return work.try_save(staged=[name])


def as_stash(work, name):
    work.git("stash", "-u")
    return work.try_save(stashes=[work.git("rev-parse", "stash")])


def as_earlier_commit(work, name):
    work.git("branch", "stays")
    work.commit({"-same-blob": work.read(name)})
    work.git("rm", "-q", "--", name)
    return work.try_save(refs={"refs/heads/main": work.commit({})})


@pytest.mark.parametrize("save", [as_file, as_staged, as_stash, as_earlier_commit])
@pytest.mark.parametrize(("name", "text", "refused"), FILES.values(), ids=FILES)
def test_credential_files_are_never_copied(work, save, name, text, refused):
    work.write(name, text)
    assert ("credential file" in save(work, name)) == refused
    assert (work.stored() == []) == refused


def test_a_credential_file_that_a_remaining_branch_holds_is_no_obstacle(work):
    work.commit({".env": fake("KEY={{stripe_key}}\n")})
    work.write("a.txt", "edited\n")
    work.git("stash")
    work.save(staged=[".env"], stashes=[work.git("rev-parse", "stash")])


def test_a_link_to_a_credential_file_is_kept_without_its_text(work):
    secret = fake("{{stripe_key}}")
    (work.top / ".env").symlink_to(work.home.write("shared/.env", f"KEY={secret}\n"))
    work.save(".env")
    assert secret.encode() not in work.stored()[0].read_bytes()


# ==== Git =========================================================================================


def test_saving_leaves_git_alone_and_starts_none_of_its_programs(work):
    work.write("a.txt", "stashed\n")
    work.git("stash")
    commit = work.commit({".gitattributes": "* filter=spy diff=spy\n"})
    work.write("a.txt", "staged\n")
    work.write("new", "")
    work.git("add", "a.txt")
    work.git("add", "-N", "new")
    stash = work.git("rev-parse", "stash")
    work.home.program("spy", f"touch {work.home.path}/ran")
    for setting in ("core.fsmonitor", "filter.spy.clean", "diff.spy.textconv", "diff.external"):
        work.git("config", setting, "spy")
    (work.top / ".git/index.lock").touch()

    def times():
        folder = work.top / ".git"
        return {path: path.stat().st_ctime_ns for path in [folder, *folder.rglob("*")]}

    before = times()
    work.save(staged=["a.txt", "new"], stashes=[stash], refs={"refs/heads/main": commit})
    assert times() == before
    assert not (work.home.path / "ran").exists()


@pytest.mark.parametrize("holder", ["branch", "tag", "remote", "moves_to", "nothing"])
def test_the_pack_leaves_out_what_remains_held(work, holder):
    base = work.commit({"big": random.Random(0).randbytes(200_000)})
    refs = {"branch": "refs/heads/x", "tag": "refs/tags/x", "remote": "refs/remotes/origin/x"}
    if holder in refs:
        work.git("update-ref", refs[holder], base)
    moves_to = {"refs/heads/main": base} if holder == "moves_to" else {}
    work.save(refs={"refs/heads/main": work.commit({"a.txt": "new\n"})}, moves_to=moves_to)
    assert (work.stored()[0].stat().st_size > 200_000) == (holder == "nothing")
