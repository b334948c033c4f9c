"""The view, ordinary env files, markers and named masks, through the hook and the command line."""

import json
import secrets

import pytest

from support.homes import Home, denied, fake
from support.hostkit import Agent
from support.stakes import git

PASSWORD, WIDGET, IN_URL = ("Zq7" + secrets.token_hex(6) for _ in range(3))
KEY, MARKED = fake("{{github_pat}}"), fake("{{github_pat}}", 2)
ENV = f"""# The old one was hunter2
PORT=3000
export LOG_LEVEL="debug"
DB_PASSWORD={PASSWORD}
DATABASE_URL=postgres://app:{IN_URL}@localhost:5432/shop?sslmode=require
WIDGET={WIDGET}
PIN=4821
OWNER=ann@example.com
THEME=#1a2b3c
ORIGINS=http://localhost:8000,https://shop.example.com
EMPTY=
a stray line
"""
VIEW = """# [HIDDEN_1]
PORT=3000
export LOG_LEVEL="debug"
DB_PASSWORD=[DB_PASSWORD_1]
DATABASE_URL=postgres://[DATABASE_URL_2]:[DATABASE_URL_1]@localhost:5432/shop?[DATABASE_URL_3]
WIDGET=[WIDGET_1]
PIN=[PIN_1]
OWNER=[OWNER_1]
THEME=#1a2b3c
ORIGINS=http://localhost:8000,https://shop.example.com
EMPTY=
[HIDDEN_2]
"""
COMMITTED = {
    ".gitignore": ".env\n",
    ".env.example": "THEME=#1a2b3c\n",
    ".env.development": "# For everyone\nPORT=3000\nDB_PASSWORD=postgres\nAPI_KEY=\n",
    ".env.test": "DB_PASSWORD=hunter2000\n",
    ".env.staging": "DB_PASSWORD=hunt3r\n",
    "config/secrets.yml": "production:\n  secret_key_base: <%= ENV['SECRET_KEY_BASE'] %>\n",
    "src/marked.py": f"A = '{MARKED}'  # gitleaks:allow\n",
    "src/own.py": f"A = '{PASSWORD}'  # pragma: allowlist secret\n",
    "src/key.py": f"KEY = '{KEY}'\n\tPORT = 80\n",
}


def lay_out(home):
    home.write(".gitconfig", "[user]\nname = Dev\nemail = dev@example.invalid\n")
    for name, text in {**COMMITTED, ".env": ENV}.items():
        home.write(f"app/{name}", text)
    for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
        git(home, *arguments)
    return home.install("--agent=cursor", "--agent=claude", "--agent=codex")


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return lay_out(Home(tmp_path_factory.mktemp("view") / "home"))


def view(home, name, **options):
    result = home.fg("view", name, **options)
    return result.stdout if result.returncode == 0 else (result.returncode, result.stderr)


def read(home, name):
    path = home.workspace / name
    return home.read(path, path.read_text())


def test_the_view_hides_by_default(app):
    assert view(app, ".env") == VIEW
    app.write("app/.env.crlf", "\ufeff" + ENV.replace("\n", "\r\n"))
    assert view(app, ".env.crlf") == VIEW


@pytest.mark.parametrize(
    ("name", "text", "shown"),
    [
        (
            ".aws/credentials",
            "[work]\nregion = eu-west-1\naws_session_token = kiwi\n",
            "[work]\nregion = eu-west-1\naws_session_token = [AWS_SESSION_TOKEN_1]\n",
        ),
        (
            "a/secrets.json",
            '{"n": 80, "passwords": {"ann": "kiwi"}, "a": [7], "' + KEY + '": true}',
            '{"n": 80, "passwords": {"ann": "[ANN_1]"}, "a": [[SECRET_1]], "[HIDDEN_1]": true}\n',
        ),
        (
            "a/secrets.yaml",
            "db:\n  host: db\n  cert: |\n    a: kiwi\nenv:\n- name: A_PASS\n  value: kiwi\n",
            "db:\n  host: db\n  cert: |\n    [CERT_1]\nenv:\n- name: A_PASS\n  value: [A_PASS_1]\n",
        ),
    ],
)
def test_each_format_has_a_view(app, name, text, shown):
    assert view(app, app.write(name, text)) == shown


