"""The programs that run another command, by kind. starters.py follows each kind into it."""

from __future__ import annotations

from cursor_guardrail import Fields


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
    has_operand: bool = False
    remote: str = ""  # "host", if the command runs on another machine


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
    **dict.fromkeys(["busybox", "shx"], BARE),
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

NPX = Runner("-p -c --package")
UVX = Runner(
    "-p -w --python --with --from --spec --env-file --project --directory --extra --group --package"
)
IN_PROJECT = Runner()
CONDA = Runner("-n -p --name --prefix")
WITH_SECRETS = Runner("-f -p -c --env-file --project --config --env")
IN_CONTAINER = Runner(
    "-e -u -w -v -p -m -h -l --env --env-file --user --workdir --volume --publish --name "
    "--network --entrypoint --platform --mount --net --add-host --label --gpus --restart",
    has_operand=True,
)
SSH_OPTIONS = "-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w"
# By program, or by program and subcommand.
RUNNERS = {
    **dict.fromkeys(["npx", "npm exec", "bunx", "bun x", "yarn exec", "yarn dlx"], NPX),
    **dict.fromkeys(["pnpx", "pnpm exec", "pnpm dlx"], NPX),
    **dict.fromkeys(["uvx", "uv run", "pipx run"], UVX),
    **dict.fromkeys(["poetry run", "pipenv run", "pdm run", "hatch run", "rye run"], IN_PROJECT),
    **dict.fromkeys(["pixi run", "bundle exec", "railway run"], IN_PROJECT),
    **dict.fromkeys(["conda run", "mamba run", "micromamba run"], CONDA),
    **dict.fromkeys(["dotenv run", "dotenvx run"], WITH_SECRETS),
    **dict.fromkeys(["doppler run", "op run", "infisical run"], WITH_SECRETS),
    "direnv exec": Runner(has_operand=True),
    "aws-vault exec": Runner(has_operand=True),
    "ssh": Runner(SSH_OPTIONS, has_operand=True, remote="host"),
    "heroku run": Runner("-a -r --app --remote", remote="host"),
    **dict.fromkeys(["docker exec", "docker run", "podman exec", "podman run"], IN_CONTAINER),
    **dict.fromkeys(["compose exec", "compose run"], IN_CONTAINER),
    **dict.fromkeys(["docker-compose exec", "docker-compose run"], IN_CONTAINER),
}
CLUSTER_CLIENTS = ("kubectl", "oc")
RUNNER_PROGRAMS = frozenset([*(name.partition(" ")[0] for name in RUNNERS), *CLUSTER_CLIENTS])

SHELLS = frozenset(["sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "csh", "tcsh"])
WINDOWS_SHELLS = ("cmd", "powershell", "pwsh")
IN_THIS_SHELL = ("eval", "source", ".")
# These run the code that they are given, or else a script or their input.
SCRIPT_READERS = frozenset([*SHELLS, *WINDOWS_SHELLS, *IN_THIS_SHELL])
WITH_A_COMMAND_OPTION = ("su", "runuser", "script", "nix-shell", "flock")
TAKES_SHELL_CODE = frozenset([*SCRIPT_READERS, *WITH_A_COMMAND_OPTION, "git", "watch", "trap"])

FOR_EACH_ITEM = ("xargs", "parallel")
FINDERS = ("find", "fd", "fdfind")
INTERPRETERS = frozenset(
    ["python", "node", "ruby", "perl", "php", "deno", "bun", "tsx", "ts-node", "lua", "rscript"]
)
SEARCHERS = frozenset(
    ["grep", "egrep", "fgrep", "zgrep", "ggrep", "rgrep", "ugrep", "rg", "ag", "ack"]
)

# The programs of all the rows of starters.STARTERS. No other makes the walk load that module.
STARTS_OTHERS = TAKES_SHELL_CODE.union(FOR_EACH_ITEM, FINDERS, RUNNER_PROGRAMS, INTERPRETERS)
