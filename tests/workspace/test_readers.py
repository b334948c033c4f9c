"""The readers of credential files, against the real ones and against any text at all."""

import configparser
import io
import json
import random
import re
import string
import sys

import dotenv
import pytest
import yaml

from fg_workspace.file_secrets import named_secrets
from fg_workspace.file_state import stamp
from fg_workspace.known import file_values
from fg_workspace.pieces import ITEM, LOOSE, NAME, VALUE
from fg_workspace.read_env import MOST_GROWTH, env_values
from fg_workspace.readers import ENDINGS, format_of, pieces_of
from fg_workspace.survey import read_anew
from fg_workspace.view import hidden_spans, view_of

PRINTABLE = string.ascii_letters + string.digits + string.punctuation + "  é密"
FILES = ("/a/.env", "/a/.npmrc", "/a/secrets.json", "/a/secrets.yaml", "/a/secrets.toml")


def some(rng, alphabet, most=12):
    return "".join(rng.choices(alphabet, k=rng.randint(0, most)))


def values(form, text, kinds=(VALUE, ITEM)):
    return [(piece.name, piece.text) for piece in pieces_of(form, text) if piece.kind in kinds]


def env_line(rng):
    name = rng.choice(["FG_A", "FG_B", "fg.c", "fg-d", "'FG_E'"])
    words = [some(rng, "abc XYZ019#=:/$@{}é", 5) for _ in range(3)]
    words += rng.sample(["${FG_A}", "${FG_B:-none}", "${FG_Z}", "\\n", "\\\\", "\\q", "\\t"], 2)
    rng.shuffle(words)
    body = "".join(words).replace("${{", "$").replace("${ ", "$ ")
    if body.count("${") != sum(word.startswith("${FG") for word in words):
        body = "plain"
    value = rng.choice(
        [f"x{body}", f'"{body}"', f"'{body}'", f'"{body}\\"\n{body}."', f"'a\n\\'{body}.'", '""']
    )
    start = rng.choice(["", "  ", "export ", "\texport  "])
    sign, end = rng.choice(["=", " = ", "=\t"]), rng.choice(["", "  ", " # note", "\t#x=y"])
    if value.endswith(('\\"', "\\'")):
        value = value[:-1] + "." + value[-1]
    return rng.choice([f"{start}{name}{sign}{value}{end}"] * 5 + ["", "# FG_A=old", f"{name}="])


def test_env_files_read_as_python_dotenv_reads_them():
    rng = random.Random(13)
    for _ in range(1500):
        text = "\n".join(env_line(rng) for _ in range(rng.randint(1, 6))) + rng.choice(["", "\n"])
        expected = dotenv.dotenv_values(stream=io.StringIO(text))
        assert env_values(text) == expected, text
        assert env_values(text.replace("\n", "\r\n")) == expected, text


@pytest.mark.parametrize(
    ("line", "readings"),
    [
        ("A=one#two", ["one#two", "one"]),
        ("A=`one two`", ["one two"]),
        ("A: one", ["one"]),
        ("A= # none yet", [""]),
        ('A="C:\\Users\\"', ["C:\\Users\\"]),
        ('A="never closed', ["never closed"]),
        ("# A=old", ["old"]),
    ],
)
def test_a_line_is_read_in_each_way_that_a_dotenv_tool_has(line, readings):
    assert [text for _, text in values("env", line, (VALUE, LOOSE))] == readings


def tree(rng, depth=0):
    if depth == 3 or (depth and rng.random() < 0.6):
        return "v" + some(rng, PRINTABLE, 30) + "v"
    if depth and rng.random() < 0.4:
        return [tree(rng, depth + 1) for _ in range(rng.randint(1, 3))]
    return {f"k{number}": tree(rng, depth + 1) for number in range(rng.randint(1, 3))}


def strings_of(value, key=""):
    if isinstance(value, str):
        return [(key, value)]
    members = value.items() if isinstance(value, dict) else [(key, item) for item in value]
    return [pair for name, item in members for pair in strings_of(item, name)]


@pytest.mark.parametrize(
    ("form", "dump"),
    [
        ("json", json.dumps),
        ("json", lambda data: json.dumps(data, indent=2, ensure_ascii=False)),
        ("yaml", lambda data: yaml.safe_dump(data, allow_unicode=True, width=999)),
        ("yaml", lambda data: yaml.safe_dump(data, default_flow_style=None, width=999)),
    ],
)
def test_nested_files_give_each_string_with_its_key(form, dump):
    rng = random.Random(form)
    for _ in range(200):
        data = tree(rng)
        found = [(name.rpartition("/")[2], text) for name, text in values(form, dump(data))]
        assert found == strings_of(data), dump(data)


def test_ini_files_give_what_configparser_gives():
    rng = random.Random(3)
    for _ in range(300):
        lines = [f"k{n}{rng.choice(['=', ' = ', ': '])}v{some(rng, PRINTABLE)}" for n in range(4)]
        parser = configparser.RawConfigParser()
        parser.read_string(text := "[default]\n; note\n" + "\n".join(lines))
        assert set(parser["default"].items()) <= set(values("ini", text, (VALUE, LOOSE))), text


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        (
            "/h/.netrc",
            'machine a login password password "b \\"c"\ndefault password d',
            ['b "c', "d"],
        ),
        ("/h/.pgpass", "# a:b:c:d:e\nhost:5432:*:me:a\\:b:c\r\n", ["a:b:c"]),
        ("/h/.git-credentials", "https://me:pw@host\n", ["https://me:pw@host"]),
        ("/h/.vault-token", "one\n", ["one"]),
        ("/h/.npmrc", "//host:80/:_authToken=a=\n", ["a="]),
        ("/h/secrets.toml", "[a]\r\nb = '''c'''\r\nd = [1, {e = \"f\\tg\"}]", ["c", "1", "f\tg"]),
        ("/h/secrets.yml", "a: |\n  b\n  c\nd: >-\n  e\n  f\ng: h\n  i\n", ["b\nc", "e f", "h i"]),
        ("/h/.env.local.bak", "\ufeffA=b", ["b"]),
        ("/h/id_rsa", "A=b", []),
    ],
)
def test_a_file_is_read_by_its_name(path, text, expected):
    assert [value for _, value in values(format_of(path), text)] == expected


