"""A repository with a policy, and a way to judge many commands in it at once."""

import json

from support.homes import need
from support.shell_batch import rules

USER_POLICY = ".config/fg/policy.json"
REPOSITORY_POLICY = "app/.fg-policy.json"
FILES = {
    "data/customers/list.csv": "name,city\nsomeone,Lisbon\n",
    "data/public/cities.csv": "city\nLisbon\n",
    "migrations/applied/001.sql": "create table t (id int);\n",
    "migrations/pending/002.sql": "alter table t add name text;\n",
    "src/app.py": "total = 1\n",
}


def git(home, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    result = home.run([need("git"), *identity, *arguments])
    assert result.returncode == 0, result.stderr
    return result.stdout


def with_repository(home):
    """FILES are committed on main. The last commit changes src/app.py alone."""
    for name, text in FILES.items():
        home.write(f"app/{name}", text)
    git(home, "init", "-q")
    git(home, "symbolic-ref", "HEAD", "refs/heads/main")
    git(home, "add", "data", "migrations", "src")
    git(home, "commit", "-qm", "First")
    home.write("app/src/app.py", "total = 2\n")
    git(home, "commit", "-qam", "Second")
    git(home, "branch", "feature")
    return home


def set_policy(home, *rows, name=REPOSITORY_POLICY, **more):
    return home.write(name, json.dumps({"version": 1, "rules": rows, **more}, indent=1))


def assert_twins(home, rule, table):
    """Each line has a command that breaks the rule, then ` ## `, and its twin that does not."""
    pairs = [line.strip().split(" ## ") for line in table.strip().splitlines()]
    found = rules(home, [command for pair in pairs for command in pair])
    wrong = [f"missed: {stopped}" for stopped, _ in pairs if rule not in found[stopped]]
    wrong += [f"stopped: {twin}" for _, twin in pairs if rule in found[twin]]
    wrong += [f"failed: {command}" for command in found if "setup" in "".join(found[command])]
    assert not wrong, "\n".join(wrong)
