"""The terms in which a command is lowered. fg_shell/reading.py turns them into effects."""

from __future__ import annotations

# Beside the hook's own verbs, of which READ here takes a file, or all of a folder, somewhere else.
PRINT = "print"  # The file's text goes to standard output.
WIPE = "wipe"  # All that is in a folder goes. It follows the DELETE of one that is named outright.

Use = tuple[str, str]  # a verb, and the word that names its path


class RemotePath(str):
    """A path on another host, in a container or in a bucket, which a local command names."""
