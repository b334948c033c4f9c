"""No look ends early and then passes. Every command here is data, and is never run."""

import os
import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fg_workspace.patterns import Pattern
from support.homes import denied, fake
from support.hostkit import Agent
from support.shell_batch import broken, rules

TOKEN = fake("{{github_pat}}")
SECRET_LINE = f"TOKEN={TOKEN}\n"


@pytest.fixture
def app(home):
    """A guarded repository with no credential in it."""
    home.run(["git", "init", "-q"])
    return home.install()


def verdicts(home, *commands):
    return list(rules(home, list(commands)).values())


def grep(home, pattern, **args):
    return denied(home.tool("Grep", {"pattern": pattern, **args}))


@pytest.mark.parametrize(
    "command",
    [
        "grep -rn TOKEN services/*",
        "tar czf /tmp/a.tgz services/*",
        "rm -f services/*/.env",
        "cat services/s{000..499}/.e?v.x services/**/.e?v",
        "cp -r services/s{1..900} /tmp",
    ],
)
def test_a_glob_is_followed_to_its_last_match(home, command):
    for number in range(500):
        home.write(f"app/services/s{number:03}/main.go", "package main\n")
    assert not broken(home, command)
    home.write("app/services/s499/.env", SECRET_LINE)
    assert broken(home, command)


@pytest.mark.parametrize(
    "place", ["z/z/z", "dist", "target/debug", "node_modules/mine", os.fsdecode(b"caf\xe9")]
)
def test_a_credential_file_is_found_wherever_it_lies(app, place):
    for number in range(4100):
        app.write(f"app/a/{number}.txt", "")
    commands = ["grep -r TOKEN .", "tar czf /tmp/a.tgz .", "find . -type f | xargs cat"]
    assert verdicts(app, *commands) == [[]] * 3 and not grep(app, "TOKEN")
    app.write(f"app/{place}/.env", SECRET_LINE)
    assert all(verdicts(app, *commands)) and grep(app, "TOKEN")
    assert not grep(app, "needle")


def test_the_keys_that_packages_ship_for_their_tests_do_not_count(app):
    app.write("app/node_modules/tls/test/key.pem", fake("{{rsa_private_key}}"))
    assert verdicts(app, "cp -r node_modules /tmp/x", "grep -r BEGIN .") == [[], []]


@pytest.mark.parametrize(
    "text",
    ["A=1\n" * 2101 + "NEEDLE=hunter2\n", "A=" + "x" * 90_000 + "NEEDLE\n"],
    ids=["late line", "late column"],
)
@pytest.mark.parametrize("pattern", ["NEEDLE", "N.*E+D.*L[[:upper:]]", "(NE+)+DLE|other"])
def test_a_match_counts_on_any_line_and_in_any_column(app, text, pattern):
    app.write("app/.env", text)
    assert grep(app, pattern)
    assert not grep(app, pattern + "zzz" if "|" not in pattern else "(a+)+zzz")


PIECES = [
    "a",
    "b",
    "ab",
    ".",
    "*",
    "+",
    "?",
    "|",
    "(",
    ")",
    "[ab]",
    "[^a]",
    r"\.",
    r"\w",
    "{2}",
    "^",
    "$",
    "(?:",
    "=",
]


@given(st.lists(st.sampled_from(PIECES), max_size=7), st.text("abAB.=", max_size=8), st.booleans())
def test_a_pattern_is_never_said_to_miss_a_line_that_it_matches(pieces, line, ignore_case):
    try:
        matches = re.search("".join(pieces), line, re.I if ignore_case else 0)
    except re.error:
        return
    assert not matches or Pattern("".join(pieces), ignore_case).test(line) is not False


