"""What the shell check stops and passes. Every command here is data, and is never run."""

import pytest

from support.homes import ROOT, Home, denied, fake
from support.older_work import with_older_work
from support.shell_batch import broken, judge, rules, stopping

SECRET_VARIABLES = {"GITHUB_X": fake("{{github_pat}}"), "CI_X": fake("{{npm_token}}")}
WINDOWS_FOLDER = "C:\\Users\\dev\\app"


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """A guarded HOME for the tests that change nothing in it."""
    home = Home(tmp_path_factory.mktemp("shared") / "home").furnish().install()
    home.write("app/src/pay.js", fake("const key = '{{stripe_key}}'\n"))
    home.write("app/install.sh", "#!/bin/sh\nmake install\n")
    registration = '{"hooks": {"PreToolUse": [{"command": "agent_guardrail.py claude"}]}}'
    home.write(".claude/settings.json", registration)
    return home


@pytest.fixture(scope="module")
def worked_in(tmp_path_factory):
    """The same, with unsaved work from before the chat."""
    home = Home(tmp_path_factory.mktemp("worked") / "home").furnish()
    registration = '{"hooks": {"PreToolUse": [{"command": "agent_guardrail.py claude"}]}}'
    home.write(".claude/settings.json", registration)
    return with_older_work(home).install()


@pytest.fixture(scope="module")
def linked(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("linked") / "home").furnish()
    (home.workspace / "notes").symlink_to(".env")
    (home.workspace / "docs").symlink_to(home.write("Documents/a.txt", "a").parent)
    return home


@pytest.mark.parametrize(
    ("command", "levels"),
    [
        ("git reset --hard", {"ask"}),
        ("rm .env", {"ask"}),
        ("cat .env", {"deny"}),
        ("gh auth token", {"deny"}),
        ("fg-hooks uninstall", {"deny"}),
        ("rm -rf ~/.cursor", {"deny", "ask"}),
    ],
)
def test_only_destruction_may_be_allowed_once(worked_in, command, levels):
    (result,) = judge(worked_in, [command])
    assert {level for _, level, _, _ in stopping(result)} == levels


@pytest.mark.parametrize(
    ("command", "loss", "remedy"),
    [
        ("git reset --hard", "src/index.ts", "git stash -u"),
        ("git clean -fd", "notes.txt", "git stash -u"),
        ("git push -f", "commits on the remote", "git push --force-with-lease"),
        ("terraform destroy", "cloud resources", "terraform plan -destroy"),
        ("source .env; env", "$API_KEY", "env | cut -d= -f1"),
        ("tar czf /tmp/a.tgz .", ".env", "git archive"),
    ],
)
def test_a_denial_names_the_loss_and_a_remedy_that_passes(worked_in, command, loss, remedy):
    message = worked_in.shell(command)["user_message"]
    assert loss in message
    assert f"`{remedy}`" in message
    assert not denied(worked_in.shell("source .env; " + remedy))


def test_a_denial_never_echoes_the_line(shared):
    message = shared.shell("echo marker-word; rm -rf '/opt/a\x1b[2Jb'")["user_message"]
    assert "destructive.delete" in message
    assert "marker-word" not in message
    assert "\x1b" not in message


def test_findings_come_in_the_order_of_their_commands(shared):
    line = "cat .env; sed -i /guardrail/d ~/.claude/settings.json; git push --force; rm .env"
    (result,) = judge(shared, [line])
    found = [rule for rule, *_ in stopping(result)]
    assert found == [
        "credential.read",
        "guard.change",
        "destructive.git-push",
        "credential.replace",
    ]


def test_a_file_too_large_to_look_into_hides_no_other_finding(home):
    home.furnish().write("app/huge_history", "line\n" * 7_000_000)
    assert broken(home, "make >> huge_history; cat .env") == ["credential.read", "limit.size"]


@pytest.mark.parametrize(
    "command",
    [
        "env",
        "printenv | sort",
        "set",
        "export -p",
        "env | grep -i github",
        "env | grep -v PATH",
        "echo $CI_X",
        "env > /tmp/all",
        "Get-ChildItem Env:",
        "python3 -c 'import os; print(os.environ)'",
    ],
)
def test_env_is_judged_by_what_is_really_set(shared, command):
    assert broken(shared, command) == []
    assert broken(shared, command, env=SECRET_VARIABLES) == ["credential.print"]


@pytest.mark.parametrize(
    "command",
    [
        "env | grep PATH",
        "env | cut -d= -f1",
        "env | wc -l",
        "env | grep -c GITHUB",
        "env X=1 make",
        "set -eu",
    ],
)
def test_a_look_at_the_environment_that_shows_no_secret(shared, command):
    assert broken(shared, command, env=SECRET_VARIABLES) == []


