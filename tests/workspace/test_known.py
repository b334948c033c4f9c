"""Where known values come from, that a change counts at once, and that none is stored."""

import base64
import json
import os
import secrets

import pytest

from cursor_guardrail import digest
from fg_workspace.survey import MOST_FILES, MOST_FOLDERS, MOST_FOLDERS_LATER
from support.homes import PYTHON, ROOT, denied
from support.stakes import git

PROGRAM = """
import json, sys
started = []
sys.addaudithook(lambda event, args: event == "subprocess.Popen" and started.append(args[1]))
from fg_workspace.known import known_values
values = known_values(sys.argv[1:2], *sys.argv[2:])
print(json.dumps([values, started, [name for name in sys.modules if "fg_workspace." in name]]))
"""


def shapeless():
    return "Zq7" + secrets.token_hex(6)


def look(home, *places, env=None):
    """The known values, the programs that were started, and the modules that were loaded."""
    command = [PYTHON, "-c", PROGRAM, *(places or [home.workspace])]
    result = home.run(command, env={"PYTHONPATH": str(ROOT / "hooks"), **(env or {})})
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def known(home, *places, **options):
    return look(home, *places, **options)[0]


@pytest.fixture
def project(home):
    home.write(".gitconfig", "[user]\nname = Dev\nemail = dev@example.invalid\n")
    home.write("app/.gitignore", ".env\n.env.local\n")
    git(home, "init", "-q")
    return commit(home)


def commit(home):
    git(home, "add", "-A")
    git(home, "commit", "-qm", "Save")
    return home


def test_values_come_from_every_source_and_none_is_stored(project):
    files = {
        "app/.env": ("WIDGET", "PORT=3000\r\nexport WIDGET='{}' # note\r\n"),
        "app/apps/web/.env.local": ("DB_URL", "DB_URL=postgres://app:{}@db/app"),
        "app/a/b/c/d/e/prod.env": ("OLD_TOKEN", "# OLD_TOKEN={}"),
        "app/config/secrets.yml": ("STRIPE", "production:\n  stripe: {}\n"),
        "app/.streamlit/secrets.toml": ("DB_PASSWORD", '[db]\ndbPassword = "{}"'),
        "app/credentials.json": ("SECRET", '{{"secret": "{}", "etag": "k3j4h5g6f7d8s9a0"}}'),
        "app-fix/.env": ("IN_TREE", "IN_TREE={}"),
        "app/config/master.key": ("TOKEN", "{}"),
        "app/secrets/jwt_secret.txt": ("TOKEN", "{}\n"),
        "app/services/build/.env": ("IN_BUILD", "IN_BUILD={}"),
        ".aws/credentials": ("AWS_SESSION_TOKEN", "[default]\naws_session_token = {}"),
        ".npmrc": ("AUTH_TOKEN", "//npm.example.com/:_authToken={}"),
        ".pypirc": ("PASSWORD", "[index]\nusername: me\npassword: {}"),
        ".netrc": ("NETRC_PASSWORD", "machine a login b password {}"),
        ".pgpass": ("PGPASSWORD", "db:5432:*:me:{}"),
        ".git-credentials": ("GIT_URL", "https://me:{}@git.example.com"),
        ".config/gh/hosts.yml": ("OAUTH_TOKEN", "example.com:\n    oauth_token: {}"),
    }
    git(project, "worktree", "add", "-q", "../app-fix")
    expected = {}
    for name, (label, text) in files.items():
        value = shapeless()
        expected[value] = label
        project.write(name, text.format(value))
    remote, exported, wide = shapeless(), shapeless(), shapeless()
    git(project, "remote", "add", "origin", f"https://me:{remote}@git.example.com/a.git")
    project.write("app/.env.production", f"SAVED_WIDE={wide}\r\n".encode("utf-16"))
    expected.update({remote: "GIT_URL", exported: "CI_TOKEN", wide: "SAVED_WIDE"})
    for name in ("app/node_modules/a/.env", "app/dist/a/.env", "app/.env.example", "other/.env"):
        project.write(name, f"API_KEY={shapeless()}")
    os.mkfifo(project.workspace / ".env.pipe")
    env = {"CI_TOKEN": exported, "WINDOW_HANDLE": shapeless(), "PWD": "/Gone/" + shapeless()}

    assert known(project, env=env) == known(project, env=env) == expected
    stored = "".join(path.read_text() for path in project.state.rglob("*") if path.is_file())
    assert "WIDGET" in stored
    assert [value for value in expected if value in stored or digest(value) in stored] == []


