"""Find the command that stands after a program such as sudo, npx or `docker exec`.

A new wrapper or runner is a row here, and its program joins the names in wrappers.py.
"""

from __future__ import annotations

from cursor_guardrail import Fields, resolve
from fg_shell.command import UNKNOWN, Command, Options, derived, program
from fg_shell.scope import Scope
from fg_shell.wrappers import COMMAND_OPTIONS, WITH_A_COMMAND_OPTION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


class Wrapper(Fields):
    """A program that only changes how the command after it runs, and is left out of the walk.

    Options are listed as for Options.
    """

    valued: str = ""  # the options that take a value
    has_operand: bool = False  # One stands before the command, as the 5 in `timeout 5 ls`.
    folder: str = "-D --chdir --cd"  # the options that name the folder to run in
    env_files: str = ""  # those that name a file of variables, which is otherwise .env
    more_words: str = ""  # those whose value holds the first words of the command
    runs_nothing: str = ""  # those with which it only describes the command
    subcommands: tuple[str, ...] = ()  # words of its own, which are no command


class Runner(Fields):
    """A program that starts the command after it, and matters in its own right too."""

    valued: str = ""
    code: str = ""  # the options whose value is a shell line to run instead
    has_operand: bool = False
    remote: str = ""  # "host", if the command runs on another machine
    adds_secrets: bool = False  # It gives the command variables that fg cannot see.
    loads: str = ""  # the env file that it gives the command, if no option names one
    env_files: str = "--env-file"  # the options that name one


BARE = Wrapper()
SUDO = Wrapper("-u -g -h -p -C -D -R -T -U --user --group --chdir")
ENV = Wrapper("-u -C -S --unset --chdir --split-string")
NICE = Wrapper("-n -c --adjustment")
TRACER = Wrapper("-e -o -p -s")
TIMEOUT = Wrapper("-s -k --signal --kill-after", has_operand=True)
AFTER_AN_OPERAND = Wrapper(has_operand=True)
ENV_FILE = Wrapper("-e -f -v -c --file", env_files="-e -f --file")
WRAPPERS = {
    **dict.fromkeys(["sudo", "doas", "gsudo", "run0", "pkexec"], SUDO),
    "env": ENV.but(folder="-C --chdir", more_words="-S --split-string"),
    "cross-env": ENV,
    "command": Wrapper(runs_nothing="-v -V"),
    **dict.fromkeys(["builtin", "noglob", "nocorrect", "coproc", "call"], BARE),
    **dict.fromkeys(["nohup", "setsid", "unbuffer", "chronic", "torsocks", "winpty"], BARE),
    **dict.fromkeys(["busybox", "shx", "corepack"], BARE),
    # Keywords are plain words in a line that does not parse.
    **dict.fromkeys(["then", "do", "else", "elif", "if", "while", "until", "!"], BARE),
    "exec": Wrapper("-a"),
    "time": Wrapper("-f -o --format --output"),
    "nice": NICE,
    "ionice": NICE,
    "stdbuf": Wrapper("-i -o -e"),
    "caffeinate": Wrapper("-t -w"),
    "strace": TRACER,
    "ltrace": TRACER,
    "proxychains": Wrapper("-f"),
    "proxychains4": Wrapper("-f"),
    "sshpass": Wrapper("-p -f"),
    "wsl": Wrapper("-d -u --distribution --user --cd"),
    "timeout": TIMEOUT,
    "gtimeout": TIMEOUT,
    **dict.fromkeys(["chroot", "taskset", "chrt", "gosu", "su-exec"], AFTER_AN_OPERAND),
    "flock": Wrapper("-w -E --timeout", has_operand=True),
    # dotenv-cli is a wrapper. python-dotenv has the same name, and these subcommands.
    "dotenv": ENV_FILE.but(subcommands=("set", "get", "list", "run")),
    "env-cmd": ENV_FILE,
}

