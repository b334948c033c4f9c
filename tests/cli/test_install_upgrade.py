"""What 0.1.0 stored keeps working after an upgrade to this checkout. These tests stay for good."""

import json
import re
import shutil

import pytest

from cursor_guardrail import VERSION
from fg_hosts.catalogue import HOSTS
from support.clients import drive, shell
from support.homes import PYTHON, Home, fake
from support.installing import (
    FILES,
    assert_guards,
    commands_in,
    first_release,
    hooks_of,
    named_command,
    parsed,
    register,
    said,
    text,
    tree,
    trust_codex,
    verdict,
)

ALL = ",".join(FILES)
EXCEPTED, OTHER = fake("{{linear_key}}"), fake("{{npm_token}}")
FORCE_PUSH = "git push --force origin scratch"


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    return first_release(tmp_path_factory.mktemp("first-release"))


def old_fg(home, old, *args):
    return said(home.run([PYTHON, old / "fg", *args]))


def store_exceptions(home):
    """One of each kind, made with the old command line from the old denials."""
    said(home.run(["fg-hooks", "allow", "credential.read", "--path", ".env.local"]))
    rule = re.search(r"\(([\w.-]+)\):", verdict(home, "cursor", "shell", FORCE_PUSH).text)[1]
    said(home.run(["fg-hooks", "allow", rule, "--command", FORCE_PUSH]))
    for kind, what in (("prompt", f"use {EXCEPTED}"), ("shell", "terraform destroy")):
        command = named_command(verdict(home, "cursor", kind, what).text, "allow")
        assert "--fingerprint" in command
        said(home.run(command))


def assert_all_that_was_stored_works(home, name):
    for kind, excepted, twin in [
        ("read", ".env.local", ".env"),
        ("shell", FORCE_PUSH, "git push --force origin main"),
        ("shell", "terraform destroy", "terraform destroy -auto-approve"),
        ("prompt", f"use {EXCEPTED}", f"use {OTHER}"),
    ]:
        assert verdict(home, name, kind, excepted).verdict == "pass", (name, excepted)
        assert verdict(home, name, kind, twin).verdict in ("deny", "mask"), (name, twin)
    assert "(team.publish)" in verdict(home, name, "shell", "cd web && sudo npm publish").text
    assert verdict(home, name, "shell", "git commit -m 'npm publish'").verdict == "pass"


def use_fireguard(home, fireguard):
    settings = "".join(f"{name}={value}\n" for name, value in fireguard.settings.items())
    flags = ["--key-stdin", "FIRERAVEN_FAIL_MODE=closed", "FG_CACHE_SEC=0"]
    said(home.run(["fg-hooks", "configure", *flags], settings))


def add_the_documented_check(home, old):
    check = re.search(r"(?s)```python\n(.*?)```", text(old / "docs/checks.md"))[1]
    for name in FILES:
        home.write(hooks_of(home, name) / "fg_checks/no_publish.py", check)


def what_must_not_change(home):
    """Cursor's file gains events, so there only the command counts."""
    paths = [home.path / file for name, file in FILES.items() if name != "cursor"]
    paths += [hooks_of(home, name) / "config.env" for name in FILES]
    paths.append(home.path / ".codex/config.toml")
    return list(map(text, paths)), set(commands_in(home.hooks_json, "cursor"))


def assert_the_log_goes_on(home, log):
    assert said(home.run(["fg-hooks", "log", "--json"])).startswith(log)
    lines = map(json.loads, log.splitlines())
    trace = next(line["trace"] for line in lines if line["decision"] == "deny")
    assert "deny" in said(home.run(["fg-hooks", "log", trace]))


def assert_no_hash_is_left(home, hashes):
    stored = "".join(text(hooks_of(home, name) / "fg_exceptions.json") for name in FILES)
    assert len(hashes) == 2 and not any(guessable in stored for guessable in hashes)


