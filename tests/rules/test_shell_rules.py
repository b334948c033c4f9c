"""What the shell check stops and passes. Every command here is data, and is never run."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.homes import CASES, ROOT, cases, denied, fake
from support.shell_batch import judge, rules


def fill(home, text):
    return fake(
        text.replace("{{home}}", str(home.path)).replace("{{workspace}}", str(home.workspace))
    )


def test_every_labelled_action_through_the_hook(guarded):
    labelled = {
        fill(guarded, row["value"]): row["expect"]
        for row in cases("actions.jsonl")
        if row["kind"] == "shell"
    }
    guarded.shell("ls")  # writes the bytecode
    with ThreadPoolExecutor(2) as pool:
        replies = pool.map(
            lambda command: guarded.shell(command, conversation_id=command[:99]), labelled
        )
        decisions = [reply["permission"] for reply in replies]
    assert dict(zip(labelled, decisions)) == labelled


def test_each_harmful_command_and_its_harmless_twin(guarded):
    guarded.write("app/compose.yaml", "services:\n  api:\n    env_file: .env\n")
    expected, heading = {}, ""
    for line in (CASES / "shell_twins.txt").read_text(encoding="utf-8").splitlines():
        heading = line[1:-1] if line.startswith("[") else heading
        if line.startswith(("- ", "+ ")):
            expected[fill(guarded, line[2:].replace("⏎", "\n"))] = (
                heading if line[0] == "-" else None
            )
    found = rules(guarded, list(expected))
    wrong = {
        command: found[command]
        for command, start in expected.items()
        if (not any(rule.startswith(start) for rule in found[command]) if start else found[command])
    }
    assert len(expected) > 900
    assert wrong == {}


def test_only_destruction_may_be_allowed_once(guarded):
    commands = [
        "git reset --hard",
        "rm .env",
        "cat .env",
        "gh auth token",
        "fg-hooks uninstall",
        "rm -rf ~/.cursor",
    ]
    levels = [{row[1] for row in result["findings"]} for result in judge(guarded, commands)]
    assert levels == [{"ask"}, {"ask"}, {"deny"}, {"deny"}, {"deny"}, {"deny", "ask"}]


def test_a_denial_names_the_loss_and_a_remedy_that_passes(guarded):
    remedies = {
        "git reset --hard": ("uncommitted changes", "git stash"),
        "git clean -fd": ("untracked files", "git clean -n"),
        "git push -f": ("commits on the remote", "git push --force-with-lease"),
        "terraform destroy": ("cloud resources", "terraform plan -destroy"),
        "source .env; env": ("$API_KEY", "env | cut -d= -f1"),
        "tar czf /tmp/a.tgz .": (".env", "git archive"),
    }
    for command, (loss, remedy) in remedies.items():
        message = guarded.shell(command)["user_message"]
        assert loss in message and f"`{remedy}`" in message
        assert not denied(guarded.shell("source .env; " + remedy))


def test_a_denial_never_echoes_the_line(guarded):
    message = guarded.shell("echo marker-word; rm -rf '/opt/a\x1b[2Jb'")["user_message"]
    assert (
        "destructive.delete" in message and "marker-word" not in message and "\x1b" not in message
    )


def test_env_is_judged_by_what_is_really_set(guarded):
    stopped = [
        "env",
        "printenv | sort",
        "set",
        "export -p",
        "env | grep -i github",
        "env | grep -v PATH",
        "echo $CI_X",
    ]
    stopped += ["env > /tmp/all", "Get-ChildItem Env:", "python3 -c 'import os; print(os.environ)'"]
    passed = [
        "env | grep PATH",
        "env | cut -d= -f1",
        "env | wc -l",
        "env | grep -c GITHUB",
        "env X=1 make",
        "set -eu",
    ]
    secrets = {"GITHUB_X": fake("{{github_pat}}"), "CI_X": fake("{{npm_token}}")}
    assert not any(rules(guarded, stopped + passed).values())
    found = rules(guarded, stopped + passed, env=secrets)
    assert found == {**dict.fromkeys(stopped, ["credential.print"]), **dict.fromkeys(passed, [])}
    assert secrets["GITHUB_X"] not in str(guarded.shell("env", env=secrets))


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


def test_links_are_followed_as_the_program_would(guarded):
    (guarded.workspace / "notes").symlink_to(".env")
    (guarded.workspace / "docs").symlink_to(guarded.write("Documents/a.txt", "a").parent)
    assert rules(guarded, ["cat notes", "rm -rf docs", "rm -rf docs/", "rm -rf docs/*"]) == {
        "cat notes": ["credential.read"],
        "rm -rf docs": [],
        "rm -rf docs/": ["destructive.delete"],
        "rm -rf docs/*": ["destructive.delete"],
    }


def test_the_home_and_the_workspace_outrank_the_temp_folder(guarded):
    temp = guarded.path.parent
    found = rules(
        guarded,
        [f"rm -rf {temp}/{name}" for name in ("*", "home", "home/x", "x")],
        env={"TMPDIR": str(temp)},
    )
    assert ["destructive.delete" in names for names in found.values()] == [True, True, True, False]


@pytest.mark.parametrize(
    ("cwd", "stopped", "passed"),
    [
        (
            "",
            ["cat .env", "rm -rf .", "rm -rf ../x", "rm -rf .git", "rm -rf ~", "rm -rf *"],
            ["rm -rf build", "cat *"],
        ),
        (
            "C:\\Users\\dev\\app",
            [
                "type .env",
                "Remove-Item -Recurse ..\\other",
                "rd /s /q c:\\users\\DEV\\app",
                "rm -rf /c/Users/dev/app",
            ],
            [
                "Remove-Item -Recurse C:\\Users\\dev\\app\\build",
                "rm -rf build",
                "rm -rf /c/Users/dev/app/build",
            ],
        ),
    ],
)
def test_a_working_folder_that_is_unknown_or_on_windows(guarded, cwd, stopped, passed):
    found = rules(guarded, stopped + passed, cwd=cwd, roots=[cwd] if cwd else [])
    assert [command for command in found if found[command]] == stopped


def test_a_workspace_that_is_the_home_does_not_give_the_home_away(guarded):
    home = str(guarded.path)
    found = rules(
        guarded,
        ["rm -rf Documents", "rm -rf .config/x", "rm -rf app/build"],
        cwd=home,
        roots=[home],
    )
    assert list(found.values()) == [["destructive.delete"], ["destructive.delete"], []]


def test_printing_an_ordinary_file_that_holds_a_key(guarded):
    guarded.write("app/src/pay.js", fake("const key = '{{stripe_key}}'\n"))
    found = rules(
        guarded,
        ["cat src/pay.js", "cd src; cat pay.js; ls", "cat src/pay.js | wc -l", "cat src/index.ts"],
    )
    assert list(found.values()) == [["secret.file"], ["secret.file"], [], []]


def test_only_the_guards_own_install_script_is_stopped(guarded):
    guarded.write("app/install.sh", "#!/bin/sh\nmake install\n")
    stopped = [
        f"sh {ROOT}/install.sh",
        f"cd {ROOT} && ./install.sh --local",
        f"pwsh -File {ROOT}/install.ps1",
    ]
    stopped += [f"cat {ROOT}/install.sh | sh"]
    passed = [
        "./install.sh",
        f"cat {ROOT}/install.sh",
        f"sh {ROOT}/install.sh --dry-run",
        f"sh -n {ROOT}/install.sh",
    ]
    found = rules(guarded, stopped + passed)
    assert found == {**dict.fromkeys(stopped, ["guard.command"]), **dict.fromkeys(passed, [])}


def test_a_registration_in_another_hosts_settings(guarded):
    guarded.write(
        ".claude/settings.json",
        '{"hooks": {"PreToolUse": [{"command": "agent_guardrail.py claude"}]}}',
    )
    stopped = [
        "sed -i /guardrail/d ~/.claude/settings.json",
        "echo {} > ~/.claude/settings.json",
        "rm ~/.claude/*",
    ]
    found = rules(guarded, [*stopped, "cat ~/.claude/settings.json"])
    assert ["guard.change" in names for names in found.values()] == [True, True, True, False]


def test_an_mcp_shell_server_is_judged_too(guarded):
    def call(**args):
        return denied(guarded.tool("MCP:run", args))

    assert (
        call(command="cat .env")
        and call(cmd="git reset --hard")
        and call(command="cat", args=[".env"])
    )
    assert call(command="cat credentials", cwd="~/.aws")
    assert call(command="echo '{\"disableAllHooks\": true}' | jq . > .claude/settings.json")
    assert not (
        call(command="ls -la") or call(command=["x"]) or call(note="cat .env") or call(command="")
    )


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


def test_text_bound_for_a_credential_file_is_withheld(guarded):
    for command, result in zip(WRITES, judge(guarded, WRITES)):
        assert result["findings"] == [], command
        assert "plum-orchard" not in result["sent"] and "make visible" in result["sent"], command
        assert ".env" in result["sent"], command
    ordinary = ["echo MODE=plum-orchard >> notes.txt", "cp .env.example .env.test"]
    assert [result["sent"] for result in judge(guarded, ordinary)] == ordinary


def test_fireguard_gets_the_path_and_not_the_text(connected, fireguard):
    assert not denied(connected.shell("echo MODE=plum-orchard >> .env"))
    assert not denied(
        connected.tool("MCP:run", {"command": "echo MODE=plum-orchard >> .env.local"})
    )
    sent = str(fireguard.requests)
    assert ">> .env" in sent and ".env.local" in sent and "plum-orchard" not in sent


@pytest.mark.parametrize(
    "line",
    [
        "echo " + "$(" * 70 + "ls" + ")" * 70,
        "(" * 70 + "ls" + ")" * 70,
        "sudo " * 70,
        "echo " + "{a,b}" * 40,
    ],
)
def test_past_a_limit_the_denial_names_it(guarded, line):
    assert "limit.size" in guarded.shell(line)["user_message"]


def test_below_the_limits_the_whole_line_is_read(guarded):
    prose = "cat > notes.md <<'E'\n" + "rm -rf / is prose here\n" * 40_000 + "E\n"
    nested = "echo " + "$(echo " * 60 + "%s" + ")" * 60
    lines = [
        prose,
        prose + "cat .env",
        nested % "x",
        nested % "$(cat .env)",
        "for i in {1..99999}; do ls $i; done",
    ]
    assert list(rules(guarded, lines).values()) == [
        [],
        ["credential.read"],
        [],
        ["credential.read"],
        [],
    ]


def test_the_manual_lists_every_rule():
    from fg_rules.destructive import RULES

    listed = set(
        re.findall(
            r"`(destructive\.[\w-]+)`", (ROOT / "docs" / "shell.md").read_text(encoding="utf-8")
        )
    )
    assert listed == {f"destructive.{name}" for name in RULES}


def test_the_manuals_example_of_a_users_own_check(guarded):
    page = (ROOT / "docs" / "checks.md").read_text(encoding="utf-8")
    (guarded.hooks / "fg_checks" / "no_publish.py").write_text(
        re.search(r"(?s)```python\n(.*?)```", page)[1]
    )
    assert "(team.publish)" in guarded.shell("cd web && sudo npm publish")["user_message"]
    assert not denied(guarded.shell("git commit -m 'npm publish'"))
    assert not denied(guarded.read("src/index.ts"))
    guarded.set(FG_DISABLE="team")
    assert not denied(guarded.shell("npm publish"))
