"""The inline markers by which other scanners are told that a line's secret is harmless."""

from __future__ import annotations

from functools import lru_cache

from cursor_guardrail import Secret
from fg_workspace.committed import committed_text, head_stamp
from fg_workspace.pieces import line_end

MARKERS = ("gitleaks:allow", "pragma: allowlist secret")
LONGEST_LINE = 4000  # One marker does not speak for a whole minified file.


def is_marked(path: str, text: str, secret: Secret) -> bool:
    """Does a secret of this text of a file stand on a marked line that is already committed?

    An agent can write a marker too, so only one that has been committed counts.
    """
    if secret.known:
        return False
    reach = max(0, secret.start - LONGEST_LINE)
    start = max(reach, text.rfind("\n", reach, secret.start) + 1)
    near = text[start : secret.end + LONGEST_LINE]
    lines = near[: line_end(near, secret.end - start)].replace("\r", "")
    if not any(marker in lines for marker in MARKERS):
        return False
    return f"\n{lines}\n" in committed_lines(path, head_stamp(path))


@lru_cache(maxsize=1)
def committed_lines(path: str, head: int) -> str:
    """Git is asked once for all the secrets of a file, until HEAD moves."""
    return f"\n{committed_text(path) or ''}\n"
