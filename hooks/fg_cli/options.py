"""The flags by which a command chooses its settings: the installed ones, --config or --local."""

from __future__ import annotations

import argparse

from cursor_guardrail import Settings
from fg_cli.errors import Problem


def add_config_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config", metavar="FILE", help="use this config.env, not the installed one"
    )


def add_settings_flags(parser: argparse.ArgumentParser) -> None:
    add_config_flag(parser)
    parser.add_argument(
        "--local", action="store_true", help="local rules only: never call FireGuard"
    )


def load_settings(config: str | None = None, local: bool = False) -> Settings:
    """The settings that these two flags choose."""
    from fg_hosts import installed

    try:
        return installed.settings_in_use(config, local)
    except installed.Problem as problem:
        raise Problem(str(problem)) from None
