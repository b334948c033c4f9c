"""Follow the imports among fg's own files. Parsing them all would take a second."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping

IMPORT = r"(?m)^ *from (fg_[\w.]+) import (\([^)]*|.*)"


def imported(source: str) -> Iterator[str]:
    """The names of the files that a source may load, at its top or later."""
    for module, names in re.findall(IMPORT, source):
        path = module.replace(".", "/")
        yield f"{path}.py"
        yield from (f"{path}/{name}.py" for name in re.findall(r"\w+", names))


def reached(starts: Iterable[str], sources: Mapping[str, bytes]) -> set[str]:
    """These files, and all that they lead to."""
    found: set[str] = set()
    waiting = list(starts)
    while waiting:
        name = waiting.pop()
        if name in sources and name not in found:
            found.add(name)
            waiting += imported(sources[name].decode())
    return found