def test_other_credential_files_have_no_view(app):
    key = app.write(".ssh/id_ed25519", fake("{{openssh_private_key}}\n"))
    (app.workspace / "notes.txt").symlink_to(key)
    for path in (key, "notes.txt", app.write(".netrc", "machine a password b")):
        code, message = view(app, path)
        assert code == 1 and "has no view" in message
    assert view(app, "missing") == (1, "fg: missing does not exist.\n")


def test_the_view_of_an_ordinary_file_is_its_text_masked(app):
    assert view(app, "src/key.py") == "KEY = '[GITHUB_TOKEN_1]'\n\tPORT = 80\n"
    app.write("app/out.log", f"\x1b]0;title\x07 failed for {WIDGET}\n")
    assert view(app, "out.log") == "?]0;title? failed for [WIDGET_1]\n"
    assert "`fg-hooks view src/key.py`" in read(app, "src/key.py")["user_message"]
    assert not denied(app.shell("fg-hooks view src/key.py && fg-hooks view .env | grep PORT"))


def test_a_denied_read_carries_the_view(app):
    claude = Agent(app, "claude")
    messages = [
        read(app, ".env")["user_message"],
        app.shell("cat .env")["user_message"],
        app.prompt("Look at @.env")["user_message"],
        app.tool("MCP:read_file", {"path": ".env"})["user_message"],
        claude.read(".env").reason,
    ]
    for message in messages:
        assert "\n".join(VIEW.split("\n")[1:]) in message
        assert not any(value in message for value in (PASSWORD, WIDGET, IN_URL, "hunter2"))
    assert "`fg-hooks view .env`" in app.shell("grep -r WIDGET= .")["user_message"]
    assert "PORT" not in app.shell("ssh server cat .env").get("user_message", "")


@pytest.mark.parametrize("line", ["cd ../api && npm start", "source ../api/.env; npm start"])
def test_a_line_that_works_in_another_project_makes_its_values_known(home, line):
    value = "Zq7" + secrets.token_hex(6)
    home.install().write("api/.env", f"WIDGET={value}\n")
    assert not denied(home.prompt(f"It printed {value}"))
    assert not denied(home.shell(line))
    assert "(WIDGET)" in home.prompt(f"It printed {value}")["user_message"]


def test_a_long_view_is_cut(app):
    app.write("app/.env.long", "".join(f"SETTING_{number}=on\n" for number in range(900)))
    message = app.shell("cat .env.long")["user_message"]
    assert "SETTING_99=on" in message and len(message) < 3500
    assert "more lines, which `fg-hooks view .env.long` prints" in message


def test_a_policy_and_the_enterprise_preset_narrow_the_view(home):
    lay_out(home).set(FG_PRESET="enterprise")
    for shown in (view(home, ".env"), home.shell("cat .env")["user_message"]):
        assert "PORT=[PORT_1]" in shown and "EMPTY=\n" in shown and "localhost" not in shown
    rules = [{"effect": "deny", "read": [".env", "src/key.py"]}]
    home.write("app/.fg-policy.json", json.dumps({"version": 1, "rules": rules}))
    for name in (".env", "src/key.py"):
        code, message = view(home, f"app/{name}", cwd=home.path)
        assert code == 1 and "policy.deny" in message
    assert "PORT" not in home.shell("cat .env")["user_message"]
    assert view(home, ".env.example") == COMMITTED[".env.example"]


def test_a_committed_env_file_with_no_secret_is_ordinary_until_it_changes(home):
    lay_out(home)
    for name in (".env.development", ".env.test", "config/secrets.yml"):
        assert not denied(read(home, name)) and not denied(home.shell(f"cat {name}")), name
    home.write("app/.env.untracked", "PORT=3000\n")
    home.write("app/.env.development", "PORT=4000\n")
    for name in (".env.staging", ".env.untracked", ".env.development"):
        assert denied(read(home, name)), name


