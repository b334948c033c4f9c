"""Which words of a package manager's command line name packages."""

from __future__ import annotations

import re
from collections import namedtuple

from fg_advisories import specs
from fg_shell.command import Options, program

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    Flags = list[tuple[str, str]]

# What follows a form's verbs. INSTALLS: packages. RUNS: one package, then its own arguments. WRAPS: any other program.
# COPIES: one package, a folder and a version.
INSTALLS, RUNS, WRAPS, COPIES = "installs", "runs", "wraps", "copies"
# `naming` are flags whose value is a package, and `valued` further flags that take a value in this form alone.
Form = namedtuple("Form", "verbs read takes naming valued", defaults=[INSTALLS, "", ""])
# `family` says whose settings it reads. `valued` are the flags that take a value, which is never a package.
Manager = namedtuple("Manager", "family valued forms")
# `runs` is the program that npx and its like would take from node_modules/.bin, if it is there.
Install = namedtuple("Install", "family wanted flags runs")

NPM_FLAGS = """--registry --prefix -C --workspace -w --tag --cache --userconfig --globalconfig --loglevel --omit
    --include --install-strategy --before --cpu --os --libc --save-prefix --otp --scope --location --script-shell
    --proxy --https-proxy --noproxy --ca --cafile --cert --key --audit-level --only --also --depth --maxsockets --call
    --fetch-retries --fetch-timeout --node-options --min-release-age --logs-dir --user-agent --auth-type"""
PNPM_FLAGS = """--registry --dir -C --prefix --filter -F --filter-prod --reporter --loglevel --store-dir --global-dir
    --virtual-store-dir --modules-dir --lockfile-dir --allow-build --save-catalog-name --cpu --os --libc --depth
    --network-concurrency --child-concurrency --package-import-method --userconfig"""
YARN_FLAGS = """--registry --cwd --mode --cache-folder --modules-folder --global-folder --link-folder --prefix --mutex
    --network-timeout --network-concurrency --proxy --https-proxy --otp --use-yarnrc --scope"""
BUN_FLAGS = """--registry --cwd --config -c --filter -F --backend --cache-dir --ca --cafile --omit --linker --cpu --os
    --concurrent-scripts --network-concurrency --minimum-release-age"""
PIP_FLAGS = """-r --requirement -c --constraint -e --editable -t --target -i --index-url --extra-index-url -f
    --find-links --platform --python-version --implementation --abi --root --prefix --src --upgrade-strategy -C
    --config-settings --global-option --install-option --no-binary --only-binary --progress-bar --root-user-action
    --report --python --log --log-file --keyring-provider --proxy --retries --timeout --default-timeout --exists-action
    --trusted-host --cert --client-cert --cache-dir --use-feature --use-deprecated --group -d --dest --resume-retries
    --build-constraint --uploaded-prior-to"""
UV_FLAGS = f"""{PIP_FLAGS} --requirements --constraints --override --overrides -b --build-constraints --excludes -p
    --index --default-index --index-strategy --extra --optional --package --script --rev --tag --branch -m --marker
    --bounds --directory --project --config-file --color --allow-insecure-host -P --upgrade-package --resolution
    --reinstall-package --refresh-package --prerelease --fork-strategy --exclude-newer --exclude-newer-package
    --link-mode --config-setting --config-settings-package --no-build-package --no-binary-package --python-platform
    --no-build-isolation-package --python-preference --torch-backend --with-editable --with-requirements --env-file
    --no-extra --no-group --only-group --no-install-package --with-executables-from --generate-shell-completion"""
PIPX_FLAGS = "-i --index-url --python --pip-args --suffix"
POETRY_FLAGS = "-G --group -E --extras --optional --python --platform --markers --source -C --directory -P --project"
CARGO_FLAGS = """--version --vers --index --registry --git --branch --tag --rev --path --base --root --message-format
    --color --config -Z -C --bin --example -F --features -j --jobs --profile --target --target-dir --rename -p
    --package --manifest-path --lockfile-path"""