def test_the_denial_of_env_holds_no_value(shared):
    assert SECRET_VARIABLES["GITHUB_X"] not in str(shared.shell("env", env=SECRET_VARIABLES))


def test_a_search_is_judged_by_what_it_would_open(guarded):
    searches = [
        "grep -r API_KEY .",
        "rg --hidden API_KEY",
        "git grep API_KEY",
        "find . -type f | xargs grep API_KEY",
    ]

    def stopped():
        return [bool(found) for found in rules(guarded, searches).values()]

    assert stopped() == [True, True, False, True]
    guarded.run(["git", "add", ".env"])
    assert stopped() == [True, True, True, True]
    guarded.run(["git", "rm", "--cached", ".env"])
    guarded.write("app/.gitignore", ".env*\n")
    assert stopped() == [True, False, False, True]
    for name in (".env", ".env.local"):
        (guarded.workspace / name).unlink()
    assert stopped() == [False] * 4


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cat notes", ["credential.read"]),
        ("rm -rf docs", []),
        ("rm -rf docs/", ["destructive.delete"]),
        ("rm -rf docs/*", ["destructive.delete"]),
    ],
)
def test_links_are_followed_as_the_program_would(linked, command, expected):
    assert broken(linked, command) == expected


@pytest.mark.parametrize(
    ("name", "stopped"), [("*", True), ("home", True), ("home/x", True), ("x", False)]
)
def test_the_home_and_the_workspace_outrank_the_temp_folder(shared, name, stopped):
    temp = shared.path.parent
    found = broken(shared, f"rm -rf {temp}/{name}", env={"TMPDIR": str(temp)})
    assert ("destructive.delete" in found) == stopped


@pytest.mark.parametrize(
    ("command", "stopped"),
    [
        ("cat .env", True),
        ("rm -rf .", True),
        ("rm -rf ../x", True),
        ("rm -rf .git", True),
        ("rm -rf ~", True),
        ("rm -rf *", True),
        ("rm -rf build", False),
        ("cat *", False),
    ],
)
def test_a_working_folder_that_is_unknown(shared, command, stopped):
    assert bool(broken(shared, command, cwd="", roots=[])) == stopped


@pytest.mark.parametrize(
    ("command", "stopped"),
    [
        ("type .env", True),
        (r"Remove-Item -Recurse ..\other", True),
        (r"rd /s /q c:\users\DEV\app", True),
        ("rm -rf /c/Users/dev/app", True),
        (r"Remove-Item -Recurse C:\Users\dev\app\build", False),
        ("rm -rf build", False),
        ("rm -rf /c/Users/dev/app/build", False),
    ],
)
def test_a_working_folder_on_windows(shared, command, stopped):
    assert bool(broken(shared, command, cwd=WINDOWS_FOLDER, roots=[WINDOWS_FOLDER])) == stopped


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("rm -rf Documents", ["destructive.delete"]),
        ("rm -rf .config/x", ["destructive.delete"]),
        ("rm -rf app/build", []),
    ],
)
def test_a_workspace_that_is_the_home_does_not_give_the_home_away(shared, command, expected):
    home = str(shared.path)
    assert broken(shared, command, cwd=home, roots=[home]) == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cat src/pay.js", ["secret.file"]),
        ("cd src; cat pay.js; ls", ["secret.file"]),
        ("cat src/pay.js | wc -l", []),
        ("cat src/index.ts", []),
    ],
)
def test_printing_an_ordinary_file_that_holds_a_key(shared, command, expected):
    assert broken(shared, command) == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("sh {fg}/install.sh", ["guard.command"]),
        ("cd {fg} && ./install.sh --local", ["guard.command"]),
        ("pwsh -File {fg}/install.ps1", ["guard.command"]),
        ("cat {fg}/install.sh | sh", ["guard.command"]),
        ("./install.sh", []),
        ("cat {fg}/install.sh", []),
        ("sh {fg}/install.sh --dry-run", []),
        ("sh -n {fg}/install.sh", []),
    ],
)
def test_only_the_guards_own_install_script_is_stopped(shared, command, expected):
    assert broken(shared, command.format(fg=ROOT)) == expected


@pytest.mark.parametrize(
    ("command", "stopped"),
    [
        ("sed -i /guardrail/d ~/.claude/settings.json", True),
        ("echo {} > ~/.claude/settings.json", True),
        ("rm ~/.claude/*", True),
        ("cat ~/.claude/settings.json", False),
    ],
)
def test_a_registration_in_another_hosts_settings(shared, command, stopped):
    assert ("guard.change" in broken(shared, command)) == stopped


