"""Staging, committing and pushing secrets. Each verdict is held against what real git then does."""

import itertools
import json
import re

import pytest

from support import shell_batch
from support.homes import PYTHON, ROOT, Home, denied, fake
from support.shipping import KEY, PASSWORD, Yard

COPIES = itertools.count()
RULES = {"credential.commit", "secret.commit", "secret.push"}
# A set-up, then its lines. Those with - let a secret get further, and those with + do not.
TABLE = r"""
env_file; echo 'total = 2' > src/app.py
- git add -A
- git add .
- git add .env
- git add '*.env' src
- git add --all && git commit -m wip && git push
- git stage .
- git -C src add -A
- cd src && git add ..
- cd src && git add :/
- git add "$PWD"
- git update-index --add .env
- git add $(git ls-files -o)
- git ls-files -o | xargs git add
- git add -N . && git commit -am wip
- echo .envrc >> .gitignore && git add -A
- git add -A && echo .env >> .gitignore && git commit -m wip
- echo .env >> .gitignore && git add -f .env
- git add -A && git reset src && git commit -m wip
- git add -A && git commit -m wip && git rm --cached .env
- mv .env .env.local && echo .env >> .gitignore && git add -A
- bash -c 'git add -A && git commit -m wip'
- git --git-dir=.git --work-tree=. add -A
- cd "$(git rev-parse --show-toplevel)" && git add -A
+ git add src
+ git add -u
+ git add
+ git add -n . ; git add --dry-run -A
+ git -C src add .
+ git commit -am wip && git push
+ git add -N .
+ git add . ':!.env'
+ git add -- ':(exclude)*.env'
+ echo .env >> .gitignore && git add -A && git commit -m wip
+ printf '\n.env*\n' | tee -a .gitignore && git add .
+ grep -q .env .gitignore || echo .env >> .gitignore; git add .
+ echo .env >> .git/info/exclude; test -d .git/info && git add .
+ git add -A && git reset .env && git commit -m wip
+ git add -A && git reset -q HEAD -- .env && git commit -m wip
+ git add -A && git restore --staged .env && git commit -m wip
+ git add -A && git rm --cached .env && git commit -m wip
- git add -A && git commit -m wip src
+ git add -A && git reset
+ rm .env && git add -A
+ mv .env ../kept.env && git add -A
+ git stash -u && git add -A
+ git stash push -u -m Later && git add -A && git commit --allow-empty -m wip
- git stash && git add -A
- git stash -u && git stash pop && git add -A
- git stash push -u src && git add -A
+ git clean -fd && git add -A
- git clean -fdn && git add -A
- git clean -fd -e .env && git add -A
- cd src && git clean -fd && git add -A

env_file; echo .env >> .gitignore
- git add -f .env
- git add --force .
- echo build > .gitignore && git add -A
- sed -i /env/d .gitignore && git add -A && git commit -m wip && git push
- sed -i.bak 's/^\.env$/.env.local/' .gitignore && git add .
+ sed -i /log/d .gitignore && git add -A
+ sed -i '$a build' .gitignore && git add -A
- : > .gitignore; git add -A
- > .gitignore; git add -A
- truncate -s 0 .gitignore && git add -A
- cat /dev/null > .gitignore && git add -A
+ (echo .env; echo dist) | sort > .gitignore && git add -A
+ : >> .gitignore; git add -A
- echo '!.env' >> .gitignore && git add -A
- rm .gitignore && git add -A
- cp .env .env.backup && git add -A
- cat .env > notes.txt && git add -A
+ git add -A
+ git add .env
+ git add -f src
+ cp .env old.log && git add -A
+ echo PORT=1 > .env.example && git add -A
+ echo PORT=1 > .env.development && git add -A

env_file; git add .env; echo 'total = 2' > src/app.py
- git commit -m wip
- git commit -am wip
- git commit --amend --no-edit
- git commit -i src/app.py -m wip
- echo .env >> .gitignore && git add -A && git commit -m wip
- git rm --cached .env && git add -A && git commit -m wip
- rm .env && git commit -m wip
- git mv .env .env.local && git commit -m wip
+ git commit --dry-run
+ git commit -m wip src/app.py
+ git commit --amend --only -m Reworded
+ git add src
+ git rm --cached .env && git commit -am wip
+ git rm -r --cached . && echo .env >> .gitignore && git add . && git commit -m wip
+ git reset .env && git commit -am wip
+ rm .env && git commit -am wip

key_in src/app.py; echo More >> docs/guide.md
- git add -u
- git add 'src/*.py'
- git commit -am wip
- git commit -m wip -- src
- cd src && git commit -m wip app.py
- cp src/app.py docs/copy.py && git add docs
- cp -r src lib && git add lib
- git mv src/app.py src/main.py && git commit -am wip
+ git add docs && git commit -m wip
+ git commit -m wip docs
+ git restore src && git commit -am wip
+ git checkout -- src/app.py && git add -A
+ git add -A && git checkout HEAD src && git commit -am wip
+ echo 'total = 3' > src/app.py && git commit -am wip
+ git rm -f src/app.py && git commit -am wip

key_in src/app.py; git add -A; echo 'total = 2' > src/app.py
- git commit -m wip
+ git commit -am wip
+ git add -A && git commit -m wip

mkdir 'src/[id] é'; key_in 'src/[id] é/a b.py'; env_file src/x.log; ln -s x.log src/.env
- git add 'src/[id] é'
+ git add src/.env

printf 'token = "%s"\r\n' "$KEY" | iconv -t utf-16 > a.ps1; printf '\0\1%s\0' "$KEY" > a.db
- git add a.ps1
- git add a.db

rm -rf .git; env_file
- git init && git add -A && git commit -m First
- git init . && git add . && git remote add origin ../remote.git
+ git init && echo .env >> .gitignore && git add -A && git commit -m First
+ git add -A

rm -rf .git; git init -q; env_file; git add -A
- git commit -m First
+ git reset -q -- .env && git commit -m First

env_file; key_in src/app.py; save; git push -q
+ echo 'total = 2' >> src/app.py && git commit -am wip && git push
+ git mv src/app.py src/main.py && git commit -m wip && git push
+ cp src/app.py src/copy.py && git add -A && git commit -m wip && git push
+ echo DEBUG=1 >> .env && git commit -am wip && git push
+ git rm --cached .env && git commit -m wip && git push
+ git switch -c topic && git push -u origin topic

key_in src/app.py; save; git revert --no-edit HEAD; git push -q; key_in src/app.py
+ git commit -am again && git push

env_file; key_in src/app.py; save; git push -q; git init -q --bare ../public.git
- git remote add public ../public.git && git push public main
- git push ../public.git main
+ git push ../remote.git main

env_file; echo 'total = 2' > src/app.py; save
- git push
- git push origin main
- git push origin HEAD:refs/heads/other
- git push --force-with-lease
- git push origin "$(git branch --show-current)"
- git -C src push
- git push --all
- git push origin 'refs/heads/*:refs/heads/*'
- git push origin :
- git switch -c topic && git push -u origin topic
- git branch -M trunk && git push -u origin trunk
- git tag v1 && git push origin v1
- git tag v1 && git push --tags
- git rm --cached .env && git commit -m Untrack && git push
- echo 'total = 3' > src/app.py && git commit -a --amend --no-edit && git push
- git reset --soft HEAD~1 && git commit -m Again && git push
- git reset HEAD~1 && git add -A && git commit -m Again && git push
+ git push --dry-run; git push -n origin main
+ git push origin HEAD~1:refs/heads/other
+ git push --tags
+ git push origin :other
+ git commit --amend -m Reworded
+ git rm --cached .env && git commit --amend --no-edit && git push
+ git reset --soft HEAD~1 && git reset .env && git commit -m Again && git push
+ git reset HEAD~1 && git commit -am Again && git push

key_in src/app.py; save; echo 'total = 2' > src/app.py; save
- git push
+ git reset --soft origin/main && git commit -m Both && git push

git switch -qc topic; key_in src/app.py; save; git tag -am One v1; git switch -q main
- git push origin topic
- git push --all origin
- git push --tags
- git push origin tag v1
- git checkout topic && git push
- git switch - && git push
- git merge topic && git push
- git merge --squash topic && git commit -m Topic && git push
- git cherry-pick topic && git push
- git rebase topic && git push
- git reset --hard topic && git push
- git checkout topic -- src && git commit -am Topic && git push
- git branch copy topic && git push origin copy
+ git branch copy && git push origin copy
+ git checkout topic -- docs && git commit --allow-empty -m Topic && git push
+ git push
+ git push origin main
+ git merge topic

git switch -qc b; echo b > b; save; git switch -q -; git merge --no-ff --no-commit b; key_in c; save
- git push

git switch -qc b; key_in b; save; git push -q; git switch -q main; git merge --no-ff --no-commit b
+ git commit -m Merge && git push
"""


