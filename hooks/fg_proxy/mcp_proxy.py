"""Carry lines between a host and one stdio MCP server, through a Session.

host -> read -> a check for each call, side by side -> forward, in order -> server
host <- mask <------------------------------------------------------------ server
"""

from __future__ import annotations

import contextlib
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import IO, Any, NoReturn

from cursor_guardrail import examine
from fg_proxy.child import Child, exit_as
from fg_proxy.gate import Gate, prune_in_background
from fg_proxy.mcp_lines import ClientLine, protocol_streams, read_lines
from fg_proxy.mcp_order import Backlog
from fg_proxy.mcp_session import Session
from fg_proxy.notices import say

MOST_CHECKS = 128  # at a time; the others wait for their turn


class Relay:
    def __init__(
        self, session: Session, child: Child, client_in: IO[bytes], client_out: IO[bytes]
    ) -> None:
        self.session = session
        self.child = child
        self.client_in = client_in
        self.client_out = client_out
        self.backlog = Backlog()
        self.writing = threading.Lock()
        self.delivering = False

    def run(self) -> int:
        prune_in_background()
        self.start(self.read_client)
        self.start(self.forward_in_order)
        reader = self.start(self.read_server)
        code = self.child.wait(reader)
        # A daemon that the server left may hold its output open for good.
        while reader.is_alive() and self.delivering:
            reader.join(1)
        return code

    def start(self, work: Callable[..., None], *args: Any) -> threading.Thread:
        def guarded() -> None:
            try:
                work(*args)
            except Exception as error:
                # A proxy with a dead thread would leave its host waiting for ever.
                cause = type(error).__name__
                say(f"The MCP proxy failed with {cause}, and is stopping the server.")
                self.child.send(signal.SIGTERM)

        thread = threading.Thread(target=guarded, daemon=True)
        thread.start()
        return thread

    def read_client(self) -> None:
        pool = ThreadPoolExecutor(MOST_CHECKS)
        for line in map(ClientLine, read_lines(self.client_in)):
            self.session.announce(line)
            check: Future[list[str]]
            if line.has_call:
                check = pool.submit(self.session.inspect, line)
            else:
                check = Future()
                check.set_result(self.session.inspect(line))
            self.backlog.add(line, check)
        self.backlog.close()

    def forward_in_order(self) -> None:
        while entry := self.backlog.take():
            if entry.line.is_cancelled:
                entry.check.cancel()
                objections = ["" for _ in entry.line.messages]
            else:
                objections = entry.check.result()
            outcome = self.session.settle(entry.line, objections)
            self.send_to_client(outcome.to_client)
            self.send_to_server(outcome.to_server)
        self.child.end_input()

    def read_server(self) -> None:
        for line in read_lines(self.child.stdout):
            self.delivering = True
            outcome = self.session.from_server(line)
            self.send_to_client(outcome.to_client)
            if outcome.to_server:
                # The server may not read until it has written more, so this thread must not wait.
                self.start(self.send_to_server, outcome.to_server)
            self.delivering = False

    def send_to_client(self, data: bytes) -> None:
        if not data:
            return
        try:
            with self.writing:
                self.client_out.write(data)
                self.client_out.flush()
        except OSError:  # The host is gone.
            self.child.send(signal.SIGTERM)

    def send_to_server(self, data: bytes) -> None:
        if not data:
            return
        # If the server is gone, its exit code will say why.
        with contextlib.suppress(OSError, ValueError):
            self.child.stdin.write(data)
            self.child.stdin.flush()


def proxy(gate: Gate, command: list[str]) -> NoReturn:
    """Guard a server until it ends, and then end as it did. Raises CannotStart."""
    with protocol_streams() as (client_in, client_out):
        examine(gate.action("mcp", "start"))  # Load the checks now, so the first call is not slow.
        relay = Relay(Session(gate), Child(command), client_in, client_out)
        exit_as(relay.run())
