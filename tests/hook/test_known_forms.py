"""A known value is found in any form that a program gives it, and among any number of others."""

import base64
import html
import json
import random
import urllib.parse

import pytest

from cursor_guardrail import Known, Masker
from support.detection import ALPHABETS

FORMS = {
    "bare": str,
    "in a URL": lambda value: urllib.parse.quote(value, safe=""),
    "in a path": urllib.parse.quote,
    "in a form": urllib.parse.quote_plus,
    "as JavaScript encodes it": lambda value: urllib.parse.quote(value, safe="!'()*~"),
    "in JSON": lambda value: json.dumps(value)[1:-1],
    "in JSON twice": lambda value: json.dumps(json.dumps(value)[1:-1])[1:-1],
    "in Python": lambda value: repr(value)[1:-1],
    "in HTML": html.escape,
    "in base64": lambda value: base64.b64encode(value.encode()).decode(),
    "in URL-safe base64": lambda value: base64.urlsafe_b64encode(value.encode()).decode(),
    "in colours": lambda value: f"{value[:3]}\x1b[01;31m\x1b[K{value[3:6]}\x1b[m\x1b[K{value[6:]}",
}
PADDING = "an ordinary line of a log, 200 OK\n" * 500
PADDINGS = {
    "short": "",
    "words": "and this is prose\n" * 1000,
    "data": "17:45:59 GET 4711\n" * 1000,
}


def values(count, seed):
    rng = random.Random(seed)
    alphabets = [*ALPHABETS.values(), ALPHABETS["letters"] + "  "]
    made = ("".join(rng.choices(rng.choice(alphabets), k=rng.randint(8, 40))) for _ in range(count))
    return {value: f"NAME_{number}" for number, value in enumerate(made)}


@pytest.mark.parametrize("padding", PADDINGS.values(), ids=list(PADDINGS))
@pytest.mark.parametrize("form", FORMS)
def test_every_value_vanishes_and_its_mask_names_it(form, padding):
    named = values(200, form)
    known = Known(named)
    for value, name in named.items():
        masked = Masker(known=known).text(f"{padding}at {FORMS[form](value)} in main")
        assert masked == f"{padding}at [{name}_1] in main"


def test_a_text_that_holds_them_all():
    named = values(200, "all")
    masked = Masker(known=Known(named)).text(PADDING + "\n".join(named))
    assert masked == PADDING + "\n".join(f"[{name}_1]" for name in named.values())


@pytest.mark.parametrize("before", range(50, 58))
def test_base64_of_a_longer_text_at_any_offset_and_over_lines(before):
    [value] = named = values(1, before)
    encoded = base64.encodebytes(f"{'#' * before}{value}\nPORT=3000\n".encode()).decode()
    masked = Masker(known=Known(named)).text(encoded)
    head, _, tail = masked.partition("[NAME_0_1]")
    assert encoded.startswith(head) and encoded.endswith(tail)
    assert len(encoded) - len(head + tail) >= len(value) * 4 // 3


def test_a_word_is_not_masked_inside_another():
    masker = Masker(known=Known({"orchards1": "DB_PASSWORD"}))
    assert masker.text("orchards1 and orchards16") == "[DB_PASSWORD_1] and orchards16"


def test_values_of_one_name_get_masks_of_their_own():
    first, second = values(2, "twins")
    masker = Masker(known=Known({first: "db.password", second: "DB_PASSWORD"}))
    assert masker.text(f"{second} {first}") == "[DB_PASSWORD_2] [DB_PASSWORD_1]"
