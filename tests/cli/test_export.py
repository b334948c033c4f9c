"""`fg export`, against a stand-in collector on loopback."""

import json
import signal
import socket
import stat
import subprocess
import time
from datetime import timedelta
from email.utils import formatdate

import pytest

from cursor_guardrail import AUDIT_FILE_SIZE
from support.homes import PYTHON, ROOT, TOOLS, fake, need, wait_for
from support.logs import MONDAY, append, entry, version_1
from support.standins import Server, self_signed

HEADERS = "OTEL_EXPORTER_OTLP_HEADERS"
# The command line, with each long wait printed in place of being waited
UNHURRIED = """
import sys, time
sys.path.insert(0, sys.argv.pop(1))
waited, clock = [], time.time
time.time = lambda: clock() + sum(waited)
time.sleep = lambda seconds: waited.append(seconds) or print("waits", seconds)
from fg_cli.main import main
sys.exit(main())
"""


class Collector(Server):
    """It gives each of `replies` once, as status, body and headers, and then takes everything."""

    def __init__(self, *replies, tls=None):
        self.replies = list(replies)
        self.taken = []
        super().__init__(tls=tls)

    def answer(self, request):
        if not self.replies:
            self.taken += records_in(request)
            return 200, {}
        if reply := self.replies.pop(0):  # For None, it hangs up.
            status, body, headers = (*reply, {})[:3]
            request.handler.send_response(status)
            for header in headers.items():
                request.handler.send_header(*header)
            request.handler.end_headers()
            request.handler.wfile.write(body.encode())
        return None

    def values(self, key):
        return [value_in(record, key) for record in self.taken]


def records_in(request):
    return request.body["resourceLogs"][0]["scopeLogs"][0]["logRecords"]


def value_in(record, key):
    values = {pair["key"]: pair["value"].get("stringValue") for pair in record["attributes"]}
    return values.get(key)


def numbered(*numbers):
    return [entry(trace=str(number)) for number in numbers]


def export(home, url, *flags, **env):
    command = [PYTHON, "-c", UNHURRIED, ROOT / "hooks", "export", "--otlp", url, *flags]
    result = home.run(command, env=env)
    assert "Traceback" not in result.stderr, result.stderr
    words = map(str.split, result.stdout.splitlines())
    result.waits = [float(line[1]) for line in words if line[0] == "waits"]
    return result


def rotate(home):
    for newer, older in ((".2", ".3"), (".1", ".2"), ("", ".1")):
        if (path := home.state / f"audit.jsonl{newer}").exists():
            path.replace(home.state / f"audit.jsonl{older}")


@pytest.fixture
def collector():
    with Collector() as server:
        yield server


