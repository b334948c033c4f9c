"""Do what a denial tells the user to do."""

import re

from support.installing import said

ADVICE = r"`fg-hooks allow ([0-9a-f]{8})`"


def trace_of(reply):
    """The trace that ends a denial, which is Cursor's reply or a host's text."""
    message = reply if isinstance(reply, str) else reply["user_message"]
    return re.search(ADVICE, message)[1]


def allow(home, reply, *flags, code=0):
    """Run the installed command with no terminal, away from the workspace. Return its words."""
    return said(home.run(["fg-hooks", "allow", trace_of(reply), *flags], cwd=home.path), code)
