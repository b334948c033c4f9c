"""`fg advisories`: look packages up by name or from a manifest. It needs no install."""

from __future__ import annotations

import argparse
import json
import os
import re
from dataclasses import asdict, dataclass, field

from cursor_guardrail import (
    MAX_PAYLOAD,
    Action,
    Settings,
    TooLarge,
    is_credential,
    known_of,
    printable,
    resolve,
    setting_value,
    spellings,
    unique,
)
from fg_advisories import lookup, manifests, specs
from fg_advisories.command import Wants, without_secrets
from fg_advisories.dependencies import Dependency, Unreadable, named
from fg_advisories.notes import GRAVEST_FIRST
from fg_cli.errors import Problem, UsageError
from fg_cli.options import add_config_flag, load_settings
from fg_cli.terminal import GREEN, RED, YELLOW, say
from fg_cli.wording import counted
from fg_rules.catalogue import ADVISORY_MALWARE
from fg_workspace.file_state import file_text
from fg_workspace.roots import project_root

EXAMPLES = (
    "fg-hooks advisories lodash@4.17.20 requests==2.19.0",
    "fg-hooks advisories --ecosystem cargo serde time@0.1.43",
    "fg-hooks advisories --file package-lock.json --file requirements.txt --json",
)
HAS_MALWARE, HAS_FAILED = 1, 3
READERS = {
    "npm": specs.npm,
    "pypi": specs.pypi,
    "cargo": specs.crate_program,
    "go": specs.go,
    "gem": specs.gem,
    "composer": specs.composer,
}
OTHER_NAMES = {"pip": "pypi", "crates.io": "cargo", "rubygems": "gem", "packagist": "composer"}
# A name's ecosystems, where none is given, by the first pattern that fits it.
LIKELY = (
    (r"[^@/]+[<>=!~\[].*", ["pypi"]),
    (r"[\w-]+\.[\w.-]+/.*", ["go"]),
    (r"\w[^@]*/.*", ["composer"]),
    (r".*@.*", ["npm"]),
    (r".*", ["npm", "pypi"]),
)
URLS = {"FG_OSV_URL": "osv_url", "FG_WELLWORN_URL": "wellworn_url"}
NAMES_SHOWN = 10