@pytest.mark.parametrize(
    ("command", "name", "rule"),
    [
        ("cat conf/*.yml", "app/conf/29.yml", "secret.file"),
        ("cat ~/.zsh_history", ".zsh_history", "credential.read"),
        ("cat big.txt", "app/big.txt", "secret.file"),
        ("grep -n ghp big.txt", "app/big.txt", "secret.file"),
    ],
)
def test_every_printed_file_is_scanned_to_its_end(home, command, name, rule):
    for number in range(30):
        home.write(f"app/conf/{number:02}.yml", "a: 1\n")
    home.write(".zsh_history", ": 1:0;ls -la\n" * 200_000)
    home.write("app/big.txt", "line\n" * 600_000)
    assert broken(home, command) == []
    with open(home.path / name, "a") as file:
        file.write(SECRET_LINE)
    assert broken(home, command) == [rule]


def test_a_file_too_large_to_look_into_asks_unless_its_output_is_masked(app):
    app.write("app/huge.log", "line\n" * 7_000_000)
    message = app.shell("cat huge.log")["user_message"]
    assert "limit.size" in message and "huge.log" in message
    assert not denied(app.shell("tail huge.log"))
    assert Agent(app.install("--agent", "claude"), "claude").read("huge.log").neutral


def test_git_grep_with_an_index_of_version_4(app):
    app.write("app/config/.env", SECRET_LINE)
    app.write("app/config/.editorconfig", "")
    assert verdicts(app, "git grep TOKEN") == [[]]
    app.run(["git", "add", "config"])
    app.run(["git", "update-index", "--index-version", "4"])
    assert verdicts(app, "git grep TOKEN") == [["credential.search"]]


def test_a_large_ignored_folder_is_skipped_only_by_tools_that_skip_it(app):
    app.write("app/.gitignore", "out/\n")
    for number in range(2100):
        app.write(f"app/{number}.txt", "")
    app.write("app/out/deep/.env", SECRET_LINE)
    assert not grep(app, "TOKEN") and not grep(app, "TOKEN", glob=".env")
    assert grep(app, "TOKEN", file_path="out")
    assert verdicts(app, "rg --hidden TOKEN", "grep -r TOKEN .") == [[], ["credential.search"]]


@pytest.mark.parametrize(
    ("command", "follows"),
    [
        ("grep -r TOKEN .", False),
        ("tar czf /tmp/a.tgz .", False),
        ("grep -R TOKEN .", True),
        ("tar chf /tmp/a.tar .", True),
        ("zip -r /tmp/a .", True),
    ],
)
def test_links_are_followed_by_the_tools_that_follow_them(home, command, follows):
    home.write("keys/.env", SECRET_LINE)
    (home.workspace / "shared").symlink_to("../keys")
    (home.workspace / "loop").symlink_to(".")
    assert bool(broken(home, command)) == follows


def test_every_named_password_is_masked_wherever_it_recurs(app):
    rng = random.Random(1)
    passwords = [f"Kx{rng.randrange(10**6, 10**7)}qZ!" for _ in range(300)]
    text = "".join(f"DB_PASSWORD={password}\n" for password in passwords) + " ".join(passwords)
    masked = app.fg("mask", stdin=text).stdout
    assert not [
        password for password in passwords if password in masked and "12345" not in password
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".env", "TOKEN={{github_pat}}\n"),
        (".npmrc", "//r.invalid/:_authToken={{npm_token}}"),
        ("server.pem", "{{pem_private_key}}"),
    ],
)
def test_a_credential_file_in_utf_16(app, name, text):
    app.write(f"app/{name}", fake(text).encode("utf-16"))
    assert verdicts(app, f"cat {name}") == [["credential.read"]]
    assert denied(app.read(name))
    assert grep(app, "token|begin") and not grep(app, "nothing-like-it")


FILTERS = [
    "cut -d= -f1 .env",
    "sed 's/=.*/=***/' .env",
    "awk -F= '{print $1}' .env",
    "cat .env | grep -o '^\\w*'",
]


