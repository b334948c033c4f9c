"""Lower a command to what it does to files, so that no rule need know a program's options.

Each lowering yields verbs, with the words that name their paths. LOWERINGS, at the end, gives each
program its own.
"""

from __future__ import annotations

import os
import posixpath

from cursor_guardrail import (
    ALWAYS,
    DELETE,
    EDIT,
    HOST_FOLDERS,
    READ,
    REPLACE,
    Fields,
    credential_name,
)
from fg_shell.command import EVERY, SOME, Command, Options
from fg_shell.expand import tilde
from fg_shell.forms import VALUED, Call, Forms
from fg_shell.git import Git
from fg_shell.verbs import PRINT, WIPE, RemotePath, Use
from fg_shell.wrappers import INTERPRETERS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

__all__ = [
    "CURL_OPTIONS",
    "PRINT",
    "PRINTERS",
    "SCRIPTED",
    "Scripted",
    "excluded",
    "follows_links",
    "is_folder",
    "is_store",
    "stores_secret",
    "uses",
]


def uses(command: Command) -> Iterator[Use]:
    name = command.name
    if name in LOWERINGS:
        yield from LOWERINGS[name](command)
    if name in SENT_FILES:
        yield from sent_files(command)
    if UPLOADS.of(name):
        yield from upload(command)


def each(verb: str, paths: Sequence[str]) -> Iterator[Use]:
    for path in paths:
        yield verb, path


# ==== Paths =======================================================================================

# Folders that exist to hold credentials
STORES = (
    "/.ssh",
    "/.aws",
    "/.gnupg",
    "/.kube",
    "/.azure",
    "/.config/gcloud",
    "/.config/gh",
    "/.password-store",
    "/library/keychains",
)


def is_store(path: str) -> bool:
    return path.lower().endswith(STORES)


def is_folder(command: Command, word: str) -> bool:
    if word.endswith(("/", "\\")):
        return True
    path = command.path(word)
    return os.path.isabs(path) and os.path.isdir(path)


def is_hooks_folder(word: str) -> bool:
    return word.rstrip("/").endswith("hooks")


def was_found(word: str) -> bool:
    """Deleting each file that find finds is a recursive deletion."""
    return SOME in word or EVERY in word


def has_host(word: str) -> bool:
    """A colon in second place is a drive's."""
    return ":" in word[2:]


def without_host(word: str) -> str:
    if has_host(word):
        return RemotePath(word.rpartition(":")[2])
    return word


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
        needs_none = name == "yq" and len(self.files) == 1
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
STORES_SECRET = Forms(
    "dotenv|dotenvx set",
    "aws configure set",
    "kubectl config set-credentials",
    "htpasswd -b",
)


def stores_secret(command: Command) -> bool:
    return Call(command).matches(STORES_SECRET)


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


def dd(command: Command) -> Iterator[Use]:
    values = {}
    for word in command.words[1:]:
        key, _, value = word.partition("=")
        values[key] = tilde(value)
    if "if" in values:
        yield READ if "of" in values else PRINT, values["if"]
    if "of" in values:
        yield REPLACE, values["of"]


def vercel(command: Command) -> Iterator[Use]:
    if list(command.words[1:3]) == ["env", "pull"]:
        named = Options(command.words).operands[2:3]
        yield from each(REPLACE, named or [".env.local"])


def ssh_keygen(command: Command) -> Iterator[Use]:
    options = Options(command.words, "-f -t -b -C -N -P -E -R -F -s -I -n -m -Y")
    makes_key = not options.has("-y -l -p -e -i -c -B -L -R -F -H -s -Y")
    if makes_key:
        yield from each(REPLACE, options.values("-f"))


def openssl(command: Command) -> Iterator[Use]:
    yield from each(REPLACE, values_of(command, "-out -keyout"))
    words = command.words
    subcommand = "".join(words[1:2])
    options = Options(words, "-in -out")
    paths = files_in(options.values("-in"))
    if subcommand in ("base64", "enc"):
        yield from each(READ if options.has("-out") else PRINT, paths)
    elif subcommand in ("rsa", "ec", "pkey", "pkcs8", "pkcs12", "dsa") and prints_key(words):
        yield from each(PRINT, paths)