def test_settings_exceptions_log_checks_and_trust_survive(home, old, fireguard):
    home.furnish()
    originals = {name: text(register(home, name, ["./mine.sh"])) for name in ("cursor", "codex")}
    old_fg(home, old, "install", "--local", "--agent", ALL)
    store_exceptions(home)
    use_fireguard(home, fireguard)
    add_the_documented_check(home, old)
    trust_codex(home)
    assert_all_that_was_stored_works(home, "claude")
    log = said(home.run(["fg-hooks", "log", "--json"]))
    before = what_must_not_change(home)
    hashes = re.findall("[0-9a-f]{16}", text(home.hooks / "fg_exceptions.json"))

    assert "earlier release" in said(home.fg("allow", "credential.read", "--path", "a"), 1)
    assert f"Would replace fg 0.1.0 with {VERSION}." in said(home.fg("install", "--dry-run"))

    assert said(home.fg("install")).count(f"Replaced fg 0.1.0 with {VERSION}.") == len(FILES)

    assert_no_hash_is_left(home, hashes)
    assert what_must_not_change(home) == before
    assert not list(home.path.glob("**/hooks/**/*.py*.fg-backup"))
    assert "another release" not in said(home.run(["fg-hooks", "doctor"]))
    assert_the_log_goes_on(home, log)
    assert FORCE_PUSH in said(home.run(["fg-hooks", "allow", "--list"]))
    # This writes the file of exceptions anew.
    said(home.run(["fg-hooks", "allow", "credential.read", "--path", "fixtures"]))
    for name in FILES:
        assert_all_that_was_stored_works(home, name)
    fireguard.fault = lambda request: (500, {})
    assert "FIRERAVEN_FAIL_MODE is closed" in verdict(home, "claude", "shell", "make").text
    said(home.run(["fg-hooks", "uninstall"]))
    assert {name: text(home.path / FILES[name]) for name in originals} == originals


def test_the_real_codex_still_trusts_the_hook(home, old):
    old_fg(home.furnish(), old, "install", "--local", "--agent", "codex")
    trust_codex(home)
    said(home.fg("install", "--agent", "codex"))
    drive(
        home,
        "codex",
        calls=[shell("codex", "touch harmless"), shell("codex", "touch denied; cat .env")],
        trust=False,
    )
    assert (home.workspace / "harmless").exists() and not (home.workspace / "denied").exists()


def test_cursors_entries_gain_the_after_events(home, old):
    old_fg(home, old, "install", "--local")
    assert "is not registered: postToolUseFailure" in said(home.fg("doctor"), 1)
    hooks = parsed(home.install().hooks_json)["hooks"]
    matchers = [
        entry["matcher"]
        for event in ("postToolUse", "postToolUseFailure")
        for entry in hooks[event]
    ]
    assert matchers == ["^(MCP:|Shell$)", "^Shell$"]


def test_an_upgrade_for_one_host_covers_the_others_and_leaves_their_settings(home, old):
    old_fg(home, old, "install", "--local", "--agent", "claude,gemini")
    before = text(hooks_of(home, "gemini") / "config.env")
    home.install("--agent", "claude", "--advisories")
    assert "another release" not in said(home.fg("doctor")) and not home.hooks_json.exists()
    assert text(hooks_of(home, "gemini") / "config.env") == before


def test_a_projects_entries_are_replaced_where_they_stand(home, old):
    old_fg(home.furnish(), old, "install", "--local", "--project", "--agent", ALL)
    assert "on a branch that lacks its script" in home.fg("doctor").stdout
    said(home.fg("install", "--project"))
    assert "on a branch that lacks its script" not in home.fg("doctor").stdout
    for name in FILES:
        host = HOSTS[name]
        file = home.workspace / host.file("project", str(home.workspace))
        assert len(commands_in(file, name)) == len(host.events)
        assert_guards(home, name, file=file)


def test_a_system_install_is_upgraded_for_every_host(home, old, tmp_path):
    flags = ["--system", "--root", tmp_path / "stage"]
    old_fg(home, old, "install", "--local", "--agent", "cursor,claude,codex", *flags)
    before = text(codex := tmp_path / "stage/etc/codex/hooks.json")
    said(home.fg("install", *flags))
    assert "another release" not in said(home.fg("doctor", *flags)) and text(codex) == before


@pytest.mark.parametrize("verb", ["install", "uninstall"])
@pytest.mark.parametrize("mishap", ["hooks deleted", "home moved"])
def test_the_old_entries_are_known_with_nothing_behind_them(tmp_path, old, mishap, verb):
    home = Home(tmp_path / "first home")
    old_fg(home, old, "install", "--local", "--agent", ALL)
    if mishap == "home moved":
        moved = Home(tmp_path / "second")
        shutil.copytree(home.path, moved.path, dirs_exist_ok=True)
        shutil.rmtree(home.path)
        home = moved
    else:
        kept = {name: data for name, (data, _) in tree(home.path).items() if name in FILES.values()}
        for name, file in FILES.items():
            shutil.rmtree(hooks_of(home, name))
            home.write(file, kept[file])
    said(home.fg(verb, *(["--local"] if verb == "install" else [])))
    for name, file in FILES.items():
        left = commands_in(home.path / file, name) if (home.path / file).exists() else []
        assert len(left) == (len(HOSTS[name].events) if verb == "install" else 0)
        if left:
            assert_guards(home, name)
