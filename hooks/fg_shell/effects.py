"""Lower a command to what it does to files. The rules judge these uses, and never look at a program's options."""

from __future__ import annotations

import os
import posixpath

from cursor_guardrail import DELETE, EDIT, HOST_FOLDERS, READ, REPLACE, credential_name
from fg_shell.command import EVERY, SOME, Command, Options, table
from fg_shell.forms import Call, rows_for
from fg_shell.wrappers import INTERPRETERS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    Use = tuple[str, str]  # verb, path as written

# Beside the hook's own verbs. READ takes a file, or all of a folder, somewhere else.
PRINT = "print"  # the file's text goes to standard output
WIPE = "wipe"  # a folder is deleted with all that is in it

# Programs that print their operands, or else their input. Each row gives the options that take a value.
PRINTERS = table("""
< cat tac nl rev more less most pg bat batcat ccat glow zcat gzcat bzcat xzcat zstdcat zless zmore lolcat pv:
strings od xxd hexdump hd hexyl base64 base32 basenc uuencode pygmentize highlight view dotenv-cli gron xmllint:
cmp diff sdiff diff3 colordiff delta difft vimdiff comm join paste column fold fmt pr expand unexpand uniq shuf look tr:
csvlook csvcut plutil sqlite3 envsubst m4 col ul fc compare-object sort-object out-string out-host format-list:
format-table select-object where-object convertfrom-json convertto-json convertfrom-stringdata select ? where:
head tail ghead gtail: -n -c
cut: -d -f -c -b
sort iconv: -o -t -k -f
""")
# Programs whose first operand is a script, unless an option gives it.
SCRIPTED = table("""
sed gsed: -e -f --expression --file
awk gawk mawk nawk: -f -F -v -i
jq yq gojq jaq dasel: -f --from-file --indent
""")
# Programs that do one thing to every operand: the verb, then the options that take a value.
SIMPLE = table("""
unlink trash trash-put: delete
shred srm wipe: delete -n -s
truncate: replace -s -r
touch: edit -d -r -t
dos2unix unix2dos sponge sd: edit
split csplit zstd lz4 compress brotli lp lpr wormhole croc ffsend transfer certutil xclip: read -o
""")
COPIERS = table("""
cp mv install ditto ln: -t -m -o -g -S --target-directory
scp pscp: -i -F -P -o -J -c -l -S
rsync: -e -f --rsh --exclude --include --filter --exclude-from --password-file --files-from --port
""")
# Forms that take the operands after them elsewhere, and options that name a file to send.
UPLOADS = """aws s3 cp|mv|sync; gsutil cp|mv|rsync; gcloud storage cp|mv|rsync; gcloud compute scp; azcopy copy|sync
    rclone copy|copyto|move|sync|cat; docker|kubectl cp; docker compose cp; gh gist create; gh release upload|create
    glab snippet create; s3cmd put|sync; mc cp|mirror; adb push; git add|stage|archive"""
SENT_FILES = table("""
wget: --post-file --body-file
aws: --body
az: -f --file -s --source
gh glab: -F --body-file --input
mail mailx mutt swaks: -a -A --attach
openssl: -in
""")
CURL_OPTIONS = """-d -F -T -o -H -u -X -A -e -b -c -K -E -x -w -m --data --data-binary --data-ascii --data-urlencode
    --data-raw --json --form --upload-file --output --header --user --cert --key --cookie --netrc-file --config"""
CURL_BODIES = "-d -F --data --data-binary --data-ascii --data-urlencode --json --form"
ARCHIVE_OPTIONS = "-f -C -T -X --file --directory --exclude --files-from --exclude-from"


