"""What a file must not bring into a repository. Commits, pushes and scans all ask here."""

from __future__ import annotations

import codecs
import re

from cursor_guardrail import (
    ALWAYS,
    Fields,
    Known,
    Secret,
    credential_name,
    find_keys,
    find_secrets,
    is_made_up,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

WHOLE_FILE = "CREDENTIAL_FILE"  # the label of one in which no single value can be told
UTF8 = "utf-8-sig"
OVERLAP = 1 << 15  # characters that two pieces of a long text share. No secret is half as long.
SNIFFED = 8000  # bytes in which git, too, looks for a NUL to know a binary file
PLAIN_UTF16 = rb"(?:[^\0]\0)+"  # Latin text as some Windows programs save it, with no mark
LARGEST_BINARY = 1 << 20  # that is searched for keys


class Leak(Fields):
    line: int
    label: str
    value: str  # empty for a WHOLE_FILE
    spelling: str  # as the file has it, which may be an encoding of a known value
    in_credential_file: bool


def encoding_of(start: bytes) -> str:
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if re.fullmatch(PLAIN_UTF16, start[:SNIFFED]):
        return "utf-16-le"
    return UTF8


def pieces(chunks: Iterator[bytes], first: bytes) -> Iterator[tuple[int, str, range]]:
    """Overlapping pieces of a text, each with its first line and the offsets that are its own."""
    decoder = codecs.getincrementaldecoder(encoding_of(first))("replace")
    text, line, start = decoder.decode(first), 1, 0
    for chunk in chunks:
        if len(text) > 2 * OVERLAP:
            yield line, text, range(start, len(text) - OVERLAP // 2)
            line += text.count("\n", 0, -OVERLAP)
            text, start = text[-OVERLAP:], OVERLAP // 2
        text += decoder.decode(chunk)
    yield line, text, range(start, len(text))


class FileSearch:
    """The search of one file. `top` is its project's folder."""

    def __init__(self, path: str, top: str, known: Known) -> None:
        self.path = path
        self.top = top
        self.known = known
        self.kind = credential_name(path)

    def run(self, chunks: Iterator[bytes], is_partial: bool = False) -> list[Leak] | None:
        """None for a large binary file. With `is_partial`, the file will have more than this."""
        whole_file = [Leak(1, WHOLE_FILE, "", "", True)]
        first = next(chunks, b"")
        if b"\0" in first[:SNIFFED] and encoding_of(first) == UTF8:
            return whole_file if self.kind == ALWAYS else self.in_binary(first)
        if self.kind != ALWAYS:
            return list(self.in_text(pieces(chunks, first), self.known))
        from fg_workspace.file_secrets import secrets_of_file
        from fg_workspace.ordinary import holds_secret
        from fg_workspace.readers import is_handwritten

        start = first.decode(encoding_of(first), "replace")
        # The workspace may no longer have this version, so its values need not be known ones.
        known = Known({**self.known.labels, **secrets_of_file(self.path, start)})
        leaks = list(self.in_text(pieces(chunks, first), known))
        if is_partial or not is_handwritten(self.path):
            return leaks or (whole_file if is_partial or start.strip() else [])
        if not holds_secret(self.path, start):
            return [leak for leak in leaks if leak.value in known.labels]
        return leaks + self.weak_passwords(start, leaks) or whole_file

    def weak_passwords(self, text: str, leaks: list[Leak]) -> list[Leak]:
        """In an env file. One that is too short to be sought by itself is sought with its line."""
        from fg_workspace.ordinary import holds_secret
        from fg_workspace.readers import ENV, format_of

        if format_of(self.path) != ENV:
            return []
        told = {leak.line + more for leak in leaks for more in range(leak.value.count("\n") + 1)}
        return [
            Leak(number, "PASSWORD", line, line, True)
            for number, line in enumerate(text.split("\n"), 1)
            if number not in told and holds_secret(self.path, line)
        ]

    def in_text(self, texts: Iterable[tuple[int, str, range]], known: Known) -> Iterator[Leak]:
        for line, text, own in texts:
            counted = 0
            for secret in find_secrets(text, known=known):
                if secret.start in own and not self.is_harmless(text, secret):
                    line += text.count("\n", counted, secret.start)
                    counted = secret.start
                    yield self.leak(line, text, secret)

    def leak(self, line: int, text: str, secret: Secret) -> Leak:
        spelling = text[secret.start : secret.end]
        return Leak(line, secret.label, secret.value, spelling, bool(self.kind))

    def is_harmless(self, text: str, secret: Secret) -> bool:
        from fg_workspace.markers import is_marked

        name = self.path.removeprefix(self.top)
        return is_made_up(name, secret) or is_marked(self.path, text, secret)

    def in_binary(self, data: bytes) -> list[Leak] | None:
        if len(data) > LARGEST_BINARY:
            return None
        text = data.decode("latin-1")
        keys = find_keys(text, self.known)
        return [self.leak(1 + text.count("\n", 0, key.start), text, key) for key in keys]
