"""Dependencies that are added to manifests, and `fg-hooks advisories`, against a stand-in."""

import json
import os
import threading

import pytest

from cursor_guardrail import Action, Settings, read_edit, read_write
from fg_advisories.additions import added_dependencies
from fg_hosts.tools import read_patch
from fg_shell.reading import with_lines
from support.advisory_standins import Advisories
from support.homes import ROOT, denied, fake
from support.hostkit import patch

PRIVATE = "https://packages.corp.example/simple"
PACKAGE = '{\n  "version": "1.0.0",\n  "dependencies": {\n    "old": "1.0.0"\n  }\n}\n'


def samples():
    """Each is a file's name, what may be sent of it, and its text. No name with `own` may be."""
    text = (ROOT / "tests/cases/manifests.txt").read_text().replace("<private>", PRIVATE)
    for name in ("npmjs", "pypi", "rubygems", "packagist"):
        text = text.replace(f"<{name}>", f"https://www.{name}.org")
    for sample in ("\n" + text).split("\n=== ")[1:]:
        name, asked, body = sample.split("\n", 2)
        yield pytest.param(name, sorted(filter(None, asked.split(", "))), body + "\n", id=name)


@pytest.fixture
def services():
    with Advisories() as services:
        yield services


@pytest.fixture
def advisories(home, services):
    return lambda *args: home.fg("advisories", "--osv-url", services.url, *args)


@pytest.fixture
def added(home, monkeypatch):
    """What would be sent for a shell line, or for a tool's reader and arguments."""
    monkeypatch.setattr(os, "environ", home.env)

    def added(call, args=None):
        action = Action("shell", Settings(""), cwd=str(home.workspace))
        action = call(action, args) if args else with_lines(action.but(text=call))
        wanted = [one.wanted for one in added_dependencies(action) if one.wanted]
        return [" ".join(one.package[1:]).strip() for one in wanted]

    return added


