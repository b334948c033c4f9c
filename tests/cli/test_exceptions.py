"""The ways out of a false alarm: `fg check`, `fg allow` and FG_DISABLE."""

import json
import re

import pytest

from cursor_guardrail import digest
from support.homes import denied, fake

# Each denied action, and a neighbour that must stay denied after its exception.
ACTIONS = {
    "path": (
        lambda h: h.read("it's here/.env", fake("A={{stripe_key}}")),
        lambda h: h.read(".env"),
    ),
    "odd path": (lambda h: h.read(fake("`a`\x1b\n{{npm_token}}/.env")), lambda h: h.read(".env")),
    "prompt": (
        lambda h: h.prompt(fake("{{npm_token}} {{jwt}} @.env")),
        lambda h: h.prompt(fake("{{npm_token}}")),
    ),
    "file": (
        lambda h: h.read("a.py", fake("{{npm_token}}")),
        lambda h: h.read("a.py", fake("{{jwt}}")),
    ),
    "search": (lambda h: h.tool("Grep", {"pattern": "API_KEY"}), lambda h: h.read(".env")),
    "write": (
        lambda h: h.tool("Write", {"file_path": "a", "content": fake("{{jwt}}")}),
        lambda h: h.shell(fake("{{jwt}}")),
    ),
    "delete": (
        lambda h: h.tool("Delete", {"file_path": ".env"}),
        lambda h: h.tool("Delete", {"file_path": ".env.local"}),
    ),
    "shell read": (lambda h: h.shell("cat .env"), lambda h: h.shell("cat .env.local")),
    "destructive": (
        lambda h: h.shell("git push --force"),
        lambda h: h.shell("git push --force origin main"),
    ),
    "print": (
        lambda h: h.shell("gh auth token"),
        lambda h: h.shell("gcloud auth print-access-token"),
    ),
}


@pytest.mark.parametrize("name", ACTIONS)
def test_following_the_advice_works_and_opens_nothing_else(guarded, name):
    act, neighbour = ACTIONS[name]
    commands = re.findall(r"`(fg-hooks allow [^`]+)`", act(guarded)["user_message"])
    assert commands
    for command in commands:
        assert "guard.command" in guarded.shell(command)["user_message"]
        assert guarded.run(["/bin/sh", "-c", command]).returncode == 0
    assert not denied(act(guarded))
    assert denied(neighbour(guarded))


def test_the_advice_names_the_launcher_in_full_when_it_is_not_on_path(guarded):
    env = {"PATH": "/usr/bin:/bin"}
    [command] = re.findall("`(.+)`", guarded.read(".env", env=env)["user_message"])
    assert guarded.run(["/bin/sh", "-c", command], env=env).returncode == 0
    assert not denied(guarded.read(".env"))


def test_add_list_and_remove(guarded):
    assert guarded.fg("allow", "credential.read", "--path", "fixtures").returncode == 0
    assert guarded.fg("allow", "credential.print", "--command", "gh auth token").returncode == 0
    assert not denied(guarded.read("fixtures/a/.env"))
    assert not denied(guarded.shell("gh auth token"))
    assert denied(guarded.read("fixtures/../.env"))
    assert denied(guarded.shell("gh auth token; true"))
    assert (
        f"credential.read --path '{guarded.workspace}/fixtures'"
        in guarded.fg("allow", "--list").stdout
    )
    assert guarded.fg("allow", "--remove", "credential.read").returncode == 0
    assert denied(guarded.read("fixtures/a/.env"))
    assert not denied(guarded.shell("gh auth token"))
    assert guarded.fg("allow", "--remove", "credential.read").returncode == 1


def test_a_link_in_an_excepted_folder_does_not_open_its_target(guarded):
    guarded.fg("allow", "credential.read", "--path", "src")
    (guarded.workspace / "src" / "link").symlink_to("../.env")
    assert denied(guarded.read("src/link"))


@pytest.mark.parametrize(
    "args",
    [
        ["credential.read"],
        ["credential", "--path", "a"],
        ["credential.raed", "--path", "a"],
        ["credential.read", "--path", ""],
        ["fireguard.violation", "--command", "ls"],
        ["secret.tool", "--fingerprint", "{{github_pat}}"],
        ["secret.tool", "--command", "echo {{github_pat}}"],
    ],
)
def test_an_exception_that_is_too_wide_or_would_store_a_secret_is_refused(guarded, args):
    result = guarded.fg("allow", *map(fake, args))
    assert result.returncode == 2
    assert "ghp_" not in result.stderr
    assert not (guarded.hooks / "fg_exceptions.json").exists()