def test_a_change_counts_at_the_next_event(project):
    first, second, third, fourth = (shapeless() for _ in range(4))
    for number in range(150):
        project.write(f"app/packages/p{number}/package.json", "{}")
        project.write(f"app/packages/p{number}/src/deep/index.js", "")
    file = project.write("app/.env", f"ONE={first}")
    assert known(project) == known(project) == {first: "ONE"}
    before = file.stat()
    file.write_text(f"ONE={second}")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    project.write("app/packages/p149/.env", f"TWO={third}")
    project.write("app/packages/new/config/.env", f"THREE={fourth}")
    assert known(project) == {second: "ONE", third: "TWO", fourth: "THREE"}
    file.unlink()
    assert known(project) == {third: "TWO", fourth: "THREE"}


def test_the_repository_above_and_the_current_folder_count(project):
    above, elsewhere = shapeless(), shapeless()
    project.write("app/.env", f"ONE={above}")
    inner = project.write("app/web/index.js", "").parent
    other = project.write("other/.env", f"TWO={elsewhere}").parent
    assert known(project, inner) == {above: "ONE"}
    assert known(project, inner, other) == {above: "ONE", elsewhere: "TWO"}


def test_a_home_that_is_the_workspace_keeps_its_personal_folders_unwalked(home):
    value = shapeless()
    home.write("app/.env", f"ONE={value}")
    for name in ("Library/a/.env", ".cache/a/.env"):
        home.write(name, f"TWO={shapeless()}")
    assert known(home, home.path) == {value: "ONE"}


def test_only_a_committed_template_makes_a_value_harmless(project):
    default, real = shapeless(), shapeless()
    project.write("app/.env", f"ONE={default}\nDB_URL=mysql://me:{real}@db/app\n")
    project.write("app/.env.example", f"ONE={default}\n")
    assert known(project).keys() == {default, real}
    commit(project)
    assert known(project).keys() == {real}
    project.write("app/.env.example", (project.workspace / ".env").read_text())
    project.write("app/.env.local", f"TWO={real}")
    assert known(project).keys() == {real}


def test_made_up_passwords_are_not_known(project):
    real = shapeless() + shapeless()
    project.write("app/.env", "DB_USER=shopfront\nDB_PASSWORD=shopfront\n")
    project.write("app/.env.test", f"DB_PASSWORD=hunter2000\nAPI_KEY={real}\n")
    assert known(project).keys() == {"hunter2000", real}
    assert known(commit(project)).keys() == {real}


def test_a_password_that_the_project_uses_as_a_word_is_not_known(project):
    passwords = {"NEXTCLOUD": "nextcloud", "DB": "bookshop", "A": "prometheus", "B": "sunshine"}
    lines = [f"{name}_PASSWORD={word}" for name, word in passwords.items()]
    project.write("app/.env", "\n".join([*lines, "DB_NAME=bookshop_dev"]))
    project.write("app/compose.yaml", "services:\n  prometheus:\n    B_PASSWORD: sunshine\n")
    assert known(project).keys() == {"sunshine"}


def test_a_key_that_is_handed_to_browsers_is_not_known(project):
    key, password = shapeless(), shapeless()
    lines = [f"PUSHER_APP_KEY={key}", "VITE_PUSHER_APP_KEY=${PUSHER_APP_KEY}"]
    lines += [f"DB_PASSWORD={password}", "VITE_DB=${DB_PASSWORD}"]
    project.write("app/.env", "\n".join(lines))
    assert known(project).keys() == {password}


def test_a_value_is_known_as_the_program_gets_it(project):
    first, second = shapeless(), shapeless()
    project.write("app/.env", f"DB_PASSWORD=a$${first}")
    encoded = base64.b64encode(second.encode()).decode()
    project.write("app/k8s/secrets.yaml", f"kind: Secret\ndata:\n  password: {encoded}\n")
    for _ in range(2):
        assert known(project).keys() == {f"a$${first}", f"a${first}", encoded, second}


def make_folders(home, count):
    for number in range(count):
        (home.workspace / f"a{number // 100}/{number}").mkdir(parents=True)


def test_git_finds_the_files_that_a_walk_does_not_reach(project):
    make_folders(project, MOST_FOLDERS)
    project.write("app/z/z/.gitignore", "private/\n")
    project.write("app/z/z/inner/.keep", "")
    git(project, "init", "-q", "z/z/inner")
    names = ("z/.env", "z/prod.env", "private/a/b/.env", "inner/a/.env")
    expected = {shapeless(): name for name in names}
    for value, name in expected.items():
        project.write(f"app/z/z/{name}", f"ONE={value}")
    project.write("app/z/z/private/node_modules/a/.env", f"ONE={shapeless()}")
    assert known(project).keys() == expected.keys()


