"""Would an install come from a private registry?

Then its names are private too, and no advisory is about them. Flags, variables and files all become
settings, strongest first, and one table reads them. Machine-wide files are left out: they usually
name a mirror of the public registry, and would silence every install.
"""

from __future__ import annotations

import posixpath
import re
from fnmatch import fnmatchcase

from cursor_guardrail import Fields, TooLarge, peek, resolve, unique
from fg_advisories.installers import Install
from fg_advisories.managers import MANAGERS
from fg_advisories.settings_files import Setting, line_settings, plain, settings_in
from fg_shell.command import UNKNOWN, Options
from fg_shell.scope import LONGEST_PATH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence

# A public registry is known by its operator's domain, under whichever of its names it is reached.
PUBLIC_HOST = (
    r"([\w-]+\.)*"
    r"((npmjs|pypi|python|golang|rubygems|packagist)\.org|(npmjs|yarnpkg)\.com|crates\.io)"
)
PUBLIC_WORDS = ("pypi", "crates-io", "direct", "off", "false", "0")
URL_HOST = r"://(?:[^/@\s]*@)?([^/:\s\"',|]*)"

FOLDER_FLAGS = (
    "--prefix",
    "-C",
    "--dir",
    "--cwd",
    "--directory",
    "--project",
    "-d",
    "--working-dir",
)
FILE_FLAGS = (
    "--userconfig",
    "--globalconfig",
    "--use-yarnrc",
    "--config-file",
    "--config",
    "-r",
    "--requirement",
    "--requirements",
)
SETTING_FLAGS = ("--config", "--pip-args")  # Their value may itself be a setting.
CONFIGURING_VERBS = frozenset(["config", "set", "source", "sources", "env"])


class Family(Fields):
    """Where some package managers keep their settings, and which of those name a registry.

    Keys are regular expressions, matched whole against the plain form of a setting's key.
    """

    files: Sequence[str]  # strongest first. ./ is the working folder, and each one above it.
    prefixes: Sequence[str] = ()  # of its variables
    main_keys: str = ""  # These replace the public registry, and the strongest counts.
    extra_keys: str = ""  # These stand beside it, so any name may be there.
    own_keys: str = ""  # These serve the package that they capture, or the scope.
    has_scopes: bool = False
    private_keys: str = ""  # These list globs of private names.


