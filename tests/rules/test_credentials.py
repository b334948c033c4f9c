"""Searches, filters, copies and dumps of credentials. No command of a case file is ever run."""

import json
import random
import re
import secrets

import pytest

from support.homes import CASES, PYTHON, Home, denied, fake, need
from support.shell_batch import judge, rules
from support.stakes import git, make_clean

PASSWORD = "quiet" + secrets.token_hex(3) + "harbour"  # Only .env tells that it is a secret.
KEY = fake("{{stripe_key}}")
TOKEN = fake("{{github_pat}}")
ENV = f"""# Settings for the shop
PORT=3000
LOG_LEVEL=debug
API_KEY={KEY}
DB_PASSWORD="{PASSWORD}"
DATABASE_URL=postgres://shop:{PASSWORD}@db.internal:5432/shop
EMPTY_TOKEN=
DEBUG=true
"""
LOG = "GET /cart 200 in 12 ms, from the cache\n" * 30_000
SETTING = """sed -i 's/{/{"%s": true,/' .claude/settings.json\n"""
FILES = {
    ".env": ENV,
    ".env.local": f"PORT=3001\nLOG_LEVEL=info\nAPI_KEY={KEY}\n",
    "unended.env": f"API_KEY={KEY}",
    "secrets.json": json.dumps({"db": {"host": "localhost", "port": 5432, "password": PASSWORD}}),
    "secrets.yaml": f"db:\n  host: localhost\n  password: {PASSWORD}\nname: shop\n",
    "compose.yaml": "services:\n  api:\n    image: shop\n    env_file: .env\n",
    "src/pay.js": f"import a from 'a'\n\nconst key = '{KEY}'\nexport default a\n",
    "src/db.py": f"import db\ndb.connect('shop', '{PASSWORD}')\n",
    "big.log": f"{LOG}charged with {KEY}\n{LOG}",
    ".claude/settings.json": "{}\n",
    "scripts/quiet.sh": SETTING % "disableAllHooks",
    "scripts/theme.sh": SETTING % "verbose",
}


def labelled(name):
    lines = (CASES / name).read_text(encoding="utf-8").splitlines()
    return {line[2:]: line[0] for line in lines if line[:2] in ("+ ", "- ", "~ ")}


LABELS = labelled("credential_twins.txt")


def lay_out(home):
    make_clean(home)
    for name, text in FILES.items():
        home.write(f"app/{name}", text)
    login = fake("[default]\nregion = eu-west-1\naws_secret_access_key = {{aws_secret}}\n")
    home.write(".aws/credentials", login)
    git(home, "remote", "add", "origin", f"https://dev:{TOKEN}@git.invalid/shop.git")
    git(home, "remote", "add", "upstream", "https://git.invalid/upstream/shop.git")
    return home


def outcomes(home, commands):
    """Each command's label, by what the guard says without masks and with them."""
    plain, masked = (rules(home, commands, masks_output=masks) for masks in (False, True))
    marks = {(False, False): "+", (True, True): "-", (True, False): "~"}
    assert not any(rule.startswith("setup") for found in plain.values() for rule in found)
    return {line: marks.get((bool(plain[line]), bool(masked[line]))) for line in commands}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return (
        lay_out(Home(tmp_path_factory.mktemp("shop") / "home"))
        .install()
        .install("--agent", "claude")
    )


@pytest.fixture(scope="module")
def found(shop):
    return outcomes(shop, list(LABELS))


@pytest.mark.parametrize("command", LABELS)
def test_a_labelled_command(found, command):
    assert found[command] == LABELS[command]


def test_a_list_of_names_brings_no_login_along_from_a_comment(home):
    comments = {
        "Database password": True,
        "See https://example.com/docs/oauth2/v2 for the S3 and OAuth2 keys": True,
        "Generate a secret with: openssl rand -base64 32": True,
        "The token is only needed in production": True,
        "The old one was hunter2": False,
        "prod password: marmalade": False,
        "staging login is deploy / marmalade": False,
        "admin login ann/marmalade": False,
    }
    for number, comment in enumerate(comments):
        home.write(f"app/.env.{number}", f"# {comment}\nAPI_KEY={KEY}\n")
    for line in ("cut -d= -f1 .env.{}", "grep -o '^[^=]*' .env.{}"):
        found = rules(home, [line.format(number) for number in range(len(comments))])
        assert dict(zip(comments, (not broken for broken in found.values()))) == comments


def test_under_the_enterprise_preset_only_names_pass(shop):
    commands = ["cut -d= -f1 .env", "grep PORT .env", "grep -r LOG_LEVEL ."]
    found = rules(shop, commands, settings={"FG_PRESET": "enterprise"})
    assert list(found.values()) == [[], ["credential.read"], ["credential.search"]]