def uses(command: Command) -> Iterator[Use]:
    name, words = command.name, command.words
    if name in LOWERINGS:
        yield from LOWERINGS[name](command)
    elif name in PRINTERS:
        options = Options(words, PRINTERS[name])
        target = options.value("-o") if name in ("sort", "iconv") else ""
        compares = name.endswith("diff")
        if (
            not (compares and options.has("-q --brief"))
            and (name != "cmp" or options.has("-l -b"))
            and name != "tr"
        ):
            for path in options.operands:
                yield (
                    READ if target or (compares and is_store(command.place(path))) else PRINT,
                    path,
                )
        yield from [(REPLACE, target)] if target else []
    elif name in SIMPLE:
        verb, _, valued = SIMPLE[name].partition(" ")
        for path in Options(words, valued).operands:
            yield verb, path
            yield from [(WIPE, path)] if verb == DELETE and was_found(path) else []
    if name in SENT_FILES:
        yield from sent_files(command)
    if rows_for(name, UPLOADS):
        yield from upload(command)


def redirect(command: Command) -> Iterator[Use]:
    yield EDIT if command.name == ">>" else REPLACE, command.words[1]


def editor(command: Command) -> Iterator[Use]:
    """A terminal editor draws the file on the terminal that the agent reads."""
    return (
        (verb, path) for path in Options(command.words, "-c").operands for verb in (PRINT, EDIT)
    )


def tee(command: Command) -> Iterator[Use]:
    options = Options(command.words)
    return ((EDIT if options.has("-a --append") else REPLACE, path) for path in options.operands)


def was_found(path: str) -> bool:
    """Deleting each file that find finds is a recursive deletion."""
    return SOME in path or EVERY in path


def remove(command: Command) -> Iterator[Use]:
    options = Options(command.words)
    recursive = options.has("-r -R --recursive") or command.name != "rm"
    for path in options.operands:
        yield DELETE, path
        if recursive or getattr(path, "pattern", "").endswith("/*") or was_found(path):
            yield WIPE, path


def change_mode(command: Command) -> Iterator[Use]:
    for path in Options(command.words).operands:
        # A folder of hooks that cannot be entered is as good as gone.
        yield (
            REPLACE if command.place(path).removesuffix("/hooks").endswith(HOST_FOLDERS) else EDIT,
            path,
        )


def script_parts(command: Command) -> tuple[list[str], list[str], bool]:
    """The scripts and the files of sed, awk or jq, and whether the files are changed in place."""
    name, words = (
        command.name,
        [word for word in command.words if word],
    )  # BSD's sed -i '' has an empty word
    for flag in ("--arg", "--argjson"):
        skipped = {at + step for at, word in enumerate(words) if word == flag for step in range(3)}
        words = [word for at, word in enumerate(words) if at not in skipped]
    options = Options(
        [word[:2] if word[:2] == "-i" and "sed" in name else word for word in words], SCRIPTED[name]
    )
    files, scripts = options.operands, options.values("-e --expression" if "sed" in name else "")
    files = files[1:] if name == "yq" and files[:1] in (["e"], ["eval"]) else files
    if (
        not scripts
        and not options.has("-f --file --from-file")
        and not (name == "yq" and len(files) == 1)
    ):
        scripts, files = files[:1], files[1:]
    return (
        scripts,
        options.values("-f") * (name == "dasel") + files,
        options.has("-i --in-place --inplace"),
    )


def scripted(command: Command) -> Iterator[Use]:
    _, files, in_place = script_parts(command)
    return ((EDIT if in_place else PRINT, path) for path in files if "=" not in path)


def is_folder(command: Command, word: str) -> bool:
    path = command.path(word)
    return word.endswith(("/", "\\")) or (os.path.isabs(path) and os.path.isdir(path))


