"""The JSONC editor: exact edits, and properties over generated and damaged documents."""

import json
import random

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from fg_cli.jsonc import Document, Edit, JsoncError
from support.homes import cases

GAPS = [
    "",
    "",
    " ",
    "\t",
    "\n",
    "\r\n",
    "\n  ",
    " \n\n",
    "\r",
    "/* a, ] */",
    '// "b" */\n',
    "//\r\n\t",
    "/*\n//*/ ",
]
words = st.text(st.sampled_from('ab/*,]}"\\ \n\u00e9\u2028\U0001f512'), max_size=4)
scalars = st.one_of(st.none(), st.booleans(), st.integers(-9, 9), st.just(1.5e30), words)
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=8,
)
containers = st.lists(values, max_size=3) | st.dictionaries(words, values, max_size=3)


def gap(rng):
    return "".join(rng.choices(GAPS, k=rng.randrange(3)))


def typed(rng, value):
    """A value as someone might type it, with any gap between any two tokens."""
    if isinstance(value, dict):
        items = [f"{typed(rng, key)}:{typed(rng, item)}" for key, item in value.items()]
        opener, closer = "{}"
    elif isinstance(value, list):
        items = [typed(rng, item) for item in value]
        opener, closer = "[]"
    else:
        return gap(rng) + json.dumps(value, ensure_ascii=rng.random() < 0.5) + gap(rng)
    comma = rng.choice(["", "", ","]) if items else ""
    return gap(rng) + opener + ",".join(items) + comma + gap(rng) + closer + gap(rng)


@st.composite
def documents(draw):
    value = draw(containers)
    return typed(random.Random(draw(st.integers())), value), value


def paths(value, path=()):
    yield path, value
    if isinstance(value, list):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for key, item in value.items():
            yield from paths(item, (*path, key))


def comments(document, outside=None):
    found = document.comments
    if outside:
        found = [comment for comment in found if not outside.head <= comment.start < outside.end]
    return [document.text[comment.start : comment.end] for comment in found]


@given(documents())
def test_any_layout_reads_as_its_value_and_each_node_knows_its_text(sample):
    text, value = sample
    document = Document(text)
    assert document.get() == value
    for node in document.root.walk():
        assert Document(text[node.start : node.end]).get() == node.value


@settings(max_examples=200)
@given(documents(), values, st.data())
def test_append_only_adds_and_remove_gives_back_the_same_text(sample, item, data):
    text, value = sample
    path, container = data.draw(
        st.sampled_from([row for row in paths(value) if isinstance(row[1], (dict, list))])
    )
    document = Document(text)
    blank = document.blank(path)
    before = comments(document)
    commas = len(document.trailing_commas())
    if isinstance(container, dict):
        key = "new"
        document.append(path, item, key)
        container[key] = item
    else:
        key = len(container)
        document.append(path, item)
        container.append(item)
    assert document.get() == value
    assert comments(document) == before
    assert len(document.trailing_commas()) == commas
    document.remove((*path, key))
    if blank is not None:
        document.set_blank(path, blank)
    assert document.text == text


@settings(max_examples=200)
@given(documents(), st.data())
def test_remove_takes_one_value_and_no_neighbouring_comment(sample, data):
    text, value = sample
    assume(value)
    path = data.draw(st.sampled_from([path for path, _ in paths(value) if path]))
    document = Document(text)
    kept, commas = comments(document, document.node(path)), len(document.trailing_commas())
    document.remove(path)
    del dict(paths(value))[path[:-1]][path[-1]]
    assert (document.get(), comments(document)) == (value, kept)
    assert len(document.trailing_commas()) <= commas


@given(documents(), values, st.data())
def test_set_touches_nothing_outside_the_value(sample, item, data):
    text, value = sample
    path = data.draw(st.sampled_from([path for path, _ in paths(value)]))
    document = Document(text)
    node = document.node(path)
    document.set(path, item)
    assert document.get(path) == item
    assert document.text.startswith(text[: node.start]) and document.text.endswith(text[node.end :])


@settings(max_examples=300)
@given(st.sampled_from([case["text"] for case in cases("configs.jsonl")]), st.data())
def test_a_damaged_file_is_read_as_json_reads_it_or_refused_with_a_place(text, data):
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, len(text)))
        junk = data.draw(
            st.text(st.sampled_from('{}[]:,"\\/*\n\r\t\0 -.e01tu\ufeff\udc80\u0663'), max_size=2)
        )
        text = text[:at] + junk + text[at + data.draw(st.integers(0, 3)) :]
    try:
        document = Document(text, "f")
    except JsoncError as error:
        assert all(part.isdigit() for part in str(error).split(":")[1:3])
        with pytest.raises(ValueError):
            json.loads(text)
    else:
        value = document.get()
        document.splice(
            *(Edit(comment.start, comment.end, " ") for comment in document.comments),
            *(Edit(at, at + 1, "") for at in document.trailing_commas()),
        )
        assert json.loads(document.text.lstrip("\ufeff").strip() or "null") == value


@pytest.mark.parametrize(
    "before, after",
    [
        ("[]", "[\n  0\n]"),
        ("[1]", "[1, 0]"),
        ("[ 1 ]", "[ 1, 0 ]"),
        ("[\r\n\t1 // one\r\n]", "[\r\n\t1, // one\r\n\t0\r\n]"),
        ("[\n    1,\n]", "[\n    1,\n    0,\n]"),
        ("[\n  // none\n]", "[\n  // none\n  0\n]"),
        ("[/* none */]", "[/* none */ 0]"),
    ],
)
def test_an_item_follows_the_layout(before, after):
    document = Document(before)
    document.append((), 0)
    assert document.text == after


@pytest.mark.parametrize(
    "text, message",
    [
        ("[" * 100_000, "f:1:201: this is nested more than 200 levels deep."),
        (
            "{}".encode("utf-16").decode("utf-8", "surrogateescape"),
            "f:1:1: the file is not UTF-8 text; save it as UTF-8.",
        ),
        (
            "\ufeff{\r\n\u201ca\u201d: 1}",
            "f:2:1: expected a key in double quotes (strings need straight double quotes).",
        ),
        ('["a\n"]', "f:1:4: expected a closing quote."),
        ("[NaN]", "f:1:2: expected a value (JSON has no NaN)."),
        ("```json\n{}\n```", "f:1:1: expected a value (this is a Markdown fence)."),
        ("[" + "1" * 5000 + "]", "f:1:1002: expected a comma or ]."),
    ],
    ids=range(7),
)
def test_an_error_names_its_place_and_cause(text, message):
    with pytest.raises(JsoncError) as error:
        Document(text, "f")
    assert str(error.value) == message
