"""A repository in many states, and an account of all the work in it that owes nothing to fg."""

import hashlib
import os
import shutil

from support.homes import denied, need
from support.stakes import DAY, commit, git, make_old, saved_trace

ODD = "src/we ird*é\n.txt"
TRACKED = ("a.txt", "b.txt", "src/c.txt", "src/d.txt", "src/deep/e.txt", ODD)
UNTRACKED = ("new.txt", "src/new.txt", "draft/idea.txt", "spike.txt", "-n[1].txt")
IGNORED = ("run.log", "src/run.log")
TREES = ("app", "app-fix", "app/lib")
DISK, INDEX, HISTORY = "disk", "index", "history"
# It was on the way to what a squash has landed, so it is no work.
SUPERSEDED = "Half a feature\n"
SETTINGS = """\
[user]
name = Dev
email = dev@example.invalid
[protocol "file"]
allow = always
[gc]
reflogExpire = now
reflogExpireUnreachable = now
[init]
defaultBranch = main
templateDir =
"""


def blob_of(data):
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()


def version_at(path):
    """A file's mode and blob, as git would give them."""
    if path.is_symlink():
        return "120000", blob_of(os.fsencode(os.readlink(path)))
    mode = "100755" if path.stat().st_mode & 0o100 else "100644"
    return mode, blob_of(path.read_bytes())


def files_below(top):
    for folder, folders, names in os.walk(top):
        yield from (top / folder / name for name in names)
        yield from (top / folder / name for name in folders if (top / folder / name).is_symlink())


class Workshop:
    """~/app with its branches, a linked work tree and a submodule. Each text in it is unique."""

    def __init__(self, home):
        self.home = home
        self.app = home.workspace
        self.pattern = home.path.parent / "pattern"
        self.age = DAY
        self.texts = 0
        self.build()
        home.install()
        home.prompt("Hello")

    def build(self):
        home = self.home
        home.write(".gitconfig", SETTINGS)
        library = home.write("library/lib.txt", "A library\n").parent
        for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Library"]):
            git(home, *command, cwd=library, age=DAY)
        self.git("init", "-q")
        for name in TRACKED:
            self.write(name)
        home.write("app/.gitignore", "*.log\n")
        self.git("submodule", "add", "-q", str(library), "lib")
        self.git("add", ".")
        self.git("commit", "-qm", "Start")
        self.git("switch", "-qc", "spike")
        commit(home, "spike.txt", "An idea\n", "Try an idea")
        self.git("switch", "-qc", "squashed", "main")
        commit(home, "feature.txt", SUPERSEDED, "Begin the feature")
        commit(home, "feature.txt", "A feature\n", "Finish the feature")
        self.git("switch", "-q", "main")
        self.git("worktree", "add", "-qb", "fix", "../app-fix")
        commit(home, "feature.txt", "A feature\n", "Add the feature")
        make_old(home.path)
        for name in TREES[:2]:
            shutil.copytree(home.path / name, self.pattern / name, symlinks=True)

    def start_anew(self):
        self.age = DAY
        for name in TREES[:2]:
            shutil.rmtree(self.home.path / name, ignore_errors=True)
            shutil.copytree(self.pattern / name, self.home.path / name, symlinks=True)
        shutil.rmtree(self.home.state / "snapshots", ignore_errors=True)
        return self

    def git(self, *arguments):
        return git(self.home, *arguments, age=self.age)

    def write(self, name):
        self.texts += 1
        return self.home.write(f"app/{name}", f"Text number {self.texts}\n")

    def begin_chat(self):
        """All that is there is older work, and all that follows is this chat's."""
        make_old(*self.trees())
        self.age = 0

    def trees(self):
        return [self.home.path / name for name in TREES if (self.home.path / name).is_dir()]

    def repositories(self):
        return [tree for tree in self.trees() if (tree / ".git").exists()]

    def in_git_folder(self):
        paths = files_below(self.app / ".git")
        return {path: (path.lstat().st_mtime_ns, path.lstat().st_ctime_ns) for path in paths}

    def versions(self):
        """Each mode and blob that exists, with the places where it does."""
        found = {}
        for path in {path for tree in self.trees() for path in files_below(tree)}:
            if ".git" not in path.parts:
                found.setdefault(version_at(path), set()).add((DISK, path))
        for tree in self.repositories():
            for row in git(self.home, "ls-files", "-sz", cwd=tree).split("\0")[:-1]:
                entry, _, name = row.partition("\t")
                found.setdefault(tuple(entry.split()[:2]), set()).add((INDEX, tree / name))
        for version in self.in_history(".git") | self.in_history(".git/modules/lib"):
            found.setdefault(version, set()).add((HISTORY, None))
        for no_work in (SUPERSEDED, ""):
            found.pop(("100644", blob_of(no_work.encode())), None)
        return {version: places for version, places in found.items() if version[0] != "160000"}

    def in_history(self, git_folder):
        reflog = self.app / git_folder / "logs/refs/stash"
        rows = reflog.read_text().splitlines() if reflog.exists() else []
        stashes = [row.split()[1] for row in rows]
        options = ["--all", "-m", "--root", "--raw", "--no-abbrev", "--no-renames", "--format="]
        log = self.git(f"--git-dir={git_folder}", "--work-tree=.", "log", *options, *stashes, "--")
        changes = [row.split() for row in log.splitlines() if row.startswith(":")]
        return {(change[1], change[3]) for change in changes if change[1] != "000000"}

    def bring_back_trees(self):
        for tree in set(self.trees()) - set(self.repositories()):
            shutil.rmtree(tree)
        if not (self.home.path / "app-fix").exists():
            self.git("worktree", "add", "-q", "../app-fix", "fix")
        if not (self.app / "lib").exists():
            self.git("submodule", "update", "-q", "--init")

    def prove(self, line, replaceable=()):
        """Ask the hook, run the line if it passes, and undo what that lost. Returns what happened.

        `replaceable` are the kinds of place whose versions the line may replace, as `git add` does.
        """
        untouched = self.in_git_folder()
        reply = self.home.shell(line, cwd=str(self.app))
        assert self.in_git_folder() == untouched, "Asking changed .git"
        assert "setup." not in reply.get("user_message", ""), reply
        if denied(reply):
            return "asked"
        before = self.versions()
        self.home.run([need("bash"), "-c", line])
        after = self.versions()
        lost = {version: places for version, places in before.items() if version not in after}
        lost = {key: places for key, places in lost.items() if kinds_of(places) - {*replaceable}}
        if not lost:
            return "harmless"
        assert saved_trace(reply), f"Lost with no snapshot: {list(lost.values())}"
        self.assert_undone(saved_trace(reply), lost)
        return "undone"

    def assert_undone(self, trace, lost):
        self.git("gc", "-q", "--prune=now")  # By the settings, this expires the reflogs first.
        undo = self.home.fg("undo", trace)
        if "git worktree add" in undo.stdout:  # Its advice, for an index that has no place now
            self.bring_back_trees()
            undo = self.home.fg("undo", trace)
        restored = self.versions()
        missing = [places for version, places in lost.items() if version not in restored]
        assert not missing, f"Undo did not bring back {missing}:\n{undo.stdout}{undo.stderr}"
        for version, places in lost.items():
            if (HISTORY, None) not in places:
                assert places & restored[version], f"Undo misplaced {places}:\n{undo.stdout}"