def copy(command: Command) -> Iterator[Use]:
    name, options = command.name, Options(command.words, COPIERS[command.name])
    paths = options.operands + (options.values("-t --target-directory") if name != "rsync" else [])
    if len(paths) < 2 or options.has(
        "--dry-run --list-only " + {"rsync": "-n", "install": "-d"}.get(name, "")
    ):
        return
    *sources, target = paths
    keeps = (
        not options.has("-f --force")
        if name == "ln"
        else options.has("-n --no-clobber --ignore-existing")
    )
    into = len(sources) > 1 or (
        is_folder(command, target) and not options.has("-T -n" if name == "ln" else "-T")
    )
    for source in sources:
        contents = source.endswith("/.") or (name == "rsync" and source.endswith("/"))
        result = (
            f"{target}/{posixpath.basename(command.place(source))}"
            if into and not contents
            else target
        )
        if exposes(command, options, source, result):
            yield READ, without_host(source)
        if name == "mv" or options.has("--remove-source-files"):
            yield DELETE, source
            yield from [(WIPE, source)] if target == "/dev/null" else []
        if without_host(target) == target:
            yield EDIT if keeps else REPLACE, result
            if any(flag.startswith("--del") for flag in options.names):
                yield WIPE, f"{result}/{EVERY}"


def exposes(command: Command, options: Options, source: str, result: str) -> bool:
    """A move or a link makes no copy, so it matters only if the new name no longer marks a credential."""
    if command.name in ("mv", "ln"):
        renamed = credential_name(command.path(result)) != "always"
        return is_store(command.place(source)) or (renamed and not is_folder(command, source))
    return (
        command.name == "ditto"
        or options.has("-r -R -a --recursive --archive")
        or not is_folder(command, source)
    )


def without_host(path: str) -> str:
    return path.rpartition(":")[2] if ":" in path[2:] else path


def is_store(path: str) -> bool:
    """Is this a folder that exists to hold credentials?"""
    stores = (
        "/.ssh",
        "/.aws",
        "/.gnupg",
        "/.kube",
        "/.azure",
        "/.config/gcloud",
        "/.config/gh",
        "/.password-store",
    )
    return path.lower().endswith((*stores, "/library/keychains"))


def excluded(command: Command) -> list[str]:
    """The globs that a copy or an archive leaves out."""
    words = command.words
    if command.name == "zip" and "-x" in words:
        return list(words[words.index("-x") + 1 :])
    options = Options(words, "--exclude --filter -f")
    globs = options.values("--exclude") + [
        rule[2:] for rule in options.values("--filter -f") if rule[:2] == "- "
    ]
    return globs + [word.partition("!")[2] for word in words if word.startswith(("-x!", "-xr!"))]


def follows_links(command: Command) -> bool:
    """Does a copy or an archive take what a link leads to, and not the link?"""
    options = Options(command.words)
    if command.name.endswith("tar"):
        return options.has("-h --dereference") or (
            command.words[1].isalpha() and "h" in command.words[1]
        )
    if command.name in ("cp", "rsync"):
        return options.has("-L --dereference --copy-links")
    return not options.has("-y --symlinks --no-follow-symlinks")


def tar(command: Command) -> Iterator[Use]:
    words = list(command.words)
    words[1:2] = [word if word[:1] == "-" else "-" + word for word in words[1:2]]
    options = Options(words, ARCHIVE_OPTIONS)
    folder = options.value("-C --directory")
    if options.has("-c -r -u --create --append --update"):
        for path in options.operands:
            # The shell expands a glob in its own folder, so with -C the name may not be there at all.
            if not getattr(path, "pattern", "") or os.path.lexists(
                command.path(posixpath.join(folder, path))
            ):
                yield READ, posixpath.join(folder, path)
            yield from [(WIPE, path)] if options.has("--remove-files") else []
    elif options.has("-O --to-stdout"):
        yield from ((PRINT, path) for path in options.operands)
    elif options.has("-x --extract") and folder:
        yield REPLACE if folder.rstrip("/").endswith("hooks") else EDIT, folder


