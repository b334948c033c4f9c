"""Decisions over time, as bars of inline SVG. Widths are in percent, so text keeps its size."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta

from fg_cli.auditlog import Line, moment_of, stamp
from fg_cli.markup import Markup, folded, joined, table, tag

# What each decision is called on the page, from the bottom of a bar up
NAMES = {
    "deny": "Denied",
    "ask": "Left to the host's prompt",
    "override": "Overridden",
    "mask": "Masked",
    "save": "Saved first",
    "audit": "Only recorded",
}
HOUR, DAY = timedelta(hours=1), timedelta(days=1)
MOST_HOURS, MOST_DAYS, FEWEST_BARS = 48, 62, 7
MOST_LABELS = 8
MOST_TOTALS = 9  # With more bars, a number above each would not fit.
FILL = 0.64  # of a bar's slot
HEADROOM = 20  # pixels above the tallest bar


@dataclass
class Bar:
    label: str
    title: str
    counts: Counter[str]

    def total(self, decisions: dict[str, str]) -> int:
        return sum(self.counts[decision] for decision in decisions)


def bar_of(lines: list[Line], start: datetime, step: timedelta) -> Bar:
    counts = Counter(line["decision"] for line in lines)
    day = f"{start:%a} {start.day} {start:%b}"
    if step == HOUR:
        return Bar(f"{start:%H:%M}", f"{day}, {start:%H:%M}", counts)
    if step == DAY:
        return Bar(day, day, counts)
    date = f"{start.day} {start:%b %Y}"
    return Bar(date, f"{step.days} days from {date}", counts)


def bars_of(lines: list[Line]) -> tuple[list[Bar], str]:
    """One bar for each hour, day or run of days in local time, and the name of that step.

    The lines are in the order of their times.
    """
    first, last = (moment_of(lines[end]).astimezone().replace(tzinfo=None) for end in (0, -1))
    first = first.replace(minute=0, second=0)
    if last - first < MOST_HOURS * HOUR:
        step, unit = HOUR, "hour"
    else:
        first = first.replace(hour=0)
        step = DAY * math.ceil(((last - first).days + 1) / MOST_DAYS)
        unit = "day" if step == DAY else f"{step.days} days"
    count = (last - first) // step + 1
    if count < FEWEST_BARS:
        first, count = first - (FEWEST_BARS - count) * step, FEWEST_BARS
    starts = [first + number * step for number in range(count)]
    times = [line["time"] for line in lines]
    cuts = [bisect_left(times, stamp(start.timestamp())) for start in starts[1:]]
    edges = zip(starts, [0, *cuts], [*cuts, len(lines)])
    return [bar_of(lines[low:high], start, step) for start, low, high in edges], unit


def percent(share: float) -> str:
    return f"{share * 100:.2f}%"


def middle_of(number: int, bars: list[Bar]) -> str:
    return percent((number + 0.5) / len(bars))


def stack(number: int, bars: list[Bar], names: dict[str, str], floor: int, scale: float) -> Markup:
    """One of the bars, with a piece for each of the named decisions."""
    bar = bars[number]
    left, width = percent((number + (1 - FILL) / 2) / len(bars)), percent(FILL / len(bars))
    pieces, top = [], float(floor)
    for decision, name in names.items():
        if count := bar.counts[decision]:
            height = max(1.0, count * scale)
            top -= height
            tip = tag("title", f"{bar.title}: {count:,} {name.lower()}")
            size = {"x": left, "y": f"{top:.1f}", "width": width, "height": f"{height:.1f}"}
            pieces.append(tag("rect", tip, class_=decision, **size))
    if pieces and len(bars) <= MOST_TOTALS:
        total, middle = f"{bar.total(names):,}", middle_of(number, bars)
        pieces.append(tag("text", total, x=middle, y=f"{top - 6:.1f}", class_="total"))
    return joined(pieces)


def panel(title: str, bars: list[Bar], names: dict[str, str], height: int) -> Markup:
    peak = max(bar.total(names) for bar in bars)
    scale = (height - HEADROOM) / max(1, peak)
    shapes = [tag("line", x1=0, x2="100%", y1=height, y2=height, class_="axis")]
    if len(bars) > MOST_TOTALS and peak:
        shapes.append(tag("line", x1=0, x2="100%", y1=HEADROOM, y2=HEADROOM, class_="peak"))
        shapes.append(tag("text", f"{peak:,}", x=0, y=HEADROOM - 6, class_="scale"))
    shapes += [stack(number, bars, names, height, scale) for number in range(len(bars))]
    picture = tag("svg", *shapes, width="100%", height=height + 1, role="img", aria_label=title)
    return joined([tag("h3", title), picture])


def labels(bars: list[Bar]) -> Markup:
    stride = math.ceil(len(bars) / MOST_LABELS)
    chosen = list(enumerate(bars))[stride // 2 :: stride]
    texts = [tag("text", bar.label, x=middle_of(number, bars), y=16) for number, bar in chosen]
    return tag("svg", *texts, width="100%", height=24, class_="labels", aria_hidden="true")


def chart(lines: list[Line]) -> Markup:
    """Passes outnumber the rest many times over, so they have a scale of their own."""
    bars, unit = bars_of(lines)
    totals = sum((bar.counts for bar in bars), Counter[str]())
    names = {decision: name for decision, name in NAMES.items() if totals[decision]}
    legend = [
        tag("li", tag("i", class_=decision), name, " ", tag("b", f"{totals[decision]:,}"))
        for decision, name in names.items()
    ]
    passed = {"allow": "Passed"}
    columns = {**names, **passed}
    rows = [[bar.title, *(f"{bar.counts[decision]:,}" for decision in columns)] for bar in bars]
    return joined(
        [
            tag("ul", *legend, class_="legend"),
            panel(f"fg stepped in, per {unit}", bars, names, 190) if names else "",
            labels(bars) if names else "",
            panel(f"Passed, per {unit}", bars, passed, 70),
            labels(bars),
            folded("The numbers", table(["When", *columns.values()], rows, "figures")),
        ]
    )
