"""Ask Wellworn about one package, within its quota."""

from __future__ import annotations

import calendar
import re
import time
from urllib.parse import urlencode

from cursor_guardrail import Record, ServiceError, fetch
from fg_advisories.notes import PITFALL, Note
from fg_advisories.specs import Package

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

MINUTE = 60
DAY = 24 * 3600
# Without a key, one address gets so many requests a minute, and in a UTC day. An empty answer
# counts too.
PER_MINUTE = 10
PER_DAY = 60
# It cuts longer ones, and would answer for something else.
LONGEST_NAME = 80
LONGEST_VERSION = 40
RESET_TIME = r"resets (2\d{3})-(0[1-9]|1[0-2])-(\d\d)T(\d\d):(\d\d):(\d\d)"
# Each pitfall is an indented line. Its id, like the reply's last line, is of use only to Wellworn's
# own MCP tool.
PITFALL_LINE = r"(?m)^[ \t]+(?:\[\w+\] *)?(\S.*)"


def ask_wellworn(
    url: str, package: Package, requirements: Sequence[str], give_up: float
) -> Iterator[list[Note]]:
    if len(package.name) > LONGEST_NAME or len(package.version) > LONGEST_VERSION:
        raise ServiceError("was not asked (the name or version is too long for it)")
    spend_quota(url)
    query = {"library": package.name}
    if package.version:
        query["version"] = package.version
    seconds = max(0, give_up - time.monotonic())
    response = fetch(f"{url}/api/traps?{urlencode(query)}", None, {}, seconds)
    if response.status == 429:
        pause(url, response.text)
        raise ServiceError("refused (its quota is spent)")
    if response.status == 204:  # It does not know the library.
        return
    if response.status != 200 or not response.text.startswith("TRAPS "):
        raise ServiceError(f"is unavailable (HTTP {response.status}, with no list of pitfalls)")
    yield [Note(PITFALL, line) for line in re.findall(PITFALL_LINE, response.text)]


def quota_record(url: str) -> Record:
    """Holds `sent`, the times of recent requests, and `paused`, the time at which a pause ends."""
    return Record("wellworn-quota", url)


def is_paused(until: float, now: float) -> bool:
    return 0 < until - now <= DAY


def spend_quota(url: str) -> None:
    now = time.time()
    with quota_record(url) as quota:
        sent = [then for then in quota.get("sent", []) if 0 <= now - then < DAY]
        today = [then for then in sent if then // DAY == now // DAY]
        lately = [then for then in sent if now - then < MINUTE]
        is_spent = len(today) >= PER_DAY or len(lately) >= PER_MINUTE
        if is_spent or is_paused(quota.get("paused", 0), now):
            raise ServiceError("was not asked (its quota is spent)")
        quota["sent"] = [*sent, now]


def pause(url: str, refusal: str) -> None:
    """A refusal quotes the daily reset whichever limit was hit.

    So wait a minute, and until the reset if it recurs.
    """
    now = time.time()
    reset = reset_time(refusal, now)
    with quota_record(url) as quota:
        last_end = quota.get("paused", 0)
        if is_paused(last_end, now):
            return
        if 0 <= now - last_end < 10 * MINUTE:
            quota["paused"] = reset
        else:
            quota["paused"] = min(reset, now + MINUTE)


def reset_time(refusal: str, now: float) -> float:
    """The time that a refusal quotes, or else the next midnight in UTC."""
    if stamp := re.search(RESET_TIME, refusal):
        quoted = calendar.timegm(tuple(map(int, stamp.groups())))
        if quoted > now:
            return min(quoted, now + DAY)
    return (now // DAY + 1) * DAY
