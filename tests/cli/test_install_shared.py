"""A project's one copy, as its owner makes it and as a teammate with no fg-hooks meets it."""

import ast
import json
import os
import re
import shutil
from pathlib import Path

import pytest

from cursor_guardrail import PROJECT_COMMANDS
from fg_cli import shared_copy
from fg_hosts.catalogue import HOSTS
from fg_hosts.probes import Probe
from support.clients import drive, shell
from support.homes import PYTHON, ROOT, Home, fake, need
from support.installing import (
    assert_guards,
    first_release,
    git,
    parsed,
    said,
    text,
    tree,
    verdict,
)

THREE = ("cursor", "claude", "codex")
SHARED = ".fg/hooks"
RULES = ".cursor/rules/fg.mdc"
KEY = fake("{{stripe_key}}")
USERS_FILES = {
    ".gitignore": ".env\n",
    ".gitattributes": "*.py text\n",
    ".ignore": "build\n",
    ".cursor/rules/style.mdc": "Use tabs.\n",
    "src/app.py": "import os\n",
}
CHECK = """from cursor_guardrail import Finding
def check(action):
    return [Finding("team.publish", "No.")] if "npm publish" in action.text else []
"""


def commit(home, message):
    git(home, "add", "-A")
    git(home, "commit", "-qm", message)


def start(home):
    for name, content in USERS_FILES.items():
        home.write(f"app/{name}", content)
    git(home, "init", "-q", "-b", "main")
    commit(home, "Start")
    return home


def file_of(home, name):
    return Path(HOSTS[name].file("project", str(home.workspace)))


def asked(home, name, what, kind="shell"):
    return verdict(home, name, kind, what, file=file_of(home, name))


def raw_reply(home, name, event, payload):
    host = HOSTS[name]
    handler = next(it for it in host.handlers(parsed(file_of(home, name))) if it.event == event)
    return said(home.run(["/bin/sh", "-c", host.command(handler.body)], json.dumps(payload)))


def follow(home, message, verb, **options):
    """Type the command that a message names."""
    command = re.search(rf"`(python3 [^`]* {verb}\b[^`]*)`", message)[1]
    return home.run(["/bin/sh", "-c", command], **options)


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    home = start(Home(tmp_path_factory.mktemp("origin") / "home"))
    commit(home.install("--project", "--agent", ",".join(THREE)), "Guard")
    return home


@pytest.fixture
def mate(origin, tmp_path):
    home = Home(tmp_path / "a mate")
    git(home, "clone", "-q", origin.workspace, ".")
    home.write("app/.env", f"PORT=3000\nAPI_KEY={KEY}\n")
    assert not shutil.which("fg-hooks", path=home.env["PATH"])
    return home


# ---- What is in it


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))


def test_the_copy_has_all_that_its_imports_lead_to_and_no_more():
    source = ROOT / "hooks"
    every = {path.relative_to(source).as_posix() for path in source.rglob("*.py")}
    waiting = [name for name in every if name.startswith(shared_copy.STARTS)]
    needed = set()
    while waiting:
        if (name := waiting.pop()) in every - needed - {shared_copy.STATUS}:
            needed.add(name)
            waiting += [module.replace(".", "/") + ".py" for module in imported_by(source / name)]
    assert {name for name in shared_copy.bundle() if name.endswith(".py")} == needed
    assert not needed & {"fg_cli/install.py", "fg_proxy/ingress.py", "fg_hosts/chats.py"}
    # No import shows what these load, so STARTS must name it.
    by_name = {name for name in needed if re.search(r"import(__|_module)\(", text(source / name))}
    assert by_name == {
        "cursor_guardrail.py",
        "fg_advisories/manifests.py",
        "fg_cli/main.py",
        "fg_hosts/catalogue.py",
        "fg_hosts/starts.py",
        "fg_workspace/readers.py",
    }


def test_git_and_ripgrep_pass_over_it_and_the_users_files_are_untouched(origin):
    changes = [
        line.split("\t") for line in git(origin, "show", "--numstat", "--format=").splitlines()
    ]
    assert not {name for _, _, name in changes} & set(USERS_FILES)
    assert {added for added, _, name in changes if name.startswith(SHARED)} == {"-"}
    assert sum(int(added) for added, _, _ in changes if added != "-") < 1000
    marks = git(origin, "check-attr", "-a", f"{SHARED}/fg_shell/parse.py")
    assert "linguist-vendored: set" in marks and "linguist-generated: set" in marks
    for search in ([need("rg"), "--hidden", "-l"], ["git", "grep", "-Il"]):
        found = said(origin.run([*search, "import os", "."]))
        assert "src/app.py" in found and SHARED not in found
    assert git(origin, "status", "--porcelain") == ""


def test_the_guard_finds_no_secret_in_its_own_copy(origin):
    said(origin.fg("scan", "."))


