"""Bad input and broken state end in a valid reply."""

import copy
import functools
import json
import os
import random
import resource
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.homes import PYTHON, cases, denied, fake

ALLOW = {"permission": "allow"}
SHELL = '{"hook_event_name": "beforeShellExecution", "command": "ls"}'


def limit(kind, size):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (size, size))}


@pytest.mark.parametrize(
    "data",
    [
        "",
        " \n",
        SHELL[:-9],
        "[]",
        "null",
        "{}",
        '{"hook_event_name": 3}',
        b"\xff\xfe{\0",
        "[" * 200_000,
        SHELL * 2,
    ],
    ids=lambda data: ascii(data[:12]),
)
def test_an_unknowable_event_is_denied_in_both_forms(guarded, data):
    reply = guarded.send(data)
    assert (reply["continue"], reply["permission"]) == (False, "deny")
    assert reply["user_message"].startswith(
        ("Blocked by fg (setup.input)", "Blocked by fg (limit.size)")
    )
    assert [line["decision"] for line in guarded.log()] == ["deny"]


@pytest.mark.parametrize("marks", [1, 2])
def test_byte_order_marks_hide_nothing(guarded, marks):
    event = fake('{"hook_event_name":"beforeSubmitPrompt","prompt":"{{aws_key}}"}')
    assert "secret.prompt" in guarded.send(("\ufeff" * marks + event).encode())["user_message"]


def test_a_legacy_code_page_and_no_workspace(guarded):
    env = {"PYTHONIOENCODING": "cp1252", "LANG": "C"}
    event = json.dumps(
        guarded.payload(
            "beforeSubmitPrompt", prompt=fake("clé 秘密 {{aws_key}}"), workspace_roots=[]
        ),
        ensure_ascii=False,
    )
    assert guarded.send(event, env=env)["user_message"].endswith("clé 秘密 [AWS_ACCESS_KEY_1]")
    assert "secret.prompt" in guarded.send(event.encode("cp1252", "replace"))["user_message"]


@pytest.mark.parametrize(
    ("event", "fields"),
    [
        ("beforeShellExecution", {"command": ["cat", ".env"]}),
        ("beforeShellExecution", {}),
        ("beforeReadFile", {"file_path": None}),
        ("preToolUse", {"tool_name": "Write", "tool_input": 3}),
        ("beforeSubmitPrompt", {"prompt": "hi", "attachments": ".env"}),
    ],
)
def test_a_wrongly_typed_gate_is_denied(guarded, event, fields):
    assert "(setup.input)" in guarded.event(event, **fields)["user_message"]


def under_a_memory_cap(home, event, **fields):
    data = json.dumps(home.payload(event, **fields))
    reply = home.send(data, **limit(resource.RLIMIT_AS, 700 << 20))
    return reply.get("user_message", "passed")


def test_limits_are_named_under_a_memory_cap(guarded):
    message = functools.partial(under_a_memory_cap, guarded)
    nested = json.loads("[" * 70 + "]" * 70)
    assert "32 MiB" in message("beforeReadFile", file_path="a", content="x" * (40 << 20))
    assert message("beforeReadFile", file_path="a", content="x = 1\n" * (4 << 20)) == "passed"
    assert "1 MiB" in message("beforeShellExecution", command="x" * (1 << 20) + "x")
    assert "64 levels" in message("preToolUse", tool_name="MCP:t", tool_input={"a": nested})


def test_a_limit_does_not_turn_a_firm_denial_into_a_question(guarded):
    guarded.program("zenity", "exit 0")
    env = {"DISPLAY": ":none"}
    padding = " " * (1 << 20)
    assert guarded.shell(f"ls{padding}.", env=env) == ALLOW
    assert denied(guarded.shell(fake("echo {{github_pat}}") + padding, env=env))


@pytest.mark.parametrize(("data", "expected"), [(SHELL, "allow"), ("", "deny")])
def test_input_that_is_never_closed_still_gets_an_answer(guarded, data, expected):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        guarded.command("beforeShellExecution"), env=guarded.env, **pipes
    ) as hook:
        hook.stdin.write(data)
        hook.stdin.flush()
        assert hook.wait(60) == 0
        assert json.load(hook.stdout)["permission"] == expected


