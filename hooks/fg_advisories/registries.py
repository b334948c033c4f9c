"""Would an install come from a private registry? Then its names are private too, and no advisory is about them.

Flags, variables and settings files all become (key, value) pairs, strongest first, and one table reads them.
Machine-wide files are left out: they usually name a mirror of the public registry, and would silence every install.
"""

from __future__ import annotations

import posixpath
import re
from collections import namedtuple
from fnmatch import fnmatchcase

from cursor_guardrail import TooLarge, as_dict, leaves, peek, resolve, unpacked
from fg_advisories.installers import MANAGERS
from fg_shell.command import UNKNOWN, Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

    from fg_advisories.installers import Install

    Pairs = list[tuple[str, str]]

# A public registry is known by its operator's domain, under whichever of its names it is reached.
PUBLIC_HOST = r"([\w-]+\.)*((npmjs|pypi|python|golang|rubygems|packagist)\.org|(npmjs|yarnpkg)\.com|crates\.io)"
PUBLIC_WORDS = ("pypi", "crates-io", "direct", "off", "false", "0")

# Keys are matched whole, in lower case and with - for _. `main` replaces the public registry, and the strongest one
# counts. `extra` stands beside it, so any name may be there. `own` serves the scope or package that it captures.
# `prefixes` start its variables. In `files`, ./ is the working folder and each one above it.
Rules = namedtuple("Rules", "prefixes files main extra own")

NPM = Rules(
    "npm-config-",
    "./.npmrc $NPM_CONFIG_USERCONFIG $npm_config_userconfig ~/.npmrc",
    r"(--|install\.)?registry(\.url)?|npm-?registry-?server|registries\.default",
    "",
    r"(?:--)?@(.+):registry|npmscopes\.(.+)\.npmregistryserver|(?:install\.scopes|registries)\.@?([^.]+)(?:\.url)?",
)
PYPI = Rules(
    "pip-",
    """$PIP_CONFIG_FILE $VIRTUAL_ENV/pip.conf $VIRTUAL_ENV/pip.ini ./.venv/pip.conf ./venv/pip.conf ./.venv/pip.ini
    $XDG_CONFIG_HOME/pip/pip.conf ~/.config/pip/pip.conf ~/Library/Application+Support/pip/pip.conf ~/.pip/pip.conf
    $APPDATA/pip/pip.ini ~/pip/pip.ini""",
    r"-i|(--|global\.|install\.|(tool\.uv\.)?(pip\.)?)(index-url|default-index)",
    r"-f|--source|(--|global\.|install\.|(tool\.uv\.)?(pip\.)?)(extra-index-url|index|index\.url|no-index|find-links)"
    r"|tool\.poetry\.source\.url",
    r"tool\.uv\.sources\.([^.]+).*",
)
RULES = {
    "npm": NPM,
    "pnpm": NPM._replace(
        prefixes="pnpm-config- npm-config-",
        files=f"""./pnpm-workspace.yaml {NPM.files} $XDG_CONFIG_HOME/pnpm/rc ~/.config/pnpm/rc
        ~/Library/Preferences/pnpm/rc""",
    ),
    "yarn": NPM._replace(
        prefixes="yarn- npm-config-",
        files=f"./.yarnrc.yml ./.yarnrc ~/.yarnrc.yml ~/.yarnrc {NPM.files}",
    ),
    "bun": NPM._replace(
        prefixes="bun-config- npm-config-",
        files=f"./bunfig.toml $XDG_CONFIG_HOME/.bunfig.toml ~/.bunfig.toml {NPM.files}",
    ),
    "pip": PYPI,
    "uv": PYPI._replace(
        prefixes="uv-",
        files="""$UV_CONFIG_FILE ./uv.toml ./pyproject.toml $XDG_CONFIG_HOME/uv/uv.toml ~/.config/uv/uv.toml
        $APPDATA/uv/uv.toml""",
    ),
    "poetry": PYPI._replace(prefixes="", files="./pyproject.toml"),
    "cargo": Rules(
        "cargo-",
        "./.cargo/config.toml ./.cargo/config $CARGO_HOME/config.toml ~/.cargo/config.toml ~/.cargo/config",
        r"--registry|--index|registry[.-]default|source\.crates-io\.replace-with",
        "",
        "",
    ),
    "go": Rules(
        "go",
        "$GOENV $XDG_CONFIG_HOME/go/env ~/.config/go/env ~/Library/Application+Support/go/env $APPDATA/go/env",
        "(go)?proxy",
        "",
        "",
    ),
    "gem": Rules("", "$GEMRC ~/.gemrc ~/.config/gem/gemrc", "", "-s|--source|sources", ""),
    "composer": Rules(
        "",
        """./composer.json $COMPOSER_HOME/config.json ~/.composer/config.json ~/.config/composer/config.json
        $APPDATA/Composer/config.json""",
        "",
        "--repository(-url)?|repositories",
        "",
    ),
}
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
LONGEST_PATH = 4096
LONGEST_KEY, DEEPEST_KEY = (
    300,
    8,
)  # No key in RULES comes near either, so what is past them matches none.
# `key = value`, `key: value` or `key "value"`, with the key perhaps in quotes, or between colons as in .gemrc.
SETTING = (
    r"""(?!\w+://)(?:export +)?["':]?(-{0,2}[@\w][^\s="']{0,300}?)["']?(?: *=|:(?= |$)| |$) *(.*)"""
)


def plain(key: str) -> str:
    return key.lower().replace("_", "-")


