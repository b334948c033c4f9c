"""Advice names the command line in one way, and one that can be typed on that machine."""

import re

from support.installing import own, said

NO_LAUNCHER = {"PATH": "/usr/bin:/bin"}


def programs_named(text):
    return set(re.findall(r"`(\S*fg(?:-hooks)?) ", text))


def test_off_path_the_briefing_and_the_commands_name_the_launcher_in_full(home):
    home.install()
    for env, name in ((NO_LAUNCHER, "~/.local/bin/fg-hooks"), ({}, "fg-hooks")):
        briefing = home.event("sessionStart", env=env)["additional_context"]
        assert programs_named(briefing) == {name}
        assert programs_named(said(home.fg("install", env=env))) == {name}


def test_a_denial_by_a_system_install_alone_can_be_allowed(home):
    stage = home.path.parent / "stage"
    home.install("--system", "--root", stage)
    system = stage / "etc/cursor"
    command = own(system / "hooks.json")[0]["command"].replace("/etc/cursor", str(system))
    home.command = lambda event: ["/bin/sh", "-c", command]
    home.hooks.mkdir(parents=True)
    launcher = (stage / "usr/local/bin/fg-hooks").read_text()
    home.program("fg-hooks", launcher.replace("/usr/local/lib/fg", f"{stage}/usr/local/lib/fg"))

    denial = home.shell("git push --force")["user_message"]
    [advice] = re.findall("`(fg-hooks allow .+)`$", denial)
    said(home.run(["/bin/sh", "-c", advice]))
    assert home.shell("git push --force")["permission"] == "allow"
    assert home.shell("git push --force")["permission"] == "deny"


def test_the_installs_own_copy_stands_in_for_a_launcher_that_pipx_took_away(home):
    (home.install().path / ".local/bin/fg-hooks").unlink()
    [advice] = re.findall("`([^`]+)`$", home.shell("git push --force")["user_message"])
    assert "guard.command" in home.shell(advice)["user_message"]
    said(home.run(["/bin/sh", "-c", advice]))
    assert home.shell("git push --force")["permission"] == "allow"
