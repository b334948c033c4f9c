"""Lower a command to what it does to files, so that no rule need know a program's options.

Each lowering yields verbs, with the words that name their paths. LOWERINGS, at the end, gives each
program its own.
"""

from __future__ import annotations

import posixpath

from cursor_guardrail import (
    DELETE,
    EDIT,
    HOST_FOLDERS,
    READ,
    REPLACE,
    Fields,
)
from fg_shell.command import Command, Options
from fg_shell.verbs import (
    PRINT,
    WIPE,
    Use,
    each,
    is_folder,
    is_store,
    was_found,
    without_host,
)
from fg_shell.wrappers import INTERPRETERS, may_be_given_code

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from fg_shell.git import Git

# The programs of transfers.py, which is loaded only for a line that names one
TRANSFERS = frozenset(
    [
        *("cp", "mv", "install", "ditto", "ln", "scp", "pscp", "rsync", "dd"),
        *("tar", "gtar", "bsdtar", "unzip", "zip", "7z", "7za", "7zz", "rar"),
        *("gzip", "bzip2", "xz", "vercel", "ssh-keygen", "openssl"),
        *("curl", "wget", "sftp", "http", "https", "xh", "mail", "mailx", "mutt", "swaks"),
        *("aws", "az", "gsutil", "gcloud", "azcopy", "rclone", "s3cmd", "mc", "adb"),
        *("docker", "podman", "nerdctl", "kubectl", "oc", "gh", "glab"),
    ]
)


def uses(command: Command) -> Iterator[Use]:
    if command.name in LOWERINGS:
        yield from LOWERINGS[command.name](command)
    elif command.name in TRANSFERS:
        from fg_shell.transfers import transfer_uses

        yield from transfer_uses(command)


# ==== Printing ====================================================================================

# Programs that print their operands, or else their input, with the options that take a value
PRINTERS = {
    # as they are
    **dict.fromkeys(
        ("<", "cat", "tac", "nl", "rev", "more", "less", "most", "pg", "pv", "view"), ""
    ),
    **dict.fromkeys(("bat", "batcat", "ccat", "glow", "lolcat", "pygmentize", "highlight"), ""),
    **dict.fromkeys(("head", "tail", "ghead", "gtail"), "-n -c"),
    # unpacked or encoded
    **dict.fromkeys(("zcat", "gzcat", "bzcat", "xzcat", "zstdcat", "zless", "zmore"), ""),
    **dict.fromkeys(("strings", "od", "xxd", "hexdump", "hd", "hexyl"), ""),
    **dict.fromkeys(("base64", "base32", "basenc", "uuencode"), ""),
    # compared
    **dict.fromkeys(("cmp", "diff", "sdiff", "diff3", "colordiff", "delta", "difft"), ""),
    **dict.fromkeys(("vimdiff", "comm", "fc", "compare-object"), ""),
    # rearranged
    **dict.fromkeys(("join", "paste", "column", "fold", "fmt", "pr", "expand", "unexpand"), ""),
    **dict.fromkeys(("uniq", "shuf", "look", "tr", "envsubst", "m4", "col", "ul"), ""),
    **dict.fromkeys(("sort", "iconv"), "-o -t -k -f"),
    "cut": "-d -f -c -b",
    # parsed
    **dict.fromkeys(("dotenv-cli", "gron", "xmllint", "csvlook", "csvcut", "plutil"), ""),
    "sqlite3": "",
    # PowerShell's
    **dict.fromkeys(("sort-object", "out-string", "out-host", "format-list", "format-table"), ""),
    **dict.fromkeys(("select-object", "select", "where-object", "where", "?"), ""),
    **dict.fromkeys(("convertfrom-json", "convertto-json", "convertfrom-stringdata"), ""),
}
# Programs whose first operand is a script, unless an option gives it
SCRIPTED = {
    **dict.fromkeys(("sed", "gsed"), "-e -f --expression --file"),
    **dict.fromkeys(("awk", "gawk", "mawk", "nawk"), "-f -F -v -i"),
    **dict.fromkeys(("jq", "yq", "gojq", "jaq", "dasel"), "-f --from-file --indent"),
}


def printer(command: Command) -> Iterator[Use]:
    name = command.name
    options = Options(command.words, PRINTERS[name])
    if name in ("sort", "iconv") and (target := options.value("-o")):
        yield from each(READ, options.operands)
        yield REPLACE, target
    elif prints_operands(name, options):
        for path in options.operands:
            if name.endswith("diff") and is_store(command.place(path)):
                yield READ, path
            else:
                yield PRINT, path


