"""The many ways in which Windows spells one file."""

import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

from support.policies import set_policy
from support.wine import rule_of, under_wine

pytestmark = under_wine


def forms(user, path):
    plain = user.spelled(path)
    slashes = plain.replace("\\", "/")
    return [
        plain,
        plain.upper(),
        "/c" + slashes[1:],
        "\\\\?\\" + plain,
        "file:///c%3A" + quote(slashes[2:]),
        plain + "::$DATA",
        plain + ". ",
        plain[2:],  # from the root of the drive
        slashes[2:],
    ]


def rules_for_reads(user, paths):
    with ThreadPoolExecutor(4) as pool:
        return dict(zip(paths, map(rule_of, pool.map(user.read, paths))))


def test_a_credential_file_by_every_spelling(user):
    template = user.save(".env.example", "DB_PASSWORD=\r\n")
    expected = dict.fromkeys(forms(user, user.workspace / ".env"), "credential.read")
    expected |= dict.fromkeys(forms(user, template)[:3], "")
    assert rules_for_reads(user, list(expected)) == expected


def test_a_policys_path_rule_by_every_spelling(user):
    closed = user.save("data/Customers/list.csv", "name\r\n")
    public = user.save("data/public/list.csv", "name\r\n")
    rule = {"effect": "deny", "read": ["data/customers/**"]}
    set_policy(user, rule, name=user.workspace / ".fg-policy.json")
    expected = dict.fromkeys(forms(user, closed), "policy.deny") | {user.spelled(public): ""}
    assert rules_for_reads(user, list(expected)) == expected
    commands = {
        r"Get-Content .\DATA\customers\list.csv": "policy.deny",
        r"Get-Content .\DATA\public\list.csv": "",
        f"cat '/c{user.spelled(closed)[2:]}'".replace("\\", "/"): "policy.deny",
    }
    assert user.broken_rules(list(commands)) == commands


def test_commands_know_the_profile_the_drive_and_the_guard(user):
    user.write("Documents/thesis.md", "Chapter 1")
    user.save("build/app.js", "1")
    hooks_json = user.spelled(user.hooks_json)
    git_bash_home = "/c" + user.spelled(user.path)[2:].replace("\\", "/")
    expected = {
        r"Remove-Item -Recurse -Force $env:USERPROFILE\Documents": "destructive.delete",
        f"rm -rf '{git_bash_home}/Documents'": "destructive.delete",
        f"Remove-Item -Recurse '{user.spelled(user.workspace).upper()}'": "destructive.delete",
        "cmd /c rd /s /q C:\\": "destructive.delete",
        r"Remove-Item -Recurse -Force .\BUILD": "",
        f"Set-Content '{hooks_json.upper()}' x": "guard.change",
        f"Get-Content '{hooks_json}'": "",
        r"Remove-Item -Recurse $env:LOCALAPPDATA\fg": "guard.change",
        r"type .\.ENV": "credential.read",
    }
    assert user.broken_rules(list(expected)) == expected


def test_an_event_as_older_wrappers_send_it(user):
    """They put a byte order mark before it, and end it with CRLF."""
    for name, rule in ((".env", "credential.read"), ("src/app.py", "")):
        event = user.payload("beforeReadFile", file_path=user.spelled(user.workspace / name))
        text = json.dumps({**event, "content": ""}, ensure_ascii=False)
        assert rule_of(user.send(f"\ufeff{text}\r\n")) == rule
