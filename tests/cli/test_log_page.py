"""`fg log --html`, in real Chromium."""

import json
import re
from datetime import timedelta

import pytest

from support.browser import chromium
from support.homes import fake, wait_for
from support.logs import MONDAY, append, entry, version_1, week
from support.standins import Server

EXPOSED = "#secrets > table tbody tr"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("chromium")) as running:
        yield running


@pytest.fixture
def show(home, browser):
    """Open the page of the home's log, and return its address."""

    def show(*flags, **env):
        result = home.fg("log", "--html", *flags, env=env)
        assert (result.returncode, result.stderr) == (0, "")
        assert result.stdout.isascii()
        url = home.write("page.html", result.stdout).as_uri()
        browser.open(url)
        assert browser.complaints() == []
        return url

    return show


def unfold(browser):
    browser.value("document.querySelectorAll('details').forEach(each => each.open = true)")


def overflows(browser):
    return browser.value("document.documentElement.scrollWidth > innerWidth")


def contrast(browser, selector):
    """WCAG's ratio of an element's text to the card behind it."""

    def luminance(selector, name):
        colour = browser.value(f"getComputedStyle(document.querySelector('{selector}')).{name}")
        parts = [((int(part) / 255 + 0.055) / 1.055) ** 2.4 for part in re.findall(r"\d+", colour)]
        return 0.2126 * parts[0] + 0.7152 * parts[1] + 0.0722 * parts[2] + 0.05

    pair = luminance(selector, "color"), luminance(".card", "backgroundColor")
    return max(pair) / min(pair)


