"""PowerShell's and cmd's commands, respelled as the POSIX commands that do the same, so one set of rules serves."""

from __future__ import annotations

from fg_shell.command import derived, program, table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

# Each row gives the POSIX program, and then the parameters in the order in which that program takes them.
RESPELLED = table("""
get-content gc type import-csv format-hex import-clixml: cat path
select-string sls findstr: grep pattern path
remove-item ri rm del erase rd rmdir: rm path
copy-item cpi cp copy xcopy robocopy: cp path destination
move-item mi mv move: mv path destination
rename-item rni ren rename: mv path newname
set-content out-file clear-content clc new-item ni: > path value
add-content ac: >> path value
tee-object: tee path
compress-archive: zip destinationpath path
get-childitem gci dir ls get-item gi: find path filter
set-location sl cd chdir push-location: cd path
get-location resolve-path: realpath path
write-output write-host write echo: echo object
invoke-expression iex: eval command
invoke-webrequest iwr invoke-restmethod irm: curl uri
test-path: test path
join-path: join-path path childpath
out-null: true
""")
ALIASES = {
    "literalpath": "path",
    "filepath": "path",
    "lp": "path",
    "include": "filter",
    "inputobject": "value",
}
VALUED = (
    *[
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
    ],
    *[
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
    ],
    *[
        "depth",
        "context",
        "contenttype",
        "foregroundcolor",
        "delimiter",
        "compressionlevel",
        "form",
    ],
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


def parameters(
    words: Sequence[str], order: list[str], slashes: bool
) -> tuple[dict[str, list[str]], set[str]]:
    """Values by parameter name, and the switches. PowerShell takes any start of a name for the name."""
    named: dict[str, list[str]] = {}
    switches, loose, rest = set(), [], iter(words[1:])
    last = ""
    for word in rest:
        flag, _, value = word[1:].lower().partition(":")
        if (
            slashes
            and word[:1] == "/"
            and flag.isalpha()
            and (len(flag) == 1 or flag in ("mir", "purge"))
        ):
            switches.add(flag)
            loose += [word[3:]] if flag == "c" and value else []
        elif word[:1] != "-" or not flag:
            (named[last] if last == "path" and order[-1:] == ["path"] else loose).append(word)
        elif (
            name := flag
            if flag in VALUED
            else next((n for n in VALUED if len(flag) > 2 and n.startswith(flag)), "")
        ):
            last = ALIASES.get(name, name)
            named.setdefault(last, []).append(word.partition(":")[2] or next(rest, ""))
        elif value != "false":
            switches.add("recurse" if "recurse".startswith(flag) else flag)
    free = [name for name in order if name not in named]
    many = (
        "path"
        if "path" in free and not {"value", "filter", "childpath"} & set(free)
        else "".join(free[-1:])
    )
    for at, name in enumerate(free):
        count = max(1, len(loose) - len(free) + at + 1) if name == many else 1
        named[name], loose = loose[:count], loose[count:]
    return named, switches


def respell(words: Sequence[str], piped: list[str]) -> Sequence[str]:
    """`piped` are the paths that come down the pipeline, as in `Get-ChildItem | Remove-Item`."""
    own = program(words[0])
    if own not in RESPELLED:
        return words
    name, *order = RESPELLED[own].split()
    if name == "echo":
        return ["echo", *words[1:]]
    order = order[::-1] if name == "zip" else order
    named, switches = parameters(words, order, slashes="-" not in own)
    paths = named.get("path") or (piped if name in ("rm", "cat", "cp", "mv", "grep", "zip") else [])
    flags = [SWITCHES[switch] for switch in switches if switch in SWITCHES]
    if "whatif" in switches:
        return ["true"]
    if paths and paths[0].lower().startswith("env:") and name in ("find", "cat"):
        variable = paths[0][4:].lstrip("\\/")
        return ["printenv", variable] if variable and "*" not in variable else ["printenv"]
    if name == "find":
        if not named["filter"] and "-r" not in flags:
            children = own not in ("get-item", "gi") and not any(
                getattr(path, "pattern", "") for path in paths
            )
            return ["find", *paths, "-maxdepth", "1"] if children else ["ls", "-d", *paths]
        return [
            "find",
            *paths,
            *(word for pattern in named["filter"] for word in ("-name", pattern)),
        ]
    if name == "curl":
        sent = [
            word
            for key, flag in CURL_FLAGS.items()
            for value in named.get(key, [])
            for word in (flag, value)
        ]
        return ["curl", *sent, *named["uri"]]
    if name == "join-path":
        return ["echo", derived("/".join(paths + named["childpath"]), words)]
    if name in (">", ">>"):
        creates = own in ("new-item", "ni") and "force" not in switches
        if "directory" in map(str.lower, named.get("itemtype", []) + named.get("type", [])):
            return ["mkdir", *paths]
        path = (
            "/".join(paths[:1] + named.get("name", []))
            if "name" in named
            else (paths or ["/dev/null"])[0]
        )
        return [">>" if "append" in switches or creates else name, path, *named["value"]]
    if "newname" in named and paths:
        folder = paths[0].replace("\\", "/").rpartition("/")[0]
        return ["mv", paths[0], *(f"{folder or '.'}/{new}" for new in named["newname"])]
    named["path"] = paths or (["."] if name == "realpath" else [])
    flags = {"test": ["-e"], "grep": [*flags, "-i", "--"], "zip": ["-r"], "eval": [], "cd": []}.get(
        name, flags
    )
    return [name, *flags, *(word for key in RESPELLED[own].split()[1:] for word in named[key])]
