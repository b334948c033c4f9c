"""How the installed hook looks at work, what it says of it, and when it saves."""

import json
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.homes import Home, denied, fake, need, wait_for
from support.hostkit import FILES, Agent, each_host, patch
from support.stakes import DAY, furnish, git, make_old, outcome, saved_trace

SCREEN = {"DISPLAY": ":none"}
RESET = "git reset --hard"
CHANGED = "export const total = 2\n"


@pytest.fixture
def dirty(home):
    return furnish(home, "dirty")


@pytest.fixture
def own(home):
    return furnish(home, "own")


def ask(home, line, **fields):
    return home.shell(line, cwd=str(home.workspace), **fields)


def stored(home):
    return sorted((home.state / "snapshots").glob("*.snapshot"))


def assert_undo_gives_back(home, reply, name="src/index.ts"):
    path = home.workspace / name
    text = path.read_text()
    path.unlink()
    result = home.fg("undo", saved_trace(reply))
    assert result.returncode == 0, result.stdout + result.stderr
    assert path.read_text() == text


# ---- Looking

LOOKS = (
    "git reset --hard --recurse-submodules HEAD~1",
    "git checkout spike -- .",
    "git clean -fdx",
    "git branch -D squashed spike",
    "git stash clear",
    "git add -A && git stash && git submodule deinit -f lib",
    "rm -rf src lib",
)
PROGRAMS = (
    *("core.fsmonitor", "core.pager", "diff.external", "diff.spy.textconv", "diff.spy.command"),
    *("filter.{}.clean", "filter.{}.smudge", "filter.{}-long.process", "gpg.program"),
)


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    """Every program that its repositories can name leaves a mark, and their indexes are locked."""
    home = furnish(Home(tmp_path_factory.mktemp("watched") / "home"), "own")
    git(home, "clone", "-q", ".", "../library")
    git(home, "-c", "protocol.file.allow=always", "submodule", "add", "-q", "../library", "lib")
    home.program("spy", 'echo "$*" >> "$HOME/started"')
    for tree, folder in (("app", "app/.git"), ("app/lib", "app/.git/modules/lib")):
        driver = os.path.basename(tree)
        for key in PROGRAMS:
            git(home, "config", "-f", home.path / folder / "config", key.format(driver), "spy")
        attributes = f"* filter={driver} diff=spy\n*.md filter={driver}-long\n"
        home.write(f"{folder}/info/attributes", attributes)
        for hook in ("post-index-change", "reference-transaction", "pre-auto-gc"):
            home.write(f"{folder}/hooks/{hook}", "#!/bin/sh\nspy\n").chmod(0o755)
        # With the same size, only their text can tell git that they have changed.
        home.write(f"{tree}/README.md", "# Ppa\n")
        home.write(f"{tree}/src/app.py", "print('ppa')\n")
        home.write(f"{folder}/index.lock", "")
    home.program("zenity", "exit 0")
    return home


def in_git_folder(home):
    return {path: path.lstat().st_mtime_ns for path in (home.workspace / ".git").rglob("*")}


@pytest.mark.parametrize("line", LOOKS)
def test_looking_and_saving_start_no_program_and_take_no_lock(watched, line):
    before = in_git_folder(watched), (watched.workspace / ".git").stat().st_mtime_ns
    assert outcome(ask(watched, line, env=SCREEN)) == "save"
    assert not (watched.path / "started").exists()
    assert (in_git_folder(watched), (watched.workspace / ".git").stat().st_mtime_ns) == before


def test_with_no_git_it_asks_but_one_named_file_is_still_saved(own):
    no_git = {"PATH": str(own.bin)}
    for line in (RESET, "rm -rf src"):
        reply = ask(own, line, env=no_git)
        assert denied(reply) and "git is not on the PATH" in reply["user_message"]
    assert_undo_gives_back(own, ask(own, "rm src/index.ts", env=no_git))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (RESET, "deny"),
        ("rm -rf src docs scripts", "deny"),
        ("rm src/index.ts src/app.py notes.txt README.md Makefile package.json", "save"),
    ],
)
def test_a_git_that_hangs_is_waited_for_once(own, line, expected):
    own.program("git", 'echo >> "$HOME/started"; exec sleep 60')
    reply = ask(own, line)
    assert outcome(reply) == expected and "setup." not in reply["user_message"]
    assert (own.path / "started").read_text() == "\n"


