"""Which words of a package manager's command line name packages."""

from __future__ import annotations

import re

from cursor_guardrail import Fields
from fg_advisories import specs
from fg_advisories.managers import (
    COMPOSER,
    COPIES,
    GEM,
    INSTALLS,
    MANAGERS,
    RUNS,
    WRAPS,
    Form,
    Manager,
)
from fg_shell.command import Options, program

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    Flags = list[tuple[str, str]]  # each flag's name and value, as Options gives them

PYTHON_VALUED = ("-X", "-W", "--check-hash-based-pycs")
MODULE_FLAG = r"-(?![XW])[A-Za-ln-z]*m(\w*)"  # Python's -m, alone or in a bundle such as -Impip
LIST_ITEM = r"(?:[^,\[]+|\[[^\[\]]*\]|\[|,(?!\w))+"  # one package of a list like a[x,y],b>=1,<2
# Where one of these names the package, the operand is only a program in it.
NAMES_THE_PACKAGE = ("-p", "--package", "--from", "--spec")


class Install(Fields):
    family: str  # as in its Manager
    wanted: Sequence[specs.Wanted]
    flags: Flags
    runs: str  # the program that npx and its like would take from node_modules/.bin, if it is there


class Arguments(Fields):
    """What a call holds beside its verbs."""

    operands: list[str]
    flags: Flags


def manager_call(argv: Sequence[str]) -> list[str]:
    """A command with its program's plain name first.

    `.venv/bin/python3.12 -m pip` and `pip3.exe` are both pip.
    """
    if program(argv[0]) in ("php", "corepack") and len(argv) > 1:
        argv = argv[1:]
    name = program(argv[0]).partition("@")[0].removesuffix(".phar").rstrip("0123456789.")
    if name in ("python", "py", "pypy") and (module_call := python_module_call(argv)) is not None:
        return module_call
    return [name, *filter(may_matter, argv[1:])]


def python_module_call(argv: Sequence[str]) -> list[str] | None:
    """The module after -m, and its arguments. None if Python runs no module."""
    for at in range(1, len(argv)):
        if match := re.fullmatch(MODULE_FLAG, argv[at]):
            call = list(argv[at + 1 :])
            if match[1]:
                call.insert(0, match[1])
            return call
        if not argv[at].startswith("-") and argv[at - 1] not in PYTHON_VALUED:
            break
    return None


def may_matter(word: str) -> bool:
    """A toolchain as in `cargo +nightly` is no package, nor is the value in `--fund false`."""
    return word not in ("true", "false") and not word.startswith("+")


def parse_install(argv: list[str]) -> Install | None:
    """What a call of one of the MANAGERS would fetch by name, or None if it is no install."""
    manager = MANAGERS[argv[0]]
    argv = with_scopes_joined(argv)
    for form in manager.forms:
        arguments = arguments_in(manager, form, argv)
        if arguments and uses_registry(manager, arguments.flags):
            return install_of(manager, form, arguments)
    return None


def with_scopes_joined(argv: list[str]) -> list[str]:
    """Any `--@scope:registry URL` becomes one word, so that no list of such flags is needed."""
    words = []
    rest = iter(argv)
    for word in rest:
        if word.startswith("--@") and "=" not in word:
            word = f"{word}={next(rest, '')}"
        words.append(word)
    return words


def arguments_in(manager: Manager, form: Form, argv: list[str]) -> Arguments | None:
    """None if the call does not have this form's verbs."""
    valued = " ".join([manager.valued, form.valued, form.naming])
    flags: Flags = []
    for verb in form.verbs:
        options = Options(argv, valued, leading=True)
        flags += options.given
        argv = options.operands
        if not argv or not re.fullmatch(verb, argv[0]):
            return None
    options = Options(argv, valued, leading=form.takes in (RUNS, WRAPS))
    operands = options.operands
    if manager is GEM:  # What follows -- is for the compiler.
        operands = operands[: len(operands) - len(options.after_dashes)]
    return Arguments(operands, flags + options.given)


def uses_registry(manager: Manager, flags: Flags) -> bool:
    return not any(flag in ("--help", "-h") or flag in manager.no_registry for flag, _ in flags)


def install_of(manager: Manager, form: Form, arguments: Arguments) -> Install:
    names = named_by_operands(manager, form, arguments) + named_by_flags(form, arguments.flags)
    wanted = []
    for name in names:
        if not name.lower().endswith(specs.ARCHIVES) and (one := form.read(" ".join(name.split()))):
            wanted.append(one)
    runs = ""
    if form.takes == RUNS and form.read is specs.npm and names and names == arguments.operands[:1]:
        runs = names[0]
    return Install(manager.family, wanted, arguments.flags, runs)


def named_by_operands(manager: Manager, form: Form, arguments: Arguments) -> list[str]:
    """The operands that stand for packages, each with its version where that was given apart."""
    given = dict(arguments.flags)
    if form.takes == WRAPS:
        return []
    if any(flag in given and flag in NAMES_THE_PACKAGE for flag in form.naming.split()):
        return []
    if manager is COMPOSER:
        return composer_names(form, arguments.operands)
    names = arguments.operands
    if form.takes != INSTALLS:
        names = names[:1]
    if version := next((given[flag] for flag in manager.version_flags if flag in given), ""):
        return [f"{name}@{version}" for name in names]
    return names


def composer_names(form: Form, operands: list[str]) -> list[str]:
    """Composer takes a version as a word of its own: vendor/name 1.2.3."""
    names = operands
    versions = operands[1:]
    if form.takes == COPIES:
        names = operands[:1]
        versions = operands[2:3]
    joined = list(names)
    for at, (name, version) in enumerate(zip(names, versions)):
        if "/" not in version and ":" not in name:
            joined[at] = f"{name}:{version}"
    return joined


def named_by_flags(form: Form, flags: Flags) -> list[str]:
    naming = form.naming.split()
    lists = [value for flag, value in flags if flag in naming]
    return [name for value in lists for name in re.findall(LIST_ITEM, value)]