GO_FLAGS = """-C -p -o -tags -ldflags -gcflags -asmflags -gccgoflags -mod -modfile -overlay -pgo -pkgdir -toolexec -exec
    -buildmode -compiler -installsuffix -covermode -coverpkg"""
GEM_FLAGS = """-v --version -s --source -i --install-dir -n --bindir --platform -P --trust-policy -g --file --without
    -B --bulk-threshold -p --http-proxy --build-root --config-file --target-rbconfig"""
COMPOSER_FLAGS = """-d --working-dir --prefer-install --ignore-platform-req --audit-format --apcu-autoloader-prefix
    --repository --repository-url -s --stability --with"""

NPM_ADD = "install|i|add|in|ins|inst|isntall|install-test|it|update|up|upgrade"
NPM_CREATE = Form("create", specs.npm_starter, RUNS)
NPX = Form("", specs.npm, RUNS, "-p --package", "-c")
UVX = Form("", specs.pypi, RUNS, "--from --with -w")
MANAGERS = {
    "npm": Manager(
        "npm",
        NPM_FLAGS,
        [
            Form(NPM_ADD, specs.npm),
            Form("exec|x", specs.npm, RUNS, "--package", "-c"),
            NPM_CREATE._replace(verbs="create|init"),
        ],
    ),
    "npx": Manager("npm", NPM_FLAGS, [NPX]),
    "pnpm": Manager(
        "pnpm",
        PNPM_FLAGS,
        [Form(NPM_ADD, specs.npm), Form("dlx", specs.npm, RUNS, "--package"), NPM_CREATE],
    ),
    "pnpx": Manager("pnpm", PNPM_FLAGS, [NPX]),
    "yarn": Manager(
        "yarn",
        YARN_FLAGS,
        [
            Form("add|up|upgrade", specs.npm),
            Form("global add", specs.npm),
            Form("workspace .+ add", specs.npm),
            NPX._replace(verbs="dlx"),
            NPM_CREATE,
        ],
    ),
    "bun": Manager(
        "bun",
        BUN_FLAGS,
        [Form("add|a|install|i|update", specs.npm), NPX._replace(verbs="x"), NPM_CREATE],
    ),
    "bunx": Manager("bun", BUN_FLAGS, [NPX]),
    "pip": Manager("pip", PIP_FLAGS, [Form("install|download", specs.pypi)]),
    "pipx": Manager(
        "pip",
        PIPX_FLAGS,
        [
            Form("install", specs.pypi, naming="--preinstall"),
            Form("inject .+", specs.pypi, valued="-r --requirement"),
            Form("run", specs.pypi, RUNS, "--spec --with"),
        ],
    ),
    "uv": Manager(
        "uv",
        UV_FLAGS,
        [
            Form("add", specs.pypi),
            Form("pip install", specs.pypi),
            Form("tool install", specs.pypi, naming="--from --with -w"),
            UVX._replace(verbs="tool run"),
            Form("run", specs.pypi, WRAPS, "--with -w"),
        ],
    ),
    "uvx": Manager("uv", UV_FLAGS, [UVX]),
    "poetry": Manager(
        "poetry", POETRY_FLAGS, [Form("add", specs.pypi), Form("self add", specs.pypi)]
    ),
    "cargo": Manager(
        "cargo", CARGO_FLAGS, [Form("add", specs.crate), Form("b?install", specs.crate_program)]
    ),
    "go": Manager("go", GO_FLAGS, [Form("get|install", specs.go), Form("run", specs.go, RUNS)]),
    "gem": Manager("gem", GEM_FLAGS, [Form("install|i|update", specs.gem)]),
    "composer": Manager(
        "composer",
        COMPOSER_FLAGS,
        [
            Form("require|req|r", specs.composer),
            Form("global require|req|r", specs.composer),
            Form("create-project", specs.composer, COPIES),
        ],
    ),
}
PYTHON_VALUED = ("-X", "-W", "--check-hash-based-pycs")
# One package of a list like a[x,y],b>=1,<2
LIST_ITEM = r"(?:[^,\[]+|\[[^\[\]]*\]|\[|,(?!\w))+"
VERSION_FLAGS = {"cargo": ("--version", "--vers"), "gem": ("--version", "-v")}
# With one of these, the package that is named comes from a folder or a repository, or is not fetched at all.
NO_REGISTRY = {
    "npm": "--no-install",
    "pnpm": "--workspace",
    "bun": "--no-install",
    "uv": "--workspace",
    "cargo": "--git --path",
    "gem": "--local -l",
}


