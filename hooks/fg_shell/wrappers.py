"""Programs that run another command, and where in their arguments that command is."""

from __future__ import annotations

from fg_shell.command import Options, program, table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

# Each row gives the options that take a value. A digit is the number of operands before the command.
WRAPPERS = table("""
sudo doas gsudo run0 pkexec: -u -g -h -p -C -D -R -T -U --user --group --chdir
env cross-env: -u -C -S --unset --chdir --split-string
command builtin nohup setsid noglob nocorrect unbuffer busybox chronic torsocks winpty call coproc shx:
then do else elif if while until !:
exec: -a
time: -f -o --format --output
nice ionice: -n -c --adjustment
stdbuf: -i -o -e
caffeinate: -t -w
strace ltrace: -e -o -p -s
proxychains proxychains4: -f
sshpass: -p -f
wsl: -d -u --distribution --user --cd
timeout gtimeout: 1 -s -k --signal --kill-after
chroot taskset chrt gosu su-exec: 1
flock: 1 -w -E --timeout
dotenv env-cmd: -e -f -v -c --file
""")
# These matter in their own right too. A + joins a program to its subcommand.
RUNNERS = table("""
npx bunx pnpx npm+exec pnpm+exec pnpm+dlx yarn+exec yarn+dlx bun+x: -p -c --package
uvx uv+run pipx+run: -p -w --python --with --from --spec --env-file --project --directory --extra --group --package
poetry+run pipenv+run pdm+run hatch+run pixi+run bundle+exec rye+run railway+run:
conda+run mamba+run micromamba+run: -n -p --name --prefix
dotenv+run dotenvx+run doppler+run op+run infisical+run: -f -p -c --env-file --project --config --env
direnv+exec aws-vault+exec: 1
ssh: 1 -b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w
heroku+run: -a -r --app --remote
docker+exec podman+exec compose+exec compose+run docker-compose+exec docker-compose+run docker+run podman+run: 1
  -e -u -w -v -p -m -h -l --env --env-file --user --workdir --volume --publish --name --network --entrypoint
  --platform --mount --net --add-host --label --gpus --restart
""")
RUNNER_PROGRAMS = {name.partition("+")[0] for name in RUNNERS} | {"kubectl", "oc"}
SHELLS = frozenset(["sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "csh", "tcsh"])
INTERPRETERS = frozenset(
    ["python", "node", "ruby", "perl", "php", "deno", "bun", "tsx", "ts-node", "lua", "rscript"]
)
SEARCHERS = frozenset(
    ["grep", "egrep", "fgrep", "zgrep", "ggrep", "rgrep", "ugrep", "rg", "ag", "ack"]
)
DOCKER_OPTIONS = (
    "-f -p -H -c --file --project-name --env-file --profile --context --host --project-directory"
)
XARGS_OPTIONS = "-a -d -E -I -J -L -n -P -s -j --arg-file --delimiter --max-args --max-procs --jobs"


def inner_words(words: Sequence[str], row: str) -> tuple[Options, list[str]]:
    options = Options(words, row, leading=True)
    if row[:1] != "1":
        return options, options.operands
    return options, Options(options.operands, row, leading=True).operands


def run_by(name: str, words: Sequence[str]) -> tuple[list[str], str]:
    """The command that a runner starts, if any, and "host" or "container" if it starts it elsewhere."""
    if name in ("kubectl", "oc"):
        return Options(words).after_dashes if "exec" in words or "run" in words else [], "container"
    container = name in ("docker", "podman", "docker-compose")
    while name not in RUNNERS:
        words = Options(words, DOCKER_OPTIONS if container else "", leading=True).operands
        if words and words[0] == "compose" and name in ("docker", "podman"):
            name = "compose"
        elif not words or (name := f"{name}+{words[0]}") not in RUNNERS:
            return [], ""
    inner = inner_words(words, RUNNERS[name])[1]
    if inner and "@" in program(inner[0])[1:]:
        inner[0] = inner[0].rpartition("@")[0]  # npx rimraf@5
    return inner, "container" if container else "host" if name in ("ssh", "heroku+run") else ""


def shell_code(name: str, words: Sequence[str]) -> Sequence[str] | None:
    """The words that a program joins and runs as shell code. None if it takes no code in its arguments."""
    if name in SHELLS:
        options = Options(
            [word.replace("+", "-") if word == "+o" else word for word in words],
            "-o -O",
            leading=True,
        )
        return options.operands[:1] if options.has("-c") else None
    if name in ("su", "runuser", "script", "nix-shell", "flock"):
        return Options(words, "-c --command --run").values("-c --command --run") or None
    if name == "git" and "foreach" in words[2:4]:
        return Options(words[words.index("foreach") :], leading=True).operands
    if name == "watch":
        return Options(words, "-n --interval", leading=True).operands
    if name == "eval":
        return words[1:] or None
    if name == "trap":
        return words[1:2]
    if name in ("cmd", "powershell", "pwsh"):
        for at, word in enumerate(words):
            flag = word.lower().replace("//", "/").replace("/", "-")
            if flag in ("-c", "-k", "-command") and words[at + 1 :] != ["-"]:
                return words[at + 1 :]
            if flag in ("-e", "-ec", "-enc", "-encodedcommand") and at + 1 < len(words):
                return [decoded(words[at + 1], "utf-16-le")]
        if name == "powershell" and not any(word.lower() in ("-file", "-f", "-") for word in words):
            return Options(words, "-ExecutionPolicy -ep", leading=True).operands or None
    return None


def decoded(text: str, encoding: str) -> str:
    from binascii import a2b_base64

    try:
        return a2b_base64(text).decode(encoding, "replace")
    except ValueError:
        return ""
