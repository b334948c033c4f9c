"""Every row of the hook's FORMATS is really found, in samples made from its own pattern."""

import re

import pytest

from cursor_guardrail import FORMATS, Format, find_secrets
from support.detection import parser, samples_of
from support.homes import ROOT

# What always stands before a key whose anchor begins there
LEADS = {"DISCORD_WEBHOOK": "https://discord.com/api/"}

every_format = pytest.mark.parametrize("known", FORMATS, ids=lambda known: known.label)


def samples(known):
    return samples_of(known.pattern, known.label)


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
