"""The line that shows how far long work has come."""

import io

import pytest

from fg_cli import progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(("stream", "is_shown"), [(Terminal, True), (io.StringIO, False)])
def test_only_a_terminal_gets_it_and_it_is_wiped(monkeypatch, stream, is_shown):
    screen = stream()
    monkeypatch.setattr("sys.stderr", screen)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    with progress.Progress(4, "Scanning") as work:
        work.advance(2)
    line = "Scanning [##########          ]  50%"
    assert screen.getvalue() == (f"\r{line}\r{' ' * len(line)}\r" if is_shown else "")