def manager_call(argv: Sequence[str]) -> list[str]:
    """A command with its program's plain name first: `.venv/bin/python3.12 -m pip` and `pip3.exe` are both pip."""
    if program(argv[0]) in ("php", "corepack") and len(argv) > 1:
        argv = argv[1:]
    name = program(argv[0]).partition("@")[0].removesuffix(".phar").rstrip("0123456789.")
    if name in ("python", "py", "pypy"):
        for at, word in enumerate(argv[1:], 2):
            if match := re.fullmatch(r"-(?![XW])[A-Za-ln-z]*m(\w*)", word):
                return [*filter(None, [match[1]]), *argv[at:]]
            if not word.startswith("-") and argv[at - 2] not in PYTHON_VALUED:
                break
    # None of these is a package: a toolchain as in `cargo +nightly`, and a switch's value as in `--fund false`.
    return [name, *(word for word in argv[1:] if word not in ("true", "false") and word[:1] != "+")]


def named(family: str, form: Form, operands: list[str], flags: Flags) -> list[str]:
    """The words that stand for packages, each with its version where that was given apart."""
    naming, given = tuple((form.naming).split()), dict(flags)
    replaced = any(
        flag in given for flag in naming if flag in ("-p", "--package", "--from", "--spec")
    )
    names = (
        []
        if form.takes == WRAPS or replaced
        else operands
        if form.takes == INSTALLS
        else operands[:1]
    )
    if family == "composer":  # vendor/name 1.2.3
        after = operands[2:3] if form.takes == COPIES else operands[1:]
        names = [
            name if "/" in word or ":" in name else f"{name}:{word}"
            for name, word in zip(names, [*after, "/"])
        ]
    if version := next(
        (given[flag] for flag in VERSION_FLAGS.get(family, ()) if flag in given), ""
    ):
        names = [f"{name}@{version}" for name in names]
    lists = (value for flag, value in flags if flag in naming)
    return names + [name for value in lists for name in re.findall(LIST_ITEM, value)]


def with_scopes_joined(argv: list[str]) -> list[str]:
    """Any `--@scope:registry URL` becomes one word, so that no list of such flags is needed."""
    rest = iter(argv)
    return [f"{word}={next(rest, '')}" if re.fullmatch("--@[^=]*", word) else word for word in rest]


def parse_form(manager: Manager, form: Form, argv: list[str]) -> Install | None:
    valued = " ".join([manager.valued, form.valued, form.naming])
    flags: Flags = []
    for verb in form.verbs.split():
        options = Options(argv, valued, leading=True)
        argv, flags = options.operands, flags + options.given
        if not argv or not re.fullmatch(verb, argv[0]):
            return None
    options = Options(argv, valued, leading=form.takes in (RUNS, WRAPS))
    operands, flags = options.operands, flags + options.given
    if manager.family == "gem":  # What follows -- is for the compiler.
        operands = operands[: len(operands) - len(options.after_dashes)]
    if dict(flags).keys() & {"--help", "-h", *tuple((NO_REGISTRY.get(manager.family, "")).split())}:
        return None
    names = named(manager.family, form, operands, flags)
    packages = [
        form.read(" ".join(name.split()))
        for name in names
        if not name.lower().endswith(specs.ARCHIVES)
    ]
    runs = (
        operands[0]
        if form.takes == RUNS and form.read is specs.npm and names == operands[:1] != []
        else ""
    )
    return Install(manager.family, list(filter(None, packages)), flags, runs)


def parse_install(argv: list[str]) -> Install | None:
    """What a call would fetch by name, or None if it is no install."""
    manager = MANAGERS.get(argv[0]) if argv else None
    argv = with_scopes_joined(argv) if manager else argv
    installs = (parse_form(manager, form, argv) for form in manager.forms) if manager else ()
    return next(filter(None, installs), None)