def prints_key(words: Sequence[str]) -> bool:
    if {"-pubout", "-pubin", "-out", "-nokeys", "-RSAPublicKey_out"}.intersection(words):
        return False
    return "-text" in words or "-noout" not in words


def values_of(command: Command, names: str) -> list[str]:
    return Options(command.words, names).values(names)


def patch(command: Command) -> Iterator[Use]:
    yield from each(EDIT, Options(command.words, "-i -p -d").operands)
    yield from apply_patch(command)


def apply_patch(command: Command) -> Iterator[Use]:
    """The files that the text of a patch names. It is the input, or the first argument."""
    from fg_shell.patch import patched_files

    yield from patched_files("\n".join([command.input or "", *command.words[1:2]]))


def inline(command: Command) -> Iterator[Use]:
    from fg_shell.inline import Inline

    yield from Inline(command).uses


# ==== Copies and archives =========================================================================

COPIERS = {
    **dict.fromkeys(("cp", "mv", "install", "ditto", "ln"), "-t -m -o -g -S --target-directory"),
    **dict.fromkeys(("scp", "pscp"), "-i -F -P -o -J -c -l -S"),
    "rsync": "-e -f --rsh --exclude --include --filter --exclude-from --password-file "
    "--files-from --port",
}
TAR_OPTIONS = "-f -C -T -X --file --directory --exclude --files-from --exclude-from"


class Copy:
    """cp, mv, rsync and their kin."""

    def __init__(self, command: Command) -> None:
        self.command = command
        self.name = command.name
        self.options = Options(command.words, COPIERS[command.name])
        self.moves = self.name == "mv" or self.options.has("--remove-source-files")
        self.mirrors = any(flag.startswith("--del") for flag in self.options.names)

    def transfers(self) -> Iterator[tuple[str, str, str]]:
        """Each source, with the target that is given, and the path that the source gets there."""
        paths = self.options.operands
        if self.name != "rsync":
            paths = paths + self.options.values("-t --target-directory")
        if len(paths) < 2 or self.copies_nothing():
            return
        *sources, target = paths
        into_folder = len(sources) > 1 or self.enters(target)
        for source in sources:
            result = target
            if into_folder and not self.takes_contents(source):
                result = f"{target}/{posixpath.basename(self.command.place(source))}"
            yield source, target, result

    def uses(self) -> Iterator[Use]:
        for source, target, result in self.transfers():
            yield from self.at_source(source, target, result)
            if not has_host(target):
                yield from self.at_result(result)

    def at_source(self, source: str, target: str, result: str) -> Iterator[Use]:
        if self.exposes(source, result):
            yield READ, without_host(source)
        if not self.moves:
            return
        if self.name == "rsync" and has_host(source):
            source = RemotePath(source)
        yield DELETE, source
        if target == "/dev/null":
            yield WIPE, source

    def at_result(self, result: str) -> Iterator[Use]:
        yield REPLACE if self.overwrites() else EDIT, result
        if self.mirrors:
            yield WIPE, f"{result}/{EVERY}"

    def copies_nothing(self) -> bool:
        if self.name == "rsync" and self.options.has("-n"):
            return True
        if self.name == "install" and self.options.has("-d"):
            return True
        return self.options.has("--dry-run --list-only")

    def enters(self, target: str) -> bool:
        if self.options.has("-T") or (self.name == "ln" and self.options.has("-n")):
            return False
        return is_folder(self.command, target)

    def takes_contents(self, source: str) -> bool:
        return source.endswith("/.") or (self.name == "rsync" and source.endswith("/"))

    def overwrites(self) -> bool:
        if self.name == "ln":
            return self.options.has("-f --force")
        return not self.options.has("-n --no-clobber --ignore-existing")

    def exposes(self, source: str, result: str) -> bool:
        command = self.command
        if self.name not in ("mv", "ln"):
            recursive = self.name == "ditto" or self.options.has("-r -R -a --recursive --archive")
            return recursive or not is_folder(command, source)
        # A move or a link makes no copy. It matters only if the new name marks no credential.
        if is_store(command.place(source)):
            return True
        return credential_name(command.path(result)) != ALWAYS and not is_folder(command, source)


