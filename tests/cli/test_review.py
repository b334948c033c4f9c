"""`fg review` on stores that the tests write. tests/hosts/test_clients_review.py has real ones."""

import base64
import json
import os
import random
from collections import Counter

import pytest

from cursor_guardrail import FORMATS, NAMED_LABELS
from fg_cli.review_stores import PART_SIZE
from fg_cli.rotation import PLACES, where_to_rotate
from support.chat_stores import WRITERS, Claude, Codex, Cursor, Gemini
from support.homes import PYTHON, ROOT, fake

TOKEN, OTHER = fake("{{github_pat}}"), fake("{{npm_token}}")
PASSWORD = fake("{{aws_secret}}").replace("/", "").replace("+", "")[:20]  # It has no telling shape.


@pytest.fixture
def app(home):
    return home.furnish()


def review(home, *args):
    result = home.fg("review", "--json", *args)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)


def rules(report):
    counts = Counter()
    for rule in report["replay"]["rules"]:
        counts[rule["rule"]] += rule["actions"]
    return counts


def kinds(report):
    return sorted(secret["kind"] for secret in report["secrets"])


def store(report, host):
    return next(store for store in report["stores"] if store["host"] == host)


def all_of(folder):
    """All but the installed command line itself, where Python caches its bytecode."""
    return {
        path: (path.lstat().st_mtime_ns, path.is_file() and path.read_bytes())
        for path in [folder, *folder.rglob("*")]
        if not path.is_relative_to(folder / ".local/share/fg")
    }


# ---- Secrets


def test_every_kind_of_secret_has_a_place_to_rotate_it():
    assert {*NAMED_LABELS, *(known.label for known in FORMATS)} - PLACES.keys() == set()


def test_a_variable_names_the_place_only_where_the_shape_does_not():
    assert where_to_rotate("SECRET", "stripe_secret_key") == PLACES["STRIPE_KEY"]
    assert where_to_rotate("SECRET", "DB_PASSWORD") == PLACES["PASSWORD"]
    assert where_to_rotate("SECRET", "CACHE_KEY") == PLACES["SECRET"]
    assert where_to_rotate("NPM_TOKEN", "GITHUB_TOKEN") == PLACES["NPM_TOKEN"]


def test_a_secret_is_listed_once_with_its_dates_places_and_first_route(app):
    other = app.path / "other"
    Codex(other, "2026-05-01T10:00:00Z").prompt(f"use {TOKEN}").save(app)
    first = (
        Claude(app.workspace, "2026-02-01T10:00:00Z").shell("./deploy", f"got {TOKEN}").save(app)
    )
    assert review(app)["secrets"] == [
        {
            "kind": "GITHUB_TOKEN",
            "variable": None,
            "certain": True,
            "first": "2026-02-01T10:00:00Z",
            "last": "2026-05-01T10:00:00Z",
            "places": [
                {"host": "claude", "project": str(app.workspace)},
                {"host": "codex", "project": str(other)},
            ],
            "route": "output",
            "source": "./deploy",
            "chat": str(first),
            "rotate": PLACES["GITHUB_TOKEN"],
        }
    ]
    text = app.fg("review").stdout
    assert text.startswith("1 secret reached a model. Rotate it.\n")
    assert "2026-02-01 to 2026-05-01, by Claude Code, Codex in ~/app, ~/other" in text
    assert "the output of `./deploy`" in text and "github.com/settings/tokens" in text


def test_a_known_value_is_named_by_its_variable_in_any_encoding_and_comes_first(app):
    app.write("app/.env", f"PORT=3000\nDB_PASSWORD={PASSWORD}\nCI_ACCESS={TOKEN}\n")
    chat = Claude(app.workspace / "src").shell("npm test", f"refused: {PASSWORD} {TOKEN} 3000")
    chat.shell("npm start", base64.b64encode(f"me:{PASSWORD}".encode()).decode()).save(app)
    Codex(app.workspace, "2026-09-01T10:00:00Z").prompt(OTHER).save(app)
    *known, last = [(each["variable"], each["kind"]) for each in review(app)["secrets"]]
    assert sorted(known) == [("CI_ACCESS", "GITHUB_TOKEN"), ("DB_PASSWORD", "PASSWORD")]
    assert last == (None, "NPM_TOKEN")


