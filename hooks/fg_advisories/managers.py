"""The package managers, and the forms in which each is told to fetch packages by name."""

from __future__ import annotations

from cursor_guardrail import Fields
from fg_advisories import specs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

# What follows a form's verbs.
INSTALLS = "installs"  # packages
RUNS = "runs"  # one package, then its own arguments
WRAPS = "wraps"  # any other program
COPIES = "copies"  # one package, a folder and a version


class Form(Fields):
    """Flags are listed as for Options."""

    verbs: Sequence[str]  # a regular expression for each word of its subcommand
    read: Callable[[str], specs.Wanted | None]
    takes: str = INSTALLS
    naming: str = ""  # the flags whose value is a package
    valued: str = ""  # further flags that take a value in this form alone


class Manager(Fields):
    family: str  # says whose settings it reads
    valued: str  # the flags that take a value, which is never a package
    forms: Sequence[Form]
    version_flags: Sequence[str] = ()  # These give the version apart from the name.
    # With one of these, what is named comes from a folder or a repository, or is not fetched.
    no_registry: Sequence[str] = ()


NPM_FLAGS = """
    --registry --prefix -C --workspace -w --tag --cache --userconfig --globalconfig --loglevel
    --omit --include --install-strategy --before --cpu --os --libc --save-prefix --otp --scope
    --location --script-shell --proxy --https-proxy --noproxy --ca --cafile --cert --key
    --audit-level --only --also --depth --maxsockets --call --fetch-retries --fetch-timeout
    --node-options --min-release-age --logs-dir --user-agent --auth-type
"""
PNPM_FLAGS = """
    --registry --dir -C --prefix --filter -F --filter-prod --reporter --loglevel --store-dir
    --global-dir --virtual-store-dir --modules-dir --lockfile-dir --allow-build --save-catalog-name
    --cpu --os --libc --depth --network-concurrency --child-concurrency --package-import-method
    --userconfig
"""
YARN_FLAGS = """
    --registry --cwd --mode --cache-folder --modules-folder --global-folder --link-folder --prefix
    --mutex --network-timeout --network-concurrency --proxy --https-proxy --otp --use-yarnrc --scope
"""
BUN_FLAGS = """
    --registry --cwd --config -c --filter -F --backend --cache-dir --ca --cafile --omit --linker
    --cpu --os --concurrent-scripts --network-concurrency --minimum-release-age
"""
PIP_FLAGS = """
    -r --requirement -c --constraint -e --editable -t --target -i --index-url --extra-index-url -f
    --find-links --platform --python-version --implementation --abi --root --prefix --src
    --upgrade-strategy -C --config-settings --global-option --install-option --no-binary
    --only-binary --progress-bar --root-user-action --report --python --log --log-file
    --keyring-provider --proxy --retries --timeout --default-timeout --exists-action --trusted-host
    --cert --client-cert --cache-dir --use-feature --use-deprecated --group -d --dest
    --resume-retries --build-constraint --uploaded-prior-to
"""
UV_FLAGS = f"""
    {PIP_FLAGS} --requirements --constraints --override --overrides -b --build-constraints
    --excludes -p --index --default-index --index-strategy --extra --optional --package --script
    --rev --tag --branch -m --marker --bounds --directory --project --config-file --color
    --allow-insecure-host -P --upgrade-package --resolution --reinstall-package --refresh-package
    --prerelease --fork-strategy --exclude-newer --exclude-newer-package --link-mode
    --config-setting --config-settings-package --no-build-package --no-binary-package
    --python-platform --no-build-isolation-package --python-preference --torch-backend
    --with-editable --with-requirements --env-file --no-extra --no-group --only-group
    --no-install-package --with-executables-from --generate-shell-completion
"""
PIPX_FLAGS = "-i --index-url --python --pip-args --suffix"
POETRY_FLAGS = """
    -G --group -E --extras --optional --python --platform --markers --source -C --directory -P
    --project
"""
CARGO_FLAGS = """
    --version --vers --index --registry --git --branch --tag --rev --path --base --root
    --message-format --color --config -Z -C --bin --example -F --features -j --jobs --profile
    --target --target-dir --rename -p --package --manifest-path --lockfile-path
"""
GO_FLAGS = """
    -C -p -o -tags -ldflags -gcflags -asmflags -gccgoflags -mod -modfile -overlay -pgo -pkgdir
    -toolexec -exec -buildmode -compiler -installsuffix -covermode -coverpkg
"""
GEM_FLAGS = """
    -v --version -s --source -i --install-dir -n --bindir --platform -P --trust-policy -g --file
    --without -B --bulk-threshold -p --http-proxy --build-root --config-file --target-rbconfig
"""
COMPOSER_FLAGS = """
    -d --working-dir --prefer-install --ignore-platform-req --audit-format --apcu-autoloader-prefix
    --repository --repository-url -s --stability --with
"""

