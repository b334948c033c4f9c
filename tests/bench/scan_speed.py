"""The secret scan's speed on ordinary source, and its growth on awkward text.

python3 tests/bench/scan_speed.py
"""

import random
import string
import sys
import sysconfig
import time
import timeit
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "hooks"))

from cursor_guardrail import Known, Masker

AWKWARD = [
    "a",
    " ",
    "1",
    "1 ",
    "a.",
    "a@",
    "+1 ",
    "sk-",
    "ghp_",
    "-eyJ",
    "eyJa.eyJ",
    "://a:",
    "://a:b@",
    "AKIA",
    "7:AA",
    "token=",
    "password is ",
    'key="',
    "password=Zq81Lm{} ",
    "secret for a ",
    "mysql -u ",
    "login ",
    "curl -u a",
    "a:b@",
    'auth("a", ',
    "PASSWORD='",
    "kind: Secret\ndata: a: ",
    "-----END PRIVATE KEY-----",
    "\x1b[0mAKIA",
    "-----BEGIN PRIVATE KEY-----",
    "-----BEGIN PRIVATE KEY-----\n",
    "\nQUJDREVGR0hJSktMTU5PUFFSU1RVVg",
]


SIZE = 1_000_000


def known_values(shortest):
    rng, alphabet = random.Random(shortest), string.ascii_letters + string.digits + "+/!"
    values = ("".join(rng.choices(alphabet, k=rng.randint(shortest, 64))) for _ in range(200))
    return Known(dict.fromkeys(values, "NAME"))


def seconds(text, personal=False, known=None):
    def scan():
        Masker(personal, known=known).text(text)

    return min(timeit.repeat(scan, timer=time.process_time, number=1, repeat=3))


def main():
    library = Path(sysconfig.get_path("stdlib"))
    source = "".join(path.read_text("utf-8") for path in library.glob("*.py"))
    megabytes = len(source) / 1e6
    print(f"standard library: {megabytes:.1f} MB at {megabytes / seconds(source):.0f} MB/s")
    for shortest in (16, 8):
        speed = megabytes / seconds(source, known=known_values(shortest))
        print(f"  with 200 known values of {shortest} to 64 characters: {speed:.0f} MB/s")
    for unit in AWKWARD:
        text = "".join(unit.format(number) for number in range(SIZE // len(unit)))[:SIZE]
        small = seconds(text[: SIZE // 10], personal=True)
        large = seconds(text, personal=True)
        growth = f"ten times the input costs {large / small:.1f} times the time"
        print(f"{unit!r:36} {SIZE / 1e6 / large:7.1f} MB/s, and {growth}")


if __name__ == "__main__":
    main()
