"""The line that fg puts before Claude Code's commands, in real shells but with no client."""

import json

import pytest

from support.homes import PYTHON, Home, fake, need

TOKEN = fake("{{github_pat}}")
NOTE = "\nfg masked secrets in this output (GITHUB_TOKEN). Never write a mask back into a file.\n"
pytestmark = pytest.mark.parametrize("program", ["bash", "zsh"])


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("shell") / "it's a $home @KEY@")
    home.install("--agent", "claude").write("app/token", TOKEN + "\n")
    env_file = home.write(".claude/session-env/1/hook.sh", "")
    event = {"hook_event_name": "SessionStart", "session_id": "1; exit", "transcript_path": ""}
    hook = [PYTHON, home.path / ".claude/hooks/agent_guardrail.py", "claude"]
    for _ in range(2):
        home.run(hook, json.dumps(event), env={"CLAUDE_ENV_FILE": str(env_file)})
    home.line = env_file.read_text()
    return home


def run(app, program, command, before="", after=""):
    result = app.run([need(program), "-c", f"{before}{app.line}{command}{after}"])
    return result.stdout, result.stderr, result.returncode


def test_output_and_errors_that_go_apart_stay_apart(app, program):
    out, errors, code = run(app, program, "echo out; cat token >&2; exit 3")
    assert (out, errors, code) == ("out\n", "[GITHUB_TOKEN_1]\n" + NOTE, 3)
    assert app.line.count("# fg") == 1


@pytest.mark.parametrize("options", ["set -eu -o pipefail -C", "set -f; IFS=:", "alias cat=false"])
def test_the_users_options_change_nothing(app, program, options):
    result = run(app, program, "sed -n p token; exit 3", before=f"exec 2>&1; {options}\n")
    assert result == ("[GITHUB_TOKEN_1]\n" + NOTE, "", 3)


def test_a_command_may_delete_its_own_folder(app, program):
    before = "mkdir doomed; cd doomed; exec 2>&1\n"
    result = run(app, program, 'rmdir "$PWD"; cat ~/app/token', before=before)
    assert result == ("[GITHUB_TOKEN_1]\n" + NOTE, "", 0)


def test_a_prefix_that_wraps_the_line_in_its_own_code_still_works(app, program):
    result = run(app, program, "echo inside; exit 3", before="(", after='); echo "after $?"')
    assert result == ("inside\nafter 3\n", "", 0)
