"""`fg mcp-proxy -- SERVER...`: carry lines between a host and one stdio MCP server, through a Session.

host -> read -> a check for each call, side by side -> forward, in order -> server
host <- mask <------------------------------------------------------------ server
"""

from __future__ import annotations

import argparse
import contextlib
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, BinaryIO

from cursor_guardrail import examine
from fg_cli.errors import UsageError
from fg_cli.options import add_settings_flags
from fg_proxy.child import Child, exit_as
from fg_proxy.gate import Gate, prune_in_background
from fg_proxy.mcp_messages import lines, protocol_streams
from fg_proxy.mcp_order import Backlog
from fg_proxy.mcp_session import ClientLine, Outcome, Session
from fg_proxy.notices import say

MOST_CHECKS = 128  # at a time; the others wait for their turn


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_settings_flags(parser)
    parser.add_argument(
        "server", nargs=argparse.REMAINDER, metavar="-- SERVER...", help="the server's command"
    )


class Relay:
    def __init__(
        self, session: Session, child: Child, client_in: BinaryIO, client_out: BinaryIO
    ) -> None:
        self.session, self.child, self.client_in, self.client_out = (
            session,
            child,
            client_in,
            client_out,
        )
        self.backlog, self.writing = Backlog(), threading.Lock()
        self.delivering = False

    def start(self, work: Callable[..., None], *args: Any) -> threading.Thread:
        def guarded() -> None:
            try:
                work(*args)
            except (
                Exception
            ) as error:  # A proxy with a dead thread would leave its host waiting for ever.
                say(
                    f"The MCP proxy failed with {type(error).__name__}, and is stopping the server."
                )
                self.child.send(signal.SIGTERM)

        thread = threading.Thread(target=guarded, daemon=True)
        thread.start()
        return thread

    def read_client(self) -> None:
        pool = ThreadPoolExecutor(MOST_CHECKS)
        for data, whole in lines(self.client_in):
            line = ClientLine(data, whole)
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
            self.deliver(self.session.settle(entry.line, objections))
        self.child.end_input()

    def read_server(self) -> None:
        for data, whole in lines(self.child.stdout):
            self.delivering = True
            outcome = self.session.from_server(data, whole)
            self.deliver(Outcome(to_client=outcome.to_client))
            if (
                outcome.to_server
            ):  # The server may not read until it has written more, so this thread must not wait.
                self.start(self.deliver, Outcome(outcome.to_server))
            self.delivering = False

    def deliver(self, outcome: Outcome) -> None:
        if outcome.to_client:
            try:
                with self.writing:
                    self.client_out.write(outcome.to_client)
                    self.client_out.flush()
            except OSError:  # The host is gone.
                self.child.send(signal.SIGTERM)
        if outcome.to_server:
            with contextlib.suppress(
                OSError, ValueError
            ):  # The server is gone, and its exit code will say why.
                self.child.stdin.write(outcome.to_server)
                self.child.stdin.flush()

    def run(self) -> int:
        prune_in_background()
        self.start(self.read_client)
        self.start(self.forward_in_order)
        reader = self.start(self.read_server)
        code = self.child.wait(reader)
        while (
            reader.is_alive() and self.delivering
        ):  # A daemon that the server left may hold its output open for good.
            reader.join(1)
        return code


def run(args: argparse.Namespace) -> int:
    command = args.server[1:] if args.server[:1] == ["--"] else args.server
    if not command:
        raise UsageError(
            "Name the server's command after --, as in `fg-hooks mcp-proxy -- npx -y SERVER`."
        )
    gate = Gate("mcp-proxy", args.config, args.local)
    with protocol_streams() as (client_in, client_out):
        list(
            examine(gate.action("mcp", "start"))
        )  # Load the checks now, so that the first call is not slow.
        exit_as(Relay(Session(gate), Child(command), client_in, client_out).run())