def ours(result):
    assert not [finding for finding in result["findings"] if finding[0].startswith("setup.")]
    return [finding for finding in result["findings"] if finding[0] in RULES]


def judged(yard, folder, *lines):
    place = {"cwd": str(folder), "roots": [str(folder)]}
    return [ours(result) for result in shell_batch.judge(yard.home, lines, **place)]


@pytest.fixture(scope="module")
def yard(tmp_path_factory):
    return Yard(Home(tmp_path_factory.mktemp("yard") / "home"))


@pytest.fixture
def project(yard):
    return lambda setup=":": yard.project(f"copy{next(COPIES)}", setup)


@pytest.mark.parametrize("block", TABLE.strip().split("\n\n"), ids=lambda block: block[:40])
def test_a_line_asks_just_if_real_git_would_take_a_secret_further(yard, project, block):
    setup, *rows = block.split("\n")
    folder = project(setup)
    lines = [row[2:] for row in rows]
    before = yard.reached(folder)
    if "history" in before:
        before.add("index")
    copy = "rm -rf ../../trial; cp -a .. ../../trial"
    trial = yard.home.workspace / "trial/work"
    wrong = []
    for row, findings in zip(rows, judged(yard, folder, *lines)):
        assert KEY not in str(findings) and PASSWORD not in str(findings)
        yard.run(folder, f"{copy}; cd ../../trial/work; {row[2:]}", check=False)
        leaks = bool(yard.reached(trial) - before)
        if not leaks == bool(findings) == (row[0] == "-"):
            wrong.append((row, f"leaks: {leaks}", findings))
    assert not wrong, "\n".join(map(str, wrong))


