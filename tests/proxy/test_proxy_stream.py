"""Masks that stream: `fg mask` as a filter, and the properties of the masker behind it."""

import itertools
import json
import random
import re
import signal
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cursor_guardrail import MASK_FORM, SECRET_OUTPUT, Action, Masker, Settings
from fg_proxy import coding, memory, wire
from fg_proxy.masking import MessageMasker
from fg_proxy.memory import Memory
from fg_proxy.stream import MaskStream
from support.homes import PYTHON, ROOT, fake
from support.proxies import Program, fg, limited, linux_only

TOKEN, PASSWORD, KEY = fake("{{github_pat}}"), fake("{{password}}"), fake("{{rsa_private_key}}")
KEY_LINES = KEY.split("\n")
MASK_COMMAND = [PYTHON, ROOT / "fg", "mask"]


@pytest.fixture
def live(home):
    with fg(home, "mask") as running:
        yield running


def passed(live, text):
    live.send(text.encode())
    return live.line().decode()


# ---- The command


def test_each_line_comes_out_before_the_next_goes_in(live):
    assert passed(live, f"a {TOKEN}\nb {TOKEN[:20]}") == "a [GITHUB_TOKEN_1]\n"
    assert passed(live, f"{TOKEN[20:]}\n") == "b [GITHUB_TOKEN_1]\n"
    assert passed(live, "password:\n") == "password:\n"
    assert passed(live, f"  {PASSWORD}\n") == "  [PASSWORD_1]\n"
    assert passed(live, f"then {PASSWORD}\n") == "then [PASSWORD_1]\n"


def test_a_key_that_is_cut_short_holds_up_no_later_line(live):
    assert passed(live, "\n".join([*KEY_LINES[:4], "request 0 served\n"])) == "[PRIVATE_KEY_1]\n"
    assert live.line() == b"request 0 served\n"
    for number in range(1, 10):
        line = fake(f"request {number} trace={{{{md5}}}}\n")
        assert passed(live, line) == line


def test_a_key_is_masked_though_other_lines_come_between_its_own(live):
    assert passed(live, f"{KEY_LINES[0]}\nrequest served\n") == KEY_LINES[0] + "\n"
    assert live.line() == b"request served\n"
    for line in KEY_LINES[1:8]:
        assert re.fullmatch(MASK_FORM + "\n", passed(live, line + "\n"))
        assert passed(live, "request served\n") == "request served\n"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_loses_nothing_that_was_read(live, number):
    assert passed(live, f"first\nlast {TOKEN} é") == "first\n"
    live.process.send_signal(number)
    assert live.line().decode() == "last [GITHUB_TOKEN_1] é"
    assert live.process.wait(30) == 128 + number
    assert live.errors.read_text() == ""


def test_in_a_file_a_value_is_masked_before_the_line_that_names_it(home):
    filler = "nothing here\n" * 100_000
    text = f"try {PASSWORD} {TOKEN}\n{filler}[GITHUB_TOKEN_1] password={PASSWORD}"
    with open(home.write("app.log", "skipped\n" + text), "rb", buffering=0) as file:
        file.seek(8)
        result = subprocess.run(
            MASK_COMMAND, stdin=file, env=home.env, capture_output=True, text=True
        )
    masked = f"try [PASSWORD_1] [GITHUB_TOKEN_2]\n{filler}[GITHUB_TOKEN_1] password=[PASSWORD_1]"
    assert result.stdout == masked


def test_a_file_is_not_appended_to_itself(home):
    path = home.write("app.log", "a line\n")
    result = home.run([*limited("-f 100"), "sh", "-c", '"$@" < "$0" >> "$0"', path, *MASK_COMMAND])
    assert result.returncode == 1
    assert "input file" in result.stderr
    assert path.read_text() == "a line\n"


LARGE = {
    "lines": (("GET /health 200 in 3 ms " * 40 + "\n") * 1000, 105),
    "one line": ("GET /health 200 in 3 ms " * 40_000, 105),
    "one word": ("a" * 1_000_000, 100),
}


def fed(home, pieces):
    """The output for this input, and the peak of memory, under a 400 MB cap."""
    with Program(home, [*limited("-v 400000"), *MASK_COMMAND]) as masking:
        for piece in pieces:
            masking.send(piece.encode())
        peak = masking.peak_megabytes()
        return masking.finish().decode(), peak