def test_a_private_key_is_one_secret_with_or_without_line_numbers(app):
    key, another = fake("{{rsa_private_key}}"), fake("{{rsa_private_key}}", seed=1)
    numbered = "\n".join(f"{at}\t{line}" for at, line in enumerate(key.split("\n"), 1))
    chat = Claude(app.workspace).shell("a", key).shell("b", numbered).shell("c", json.dumps(key))
    chat.shell("d", another).save(app)
    assert kinds(review(app)) == ["PRIVATE_KEY"] * 2


def test_the_last_lines_of_a_private_key_are_one_secret(app):
    tail = "\n".join(fake("{{rsa_private_key}}").split("\n")[-6:])
    Claude(app.workspace).shell("tail deploy.pem", tail).save(app)
    assert kinds(review(app)) == ["PRIVATE_KEY"]


def test_what_the_store_keeps_beside_the_models_copy_does_not_count(app):
    chat = Claude(app.workspace).shell("./report", "[GITHUB_TOKEN_1]")
    chat.records[-1]["toolUseResult"] = {"stdout": TOKEN}
    chat.add(type="queue-operation", content=TOKEN).add(type="system", content=TOKEN)
    chat.add(type="attachment", attachment={"type": "hook_success", "stdout": TOKEN})
    chat.add(type="attachment", attachment={"type": "file", "filename": "a", "content": OTHER})
    chat.save(app)
    assert kinds(review(app)) == ["NPM_TOKEN"]


def test_no_value_and_no_control_character_is_printed_wherever_it_stands(app):
    project = app.path / f"{OTHER}-{PASSWORD}"
    Claude(project).prompt(f"password={PASSWORD}").save(app)
    chat = Codex(project).shell(f"./login\x1b[2J {PASSWORD} {OTHER}", TOKEN)
    chat.shell(f"git push --force {'x' * 270} {PASSWORD}").shell(f"rm -rf ~ {PASSWORD}").save(app)
    app.write(f".codex/sessions/{TOKEN}.jsonl.zst", "")
    for flags in ([], ["--json"]):
        result = app.fg("review", *flags)
        assert "GITHUB_TOKEN" in result.stdout and "./login" in result.stdout
        for hidden in (TOKEN[4:14], OTHER[4:14], PASSWORD[:8], "\x1b", "\\u001b"):
            assert hidden not in result.stdout + result.stderr


def test_a_password_among_a_calls_arguments_is_the_same_one_in_an_output(app):
    chat = Claude(app.workspace).call("mcp__db__connect", {"password": PASSWORD, "host": "db"})
    chat.shell("./settings", f"password: {PASSWORD}\n").save(app)
    (secret,) = review(app)["secrets"]
    assert (secret["route"], secret["source"]) == ("reply", "mcp__db__connect")


def test_a_command_is_shown_without_the_values_that_may_be_short_passwords(app):
    shown = {
        "PGPASSWORD='a b1' psql": "PGPASSWORD=... psql",
        "curl -u me:abc1 https://example.com/a": "curl -u me:... https://example.com/a",
        "mysql -pabc1 shop": "mysql -p... shop",
        "./login --password abc --user me": "./login --password ... --user me",
        "find src -print": "find src -print",
    }
    chat = Claude(app.workspace)
    for seed, command in enumerate(shown):
        chat.shell(command, fake("{{github_pat}}", seed))
    chat.save(app)
    assert [secret["source"] for secret in review(app)["secrets"]] == list(shown.values())


def test_it_is_all_clear_only_if_all_was_read(app):
    chat = Claude(app.workspace).prompt("hello")
    chat.save(app)
    assert "No secret was found in what reached a model." in app.fg("review").stdout
    chat.add(type="from-the-future", text=TOKEN).save(app)
    assert "No secret was found, but not all could be read." in app.fg("review").stdout


# ---- Replay