def ecosystem(text: str) -> str:
    return OTHER_NAMES.get(text.lower(), text.lower())


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help="as its installer takes it, or as ECOSYSTEM:NAME"
    )
    parser.add_argument(
        "--ecosystem",
        type=ecosystem,
        choices=list(READERS),
        help="of the names (default: by their form, and a bare name in both npm and PyPI)",
    )
    parser.add_argument(
        "--file", action="append", default=[], metavar="MANIFEST", help="a manifest or a lock file"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--wellworn", action="store_true", help="ask Wellworn for pitfalls too")
    parser.add_argument(
        "--timeout", type=int, default=60, metavar="SECONDS", help="for all look-ups (default: 60)"
    )
    for setting, flag in URLS.items():
        parser.add_argument(
            "--" + flag.replace("_", "-"),
            default=os.environ.get(setting),
            metavar="URL",
            help=f"default: {setting}, in the environment or in the settings",
        )
    add_config_flag(parser)
    parser.epilog = "It exits with 1 on malware, 2 on bad input, and 3 if a look-up failed."


# ---- What is asked


def settings_for(args: argparse.Namespace) -> Settings:
    """Whoever types the command asks for look-ups, whatever FG_ADVISORIES says."""
    try:
        settings = load_settings(args.config, local=True)
        for setting, name in URLS.items():
            if url := getattr(args, name):
                setattr(settings, name, setting_value(setting, url))
    except (Problem, ValueError) as error:
        raise UsageError(str(error)) from None
    settings.advisories = ["osv", "wellworn"] if args.wellworn else ["osv"]
    return settings


def typed(word: str, chosen: str | None) -> list[Dependency]:
    prefix, _, rest = word.partition(":")
    if rest and ecosystem(prefix) in READERS:
        word, chosen = rest, ecosystem(prefix)
    if not chosen and manifests.manifest_at(word):
        raise UsageError(f"`{word}` is a manifest's name. Put --file in front of it.")
    likely = next(names for form, names in LIKELY if re.fullmatch(form, word, re.DOTALL))
    found = [named(word, READERS[name], word) for name in ([chosen] if chosen else likely)]
    if not any(one.wanted for one in found):
        raise UsageError(f"`{word}` is not a package's name. Paths and URLs are not looked up.")
    return [one for one in found if one.wanted]


def require_readable(path: str) -> None:
    if any(map(is_credential, spellings(path))):
        raise UsageError(f"{path} is a credential file, so its lines are not sent.")
    if file_text(path, MAX_PAYLOAD) is None:
        raise UsageError(f"{path} is not a file of up to 32 MiB that can be read.")


def listed_in(file: str) -> list[Dependency]:
    path = resolve(os.path.abspath(os.path.expanduser(file)))
    require_readable(path)
    if not (manifest := manifests.manifest_at(path)):
        raise UsageError(
            f"{file} has no name by which fg knows a manifest, such as package.json, "
            "requirements.txt, pyproject.toml, Cargo.toml, go.mod, Gemfile or composer.json."
        )
    files = [path]
    found = []
    try:
        for each in files:
            require_readable(each)
            found += manifests.dependencies(manifest, each, manifests.text_at(each))
            if manifest is manifests.REQUIREMENTS:
                files.extend([new for new in manifests.included(each, {}) if new not in files])
        return manifests.public_only(manifest, path, found, {})
    except (Unreadable, TooLarge, OSError) as error:
        raise UsageError(f"{file} cannot be read: {error}.") from None


def sendable(found: list[Dependency], settings: Settings) -> Wants:
    packages: Wants = {}
    for one in found:
        if one.wanted:
            packages.setdefault(one.wanted.package, set()).add(one.wanted.requirement)
    cwd = resolve(os.getcwd())
    here = Action("shell", settings, cwd=cwd, roots=[resolve(project_root(cwd))])
    return without_secrets(here.but(known=known_of(here)), packages)


# ---- What is said


@dataclass
class Advisory:
    kind: str
    source: str
    meaning: str
    total: int
    notes: list[str]  # the gravest few


@dataclass
class Report:
    """Of one package."""

    ecosystem: str
    name: str
    version: str
    malware: bool = False
    advisories: list[Advisory] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


def reports_of(questions: list[lookup.Question]) -> list[Report]:
    reports = {question.package: Report(*question.package) for question in questions}
    for question in questions:
        report, source = reports[question.package], question.service.name
        if question.limit:
            report.failures.append(f"This is too large to check: {question.limit}.")
        report.failures += [finding.reason for finding in lookup.outage_findings([question])]
        for kind in GRAVEST_FIRST:
            if summary := question.summaries.get(kind.name):
                report.advisories.append(Advisory(kind.name, source, kind.meaning, *summary))
                report.malware |= kind.rule is ADVISORY_MALWARE
    return [reports[package] for package in sorted(reports)]


def some_of(names: list[str]) -> str:
    shown = ", ".join(names[:NAMES_SHOWN])
    if len(names) > NAMES_SHOWN:
        return f"{shown} and {len(names) - NAMES_SHOWN:,} more"
    return shown


def title(report: Report) -> str:
    return f"{report.name} {report.version}".strip() + f" ({report.ecosystem})"


def show_advisories(report: Report) -> None:
    for advisory in report.advisories:
        say(f"{title(report)} {advisory.meaning}.", RED if report.malware else YELLOW)
        for note in advisory.notes:
            say(f'  {advisory.source}: "{note}"')
        if left_out := advisory.total - len(advisory.notes):
            say(f"  and {left_out} more")


def show(reports: list[Report], skipped: list[str]) -> None:
    for report in sorted(reports, key=lambda report: not report.malware):
        show_advisories(report)
    for failure in unique(failure for report in reports for failure in report.failures):
        names = [title(report) for report in reports if failure in report.failures]
        say(f"{failure} Not checked: {some_of(names)}.", RED)
    if skipped:
        say(f"Not sent, being private, local, from git or no plain name: {some_of(skipped)}.")
    malware = sum(report.malware for report in reports)
    warned = sum(bool(report.advisories) for report in reports) - malware
    failed = sum(bool(report.failures) for report in reports)
    counts = f"{malware} with malware, {warned} with warnings, {failed} not checked"
    is_clean = reports and not (malware or warned or failed)
    say(f"{counted(len(reports), 'package')}: {counts}.", GREEN if is_clean else "")


def as_json(reports: list[Report], skipped: list[str]) -> str:
    whole = {
        "version": 1,
        "malware": any(report.malware for report in reports),
        "complete": not any(report.failures for report in reports),
        "packages": list(map(asdict, reports)),
        "skipped": skipped,
    }
    return json.dumps(whole, indent=2)


def exit_code(reports: list[Report]) -> int:
    if any(report.malware for report in reports):
        return HAS_MALWARE
    return HAS_FAILED if any(report.failures for report in reports) else 0


def run(args: argparse.Namespace) -> int:
    if not (args.names or args.file):
        raise UsageError("Name a package, or a manifest with --file. --help has examples.")
    if not 0 < args.timeout <= 3600:
        raise UsageError("--timeout takes 1 to 3600 seconds.")
    settings = settings_for(args)
    found = [one for word in args.names for one in typed(word.strip(), args.ecosystem)]
    found += [one for file in args.file for one in listed_in(file)]
    packages = sendable(found, settings)
    unsent = [one for one in found if not one.wanted or one.wanted.package not in packages]
    skipped = sorted({printable(one.name, 200) for one in unsent})
    reports = reports_of(lookup.ask_all(settings, packages, seconds=args.timeout))
    if args.json:
        print(as_json(reports, skipped))
    else:
        show(reports, skipped)
    return exit_code(reports)
