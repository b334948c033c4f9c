"""The programs that run another command, by kind. starters.py follows each kind into it."""

from __future__ import annotations

from fg_shell.command import Command, program


def names(*groups: str) -> frozenset[str]:
    return frozenset(" ".join(groups).split())


# The programs of runners.WRAPPERS and runners.RUNNERS, which are loaded only for a line with one
WRAPPER_PROGRAMS = names(
    "sudo doas gsudo run0 pkexec env cross-env command builtin noglob nocorrect coproc call",
    "nohup setsid unbuffer chronic torsocks winpty busybox shx corepack exec time nice ionice",
    "then do else elif if while until ! stdbuf caffeinate strace ltrace proxychains proxychains4",
    "sshpass wsl timeout gtimeout chroot taskset chrt gosu su-exec flock dotenv env-cmd",
)
RUNNER_PROGRAMS = names(
    "npx npm bunx bun yarn pnpx pnpm uvx uv pipx poetry pdm hatch rye bundle pipenv pixi",
    "conda mamba micromamba dotenv dotenvx foreman honcho doppler op infisical railway bws teller",
    "phase berglas summon netlify vercel saml2aws chamber aws-vault gopass envchain esc pulumi",
    "sops direnv ssh heroku fly flyctl docker podman nerdctl docker-compose podman-compose",
    "kubectl oc",
)
PACKAGE_RUNS = names("exec dlx x")  # Only with one of these is a package manager a runner.
CLI_NAMES = ("fg", "fg-hooks", "fg_cli.main")  # of the guard's own command line

SHELLS = frozenset(["sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "csh", "tcsh"])
WINDOWS_SHELLS = ("cmd", "powershell", "pwsh")
IN_THIS_SHELL = ("eval", "source", ".")
# These run the code that they are given, or else a script or their input.
SCRIPT_READERS = frozenset([*SHELLS, *WINDOWS_SHELLS, *IN_THIS_SHELL])
WITH_A_COMMAND_OPTION = ("su", "runuser", "script", "nix-shell", "flock")
COMMAND_OPTIONS = "-c --command --run"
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


def may_be_given_code(interpreter: Command) -> bool:
    """A quick test. inline.py finds the code, and the files that it is to filter."""
    if list(interpreter.words[1:3]) == ["-m", "pytest"]:
        return False
    return len(interpreter.words) > 1 or bool(interpreter.stdin)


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
    """Only such a command makes the walk load starters.py."""
    if command.name == "git":
        from fg_shell.git import Git

        return "foreach" in command.words or Git(command).may_be_alias or is_local_program(command)
    return command.name in STARTS_OTHERS or is_local_program(command) or may_wrap(command)
