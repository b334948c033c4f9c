"""The files that unpacking a local archive would change."""

from __future__ import annotations

import os
import posixpath

from cursor_guardrail import REPLACE, TooLarge, printable
from fg_shell.command import UNKNOWN, Command, Options
from fg_shell.verbs import Use
from fg_workspace.patterns import Globs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

LARGEST_OPENED = 8 << 20  # bytes. To list a larger one takes as long as to unpack it.
LARGEST_UNPACKED = 256 << 20
MOST_MEMBERS = 20_000
TAR_SPARES = "-k --keep-old-files --skip-old-files --keep-newer-files --backup --one-top-level"


def is_worth_opening(command: Command, archive: str, folder: str) -> bool:
    path = command.path(archive)
    if command.remote or UNKNOWN in folder or not (os.path.isabs(path) and os.path.isfile(path)):
        return False
    return os.path.isdir(command.path(folder or ".")) and os.path.getsize(path) <= LARGEST_OPENED


def chosen(names: list[str], wanted: list[str], excluded: list[str]) -> list[str]:
    """Those of an archive's names that the command asks for."""
    asked = Globs([posixpath.normpath(word) for word in wanted])
    left_out = Globs(excluded)
    kept = [name for name in names if not left_out.cover(posixpath.normpath(name))]
    return [name for name in kept if not wanted or asked.cover(posixpath.normpath(name))]


def replaced_by_tar(command: Command, options: Options) -> Iterator[Use]:
    archive = options.value("-f --file")
    folder = options.value("-C --directory")
    if options.has(TAR_SPARES) or not is_worth_opening(command, archive, folder):
        return
    members = tar_members(command.path(archive))
    given = options.value("--strip-components --strip")
    stripped = int(given) if given.isdecimal() else 0
    for name in chosen(list(members), options.operands, options.values("--exclude")):
        word = posixpath.join(folder, *name.split("/")[stripped:])
        if os.path.isfile(path := command.path(word)):
            status = os.stat(path)
            if (status.st_size, int(status.st_mtime)) != members[name]:
                yield REPLACE, word


def tar_members(path: str) -> dict[str, tuple[int, int]]:
    """Each file's size and time, which tar gives to what it unpacks."""
    import tarfile

    members = {}
    try:
        with tarfile.open(path) as archive:
            for count, member in enumerate(archive):
                if count > MOST_MEMBERS or member.offset + member.size > LARGEST_UNPACKED:
                    raise TooLarge(f"{printable(path, 200)} holds too much to list")
                if not member.isdir():
                    members[member.name.lstrip("/")] = member.size, int(member.mtime)
    except TooLarge:
        raise
    except Exception:  # Each compression has its own error, and a Python may lack some of them.
        pass  # tar, too, gets no further in a damaged archive.
    return members


def replaced_by_unzip(command: Command, options: Options, excluded: list[str]) -> Iterator[Use]:
    import zipfile

    archive = "".join(options.operands[:1])
    folder = options.value("-d")
    if not is_worth_opening(command, archive, folder):
        return
    try:
        with zipfile.ZipFile(command.path(archive)) as opened:
            members = {member.filename.lstrip("/"): member for member in opened.infolist()}
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        return
    for name in chosen(list(members), options.operands[1:], excluded):
        word = posixpath.join(folder, posixpath.basename(name) if options.has("-j") else name)
        path = command.path(word)
        if os.path.isfile(path) and not holds(path, members[name].file_size, members[name].CRC):
            yield REPLACE, word


def holds(path: str, size: int, checksum: int) -> bool:
    import zlib

    if os.path.getsize(path) != size or size > LARGEST_OPENED:
        return False
    try:
        with open(path, "rb") as file:
            return zlib.crc32(file.read()) == checksum
    except OSError:
        return False