NPX = Runner("-p -c --package --call", code="-c --call")
UVX = Runner(
    "-p -w --python --with --from --spec --env-file --project --directory --extra --group --package"
)
IN_PROJECT = Runner()
CONDA = Runner("-n -p --name --prefix")
WITH_SECRETS = Runner(
    "-f -p -c -e -s --env-file --project --config --env --command --token --path --projectId "
    "--project-id --account --environment --service --provider --app",
    code="--command",
    adds_secrets=True,
)
WITH_NAMED_SECRETS = Runner(
    "-d -t -a --duration --mfa-token --region", has_operand=True, adds_secrets=True
)
WITH_ENV_FILE = Runner(
    "-f -e --file --env-file --env", loads=".env", env_files="-f --file --env-file"
)
WITH_PROCFILE = Runner("-e -f --env", loads=".env", env_files="-e --env")
IN_CONTAINER = Runner(
    "-e -u -w -v -p -m -h -l --env --env-file --user --workdir --volume --publish --name "
    "--network --entrypoint --platform --mount --net --add-host --label --gpus --restart --index",
    has_operand=True,
)
IN_SERVICE = IN_CONTAINER.but(adds_secrets=True)
SSH_OPTIONS = "-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w"
ON_FLY = Runner(
    "-a -C -u --app --command --user", code="-C --command", remote="host", adds_secrets=True
)
# By program, or by program and subcommands.
RUNNERS = {
    **dict.fromkeys(["npx", "npm exec", "bunx", "bun x", "yarn exec", "yarn dlx"], NPX),
    **dict.fromkeys(["pnpx", "pnpm exec", "pnpm dlx"], NPX),
    **dict.fromkeys(["uvx", "uv run", "pipx run"], UVX),
    **dict.fromkeys(["poetry run", "pdm run", "hatch run", "rye run", "bundle exec"], IN_PROJECT),
    "pipenv run": Runner(loads=".env"),
    "pixi run": Runner("-e --environment --manifest-path"),
    **dict.fromkeys(["conda run", "mamba run", "micromamba run"], CONDA),
    **dict.fromkeys(["dotenv run", "dotenvx run"], WITH_ENV_FILE),
    **dict.fromkeys(["foreman run", "honcho run"], WITH_PROCFILE),
    **dict.fromkeys(["doppler run", "op run", "infisical run", "railway run"], WITH_SECRETS),
    **dict.fromkeys(["bws run", "teller run", "phase run", "berglas exec", "summon"], WITH_SECRETS),
    **dict.fromkeys(["netlify dev:exec", "vercel env run", "saml2aws exec"], WITH_SECRETS),
    **dict.fromkeys(["chamber exec", "aws-vault exec", "gopass env"], WITH_NAMED_SECRETS),
    **dict.fromkeys(["envchain", "esc run", "pulumi env run"], WITH_NAMED_SECRETS),
    "sops exec-env": Runner("--user", has_operand=True, adds_secrets=True),
    "sops exec-file": Runner("--user --input-type --output-type --filename", has_operand=True),
    "direnv exec": Runner(has_operand=True, loads=".envrc"),
    "ssh": Runner(SSH_OPTIONS, has_operand=True, remote="host", adds_secrets=True),
    "heroku run": Runner("-a -r --app --remote", remote="host", adds_secrets=True),
    **dict.fromkeys(["fly ssh console", "flyctl ssh console"], ON_FLY),
    "docker run": IN_CONTAINER,
    **dict.fromkeys(["docker exec", "docker compose exec", "docker compose run"], IN_SERVICE),
}
# These take the same arguments as docker, or as one of its subcommands.
CONTAINER_PROGRAMS = {
    **dict.fromkeys(["docker", "podman", "nerdctl"], "docker"),
    **dict.fromkeys(["docker-compose", "podman-compose"], "docker compose"),
}
CLUSTER_CLIENTS = ("kubectl", "oc")
LEADING_OPTIONS = "-f --file --account"  # before a runner's subcommand
RUN_ONE_WORD_IN_A_SHELL = ("sops exec-env", "sops exec-file", "bws run", "phase run", "heroku run")
DOCKER_OPTIONS = (
    "-f -p -H -c --file --project-name --env-file --profile --context --host --project-directory"
)


def inner_words(options: Options, outer: Wrapper | Runner) -> list[str]:
    """The command that follows a program's own options. More may stand after its operand."""
    if outer.has_operand:
        return Options(options.operands, outer.valued, leading=True).operands
    return options.operands