@pytest.fixture
def follow(home):
    """Start `export --follow`. It ends with the test."""
    started = []

    def start(url):
        command = [PYTHON, ROOT / "fg", "export", "--otlp", url, "--follow"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(subprocess.Popen(command, env=home.env, **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def test_the_official_package_reads_what_the_real_hook_logged(guarded, collector):
    python = need(TOOLS / "peers" / "bin" / "python")
    key = fake("{{github_pat}}")
    guarded.shell("echo unremarkable")
    guarded.read(".env")
    guarded.prompt(key)
    odd = entry(tool="\ud800\x1b\u00e9", duration_ms=float("nan"), rules="x", path=None, chat=7)
    leak = entry("audit", "secret.output", secrets=["STRIPE_KEY"], kind="output")
    append(guarded, [version_1(entry("deny", "guard.change")), odd, leak])
    env = {"USER": "dev", "OTEL_RESOURCE_ATTRIBUTES": "team=pay%20ments"}
    result = guarded.run(["fg-hooks", "export", "--otlp", collector.url], env=env)
    assert (result.returncode, result.stderr) == (0, "")
    assert "Sent 6 decisions" in result.stdout
    [request] = collector.requests
    assert (request.path, request.headers["Content-Type"]) == ("/v1/logs", "application/json")
    assert key.encode() not in request.raw and b"unremarkable" not in request.raw

    script = ROOT / "tests" / "support" / "peers" / "otlp_check.py"
    checked = guarded.run([python, script], b"[%s]" % request.raw)
    assert checked.returncode == 0, checked.stderr
    passed, read, prompt, old, odd, leak = json.loads(checked.stdout)
    assert passed["resource"]["user.name"] == "dev"
    assert passed["resource"]["host.name"] == socket.gethostname()
    assert passed["resource"]["team"] == "pay ments"
    assert [each["severity"] for each in (passed, read, leak)] == [9, 13, 17]
    assert read["attributes"]["fg.rules"] == ["credential.read"]
    assert read["attributes"]["fg.project"] == "app"
    assert prompt["attributes"]["fg.secrets"] == ["GITHUB_TOKEN"]
    assert (len(read["trace"]), len(read["span"])) == (32, 16)
    assert read["trace"] == prompt["trace"] != leak["trace"]
    assert (old["time"], old["trace"]) == (MONDAY.timestamp() * 10**9, "")
    assert (old["event"], old["body"]) == ("fg.decision", "deny Bash guard.change")
    assert odd["attributes"]["fg.tool"] == "??\u00e9"
    assert leak["attributes"]["fg.concerns"] == ["rotate"]


def test_each_address_keeps_its_place_and_each_record_its_id(home, collector):
    assert export(home, collector.url).returncode == 0
    assert collector.requests == []
    twin = entry(trace="twin")
    append(home, [twin, twin, entry(probe=True), *numbered(*range(600))])
    export(home, collector.url)
    append(home, numbered(600))
    export(home, collector.url + "/v1/logs/")
    assert "Sent 0 " in export(home, collector.url + "/").stdout
    assert collector.values("fg.trace") == ["twin", "twin", *map(str, range(601))]
    ids = collector.values("log.record.uid")
    assert len(set(ids)) == 603 and len(collector.requests) == 3

    rotate(home)
    export(home, collector.url + "/other")
    export(home, collector.url, "--from-start")
    assert collector.requests[3].path == "/other"
    assert collector.values("log.record.uid") == ids * 3
    places = list(home.state.glob("export-*.json"))
    assert [json.loads(path.read_text())["version"] for path in places] == [1, 1]
    assert stat.S_IMODE(places[0].stat().st_mode) == 0o600


def test_the_hooks_own_rotation_and_a_late_write_lose_nothing(guarded, collector):
    guarded.shell("ls")
    export(guarded, collector.url)
    append(guarded, [entry(trace="large", padding="x" * AUDIT_FILE_SIZE)])
    guarded.read(".env")
    guarded.shell("pwd")
    assert (guarded.state / "audit.jsonl.1").exists()
    export(guarded, collector.url)
    append(guarded, [entry("save")], "audit.jsonl.1")
    result = export(guarded, collector.url)
    assert (result.returncode, result.stderr) == (0, "")
    assert collector.values("fg.decision") == ["allow", "allow", "deny", "allow", "save"]


@pytest.mark.parametrize(("rotations", "is_outrun"), [(3, False), (4, True)])
def test_it_says_when_rotation_has_outrun_it(home, collector, rotations, is_outrun):
    append(home, numbered("first"))
    export(home, collector.url)
    for number in range(rotations):
        append(home, numbered(number))
        rotate(home)
    result = export(home, collector.url)
    assert result.returncode == is_outrun
    assert ("after 2026-11-02T00:00:00Z may be missing" in result.stderr) == is_outrun
    assert ("fg.gap" in [record["eventName"] for record in collector.taken]) == is_outrun
    assert collector.values("fg.trace")[-3:] == list(map(str, range(rotations)))[-3:]
    assert export(home, collector.url).stderr == ""


def test_a_cut_off_last_line_waits_and_a_damaged_one_is_counted(home, collector):
    one, two, three = (json.dumps(line).encode() for line in numbered(1, 2, 3))
    log = home.write(home.state / "audit.jsonl", b"\xef\xbb\xbf" + one + b"\r\n\r\n" + two)
    assert export(home, collector.url).stderr == ""
    assert collector.values("fg.trace") == ["1"]
    with open(log, "ab") as file:
        file.write(b"\n" + three[:50] + b"\n" + three + b"\n")
    assert "1 damaged line " in export(home, collector.url).stderr
    assert collector.values("fg.trace") == ["1", "2", "3"]


def test_a_damaged_place_sends_again_and_a_newer_one_is_left_alone(home, collector):
    append(home, numbered(1))
    export(home, collector.url)
    [place] = home.state.glob("export-*.json")
    place.write_text('{"version": 1, "files": [')
    assert "damaged" in export(home, collector.url).stderr
    assert collector.values("fg.trace") == ["1", "1"]
    place.write_text('{"version": 2}')
    assert "newer fg" in export(home, collector.url).stderr
    assert place.read_text() == '{"version": 2}'


def test_what_may_be_retried_is_sent_again_unchanged_after_growing_waits(home):
    append(home, numbered(1))
    with Collector((429, ""), None, (502, ""), (504, "")) as collector:
        result = export(home, collector.url)
    assert result.returncode == 0
    assert len(collector.requests) == 5 and len({each.raw for each in collector.requests}) == 1
    assert len(result.waits) == 4
    assert all(most / 2 <= wait <= most for wait, most in zip(result.waits, (1, 2, 4, 8)))


def test_it_gives_up_on_a_collector_that_stays_away_and_keeps_its_place(home):
    append(home, numbered(1))
    with Collector(*[(503, "")] * 5) as collector:
        result = export(home, collector.url)
        assert result.returncode == 1 and "tried 5 times" in result.stderr
        export(home, collector.url)
    assert collector.values("fg.trace") == ["1"]


@pytest.mark.parametrize(
    ("header", "least", "most"),
    [("40", 35, 41), ("date", 20, 51), ("soon", 0.5, 3), ("Fri, 1 Jan 99999 00:00 GMT", 0.5, 3)],
)
def test_retry_after_is_honoured(home, header, least, most):
    append(home, numbered(1))
    header = header.replace("date", formatdate(time.time() + 50, usegmt=True))
    with Collector((503, "", {"Retry-After": header})) as collector:
        assert least <= sum(export(home, collector.url).waits) <= most
    assert collector.values("fg.trace") == ["1"]


def test_a_long_retry_after_binds_the_next_run_too(home):
    append(home, numbered(1))
    with Collector((429, "", {"Retry-After": "900"})) as collector:
        results = [export(home, collector.url) for _ in range(2)]
    assert all(each.returncode == 1 and "asked fg to wait" in each.stderr for each in results)
    assert len(collector.requests) == 1


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ((401, '{"message": "no key"}'), f'"no key". Check {HEADERS}'),
        ((404, "not found"), "ends in /v1/logs"),
        ((500, ""), "answered 500"),
        ((400, "Client sent an HTTP request to an HTTPS server."), "answered 400"),
        ((200, "<!doctype html><title>Log in</title>"), "a web page"),
    ],
)
def test_other_failures_are_not_retried_and_lose_nothing(home, reply, said):
    append(home, numbered(1))
    with Collector(reply) as collector:
        result = export(home, collector.url)
        assert result.returncode == 1 and said in result.stderr
        assert len(collector.requests) == 1
        export(home, collector.url)
    assert collector.values("fg.trace") == ["1"]


@pytest.mark.parametrize(
    ("status", "body", "said", "code"),
    [
        (200, {"partialSuccess": {"rejectedLogRecords": "2", "errorMessage": "old"}}, "2 of 3", 1),
        (200, {"partialSuccess": {"rejectedLogRecords": 1}}, "1 of 3", 1),
        (200, {"partialSuccess": {"errorMessage": "\x1b[2Jslow"}}, '"?[2Jslow"', 0),
        (200, {"partialSuccess": {}}, "", 0),
        (400, {"code": 3, "message": "bad record"}, "3 of 3", 1),
    ],
)
def test_the_collectors_last_word_is_told_and_never_retried(home, status, body, said, code):
    append(home, numbered(1, 2, 3))
    with Collector((status, json.dumps(body))) as collector:
        result = export(home, collector.url)
        export(home, collector.url)
    assert said in result.stderr and bool(said) == bool(result.stderr)
    assert (result.returncode, len(collector.requests)) == (code, 1)


def test_a_request_that_is_too_large_is_halved(home):
    append(home, numbered(*range(8)))
    with Collector((413, ""), (413, "")) as collector:
        assert export(home, collector.url).returncode == 0
    assert [len(records_in(each)) for each in collector.requests] == [8, 4, 2, 2, 4]
    assert collector.values("fg.trace") == list(map(str, range(8)))


def test_headers_arrive_over_tls_and_are_never_printed_or_stored(home):
    append(home, numbered(1))
    tls, certificate = self_signed(home)
    key = "plain-words=="
    env = {HEADERS: f" Authorization = Bearer%20{key} ,x-team=a%2Cb,", "SSL_CERT_FILE": certificate}
    with Collector((401, json.dumps({"message": f"{key} is wrong"})), tls=tls) as collector:
        assert "untrusted certificate" in export(home, collector.url).stderr
        refused = export(home, collector.url, **env)
        export(home, collector.url, **env, OTEL_EXPORTER_OTLP_LOGS_HEADERS="x-logs=1")
    first, second = (request.headers for request in collector.requests)
    assert (first["Authorization"], first["x-team"]) == (f"Bearer {key}", "a,b")
    assert (second["Authorization"], second["x-logs"]) == (None, "1")
    assert "*** is wrong" in refused.stderr and key not in refused.stderr + refused.stdout
    assert not any(key in path.read_text() for path in home.state.glob("export-*"))


def test_a_redirect_is_not_followed(home, collector):
    append(home, numbered(1))
    with Collector((307, "", {"Location": collector.url + "/v1/logs"})) as first:
        result = export(home, first.url, **{HEADERS: "key=hush"})
    assert result.returncode == 1 and "no redirect" in result.stderr
    assert collector.requests == []


def test_headers_take_plain_http_to_another_machine_only_by_choice(home, collector):
    """The stand-in is the proxy, so the other machine's name is never looked up."""
    append(home, numbered(1))
    url, proxy = "http://collector.invalid:4318", {"http_proxy": collector.url}
    refused = export(home, url, **proxy, **{HEADERS: "key=hush"})
    assert refused.returncode == 2 and "--allow-http" in refused.stderr
    assert collector.requests == []
    export(home, url, "--allow-http", **proxy, **{HEADERS: "key=hush"})
    export(home, url, "--from-start", **proxy)
    assert [request.headers["key"] for request in collector.requests] == ["hush", None]


def test_bad_settings_are_refused_without_being_quoted(home, collector):
    append(home, numbered(1))
    place = collector.url.removeprefix("http://")
    urls = [place, f"ftp://{place}", f"http://me:hush@{place}", f"http://{place}?key=hush"]
    results = [export(home, url) for url in [*urls, "http://", "http://127.0.0.1:hush"]]
    for value in ("Authorization: hush", "a=hush%0D%0Ab: c", "a b=hush", "a=hush\u20ac"):
        results.append(export(home, collector.url, **{HEADERS: value}))
    assert {(each.returncode, "hush" in each.stderr) for each in results} == {(2, False)}
    assert collector.requests == []


def test_follow_outlasts_an_outage_and_a_rotation_and_keeps_a_second_exporter_out(home, follow):
    with Collector((503, "")) as collector:
        process = follow(collector.url)
        append(home, numbered(1))
        wait_for(lambda: collector.taken)
        append(home, numbered(2))
        rotate(home)
        append(home, [entry(at=MONDAY + timedelta(hours=1), trace="3")])
        second = home.fg("export", "--otlp", collector.url)
        assert second.returncode == 1 and "Another export" in second.stderr
        wait_for(lambda: len(collector.taken) >= 3)
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 130
    assert collector.values("fg.trace") == ["1", "2", "3"]


def test_an_export_killed_before_the_answer_sends_the_same_ids_again(home, follow):
    append(home, numbered(1, 2))
    with Server(lambda request: server.closing.wait(60) and None) as server:
        process = follow(server.url)
        wait_for(lambda: server.requests)
        process.kill()
        process.wait()
        server.answer = lambda request: (200, {})
        assert export(home, server.url).returncode == 0
    first, second = (
        [value_in(record, "log.record.uid") for record in records_in(request)]
        for request in server.requests
    )
    assert first == second and len(first) == 2
