"""The flags by which a command chooses its settings: the installed ones, --config or --local."""

from __future__ import annotations

import argparse
import os

from cursor_guardrail import Settings
from fg_cli.errors import Problem
from fg_cli.installs import installed_configs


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
    """The named or installed settings. `local` needs no install, and keeps all but the backend of one that exists."""
    if config is None:
        config = next(map(str, installed_configs()), "")
        if not config and not local:
            raise Problem(
                "The guard is not installed. Run `fg-hooks install`, or pass --config FILE or --local."
            )
    elif not os.path.isfile(config):
        raise Problem(f"{config} is not a file.")
    path = config and os.path.abspath(config)
    settings = Settings(path, FG_BACKEND="local") if local else Settings(path)
    if settings.problem:
        raise Problem(settings.problem)
    return settings