def test_cursors_rule_is_the_briefing_and_displaces_nothing(mate):
    rule = mate.workspace / RULES
    written = text(rule)
    assert "alwaysApply: true" in written and "fg guards this session" in written
    assert "PORT=3000" in said(follow(mate, written.replace("FILE", ".env"), "view"))
    rule.write_text(mine := "---\nalwaysApply: true\n---\nOur foreground jobs.\n")
    assert "is not fg's" in said(mate.fg("install", "--project"), 1)
    said(mate.fg("uninstall", "--project"))
    assert text(rule) == mine


# ---- A teammate


def test_each_host_has_its_own_settings_exceptions_and_checks(mate):
    mate.set(mate.workspace / ".codex/hooks/config.env", FG_DISABLE="credential")
    mate.write("app/.claude/hooks/fg_checks/no_publish.py", CHECK)
    rows = {"version": 2, "exceptions": [{"rule": "credential.read", "path": ".env"}]}
    mate.write("app/.cursor/hooks/fg_exceptions.json", json.dumps(rows))
    assert [asked(mate, name, "cat .env").verdict for name in THREE] == ["pass", "deny", "pass"]
    assert [asked(mate, name, "npm publish").verdict for name in THREE] == ["pass", "deny", "pass"]


@pytest.mark.parametrize("name", ["cursor", "claude"])
def test_a_teammate_can_follow_every_piece_of_advice(mate, name):
    inner = mate.workspace / "src"
    denial = asked(mate, name, "terraform destroy").text
    line = re.search(r"`(python3 [^`]* allow \w+)`", denial)[1]
    assert "(guard.command)" in asked(mate, name, line).text
    assert "Allowed once" in said(follow(mate, denial, "allow", cwd=inner))
    assert asked(mate, name, "terraform destroy").verdict == "pass"

    cli = line.partition(" allow ")[0]
    view = said(mate.run(["/bin/sh", "-c", f"{cli} view ../.env"], cwd=inner))
    assert "PORT=3000" in view and KEY not in view
    assert asked(mate, name, f"{cli} view .env").verdict == "pass"
    output = said(mate.run(["/bin/sh", "-c", f"{cli} run -- echo {KEY}"]))
    assert output == "[API_KEY_1]\n"

    work = mate.write("app/notes.txt", "a week's work\n")
    event = HOSTS[name].probe(Probe("shell", "chat-1", str(mate.workspace), "rm notes.txt"))
    notice = str(json.loads(raw_reply(mate, name, event.name, event.payload)))
    work.write_text("something else\n")
    restored = said(follow(mate, notice.replace("\\'", "'"), "undo", cwd=inner))
    assert text(work) == "a week's work\n" and f"`{cli} undo " in restored

    start_event = {"cursor": "sessionStart", "claude": "SessionStart"}[name]
    payload = {**event.payload, "hook_event_name": start_event}
    briefing = raw_reply(mate, name, start_event, payload)
    assert f"`{cli} view FILE`" in briefing and "`fg-hooks" not in briefing
    assert git(mate, "status", "--porcelain") == "?? notes.txt\n"


def test_a_dump_is_denied_with_a_run_that_passes(mate):
    denial = asked(mate, "cursor", "docker inspect web").text
    prefix = re.search("`(python3 [^`]* run --)`", denial)[1]
    assert asked(mate, "cursor", f"{prefix} docker inspect web").verdict == "pass"
    assert asked(mate, "cursor", f"{prefix} git push --force origin main").verdict == "deny"


def test_the_projects_command_line_says_what_it_lacks(mate):
    cli = [PYTHON, f"{SHARED}/fg"]
    for command in PROJECT_COMMANDS:
        assert "xamples:" in said(mate.run([*cli, command, "--help"]))
    assert "need all of fg" in said(mate.run([*cli, "doctor"]), 2)
    said(mate.run([*cli, "allow", "credential.read", "--path", ".env", "--project"]))
    assert asked(mate, "claude", "cat .env").verdict == "pass"
    mate.set(mate.workspace / ".claude/hooks/config.env", FG_AUDIT="perhaps")
    assert "says how to get fg-hooks" in asked(mate, "claude", "ls").text


def test_whoever_has_fg_hooks_is_told_to_use_that(origin):
    assert "`fg-hooks allow " in asked(origin, "claude", "terraform destroy").text


CHANGES = [
    "rm -rf .fg",
    "mv .fg/hooks elsewhere",
    "git rm -r .fg",
    "echo pass > .fg/hooks/fg",
    "rm .fg/hooks/.gitattributes",
    "sed -i s/a/b/ .fg/hooks/fg_shell/parse.py",
    "touch .fg/hooks/json.py",
    "echo pass > .codex/hooks/cursor_guardrail.py",
    f"echo more >> {RULES}",
    "rm -r .cursor/rules",
    "py -3 .fg/hooks/fg allow 12345678",
    "cd .fg/hooks && python3 -I fg allow 12345678",
]
TWINS = ["cat .fg/hooks/fg", "echo more >> .cursor/rules/style.mdc", "mkdir -p src/fg/hooks"]


