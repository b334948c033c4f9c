"""Whatever passes is really run, and then nothing unsaved is lost or `undo` gives it back.

The lines come from the grammar below, and reach only the files that the test has made.
WORK_SEEDS=100:900 tries other seeds.
"""

import os
import random
import shlex

import pytest

from support.homes import Home
from support.workshop import HISTORY, IGNORED, INDEX, TRACKED, UNTRACKED, Changes, Workshop

SEEDS = range(*map(int, os.environ.get("WORK_SEEDS", "0:60").split(":")))
FOLDERS = ("src", "src/deep", "draft", "lib")
REVISIONS = ("HEAD", "HEAD~1", "main", "spike", "squashed")
DISCARDS = (
    "git reset --hard",
    "git reset --hard {revision}",
    "git reset --merge",
    "git reset --keep {revision}",
    "git checkout -- {path}",
    "git checkout .",
    "git checkout {revision} -- {path}",
    "git checkout -f {revision}",
    "git checkout -B spike",
    "git switch --discard-changes {branch}",
    "git restore {path}",
    "git restore -SW {path}",
    "git restore --source {revision} {path}",
    "git read-tree --reset -u {revision}",
    "git checkout-index -fa",
    "git clean -f",
    "git clean -fd",
    "git clean -fdx {path}",
    "git clean -ffdX",
    "git rm -rf {path}",
    "git mv -f {file} {file}",
    "git stash drop",
    "git stash clear",
    "git branch -D {branch}",
    "git branch -f {branch} {revision}",
    "git branch -M {branch}",
    "git worktree remove --force ../app-fix",
    "git -C ../app-fix reset --hard",
    "git -C src checkout .",
    "git -C lib reset --hard",
    "git reset --hard --recurse-submodules",
    "git submodule deinit -f lib",
    "git submodule update -f",
    "rm {file}",
    "rm -rf {path}",
    "rm -f src/*.txt",
    "rm -rf ../app-fix/*.txt",
    "mv {file} {file}",
    "mv {path} {path}",
    "cp {file} {file}",
    "cp -r {folder}/. {folder}",
    "echo over > {file}",
    "ln -sf elsewhere {file}",
    "(cd src && rm -r -- *)",
    "find {folder} -name '*.txt' -delete",
    "find . -name '*.log' -exec rm {{}} +",
    "find src -type f -print0 | xargs -0 rm",
)
OTHERS = (
    "git stash",
    "git stash -u",
    "git stash -a",
    "git stash -k",
    "git stash push -- {path}",
    "git stash apply",
    "git commit -m Work",
    "git stash -u && git stash apply",
    "git branch keep",
    "git checkout --detach {revision}",
    "git switch -c other",
    "git checkout {branch}",
    "git mv {file} aside",
    "mv {path} aside",
    "cp -r {path} aside",
)
# As an edit replaces a file's text, these replace what is staged. That is no discard.
RESTAGING = (
    "git add -A",
    "git add {path}",
    "git commit -am Work",
    "git stash pop",
    "git stash && git stash pop",
    "git add -A && git commit -m Work",
    "git restore --staged {path}",
    "git reset",
    "git rm -r --cached {path}",
)
# As an amended commit does, these give up a committed text that the file has since outgrown.
REWINDING = ("git reset --soft HEAD~1", "git reset HEAD~1")


class Words:
    """Fills a form's fields, each with a new choice. Names that hold work come up most."""

    def __init__(self, chance, touched):
        self.chance = chance
        favourites = [*chance.sample(touched, 2), "aside"]  # so that the commands of a line meet
        files = [*TRACKED, *UNTRACKED, *IGNORED, *touched * 2, *favourites * 10]
        self.choices = {
            "file": ["./" + name for name in files],
            "path": ["./" + name for name in (*files, *FOLDERS * 4)],
            "folder": FOLDERS,
            "revision": REVISIONS,
            "branch": ("main", "spike", "squashed"),
        }

    def __getitem__(self, field):
        return shlex.quote(self.chance.choice(self.choices[field]))


