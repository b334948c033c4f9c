"""The programs that run another command, by kind. starters.py follows each kind into it."""

from __future__ import annotations

from cursor_guardrail import Fields
from fg_shell.command import Command, program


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
RUNNER_PROGRAMS = frozenset(
    [*(name.partition(" ")[0] for name in RUNNERS), *CONTAINER_PROGRAMS, *CLUSTER_CLIENTS]
)
CLI_NAMES = ("fg", "fg-hooks", "fg_cli.main")  # of the guard's own command line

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

PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
MAKES = ("make", "gmake")

# The programs of all the rows of starters.STARTERS.
STARTS_OTHERS = TAKES_SHELL_CODE.union(
    FOR_EACH_ITEM, FINDERS, RUNNER_PROGRAMS, INTERPRETERS, PACKAGE_MANAGERS, MAKES, CLI_NAMES
)

# ==== Programs that no table knows ================================================================


def names(*groups: str) -> frozenset[str]:
    return frozenset(" ".join(groups).split())


# Many programs have a subcommand of one of these names, as in `svn rm` and `go env`.
SUBCOMMAND_LIKE = names("rm cp mv env find source eval watch script exec command time format")
# The programs that some rule is about. An unknown program is followed only into one of these.
NOTABLE = STARTS_OTHERS.union(
    SUBCOMMAND_LIKE,
    SEARCHERS,
    names(
        "sudo doas timeout nice nohup cross-env dotenv shx",
        "cat head tail less more bat tac nl strings xxd base64 sed awk jq printenv",
        "rimraf shred truncate dd tar zip rsync scp curl wget chmod chown crontab",
        "mkfs wipefs sgdisk parted diskutil zfs zpool lvremove",
        "psql mysql mariadb sqlite3 duckdb sqlcmd mongo mongosh redis-cli valkey-cli",
        "dropdb mysqladmin pg_restore mongorestore clickhouse-client bq turso pscale",
        "prisma drizzle-kit knex sequelize sequelize-cli typeorm mikro-orm supabase",
        "alembic flask django-admin manage.py rails rake artisan mix dotnet flyway liquibase",
        "dbmate goose diesel sqlx atlas",
        "terraform tofu terragrunt pulumi cdk cdktf serverless sls sst sam amplify",
        "aws gcloud gsutil az azcopy doctl rclone s3cmd mc gh glab",
        "fly flyctl vercel netlify wrangler firebase helm helmfile eksctl",
        "vault sops gpg security secret-tool",
    ),
)
# These take the words of a command as data: a name, a pattern, a prompt or a program's arguments.
TAKE_DATA = names(
    "echo printf print yes : true false test [ [[ for select case alias unalias export set unset",
    "local declare read cd pushd ls mkdir touch ln file stat wc du diff cmp sort uniq cut tr tee",
    "man info help tldr cheat whatis apropos which whereis where type hash compgen complete",
    "get-command get-help history ps pgrep pkill killall pidof ldd dirname basename realpath",
    "apt apt-get apt-cache dpkg brew port dnf yum rpm apk pacman zypper snap choco winget scoop",
    "pip pip3 gem cargo go java pytest tox systemctl service journalctl logger say notify-send",
    "claude codex gemini copilot cursor-agent cursor devin aider opencode llm ollama sgpt fg",
    "vi vim nvim nano emacs code open xdg-open shellcheck shfmt hg svn jj dvc hdfs hadoop",
)
# The command follows one of these words.
COMMAND_MARKS = names("-- -c -lc -x --run --command --cmd --exec exec x run proxy")
RUN_QUOTED_OPERANDS = ("hyperfine", "concurrently", "tmux")
SYSTEM_FOLDERS = ("/usr/", "/bin/", "/sbin/", "/opt/homebrew/", "/nix/")


def is_local_program(command: Command) -> bool:
    word = command.words[0].replace("\\", "/")
    return "/" in word and not word.startswith(SYSTEM_FOLDERS)


def may_wrap(command: Command) -> bool:
    """A quick test. unknown_wrappers.py says whether it plainly does."""
    if command.name in TAKE_DATA or command.name in NOTABLE:
        return False
    if command.name == "rtk" or command.name in RUN_QUOTED_OPERANDS:
        return True
    words = command.words
    for before, word in zip(words, words[1:]):
        is_code = " " in word or word.endswith(".sh")
        if program(word) in NOTABLE or (is_code and before in COMMAND_MARKS):
            return True
    return False


def may_start_others(command: Command) -> bool:
    """Besides those of STARTS_OTHERS, only such a command makes the walk load starters.py."""
    return is_local_program(command) or may_wrap(command)