NPM_ADD = Form(["install|i|add|in|ins|inst|isntall|install-test|it|update|up|upgrade"], specs.npm)
NPM_CREATE = Form(["create"], specs.npm_starter, RUNS)
NPX = Form([], specs.npm, RUNS, naming="-p --package", valued="-c")
UVX = Form([], specs.pypi, RUNS, naming="--from --with -w")

NPM = Manager(
    "npm",
    NPM_FLAGS,
    [
        NPM_ADD,
        Form(["exec|x"], specs.npm, RUNS, naming="--package", valued="-c"),
        NPM_CREATE.but(verbs=["create|init"]),
        Form(["pkg", "set"], specs.npm_field),
    ],
    no_registry=["--no-install"],
)
PNPM = Manager(
    "pnpm",
    PNPM_FLAGS,
    [NPM_ADD, Form(["dlx"], specs.npm, RUNS, naming="--package"), NPM_CREATE],
    no_registry=["--workspace"],
)
YARN = Manager(
    "yarn",
    YARN_FLAGS,
    [
        Form(["add|up|upgrade"], specs.npm),
        Form(["global", "add"], specs.npm),
        Form(["workspace", ".+", "add"], specs.npm),
        NPX.but(verbs=["dlx"]),
        NPM_CREATE,
    ],
)
BUN = Manager(
    "bun",
    BUN_FLAGS,
    [Form(["add|a|install|i|update"], specs.npm), NPX.but(verbs=["x"]), NPM_CREATE],
    no_registry=["--no-install"],
)
PIP = Manager("pip", PIP_FLAGS, [Form(["install|download"], specs.pypi)])
PIPX = Manager(
    "pip",
    PIPX_FLAGS,
    [
        Form(["install"], specs.pypi, naming="--preinstall"),
        Form(["inject", ".+"], specs.pypi, valued="-r --requirement"),
        Form(["run"], specs.pypi, RUNS, naming="--spec --with"),
    ],
)
UV = Manager(
    "uv",
    UV_FLAGS,
    [
        Form(["add"], specs.pypi),
        Form(["pip", "install"], specs.pypi),
        Form(["tool", "install"], specs.pypi, naming="--from --with -w"),
        UVX.but(verbs=["tool", "run"]),
        Form(["run"], specs.pypi, WRAPS, naming="--with -w"),
    ],
    no_registry=["--workspace"],
)
POETRY = Manager(
    "poetry",
    POETRY_FLAGS,
    [Form(["add"], specs.pypi), Form(["self", "add"], specs.pypi)],
)
CARGO = Manager(
    "cargo",
    CARGO_FLAGS,
    [Form(["add"], specs.crate), Form(["b?install"], specs.crate_program)],
    version_flags=["--version", "--vers"],
    no_registry=["--git", "--path"],
)
GO = Manager(
    "go",
    GO_FLAGS,
    [
        Form(["get|install"], specs.go),
        Form(["run"], specs.go, RUNS),
        Form(["mod", "edit"], specs.go, WRAPS, naming="-require"),
    ],
)
GEM = Manager(
    "gem",
    GEM_FLAGS,
    [Form(["install|i|update"], specs.gem)],
    version_flags=["--version", "-v"],
    no_registry=["--local", "-l"],
)
COMPOSER = Manager(
    "composer",
    COMPOSER_FLAGS,
    [
        Form(["require|req|r"], specs.composer),
        Form(["global", "require|req|r"], specs.composer),
        Form(["create-project"], specs.composer, COPIES),
    ],
)
MANAGERS = {
    "npm": NPM,
    "npx": NPM.but(forms=[NPX]),
    "pnpm": PNPM,
    "pnpx": PNPM.but(forms=[NPX]),
    "yarn": YARN,
    "bun": BUN,
    "bunx": BUN.but(forms=[NPX]),
    "pip": PIP,
    "pipx": PIPX,
    "uv": UV,
    "uvx": UV.but(forms=[UVX]),
    "poetry": POETRY,
    "cargo": CARGO,
    "go": GO,
    "gem": GEM,
    "composer": COMPOSER,
}