def test_a_search_that_is_cut_short_says_so_once_and_goes_on(home):
    make_folders(home, MOST_FOLDERS + 2 * MOST_FOLDERS_LATER)
    home.write("app/z/z/z/.env", f"ONE={(value := shapeless())}")
    home.install()
    first, second = home.shell("ls"), home.shell("ls")
    assert not denied(first) and "too many folders" in first["user_message"]
    assert "user_message" not in second
    assert any(denied(home.shell(f"echo {value}")) for _ in range(50))
    assert "user_message" not in home.shell("ls", conversation_id="chat-2")


def test_of_too_many_files_the_env_files_are_read_and_the_user_is_told(home):
    for number in range(MOST_FILES):
        home.write(f"app/a{number}/credentials.json", "")
    home.write("app/z/z/.env", f"ONE={(value := shapeless())}")
    assert "more than 1,000 credential files" in home.install().shell("ls")["user_message"]
    assert denied(home.shell(f"echo {value}"))


def test_a_file_that_a_checkout_brings_counts_at_once(project):
    default, brought = shapeless(), shapeless()
    for number in range(100):
        project.write(f"app/a/b/c{number}/index.js", "")
    project.write("app/web/.env", f"ONE={default}")
    project.write("app/web/.env.example", f"ONE={default}")
    git(commit(project), "switch", "-qc", "other")
    project.write("app/a/b/c99/prod.env", f"TWO={brought}")
    git(commit(project), "switch", "-q", "-")
    for _ in range(3):  # A stamp is kept once it has settled.
        assert known(project) == {}
    git(project, "switch", "-q", "other")
    values, started, _ = look(project)
    assert values == {brought: "TWO"}
    assert "diff-tree" in started[0]


def test_a_key_in_an_mcp_config_is_known(project):
    expected = {}
    for name in (".cursor/mcp.json", "app/.mcp.json", "app/.vscode/mcp.json"):
        key = shapeless()
        expected[key] = "ACME_API_KEY"
        env = {"ACME_API_KEY": key, "A_TOKEN": "${input:a-token}", "B_TOKEN": "YOUR_TOKEN_HERE"}
        headers = {"Authorization": "Bearer ${ACME_TOKEN}"}
        args = ["-y", "@acme/server@1.2.3", "--project", shapeless()]
        server = {"command": "npx", "args": args, "env": env, "headers": headers}
        project.write(name, json.dumps({"mcpServers": {"acme": server}}))
    assert known(project) == expected
    assert denied(project.install().shell("cat ~/.cursor/mcp.json"))
    project.write(".cursor/mcp.json", json.dumps({"mcpServers": {"a": {"headers": headers}}}))
    assert not denied(project.shell("cat ~/.cursor/mcp.json"))


def test_another_projects_values_outlast_a_search(home):
    other = home.write("other/.env", f"ONE={(value := shapeless())}").parent
    assert known(home, home.workspace, other) == {value: "ONE"}
    (path,) = home.state.glob("records/*")
    notes = json.dumps({**json.loads(path.read_text().partition(" ")[2]), "expires": 0})
    path.write_text(f"{digest(notes)} {notes}")
    assert known(home) == {value: "ONE"} and notes not in path.read_text()


def test_an_event_starts_no_program_and_loads_no_reader(project):
    default, real, token = shapeless(), shapeless(), shapeless()
    project.write("app/.env", f"ONE={default}\nTWO={real}\nURL=redis://:${{TWO}}@cache")
    project.write("app/.env.local", f'URL=redis://:{real}%21@cache\nKEY="{real}\\n."')
    project.write("app/.env.example", f"ONE={default}\n")
    commit(project)
    for _ in range(3):  # A stamp is kept once it has settled.
        values, started, modules = look(project, env={"CI_TOKEN": token, "A_KEY_ID": real})
    assert list(values) == [real, real + "%21", real + "!", real + "\n.", token] and not started
    assert sorted(modules) == ["fg_workspace.file_state", "fg_workspace.known"]


def test_values_are_known_where_no_record_can_be_kept(home):
    home.write(".local", "in the way")
    home.write("app/.env", f"ONE={(value := shapeless())}")
    assert known(home) == {value: "ONE"}