def prints_operands(name: str, options: Options) -> bool:
    if name.endswith("diff"):
        return not options.has("-q --brief")
    if name == "cmp":
        return options.has("-l -b")
    return name != "tr"


def editor(command: Command) -> Iterator[Use]:
    """A terminal editor draws the file on the terminal that the agent reads."""
    for path in Options(command.words, "-c").operands:
        yield PRINT, path
        yield EDIT, path


class Scripted:
    """The scripts and the files of sed, awk or jq, and whether the files are changed in place."""

    def __init__(self, command: Command) -> None:
        name = command.name
        options = Options(scripted_words(command), SCRIPTED[name])
        self.in_place = options.has("-i --in-place --inplace")
        self.scripts = options.values("-e --expression") if "sed" in name else []
        self.files = options.operands
        if name == "yq" and self.files[:1] in (["e"], ["eval"]):
            self.files = self.files[1:]
        has_script = bool(self.scripts) or options.has("-f --file --from-file")
        needs_none = name == "yq" and len(self.files) == 1 and not command.stdin
        if not (has_script or needs_none):
            self.scripts = self.files[:1]
            self.files = self.files[1:]
        if name == "dasel":
            self.files = options.values("-f") + self.files


def scripted_words(command: Command) -> list[str]:
    """The words, less those that would be taken for a script or a file and are neither."""
    words = []
    rest = filter(None, command.words)  # BSD's sed -i '' has an empty word.
    for word in rest:
        if word in ("--arg", "--argjson"):
            next(rest, None)  # a variable's name
            next(rest, None)  # and its value
        elif word.startswith("-i") and "sed" in command.name:
            words.append("-i")  # The rest of the word is a backup's ending.
        else:
            words.append(word)
    return words


def scripted(command: Command) -> Iterator[Use]:
    call = Scripted(command)
    files = [path for path in call.files if "=" not in path]
    return each(EDIT if call.in_place else PRINT, files)


def decrypt(command: Command) -> Iterator[Use]:
    """Encrypting to a file exposes nothing. Decrypting prints the file that was encrypted."""
    options = Options(command.words, "-o -i -r --output --identity")
    if options.has("-d --decrypt") and not options.has("-o --output"):
        for path in options.operands:
            yield PRINT, posixpath.splitext(path)[0]


# ==== Writing and deleting ========================================================================


class Simple(Fields):
    """A program that does one thing to every operand."""

    verb: str
    valued: str = ""  # the options that take a value


SIMPLE = {
    **dict.fromkeys(("unlink", "trash", "trash-put"), Simple(DELETE)),
    **dict.fromkeys(("shred", "srm", "wipe"), Simple(DELETE, "-n -s")),
    "truncate": Simple(REPLACE, "-s -r"),
    "touch": Simple(EDIT, "-d -r -t"),
    **dict.fromkeys(("dos2unix", "unix2dos", "sponge", "sd"), Simple(EDIT)),
    **dict.fromkeys(("split", "csplit", "zstd", "lz4", "compress", "brotli"), Simple(READ, "-o")),
    **dict.fromkeys(("lp", "lpr", "certutil", "xclip"), Simple(READ, "-o")),
    **dict.fromkeys(("wormhole", "croc", "ffsend", "transfer"), Simple(READ, "-o")),
}
# These put their last operand into a credential file that they know by themselves.
STORES_SECRET = {
    **dict.fromkeys(("dotenv", "dotenvx"), "dotenv set"),
    "aws": "aws configure set",
    **dict.fromkeys(("kubectl", "oc"), "kubectl config set-credentials"),
    "htpasswd": "htpasswd -b",
}


def stores_secret(command: Command) -> bool:
    if command.name not in STORES_SECRET:
        return False
    from fg_shell.forms import Call

    return Call(command).has_form(STORES_SECRET[command.name])


def simple(command: Command) -> Iterator[Use]:
    program = SIMPLE[command.name]
    for path in Options(command.words, program.valued).operands:
        yield program.verb, path
        if program.verb == DELETE and was_found(path):
            yield WIPE, path


def overwrite(command: Command) -> Iterator[Use]:
    yield REPLACE, command.words[1]


def append(command: Command) -> Iterator[Use]:
    yield EDIT, command.words[1]


def tee(command: Command) -> Iterator[Use]:
    options = Options(command.words)
    return each(EDIT if options.has("-a --append") else REPLACE, options.operands)