def copy(command: Command) -> Iterator[Use]:
    return Copy(command).uses()


def excluded(command: Command) -> list[str]:
    """The globs that a copy or an archive leaves out."""
    words = command.words
    if command.name == "zip" and "-x" in words:
        return list(words[words.index("-x") + 1 :])
    options = Options(words, "--exclude --filter -f")
    of_rsync = [rule[2:] for rule in options.values("--filter -f") if rule.startswith("- ")]
    of_7z = [word.partition("!")[2] for word in words if word.startswith(("-x!", "-xr!"))]
    return options.values("--exclude") + of_rsync + of_7z


def follows_links(command: Command) -> bool:
    """Does a copy or an archive take what a link leads to, and not the link?"""
    options = Options(command.words)
    if command.name.endswith("tar"):
        letters = command.words[1]
        return options.has("-h --dereference") or (letters.isalpha() and "h" in letters)
    if command.name in ("cp", "rsync"):
        return options.has("-L --dereference --copy-links")
    return not options.has("-y --symlinks --no-follow-symlinks")


def tar(command: Command) -> Iterator[Use]:
    words = list(command.words)
    if len(words) > 1 and not words[1].startswith("-"):
        words[1] = "-" + words[1]  # Its first options need no dash.
    options = Options(words, TAR_OPTIONS)
    folder = options.value("-C --directory")
    if options.has("-c -r -u --create --append --update"):
        for word in options.operands:
            path = posixpath.join(folder, word)
            # The shell expands a glob in its own folder, so with -C the name may not be there.
            if not getattr(word, "pattern", "") or os.path.lexists(command.path(path)):
                yield READ, path
            if options.has("--remove-files"):
                yield WIPE, word
    elif options.has("-O --to-stdout"):
        yield from each(PRINT, options.operands)
    elif options.has("-x --extract") and folder:
        yield REPLACE if is_hooks_folder(folder) else EDIT, folder


def archive_options(command: Command) -> Options:
    """All that follows -x is left out of the archive."""
    words = command.words
    if "-x" in words:
        words = words[: words.index("-x")]
    return Options(words, "-P -d")


def unzip(command: Command) -> Iterator[Use]:
    options = archive_options(command)
    for folder in filter(is_hooks_folder, options.values("-d")):
        yield REPLACE, folder
    if options.has("-p -c"):
        yield from each(PRINT, options.operands[1:])


def zip_files(command: Command) -> Iterator[Use]:
    options = archive_options(command)
    if options.has("-d"):
        return
    for path in options.operands[1:]:
        if options.has("-r -R") or not is_folder(command, path):
            yield READ, path


def seven_zip(command: Command) -> Iterator[Use]:
    operands = archive_options(command).operands
    if operands[:1] in (["a"], ["u"]):
        yield from each(READ, operands[2:])


def compress(command: Command) -> Iterator[Use]:
    options = Options(command.words)
    for path in options.operands:
        yield READ, path
        if not options.has("-c -k -l -t --stdout --keep"):
            yield DELETE, path


# ==== The network =================================================================================

# These take the operands after the form elsewhere.
UPLOADS = Forms(
    "aws s3 cp|mv|sync",
    "gsutil cp|mv|rsync",
    "gcloud storage cp|mv|rsync",
    "gcloud compute scp",
    "azcopy copy|sync",
    "rclone copy|copyto|move|sync|cat",
    "docker|kubectl cp",
    "docker compose cp",
    "gh gist create",
    "gh release upload|create",
    "glab snippet create",
    "s3cmd put|sync",
    "mc cp|mirror",
    "adb push",
)
# The options that name a file to send
SENT_FILES = {
    "wget": "--post-file --body-file",
    "aws": "--body",
    "az": "-f --file -s --source",
    **dict.fromkeys(("gh", "glab"), "-F --body-file --input"),
    **dict.fromkeys(("mail", "mailx", "mutt", "swaks"), "-a -A --attach"),
}
CURL_BODIES = "-d -F --data --data-binary --data-ascii --data-urlencode --json --form"
CURL_OPTIONS = (
    f"{CURL_BODIES} -T -o -H -u -X -A -e -b -c -K -E -x -w -m --data-raw --upload-file --output "
    "--header --user --cert --key --cookie --netrc-file --config"
)


