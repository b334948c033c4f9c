"""`fg mask`: a filter that masks secrets and leaves every other byte as it is."""

from __future__ import annotations

import argparse
import codecs
import sys

from cursor_guardrail import Masker
from fg_cli.errors import Problem
from fg_cli.options import add_config_flag, load_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--personal", action="store_true", help="mask personal data too, as FG_MASK_PERSONAL_DATA does")
    add_config_flag(parser)


def run(args: argparse.Namespace) -> int:
    masker = Masker(args.personal or load_settings(args.config, local=True).personal)
    data = sys.stdin.buffer.read()
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # as Windows PowerShell's > saves a file
        raise Problem("The input is UTF-16, in which no secret would be found. Save it as UTF-8.")
    text = data.decode("utf-8", "surrogateescape")
    sys.stdout.buffer.write(masker.text(text).encode("utf-8", "surrogateescape"))
    return 0