# ==== Wrappers ====================================================================================


class Wrapped(Fields):
    words: Sequence[str]
    env: dict[str, str]
    scope: Scope


def unwrap(name: str, words: Sequence[str], env: dict[str, str], scope: Scope) -> Wrapped | None:
    """The command that a wrapper runs in its own place, if it does."""
    wrapper = WRAPPERS[name]
    options = Options(words, wrapper.valued, leading=True)
    if options.has(wrapper.runs_nothing):
        return None
    if name in WITH_A_COMMAND_OPTION and Options(words, COMMAND_OPTIONS).has(COMMAND_OPTIONS):
        return None  # It runs shell code, which starters.py follows.
    inner = options.value(wrapper.more_words).split() + inner_words(options, wrapper)
    if inner and inner[0] in wrapper.subcommands:
        return None
    env = dict(env)
    for at, word in enumerate(inner):
        if "=" not in word[1:]:
            return Wrapped(inner[at:], env, wrapped_scope(wrapper, options, scope))
        variable, _, value = word.partition("=")
        env[variable] = derived(value, [word])
    return None


def wrapped_scope(wrapper: Wrapper, options: Options, scope: Scope) -> Scope:
    if wrapper.env_files:
        files = options.values(wrapper.env_files) or [".env"]
        scope = scope.fork()
        scope.loaded = [resolve(file, scope.cwd) for file in files]
    elif folder := options.value(wrapper.folder):
        scope = scope.fork()
        scope.cwd = resolve(folder, scope.cwd)
    return scope


# ==== Runners =====================================================================================


class Run(Fields):
    """The command that a runner starts."""

    runner: Runner
    words: Sequence[str]
    remote: str  # as in a Command
    env_files: Sequence[str] = ()


def run_in_cluster(words: Sequence[str]) -> Run | None:
    if "exec" not in words and "run" not in words:
        return None
    return Run(Runner(adds_secrets="exec" in words), Options(words).after_dashes, "container")


def run_by(name: str, words: Sequence[str]) -> Run | None:
    if name in CLUSTER_CLIENTS:
        return run_in_cluster(words)
    in_container = name in CONTAINER_PROGRAMS
    name = CONTAINER_PROGRAMS.get(name, name)
    own: list[tuple[str, str]] = []  # the options that stand before the command
    while name not in RUNNERS:
        options = Options(words, DOCKER_OPTIONS if in_container else LEADING_OPTIONS, leading=True)
        own += options.given
        words = options.operands
        if not words or name.count(" ") > 1:
            return None
        if not (name == "docker" and words[0] == "container"):
            name = f"{name} {words[0]}"
    runner = RUNNERS[name]
    options = Options(words, runner.valued, leading=True)
    files = [value for option, value in own + options.given if option in runner.env_files.split()]
    remote = "container" if in_container else runner.remote
    return Run(runner, started_words(name, options), remote, files or runner.loads.split())


def started_words(name: str, options: Options) -> list[str]:
    runner = RUNNERS[name]
    if code := options.value(runner.code):
        return ["sh", "-c", code]
    inner = inner_words(options, runner)
    if name == "chamber exec" and "--" in inner:  # It takes any number of services.
        return inner[inner.index("--") + 1 :]
    if len(inner) == 1 and name in RUN_ONE_WORD_IN_A_SHELL:
        decrypted = f"{UNKNOWN}/.env" if name == "sops exec-file" else "{}"
        return ["sh", "-c", derived(inner[0].replace("{}", decrypted), inner)]
    if inner and "@" in program(inner[0])[1:]:
        inner[0] = inner[0].rpartition("@")[0]  # npx rimraf@5
    return inner


def runner_scope(command: Command, run: Run, outer: Scope) -> Scope:
    scope = outer.fork()
    if run.remote:
        scope.remote = run.remote
        scope.cwd = UNKNOWN
        scope.loaded = []
        scope.unseen_env = False
    scope.unseen_env |= run.runner.adds_secrets
    # The command itself may take the option, as in `npx tsx --env-file .env`.
    files = [*run.env_files, *Options(command.words, "--env-file").values("--env-file")]
    scope.load(map(command.path, files))
    return scope
