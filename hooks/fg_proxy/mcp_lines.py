"""MCP over standard input and output: one message, or one batch, on each line."""

from __future__ import annotations

import contextlib
import re
import sys
from collections.abc import Iterator
from typing import IO, Any

from cursor_guardrail import BadInput, TooLarge, unpacked
from fg_proxy import coding, wire
from fg_proxy import mcp_messages as mcp
from fg_proxy.wire import Json

ENDS = 4096
SCALAR = r'\s*("\w+")\s*:\s*("(?:[^"\\]|\\.)*"|-?\d+)\s*'


@contextlib.contextmanager
def protocol_streams() -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """Standard input and output, for messages alone. What a check prints goes to standard error."""
    with contextlib.ExitStack() as stack:
        source = stack.enter_context(open(0, "rb", closefd=False))
        sink = stack.enter_context(open(1, "wb", closefd=False))
        stack.enter_context(contextlib.redirect_stdout(sys.stderr))
        yield source, sink


class Line:
    """One line. If it is past the limit it is not `whole`, and only its two ends are kept."""

    def __init__(self, data: bytes, whole: bool) -> None:
        self.data = data
        self.text = coding.decode(data)
        self.whole = whole

    def parse(self) -> Any:
        if not self.whole:
            raise TooLarge(wire.TOO_LONG)
        return wire.parse(self.text)

    def outline(self) -> Json:
        """The id and method of a message that cannot be parsed, so that it can be answered.

        Some SDKs write them before the payload, and some after it.
        """
        first = re.match(rf"\W*?\{{(?:{SCALAR},)*", self.text[:ENDS])
        last = re.search(rf"(?:,{SCALAR})+\}}\s*$", self.text[-ENDS:])
        members = re.findall(SCALAR, "".join(match[0] for match in (first, last) if match))
        return {unpacked(name): unpacked(value) for name, value in members}


def read_lines(stream: IO[bytes]) -> Iterator[Line]:
    while data := stream.readline(wire.MAX_MESSAGE + 1):
        if len(data) <= wire.MAX_MESSAGE or data.endswith(b"\n"):
            yield Line(data, whole=True)
            continue
        tail = data[-ENDS:]
        data = data[:ENDS]
        while not tail.endswith(b"\n") and (more := stream.readline(1 << 20)):
            tail = (tail + more)[-ENDS:]
        yield Line(data + tail, whole=False)


class ClientLine:
    """A line from the client, parsed. `fault` says why it cannot be inspected."""

    def __init__(self, line: Line) -> None:
        self.data = line.data
        self.text = line.text
        self.fault: Exception | None = None
        self.value: Any = None
        try:
            if "{" in line.text or not line.whole:  # No message is without one.
                self.value = line.parse()
        except (BadInput, TooLarge) as error:
            self.fault = error
            self.value = line.outline()
        self.messages = mcp.messages_of(self.value)
        self.has_call = any(map(mcp.is_call, self.messages))
        self.is_urgent = all(map(mcp.is_urgent, self.messages))
        self.cancelled: set[str] = set()  # the ids of its requests that need not be sent any more

    @property
    def is_cancelled(self) -> bool:
        return 0 < len(self.cancelled) == len(self.messages)

    def rewrite(self) -> None:
        """Take over the masks that were put into `value`."""
        self.text = wire.rewrite(self.text, self.value)
        self.data = coding.encode(self.text)