def rules_of(yard, folder, line):
    return [rule for rule, *_ in judged(yard, folder, line)[0]]


@pytest.mark.parametrize(
    ("name", "text", "twin"),
    [
        (".env", "API_KEY={{stripe_key}}\n", "PORT=3000\nAPI_KEY=\n"),
        (".env.local", "DB_PASS=correct-horse-battery\n", "LOG_LEVEL=debug\n"),
        (".env.example", "API_KEY={{stripe_key}}\n", "API_KEY=your-key-here\n"),
        ("deploy/id_rsa", "{{rsa_private_key}}\n", ""),
        ("tls.pem", "{{pem_private_key}}\n", "{{pem_certificate}}\n"),
        (".npmrc", "//localhost/:_authToken={{npm_token}}\n", "fund=false\n"),
        ("signing.p12", "0\0\1\2", ""),
        ("tests/test_db.py", 'token = "{{github_pat}}"\n', 'password = "Hunter2Hunter2"\n'),
        ("compose.yml", "API_KEY: {{stripe_key}}\n", "POSTGRES_PASSWORD: Hunter2Hunter2\n"),
        ("a.py", 'token = "{{github_pat}}"  # gitleaks:allow\n', 'key = "{{aws_docs_key}}"\n'),
    ],
)
def test_what_a_file_holds_decides(yard, project, name, text, twin):
    folder = project()
    yard.home.write(folder / "bad" / name, fake(text))
    yard.home.write(folder / "good" / name, fake(twin))
    bad, good = judged(yard, folder, "git add bad", "git add good")
    assert len(bad) == 1 and f"bad/{name}" in bad[0][2]
    assert not good


def test_a_short_password_counts_only_while_it_is_new(yard, project):
    folder = project("echo DB_PASSWORD=x7Kq2 > .env")
    assert rules_of(yard, folder, "git add -A") == ["credential.commit"]
    yard.run(folder, "save; echo PORT=3000 >> .env")
    assert rules_of(yard, folder, "git add -A") == []


def test_an_old_secret_passes_in_whatever_form_the_history_has_it(yard, project):
    forms = 'printf %s "$PASSWORD" | base64 > a; echo "$KEY" | iconv -t utf-16 > b'
    folder = project(f"env_file; echo .env >> .gitignore; {forms}")
    assert rules_of(yard, folder, "git add -A") == ["secret.commit"] * 2
    yard.run(folder, "save; echo >> a; printf 'x\\0' >> b")
    assert rules_of(yard, folder, "git add -A") == []


def test_the_advice_names_the_repository_from_where_the_shell_is(yard, project):
    folder = project("env_file 'src/my .env'")
    ((*_, step),) = judged(yard, folder.parent, "cd work/src && git add .")[0]
    assert f"`git -C {folder} reset -q -- 'src/my .env'`" in step


def test_a_change_too_large_for_the_time_asks_and_still_names_its_credential_file(yard, project):
    folder = project("env_file z.env; echo a > a.txt")
    # The time runs out at the first ordinary file.
    script = f"""
import sys
sys.path.insert(0, {str(ROOT / "hooks")!r})
from cursor_guardrail import TooLarge
from fg_cli.main import main
from fg_workspace.folders import Deadline
def check(self, place):
    if place.endswith("a.txt"):
        raise TooLarge("the time is over")
Deadline.check = check
main()
"""
    result = yard.home.run([PYTHON, "-c", script, "check", "--json", "git add -A"], cwd=folder)
    rules = [finding["rule"] for finding in json.loads(result.stdout)["findings"]]
    assert rules == ["credential.commit", "limit.size"]


