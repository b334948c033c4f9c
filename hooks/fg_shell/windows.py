"""The commands of PowerShell and cmd, respelled as POSIX commands, so one set of rules serves."""

from __future__ import annotations

from cursor_guardrail import Fields
from fg_shell.command import Command, derived, is_from_glob, program

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence


class Twin(Fields):
    """The POSIX program that does what a Windows command does."""

    program: str
    parameters: Sequence[str] = ("path",)  # in the order in which that program takes them
    positions: Sequence[str] = ()  # the order in which PowerShell takes them, where that differs
    flags: Sequence[str] = ()  # that the program is always given
    takes_switches: bool = True  # It is given the flags that SWITCHES names.
    takes_piped_paths: bool = False  # as in `Get-ChildItem | Remove-Item`


CAT = Twin("cat", takes_piped_paths=True)
GREP = Twin("grep", ("pattern", "path"), flags=("-i", "--"), takes_piped_paths=True)
REMOVE = Twin("rm", takes_piped_paths=True)
COPY = Twin("cp", ("path", "destination"), takes_piped_paths=True)
MOVE = Twin("mv", ("path", "destination"), takes_piped_paths=True)
RENAME = Twin("mv", ("path", "newname"), takes_piped_paths=True)
REPLACE = Twin(">", ("path", "value"))
APPEND = Twin(">>", ("path", "value"))
ZIP = Twin(
    "zip",
    parameters=("destinationpath", "path"),
    positions=("path", "destinationpath"),
    flags=("-r",),
    takes_switches=False,
    takes_piped_paths=True,
)
FIND = Twin("find", ("path", "filter"))
CD = Twin("cd", takes_switches=False)
EVAL = Twin("eval", ("command",), takes_switches=False)
CURL = Twin("curl", ("uri",))
TWINS = {
    **dict.fromkeys(["get-content", "gc", "type"], CAT),
    **dict.fromkeys(["import-csv", "format-hex", "import-clixml"], CAT),
    **dict.fromkeys(["select-string", "sls", "findstr"], GREP),
    **dict.fromkeys(["remove-item", "ri", "rm", "del", "erase", "rd", "rmdir"], REMOVE),
    **dict.fromkeys(["copy-item", "cpi", "cp", "copy", "xcopy", "robocopy"], COPY),
    **dict.fromkeys(["move-item", "mi", "mv", "move"], MOVE),
    **dict.fromkeys(["rename-item", "rni", "ren", "rename"], RENAME),
    **dict.fromkeys(["set-content", "out-file", "clear-content", "clc", "new-item", "ni"], REPLACE),
    **dict.fromkeys(["add-content", "ac"], APPEND),
    "tee-object": Twin("tee"),
    "compress-archive": ZIP,
    **dict.fromkeys(["get-childitem", "gci", "dir", "ls", "get-item", "gi"], FIND),
    **dict.fromkeys(["set-location", "sl", "cd", "chdir", "push-location"], CD),
    **dict.fromkeys(["get-location", "resolve-path"], Twin("realpath")),
    **dict.fromkeys(["write-output", "write-host", "write", "echo"], Twin("echo")),
    **dict.fromkeys(["invoke-expression", "iex"], EVAL),
    **dict.fromkeys(["invoke-webrequest", "iwr", "invoke-restmethod", "irm"], CURL),
    "test-path": Twin("test", flags=("-e",), takes_switches=False),
    "join-path": Twin("join-path", ("path", "childpath")),
    "out-null": Twin("true", ()),
}
ALIASES = {
    "literalpath": "path",
    "filepath": "path",
    "lp": "path",
    "include": "filter",
    "inputobject": "value",
}
# The parameters that take a value. A shortened name stands for the first that it begins.
VALUED = (
    "path",
    "pattern",
    "destination",
    "destinationpath",
    "newname",
    "value",
    "filter",
    "object",
    "command",
    "uri",
    "childpath",
    "name",
    "outfile",
    "infile",
    "body",
    "method",
    "headers",
    "encoding",
    "erroraction",
    "ea",
    "totalcount",
    "tail",
    "head",
    "first",
    "last",
    "itemtype",
    "type",
    "exclude",
    "depth",
    "context",
    "contenttype",
    "foregroundcolor",
    "delimiter",
    "compressionlevel",
    "form",
    *ALIASES,
)
SWITCHES = {
    "recurse": "-r",
    "s": "-r",
    "e": "-r",
    "mir": "-r",
    "rf": "-r",
    "fr": "-r",
    "quiet": "-q",
    "m": "-l",
}
CURL_FLAGS = {"outfile": "-o", "infile": "-T", "body": "-d", "form": "-d", "headers": "-H"}