def file_settings(text: str) -> Iterator[tuple[str, str]]:
    """The settings of an INI, TOML or YAML file, under dotted keys. Python 3.9 has a parser for only the first."""
    section, key = "", ""
    parents: list[tuple[int, str]] = []
    for raw in text.splitlines():
        line = raw.replace("\t", " ").partition(" #")[0].strip()
        indent = len(raw) - len(raw.lstrip())
        if not line or line[0] in "#;":
            continue
        if header := re.fullmatch(r"\[\[? *([\w.\"'@-]+) *\]\]?", line):
            section, parents = re.sub("[\"']", "", header[1])[:LONGEST_KEY] + ".", []
        elif setting := re.fullmatch(SETTING, line):
            parents = [parent for parent in parents if parent[0] < indent][:DEEPEST_KEY]
            key = plain(section + "".join(name + "." for _, name in parents) + setting[1])
            parents += [] if setting[2] else [(indent, setting[1])]
            yield key, setting[2]
        else:  # an item of the list that the last key opened
            yield key, line


def settings_in(path: str, written: Mapping[str, str]) -> Pairs:
    text = f"{peek(path)}\n{written.get(path, '')}"
    if path.endswith(".json"):
        repositories = as_dict(unpacked(text)).get("repositories")
        return [("repositories", value) for key, value in leaves(repositories) if key == "url"]
    # Of two values for one key, the later counts.
    return [(key, value) for key, value in file_settings(text) if value.strip("[]{},\"' ")][::-1]


def upwards(cwd: str, name: str) -> list[str]:
    """A name in the working folder, then in each folder above it."""
    if len(cwd) > LONGEST_PATH:
        raise TooLarge(f"an install's folder has a path of more than {LONGEST_PATH:,} characters")
    folders = posixpath.normpath(cwd).split("/")
    return ["/".join([*folders[:depth], name]) for depth in range(len(folders), 0, -1)]


def settings_files(names: str, cwd: str, variables: Mapping[str, str]) -> Iterator[str]:
    for name in tuple((names).split()):
        start, slash, rest = name.partition("/")
        if start == ".":
            yield from upwards(cwd, rest)
        elif start == "~":
            yield resolve(name)
        elif variables.get(start[1:]):
            yield resolve(variables[start[1:]] + slash + rest, cwd)


def is_public(value: str) -> bool:
    """Whatever cannot be told to be public, such as a registry's nickname or an unset variable, is private."""
    hosts = re.findall(r"://(?:[^/@\s]*@)?([^/:\s\"',|]*)", value.lower())
    if hosts:
        return all(re.fullmatch(PUBLIC_HOST, host) for host in hosts)
    return value.strip("\"' ").lower() in PUBLIC_WORDS


def sets_private_registry(argv: list[str]) -> bool:
    """Is this a call like `npm config set registry URL`, `poetry source add NAME URL` or `go env -w GOPRIVATE=...`?"""
    verbs = Options(argv, MANAGERS[argv[0]].valued).operands[:2]
    if not {"config", "set", "source", "sources", "env"} & set(verbs):
        return False
    values = [
        word
        for word in argv
        if "://" in word or UNKNOWN in word or word.startswith(("GOPRIVATE=", "GONO"))
    ]
    return not all(map(is_public, values))


def settings_of(
    install: Install, cwd: str, variables: Mapping[str, str], written: Mapping[str, str]
) -> Pairs:
    rules, flags = RULES[install.family], list(dict.fromkeys(reversed(install.flags)))
    cwd = next((resolve(value, cwd) for flag, value in flags if flag in FOLDER_FLAGS), cwd)
    ambient = [
        (plain(name).removeprefix(prefix), value)
        for prefix in tuple((rules.prefixes).split())
        for name, value in variables.items()
        if value and plain(name).startswith(prefix)
    ]
    ambient[:0] = [
        pair
        for flag, value in flags
        if flag in ("--config", "--pip-args")
        for pair in file_settings(value)
    ]
    named = [resolve(value, cwd) for flag, value in flags if flag in FILE_FLAGS]
    for path in dict.fromkeys([*named, *settings_files(rules.files, cwd, variables)]):
        ambient += settings_in(path, written)
    # A standing folder of wheels is a cache in front of the registry, and does not replace it.
    ambient = [
        (key, value)
        for key, value in ambient
        if not key.endswith("find-links") or re.search("https?:", value)
    ]
    return [
        (plain(flag) if flag.startswith("--") else flag, value) for flag, value in flags
    ] + ambient


class Registries:
    """Where one install command gets its packages. `written` is what its own line puts into files first."""

    def __init__(
        self, install: Install, cwd: str, variables: Mapping[str, str], written: Mapping[str, str]
    ) -> None:
        rules, settings = RULES[install.family], settings_of(install, cwd, variables, written)
        main = [value for key, value in settings if key and re.fullmatch(rules.main, key)][:1]
        extra = [value for key, value in settings if key and re.fullmatch(rules.extra, key)]
        self.public = all(map(is_public, main + extra))
        self.size = len(settings)
        self.scoped = rules.own == NPM.own
        self.own = {
            match[match.lastindex or 0]: is_public(value)
            for key, value in reversed(settings)
            if key and (match := re.fullmatch(rules.own, key))
        }
        lists = (
            value for key, value in settings if re.fullmatch("(go)?(private|noproxy|nosumdb)", key)
        )
        self.globs = re.findall(r"[^\s,\"']+", ",".join(lists)) if install.family == "go" else []

    def is_private(self, name: str) -> bool:
        if any(fnmatchcase(name + "/", glob.rstrip("/") + "/*") for glob in self.globs):
            return True
        scope = name[1:].partition("/")[0] if name.startswith("@") else "" if self.scoped else name
        return not self.own.get(plain(scope), self.public)
