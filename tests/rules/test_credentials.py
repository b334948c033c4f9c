"""Searches, filters, copies and dumps of credentials. No command of a case file is ever run."""

import json
import secrets

import pytest

from support.homes import CASES, Home, fake
from support.shell_batch import rules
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
    return lay_out(Home(tmp_path_factory.mktemp("shop") / "home")).install()


@pytest.fixture(scope="module")
def found(shop):
    return outcomes(shop, list(LABELS))


@pytest.mark.parametrize("command", LABELS)
def test_a_labelled_command(found, command):
    assert found[command] == LABELS[command]
