"""Read a file or a value in it, and tell cheaply whether it or a folder has changed since."""

from __future__ import annotations

import json
import os
import time

from cursor_guardrail import open_regular

USUAL_NAMES = (".env", ".env.local")  # sought by name, in a folder that is not listed
LARGEST_FILE = 1 << 20
UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")  # as Windows PowerShell's > saves a file
SECOND = 1_000_000_000
LAST_DATE = 1 << 34  # seconds. Every system can still show it.
MISSING, UNSETTLED = 0, -1
# How a file may spell a value
AS_IT_IS, IN_A_URL, ESCAPED, DOLLARS, BASE64 = "", "url", "json", "dollars", "base64"


def stamp(path: str) -> int:
    """A number that changes when the path does. It is the time of the last change, or MISSING."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return MISSING
    # A program can set the first of these back, and on Windows the second is the time of creation.
    return max(status.st_mtime_ns, status.st_ctime_ns) + status.st_size + status.st_ino % 1000


def settled_stamp(path: str) -> int:
    """The stamp to keep, taken before reading. A change in the same clock tick would not show."""
    taken = stamp(path)
    tick = SECOND // 20 if taken % SECOND > SECOND // 500 else 2 * SECOND
    return UNSETTLED if abs(time.time_ns() - taken) < tick else taken


def file_text(path: str, largest: int = LARGEST_FILE) -> str | None:
    """A file's text with any CRLF as it is, or None if it is too large or unreadable."""
    try:
        with open(open_regular(path, os.O_RDONLY), "rb", buffering=0) as file:
            if os.fstat(file.fileno()).st_size > largest:
                return None
            data = file.readall()
    except OSError:
        return None
    encoding = "utf-16" if data.startswith(UTF16_MARKS) else "utf-8"
    text = data.decode(encoding, "replace").removeprefix("\ufeff")
    return text if "\n" in text else text.replace("\r", "\n")


def decoded(text: str, encoding: str) -> str:
    if encoding == ESCAPED:
        return str(json.loads(f'"{text}"'))
    if encoding == DOLLARS:  # as Compose and the shell escape them
        return text.replace("$$", "$").replace("\\$", "$")
    if encoding == BASE64:
        return base64_decoded(text)
    return percent_decoded(text) if encoding == IN_A_URL else text


def base64_decoded(text: str) -> str:
    """Nothing, unless it is the base64 of a text."""
    from binascii import a2b_base64

    try:
        return a2b_base64(text).decode("utf-8").strip()
    except ValueError:
        return ""


def percent_decoded(text: str) -> str:
    """As urllib does it, whose loading takes longer than a whole event may."""
    data, *rest = text.encode("utf-8", "replace").split(b"%")
    for part in rest:
        is_code = len(part) >= 2 and not part[:2].strip(b"0123456789abcdefABCDEF")
        data += bytes([int(part[:2], 16)]) + part[2:] if is_code else b"%" + part
    return data.decode("utf-8", "replace")
