"""Generated passwords, the places where programs print them, and keys made from a pattern."""

import itertools
import json
import random
import string
import sys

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

ALPHANUMERIC = string.ascii_letters + string.digits
ALPHABETS = {
    "letters and digits": ALPHANUMERIC,
    "letters": string.ascii_letters,
    "lower case": string.ascii_lowercase,
    "lower case and digits": string.ascii_lowercase + string.digits,
    "capitals and digits": string.ascii_uppercase + string.digits,
    "digits": string.digits,
    "hex": "0123456789abcdef",
    "base64": ALPHANUMERIC + "+/",
    "URL-safe": ALPHANUMERIC + "-_",
    "a password manager's": ALPHANUMERIC + "!@#$%^&*",
    "Django's": string.ascii_lowercase + string.digits + "!@#$%^&*(-_=+)",
    "all of ASCII": ALPHANUMERIC + string.punctuation,
    "with accents": ALPHANUMERIC + "äöüéñß§€",
}
LENGTHS = (12, 12, 14, 16, 20, 24, 32, 50)


def in_json(value):
    return json.dumps(value, ensure_ascii=False)[1:-1]


def in_single_quotes(value):
    return value.replace("\\", "\\\\").replace("'", "\\'")


# Each with the way that its syntax spells a value
PLACES = {
    "DB_PASSWORD={}": str,
    "PORT=80\nexport JWT_SECRET={}\nDEBUG=1": str,
    "12:00:01 start with SMTP_PASS={} on 587": str,
    'API_TOKEN="{}"': in_json,
    "STRIPE_API_KEY='{}'": in_single_quotes,
    '{{"user": "app", "password": "{}", "port": 5432}}': in_json,
    '["PATH=/bin", "POSTGRES_PASSWORD={}"]': in_json,
    "client_secret = '{}'": in_single_quotes,
    "db:\n  password: {}\n  port: 5432": str,
    "[client]\npassword = {}\n": str,
    "spring.datasource.password={}": str,
    "tool --password {} --verbose": str,
}


def generated(rng, alphabet):
    return "".join(rng.choices(alphabet, k=rng.choice(LENGTHS)))


def vanishes(find_secrets, place, value):
    """Is the whole of the value within one secret?"""
    spelled = PLACES[place](value)
    start = place.format("\0").index("\0")
    found = find_secrets(place.format(spelled))
    return any(each.start <= start and start + len(spelled) <= each.end for each in found)


# ---- Samples
#
# A shape is one way through a pattern: for each character, the alphabet that it is drawn from.


def characters_of(members):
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
        once = [[characters_of(body[0][1])]]
    else:
        once = shapes(body)
    return [shape * count for count in counts for shape in once]


def part_shapes(kind, value):
    if kind is parser.LITERAL:
        return [[chr(value)]]
    if kind is parser.IN:
        characters = characters_of(value)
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


def samples_of(pattern, seed):
    """Random keys of every shape. The hook passes values that repeat themselves."""
    rng = random.Random(seed)
    every_shape = shapes(parser.parse(pattern))
    return ["".join(map(rng.choice, shape)) for shape in every_shape * SEEDS]