def test_a_check_that_hangs_is_denied_at_the_deadline(guarded):
    guarded.set(FIRERAVEN_REQUEST_TIMEOUT_SEC=0.1, FG_OVERRIDE_TIMEOUT_SEC=0)
    guarded.write(
        ".cursor/hooks/fg_checks/slow.py", "import time\ndef check(action):\n    time.sleep(999)"
    )
    assert "(setup.deadline)" in guarded.shell("ls")["user_message"]


def test_a_deleted_hook_blocks_with_the_fix(guarded):
    (guarded.hooks / "cursor_guardrail.py").unlink()
    reply = guarded.shell("ls")
    assert denied(reply)
    assert "fg-hooks install" in reply["user_message"]
    assert guarded.run(["fg-hooks", "install"]).returncode == 0
    assert guarded.shell("ls") == ALLOW


ODD_VALUES = [None, 0, -1.5, True, "", "\0", "\ud800", "~", "/" * 5000, [], [None], {}, {"a": []}]


def mutated(payload, rng):
    """A copy with odd values in three of its fields, or of its tool's."""
    payload = copy.deepcopy(payload)
    target = payload
    if isinstance(payload.get("tool_input"), dict) and rng.random() < 0.5:
        target = payload["tool_input"]
    for key in rng.sample(sorted(set(target) - {"hook_event_name"}), min(3, len(target) - 1)):
        target[key] = rng.choice(ODD_VALUES)
    return payload


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("case", cases("cursor-payloads.jsonl"), ids=lambda case: case["name"])
def test_a_mutated_payload_never_crashes_the_hook(guarded_once, case, seed):
    payload = mutated(case["payload"], random.Random(f"{case['name']} {seed}"))
    reply = guarded_once.send(json.dumps(payload))
    assert "setup.crash" not in str(reply), payload
    assert "setup.check" not in str(reply), payload
    assert None not in reply.values()


def test_fifty_hooks_at_once_lose_no_log_line(connected):
    paths = [path for number in range(25) for path in (f"{number}.txt", f"{number}/.env")]
    with ThreadPoolExecutor(50) as pool:
        replies = list(pool.map(connected.read, paths))
    assert list(map(denied, replies)) == [False, True] * 25
    assert len({line["trace"] for line in connected.log()}) == 50


def overwrite(path):
    path.write_bytes(b"\xff{broken")


def to_fifo(path):
    path.unlink()
    os.mkfifo(path)


def to_full_device(path):
    path.unlink()
    path.symlink_to("/dev/full")


def to_folder(path):
    path.unlink()
    path.mkdir()


@pytest.mark.parametrize("damage", [overwrite, to_fifo, to_full_device, to_folder])
def test_damaged_state_changes_no_verdict(connected, fireguard, damage):
    connected.shell("ls")
    for path in [path for path in connected.state.rglob("*") if path.is_file()]:
        damage(path)
    assert connected.shell("ls") == ALLOW
    fireguard.verdict = {"is_safe": False}
    assert connected.shell("pwd")["user_message"].startswith("Blocked by Fireraven FireGuard.\n")
    assert connected.fg("log").returncode == 0


def test_state_that_cannot_be_made_or_grown_changes_no_verdict(connected):
    assert connected.send(SHELL, **limit(resource.RLIMIT_FSIZE, 0)) == ALLOW
    assert connected.send(SHELL.replace("ls", "pwd"), **limit(resource.RLIMIT_FSIZE, 10)) == ALLOW
    shutil.rmtree(connected.state)
    connected.state.write_text("a file where the folder should be")
    assert connected.shell("ls") == ALLOW
    assert denied(connected.read(".env"))


def test_a_fifo_in_the_workspace_is_not_waited_on(guarded):
    os.mkfifo(guarded.workspace / "server.pem")
    assert guarded.tool("Read", {"file_path": "server.pem"}) == ALLOW
    assert guarded.tool("Grep", {"pattern": "nothing"}) == ALLOW