NPM = Family(
    files=["./.npmrc", "$NPM_CONFIG_USERCONFIG", "$npm_config_userconfig", "~/.npmrc"],
    prefixes=["npm-config-"],
    main_keys=r"(--|install\.)?registry(\.url)?|npm-?registry-?server|registries\.default",
    own_keys=r"(?:--)?@(.+):registry"
    r"|npmscopes\.(.+)\.npmregistryserver"
    r"|(?:install\.scopes|registries)\.@?([^.]+)(?:\.url)?",
    has_scopes=True,
)
PNPM = NPM.but(
    files=[
        "./pnpm-workspace.yaml",
        *NPM.files,
        "$XDG_CONFIG_HOME/pnpm/rc",
        "~/.config/pnpm/rc",
        "~/Library/Preferences/pnpm/rc",
    ],
    prefixes=["pnpm-config-", *NPM.prefixes],
)
YARN = NPM.but(
    files=["./.yarnrc.yml", "./.yarnrc", "~/.yarnrc.yml", "~/.yarnrc", *NPM.files],
    prefixes=["yarn-", *NPM.prefixes],
)
BUN = NPM.but(
    files=["./bunfig.toml", "$XDG_CONFIG_HOME/.bunfig.toml", "~/.bunfig.toml", *NPM.files],
    prefixes=["bun-config-", *NPM.prefixes],
)
PYPI_SECTIONS = r"(--|global\.|install\.|(tool\.uv\.)?(pip\.)?)"
PIP = Family(
    files=[
        "$PIP_CONFIG_FILE",
        "$VIRTUAL_ENV/pip.conf",
        "$VIRTUAL_ENV/pip.ini",
        "./.venv/pip.conf",
        "./venv/pip.conf",
        "./.venv/pip.ini",
        "$XDG_CONFIG_HOME/pip/pip.conf",
        "~/.config/pip/pip.conf",
        "~/Library/Application Support/pip/pip.conf",
        "~/.pip/pip.conf",
        "$APPDATA/pip/pip.ini",
        "~/pip/pip.ini",
    ],
    prefixes=["pip-"],
    main_keys=rf"-i|{PYPI_SECTIONS}(index-url|default-index)",
    extra_keys=r"-f|--source|tool\.poetry\.source\.url"
    rf"|{PYPI_SECTIONS}(extra-index-url|index|index\.url|no-index|find-links)",
    own_keys=r"tool\.uv\.sources\.([^.]+).*",
)
UV = PIP.but(
    files=[
        "$UV_CONFIG_FILE",
        "./uv.toml",
        "./pyproject.toml",
        "$XDG_CONFIG_HOME/uv/uv.toml",
        "~/.config/uv/uv.toml",
        "$APPDATA/uv/uv.toml",
    ],
    prefixes=["uv-"],
)
POETRY = PIP.but(files=["./pyproject.toml"], prefixes=[])
CARGO = Family(
    files=[
        "./.cargo/config.toml",
        "./.cargo/config",
        "$CARGO_HOME/config.toml",
        "~/.cargo/config.toml",
        "~/.cargo/config",
    ],
    prefixes=["cargo-"],
    main_keys=r"--registry|--index|registry[.-]default|source\.crates-io\.replace-with",
)
GO = Family(
    files=[
        "$GOENV",
        "$XDG_CONFIG_HOME/go/env",
        "~/.config/go/env",
        "~/Library/Application Support/go/env",
        "$APPDATA/go/env",
    ],
    prefixes=["go"],
    main_keys="(go)?proxy",
    private_keys="(go)?(private|noproxy|nosumdb)",
)
GEM = Family(files=["$GEMRC", "~/.gemrc", "~/.config/gem/gemrc"], extra_keys="-s|--source|sources")
COMPOSER = Family(
    files=[
        "./composer.json",
        "$COMPOSER_HOME/config.json",
        "~/.composer/config.json",
        "~/.config/composer/config.json",
        "$APPDATA/Composer/config.json",
    ],
    extra_keys="--repository(-url)?|repositories",
)
FAMILIES = {
    "npm": NPM,
    "pnpm": PNPM,
    "yarn": YARN,
    "bun": BUN,
    "pip": PIP,
    "uv": UV,
    "poetry": POETRY,
    "cargo": CARGO,
    "go": GO,
    "gem": GEM,
    "composer": COMPOSER,
}


# ==== An install's settings =======================================================================


def upwards(cwd: str, name: str) -> list[str]:
    """A name in the working folder, then in each folder above it."""
    if len(cwd) > LONGEST_PATH:
        raise TooLarge(f"an install's folder has a path of more than {LONGEST_PATH:,} characters")
    folders = posixpath.normpath(cwd).split("/")
    return ["/".join([*folders[:depth], name]) for depth in range(len(folders), 0, -1)]


def usual_files(family: Family, cwd: str, variables: Mapping[str, str]) -> Iterator[str]:
    for name in family.files:
        start, slash, rest = name.partition("/")
        if start == ".":
            yield from upwards(cwd, rest)
        elif start == "~":
            yield resolve(name)
        elif value := variables.get(start.removeprefix("$")):
            yield resolve(value + slash + rest, cwd)


def variable_settings(family: Family, variables: Mapping[str, str]) -> Iterator[Setting]:
    for prefix in family.prefixes:
        for name, value in variables.items():
            if value and plain(name).startswith(prefix):
                yield Setting(plain(name).removeprefix(prefix), value)