def test_a_week_opens_with_what_needs_action_in_both_schemes_and_on_a_phone(home, browser, show):
    lines = week(home)
    append(home, lines)
    url = show()
    assert browser.texts(".tile b") == ["3", "24", "1"]
    assert browser.texts(".card h2") == [
        *("Secrets to rotate", "Actions that passed unchecked", "Denials that did not hold"),
        *("Decisions over time", "Top rules", "Projects", "Overrides", "Snapshots"),
    ]
    assert browser.texts(f"{EXPOSED} .name") == ["SESSION_SECRET", "STRIPE_KEY", "GITHUB_TOKEN"]
    assert "billing-api" in browser.texts(EXPOSED)[1] and "3 times" in browser.texts(EXPOSED)[1]
    assert "destructive.cloud" in browser.texts("#bypassed tbody tr")[0]
    assert browser.texts("#rules td code")[0] == "credential.read"
    assert browser.texts("#projects td:first-child b")[0] == "storefront"
    bars = "[...document.querySelectorAll('#decisions rect.deny')]"
    drawn = browser.value(f"{bars}.map(bar => [bar.textContent, bar.getBBox().height])")
    counts = [int(title.split()[-2]) for title, _ in drawn]
    assert sum(counts) == sum(line["decision"] == "deny" for line in lines)
    scale = drawn[0][1] / counts[0]
    assert [height for _, height in drawn] == pytest.approx([n * scale for n in counts], abs=0.5)

    backgrounds = set()
    for scheme, width in (("light", 1280), ("dark", 800), ("dark", 320)):
        browser.open(url, scheme, width)
        unfold(browser)
        assert not overflows(browser)
        for selector in ("td", "small", ".bad h2", ".warn h2"):
            assert contrast(browser, selector) >= 4.5
        backgrounds.add(browser.value("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2


def test_only_what_got_past_the_guard_needs_action(home, browser, show):
    def secret(name, decision, rule, **fields):
        return entry(decision, rule, secrets=[name], **fields)

    both = ["guard.bypassed", "secret.output"]
    lines = [
        secret("SEEN", "audit", "secret.output"),
        secret("SEEN", "deny", "secret.prompt"),
        secret("MASKED", "mask", "secret.output"),
        secret("PUSHED", "override", "secret.push"),
        secret("NOT_PUSHED", "deny", "secret.push"),
        secret("ASKED", "ask", "secret.file"),
        secret("TYPED", "deny", "secret.tool"),
        secret("BEHIND_AN_ALARM", "audit", "guard.bypassed", rules=both),
        secret("EMAIL", "deny", "personal.prompt"),
        version_1(entry("audit", "secret.output")),
        entry("allow", "fireguard.unavailable", fireguard="paused"),
        entry("deny", "fireguard.unavailable", fireguard="failed"),
        entry("audit", kind="output", fireguard="failed"),
        entry("override", "limit.size"),
        entry("deny", "limit.size"),
    ]
    append(home, lines)
    show()
    unfold(browser)
    assert browser.texts(".tile b") == ["5", "2", "1"]
    exposed = ["SEEN", "PUSHED", "ASKED", "BEHIND_AN_ALARM", "Kind not logged"]
    assert browser.texts(f"{EXPOSED} .name") == exposed
    assert browser.texts("#secrets details:first-of-type .name") == ["TYPED"]
    assert browser.texts("#secrets details:last-of-type .name") == ["MASKED", "NOT_PUSHED"]
    show("--decision", "deny")
    assert browser.texts("h2")[0].lower() == "worth a look"
    assert "decision deny" in browser.texts(".filtered")[0]
    show("--decision", "mask")
    assert browser.texts("h2")[0].lower() == "nothing needs action"


def test_a_credential_file_that_a_person_let_the_model_read_is_one_to_rotate(home, browser, show):
    def read(name, decision, host, kind="read"):
        return entry(decision, "credential.read", host=host, kind=kind, path=f"/work/app/{name}")

    lines = [
        read(".env.shown", "override", "cursor"),
        read(".env.attached", "override", "claude", "prompt"),
        read(".env.denied", "deny", "cursor"),
        read(".env.masked", "override", "claude"),
        read(".env.copied", "override", "cursor", "shell"),
    ]
    append(home, lines)
    show()
    unfold(browser)
    assert browser.texts("#secrets .name") == [".env.shown", ".env.attached"]
    assert browser.texts(".tile b")[0] == "2"


def test_a_real_leak_and_a_real_snapshot_can_be_acted_on_from_the_page(guarded, browser, show):
    key = fake("{{github_pat}}")
    notes = guarded.write("app/notes.txt", "a week's work\n")
    guarded.shell("rm notes.txt")
    notes.unlink()
    output = {"tool_name": "Shell", "tool_input": {"command": "./start"}, "tool_output": key}
    guarded.event("postToolUse", **output)
    append(guarded, [entry("save", "work.saved", trace="0000; id")])
    show()
    [row] = browser.texts(EXPOSED)
    assert "GITHUB_TOKEN" in row and "app" in row and "github.com" in row
    assert key not in (guarded.path / "page.html").read_text()
    assert "No longer stored" in browser.texts("#snapshots")[0]
    [command] = browser.texts("#snapshots td code")
    guarded.run(command.split(), cwd=guarded.path)
    assert notes.read_text() == "a week's work\n"


def test_logged_text_stays_text_and_nothing_is_fetched(home, browser):
    pages = []
    with Server(lambda request: serve(request, pages[0])) as server:
        text = f"\"'></title></svg></style><img src={server.url}/a><script>alert(1)</script>&lt;`x`"
        text += "\u202e\x00" + "w" * 200
        fields = dict.fromkeys(["host", "tool", "path", "trace", "workspace", "chat"], text)
        rules = [text, "secret.file", "work.saved", "guard.bypassed", "advisory.unavailable"]
        append(
            home,
            [
                entry(decision, text, rules=rules, secrets=[text], **fields)
                for decision in ("deny", "override", "mask", text)
            ],
        )
        result = home.fg("log", "--html", "--rule", "secret", env={"USER": text[:60]})
        pages.append(result.stdout.encode())
        browser.open(server.url, width=320)
        unfold(browser)
        assert browser.texts(".name")[0] == text.replace("\u202e\x00", "??")
        assert browser.texts("img, script, iframe, a:not([href^='#'])") == []
        assert browser.complaints() == [] and not overflows(browser)
        # Even markup that did get in could fetch nothing.
        adding = "document.body.append(Object.assign(new Image, {src: arguments[0]}))"
        browser.value(adding, server.url + "/b")
        assert "Content Security Policy" in wait_for(browser.complaints)[0]
    assert [request.path for request in server.requests] == ["/"]


def serve(request, page):
    request.handler.send_response(200)
    request.handler.send_header("Content-Type", "text/html")
    request.handler.end_headers()
    request.handler.wfile.write(page)


def test_an_empty_log_is_not_called_safe(browser, show):
    show()
    assert browser.texts("h2") == ["No decisions to show"]
    assert "fg-hooks doctor" in browser.texts("main")[0]


@pytest.mark.parametrize(
    ("hours", "title", "bars"),
    [(0, "hour", 7), (30, "hour", 31), (24 * 20, "day", 21), (-24 * 20_000, "323 days", 62)],
)
def test_the_chart_fits_any_span_in_local_time(home, browser, show, hours, title, bars):
    append(home, [entry("deny", "guard.change"), entry(at=MONDAY + timedelta(hours=hours))])
    show(TZ="WEST8")
    unfold(browser)
    assert browser.texts("h3")[0] == f"fg stepped in, per {title}"
    assert len(browser.texts("#decisions tbody tr")) == bars
    assert "1 November 2026" in browser.texts("header")[0]


def test_odd_lines_and_long_lists_leave_a_usable_page(home, browser, show):
    odd = [entry(**{key: value}) for key in entry() for value in (None, 3, {"a": []}, [[None]])]
    append(home, [*odd, *(entry("override", "destructive.delete") for _ in range(1000))])
    with open(home.state / "audit.jsonl", "a") as file:
        file.write("[" * 100_000 + "\n[]\n3\n" + json.dumps(entry(time="2026-13-45T00:00:00Z")))
    show()
    assert "700 more are left out" in browser.texts("#overrides")[0]
