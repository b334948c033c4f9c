"""The benchmark still loads, and judges its figures rightly. Nothing is timed here."""

import sys

from support.homes import ROOT

BENCH = ROOT / "tests" / "bench"
JUDGE = """
import importlib, table, measuring
for name in table.SECTIONS:
    print(importlib.import_module("sections." + name).TITLE)
bench = measuring.Bench(None, None)
for case, ms in {"quick": 200, "just so": 900}.items():
    bench.hold(measuring.LONG_PROMPT, case, ms)
print(bench.show_targets())
for case, speed in {"quick": 55, "slow": 39}.items():
    bench.hold(measuring.STREAM_SPEED, case, speed)
print(bench.show_targets())
"""


def test_every_section_loads_and_a_target_is_missed_by_its_worst_case(home):
    result = home.run([sys.executable, "-c", JUDGE], cwd=BENCH)
    assert result.returncode == 0, result.stderr
    titles = result.stdout.partition("\n\n")[0].splitlines()
    assert len(titles) == len(list(BENCH.glob("sections/*.py")))
    assert "| 900 ms | 900 | just so | met |\nTrue\n" in result.stdout
    assert "| 40 MB/s | 39 | slow | **missed** in 1 of 2 |\nFalse\n" in result.stdout