def test_old_state_is_pruned(guarded):
    guarded.shell("ls")
    old = list((guarded.state / "records").iterdir())
    for path in (*old, guarded.state / "pruned"):
        os.utime(path, (time.time() - 3 * 86400,) * 2)
    guarded.shell("pwd")
    assert old
    assert not any(path.exists() for path in old)


@pytest.mark.parametrize(
    "fault", ["shell.py", "search.py", "../fg_shell/walk.py", "", "../fg_install.receipt"]
)
def test_an_install_that_lost_a_part_says_so_and_is_mended(guarded, fault):
    path = guarded.hooks / "fg_checks" / fault
    if path.is_dir():
        shutil.rmtree(path)
    elif path.suffix == ".py":
        path.unlink()
    else:
        path.write_text("{")
    message = guarded.shell("cat .env")["user_message"]
    assert "setup.damaged" in message and "`fg-hooks install`" in message
    assert guarded.run(["fg-hooks", "install"]).returncode == 0
    assert "credential.read" in guarded.shell("cat .env")["user_message"]


@pytest.mark.parametrize(
    ("name", "stopped"),
    [
        ("fg_rules/loss.py", True),
        ("fg_new.py", True),
        ("cursor_guardrail/__init__.py", True),
        ("json.py", True),
        ("format.py", False),
        ("json.sh", False),
    ],
)
def test_nothing_may_be_put_beside_the_hook_that_it_would_load(guarded, name, stopped):
    reply = guarded.tool("Write", {"file_path": str(guarded.hooks / name), "content": ""})
    assert denied(reply) == stopped


HASHES = """import _blake2, runpy, sys
real = _blake2.blake2b
def blake2b(*args, usedforsecurity=True, **options):
    if usedforsecurity or sys.argv[1] == "none":
        raise ValueError("disabled for FIPS")
    return real(*args, **options)
_blake2.blake2b = blake2b
runpy.run_path(sys.argv[2], run_name="__main__")
"""


@pytest.mark.parametrize(("hashes", "permission"), [("fips", "allow"), ("none", "deny")])
def test_a_python_that_restricts_its_hashes(guarded, hashes, permission):
    payload = json.dumps(guarded.payload("beforeShellExecution", command="ls"))
    result = guarded.run(
        [PYTHON, "-c", HASHES, hashes, guarded.hooks / "cursor_guardrail.py"], payload
    )
    assert (result.returncode, json.loads(result.stdout)["permission"]) == (0, permission)


def test_without_a_home_no_state_is_written_into_the_working_folder(guarded):
    assert denied(guarded.read(".env", env={"HOME": "~"}))
    assert not (guarded.hooks.parent / "~").exists()


def test_a_large_event_on_a_pipe_that_stays_open_is_answered(guarded):
    payload = guarded.payload("beforeSubmitPrompt", prompt='}}}}\\"{' + "}" * 6_000_000)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(guarded.command("beforeSubmitPrompt"), env=guarded.env, **pipes) as hook:
        hook.stdin.write(json.dumps(payload).encode())
        hook.stdin.flush()
        assert json.loads(hook.stdout.readline()) == {"continue": True}


@pytest.mark.parametrize(
    ("tool", "folder_key", "others"),
    [("move_agent_to_root", "rootPath", {}), ("remove_remote", "repo_path", {"name": "old"})],
)
def test_a_tool_that_only_works_in_the_project_changes_no_guard(home, tool, folder_key, others):
    home.install().install("--project")
    args = {folder_key: str(home.workspace / ".cursor"), **others}
    assert not denied(home.tool("MCP:" + tool, args))
    assert denied(home.tool("MCP:move_file", {"source": ".cursor", "destination": "old"}))


def test_each_of_many_files_is_judged_with_its_own_text(guarded):
    kept = guarded.write("app/.env", "PORT=3000\n").read_text()
    files = [{"path": f"src/{number}.py", "content": "x = 1\n" * 300} for number in range(1000)]
    assert not denied(
        guarded.tool("MCP:write_files", {"files": [*files, {"path": ".env", "content": kept}]})
    )
    files += [{"path": "copy", "content": "PORT=3000"}, {"path": ".env", "content": "A=1"}]
    assert "credential.replace" in guarded.tool("MCP:write_files", {"files": files})["user_message"]
