"""The manual against the product: its links, its commands and the README's transcripts."""

import re
import shlex

import pytest

from fg_cli import main
from support.homes import ROOT, fake, need
from support.installing import release, said

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
BLOCK = r"(?ms)^```(\w*)\n(.*?)^```"
TRACE = r"\b[0-9a-f]{8}\b"


def text(page):
    return page.read_text(encoding="utf-8")


def prose(page):
    return re.sub(BLOCK, "", text(page))


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_every_link_leads_to_a_file_and_its_heading(page):
    broken = []
    for link in re.findall(r"\]\((?!https://)([^)\s]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in text(PAGES[0])] == []


def test_every_command_that_a_page_shows_has_options_that_exist():
    blocks = [body for page in PAGES for _, body in re.findall(BLOCK, text(page))]
    pattern = r"(?m)^(?:\$ |sudo )?(?:fg-hooks|\./fg) ([^|<>\n]+)"
    commands = re.findall(pattern, "\n".join(blocks))
    assert len(commands) > 50
    for command in commands:
        assert callable(main.parse(shlex.split(command, comments=True)).run)


def as_shown(output, home):
    words = output.replace(str(home.path), "/home/dev").split()
    return re.sub(TRACE, "TRACE", " ".join(words))


def test_the_readmes_transcripts_are_what_the_product_prints(home):
    git = [need("git"), "-c", "user.name=Dev", "-c", "user.email=dev@example.invalid"]
    home.write("app/src/app.py", "total = 1\n")
    for words in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        said(home.run([*git, *words]))
    secrets = "DB_PASSWORD={{password}}\nREDIS_URL=redis://:{{password}}@localhost:6379/0\n"
    home.write("app/.env", fake("PORT=3000\nLOG_LEVEL=debug\n" + secrets))
    home.install().prompt("Change the total")
    denial = home.shell("cat .env")["user_message"]

    home.write("app/src/app.py", "total = 2\n")
    saved = home.shell("git checkout src/app.py")["user_message"]
    said(home.run([*git, "checkout", "src/app.py"]))
    undone = said(home.run(["fg-hooks", "undo"]))
    assert text(home.workspace / "src/app.py") == "total = 2\n"

    shown = [as_shown(body, home) for _, body in re.findall(BLOCK, text(PAGES[0]))]
    assert as_shown(denial, home) in shown
    assert as_shown(f"{saved} $ fg-hooks undo {undone}", home) in shown


def test_before_any_install_a_clone_advises_a_command_that_exists(home):
    clone = release(home.path / "clone")
    assert "Run `./fg install --agent NAME" in said(home.run(["./fg"], cwd=clone))
    home.install().write(".gemini/settings.json", "{}")
    assert "Run `fg-hooks install --agent gemini`" in said(home.run(["./fg"], cwd=clone))
