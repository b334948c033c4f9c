"""Lower the programs that copy, pack, send or generate files. effects.py has their names too."""

from __future__ import annotations

import os
import posixpath

from cursor_guardrail import (
    ALWAYS,
    DELETE,
    EDIT,
    READ,
    REPLACE,
    credential_name,
)
from fg_shell.command import EVERY, Command, Options
from fg_shell.expand import tilde
from fg_shell.forms import VALUED, Call, Forms
from fg_shell.verbs import (
    PRINT,
    WIPE,
    RemotePath,
    Use,
    each,
    has_host,
    is_folder,
    is_hooks_folder,
    is_store,
    without_host,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence


def transfer_uses(command: Command) -> Iterator[Use]:
    if command.name in LOWERINGS:
        yield from LOWERINGS[command.name](command)
    if command.name in SENT_FILES:
        yield from sent_files(command)
    if UPLOADS.of(Call(command).name):
        yield from upload(command)


# ==== Images and keys =============================================================================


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


# ==== Copies and archives =========================================================================

COPIERS = {
    **dict.fromkeys(("cp", "mv", "install", "ditto", "ln"), "-t -m -o -g -S --target-directory"),
    **dict.fromkeys(("scp", "pscp"), "-i -F -P -o -J -c -l -S"),
    "rsync": "-e -f --rsh --exclude --include --filter --exclude-from --password-file "
    "--files-from --port",
}
TAR_OPTIONS = (
    "-f -C -T -X --file --directory --exclude --files-from --exclude-from --strip-components"
)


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
    if command.name in ("zip", "unzip") and "-x" in words:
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
        listed = command.input_items() if options.value("-T --files-from") == "-" else []
        for word in options.operands + listed:
            path = posixpath.join(folder, word)
            # The shell expands a glob in its own folder, so with -C the name may not be there.
            if not getattr(word, "pattern", "") or os.path.lexists(command.path(path)):
                yield READ, path
            if options.has("--remove-files"):
                yield WIPE, word
    elif options.has("-O --to-stdout"):
        yield from each(PRINT, options.operands)
    elif options.has("-x --extract"):
        from fg_shell.archives import replaced_by_tar

        if folder:
            yield REPLACE if is_hooks_folder(folder) else EDIT, folder
        yield from replaced_by_tar(command, options)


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
    elif options.has("-o") and not options.has("-l -t -v"):  # Without -o, it asks before each.
        from fg_shell.archives import replaced_by_unzip

        yield from replaced_by_unzip(command, options, excluded(command))


def zip_files(command: Command) -> Iterator[Use]:
    options = archive_options(command)
    if options.has("-d"):
        return
    listed = command.input_items() if "-@" in command.words else []
    for path in options.operands[1:] + listed:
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
    "docker compose|container cp",
    "kubectl rsync",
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


LOWERINGS: dict[str, Callable[[Command], Iterator[Use]]] = {
    "dd": dd,
    "vercel": vercel,
    "ssh-keygen": ssh_keygen,
    "openssl": openssl,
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
}
