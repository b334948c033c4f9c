"""What all commands share: the status, help, version, suggestions, colour and a quick start."""

import os
import re
import shlex
import subprocess

import pytest

from fg_cli import main, usage
from support.homes import PYTHON, ROOT, fake
from support.installing import on_terminal, said, text


def test_the_bare_command_gives_the_status_and_the_help_in_groups(home):
    output = said(home.fg())
    assert "No agent is guarded" in output
    assert all(f"\n{heading}:\n" in output for heading in usage.GROUPS)
    assert all(f"\n  {name} " in output for name in usage.COMMANDS)
    assert output.endswith(said(home.fg("--help")).partition("\n")[2])

    home.install("--agent", "cursor,codex").write(".gemini/settings.json", "{}")
    said(home.fg("allow", "credential.read", "--path", ".env"))
    output = said(home.run(["fg-hooks"]))
    assert "Cursor: installed, local rules\n" in output and "Exceptions in force: 1" in output
    assert re.search("Codex: .*trust", output) and "Gemini CLI: not guarded" in output

    home.set(FG_AUDIT="maybe")
    assert "Cursor: everything is blocked" in said(home.fg())
    home.write(".cursor/hooks.json", "{")
    home.write(".cursor/hooks/fg_exceptions.json", "[")
    output = said(home.fg())
    assert "Cursor: not guarded" in output and "is damaged" in output and "Usage:" in output


def test_the_version_is_the_packages(home):
    version = re.search(r'(?m)^version = "(.+)"', text(ROOT / "pyproject.toml"))[1]
    assert said(home.fg("--version")) == said(home.fg("-V")) == f"fg-hooks {version}\n"


@pytest.mark.parametrize("name", usage.COMMANDS)
def test_each_help_has_examples_that_parse(home, name):
    examples = said(home.fg("help", name)).partition("\nExamples:\n")[2].splitlines()
    assert examples
    for example in examples:
        words = shlex.split(example.rpartition("fg-hooks ")[2], comments=True)
        ends = [at for at, word in enumerate(words) if word in ("|", ">", "<", "&&", "||")]
        assert words[0] == name and main.parse(words[: min(ends, default=None)]).run


@pytest.mark.parametrize(
    "typed, meant",
    [
        ("instal", "install"),
        ("Doctor", "doctor"),
        ("unod", "undo"),
        ("conf", "configure"),
        ("upgrade", "install"),
        ("--verison", "--version"),
        ("install --dryrun", "--dry-run"),
        ("allow 3fa9c2d1 --alwys", "--always"),
        ("xyzzy", None),
    ],
)
def test_a_slip_gets_a_suggestion(home, typed, meant):
    output = said(home.fg(*typed.split()), 2)
    assert re.findall("Did you mean `(.+?)`", output) == ([meant] if meant else [])
    assert len(output.splitlines()) == 2


def test_colour_is_for_a_terminal_that_wants_it(home):
    assert "\x1b" not in said(home.fg())
    for args in ([], ["allow", "--help"], ["instal"]):
        assert "\x1b[" in on_terminal(home, args, [])[1]
    for name, value in (("NO_COLOR", "1"), ("TERM", "dumb")):
        home.env[name] = value
        assert "\x1b" not in on_terminal(home, [], [])[1]
        del home.env[name]


@pytest.mark.parametrize("line", ["--version", "allow 0123abcd", "check ls", "view .env"])
def test_the_everyday_commands_load_nothing_heavy(guarded_once, line):
    entry = guarded_once.path / ".local/share/fg/fg"
    result = guarded_once.run([PYTHON, "-I", "-S", "-X", "importtime", entry, *line.split()])
    loaded = set(re.findall(r"\| +(\S+)$", result.stderr, re.M))
    assert "fg_cli.usage" in loaded and "Traceback" not in result.stderr
    heavy = {"dataclasses", "typing", "pathlib", "tempfile", "shutil", "urllib.request"}
    assert not loaded & heavy


def test_a_command_whose_reader_has_left_does_not_report_success(home):
    home.write("app/key.txt", fake("{{github_pat}}"))
    reader, writer = os.pipe()
    os.close(reader)
    command = [PYTHON, ROOT / "fg", "scan"]
    options = {"cwd": home.workspace, "env": home.env, "stderr": subprocess.PIPE}
    result = subprocess.run(command, stdout=writer, **options)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")