@pytest.mark.parametrize("name, asked, text", list(samples()))
def test_each_kind_of_file(home, services, advisories, name, asked, text):
    home.write(f"app/{name}", b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    result = advisories("--file", name, "--json")
    assert result.returncode == 0, result.stderr
    assert services.asked == asked
    assert bool(json.loads(result.stdout)["skipped"]) == ("own" in text)


LINES = {
    "echo a==1.0 >> requirements.txt": ["a 1.0"],
    "printf 'a\\nb\\n' | tee -a requirements.txt": ["a", "b"],
    "cd api && cat > requirements-dev.txt <<E\n-r ../requirements.txt\na\nE": ["a"],
    "echo old==2.0 > requirements.txt": ["old 2.0"],
    "echo a > new.txt && mv new.txt requirements.txt": ["a"],
    "sed -i 's/old==1.0/old==2.0/' requirements.txt": ["old 2.0"],
    "sed -i '$a a==1.0' requirements.txt": ["a 1.0"],
    """sed -i '/"dependencies"/a\\    "@a/b": "1.0.0",' package.json""": ["@a/b 1.0.0"],
    """sed -Ei 's/("dependencies": \\{)/\\1\\n"a": "^2",/' package.json""": ["a"],
    "git apply <<E\n--- a/requirements.txt\n+++ b/requirements.txt\n@@\n old==1.0\n+a\nE": ["a"],
    "echo old==1.0 > requirements.txt": [],
    "echo '# a' >> requirements.txt": [],
    "echo a >> notes.txt; cat requirements.txt": [],
    "sed 's/old/a/' requirements.txt": [],
    "sed -i s/1.0.0/1.0.0/ package.json": [],
    "pip freeze > requirements.txt": [],
    'echo \'{"dependencies": {"a": "1"}}\' > node_modules/x/package.json': [],
    f"echo 'index-url = \"{PRIVATE}\"' > uv.toml; echo own >> requirements.txt": [],
    f"echo '-i {PRIVATE}' >> requirements.txt; echo own >> requirements.txt": [],
}


def test_shell_lines(home, added):
    home.write("app/requirements.txt", "old==1.0\n")
    home.write("app/package.json", PACKAGE)
    home.write("app/api/main.py", "")
    assert {line: added(line) for line in LINES} == LINES


def test_edits_by_tools(home, added):
    home.write("app/package.json", PACKAGE.replace("\n", "\r\n"))

    def edit(old, new):
        return added(read_edit, {"path": "package.json", "old_string": old, "new_string": new})

    assert edit('"old": "1.0.0"', '"old": "1.0.0",\n"a": "2.0.0"') == ["a 2.0.0"]
    assert edit('{\n"old":  "1.0.0"', '{"old": "1.0.1"') == ["old 1.0.1"]
    assert edit('"version": "1.0.0"', '"version": "2.0.0"') == []
    assert edit('"old": "1.0.0"', "") == []
    hunk = ("@@", '   "dependencies": {', '+    "a": "^1",')
    assert added(read_patch, patch("*** Update File: package.json", *hunk)) == ["a"]

    home.write("app/package.json", PACKAGE.replace('"old": "1.0.0"', '"a": "1.0.0" "b": "2"'))
    assert edit('" "b"', '", "b"') == ["a 1.0.0", "b"]


def test_what_the_files_around_make_private_or_local(home, added):
    def write(path, content):
        return added(read_write, {"path": path, "content": content})

    home.write("app/package.json", '{"workspaces": ["packages/**"]}')
    home.write("app/pnpm-workspace.yaml", "packages:\n  - 'apps/*'  # all\n")
    home.write("app/packages/ui/kit/package.json", '{"name": "own-kit"}')
    home.write("app/apps/site/package.json", '{"name": "own-site"}')
    home.write("app/.yarnrc.yml", f"npmScopes:\n  own:\n    npmRegistryServer: {PRIVATE}\n")
    names = dict.fromkeys(["own-kit", "own-site", "@own/a", "@open/a"], "*")
    assert write("apps/web/package.json", json.dumps({"dependencies": names})) == ["@open/a"]

    assert write("requirements/base.txt", "a") == ["a"]
    home.write("app/requirements.txt", f"--extra-index-url {PRIVATE}\n-r requirements/base.txt\n")
    assert write("requirements/base.txt", "own") == []

    home.write("app/go.work", "use (\n\t./lib\n)\n")
    home.write("app/lib/go.mod", "module example.com/own/lib\n")
    home.write(".config/go/env", "GOPRIVATE=example.com/corp\n")
    lines = [f"require example.com/{name} v1.0.0\n" for name in ("own/lib", "corp/own", "a")]
    assert write("api/go.mod", "".join(lines)) == ["example.com/a 1.0.0"]

    home.write("app/composer.json", '{"require": {}}')
    manifest = {"require": {"a/b": "^1"}}
    assert write("composer.json", json.dumps(manifest)) == ["a/b"]
    manifest["repositories"] = [{"type": "composer", "url": PRIVATE}]
    assert write("composer.json", json.dumps(manifest)) == []


def test_through_the_hook(home, services):
    file = str(home.write("app/package.json", PACKAGE))
    evil = {"file_path": file, "content": PACKAGE.replace('"old"', '"evil-pkg": "1", "old"')}
    home.copy_hook().set(FG_OSV_URL=services.url)
    assert not denied(home.tool("Write", evil)) and not services.requests

    home.set(FG_ADVISORIES="osv")
    assert "advisory.malware" in home.tool("Write", evil)["user_message"]
    assert denied(home.shell("echo evil-pkg >> requirements.txt"))
    assert denied(home.shell("npm pkg set dependencies.debug=4.4.2"))
    assert not denied(home.shell("go mod edit -require=example.com/a@v1.0.0"))
    assert denied(home.shell(fake("echo {{github_pat}} >> requirements.txt")))
    change = {"oldText": '"old"', "newText": '"lodash": "4.17.20", "old"'}
    arguments = json.dumps({"path": file, "edits": [change]})
    reply = home.event("beforeMCPExecution", tool_name="edit_file", tool_input=arguments)
    assert not denied(reply) and "Command injection in lodash" in json.dumps(reply)
    assert services.asked == [
        "Go example.com/a 1.0.0",
        "PyPI evil-pkg",
        "npm debug 4.4.2",
        "npm evil-pkg",
        "npm lodash 4.17.20",
    ]


# ---- The command


def test_names_and_exit_codes(services, advisories):
    names = ("lodash@4.17.20", "a==1.0", "b", "gem:c:1.0", "d/e", "example.com/f@v1.0.0", "@g/h")
    result = advisories(*names)
    assert result.returncode == 0 and "fixed in 4.17.21" in result.stdout
    assert "8 packages: 0 with malware, 1 with warnings" in result.stdout
    assert ", ".join(services.asked) == (
        "Go example.com/f 1.0.0, Packagist d/e, PyPI a 1.0, PyPI b, RubyGems c 1.0, "
        "npm @g/h, npm b, npm lodash 4.17.20"
    )
    assert not services.libraries

    result = advisories("--ecosystem", "npm", "evil-pkg", "debug", "--json")
    report = json.loads(result.stdout)
    assert result.returncode == 1 and report["malware"] and report["complete"]
    assert [package["malware"] for package in report["packages"]] == [False, True]

    result = advisories("npm:demo-lib", "--wellworn", "--wellworn-url", services.url)
    assert result.returncode == 0 and "Timers leak" in result.stdout


def test_a_failed_look_up_is_no_clean_result(services, advisories):
    assert advisories("npm:evil-pkg").returncode == 1
    services.fault = lambda request: (503, {})
    result = advisories("npm:a")
    assert result.returncode == 3 and "Not checked: a (npm)" in result.stdout
    assert advisories("npm:a", "npm:evil-pkg").returncode == 1

    over = threading.Event()
    services.fault = lambda request: (over.wait(30), (200, {}))[1]
    result = advisories("npm:a", "--timeout", "1", "--json")
    over.set()
    assert result.returncode == 3 and not json.loads(result.stdout)["complete"]


def test_included_files_are_read_as_powershell_saves_them(home, services, advisories):
    home.write("app/requirements.txt", "-r more.txt\n")
    home.write("app/more.txt", "-r requirements.txt\r\nevil-pkg\r\n".encode("utf-16"))
    assert advisories("--file", "requirements.txt").returncode == 1


def test_bad_input_is_named_and_nothing_is_sent(home, services, advisories):
    home.write("app/package.json", '{"dependencies": {"a": "1",}}')
    home.write("app/Cargo.toml", '[dependencies]\na = "1\n')
    home.write("app/requirements.txt", "-r gone.txt\n")
    home.write("app/notes.txt", "a\n")
    home.write("app/constraints.txt", "-r .env\n")
    home.write("app/.env", fake("TOKEN={{github_pat}}\n"))
    mistakes = {
        (): "Name a package",
        ("./local",): "not a package's name",
        ("package.json",): "--file",
        ("--file", "package.json"): "line 1 column",
        ("--file", "Cargo.toml"): "line 2",
        ("--file", "requirements.txt"): "gone.txt",
        ("--file", "constraints.txt"): "credential file",
        ("--file", "notes.txt"): "such as package.json",
        ("--file", "go.mod"): "can be read",
        ("a", "--osv-url", "ftp://127.0.0.1"): "FG_OSV_URL must be",
    }
    for args, message in mistakes.items():
        result = advisories(*args)
        assert result.returncode == 2 and message in result.stderr, args
    token = fake("{{github_pat}}")
    assert token not in advisories(token).stdout and not services.requests