def flag_setting(flag: str, value: str) -> Setting:
    if flag.startswith("--"):
        return Setting(plain(flag), value)
    return Setting(flag, value)  # -f is not -F.


def is_wheel_folder(setting: Setting) -> bool:
    """A standing folder of wheels is a cache in front of the registry, and does not replace it."""
    return setting.key.endswith("find-links") and not re.search("https?:", setting.value)


def settings_of(
    install: Install, cwd: str, variables: Mapping[str, str], written: Mapping[str, str]
) -> list[Setting]:
    """All that bear on an install, strongest first."""
    family = FAMILIES[install.family]
    flags = unique(reversed(install.flags))
    cwd = next((resolve(value, cwd) for flag, value in flags if flag in FOLDER_FLAGS), cwd)
    standing: list[Setting] = []
    paths = []
    for flag, value in flags:
        if flag in SETTING_FLAGS:
            standing += line_settings(value)
        if flag in FILE_FLAGS:
            paths.append(resolve(value, cwd))
    standing += variable_settings(family, variables)
    paths += usual_files(family, cwd, variables)
    for path in unique(paths):
        standing += settings_in(path, written.get(path, "")) + settings_in(path, peek(path))
    given = [flag_setting(flag, value) for flag, value in flags]
    return given + [setting for setting in standing if not is_wheel_folder(setting)]


# ==== Public or private ===========================================================================


def is_public(value: str) -> bool:
    """What cannot be told to be public is private: a registry's nickname, or an unset variable."""
    if hosts := re.findall(URL_HOST, value.lower()):
        return all(re.fullmatch(PUBLIC_HOST, host) for host in hosts)
    return value.strip("\"' ").lower() in PUBLIC_WORDS


def sets_private_registry(argv: list[str]) -> bool:
    """As `npm config set registry URL`, `poetry source add NAME URL` or `go env -w GOPRIVATE=x`."""
    verbs = Options(argv, MANAGERS[argv[0]].valued).operands[:2]
    if CONFIGURING_VERBS.isdisjoint(verbs):
        return False
    return any(may_name_registry(word) and not is_public(word) for word in argv)


def may_name_registry(word: str) -> bool:
    return "://" in word or UNKNOWN in word or word.startswith(("GOPRIVATE=", "GONO"))


def values_of(keys: str, settings: list[Setting]) -> list[str]:
    return [one.value for one in settings if one.key and re.fullmatch(keys, one.key)]


class Registries:
    """Where one install gets its packages. `written` is what its line puts into files first."""

    def __init__(
        self, install: Install, cwd: str, variables: Mapping[str, str], written: Mapping[str, str]
    ) -> None:
        self.family = family = FAMILIES[install.family]
        settings = settings_of(install, cwd, variables, written)
        self.size = len(settings)

        main = values_of(family.main_keys, settings)[:1]
        extra = values_of(family.extra_keys, settings)
        self.are_public = all(map(is_public, main + extra))

        self.own_is_public: dict[str, bool] = {}  # by the scope or package that has its own
        for setting in settings:
            if setting.key and (match := re.fullmatch(family.own_keys, setting.key)):
                owner = match[match.lastindex or 0]
                self.own_is_public.setdefault(owner, is_public(setting.value))

        lists = values_of(family.private_keys, settings)
        self.private_globs = re.findall(r"[^\s,\"']+", ",".join(lists))

    def is_private(self, name: str) -> bool:
        if any(fnmatchcase(name + "/", glob.rstrip("/") + "/*") for glob in self.private_globs):
            return True
        return not self.own_is_public.get(plain(self.owner_of(name)), self.are_public)

    def owner_of(self, name: str) -> str:
        """What a package is known by in the settings that give it a registry of its own."""
        if name.startswith("@"):
            return name[1:].partition("/")[0]
        if self.family.has_scopes:
            return ""
        return name