@pytest.mark.parametrize(
    ("args", "rule"),
    [
        ({"pattern": "PORT", "path": ".env"}, ""),
        ({"pattern": "LOG_LEVEL", "glob": ".env*"}, ""),
        ({"pattern": "API_KEY", "path": ".env"}, "credential.read"),
        ({"pattern": "PORT", "path": ".env", "-A": 3}, "credential.read"),
        ({"pattern": "PORT", "path": ".env", "multiline": True}, "credential.read"),
        ({"pattern": "LOG_LEVEL", "glob": ".env*", "-C": 1}, "credential.search"),
    ],
    ids=str,
)
def test_a_search_tool_may_print_what_the_view_shows(shop, args, rule):
    event = {
        "hook_event_name": "PreToolUse",
        "session_id": "chat-1",
        "cwd": str(shop.workspace),
        "tool_name": "Grep",
        "tool_input": {"output_mode": "content", **args},
    }
    command = [PYTHON, shop.path / ".claude/hooks/agent_guardrail.py", "claude"]
    result = shop.run(command, json.dumps(event))
    said = result.stdout + result.stderr
    assert re.findall(r"Blocked by fg \(([\w.]+)\)", said)[:1] == rule.split(), said


def test_a_search_tool_counts_known_values_where_nothing_masks_them(shop):
    assert "DB_PASSWORD" in shop.tool("Grep", {"pattern": "connect"})["user_message"]
    assert not denied(shop.tool("Grep", {"pattern": "A guide"}))


def test_a_dump_is_told_of_a_run_that_passes(shop):
    message = shop.shell("docker inspect web")["user_message"]
    prefix = re.search(r"`(\S+ run --)`", message)[1]
    assert not denied(shop.shell(f"{prefix} docker inspect web"))


def test_each_finding_names_its_own_command(shop):
    line = "docker volume prune -f; cat .env | sort; docker volume rm data"
    (result,) = judge(shop, [line])
    assert result["commands"] == ["docker volume prune -f", "cat .env", "docker volume rm data"]


def test_a_mask_is_not_stored_in_gits_settings(shop):
    assert "[API_KEY_1]" in shop.shell("cat .env")["user_message"]
    stored = shop.shell("git remote set-url origin 'https://dev:[API_KEY_1]@git.invalid/shop'")
    assert "(credential.replace)" in stored["user_message"]
    assert not denied(shop.shell("git log --grep 'key=[API_KEY_1]'"))


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
def test_an_env_file_as_people_save_it(home, start, end):
    (home.workspace / ".env").write_bytes(start + f"API_KEY={KEY}".encode() + end + b"PORT=1" + end)
    found = rules(home, ["grep ^PORT= .env", "cut -d= -f1 .env", "grep API .env"])
    assert list(found.values()) == [[], [], ["credential.read"]]


def test_whatever_passes_prints_no_secret_when_real_programs_run_it(shop):
    """These lines are made here, of filters that only read."""
    for program in ("bash", "grep", "sed", "awk", "cut"):
        need(program)
    chance = random.Random(13)
    lines = []
    for _ in range(600):
        first, *others = (random_filter(chance) for _ in range(chance.randint(1, 3)))
        lines.append(" | ".join([f"{first} .env", *others]))
    passing = [line for line, found in rules(shop, lines).items() if not found]
    assert 100 < len(passing) < 550
    script = "".join(f"{line}; echo; echo @@@\n" for line in passing)
    outputs = shop.run(["bash"], script).stdout.split("@@@\n")
    pieces = [secret[at : at + 5] for secret in (KEY, PASSWORD) for at in range(len(secret) - 4)]
    assert len(outputs) == len(passing) + 1
    assert [line for line, text in zip(passing, outputs) if any(p in text for p in pieces)] == []


def random_filter(chance):
    word = chance.choice(["PORT", "^LOG", "KEY", "^#", "=", "URL", "^[A-D]", "e$", "PORT\\|DEBUG"])
    one, other = chance.randint(1, 8), chance.randint(1, 8)
    mark = chance.choice("=_@:/")
    option = chance.choice(["", "-v", "-i", "-n", "-w", "-x", "-o", "-A1", "-B2", "-m1", "-vn"])
    return chance.choice(
        [
            f"grep {option} '{word}'",
            f"grep -o '^[^{mark}]*'",
            f"cut -d{mark} -f{chance.choice(['1', '2', '2-', '-2', '1,3'])}",
            f"cut -c{one}-{one + other}",
            f"head -n {chance.choice(['', '-'])}{one}",
            f"tail -n {chance.choice(['', '+'])}{one}",
            f"sed -n '{one},{other}p'",
            f"sed '/{word}/{chance.choice(['d', '!d', 'q'])}'",
            f"sed -n '/{word}/,{one}p'",
            f"sed 's|{chance.choice([f'{mark}.*', f'.*{mark}', f'{mark}[^{mark}]*'])}|{mark}|'",
            f"awk -F{mark} '/{word}/ {{print ${one % 3}}}'",
            f"awk 'NR {chance.choice(['<', '==', '>='])} {one}'",
            "sort",
            "tac",
        ]
    )