def archive(command: Command) -> Iterator[Use]:
    words = command.words
    options = Options(words[: words.index("-x")] if "-x" in words else words, "-P -d")
    if command.name == "unzip":
        yield from (
            (REPLACE, folder)
            for folder in options.values("-d")
            if folder.rstrip("/").endswith("hooks")
        )
        yield from ((PRINT, path) for path in options.operands[1:] if options.has("-p -c"))
    elif command.name == "zip" and not options.has("-d"):
        yield from (
            (READ, p)
            for p in options.operands[1:]
            if options.has("-r -R") or not is_folder(command, p)
        )
    elif options.operands[:1] in (["a"], ["u"]):
        yield from ((READ, path) for path in options.operands[2:])


def compress(command: Command) -> Iterator[Use]:
    options = Options(command.words)
    for path in options.operands:
        yield READ, path
        yield from [] if options.has("-c -k -l -t --stdout --keep") else [(DELETE, path)]


def dd(command: Command) -> Iterator[Use]:
    from fg_shell.expand import tilde

    values = {
        key: tilde(value) for key, _, value in (word.partition("=") for word in command.words[1:])
    }
    if "if" in values:
        yield READ if "of" in values else PRINT, values["if"]
    if "of" in values:
        yield REPLACE, values["of"]


def curl(command: Command) -> Iterator[Use]:
    options = Options(command.words, CURL_OPTIONS)
    for body in options.values(CURL_BODIES):
        name, mark, path = body.replace("=<", "=@").partition("@")
        if mark and "=" not in name.removesuffix("="):
            yield READ, path.partition(";")[0]
    yield from ((READ, path) for path in options.values("-T --upload-file"))
    yield from ((PRINT, url) for url in options.operands if url.startswith("file:"))
    yield from ((REPLACE, path) for path in options.values("-o --output"))
    if options.has("-O --remote-name"):
        yield from ((REPLACE, posixpath.basename(url)) for url in options.operands)


def generate(command: Command) -> Iterator[Use]:
    name, words = command.name, command.words
    if name == "vercel":
        paths = (Options(words).operands[2:3] or [".env.local"]) * (
            list(words[1:3]) == ["env", "pull"]
        )
    elif name == "ssh-keygen":
        options = Options(words, "-f -t -b -C -N -P -E -R -F -s -I -n -m -Y")
        paths = (
            [] if options.has("-y -l -p -e -i -c -B -L -R -F -H -s -Y") else options.values("-f")
        )
    else:
        valued = "-O --output-document" if name == "wget" else "-out -keyout"
        paths = Options(words, valued).values(valued)
    return ((REPLACE, path) for path in paths)


def patch(command: Command) -> Iterator[Use]:
    """The file that patch is given, and those that the text of the patch names."""
    yield from (
        (EDIT, path)
        for path in Options(command.words, "-i -p -d").operands
        if command.name == "patch"
    )
    for line in "\n".join([command.input or "", *command.words[1:2]]).split("\n"):
        if line.startswith("+++ "):
            yield EDIT, line[4:].partition("\t")[0].removeprefix("b/")
        elif line.startswith(("*** Add File: ", "*** Update File: ", "*** Delete File: ")):
            yield {"A": REPLACE, "U": EDIT, "D": DELETE}[line[4]], line.partition(": ")[2]


def sftp(command: Command) -> Iterator[Use]:
    lines = (line.split() for line in (command.input or "").split("\n"))
    return (
        (READ, Options(words).operands[0])
        for words in lines
        if words[:1] == ["put"] and Options(words).operands
    )


def httpie(command: Command) -> Iterator[Use]:
    return ((READ, word.partition("@")[2]) for word in command.words[2:] if "@" in word)


def sent_files(command: Command) -> Iterator[Use]:
    name, words = command.name, command.words
    options = Options(words, SENT_FILES[name] + " -out")
    paths = [path.rpartition("@")[2] for path in options.values(SENT_FILES[name])]
    if name != "openssl":
        yield from ((READ, path) for path in paths if words[1] not in ("secret", "variable"))
    elif words[1:2] in (["base64"], ["enc"]):
        yield from ((READ if options.has("-out") else PRINT, path) for path in paths)
    elif words[1:2] in (["rsa"], ["ec"], ["pkey"], ["pkcs8"], ["pkcs12"], ["dsa"]):
        quiet = {"-pubout", "-pubin", "-out", "-nokeys", "-RSAPublicKey_out"} & set(words)
        yield from (
            (PRINT, path)
            for path in paths
            if not quiet and ("-text" in words or "-noout" not in words)
        )


