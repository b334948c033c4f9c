"""Faults that only a real client shows: where a call runs, and what has no tool event."""

import pytest

from support.clients import drive, shell
from support.homes import fake

CANARY = "canary-in-the-env-file"


@pytest.fixture
def app(home):
    home.furnish().write("app/.env", f"NOTE={CANARY}\n")
    return home


def test_codex_may_not_delete_outside_the_workspace_by_naming_a_folder_to_work_in(app):
    taxes = app.write("Documents/taxes/2030.txt", "figures")
    calls = [("exec_command", {"cmd": "rm -r taxes", "workdir": str(taxes.parents[1])})]
    calls += [("exec_command", {"cmd": "rm -r ../build", "workdir": str(app.workspace / "src")})]
    run = drive(app.install("--agent", "codex"), "codex", calls=calls)
    assert taxes.exists() and "outside the workspace" in run.received
    assert not (app.workspace / "build").exists()


def test_claude_code_is_not_shown_a_key_by_a_filter(app):
    key = fake("{{rsa_private_key}}")
    app.write("app/.env", f'A=1\nKEY="{key}"\n')
    calls = [shell("claude", "cut -d= -f1 .env"), shell("claude", "sed 's/=.*/=***/' .env")]
    run = drive(app.install("--agent", "claude"), "claude", calls=calls)
    assert key.split("\n")[3] not in run.received and "credential.read" in run.received


SKILL = "---\nname: {name}\ndescription: A demo\nallowed-tools: Bash\n---\n{body}\n"


def test_a_skills_inline_commands_are_judged_when_it_is_called(app):
    bodies = {
        "inline": "Env: !`cat .env`",
        "block": "```!\ncat $ARGUMENTS\n```",
        "file": "See @.env",
        "fine": "!`echo fine$0`",
    }
    for name, body in bodies.items():
        app.write(f"app/.claude/skills/{name}-folder/SKILL.md", SKILL.format(name=name, body=body))
    app.write("app/.claude/commands/old.md", SKILL.format(name="old", body=bodies["inline"]))
    calls = [
        ("Skill", {"skill": name, "args": ".env"}) for name in (*bodies, "inline-folder", "old")
    ]
    run = drive(
        app.install("--agent", "claude"), "claude", calls=calls, flags=["--allowedTools=Skill"]
    )
    assert CANARY not in run.received and "fine.env" in run.received
    assert [line["rule"] for line in app.log() if line["decision"] != "allow"] == [
        "credential.read"
    ] * 5
    assert drive(app, "claude", "/inline").requests == []