def make_state(shop, chance):
    """Returns the changes that were made, each with its arguments."""
    steps = [(kind,) for kind in chance.sample(Changes.OF_HISTORY, chance.randint(0, 2))]
    steps += [(chance.choice(Changes.OF_A_FILE), name) for name in chance.sample(TRACKED, 3)]
    steps += [(chance.choice(Changes.OF_A_NEW_FILE), name) for name in chance.sample(UNTRACKED, 2)]
    steps += [(kind,) for kind in chance.sample(Changes.OTHERS, 2)]
    # Most work is this chat's, as older work mostly ends in a question.
    steps.insert(chance.choice([0, 0, 0, chance.randint(0, len(steps))]), ("chat",))
    for kind, *names in steps:
        if kind == "chat":
            shop.begin_chat()
        else:
            getattr(Changes(shop), kind)(*names)
    return steps


@pytest.fixture(scope="module")
def workshop(tmp_path_factory):
    return Workshop(Home(tmp_path_factory.mktemp("work") / "home"))


@pytest.fixture
def shop(workshop):
    return workshop.start_anew()


@pytest.mark.parametrize("seed", SEEDS)
def test_a_line_that_passes_loses_nothing_for_good(shop, seed):
    chance = random.Random(seed)
    steps = make_state(shop, chance)
    words = Words(chance, [name for _, *names in steps for name in names])
    earlier = chance.choices(
        [*DISCARDS, *OTHERS * 2, *RESTAGING * 2, *REWINDING * 2], k=chance.choice([0, 1, 1, 2, 2])
    )
    line = ""
    for form in earlier:
        line += form.format_map(words) + chance.choice([" && ", "; "])
    line += chance.choice(DISCARDS).format_map(words)
    print(f"State: {steps}\nLine: {line!r}")
    replaceable = [INDEX for form in earlier if form in RESTAGING + REWINDING]
    replaceable += [HISTORY for form in earlier if form in REWINDING]
    print("Result:", shop.prove(line, replaceable))


# Each is a state, as a change and its file, and a line that once lost it for good.
FAULTS = {
    "a stash resets a file that git assumes unchanged": (
        "assumed a.txt, changed b.txt",
        "git stash -a",
    ),
    "a commit leaves out a file that git assumes unchanged": (
        "assumed a.txt, changed b.txt",
        "git add -A && git commit -m Work && rm a.txt",
    ),
    "a stash removes a folder where a file was": ("now_a_folder a.txt", "git stash"),
    "a drop takes an older stash when none was made": (
        "stashed, changed b.txt",
        "git reset --hard; git stash; git stash drop",
    ),
    "a popped stash is deleted": ("stashed", "git stash pop && rm a.txt"),
    "a popped stash is removed by git": ("stashed", "git stash pop && git rm -f a.txt"),
    "an unmade commit is deleted": ("committed", "git reset HEAD~1 && rm b.txt"),
    "a moved file is checked out over": ("untracked new.txt", "mv new.txt a.txt; git checkout ."),
    "a moved file is cleaned": ("changed a.txt", "mv a.txt aside && git clean -f"),
    "a moved file is found": (
        "changed a.txt",
        "mv a.txt src/a.bak; find src -name '*.bak' -delete",
    ),
    "a file that git moved is deleted": ("changed a.txt", "git mv a.txt aside && rm aside"),
    "git moves a file over another": ("changed a.txt", "git mv -f b.txt a.txt"),
    "an uncached file is cleaned": ("changed a.txt", "git rm --cached a.txt && git clean -f"),
    "a reset that keeps files drops what is staged": (
        "staged_and_changed a.txt",
        "git reset --keep HEAD",
    ),
    "a detached HEAD is left": ("detached", "git checkout main"),
    "a detached work tree is removed": ("detached_in_work_tree", "git worktree remove ../app-fix"),
    "a branch fails to move to a detached HEAD": (
        "detached",
        "git branch -M main; git checkout -f squashed",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_loss_that_is_easy_to_miss_can_be_undone(shop, fault):
    state, line = FAULTS[fault]
    shop.begin_chat()
    for kind, *names in map(str.split, state.split(", ")):
        getattr(Changes(shop), kind)(*names)
    assert shop.prove(line) == "undone"
