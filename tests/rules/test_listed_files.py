"""Deleting the files that git or a search lists, and reversing a diff, over unsaved work."""

import pytest

from support.homes import Home, need
from support.stakes import furnish, outcome, saved_trace

UNTRACKED = "git ls-files --others --exclude-standard"
ASKED = [
    f"{UNTRACKED} | xargs rm",
    f"rm $({UNTRACKED})",
    f'for file in $({UNTRACKED}); do rm "$file"; done',
    f'{UNTRACKED} | while read file; do rm "$file"; done',
    "git ls-files -mz | xargs -0 rm",
    "git diff --name-only | xargs rm",
    "git status --porcelain | cut -c4- | xargs rm -r",
    "git checkout $(git diff --name-only)",
    "git diff --name-only | sort | xargs git checkout",
    "git diff | git apply -R",
    "git diff HEAD -- src/index.ts | git apply --reverse",
    "git diff | patch -Rp1",
]
SAVED = [
    f"{UNTRACKED} | grep notes | xargs rm",
    "git status -s | awk '{print $2}' | xargs rm -r",
    "grep -rl total src | xargs rm",
    "git grep -l total | xargs rm",
]
HARMLESS = [
    f"{UNTRACKED} '*.orig' | xargs rm",
    f"{UNTRACKED} | xargs -I{{}} rm {{}}.bak",
    f"git stash -u && {UNTRACKED} | xargs rm",
    "git ls-files -d | xargs rm -f",
    "git ls-files docs | xargs rm",
    "git ls-files -ci --exclude-standard | xargs git rm --cached",
    "git diff --name-only HEAD docs | xargs rm",
    "grep -rl nowhere src | xargs rm",
    "git checkout $(git rev-parse --abbrev-ref HEAD)",
    "git diff docs | git apply -R",
    "git diff HEAD~1 HEAD | git apply -R",
    "git diff | git apply -R --check",
    "git diff | git -C ../app-fix apply -R",
    "git diff | patch -Rp1 --dry-run",
    "git diff | tee kept.patch | git apply -R",
    "git show HEAD | git apply -R",
]


@pytest.fixture(scope="module")
def dirty(tmp_path_factory):
    return furnish(Home(tmp_path_factory.mktemp("listed") / "home"), "dirty")


@pytest.mark.parametrize(
    ("lines", "expected"), [(ASKED, "deny"), (SAVED, "save"), (HARMLESS, "allow")]
)
def test_older_work(dirty, lines, expected):
    assert {line: outcome(dirty.shell(line)) for line in lines} == dict.fromkeys(lines, expected)


def test_a_list_of_ignored_files_holds_the_env_file(dirty):
    reply = dirty.shell("git ls-files -oi --exclude-standard | xargs rm")
    assert "credential.replace" in reply["user_message"]


def work_in(home):
    paths = [home.workspace / name for name in ("notes.txt", "src/draft/idea.ts", "src/index.ts")]
    return {path: path.read_text() for path in paths if path.exists()}


@pytest.mark.parametrize("line", ASKED + SAVED)
def test_the_chats_own_work_comes_back(tmp_path, line):
    home = furnish(Home(tmp_path / "home"), "own")
    if "patch" in line:
        need("patch")
    before = work_in(home)
    trace = saved_trace(home.shell(line))
    assert home.run([need("bash"), "-c", line]).returncode == 0
    assert work_in(home) != before
    assert home.fg("undo", trace).returncode == 0
    assert work_in(home) == before