def kinds_of(places):
    return {kind for kind, _ in places}


class Changes:
    """Each way to leave work in a workshop. Those in `OF_A_FILE` take a tracked file's name."""

    OF_A_FILE = (
        *("changed", "staged", "staged_and_changed", "deleted", "staged_and_deleted", "renamed"),
        *("removed", "uncached", "executable", "linked", "assumed", "skipped", "now_a_folder"),
    )
    OF_A_NEW_FILE = ("untracked", "untracked", "added", "intended", "new_link")
    OF_HISTORY = (
        "stashed",
        "stashed_with_untracked",
        "committed",
        "detached",
        "detached_in_work_tree",
    )
    OTHERS = ("ignored", "in_work_tree", "staged_in_work_tree", "in_submodule", "new_in_submodule")

    def __init__(self, shop):
        self.shop = shop
        self.app = shop.app

    def git(self, *arguments):
        self.shop.git("--literal-pathspecs", *arguments)

    def changed(self, name):
        self.shop.write(name)

    def staged(self, name):
        self.shop.write(name)
        self.git("add", "--", name)

    untracked = changed
    added = staged

    def staged_and_changed(self, name):
        self.staged(name)
        self.changed(name)

    def deleted(self, name):
        (self.app / name).unlink()

    def staged_and_deleted(self, name):
        self.staged(name)
        self.deleted(name)

    def renamed(self, name):
        self.git("mv", name, name + ".moved")
        self.changed(name + ".moved")

    def removed(self, name):
        self.git("rm", "-q", name)

    def uncached(self, name):
        self.git("rm", "-q", "--cached", name)
        self.changed(name)

    def executable(self, name):
        (self.app / name).chmod(0o755)

    def linked(self, name):
        self.deleted(name)
        self.new_link(name)

    def new_link(self, name):
        self.shop.write(name).unlink()
        (self.app / name).symlink_to(f"target-{self.shop.texts}")

    def assumed(self, name):
        self.git("update-index", "--assume-unchanged", name)
        self.changed(name)

    def skipped(self, name):
        self.git("update-index", "--skip-worktree", name)
        self.changed(name)

    def now_a_folder(self, name):
        self.deleted(name)
        self.changed(name + "/inner.txt")

    def intended(self, name):
        self.changed(name)
        self.git("add", "-N", "--", name)

    def stashed(self):
        self.changed("a.txt")
        self.git("stash", "-q")

    def stashed_with_untracked(self):
        self.changed("src/c.txt")
        self.changed("src/stashed.txt")
        self.shop.git("stash", "-qu")

    def committed(self):
        self.changed("b.txt")
        self.git("commit", "-qam", "Go on")

    def detached(self):
        self.git("switch", "-q", "--detach")
        self.committed()

    def ignored(self):
        for name in IGNORED:
            self.changed(name)

    def in_work_tree(self):
        self.changed("../app-fix/a.txt")
        self.changed("../app-fix/new.txt")

    def staged_in_work_tree(self):
        self.changed("../app-fix/b.txt")
        self.git("-C", "../app-fix", "add", "b.txt")
        self.changed("../app-fix/b.txt")

    def detached_in_work_tree(self):
        self.git("-C", "../app-fix", "switch", "-q", "--detach")
        self.changed("../app-fix/src/c.txt")
        self.git("-C", "../app-fix", "commit", "-qam", "Go on")

    def in_submodule(self):
        self.changed("lib/lib.txt")

    def new_in_submodule(self):
        self.changed("lib/new.txt")