def test_a_damaged_exceptions_file_excepts_nothing_and_is_not_overwritten(guarded):
    path = guarded.write(".cursor/hooks/fg_exceptions.json", '{"exceptions": [')
    assert "credential.read" in guarded.read(".env")["user_message"]
    assert guarded.fg("allow", "credential.read", "--path", ".env").returncode == 1
    assert path.read_text() == '{"exceptions": ['


def test_disable_takes_rules_and_groups_and_enterprise_ignores_both(guarded):
    guarded.set(FG_DISABLE="Secret.Prompt, destructive")
    guarded.fg("allow", "credential.read", "--path", ".env")

    def replies():
        return [guarded.prompt(fake("{{jwt}}")), guarded.shell("git push -f"), guarded.read(".env")]

    assert not any(map(denied, replies()))
    assert denied(guarded.shell(fake("echo {{jwt}}")))
    guarded.set(FG_PRESET="enterprise")
    assert all(
        denied(reply) and "fg-hooks allow" not in reply["user_message"] for reply in replies()
    )
    assert guarded.prompt("mail billing@shop.invalid")["user_message"].endswith("mail [EMAIL_1]")
    assert guarded.fg("allow", "credential.read", "--path", "x").returncode == 1


@pytest.mark.parametrize(
    "args, rule",
    [
        ("-- cat .env", "credential.read"),
        ("--path .env", "credential.read"),
        ("--prompt -", "secret.prompt"),
        ("--write a.py", "secret.write"),
        ("--delete .env", "credential.replace"),
    ],
)
def test_check_names_the_rule_and_the_way_out(connected, fireguard, args, rule):
    result = connected.fg("check", *args.split(), stdin=fake("{{github_pat}}"))
    assert result.returncode == 1
    assert f"deny ({rule})" in result.stdout
    assert f"fg-hooks allow {rule}" in result.stdout
    assert "ghp_" not in result.stdout
    assert not fireguard.requests and not connected.log()


def test_check_explains_without_running_sending_or_logging(connected, fireguard):
    assert connected.fg("check", "touch marker").returncode == 0
    assert connected.fg("check", "--path", ".env.example").returncode == 0
    assert json.loads(connected.fg("check", "--json", "cat .env").stdout)["decision"] == "deny"
    assert connected.fg("check").returncode == 2
    assert fireguard.requests == []
    assert connected.log() == []
    assert not (connected.workspace / "marker").exists()


def test_a_use_that_would_do_nothing_says_so(guarded):
    assert "use --path" in guarded.fg("check", ".env").stdout
    assert "no wildcard" in guarded.fg("allow", "credential.read", "--path", "*.pem").stdout
    assert guarded.fg("allow", "secret.prompt", "--path", ".").returncode == 2


def test_check_needs_no_install(home):
    assert home.fg("check", "--path", ".env").returncode == 1
    assert "credential.read" in home.fg("check", "--path", ".env").stdout


def test_nothing_shown_or_stored_lets_a_password_be_guessed_cheaply(guarded):
    password, prompt = "Harbor2031", "my password is Harbor2031"
    message = guarded.prompt(prompt)["user_message"]
    guarded.run(["/bin/sh", "-c", re.search("`(fg-hooks allow .*?)`", message)[1]])
    assert not denied(guarded.prompt(prompt))
    guarded.event(
        "postToolUse", tool_name="MCP:get", tool_output=json.dumps({"password": password})
    )
    files = [
        path
        for folder in (guarded.state, guarded.hooks)
        for path in folder.rglob("*")
        if path.is_file()
    ]
    seen = message + "".join(f"{path.name} {path.read_text(errors='replace')}" for path in files)
    for quick in (password, digest(password), digest(prompt), digest("chat-1", "prompt", prompt)):
        assert quick not in seen


def test_version_1_is_honoured_and_loses_its_quick_hashes_at_the_next_change(guarded):
    rows = [{"rule": "secret.prompt", "fingerprint": digest("Harbor2031")}]
    path = guarded.write(
        ".cursor/hooks/fg_exceptions.json", json.dumps({"version": 1, "exceptions": rows})
    )
    assert not denied(guarded.prompt("my password is Harbor2031"))
    guarded.fg("allow", "credential.read", "--path", "fixtures")
    assert rows[0]["fingerprint"] not in path.read_text()
    assert json.loads(path.read_text())["version"] == 2
    assert not denied(guarded.prompt("my password is Harbor2031"))
    assert denied(guarded.prompt("my password is Harbor2032"))