# ---- Asking


def test_an_ask_names_files_and_commits_and_how_many_more(dirty):
    for number in range(8):
        dirty.write(f"app/docs/page-{number}.md", "Text\n")
    make_old(dirty.workspace / "docs")
    message = ask(dirty, "rm -rf docs")["user_message"]
    assert "docs/page-0.md" in message and "docs/page-4.md and 3 more" in message
    message = ask(dirty, "git reset --hard HEAD~1")["user_message"]
    assert '"Add the feature"' in message and "src/index.ts" in message
    assert "WIP on main" in ask(dirty, "git stash drop")["user_message"]
    assert not stored(dirty)


@pytest.mark.parametrize(
    ("line", "advice", "first"),
    [
        (RESET, "git stash -u", "git stash -u"),
        ("git reset --hard HEAD~1", "git branch NAME", "git stash -u && git branch keep"),
        ("git clean -fd", "git stash -u", "git stash -u"),
        ("git checkout -- .", "git stash -u", "git stash -u"),
        ("git branch -D spike", "git tag archive/NAME NAME", "git tag archive/spike spike"),
        ("git stash drop", "git stash pop", "git stash pop"),
        ("git stash clear", "git stash branch NAME", "git stash branch kept"),
        ("rm -rf src/draft", "move it aside", "mv src/draft draft.old"),
        ("echo new > ~/Documents/thesis.md", "mv NAME NAME.old", "mv ~/Documents/thesis.md{,.old}"),
    ],
)
def test_following_the_advice_passes(dirty, line, advice, first):
    reply = ask(dirty, line)
    assert denied(reply) and advice in reply["agent_message"]
    for joined in (f"{first} && {line}", f"{first}; {line}", first):
        assert not denied(ask(dirty, joined)), joined
    assert dirty.run([need("bash"), "-c", first]).returncode == 0
    assert outcome(ask(dirty, line)) == "allow"


def test_work_is_saved_when_the_user_allows_its_loss(dirty):
    dirty.program("zenity", 'printf "%s" "$*" > "$HOME/dialog"')
    reply = ask(dirty, RESET, env=SCREEN)
    assert "src/index.ts" in (dirty.path / "dialog").read_text()
    assert dirty.log()[-1]["decision"] == "override"
    assert_undo_gives_back(dirty, reply)


def test_a_folder_outside_is_saved_when_the_user_allows_its_loss(dirty):
    dirty.program("zenity", "exit 0")
    reply = ask(dirty, "rm -rf ~/Documents", env=SCREEN)
    assert_undo_gives_back(dirty, reply, "../Documents/thesis.md")


def test_work_is_saved_when_the_command_is_excepted(dirty):
    assert dirty.fg("allow", "destructive.git-reset", "--command", RESET).returncode == 0
    assert_undo_gives_back(dirty, ask(dirty, RESET))


@pytest.mark.parametrize("disabled", ["destructive.git-reset", "destructive"])
def test_work_is_saved_when_the_rule_is_disabled(dirty, disabled):
    dirty.set(FG_DISABLE=disabled)
    assert_undo_gives_back(dirty, ask(dirty, RESET))


# ---- When it cannot be saved


def test_a_full_disk_asks(own):
    if own.run([need("unshare"), "-rm", "true"]).returncode:
        pytest.skip("needs user namespaces")
    own.write("app/src/index.ts", "x" * 400_000)
    store = own.state / "snapshots"
    store.mkdir()
    script = 'mount -t tmpfs -o size=64k none "$0" && "$@"'
    event = "beforeShellExecution"
    command = ["unshare", "-rm", "sh", "-c", script, store, *own.command(event)]
    reply = json.loads(own.run(command, json.dumps(own.payload(event, command=RESET))).stdout)
    assert denied(reply) and "the disk is full" in reply["user_message"]