def upload(command: Command) -> Iterator[Use]:
    call = Call(command)
    if (form := call.first(UPLOADS)) and not call.only_looks:
        paths = Options(["", *without(command.words, "--exclude", "--include")]).operands
        operands = set(call.options.operands[len(form.split()) - 1 :])
        paths = [path for path in paths if path in operands]
        copies = call.name not in ("gh", "glab", "git") and "cat" not in call.operands[:1]
        for path in paths[:-1] if copies else paths:
            if call.name != "git" or not is_folder(command, path):
                yield READ, without_host(path)
        if copies and paths and ":" not in paths[-1][2:]:
            yield REPLACE, paths[-1]


def without(words: Sequence[str], *options: str) -> list[str]:
    return [word for before, word in zip(["", *words], words) if before not in options]


def git(command: Command) -> Iterator[Use]:
    options = Options(command.words, "-C -c -S -G -L -n -m --grep --git-dir --work-tree")
    verb, *operands = options.operands or [""]
    folder = options.value("-C")
    names_only = options.has(
        "--stat --name-only --name-status --numstat --quiet --shortstat --no-patch -s -q"
    )
    patches = verb in ("log", "stash", "whatchanged") and options.has("-p -u --patch")
    if (
        patches
        or verb in ("blame", "annotate")
        or (verb in ("show", "diff", "cat-file") and not names_only)
    ):
        if not (verb == "cat-file" and options.has("-e -t")):
            paths = [word for word in operands if not word.startswith((":!", ":^", ":(exclude"))]
            yield from ((PRINT, posixpath.join(folder, path.rpartition(":")[2])) for path in paths)
    elif verb == "apply":
        yield from patch(command)
    elif verb in ("rm", "mv") and not options.has("--cached --dry-run"):
        yield from ((DELETE, posixpath.join(folder, path)) for path in operands)
    elif verb in ("checkout", "restore") and not options.has("--staged"):
        yield from ((EDIT, posixpath.join(folder, path)) for path in operands)


def encrypt(command: Command) -> Iterator[Use]:
    """Encrypting to a file exposes nothing. Decrypting prints the file that was encrypted."""
    options = Options(command.words, "-o -i -r --output --identity")
    if options.has("-d --decrypt") and not options.has("-o --output"):
        yield from ((PRINT, posixpath.splitext(path)[0]) for path in options.operands)


def inline(command: Command) -> Iterator[Use]:
    from fg_shell.inline import Inline

    return iter(Inline(command).uses)


LOWERINGS: dict[str, Callable[[Command], Iterator[Use]]] = {
    name: lowering
    for names, lowering in (
        ("> >>", redirect),
        ("tee", tee),
        ("vi vim nvim ex ed nano pico emacs micro", editor),
        ("ssh-keygen openssl vercel wget", generate),
        ("rm rimraf del-cli", remove),
        ("chmod chown chgrp chattr chflags setfacl icacls attrib", change_mode),
        (" ".join(SCRIPTED), scripted),
        (" ".join(COPIERS), copy),
        ("tar gtar bsdtar", tar),
        ("zip unzip 7z 7za 7zz rar", archive),
        ("gzip bzip2 xz", compress),
        ("dd", dd),
        ("patch apply_patch", patch),
        ("sftp", sftp),
        ("curl", curl),
        ("http https xh", httpie),
        ("git", git),
        ("gpg gpg2 age", encrypt),
        (" ".join(INTERPRETERS), inline),
    )
    for name in names.split()
}