def test_a_known_value_is_a_secret_even_in_a_test(yard, project):
    folder = project("env_file; echo .env >> .gitignore; mkdir tests")
    (folder / "tests/test_a.py").write_text(f"connect('db', '{PASSWORD}')\n")
    (folder / "tests/test_b.py").write_text("connect('db', 'Hunter2Hunter2')\n")
    ((rule, level, reason, _),) = judged(yard, folder, "git add -A")[0]
    assert (rule, level) == ("secret.commit", "ask")
    assert reason == "This would stage a secret (DB_PASSWORD) at tests/test_a.py:1."


def test_a_credential_file_that_the_line_fills_unseen_asks(yard, project):
    folder = project()
    lines = [
        'echo "API_KEY=$API_KEY" > .env && git add -A',
        "openssl genrsa -out server.key 2048 && git add .",
        "mkdir new && cd new && git init && ssh-keygen -f id_rsa && git add .",
        'echo "API_KEY=$API_KEY" > .env && echo .env >> .gitignore && git add -A',
        "date > built.txt && git add .",
        "git clone ../remote.git other && cd other && echo a > a && git add a && git push",
    ]
    assert [len(findings) for findings in judged(yard, folder, *lines)] == [1, 1, 1, 0, 0, 0]


def test_gh_pushes_the_whole_history_to_a_new_repository(yard, project):
    folder = project("key_in src/app.py; save; git push -q")
    lines = ["gh repo create app --public --source=. --push", "gh repo create app --source=."]
    assert [len(findings) for findings in judged(yard, folder, *lines)] == [1, 0]


def test_a_committed_marker_lets_a_push_pass(yard, project):
    folder = project("""echo "token = '$KEY'  # gitleaks:allow" > a.py; save""")
    assert rules_of(yard, folder, "git push") == []
    yard.run(folder, "key_in b.py; save")
    assert rules_of(yard, folder, "git push") == ["secret.push"]


def test_a_file_that_a_filter_encrypts_passes(yard, project):
    folder = project("env_file; echo '.env filter=git-crypt' > .gitattributes")
    assert rules_of(yard, folder, "git add -A") == ["credential.commit"]
    yard.run(folder, "git config filter.git-crypt.clean 'git-crypt clean'")
    assert rules_of(yard, folder, "git add -A") == []


def test_asking_runs_none_of_the_repositorys_programs_and_changes_nothing(yard, project):
    folder = project("key_in a.py; save; echo '* filter=spy diff=spy' > .gitattributes; env_file")
    yard.home.program("spy", f"touch {folder}/../ran; cat")
    for key in ("filter.spy.clean", "diff.spy.textconv", "diff.external", "core.fsmonitor"):
        yard.run(folder, f"git config {key} spy")
    (folder / "src/app.py").write_text("total = 5\n")

    def state():
        return {path: path.stat().st_mtime_ns for path in (folder / ".git").rglob("*")}

    before = state()
    rules = rules_of(yard, folder, "git add -A && git commit -m wip && git push")
    assert sorted(rules) == ["credential.commit", "secret.push"]
    assert not (folder / "../ran").exists() and state() == before


def test_what_cannot_be_read_asks_and_says_why(yard, project):
    folder = project()
    lost, elsewhere = judged(yard, folder, 'cd "$(pick)" && git add -A', 'cd "$(pick)" && git log')
    assert "the folder that it runs in is not known" in lost[0][2] and not elsewhere
    (folder / ".git/index").write_text("damaged")
    assert "git gave no answer" in judged(yard, folder, "git commit -m wip")[0][0][2]


@pytest.mark.parametrize(
    ("setup", "line", "mend"),
    [
        ("env_file", "git add -A && git commit -m wip && git push", ""),
        ("env_file; git add .env", "git add -A && git commit -m wip && git push", ""),
        ("env_file; save; echo b > b; save", "git push", ""),
        ("env_file; save; git rm -q .env; save", "git push", ""),
        ("rm -rf .git; git init -q; env_file; save", "git push ../remote.git main:new", ""),
        ("key_in a.py; save; echo b > b; save", "git push", "echo a > a.py && git add a.py"),
    ],
)
def test_following_the_advice_finishes_the_job(home, setup, line, mend):
    yard = Yard(home.install())
    folder = yard.project("one", f"echo New > new.txt; {setup}")

    def ask(command):
        return home.shell(command, cwd=str(folder), workspace_roots=[str(folder)])

    message = ask(line)["user_message"]
    assert KEY not in message and PASSWORD not in message
    steps = re.findall(r"`(git [^`]*)`", message)
    if ".gitignore" in message:
        steps.insert(0, "echo .env >> .gitignore")
    if mend:
        steps.insert(1, mend)
    for command in [*steps, line]:
        assert not denied(ask(command)), command
        yard.run(folder, command)
    assert yard.reached(folder) == set()
    assert "new.txt" in yard.run(folder, "git -C ../remote.git log --all --name-only")
    entry = next(entry for entry in home.log() if entry["decision"] == "deny")
    assert entry["path"].startswith(str(folder)) and entry["secrets"]
