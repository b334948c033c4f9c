"""`fg-hooks scan`, alone and as a hook of the real pre-commit."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from fg_rules.leaks import OVERLAP
from fg_workspace.blobs import CHUNK
from support.homes import PYTHON, ROOT, fake, need
from support.shipping import KEY, PASSWORD, Yard


@pytest.fixture
def yard(home):
    return Yard(home)


def scan(yard, folder, *args, **options):
    result = yard.home.fg("scan", *args, cwd=folder, **options)
    assert KEY not in result.stdout + result.stderr
    assert PASSWORD not in result.stdout + result.stderr
    assert "Traceback" not in result.stderr
    return result


def places(result):
    return [line.partition(": ")[0] for line in result.stdout.splitlines()]


def test_a_repository_is_searched_less_what_git_ignores(yard):
    folder = yard.project("one", "env_file; echo .env >> .gitignore; key_in run.log")
    clean = scan(yard, folder)
    assert (clean.returncode, clean.stdout) == (0, "")
    assert "Searched 3 files, and found no secrets." in clean.stderr
    yard.run(folder, 'key_in src/app.py; save; echo "Log in with $PASSWORD" > "docs/my notes.md"')
    found = scan(yard, folder)
    assert found.returncode == 1
    assert found.stdout == "docs/my notes.md:1: DB_PASSWORD\nsrc/app.py:2: GITHUB_TOKEN\n"
    assert places(scan(yard, folder / "src")) == ["app.py:2"]
    assert places(scan(yard, folder, "run.log", ".env")) == [".env:2", "run.log:1"]
    assert yard.home.log() == []


def test_nested_repositories_ignored_folders_and_plain_folders(yard):
    setup = "mkdir -p a.log/b lib; key_in a.log/b/c; cd lib; git init -q; key_in x; key_in y"
    folder = yard.project("one", setup + "; echo y > .gitignore; ln -s .. loop; mkfifo pipe")
    assert places(scan(yard, folder)) == ["lib/x:1"]
    assert places(scan(yard, folder, "a.log")) == ["a.log/b/c:1"]
    shutil.rmtree(folder / ".git")
    assert places(scan(yard, folder)) == ["a.log/b/c:1", "lib/x:1"]


def test_staged_reads_the_index_and_leaves_out_what_the_history_has(yard):
    folder = yard.project("one", "key_in old.py; save; echo >> old.py; git add -A; env_file")
    assert scan(yard, folder, "--staged").returncode == 0
    yard.run(folder, "git add .env; rm .env")
    assert places(scan(yard, folder, "--staged")) == [".env:2"]
    assert scan(yard, folder, "--staged", "src").returncode == 0
    assert scan(yard, folder, "--staged", "scr").returncode == 2
    outside = scan(yard, yard.home.workspace, "--staged")
    assert outside.returncode == 2 and "needs a git repository" in outside.stderr


def test_lines_are_right_however_a_file_is_saved_and_however_long_it_is(yard):
    folder = yard.project("one")
    text = f"one\r\ntwo\r\ntoken = '{KEY}'\r\n"
    for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "latin-1"):
        (folder / encoding).write_bytes(("é" + text).encode(encoding))
    filler = "a line of text.\n"
    expected = ["latin-1:3", "utf-16:3", "utf-16-le:3", "utf-8-sig:3"]
    for number, before in enumerate((CHUNK - 160, CHUNK - OVERLAP // 2, CHUNK - OVERLAP)):
        lines = before // len(filler)
        key = fake("{{rsa_private_key}}\n")
        (folder / f"z{number}").write_text(filler * lines + key + filler * 9000)
        expected.append(f"z{number}:{lines + 1}")
    (folder / "z9").write_text(filler * (CHUNK // len(filler)))  # Now several processes share it.
    assert places(scan(yard, folder)) == expected


def test_what_cannot_be_read_is_a_fault_in_every_form(yard):
    folder = yard.project("one", "key_in a.py; mkfifo pipe; head -c 2000000 /dev/zero > film")
    names = ("a.py", "gone", "pipe", "film")
    text = scan(yard, folder, *names)
    assert (text.returncode, places(text)) == (2, ["a.py:1"])
    assert "gone could not be read: No such file" in text.stderr
    assert "Skipped 1 large binary file" in text.stderr
    result = json.loads(scan(yard, folder, "--json", *names).stdout)
    assert [each["path"] for each in result["unreadable"]] == ["gone", "pipe"]
    assert result["skipped"] == ["film"]
    assert result["findings"] == [
        {"path": "a.py", "line": 1, "kind": "GITHUB_TOKEN", "rule": "secret.commit"}
    ]
    (folder / ".git/index").write_text("damaged")
    assert [scan(yard, folder, *args).returncode for args in ([], ["--staged"])] == [2, 2]
    assert scan(yard, folder, "--config", "gone").returncode == 2


def test_a_closed_folder_is_a_fault(yard):
    folder = yard.project("one", "mkdir closed; key_in closed/a; chmod 0 closed")
    as_user = []
    if os.geteuid() == 0:
        as_user = [need("setpriv"), "--bounding-set=-dac_override,-dac_read_search"]
    result = yard.home.run([*as_user, PYTHON, ROOT / "fg", "scan"], cwd=folder)
    (folder / "closed").chmod(0o700)
    assert result.returncode == 2 and "closed could not be read" in result.stderr


def test_a_marker_counts_once_it_is_committed_and_never_for_a_known_value(yard):
    marked = """echo "a = '$KEY' # gitleaks:allow" > a.py; echo "$PASSWORD # gitleaks:allow" > b"""
    folder = yard.project("one", f"env_file; echo .env >> .gitignore; {marked}")
    assert places(scan(yard, folder)) == ["a.py:1", "b:1"]
    yard.run(folder, "save")
    assert places(scan(yard, folder)) == ["b:1"]


@pytest.mark.parametrize("rule", ["secret.commit", "secret.write"])
def test_the_hooks_exceptions_count(yard, rule):
    folder = yard.project("one", "key_in docs/guide.md; key_in src/app.py")
    assert yard.home.install().fg("allow", rule, "--path", folder / "docs").returncode == 0
    result = scan(yard, folder)
    assert places(result) == ["src/app.py:2"] and "Exceptions cover 1 more" in result.stderr


def test_a_policys_allow_counts(yard):
    folder = yard.project("one", "key_in docs/guide.md; key_in src/app.py")
    rule = {"effect": "allow", "read": ["docs/**"], "rules": ["secret.commit"]}
    yard.home.write(".config/fg/policy.json", json.dumps({"version": 1, "rules": [rule]}))
    assert places(scan(yard, folder)) == ["src/app.py:2"]


def test_a_name_stays_text_and_shows_no_secret(yard):
    folder = yard.project("one", """key_in $'a\\e[2J\\nb'; key_in "$KEY"; key_in $'c\\xff'""")
    assert places(scan(yard, folder)) == ["[GITHUB_TOKEN_1]:1", "a?[2J?b:1", "c?:1"]
    assert scan(yard, folder, "--sarif").returncode == 1


def test_a_password_that_was_found_is_hidden_in_a_name_too(yard):
    folder = yard.project("one")
    password = fake("{{aws_secret}}").replace("/", "").replace("+", "")[:20]
    (folder / f"dump-{password}.txt").write_text(f'password = "{password}"\n')
    assert places(scan(yard, folder)) == ["dump-[PASSWORD_1].txt:1"]
    assert password not in scan(yard, folder, "--sarif").stdout


def test_the_advice_on_a_false_alarm_can_be_followed_with_no_install(yard):
    folder = yard.project("one", "key_in src/app.py")
    assert "`fg-hooks install`, and then `fg-hooks allow" in scan(yard, folder).stderr
    yard.home.install()
    assert "fg-hooks install" not in scan(yard, folder).stderr


def test_sarif_names_each_place_rule_and_fault(yard):
    folder = yard.project("one", "key_in 'src/a b#.py'; env_file")
    log = json.loads(scan(yard, folder, "--sarif", ".", "gone").stdout)
    (run,) = log["runs"]
    assert log["version"] == "2.1.0" and not run["invocations"][0]["executionSuccessful"]
    assert [each["locations"][0]["physicalLocation"] for each in run["results"]] == [
        {"artifactLocation": {"uri": ".env"}, "region": {"startLine": 2}},
        {"artifactLocation": {"uri": "src/a%20b%23.py"}, "region": {"startLine": 1}},
    ]
    rules = {rule["id"] for rule in run["tool"]["driver"]["rules"]}
    assert {each["ruleId"] for each in run["results"]} == rules


def test_as_gits_own_hook_it_sees_the_index_of_commit_all(yard):
    folder = yard.project("one", "key_in src/app.py; echo More >> docs/guide.md")
    hook = f"#!/bin/sh\nexec {PYTHON} {ROOT}/fg scan --staged\n"
    yard.home.write(folder / ".git/hooks/pre-commit", hook).chmod(0o755)
    assert "src/app.py:2" in yard.run(folder, "! git commit -am wip 2>&1")
    yard.run(folder, "git commit -m wip docs")
    assert yard.reached(folder) == set()


def test_the_real_pre_commit_installs_both_hooks_and_stops_a_commit(yard):
    """pre-commit builds the package, here with the test's own hatchling and with no index."""
    home = yard.home
    pre_commit = need(Path(sys.executable).with_name("pre-commit"))
    source = home.path / "source"
    shutil.copytree(ROOT / "hooks", source / "hooks", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "config.env.example", ".pre-commit-hooks.yaml"):
        shutil.copy(ROOT / name, source)
    revision = yard.run(source, "git init -q; save; git rev-parse HEAD").strip()
    hooks = [{"id": "fg-scan"}, {"id": "fg-scan-staged"}]
    config = {"repos": [{"repo": str(source), "rev": revision, "hooks": hooks}]}
    folder = yard.project("one")
    (folder / ".pre-commit-config.yaml").write_text(json.dumps(config))
    libraries = str(Path(pytest.__file__).parents[1])
    offline = {"PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0", "PYTHONPATH": libraries}
    installed = home.run([pre_commit, "install", "--install-hooks"], cwd=folder, env=offline)
    assert installed.returncode == 0, installed.stdout
    yard.run(folder, "save; key_in src/app.py")
    output = yard.run(folder, "! git commit -am wip 2>&1")
    assert output.count("src/app.py:2:") == 2 and KEY not in output
    assert yard.reached(folder) == set()
