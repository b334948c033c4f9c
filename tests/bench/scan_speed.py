"""The secret scan's speed on ordinary source, and its growth on awkward text: python3 tests/bench/scan_speed.py"""

import sys
import sysconfig
import time
import timeit
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "hooks"))

from cursor_guardrail import Masker

AWKWARD = [
    *(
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
    ),
    *(
        "token=",
        "password is ",
        'key="',
        "password=Zq81Lm{} ",
        "secret for a ",
        "mysql -u ",
        "login ",
        "curl -u a",
    ),
    *(
        "-----BEGIN PRIVATE KEY-----",
        "-----BEGIN PRIVATE KEY-----\n",
        "\nQUJDREVGR0hJSktMTU5PUFFSU1RVVg",
    ),
]


def seconds(text, personal=False):
    return min(
        timeit.repeat(
            lambda: Masker(personal).text(text), timer=time.process_time, number=1, repeat=3
        )
    )


source = "".join(
    path.read_text("utf-8") for path in Path(sysconfig.get_path("stdlib")).glob("*.py")
)
print(
    f"standard library: {len(source) / 1e6:.1f} MB at {len(source) / seconds(source) / 1e6:.0f} MB/s"
)
for unit in AWKWARD:
    text = "".join(unit.format(number) for number in range(2_000_000 // len(unit)))[:2_000_000]
    small, large = seconds(text[:200_000], True), seconds(text, True)
    print(
        f"{unit!r:36} {2 / large:7.1f} MB/s, and ten times the input costs {large / small:.1f} times the time"
    )