def curl(command: Command) -> Iterator[Use]:
    options = Options(command.words, CURL_OPTIONS)
    for body in options.values(CURL_BODIES):
        name, mark, path = body.replace("=<", "=@").partition("@")
        if mark and "=" not in name.removesuffix("="):
            yield READ, path.partition(";")[0]
    yield from each(READ, options.values("-T --upload-file"))
    yield from each(PRINT, [url for url in options.operands if url.startswith("file:")])
    yield from each(REPLACE, options.values("-o --output"))
    if options.has("-O --remote-name"):
        yield from each(REPLACE, [posixpath.basename(url) for url in options.operands])


def wget(command: Command) -> Iterator[Use]:
    return each(REPLACE, values_of(command, "-O --output-document"))


def sftp(command: Command) -> Iterator[Use]:
    for line in (command.input or "").split("\n"):
        words = line.split()
        if words[:1] == ["put"]:
            yield from each(READ, Options(words).operands[:1])


def httpie(command: Command) -> Iterator[Use]:
    for word in command.words[2:]:
        if "@" in word:
            yield READ, word.partition("@")[2]


def files_in(values: list[str]) -> list[str]:
    """A value may name its file as in field=@path."""
    return [value.rpartition("@")[2] for value in values]


def sent_files(command: Command) -> Iterator[Use]:
    goes_to_a_store = "".join(command.words[1:2]) in ("secret", "variable")
    if not goes_to_a_store:
        yield from each(READ, files_in(values_of(command, SENT_FILES[command.name])))


def upload(command: Command) -> Iterator[Use]:
    call = Call(command)
    form = call.form_in(UPLOADS)
    if not form or call.only_looks:
        return
    options = Options(command.words, VALUED.get(call.name, "") + " --exclude --include")
    subcommands = form.split()[1:]
    paths = options.operands[len(subcommands) :]
    has_target = call.name not in ("gh", "glab") and call.operands[0] != "cat"
    if not (has_target and paths):
        yield from each(READ, [without_host(path) for path in paths])
        return
    *sources, target = paths
    yield from each(READ, [without_host(path) for path in sources])
    if call.name == "adb":
        target = RemotePath(target)
    if not has_host(target):
        yield REPLACE, target


# ==== git =========================================================================================

GIT_NAMES_ONLY = "--stat --name-only --name-status --numstat --quiet --shortstat --no-patch -s -q"
GIT_EXCLUSIONS = (":!", ":^", ":(exclude")


def git_uses(command: Command) -> Iterator[Use]:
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
    elif subcommand in ("add", "stage", "archive") and not Call(command).only_looks:
        for operand in git.operands:
            if not is_folder(command, git.word_for(operand)):
                yield READ, without_host(operand)


def git_prints_files(git: Git) -> bool:
    if git.subcommand in ("log", "stash", "whatchanged"):
        return git.options.has("-p -u --patch")
    if git.subcommand == "cat-file" and git.options.has("-e -t"):
        return False
    if git.subcommand in ("show", "diff", "cat-file"):
        return not git.options.has(GIT_NAMES_ONLY)
    return git.subcommand in ("blame", "annotate")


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
    "dd": dd,
    "vercel": vercel,
    "ssh-keygen": ssh_keygen,
    "openssl": openssl,
    "patch": patch,
    "apply_patch": apply_patch,
    **dict.fromkeys(INTERPRETERS, inline),
    **dict.fromkeys(COPIERS, copy),
    **dict.fromkeys(("tar", "gtar", "bsdtar"), tar),
    "unzip": unzip,
    "zip": zip_files,
    **dict.fromkeys(("7z", "7za", "7zz", "rar"), seven_zip),
    **dict.fromkeys(("gzip", "bzip2", "xz"), compress),
    "curl": curl,
    "wget": wget,
    "sftp": sftp,
    **dict.fromkeys(("http", "https", "xh"), httpie),
    "git": git_uses,
}