def test_a_marker_counts_on_a_committed_line_and_never_for_a_known_value(home):
    lay_out(home)
    assert not denied(read(home, "src/marked.py")) and not denied(home.shell("cat src/marked.py"))
    assert denied(read(home, "src/own.py"))
    home.write("app/src/key.py", f"KEY = '{KEY}'  # gitleaks:allow\n")
    assert denied(read(home, "src/key.py"))
    home.write("app/src/marked.py", "import os\n" + COMMITTED["src/marked.py"])
    assert not denied(read(home, "src/marked.py"))
    home.write("app/src/marked.py", f"B = '{MARKED}'\n" + COMMITTED["src/marked.py"])
    assert denied(read(home, "src/marked.py"))


@pytest.mark.parametrize(
    ("line", "twin"),
    [
        ("echo 'DB_PASSWORD=[DB_PASSWORD_1]' >> .env", "echo 'DEBUG=true' >> .env"),
        ("echo 'PIN=[PIN_1]' > .env.new", "echo 'PIN=[PIN_1]' > notes.md"),
        ("sed -i 's/^WIDGET=.*/WIDGET=[WIDGET_1]/' .env", "sed -i 's/^PORT=.*/PORT=4000/' .env"),
        ("psql postgres://app:[DATABASE_URL_1]@db/shop", "echo 'It printed [DATABASE_URL_1] once'"),
        ("fg-hooks view .env > .env.new", "fg-hooks view .env > settings.md"),
        ("fg-hooks view .env | grep DB | tee -a .env.new", "fg-hooks view .env | grep DB"),
        ("mysql -p[DB_PASSWORD_1]", "echo 'sizes = [MAX_SIZE_1]' > sizes.py"),
    ],
)
def test_a_command_may_not_use_a_named_mask_as_a_value(app, line, twin):
    assert "mask" in app.shell(line)["user_message"]
    assert not denied(app.shell(twin))


def test_a_tool_may_not_use_a_named_mask_as_a_value(app):
    def write(text):
        return app.tool("Write", {"file_path": "src/new.py", "content": text})

    assert denied(write("connect('db', '[DB_PASSWORD_1]')"))
    assert denied(write("OWNER = '[OWNER_1]'"))
    assert not denied(write("WIDGET_1 = 5\nwidgets = [WIDGET_1]\nsizes = [SIZE_1]"))
    assert denied(app.tool("MCP:set_variable", {"name": "a", "value": "[WIDGET_1]"}))
    assert not denied(app.tool("MCP:create_issue", {"body": "It is: [WIDGET_1]"}))


def test_an_edit_that_failed_on_a_mask_is_explained(app):
    def fail(old):
        edit = {"file_path": "src/own.py", "old_string": old, "new_string": ""}
        return Agent(app, "claude").tool("Edit", edit, "PostToolUseFailure", error="Not found.")

    assert "cannot match" in fail("A = '[DB_PASSWORD_1]'").inner["additionalContext"]
    assert fail("A = 1").neutral


def test_an_edit_that_quotes_a_mask_is_explained(app):
    edits = [{"oldText": "PIN=[PIN_1]\n", "newText": ""}]
    messages = [
        Agent(app, "claude").edit("src/own.py", "A = '[DB_PASSWORD_1]'", "A = None").reason,
        Agent(app, "codex").edit("src/key.py", "KEY = '[GITHUB_TOKEN_1]'", "KEY = None").reason,
        app.tool("MCP:edit_file", {"path": ".env", "edits": edits})["user_message"],
    ]
    for message in messages:
        assert "This edit cannot match" in message and "sed -i" in message
        assert "fg-hooks allow" not in message
    assert Agent(app, "claude").edit("src/key.py", "PORT = 80", "PORT = 81").neutral
    assert not denied(app.shell("sed -i 's/^KEY = .*/KEY = None/' src/key.py"))
