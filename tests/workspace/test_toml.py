"""The TOML reader, against the standard one."""

import json
import re
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cursor_guardrail import TooLarge
from fg_workspace import toml
from support.homes import ROOT

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib  # pytest depends on it there.

VALID = {
    "nothing": "",
    "comments": '# a = true\n[t] # [u]\nb = "# no comment" # comment\nc = true# comment',
    "booleans": 'a = true\nb = false\nc = "true"',
    "tables": "a = true\n[t]\nb = true\n\n  [ t . u ]\n  c = true\n[empty]",
    "a table after its child": "[t.u]\na = true\n[t]\nb = true",
    "dotted keys": "a.b.c = true\na . d = false\n[t]\ne.f = true",
    "quoted keys": '"a.b" = true\n\'c "d"\' = true\n"" = true\n"\\u00e9" = true',
    "a path as a key": '[hooks.state."C:\\\\me\\\\hooks.json:stop:0:0"]\nhash = "sha256:0a"',
    "arrays of tables": '[[a]]\nn = "1"\n[a.t]\nb = true\n[[a.c]]\n[[a]]\nn = "2"\n[[a.c]]',
    "inline tables": 'a = { b = true, c.d = "}", e = { f = [] } }\ng = {}',
    "arrays": 'a = []\nb = ["x", \'y\', true]\nc = [["]"], [{ d = "," }]]',
    "an array over lines": 'a = [ # one\n  "x", # two\n\n  "y"\n  ,\n]\nb = true',
    "escapes": r'a = "\b\t\n\f\r\"\\ \u00e9 \U0001F600 \\n"',
    "literal strings": r"a = 'C:\new\"'" + "\nb = ''",
    "long strings": 'a = """\n[t]\nb = "c"\n"""\nd = """x \\ \n\n  y"""\ne = """""x"""""',
    "long literal strings": "a = '''\n[t]\\\n'''\nb = '''''x'''''\nc = ''''''",
    "CRLF": '[t]\r\na = true\r\nb = """x\r\ny"""\r\nc = [\r\n"z",\r\n]\r\n',
    "this project's": re.sub(r"= (\d+)", r'= "\1"', (ROOT / "pyproject.toml").read_text()),
}
FAULTY_LINES = ["words alone", "= true", "b =", 'b = "open', "b = '''open", "[open", "[]", "b = [}"]


@pytest.mark.parametrize("text", VALID.values(), ids=VALID)
def test_it_reads_what_tomllib_reads(text):
    assert toml.loads(text) == tomllib.loads(text)


TEXTS = st.text("ab .#=,[]{}'\"\\\n\té", max_size=6)
VALUES = st.recursive(
    TEXTS | st.booleans(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=8,
)


def spelled(value):
    if isinstance(value, dict):
        return "{" + ", ".join(pairs_of(value)) + "}"
    if isinstance(value, list):
        return "[" + ",\n".join(map(spelled, value)) + "]"
    return json.dumps(value)


def pairs_of(table):
    return [f"{spelled(key)} = {spelled(value)}" for key, value in table.items()]


@given(TEXTS, st.dictionaries(TEXTS, VALUES, max_size=3))
def test_generated_tables_are_read_back(name, table):
    text = "\n".join([f"[{spelled(name)}]", *pairs_of(table)])
    assert toml.loads(text) == tomllib.loads(text) == {name: table}


def test_a_byte_order_mark_is_passed_over():
    assert toml.loads("\ufeff[t]\na = true") == {"t": {"a": True}}


@pytest.mark.parametrize("value", ["1_000", "-1.5e3", "1979-05-27 07:32:00Z", "https://a.example"])
def test_any_other_value_is_its_text(value):
    assert toml.loads(f"a = {value} # comment\nb = [{value}]") == {"a": value, "b": [value]}


@pytest.mark.parametrize("line", FAULTY_LINES)
def test_a_faulty_line_costs_only_itself(line):
    assert toml.loads(f"[t]\na = true\n{line}\nc = true") == {"t": {"a": True, "c": True}}


@settings(max_examples=1000)
@given(st.lists(st.sampled_from([*"a.=[]{},#'\"\\\n ", '"""', "'''", "[[", "a=", "\\UFFFFFFFF"])))
def test_any_text_gives_a_table(pieces):
    assert isinstance(toml.loads("".join(pieces)), dict)


def test_endless_nesting_names_the_limit():
    with pytest.raises(TooLarge, match="nested"):
        toml.loads("a = " + "[" * 10_000)


@pytest.mark.parametrize(
    "keys, value",
    [(("t", "a"), False), (("t", "b"), None), (("t", "a", "b"), None)],
    ids=["there", "missing", "below a value"],
)
def test_a_value_is_found_by_its_keys(keys, value):
    assert toml.value_at(toml.loads("t.a = false"), *keys) is value