def test_a_read_is_judged_by_what_it_showed_and_not_by_todays_file(app):
    app.write("app/today.txt", TOKEN)
    chat = Claude(app.workspace).call("Read", {"file_path": "today.txt"}, "nothing yet")
    chat.call("Read", {"file_path": "gone.txt"}, f"1\t{TOKEN}").shell("./report", OTHER)
    chat.shell("./report", "nothing").shell("cat .env", OTHER).save(app)
    report = review(app)
    assert rules(report) == {"secret.file": 1, "secret.output": 1, "credential.read": 1}
    replay = report["replay"]
    assert (replay["actions"], replay["stopped"], replay["state_gone"]) == (5, 2, {})


def test_it_says_why_actions_could_not_be_replayed(app):
    app.write(".config/fg/policy.json", '{"version": 1, "rules": [{"efect": "deny"}]}')
    Claude(app.workspace).prompt(TOKEN).shell("ls").save(app)
    text = app.fg("review").stdout
    assert "GITHUB_TOKEN" in text
    assert "2 actions could not be replayed. ~/.config/fg/policy.json:1:" in text


def test_each_hosts_actions_are_replayed_by_rule_and_for_each_thousand(app):
    for writer in WRITERS.values():
        chat = writer(app.workspace).prompt("tidy up").prompt(f"use {TOKEN}")
        for command in ("cat .env", "cat .env.example", "git push --force", "git log"):
            chat.shell(command)
        chat.shell("rm -rf ~").shell("rm -rf build").save(app)
    report = review(app)
    expected = ("secret.prompt", "credential.read", "destructive.git-push", "destructive.delete")
    assert rules(report) == dict.fromkeys(expected, 5)
    replay = report["replay"]
    # Copilot would have masked its prompt, and gone on.
    assert (replay["actions"], replay["stopped"], replay["per_1000"]) == (40, 19, 475)
    assert replay["state_gone"] == {} and replay["not_replayed"] == 0
    assert {place["project"] for place in report["secrets"][0]["places"]} == {str(app.workspace)}


def test_verdicts_that_need_a_state_that_is_gone_are_counted_apart(app):
    chat = Claude(app.workspace)
    for command in ("git reset --hard", "rm -rf src", "rm -rf gone", "grep -r API_KEY ."):
        chat.shell(command)
    chat.shell("git add -A && git commit -m wip").shell("rm -rf node_modules /tmp/scratch")
    chat.shell("tar czf /tmp/all.tgz .").shell("find . -type f | xargs cat").shell("find . -type f")
    chat.call("Grep", {"pattern": "API_KEY", "output_mode": "content"})
    chat.call("Write", {"file_path": ".env", "content": "PORT=1"}).call(
        "Read", {"file_path": "src/index.ts"}
    )
    chat.save(app)
    replay = review(app)["replay"]
    assert replay["state_gone"] == {"work": 3, "searched": 4, "staged": 1, "text": 1}
    assert (replay["actions"], replay["stopped"], replay["rules"]) == (12, 0, [])


def test_an_old_write_of_a_key_counts_although_the_file_holds_it_today(app):
    app.write("app/key.ts", f"const key = '{TOKEN}'")
    chat = Claude(app.workspace).call("Write", {"file_path": "plain.ts", "content": "let a"})
    chat.call("Write", {"file_path": "key.ts", "content": f"const key = '{TOKEN}'"}).save(app)
    assert rules(review(app)) == {"secret.write": 1}


def test_the_copies_in_a_resumed_chat_count_once_and_a_repeated_command_each_time(app):
    chat = Claude(app.workspace).shell("cat .env")
    chat.save(app)
    chat.id = "fork"
    chat.shell("cat .env").save(app)
    Cursor(app.workspace).shell("cat .env").shell("cat .env").save(app)
    assert rules(review(app)) == {"credential.read": 4}


def test_since_leaves_out_older_records_of_the_same_chat(app):
    chat = Codex(app.workspace, "2020-01-01T00:00:00Z").shell("cat .env", TOKEN)
    chat.time = "2020-06-01T00:00:00Z"
    chat.shell("git push --force", OTHER).save(app)
    report = review(app, "--since", "2020-03-01")
    assert kinds(report) == ["NPM_TOKEN"] and rules(report) == {"destructive.git-push": 1}
    assert review(app, "--since", "7d")["replay"]["actions"] == 0
    assert app.fg("review", "--since", "lately").returncode == 2