def test_no_text_breaks_a_reader_or_gets_a_secret_past_the_view():
    rng = random.Random(7)
    marks = [*"\"'`[]{}:=,#;|>-&!\\ \t\n\n\r", "\n  ", ": ", "- ", "'''", "//", "/*", "${", "a"]
    for _ in range(1500):
        secret = "".join(
            rng.choice("QXZJ") + rng.choice("0789") + rng.choice("kqvx") for _ in "1234"
        )
        before = some(rng, marks, 14)
        text = before + secret + some(rng, marks, 14)
        for form in ENDINGS:
            for piece in pieces_of(form, text):
                assert 0 <= piece.start <= piece.end <= len(text), (form, text)
                assert piece.kind in (NAME, VALUE, ITEM, LOOSE)
        for path in FILES:
            spans = hidden_spans(path, text)
            start, end = len(before), len(before) + len(secret)
            assert any(a <= start and end <= b for a, b in spans), (path, text)


@pytest.mark.parametrize(
    "value", ["{}://x", "https://{}/a", "postgres://app{}", "https://{}.Example/", "a://b,c://{}"]
)
def test_a_token_does_not_pass_for_a_part_of_a_url(value):
    line = "A=" + value.format(token := "Q7kZ0vX9qJ8x")
    start = line.index(token)
    assert any(a <= start and start + len(token) <= b for a, b in hidden_spans(FILES[0], line))


@pytest.mark.parametrize(
    "value",
    ["postgresql+asyncpg://db:5432/app", "HTTP://SQL-Server", "https://k3j4h5g6.example.com"],
)
def test_a_plain_url_shows(value):
    assert hidden_spans(FILES[0], "A=" + value) == []


def test_a_damaged_file_gives_values_that_are_found_again_and_do_not_show(tmp_path):
    rng = random.Random(17)
    whole = {
        ".env": 'export A_KEY="§\\n" # c\nU=redis://:§%41@h\nB_KEY=${A_KEY}§\n# OLD_KEY=§$$',
        "secrets.yml": 'a:\n  - name: PASSWORD\n    value: §\n  b: |\n    §\nc: {d: "§\\x41"}',
        "secrets.json": '{"a": {"password": "§\\u0041", "b": ["§"]}, // §\n"u": "a://§@h"}',
        "secrets.toml": '[a.b]\npassword = "§\\u0041"\nb = [1, {c = \'§\'}]\nd = """§"""',
        ".npmrc": "//h/:_authToken=§ ; c\n  password = §",
        ".netrc": 'machine a login b password "§\\\\"',
        ".pgpass": "h:1:d:u:§\\:",
    }
    noise = [b"", b"\xff", b"\r", b"\\ud800", b"://", *(mark.encode() for mark in "\"'\\\n#%${[:²")]
    for name, text in [*whole.items()] * 60:
        tokens = ["Q7kZ" + rng.randbytes(5).hex() for _ in range(text.count("§"))]
        parts = [each.encode() for each in re.findall(r"§|[A-Za-z_]+|[^§]", text)]
        for _ in range(rng.randint(1, 3)):
            parts[rng.randrange(len(parts))] = rng.choice(noise)
        data = b"".join(parts)
        for token in tokens:
            data = data.replace("§".encode(), token.encode(), 1)
        (path := tmp_path / name).write_bytes(data)
        found, note = read_anew(str(path))
        note[0] = stamp(str(path))
        assert file_values(str(path), note) == found, data
        shown = view_of(str(path)) or ""
        assert [secret for secret in [*tokens, *found] if secret in shown] == [], data


def test_references_cannot_multiply_a_file():
    text = "A=" + "x" * 10_000 + "".join(f"\nB{number}=${{A}}" for number in range(1000))
    found = env_values(text)
    assert found["B0"] == found["A"] and sum(map(len, found.values())) < 2 * MOST_GROWTH


def calls_made(work):
    count = 0

    def note(*event):
        nonlocal count
        count += 1

    sys.setprofile(note)
    try:
        work()
    finally:
        sys.setprofile(None)
    return count


@pytest.mark.parametrize(
    "unit", ['A="\n', 'A=\\"\n', "[", "a:\n ", "- ", "A=${A}${A}x\n", "a: |\n"]
)
@pytest.mark.parametrize("path", FILES)
def test_work_grows_in_line_with_the_text(path, unit):
    hidden_spans(path, unit * 20)
    small, large = (calls_made(lambda n=n: hidden_spans(path, unit * n)) for n in (100, 400))
    assert large < 6 * small


def test_work_grows_in_line_with_the_keys_that_browsers_get():
    def look(count):
        lines = (f"A_KEY=Q7kZ0vX9q{n}\nVITE_A_KEY=${{A_KEY}}\n" for n in range(count))
        assert named_secrets(FILES[0], "".join(lines)) == {}

    small, large = (calls_made(lambda n=n: look(n)) for n in (100, 400))
    assert large < 5 * small
