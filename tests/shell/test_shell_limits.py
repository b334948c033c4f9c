"""A large line gets its true verdict, or asks and names the limit. The lines are never run."""

import pytest

from support.homes import Home, fake, need
from support.shell_batch import judge, stopping
from support.stakes import DAY, make_changes, make_clean, make_old

PARTS = 600
PROSE = "some prose about $HOME, with a \\n in it\n"
KEY = fake("{{github_pat}}")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("limits") / "home")
    make_clean(home)
    make_changes(home, DAY)
    home.write("app/.env", f"TOKEN={KEY}\n")
    for number in range(PARTS):
        home.write(f"app/loose/part{number}.ts", f"export const total = {number}\n")
    make_old(home.path)
    return home


def stops(home, *commands):
    """For each command, the reason of each rule that stops it."""
    return [{rule: why for rule, _, why, _ in stopping(one)} for one in judge(home, commands)]


@pytest.mark.parametrize(
    ("within", "past", "limit"),
    [
        ("ls;" * 2000, "ls;" * 20_001, "more than 20,000 commands"),
        (
            "for a in {1..20}{1..20}; do ls; done",
            "for a in {1..99}{a..z}; do ls; ls; ls; ls; ls; ls; ls; ls; ls; done",
            "more than 20,000 commands",
        ),
        ('echo "' + "\\$" * 2000 + '"', 'echo "' + "\\$" * 410_000 + '"', "more than 400,000"),
    ],
    ids=["commands", "rounds", "pieces"],
)
def test_a_line_past_a_count_asks_and_names_it(home, within, past, limit):
    passed, asked = stops(home, within, past)
    assert passed == {}
    assert limit in asked["limit.size"] or "seconds" in asked["limit.size"]


def test_many_objections_end_in_a_question_about_the_rest(home):
    few, many = stops(home, "cat .env.{1..9}", "cat .env.{1..30}.{1..9}")
    assert set(few) == {"credential.read"}
    assert set(many) == {"credential.read", "limit.size"}


def test_what_follows_a_long_heredoc_or_list_is_judged(home):
    heredoc = "cat > new.md <<E\n" + PROSE * 10_000 + "E\n"
    paths = "rm " + " ".join(f"gone/path-{number}" for number in range(3000))
    found = stops(home, heredoc, heredoc + "cat .env", paths, paths + " .env")
    assert list(map(set, found)) == [set(), {"credential.read"}, set(), {"credential.replace"}]


def test_git_is_not_started_for_each_file_of_a_glob(home):
    calls = home.path / "calls"
    home.program("git", f'echo >> {calls}\nexec {need("git")} "$@"')
    (found,) = stops(home, "rm loose/*")
    (home.bin / "git").unlink()
    assert f"and {PARTS - 5} more" in found["destructive.delete"]
    assert len(calls.read_text()) < 30


def test_a_changed_file_is_found_among_many_pathspecs(home):
    others = "git checkout -- " + " ".join(f"docs/page{number}.md" for number in range(PARTS))
    found = stops(home, others, others + " src/index.ts", others + " ./src/")
    assert list(map(bool, found)) == [False, True, True]
    assert "src/index.ts" in "".join(found[2].values())


def test_many_moved_files_are_followed(home):
    moves = "mv loose/part1* docs && "
    kept, lost = stops(home, moves + "rm -rf build", moves + "rm -rf docs")
    assert kept == {}
    assert "loose/part1.ts" in lost["destructive.delete"]


SPENT = """
def read_action(action):
    began, worked = action.started
    return action.but(started=(began - 60, worked - 60))
"""


def test_the_time_of_an_event_counts_for_each_of_its_looks(tmp_path):
    home = Home(tmp_path / "home").furnish().install()
    assert home.shell("grep -r total src")["permission"] == "allow"
    home.write(".cursor/hooks/fg_checks/a_spent.py", SPENT)
    assert "still unchecked" in home.shell("grep -r total src")["user_message"]


NO_TIME_TO_LOOK = """
from fg_workspace import folders

def read_action(action):
    folders.WORKING_SECONDS = 0
    return action
"""


@pytest.mark.parametrize(
    ("line", "rule"),
    [
        ("find . -type f | xargs cat; rm -rf ~", "destructive.delete"),
        ("rm -rf src; rm -rf ~", "destructive.delete"),
        ("rm -rf src ~", "destructive.delete"),
        ("rm -rf src; git push -f", "destructive.git-push"),
        ("grep -r total .; cat .env", "credential.read"),
    ],
)
def test_a_look_that_runs_out_of_time_hides_nothing_that_needs_none(tmp_path, line, rule):
    home = Home(tmp_path / "home").furnish().install()
    home.write(".cursor/hooks/fg_checks/a_slow.py", NO_TIME_TO_LOOK)
    message = home.shell(line)["user_message"]
    assert "(limit.size)" in message
    assert f"({rule})" in message


def test_a_temp_folder_is_looked_through_for_a_read_and_not_for_a_delete(home, tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep/.env").write_text(f"TOKEN={KEY}\n")
    lines = [f"find {tmp_path} -type f | xargs {program}" for program in ("rm", "cat")]
    deleted, read, own = stops(home, *lines, "find . -type f | xargs rm")
    assert deleted == {}
    assert "credential.read" in read and "credential.replace" in own
