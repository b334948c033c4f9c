"""The hosts that a command or a tool's call would reach."""

from __future__ import annotations

import os
import re

from cursor_guardrail import TEXT_KEYS, Action, TooLarge, leaves, unique
from fg_shell.command import Command, Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from fg_shell.git import Git

AUTHORITY = r"(?i)(?<=[a-z]://)[^\s/\\?#\"<>`]+"
ADDRESS_KEYS = ("url", "urls", "uri", "host", "hostname", "domain", "endpoint")
PLAIN_ADDRESS = r"(?i).*://|localhost|\[|(\d+\.){3}\d|[\w.@-]+\.[a-z]{2}"
HTTP_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
PROXY_OPTIONS = "-x --proxy --url"
CURL_VALUED = (
    "-D -r -U -Y -y -z -C --url --proxy --request --user-agent --referer --max-time --retry "
    "--connect-timeout --write-out --dump-header --cookie-jar --cacert --form-string --output-dir"
)
WGET_VALUED = (
    "-O -o -a -P -i -U -t -T -w -e -l --output-document --output-file --directory-prefix --header "
    "--user-agent --post-data --post-file --body-data --body-file --method --user --password"
)
GIT_TALKS = ("push", "fetch", "pull", "ls-remote")


def host_of(address: str) -> str:
    """The host in a URL, in user@host:path, or in a bare name. In lower case, with no port."""
    scheme, found, rest = address.partition("://")
    if found and scheme.lower() == "file":
        return ""
    authority = rest if found and "/" not in scheme else address
    for end in "/\\?#":
        authority = authority.partition(end)[0]
    place = authority.rpartition("@")[2]
    if place.startswith("["):
        return place[1:].partition("]")[0].lower()
    if "%" in place:
        from urllib.parse import unquote

        place = unquote(place)
    return place.partition(":")[0].rstrip(".,;)]'").lower()


def hosts_of(addresses: Iterator[str]) -> list[str]:
    return unique(filter(None, map(host_of, addresses)))


# ---- Tools


def tool_hosts(action: Action) -> list[str]:
    return hosts_of(tool_addresses(action))


def tool_addresses(action: Action) -> Iterator[str]:
    """A URL in a text that the tool is to write, send or look up is not where the call goes."""
    texts = [(key.lower(), text) for key, text in [("url", action.text), *leaves(action.args)]]
    outright = [text for key, text in texts if key.endswith(ADDRESS_KEYS) and is_one_word(text)]
    queries = [text for key, text in texts if key == "query"]
    yield from outright
    for key, text in texts:
        is_prose = not is_one_word(text) and (outright or text in queries)
        if "://" in text and not (is_prose or text in outright or key.endswith(TEXT_KEYS)):
            yield from re.findall(AUTHORITY, text)


def is_one_word(text: str) -> bool:
    return text.split(None, 1) == [text]


# ---- Commands


def command_hosts(command: Command) -> list[str]:
    if command.name not in ADDRESSES:
        return []
    return hosts_of(ADDRESSES[command.name](command))


def without_values(command: Command, operands: list[str]) -> list[str]:
    """Not every option is known. What follows one is its value, unless it looks like an address."""
    words = command.words
    doubtful = {word for before, word in zip(words, words[1:]) if before.startswith("-")}
    sure = [word for word in operands if word not in doubtful or re.match(PLAIN_ADDRESS, word)]
    return sure or operands


def curl(command: Command) -> Iterator[str]:
    from fg_shell.transfers import CURL_OPTIONS

    options = Options(command.words, f"{CURL_OPTIONS} {CURL_VALUED}")
    yield from without_values(command, options.operands) + options.values(PROXY_OPTIONS)


def wget(command: Command) -> Iterator[str]:
    yield from without_values(command, Options(command.words, WGET_VALUED).operands)


def httpie(command: Command) -> Iterator[str]:
    operands = Options(command.words, "-a -o -A --auth --output --session").operands
    yield from [word for word in operands if word not in HTTP_METHODS][:1]


def socket(command: Command) -> Iterator[str]:
    options = Options(command.words, "-p -w -s -q -i")
    if command.name == "telnet" or not options.has("-l --listen"):
        yield from options.operands[:1]


def ssh(command: Command) -> Iterator[str]:
    """ssh and sftp name their host first. scp and rsync name theirs before a colon."""
    from fg_shell.runners import SSH_OPTIONS
    from fg_shell.transfers import COPIERS

    if command.name in COPIERS:
        options = Options(command.words, COPIERS[command.name])
        yield from filter(is_remote, options.operands)
    else:
        valued = SSH_OPTIONS if command.name == "ssh" else COPIERS["scp"] + " -b"
        options = Options(command.words, valued, leading=True)
        yield from options.operands[:1]
    for jumps in options.values("-J"):
        yield from jumps.split(",")
    for setting in options.values("-o"):
        name, _, value = setting.replace(" ", "=").partition("=")
        if name.lower() in ("hostname", "proxyjump"):
            yield from value.split(",")


def is_remote(word: str) -> bool:
    """A colon before any slash marks a host, unless it is a drive's."""
    return ":" in word.partition("/")[0][2:]


def git(command: Command) -> Iterator[str]:
    from fg_shell.git import Git

    call = Git(command)
    named = [*call.operands[:1], *call.options.values("--repo --remote")]
    if call.subcommand == "remote" and call.operands[:1] in (["update"], ["show"], ["prune"]):
        fetch = ["git", "-C", call.folder, "fetch", "--multiple", *call.operands[1:]]
        yield from git(Command(fetch, command.env, command.cwd, ()))
    elif call.subcommand in ("clone", "remote", "submodule"):
        yield from filter(is_remote, call.operands)
    elif call.subcommand in (*GIT_TALKS, "archive") and any(map(is_remote, named)):
        yield from filter(is_remote, named)
    elif call.subcommand in GIT_TALKS and not command.remote:
        yield from filter(is_remote, remote_urls(command.path(call.folder or "."), call))


def remote_urls(folder: str, call: Git) -> list[str]:
    """Where a named remote leads, or else the current branch's, as git itself works it out."""
    from fg_workspace.git import git as ask

    def answer(*question: str) -> list[str]:
        output = ask(folder, *question, passing=(0, 1, 2, 128))
        if output is None:
            raise TooLarge("git did not say where its remote leads")
        return os.fsdecode(output).split()

    if not (os.path.isabs(folder) and os.path.isdir(folder)):
        return []
    pushes = call.subcommand == "push"
    names = call.operands[:1] or call.options.values("--repo")
    if call.options.has("--multiple") or (call.options.has("--all") and not pushes):
        names = call.operands or answer("remote")
    if not names:
        field = "%(push:remotename)" if pushes else "%(upstream:remotename)"
        own = f"--format=%(if)%(HEAD)%(then){field}%(end)"
        names = answer("for-each-ref", own, "refs/heads") or ["origin"]
    which = ["--push", "--all"] if pushes else []
    return [url for name in names for url in answer("remote", "get-url", *which, "--", name)]


ADDRESSES = {
    "curl": curl,
    "wget": wget,
    **dict.fromkeys(("http", "https", "xh"), httpie),
    **dict.fromkeys(("nc", "ncat", "netcat", "telnet", "ftp"), socket),
    **dict.fromkeys(("ssh", "sftp", "scp", "pscp", "rsync"), ssh),
    "git": git,
}