@pytest.mark.parametrize(
    ("args", "stopped"),
    [
        ({"command": "cat .env"}, True),
        ({"cmd": "git push --force"}, True),
        ({"command": "cat", "args": [".env"]}, True),
        ({"command": "cat credentials", "cwd": "~/.aws"}, True),
        ({"command": """echo '{"disableAllHooks": true}' | jq . > .claude/settings.json"""}, True),
        ({"command": "ls -la"}, False),
        ({"command": ["x"]}, False),
        ({"note": "cat .env"}, False),
        ({"command": ""}, False),
    ],
    ids=str,
)
def test_an_mcp_shell_server_is_judged_too(shared, args, stopped):
    assert denied(shared.tool("MCP:run", args)) == stopped


WRITES = [
    "cat >> .env <<'E'\nMODE=plum-orchard\nE\nmake visible",
    "cat <<E | tee -a .env\nMODE=plum-orchard $X\nE\nmake visible",
    "echo MODE=plum-orchard >> .env && make visible",
    "printf 'MODE=%s\\n' plum-orchard | sudo tee -a .env; make visible",
    "{ echo A=1; echo MODE=plum-orchard; } > .env.test; make visible",
    "v=plum-orchard; echo MODE=$v >> .env; make visible",
    "for v in plum-orchard; do echo MODE=$v; done >> .env; make visible",
    "sed -i 's/^MODE=.*/MODE=plum-orchard/' .env; make visible",
    "sed -e's/a/plum-orchard/' .env.example > .env.test; make visible",
    "sh -c 'echo MODE=plum-orchard >> .env; make visible'",
    "x=`echo MODE=plum-orchard >> .env`; make visible .env",
    "echo plum-orchard | xargs echo >> .env; make visible",
    "echo MODE=plum-orchard > /tmp/new; cat /tmp/new >> .env; make visible",
    "echo MODE=plum-orchard > new; mv new .env.test; make visible",
    "python3 -c \"open('.env', 'a').write('MODE=plum-orchard')\"; make visible .env",
    "Add-Content -Path .env -Value 'MODE=plum-orchard'; make visible",
    "$v = 'MODE=plum-orchard'; $v | Out-File -Append .env; make visible",
    "@'\nMODE=plum-orchard\n'@ | Set-Content .env.test; make visible",
    "dotenv set MODE plum-orchard; make visible .env",
    "make visible; cat >> .env <<E\nMODE=plum-orchard\nE\nif (",
]


@pytest.mark.parametrize("command", WRITES)
def test_text_bound_for_a_credential_file_is_withheld(shared, command):
    (result,) = judge(shared, [command])
    assert result["findings"] == []
    assert "plum-orchard" not in result["sent"]
    assert "make visible" in result["sent"]
    assert ".env" in result["sent"]


@pytest.mark.parametrize(
    "command", ["echo MODE=plum-orchard >> notes.txt", "cp .env.example .env.test"]
)
def test_other_text_is_sent_as_it_is(shared, command):
    (result,) = judge(shared, [command])
    assert result["sent"] == command


@pytest.mark.parametrize(
    "line",
    ["echo MODE=plum-orchard >> .env.local", "ssh box 'echo MODE=plum-orchard >> /srv/.env.local'"],
)
def test_fireguard_gets_the_path_and_not_the_text(connected, fireguard, line):
    assert not denied(connected.shell(line))
    assert not denied(connected.tool("MCP:run", {"command": line}))
    sent = str(fireguard.requests)
    assert sent.count(".env.local") >= 2
    assert "plum-orchard" not in sent


PAST_A_LIMIT = {
    "substitutions": "echo " + "$(" * 70 + "ls" + ")" * 70,
    "subshells": "(" * 70 + "ls" + ")" * 70,
    "wrappers": "sudo " * 70,
    "braces": "echo " + "{a,b}" * 40,
}
PROSE = "cat > notes.md <<'E'\n" + "rm -rf / is prose here\n" * 40_000 + "E\n"
NESTED = "echo " + "$(echo " * 60 + "%s" + ")" * 60


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_past_a_limit_the_denial_names_it(shared, name):
    assert "limit.size" in shared.shell(PAST_A_LIMIT[name])["user_message"]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        pytest.param(PROSE, [], id="long prose"),
        pytest.param(PROSE + "cat .env", ["credential.read"], id="a read after it"),
        pytest.param(NESTED % "x", [], id="deep nesting"),
        pytest.param(NESTED % "$(cat .env)", ["credential.read"], id="a read within it"),
        pytest.param("for i in {1..99999}; do ls $i; done", [], id="a long loop"),
    ],
)
def test_below_the_limits_the_whole_line_is_read(shared, line, expected):
    assert broken(shared, line) == expected