def test_a_policy_can_be_tried(app):
    policy = [
        {"effect": "deny", "run": ["npm publish"]},
        {"effect": "warn", "read": ["data/**"]},
        {"effect": "deny", "run": ["make deploy"], "branch": ["release"]},
        {"effect": "allow", "run": ["git push --force"], "rules": ["destructive.git-push"]},
    ]
    app.write("app/draft.json", json.dumps({"version": 1, "rules": policy}))
    chat = Claude(app.workspace).shell("npm publish").shell("npm pack").shell("make deploy")
    chat.shell("cat data/a.csv").shell("git push --force").save(app)
    assert rules(review(app)) == {"destructive.git-push": 1}
    report = review(app, "--policy", "draft.json")
    assert rules(report) == {"policy.deny": 1, "policy.warn": 1}
    assert report["replay"]["stopped"] == 1 and report["replay"]["state_gone"]["branch"] == 1
    assert all("draft.json" in rule["source"] for rule in report["replay"]["rules"])


@pytest.mark.parametrize("text", [None, '{"version": 1, "rules": ['])
def test_a_policy_that_cannot_be_read_is_an_error(app, text):
    if text:
        app.write("app/draft.json", text)
    result = app.fg("review", "--policy", "draft.json")
    assert (result.returncode, result.stdout) == (1, "")
    assert "draft.json" in result.stderr and "Traceback" not in result.stderr


# ---- It only reads


@pytest.mark.parametrize("installed", [False, True])
def test_it_changes_sends_and_runs_nothing(app, fireguard, installed):
    command = [PYTHON, ROOT / "fg"]
    if installed:
        app.install().set(**fireguard.settings, FG_ADVISORIES="osv", FG_OSV_URL=fireguard.url)
        app.write(".cursor/hooks/fg_checks/own.py", "def check(action):\n    return []\n")
        command = [app.path / ".local/bin/fg-hooks"]
    for writer in WRITERS.values():
        chat = writer(app.workspace).prompt(TOKEN).shell("touch ran; rm -rf src; cd build")
        # It is large enough to be shared among processes.
        chat.shell("npm install left-pad", "a line\n" * 100_000).shell("git reset --hard").save(app)
    before = all_of(app.path)
    result = app.run([*command, "review"])
    assert "GITHUB_TOKEN" in result.stdout and "of 20 actions" in result.stdout, result.stderr
    assert all_of(app.path) == before
    assert fireguard.requests == []


def test_the_installed_command_shares_work_where_processes_start_anew(app):
    """As they do on macOS and Windows, where each loads the command's entry again."""
    app.install()
    for _ in range(2):
        Claude(app.workspace).prompt(TOKEN).shell("make", "a line\n" * 100_000).save(app)
    entry = app.path / ".local/share/fg/fg"
    start = (
        "import multiprocessing, runpy, sys; multiprocessing.set_start_method('spawn'); "
        "del sys.argv[0]; runpy.run_path(sys.argv[0], run_name='__main__')"
    )
    result = app.run([PYTHON, "-c", start, entry, "review"])
    assert result.stdout.count("1 secret reached a model") == 1, result.stderr


def test_an_empty_home_says_where_it_looked(home):
    result = home.fg("review")
    assert result.returncode == 0 and result.stdout.startswith("No chats were found in ~/.cursor")
    assert os.listdir(home.path) == ["app"]


# ---- Stores as they really are


def test_stores_that_cannot_be_read_are_named(app):
    Claude(app.workspace).prompt(TOKEN).save(app)
    projects = app.path / ".claude/projects"
    os.mkfifo(projects / "pipe.jsonl")
    (projects / "gone.jsonl").symlink_to("nowhere")
    (projects / "loop").symlink_to(".")
    app.write(".codex/sessions/old.jsonl.zst", b"\x28\xb5\x2f\xfd")
    app.write(".copilot/session-state", "a file where a folder belongs")
    app.write(".config/Cursor/User/globalStorage/state.vscdb", "")
    app.write(".codeium/windsurf/cascade/chat.pb", "")
    report = review(app)
    assert {os.path.basename(each["path"]): each["why"] for each in report["unread"]} == {
        "pipe.jsonl": "not a regular file",
        "gone.jsonl": "no such file or directory",
        "old.jsonl.zst": "it is compressed",
        "session-state": "not a directory",
        "state.vscdb": "its format is not published",
        "windsurf": "fg cannot read its chats",
    }
    assert kinds(report) == ["GITHUB_TOKEN"] and store(report, "claude")["chats"] == 1
    assert "Not read, of Codex (it is compressed): ~/.codex/" in app.fg("review").stdout