class Parameters:
    """A command's values by the name of their parameter, and its switches."""

    def __init__(self, words: Sequence[str], positions: Sequence[str], slashes: bool) -> None:
        """With `slashes`, /s is a switch, as it is to cmd's commands."""
        self.named: dict[str, list[str]] = {}
        self.switches: set[str] = set()
        self.unnamed: list[str] = []
        self.last_name = ""
        ends_in_paths = "path" in positions[-1:]
        rest = iter(words[1:])
        for word in rest:
            flag, _, value = word[1:].lower().partition(":")
            if slashes and word[:1] == "/" and is_slash_switch(flag):
                self.switches.add(flag)
                if flag == "c" and value:  # findstr /c:PATTERN
                    self.unnamed.append(word[len("/c:") :])
            elif word[:1] == "-" and flag:
                self.read_option(word, rest)
            elif self.last_name == "path" and ends_in_paths:
                self.named["path"].append(word)
            else:
                self.unnamed.append(word)
        self.place_unnamed(positions)

    def read_option(self, word: str, rest: Iterator[str]) -> None:
        flag, _, value = word[1:].partition(":")
        flag = flag.lower()
        if name := full_name(flag):
            self.last_name = ALIASES.get(name, name)
            self.named.setdefault(self.last_name, []).append(value or next(rest, ""))
        elif value.lower() != "false":
            self.switches.add("recurse" if "recurse".startswith(flag) else flag)

    def place_unnamed(self, positions: Sequence[str]) -> None:
        """Each parameter that was not named takes one value, and one takes all that are over."""
        free = [name for name in positions if name not in self.named]
        if not free:
            return
        takes_many = free[-1]
        if "path" in free and {"value", "filter", "childpath"}.isdisjoint(free):
            takes_many = "path"
        over = max(0, len(self.unnamed) - len(free))
        start = 0
        for name in free:
            end = start + 1
            if name == takes_many:
                end += over
            self.named[name] = self.unnamed[start:end]
            start = end

    def values(self, name: str) -> list[str]:
        return self.named.get(name, [])

    @property
    def flags(self) -> list[str]:
        return [flag for switch, flag in SWITCHES.items() if switch in self.switches]


def is_slash_switch(flag: str) -> bool:
    return (len(flag) == 1 and flag.isalpha()) or flag in ("mir", "purge")


def full_name(flag: str) -> str:
    """The parameter with a value that a flag names. PowerShell takes any start of a name for it."""
    if flag in VALUED:
        return flag
    if len(flag) < 3:
        return ""
    return next((name for name in VALUED if name.startswith(flag)), "")


def piped_paths(stdin: Command | None) -> list[str]:
    if stdin and stdin.output and stdin.name in ("find", "ls"):
        return stdin.output.split("\n")
    return []


def respell(words: Sequence[str], stdin: Command | None) -> Sequence[str]:
    own_name = program(words[0])
    if own_name not in TWINS:
        return words
    if own_name == "robocopy" and {"/mir", "/purge"}.intersection(map(str.lower, words[3:])):
        return as_mirror(words)
    twin = TWINS[own_name]
    if twin.program == "echo":
        return ["echo", *words[1:]]
    given = Parameters(words, twin.positions or twin.parameters, slashes="-" not in own_name)
    if "whatif" in given.switches:
        return ["true"]
    if twin.takes_piped_paths and not given.values("path"):
        given.named["path"] = piped_paths(stdin)
    if twin.program == "join-path":
        path = "/".join(given.values("path") + given.values("childpath"))
        return ["echo", derived(path, words)]
    return posix_words(own_name, twin, given)


def posix_words(own_name: str, twin: Twin, given: Parameters) -> list[str]:
    paths = given.values("path")
    if twin in (FIND, CAT) and paths and paths[0].lower().startswith("env:"):
        return as_printenv(paths[0])
    if twin is FIND:
        return as_find(own_name, given)
    if twin is CURL:
        return as_curl(given)
    if twin in (REPLACE, APPEND):
        return as_write(own_name, twin.program, given)
    if paths and "newname" in given.named:
        return as_rename(paths[0], given.values("newname"))
    if twin.program == "realpath" and not paths:
        given.named["path"] = ["."]
    flags = given.flags if twin.takes_switches else []
    operands = [word for name in twin.parameters for word in given.values(name)]
    return [twin.program, *flags, *twin.flags, *operands]


def as_mirror(words: Sequence[str]) -> list[str]:
    """robocopy takes its two folders first. The names after /XD or /XF are left alone."""
    flags = ["-a", "--delete"]
    switch = ""
    for word in words[3:]:
        if word.startswith("/"):
            switch = word.lower()
            if switch == "/l":
                flags.append("--dry-run")
        elif switch in ("/xd", "/xf"):
            flags.append(f"--exclude={word}")
    source = derived(words[1].rstrip("/\\") + "/", [words[1]])
    return ["rsync", *flags, source, words[2]]


def as_printenv(path: str) -> list[str]:
    """PowerShell shows the environment as a drive named Env:."""
    variable = path[len("env:") :].lstrip("\\/")
    if variable and "*" not in variable:
        return ["printenv", variable]
    return ["printenv"]


def as_find(own_name: str, given: Parameters) -> list[str]:
    paths = given.values("path")
    if given.values("filter") or "-r" in given.flags:
        words = ["find", *paths]
        for pattern in given.values("filter"):
            words += ["-name", pattern]
        return words
    if own_name in ("get-item", "gi") or any(map(is_from_glob, paths)):
        return ["ls", "-d", *paths]
    return ["find", *paths, "-maxdepth", "1"]


def as_curl(given: Parameters) -> list[str]:
    words = ["curl"]
    for name, flag in CURL_FLAGS.items():
        for value in given.values(name):
            words += [flag, value]
    return words + given.values("uri")


def as_write(own_name: str, operator: str, given: Parameters) -> list[str]:
    paths = given.values("path")
    if "directory" in map(str.lower, given.values("itemtype") + given.values("type")):
        return ["mkdir", *paths]
    # Without -Force, New-Item leaves a file that is there alone.
    only_creates = own_name in ("new-item", "ni") and "force" not in given.switches
    if only_creates or "append" in given.switches:
        operator = ">>"
    if "name" in given.named:
        path = "/".join(paths[:1] + given.values("name"))
    elif paths:
        path = paths[0]
    else:
        path = "/dev/null"
    return [operator, path, *given.values("value")]


def as_rename(path: str, new_names: list[str]) -> list[str]:
    folder = path.replace("\\", "/").rpartition("/")[0] or "."
    return ["mv", path, *(f"{folder}/{name}" for name in new_names)]
