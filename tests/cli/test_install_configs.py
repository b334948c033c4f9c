"""Install and uninstall on every form of a host's file."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fg_cli import commands
from fg_cli.jsonc import Document
from fg_cli.places import Install
from fg_cli.receipt import Receipt
from fg_cli.registration import Registration
from fg_hosts.catalogue import HOSTS
from support.homes import cases
from support.installing import FILES, own, parsed, said, text, tree

CASES = {case["name"]: case for case in cases("configs.jsonl")}
EDITS = [name for name, case in CASES.items() if case["expect"] == "edit"]
GATES = [
    "beforeSubmitPrompt",
    "beforeShellExecution",
    "beforeMCPExecution",
    "beforeReadFile",
    "preToolUse",
    "subagentStart",
]
AUDIT = '{ "command": "./hooks/audit.sh" }'
# What uninstall leaves, where that is not the original: the first text is replaced by the second.
LEFT = {
    "bom-crlf": ("\ufeff", ""),
    "trailing-commas": (r",(?=\s*[]}])", ""),
    "last-entry-commented-out": (r"},", "}"),
    "own-entries-stale-and-doubled": (r"(?s)\[.*\]", f"[\n      {AUDIT}\n    ]"),
    "own-entry-customised": (r'\{ "command": "python3.*}, ', ""),
    "own-entry-comma-first": (r'\n +\{ "command": "python3.*(\n +),', r"\1"),
}
SAID = {"bom-crlf": "BOM", "trailing-commas": "4 trailing comma", "duplicate-event-key": "shadowed"}
SAID |= {
    "duplicate-hooks-key": "shadowed",
    "unknown-events": 'no event "onSave"',
    "no-hooks-key": "line 2",
}


def comments(source):
    return [source[comment.start : comment.end] for comment in Document(source).comments]


@pytest.mark.parametrize("name", EDITS)
def test_an_editable_file(home, name):
    before, code = CASES[name]["text"], int("exits 1" in CASES[name]["why"])
    home.write(".cursor/hooks.json", before)
    output = said(home.fg("install", "--local"), code)
    assert SAID.get(name, "") in output and ("will drop all of" in output) == bool(code)
    after = text(home.hooks_json)
    assert [[entry["failClosed"] for entry in own(home.hooks_json, gate)] for gate in GATES] == [
        [True]
    ] * len(GATES)
    assert parsed(home.hooks_json)["version"] == 1 and comments(after) == comments(before)
    assert text(home.hooks_json.with_name("hooks.json.fg-backup")) == before
    if "\r\n" in before and name != "mixed-line-endings":
        assert not re.search("[^\r]\n", after)
    if name == "tabs":
        assert not re.search("\n\t* ", after)

    again = Registration(Install(HOSTS["cursor"]), home.hooks_json)
    handlers = {event: own(home.hooks_json, event)[0] for event in HOSTS["cursor"].events}
    again.register(handlers, Receipt.load(home.hooks))
    assert again.text == after

    said(home.fg("uninstall"))
    assert text(home.hooks_json) == re.sub(*LEFT.get(name, ("^", "")), before)


@pytest.mark.parametrize("name", [name for name in CASES if name not in EDITS])
def test_a_broken_file_is_named_and_nothing_is_written(home, name):
    home.write(".cursor/hooks.json", CASES[name]["text"])
    before, why = tree(home.path), CASES[name]["why"]
    output = said(home.fg("install", "--local"), 1)
    if place := re.search(r"line (\d+), column (\d+)", why):
        assert f"hooks.json:{place[1]}:{place[2]}: " in output
    else:
        assert re.search(r"name the key ([\w.]*\w)", why)[1] + " must be" in output
    assert tree(home.path) == before


@pytest.mark.parametrize("name", FILES)
def test_each_host_keeps_its_other_settings_and_hooks(home, name):
    host = HOSTS[name]
    entry = host.entry({"type": "command", "command": "./mine.sh"})
    before = json.dumps({"hooks": {host.gates[1]: [entry]}}, indent="\t")
    file = home.write(FILES[name], before)
    said(home.fg("install", "--local", "--agent", name))
    assert json.loads(text(file))["hooks"][host.gates[1]][0] == entry
    events = [
        handler.event
        for handler in host.handlers(parsed(file))
        if host.script in host.command(handler.body)
    ]
    assert sorted(events) == sorted(host.events)
    first = tree(home.path)
    said(home.fg("install", "--local", "--agent", name))
    assert tree(home.path) == first
    said(home.fg("uninstall", "--agent", name))
    assert text(file) == before


def test_a_comment_that_the_host_forbids_is_kept_and_named(home):
    file = home.write(FILES["claude"], '{"model":"x" /* note */}')
    assert "a comment" in said(home.fg("install", "--local", "--agent", "claude"), 1)
    said(home.fg("uninstall"))
    assert text(file) == '{"model":"x" /* note */}'


def test_a_customised_entry_keeps_its_place_comment_and_longer_timeout(home):
    home.write(".cursor/hooks.json", CASES["own-entry-customised"]["text"].replace("90", "200"))
    home.install()
    assert re.search(
        rf'"timeout": 200, "failClosed": true }}, // slow VPN\n +{AUDIT}', text(home.hooks_json)
    )


def test_hooks_added_after_the_install_keep_the_version_that_they_need(home):
    home.install()
    document = Document(text(home.hooks_json))
    document.append(["hooks", "preToolUse"], {"command": "./later.sh"})
    home.hooks_json.write_text(document.text)
    said(home.fg("uninstall"))
    assert parsed(home.hooks_json) == {
        "version": 1,
        "hooks": {"preToolUse": [{"command": "./later.sh"}]},
    }


def test_a_command_that_only_mentions_the_hook_is_not_ours(home):
    before = (
        '{"version": 1, "hooks": {"stop": [{"command": "sha256sum hooks/cursor_guardrail.py"}]}}'
    )
    home.write(".cursor/hooks.json", before)
    said(home.install().fg("uninstall"))
    assert text(home.hooks_json) == before


def test_uninstall_leaves_the_hook_in_place_while_it_cannot_unregister_it(home):
    home.install().hooks_json.write_text(text(home.hooks_json) + "oops")
    before = tree(home.path)
    assert "expected the end of the file" in said(home.fg("uninstall"), 1)
    assert tree(home.path) == before


GAPS = ["", " ", "\n", "\r\n\t", " /* a */ ", " // b\n", "\n\n    "]


@given(st.sampled_from(list(HOSTS.values())), st.randoms(use_true_random=True))
def test_any_layout_comes_back_byte_for_byte(tmp_path_factory, host, rng):
    entry = host.entry({"command": "a"})
    events = {
        event: [entry] * rng.randrange(3)
        for event in rng.sample([*host.events, "stop"], rng.randrange(4))
    }
    members = rng.sample([("version", 1), ("hooks", events), ("other", [])], rng.randrange(4))
    tokens = re.findall(r'"\w+"|\S', json.dumps(dict(members))) if rng.random() < 0.9 else []
    before = "".join(rng.choice(GAPS) + token for token in [*tokens, ""])
    path, receipt = tmp_path_factory.getbasetemp() / "layout.json", Receipt()
    path.write_bytes(before.encode())
    file = Registration(Install(host), path)
    file.register(
        {
            event: commands.handler(Install(host), event, "/usr/bin/python3", 85)
            for event in host.events
        },
        receipt,
    )
    assert len(file.handlers()) == len(host.events) and not file.trailing_commas()
    assert file.unregister(receipt) and file.text == before