def test_broken_lines_and_unknown_records_are_counted_and_the_rest_is_read(app):
    chat = Claude(app.workspace).prompt(TOKEN).add(type="from-the-future").message("user", 7)
    lines = chat.prompt(OTHER).lines().splitlines()
    odd = ["\ufeff" + lines[0], "", lines[0][:50], "[" * 100_000, "[]", *lines[1:], lines[0][:-1]]
    app.write(chat.name(), "\r\n".join(odd).encode() + b"\xff")
    report = review(app)
    assert kinds(report) == ["GITHUB_TOKEN", "NPM_TOKEN"]
    assert "Skipped 4 broken lines, 2 unknown records." in app.fg("review").stdout


def test_an_older_gemini_keeps_a_chat_as_one_object(app):
    chat = Gemini(app.workspace).prompt(TOKEN).shell("cat .env", OTHER)
    head, prompt, _, call, _ = chat.records
    whole = {**head, "messages": [{**prompt, "content": TOKEN}, call]}
    app.write(".gemini/tmp/0a1b/chats/session-1.json", json.dumps(whole, indent=2))
    report = review(app)
    assert kinds(report) == ["GITHUB_TOKEN", "NPM_TOKEN"]
    assert rules(report) == {"secret.prompt": 1, "credential.read": 1}


def test_a_long_chat_is_read_in_parts_and_loses_no_record(app):
    chat = Codex(app.workspace)
    for _ in range(20):
        chat.shell("git push --force").add(type="world_state", padding="." * (PART_SIZE // 15))
    chat.prompt(TOKEN).save(app)
    report = review(app)
    assert rules(report) == {"destructive.git-push": 20, "secret.prompt": 1}
    assert report["secrets"][0]["places"] == [{"host": "codex", "project": str(app.workspace)}]
    assert store(report, "codex")["broken_lines"] == 0


ODD_VALUES = [None, 0, -1.5, True, "", "\0", "\ud800", "/\0/..", "{", "x" * 5000, [], [[]], [1], {}]


def damaged(value, chance):
    """A copy in which some parts are left out, or are of another type."""
    if chance.random() < 0.06:
        return chance.choice([*ODD_VALUES, [value], {"content": value}])
    if isinstance(value, dict):
        return {key: damaged(item, chance) for key, item in value.items() if chance.random() > 0.03}
    if isinstance(value, list):
        return [damaged(item, chance) for item in value]
    return value


def test_no_damage_to_records_stops_a_reader(app):
    chance = random.Random(15)
    for writer in WRITERS.values():
        chat = writer(app.workspace).prompt(f"see @.env {TOKEN}").shell("cat .env", TOKEN)
        for tool in ("Read", "read_file", "view", "apply_patch", "Grep", "mcp__a__write_file"):
            chat.call(tool, {"file_path": "a", "content": TOKEN, "pattern": "a"}, TOKEN)
        chat.add(type="attachment", attachment={"type": "file"}, rendered=[{"content": TOKEN}])
        chat.add(**{"$set": {"messages": chat.records[:3]}})
        chat.records = [damaged(record, chance) for record in chat.records * 40]
        chat.prompt(OTHER)
        lines = "".join(json.dumps(record) + "\n" for record in chat.records)
        app.write(chat.name(), lines)
    report = review(app)
    (last,) = [secret for secret in report["secrets"] if secret["kind"] == "NPM_TOKEN"]
    assert {place["host"] for place in last["places"]} == set(WRITERS)
    assert all(store(report, host)["unknown_records"] for host in WRITERS)
    text = app.fg("review")
    assert text.returncode == 0 and TOKEN not in text.stdout + json.dumps(report)