@pytest.mark.parametrize("scope", ["project", "user"])
def test_the_agent_can_change_none_of_it(mate, scope):
    file = file_of(mate, "cursor") if scope == "project" else mate.install().hooks_json
    replies = {line: verdict(mate, "cursor", "shell", line, file) for line in CHANGES + TWINS}
    assert [line for line in CHANGES if "(guard." not in replies[line].text] == []
    assert [line for line in TWINS if replies[line].verdict != "pass"] == []


@pytest.mark.parametrize("name", ["cursor", "claude"])
@pytest.mark.parametrize("lost", ["", "cursor_guardrail.py", "fg_checks", "fg_shell/parse.py"])
def test_damage_blocks_and_git_mends_it(mate, name, lost):
    said(mate.run(["rm", "-r", f"{SHARED}/{lost}"]))
    reply = asked(mate, name, "cat .env | sort")
    assert reply.verdict == "deny" or reply.text.startswith("exit code 2")  # which blocks too
    assert re.search(r"\(setup\..* from git", reply.text)
    assert "Missing from" in said(mate.fg("doctor", "--agent", name), 1)
    git(mate, "checkout", "-q", "--", ".fg")
    assert_guards(mate, name, file=file_of(mate, name))


def test_the_real_claude_code_follows_the_advice_and_its_search_skips_the_copy(mate):
    calls = [
        ("Grep", {"pattern": "import os"}),
        shell("claude", f"python3 {SHARED}/fg view .env"),
        shell("claude", "cat .env"),
    ]
    run = drive(mate, "claude", calls=calls)
    found, view, denial = run.results
    assert "src/app.py" in found and SHARED not in found
    assert "PORT=3000" in view and f"{SHARED}/fg' allow " in denial and KEY not in run.received


# ---- Upgrade and uninstall


def with_whole_copies(home):
    """Each host's folder holds all of this release, as a user's install does."""
    home.install("--project", "--agent", ",".join(THREE)).install()
    shutil.rmtree(home.workspace / ".fg")
    for name in THREE:
        folder = home.workspace / f".{name}/hooks"
        receipt = parsed(folder / "fg_install.receipt")
        shutil.copytree(home.hooks, folder, dirs_exist_ok=True)
        receipt["laid"] = parsed(home.hooks / "fg_install.receipt")["laid"]
        home.write(folder / "fg_install.receipt", json.dumps(receipt))


def with_the_first_release(home):
    old = first_release(home.path.parent / "old")
    flags = ["--local", "--project", "--agent", ",".join(THREE)]
    said(home.run([PYTHON, old / "fg", "install", *flags]))


@pytest.mark.parametrize("earlier", [with_the_first_release, with_whole_copies])
def test_an_upgrade_removes_the_old_copies_and_nothing_else(home, origin, earlier):
    earlier(start(home))
    mine = {".claude/hooks/fg_checks/no_publish.py": CHECK, ".codex/hooks/lint.sh": "true\n"}
    for name, content in mine.items():
        home.write(f"app/{name}", content)
    commit(home, "Guard")
    git(home, "branch", "before")
    loaded = {name: shutil.copy(file_of(home, name), home.path / name) for name in THREE}
    said(home.fg("install", "--project", "--agent", "cursor"))
    commit(home, "Upgrade")
    expected = {*git(origin, "ls-files").split(), *mine}
    assert set(git(home, "ls-files").split()) == expected
    assert not list(home.workspace.glob(".c*/hooks/fg_[!c]*/*"))
    assert "(team.publish)" in asked(home, "claude", "npm publish").text
    said(home.fg("doctor", "--project", "--agent", "cursor,claude"))
    # An open session is guarded on both sides of the upgrade.
    for name in THREE:
        assert_guards(home, name, file=Path(loaded[name]))
        shutil.copy(file_of(home, name), loaded[name])
    git(home, "checkout", "-q", "before")
    for name in THREE:
        assert_guards(home, name, file=Path(loaded[name]))


def test_an_upgrade_that_fails_leaves_the_old_copies_as_they_were(home):
    with_the_first_release(home)
    before = tree(home.workspace)
    home.program("python3", "exit 49")
    assert "nothing was changed" in said(home.fg("install", "--project"), 1)
    assert tree(home.workspace) == before and not (home.workspace / ".fg").exists()


def test_the_copy_stays_until_the_last_host_goes(mate):
    shared = tree(mate.workspace / SHARED)
    said(mate.fg("uninstall", "--project", "--agent", "cursor,codex"))
    assert "Would remove the copy" in said(mate.fg("uninstall", "--project", "--dry-run"))
    assert tree(mate.workspace / SHARED) == shared and not (mate.workspace / RULES).exists()
    assert_guards(mate, "claude", file=file_of(mate, "claude"))
    said(mate.fg("uninstall", "--project", "--agent", "claude"))
    left = {name for name in tree(mate.workspace) if not name.startswith(".git/")}
    assert left == {*USERS_FILES, ".env", *(f".{name}/hooks/config.env" for name in THREE)}
    assert not os.path.exists(mate.workspace / ".fg")
