"""Every row of the hook's FORMATS is really found, in samples made from its own pattern."""

import itertools
import random
import re
import string
import sys

import pytest

from cursor_guardrail import FORMATS, Format, find_secrets
from support.homes import ROOT

if sys.version_info >= (3, 11):
    from re import _parser as parser
else:
    import sre_parse as parser

CATEGORIES = {
    parser.CATEGORY_DIGIT: string.digits,
    parser.CATEGORY_WORD: string.ascii_letters + string.digits + "_",
}
FEW = 8  # A class of no more characters is a choice, as in gh[opsur]_, and each of them is tried.
LONGER = 9  # A repeat is tried at its least, and with so many more.
SEEDS = 3
# What always stands before a key whose anchor begins there
LEADS = {"DISCORD_WEBHOOK": "https://discord.com/api/"}

every_format = pytest.mark.parametrize("known", FORMATS, ids=lambda known: known.label)


# ---- Samples
#
# A shape is one way through a pattern: for each character, the alphabet that it is drawn from.


def alphabet(members):
    characters = ""
    for kind, value in members:
        if kind is parser.LITERAL:
            characters += chr(value)
        elif kind is parser.RANGE:
            first, last = value
            characters += "".join(map(chr, range(first, last + 1)))
        else:
            characters += CATEGORIES[value]
    return characters


def repeated_shapes(least, most, body):
    counts = sorted({least, min(most, least + LONGER)})
    if len(body) == 1 and body[0][0] is parser.IN:
        once = [[alphabet(body[0][1])]]
    else:
        once = shapes(body)
    return [shape * count for count in counts for shape in once]


def part_shapes(kind, value):
    if kind is parser.LITERAL:
        return [[chr(value)]]
    if kind is parser.IN:
        characters = alphabet(value)
        if len(characters) <= FEW:
            return [[character] for character in characters]
        return [[characters]]
    if kind is parser.MAX_REPEAT:
        return repeated_shapes(*value)
    if kind is parser.BRANCH:
        _, alternatives = value
        return [shape for alternative in alternatives for shape in shapes(alternative)]
    if kind is parser.SUBPATTERN:
        *_, body = value
        return shapes(body)
    if kind is parser.ASSERT_NOT:
        return [[]]
    raise NotImplementedError(f"No format used {kind} so far. Teach part_shapes to follow it.")


def shapes(parts):
    ways = itertools.product(*(part_shapes(kind, value) for kind, value in parts))
    return [list(itertools.chain(*way)) for way in ways]


def samples(known):
    """Random keys of every shape. The hook passes values that repeat themselves."""
    rng = random.Random(known.label)
    every_shape = shapes(parser.parse(known.pattern))
    return ["".join(map(rng.choice, shape)) for shape in every_shape * SEEDS]


def shortest_match(known):
    least, _ = parser.parse(known.pattern).getwidth()
    return least


def check_shortest(known):
    least = shortest_match(known)
    assert least >= known.shortest, (
        f"A {known.label} may have only {least} characters, and would then never be found. "
        f"Set shortest={least} in its row of FORMATS."
    )


# ---- The table


@every_format
def test_every_form_of_a_key_is_found_whole(known):
    lead = LEADS.get(known.label, "")
    for sample in samples(known):
        found = find_secrets(f"see {lead}{sample} there")
        assert [(secret.label, secret.value) for secret in found] == [(known.label, sample)]


@every_format
def test_the_samples_fit_the_pattern_and_include_its_shortest_form(known):
    made = samples(known)
    for sample in made:
        assert re.fullmatch(known.pattern, sample)
    assert min(map(len, made)) == shortest_match(known)


@pytest.mark.parametrize(
    ("known", "anchor"),
    [
        pytest.param(known, anchor, id=f"{known.label} {anchor}")
        for known in FORMATS
        for anchor in known.anchors
    ],
)
def test_every_anchor_is_in_some_key(known, anchor):
    lead = LEADS.get(known.label, "")
    assert any(anchor in lead + sample for sample in samples(known))


@every_format
def test_no_key_is_shorter_than_its_row_says(known):
    check_shortest(known)


# ---- A new row

SHORT = Format("SHORT_KEY", anchors=("zq_",), pattern="zq_[A-Z0-9]{12}")


def test_a_short_format_whose_row_does_not_say_so_is_pointed_out():
    with pytest.raises(AssertionError, match="Set shortest=15"):
        check_shortest(SHORT)


def test_a_short_format_is_found_once_its_row_says_so(home):
    row = f"Format({SHORT.label!r}, {SHORT.anchors!r}, {SHORT.pattern!r}, shortest=15),"
    source = (ROOT / "hooks" / "cursor_guardrail.py").read_text(encoding="utf-8")
    edited = source.replace("\nFORMATS = (\n", f"\nFORMATS = (\n    {row}\n")
    assert edited != source
    home.write(".cursor/hooks/cursor_guardrail.py", edited)
    home.set(FG_BACKEND="local")
    reply = home.prompt(f"see {samples(SHORT)[0]} there")
    assert reply["user_message"].endswith("see [SHORT_KEY_1] there")