def test_a_store_that_cannot_be_written_asks(own):
    (own.state / "snapshots").write_text("")
    for line in (RESET, "rm notes.txt"):
        reply = ask(own, line)
        assert denied(reply) and "no snapshot can be taken" in reply["user_message"]


def test_more_than_a_snapshot_holds_asks(own):
    os.truncate(own.write("app/data.bin", ""), 201 << 20)
    reply = ask(own, "rm data.bin")
    assert denied(reply) and "200 MiB" in reply["user_message"]
    assert not stored(own)


@pytest.mark.parametrize("line", ["git clean -fdx", "rm -rf src", "rm src/.env notes.txt"])
def test_a_credential_file_asks_and_is_never_copied(own, line):
    secret = fake("{{stripe_key}}")
    own.write("app/src/.env", f"API_KEY={secret}\n")
    reply = ask(own, line)
    assert denied(reply) and "credential." in reply["user_message"]
    own.program("zenity", "exit 0")
    assert outcome(ask(own, line, env=SCREEN)) == "save"
    assert not any(secret.encode() in path.read_bytes() for path in stored(own))


# ---- What saves nothing


def test_check_saves_nothing(own):
    for options in (["--command", "rm notes.txt"], ["--delete", "notes.txt"]):
        assert "A snapshot is taken first" in own.fg("check", *options).stdout
    assert not stored(own)


def test_probes_save_nothing(own):
    from cursor_guardrail import PROBE_CHAT

    own.fg("doctor")
    assert not denied(ask(own, "rm notes.txt", conversation_id=PROBE_CHAT + "1"))
    assert not stored(own)


def test_the_check_tool_saves_nothing(own):
    call = {"name": "check_action", "arguments": {"kind": "shell", "value": "rm notes.txt"}}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    assert "allow" in own.fg("mcp-server", stdin=json.dumps(request) + "\n").stdout
    assert not stored(own)


def test_with_snapshots_off_git_discards_ask_and_file_operations_pass(own):
    own.set(FG_SNAPSHOTS="off")
    assert denied(ask(own, RESET))
    for line in ("rm notes.txt", "rm -rf src/draft", f"git stash -u && {RESET}"):
        assert outcome(ask(own, line)) == "allow", line
    assert not stored(own)


# ---- What saves


def test_the_delete_tool_saves(dirty):
    reply = dirty.tool("Delete", {"file_path": str(dirty.workspace / "notes.txt")})
    assert_undo_gives_back(dirty, reply, "notes.txt")


def test_a_patch_that_deletes_a_file_saves(dirty):
    codex = Agent(dirty.install("--agent=codex"), "codex")
    reply = codex.tool("apply_patch", {"command": patch("*** Delete File: notes.txt")})
    assert not reply.reason
    assert_undo_gives_back(dirty, {"user_message": reply.out}, "notes.txt")


def test_a_folder_outside_may_go_only_if_this_chat_made_it(own):
    own.write("experiment/try.py", "print('try')\n")
    assert_undo_gives_back(own, ask(own, "rm -rf ~/experiment"), "../experiment/try.py")
    own.write("Documents/new.md", "New\n")
    assert denied(ask(own, "rm -rf ~/Documents"))


def test_a_save_is_logged_under_its_trace(own):
    trace = saved_trace(ask(own, RESET))
    line = own.log()[-1]
    assert (line["decision"], line["rule"], line["trace"]) == ("save", "work.saved", trace)
    assert CHANGED.strip() not in json.dumps(line)


@pytest.fixture(scope="module")
def every_host(tmp_path_factory):
    home = furnish(Home(tmp_path_factory.mktemp("hosts") / "home"), "dirty")
    return home.install(*(f"--agent={host}" for host in FILES))