def remove(command: Command) -> Iterator[Use]:
    options = Options(command.words)
    recursive = options.has("-r -R --recursive") or command.name != "rm"
    for path in options.operands:
        yield DELETE, path
        if recursive or getattr(path, "pattern", "").endswith("/*") or was_found(path):
            yield WIPE, path


def change_mode(command: Command) -> Iterator[Use]:
    for path in Options(command.words).operands:
        if command.place(path).removesuffix("/hooks").endswith(HOST_FOLDERS):
            yield REPLACE, path  # A folder of hooks that cannot be entered is as good as gone.
        else:
            yield EDIT, path


def patch(command: Command) -> Iterator[Use]:
    yield from each(EDIT, Options(command.words, "-i -p -d").operands)
    yield from apply_patch(command)


def apply_patch(command: Command) -> Iterator[Use]:
    """The files that the text of a patch names. It is the input, or the first argument."""
    from fg_shell.patch import patched_files

    yield from patched_files("\n".join([command.input or "", *command.words[1:2]]))


def inline(command: Command) -> Iterator[Use]:
    if not may_be_given_code(command):
        return
    from fg_shell.inline import inline_of

    yield from inline_of(command).uses


# ==== git =========================================================================================

GIT_NAMES_ONLY = "--stat --name-only --name-status --numstat --quiet --shortstat --no-patch -s -q"
GIT_EXCLUSIONS = (":!", ":^", ":(exclude")


def git_uses(command: Command) -> Iterator[Use]:
    from fg_shell.git import Git

    git = Git(command)
    for verb, operand in subcommand_uses(command, git):
        yield verb, git.word_for(operand)


def subcommand_uses(command: Command, git: Git) -> Iterator[Use]:
    subcommand = git.subcommand
    if git_prints_files(git):
        for operand in git.operands:
            if not operand.startswith(GIT_EXCLUSIONS):
                yield PRINT, operand.rpartition(":")[2]  # as in HEAD:path
    elif subcommand == "apply":
        yield from apply_patch(command)
    elif subcommand in ("rm", "mv") and not git.options.has("--cached -n --dry-run"):
        yield from each(DELETE, git.operands)
    elif subcommand in ("checkout", "restore") and not git_only_unstages(git):
        yield from each(EDIT, git.operands)
    elif subcommand == "archive":
        yield from archived(command, git)


def archived(command: Command, git: Git) -> Iterator[Use]:
    from fg_shell.forms import Call

    if Call(command).only_looks:
        return
    for operand in git.operands:
        if not is_folder(command, git.word_for(operand)):
            yield READ, without_host(operand)


def git_prints_files(git: Git) -> bool:
    if git.subcommand in ("log", "stash", "whatchanged"):
        return git.options.has("-p -u --patch")
    if git.subcommand == "cat-file" and git.options.has("-e -t"):
        return False
    if git.subcommand in ("show", "diff", "cat-file"):
        return git.options.has("-p -u --patch") or not git.options.has(GIT_NAMES_ONLY)
    return git.subcommand in ("blame", "annotate")


def prints_changes(command: Command) -> bool:
    """Is it `diff`, or a git command that prints from files which it need not name?"""
    if command.name != "git":
        return command.name == "diff"
    from fg_shell.git import Git

    return git_prints_files(Git(command))


def git_only_unstages(git: Git) -> bool:
    return git.options.has("-S --staged") and not git.options.has("-W --worktree")


# ==== Each program's lowering =====================================================================

LOWERINGS: dict[str, Callable[[Command], Iterator[Use]]] = {
    **dict.fromkeys(PRINTERS, printer),
    **dict.fromkeys(("vi", "vim", "nvim", "ex", "ed", "nano", "pico", "emacs", "micro"), editor),
    **dict.fromkeys(SCRIPTED, scripted),
    **dict.fromkeys(("gpg", "gpg2", "age"), decrypt),
    **dict.fromkeys(SIMPLE, simple),
    ">": overwrite,
    ">>": append,
    "tee": tee,
    **dict.fromkeys(("rm", "rimraf", "del-cli"), remove),
    **dict.fromkeys(("chmod", "chown", "chgrp", "chattr", "chflags", "setfacl"), change_mode),
    **dict.fromkeys(("icacls", "attrib"), change_mode),
    "patch": patch,
    "apply_patch": apply_patch,
    **dict.fromkeys(INTERPRETERS, inline),
    "git": git_uses,
}