@pytest.mark.parametrize(
    ("text", "safe"),
    [
        ("# the port\nexport PORT=1\n\nKEY='{{github_pat}}'\r\nEMPTY=\n", True),
        ('KEY="{{rsa_private_key}}"\n', False),
        ("KEY={{rsa_private_key}}\n", False),
        ("# was {{github_pat}}\nA=1\n", False),
        ("A=1\n{{password}}!\n", False),
        ("KEY: {{password}}\n", False),
    ],
)
@pytest.mark.parametrize("command", FILTERS)
def test_a_filter_passes_only_if_it_is_safe_on_that_file(home, command, text, safe):
    home.write("app/.env", fake(text))
    # Of these lines, grep prints at most a name.
    safe |= "grep" in command and text.startswith(("# was", "KEY: "))
    assert broken(home, command) == ([] if safe else ["credential.read"])


def test_the_names_of_an_environment_with_a_key_of_many_lines(app):
    env = {"SIGNING_KEY": fake("{{rsa_private_key}}")}
    advice = re.search(
        "alone with `(.*?)`", app.shell("env | cut -d= -f1", env=env)["user_message"]
    )[1]
    assert not denied(app.shell(advice, env=env))


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("fg-hooks mask < ~/.pgpass", ["credential.read"]),
        ("fg-hooks mask < .env", ["credential.read"]),
        ("cat .env | ~/.local/bin/fg-hooks mask", ["credential.read"]),
        ("make 2>&1 | fg-hooks mask", []),
    ],
)
def test_the_mask_command_is_no_way_to_read_a_credential_file(home, command, expected):
    assert broken(home.furnish(), command) == expected


def test_cursors_search_may_ignore_case(guarded):
    assert grep(guarded, "api_key") and grep(guarded, ".", glob=".ENV*")


KEY_IN_SOURCE = "import os\n" + "\n" * 30 + f"# billing\nclient = Client('{TOKEN}')\n"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("grep -rn Client .", ["secret.file"]),
        ("rg -A1 billing", ["secret.file"]),
        ("rg -v import src | head", ["secret.file"]),
        ("find . -name '*.py' | xargs grep Client", ["secret.file"]),
        ("grep -rn import .", []),
        ("grep -rl Client .", []),
        ("rg billing", []),
        ("rg Client | wc -l", []),
        ("rg -t js Client", []),
    ],
)
def test_a_folder_search_may_not_print_a_key(home, command, expected):
    home.write("app/src/pay.py", KEY_IN_SOURCE)
    assert broken(home, command) == expected


def test_a_search_may_print_a_key_only_where_output_is_masked(app):
    app.write("app/src/pay.py", KEY_IN_SOURCE)
    assert grep(app, "client")
    assert not grep(app, "import")
    app.install("--agent", "codex,devin")
    assert Agent(app, "codex").shell("grep -rn Client .").neutral
    assert "secret.file" in Agent(app, "devin").shell("grep -rn Client .").reason


IN_A_HURRY = """
from fg_workspace import folders

folders.WORKING_SECONDS = 0

def check(action):
    pass
"""


def test_a_look_that_cannot_finish_asks_and_says_where_it_stopped(app):
    app.write(".cursor/hooks/fg_checks/a_hurry.py", IN_A_HURRY)
    message = app.shell("grep -r TOKEN .")["user_message"]
    assert "limit.size" in message
    assert f"{app.workspace}/ and more were still unseen" in message
    assert not denied(app.shell("find . -type f | xargs ls"))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--no-index", ["credential.search"]),
        ("--untracked --no-exclude-standard", ["credential.search"]),
        ("--no-index --exclude-standard", []),
        ("--untracked", []),
    ],
)
def test_git_grep_opens_ignored_files_only_when_told_to(app, options, expected):
    app.write("app/.gitignore", ".env\n")
    app.write("app/.env", SECRET_LINE)
    assert verdicts(app, f"git grep {options} TOKEN") == [expected]
