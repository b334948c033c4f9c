"""The errors that the command line reports without a traceback."""


class Problem(Exception):
    """Something is wrong. The message says where, and what to do next."""

    exit_code = 1


class UsageError(Problem):
    """The command was called wrongly."""

    exit_code = 2