@linux_only
@pytest.mark.parametrize("name", LARGE)
def test_a_hundred_megabytes_pass_in_flat_memory(home, name):
    block, count = LARGE[name]
    output, peak = fed(home, [*itertools.repeat(block, count), f" {TOKEN}"])
    is_right = output == block * count + " [GITHUB_TOKEN_1]"  # too long for pytest to compare
    assert is_right
    assert peak < 50


@linux_only
def test_very_many_secrets_pass_in_flat_memory_and_no_two_share_a_mask(home):
    rng = random.Random(1)
    count = 150_000
    lines = (f"secret=Zq{rng.getrandbits(128):032x}\n" for _ in range(count))
    output, peak = fed(home, [f"password={PASSWORD}\n", "".join(lines), f"{PASSWORD}\n"])
    first, *masked, last = output.splitlines()
    assert len(set(masked)) == count and sum(line.endswith("]") for line in masked) > 0.999 * count
    assert first == "password=[PASSWORD_1]"
    assert last.startswith("[PASSWORD_")
    assert peak < 120
    assert (home.path / "stderr.txt").read_text().count("too many named secrets") == 1


# ---- The stream


def streamed(pieces, personal=False, hurried=False):
    stream = MaskStream(personal)
    output = []
    for piece in pieces:
        output.append(stream.feed(piece))
        if hurried:
            output.append(stream.hurry())
    return "".join([*output, stream.finish()])


def cut(data, rng, longest):
    start = 0
    while start < len(data):
        size = rng.randint(1, longest)
        yield data[start : start + size]
        start += size


ENCRYPTED = "\n".join(
    [KEY_LINES[0], "Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,0A1B", "", *KEY_LINES[1:]]
)


@pytest.mark.parametrize(
    "key",
    [KEY, ENCRYPTED, "\n".join([*KEY_LINES[:9], "AbC1dQ==", KEY_LINES[-1]])],
    ids=["plain", "encrypted", "short last line"],
)
@pytest.mark.parametrize(
    "form",
    ["{}\n", "{}\r\n", "web-1 | 12:00:01 {}\n", '  "{}\\n" +\n', '{{"log":"{}","to":"out"}}\n'],
)
def test_a_key_with_a_pause_after_each_line_is_masked_as_if_it_came_at_once(key, form):
    lines = [form.format(line) for line in ("before it", *key.split("\n"), "after it")]
    assert streamed(lines, hurried=True) == Masker().text("".join(lines))


SECRETS = [
    "{{github_pat}}",
    "{{jwt}}",
    "{{aws_key}}",
    "{{postgres_url}}",
    "{{rsa_private_key}}",
    "{{openssh_private_key}}",
    "password={{password}}",
    "password:\n  {{password}}",
    '"secret":\r\n "{{aws_secret}}"',
    "mysql -u app \\\n  -p{{password}}",
    "- name: DB_PASSWORD\n  value: {{password}}",
    "echo {{password}} | docker login --password-stdin",
    "4539 1488 0343 6467",
    "ann@mail.invalid",
]
HARMLESS = [
    "{{pem_certificate}}",
    "{{git_sha}}",
    "{{integrity}}",
    "{{png_base64}}",
    "public_token={{password}}",
    "the key is lost",
    "é 秘密 <bad> \0",
    "password:",
    "-----",
    "",
    "\n\n",
]
PARTS = st.sampled_from([*SECRETS, *HARMLESS]) | st.integers(1, 9).map(
    lambda count: "\n".join(KEY_LINES[:count])
)
SEEDS = st.integers(0, 1 << 32).map(random.Random)


@settings(max_examples=200)
@given(st.lists(PARTS, max_size=25), SEEDS, st.sampled_from([1, 7, 100, 5000]), st.booleans())
def test_however_a_text_is_cut_it_is_masked_as_the_whole_is(parts, rng, longest, personal):
    gaps = ["\n", "\r\n", " ", "\n" + "an ordinary line\n" * 300]
    text = "".join(fake(part, rng.random()) + rng.choice(gaps) for part in parts)
    text = text.replace("<bad>", coding.decode(b"\xff\xe9"))
    pieces = coding.decode_chunks(cut(coding.encode(text), rng, longest))
    assert streamed(pieces, personal) == Masker(personal).text(text)