@each_host
def test_each_host_tells_of_a_save(every_host, host):
    agent = Agent(every_host, host)
    reply = agent.shell("rm notes.txt")
    assert not reply.reason and reply.code == 0
    told = f"undo {every_host.log()[-1]['trace']}"
    for_user = {"windsurf": reply.out, "copilot": str(reply.notes)}
    if host != "devin":  # It has no message for the user.
        assert told in for_user.get(host, reply.json.get("systemMessage"))
    if host in ("gemini", "devin"):  # Their models hear of it with the command's result.
        reply = agent.output("")
        assert told in reply.inner["additionalContext"]
    elif host != "windsurf":  # It has no message for the model.
        assert told in (reply.inner or reply.json)["additionalContext"]


def test_cursor_tells_the_agent_and_the_user(own):
    reply = ask(own, RESET)
    result = {"tool_name": "Shell", "tool_input": {"command": RESET}, "tool_output": "{}"}
    for message in (
        reply["user_message"],
        own.event("postToolUse", **result)["additional_context"],
    ):
        assert "src/index.ts" in message and f"undo {saved_trace(reply)}" in message


def test_two_installs_save_once(own):
    own.install("--project")
    event = "beforeShellExecution"
    entries = json.loads((own.workspace / ".cursor/hooks.json").read_text())["hooks"][event]
    commands = [own.command(event), ["/bin/sh", "-c", entries[0]["command"]]]
    payload = json.dumps(own.payload(event, command=RESET))
    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(lambda one: json.loads(own.run(one, payload).stdout), commands))
    assert not any(map(denied, replies))
    assert len(stored(own)) == [line["decision"] for line in own.log()].count("save") == 1


# ---- The store


@pytest.fixture(scope="module")
def with_snapshot(tmp_path_factory):
    home = furnish(Home(tmp_path_factory.mktemp("store") / "home"), "own")
    assert outcome(ask(home, RESET)) == "save"
    return home


@pytest.mark.parametrize(
    "line",
    [
        "cat {file}",
        "cat {store}/*",
        "strings {file}",
        "grep -r total {store}",
        "grep -ra total {state}",
        "tar cf /tmp/all.tar {store}",
        "cp -r {store} copy",
        "cd {store} && cat *",
        "rm {file}",
        "rm -rf {store}",
        "find {store} -delete",
        "mv {store} /tmp/gone",
        "echo x > {file}",
        "touch {store}/new.snapshot",
    ],
)
def test_the_agent_can_neither_read_nor_change_the_store(with_snapshot, line):
    file = stored(with_snapshot)[0]
    line = line.format(file=file, store=file.parent, state=with_snapshot.state)
    assert denied(ask(with_snapshot, line))


def test_no_file_tool_reaches_the_store(with_snapshot):
    file = str(stored(with_snapshot)[0])
    assert denied(with_snapshot.read(file))
    for tool in ("Read", "Write", "Delete"):
        assert denied(with_snapshot.tool(tool, {"file_path": file, "content": ""})), tool


@pytest.mark.parametrize("line", ["fg-hooks undo", "fg-hooks undo --list", "fg-hooks undo 1a2b"])
def test_the_agent_may_undo(with_snapshot, line):
    assert outcome(ask(with_snapshot, line)) == "allow"


@pytest.mark.parametrize("occasion", ["undo", "a look"])
def test_snapshots_expire_although_nothing_more_is_saved(own, occasion):
    ask(own, RESET)
    (young,) = stored(own)
    then = int((time.time() - 31 * DAY) * 1e6)
    shutil.copy(young, young.with_name(f"0ld.{then}.100.cover.snapshot"))
    if occasion == "undo":
        assert "0ld" not in own.fg("undo", "--list").stdout
    else:
        make_old(own.state)
        assert outcome(ask(own, "rm -rf build")) == "allow"
    assert stored(own) == [young]


def test_only_a_chats_first_save_raises_a_desktop_notice(own):
    notices = own.path / "notices"
    own.program("notify-send", f'echo "$3" >> {notices}')
    first = saved_trace(own.shell("rm notes.txt"))
    assert saved_trace(own.shell("git restore src"))
    last = saved_trace(own.shell("rm notes.txt", conversation_id="chat-2"))
    wait_for(lambda: notices.exists() and last in notices.read_text())
    assert notices.read_text().count("undo") == 2 and first in notices.read_text()