@given(st.lists(PARTS, max_size=25), SEEDS)
def test_pauses_in_the_input_reveal_nothing(parts, rng):
    text = "".join(
        fake(part, rng.random()) + rng.choice(["\n", "\nan ordinary line\n"]) for part in parts
    )
    whole = Masker().text(text)
    paused = streamed(cut(text, rng, 100), hurried=True)
    hidden = {word for word in re.findall("[A-Za-z0-9+/]{12,}", text) if word not in whole}
    assert not [word for word in hidden if word in paused]
    assert paused.count("an ordinary line") >= whole.count("an ordinary line")


@settings(max_examples=30)
@given(SEEDS, st.sampled_from([3000, 70_000, 300_000]))
def test_a_very_long_line_is_masked_as_the_whole_is(rng, longest):
    parts = (
        fake(rng.choice(SECRETS), rng.random()) + " and so on" * rng.randrange(1, 60)
        for _ in range(600)
    )
    text = " ".join(parts).replace("\r", "").replace("\n", "\\n")
    assert streamed(cut(text, rng, longest)) == Masker().text(text)


def test_a_secret_longer_than_all_that_is_held_is_hidden_to_its_end():
    rng = random.Random(1)
    text = f"a secret={rng.randbytes(1_000_000).hex()}{'0' * 99} b"
    assert streamed(cut(text, rng, 70_000)) == "a secret=[SECRET_1] b"


def test_a_value_in_use_keeps_its_mask_while_others_are_forgotten(monkeypatch):
    monkeypatch.setattr(memory, "MOST_MASKS", 5)
    lines = [f"{TOKEN} {fake('{{github_pat}}', number)}\n" for number in range(50)]
    assert streamed(lines).splitlines() == [
        f"[GITHUB_TOKEN_1] [GITHUB_TOKEN_{number}]" for number in range(2, 52)
    ]


# ---- JSON


class Raw(str):
    """JSON text that stands as it is."""


STRINGS = st.builds(fake, PARTS, st.integers(0, 3)) | st.text(max_size=8)
NUMBERS = st.sampled_from(["12345678901234567.89", "1e400", "-0.0", "1.50", "null", "true"]).map(
    Raw
)
NAMES = st.sampled_from(["password", "data", "text", "name", "value", "é"])
VALUES = st.recursive(
    STRINGS | NUMBERS,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(NAMES, inner, max_size=4),
)


def spelled(value, rng):
    """JSON text with uneven spacing and escapes."""
    gap = rng.choice(["", " ", "\t\r\n"])
    if isinstance(value, Raw):
        return value
    if isinstance(value, list):
        return f"[{gap}{','.join(spelled(item, rng) for item in value)}]"
    if isinstance(value, dict):
        members = (f"{spelled(key, rng)}:{gap}{spelled(item, rng)}" for key, item in value.items())
        return "{" + ",".join(members) + "}"
    if rng.random() < 0.2:
        value = json.dumps({"inner": value})
    return json.dumps(value, ensure_ascii=rng.random() < 0.5).replace("/", rng.choice(["/", "\\/"]))


def masked_json(text):
    message = [wire.parse(text)]
    action = Action("output", Settings("", FG_BACKEND="local", FG_AUDIT="off"))
    MessageMasker(action, SECRET_OUTPUT).apply([(message, 0)], Memory())
    return wire.rewrite(text, message[0])


@settings(max_examples=500)
@given(VALUES, SEEDS)
def test_in_json_only_masked_strings_change_and_masking_twice_changes_nothing(value, rng):
    text = spelled(value, rng)
    masked = masked_json(text)
    assert masked_json(masked) == masked
    before, after = (re.split(r'("(?:[^"\\]|\\.)*")', one) for one in (text, masked))
    assert before[::2] == after[::2]
    for old, new in zip(before[1::2], after[1::2]):
        assert old == new or re.search(MASK_FORM, new)
        if not json.loads(old).startswith("{"):
            kept = re.split(r"\[[A-Z_]+_\d+\]", json.loads(new))
            assert re.fullmatch(".+".join(map(re.escape, kept)), json.loads(old), re.DOTALL)
