"""A simple look at code given to Python, Node and the like.

It finds the calls that name a literal path, command or variable.
"""

from __future__ import annotations

import re
from functools import lru_cache

from cursor_guardrail import DELETE, EDIT, READ, REPLACE, Fields, TooLarge
from fg_shell.command import Command, Options
from fg_shell.verbs import PRINT, WIPE, Use

CODE_OPTIONS = {
    "python": "-c",
    **dict.fromkeys(("node", "bun", "tsx", "ts-node"), "-e -p --eval --print"),
    **dict.fromkeys(("ruby", "perl", "lua", "rscript"), "-e -E"),
    "php": "-r",
    "deno": "",
}
OTHER_OPTIONS = "-m -r -W -I -M --require --import"
OPEN = "open"  # Its mode tells what it does to the file.
RUN = "run"  # Its arguments are a shell command.


class Calls(Fields):
    """Functions and methods that do the same, by their names in lower case."""

    names: tuple[str, ...]
    verb: str  # what a function does to its first argument, or a method to its path
    second: str = ""  # what it does to the next argument


KNOWN_CALLS = (
    Calls(("open", "opensync", "fopen"), OPEN),
    Calls(("read", "readfile", "readfilesync", "read_file", "readlines", "binread"), PRINT),
    Calls(("read_text", "read_bytes", "readtextfile", "readtextfilesync", "read_csv"), PRINT),
    Calls(("file", "file_get_contents", "createreadstream", "foreach", "slurp"), PRINT),
    Calls(("dotenv_values", "load_file", "require"), PRINT),
    Calls(("writefile", "writefilesync", "writetextfile", "writetextfilesync"), REPLACE),
    Calls(("write_text", "write_bytes", "file.write", "io.write", "bun.write"), REPLACE),
    Calls(("file_put_contents", "createwritestream", "truncate", "truncatesync"), REPLACE),
    Calls(("appendfile", "appendfilesync", "chmod", "chmodsync"), EDIT),
    Calls(("os.remove", "unlink", "unlinksync", "file.delete", "rm_f"), DELETE),
    Calls(("rmtree", "rmsync", "rmdirsync", "rm", "rm_rf", "rm_r"), WIPE),
    Calls(("remove_tree", "remove_dir", "removesync", "deno.remove"), WIPE),
    Calls(("copy", "copy2", "copyfile", "copyfilesync", "copytree"), READ, second=REPLACE),
    Calls(("cpsync", "cp", "cp_r"), READ, second=REPLACE),
    Calls(("rename", "renamesync", "os.replace", "move", "mv"), DELETE, second=REPLACE),
    Calls(("system", "popen", "exec", "execsync", "spawnsync", "spawn"), RUN),
    Calls(("shell_exec", "passthru", "subprocess.run", "subprocess.call"), RUN),
    Calls(("check_output", "check_call", "getoutput"), RUN),
)
CALLS = {name: calls for calls in KNOWN_CALLS for name in calls.names}
# A closing quote is optional, so that an unclosed one costs no second scan.
LITERAL = (
    r"(?s)(?:\b[rbf])?(?:'''(.*?)(?:'''|\Z)|\"\"\"(.*?)(?:\"\"\"|\Z)"
    r"|'((?:[^'\\\n]|\\.)*)'?|\"((?:[^\"\\\n]|\\.)*)\"?|`([^`]*)`?)"
)
HOME_CALLS = (
    r"(?:pathlib\.)?Path\.home\(\)|(?:os|require\(.os.\))\.homedir\(\)|Dir\.home|process\.env\.HOME"
    r"|(?:os\.environ|os\.getenv|getenv|\$?ENV)(?:\.get)?[\[({].?HOME.?[\])}]"
)
PRINTED_VARIABLE = (
    # a call that prints, and what it prints first
    r"\b(?:print(?:ln|_r)?|pprint|puts|echo|console\.\w+|stdout\.write|var_dump)\b[( ]*"
    r"(?:[^;\n()]{0,80}[,{+] ?)?"
    # the environment,
    r"(?:(?:dict|JSON\.stringify|json\.dumps)\(){0,2}"
    r"(?:os\.environ|os\.getenv|process\.env|getenv|\$?_?ENV|(?:dotenv\.)?dotenv_values\(\))"
    # or one name in it
    r"(?:(?:\.get)?[\[({]['\"]?(\w+)['\"]?(?:, ?[^()]{0,40})?[\])}]|\.(\w+)\b(?!\())?"
    r"(?= ?(?:[),;}\n]|$))"
)

# These are for a skeleton: code in which each literal is \0 and its number.
ASSIGNMENT = r"(?m)(?<![\w$.])(\$?\w+) ?= ?(\0\d+) ?(?:;|$)"
VARIABLE = r"(?<![\w$.\0])\$?\w+\b(?! ?=)"
PATH_BUILDER = (
    r"(?:\b(?:[\w.]{0,20}\.)?(?:join|Path|resolve|expanduser|expand_path|expandvars|abspath|str)"
    r"|(?<![\w)\]]))"
    r"\((\0\d+(?:, ?\0\d+)*)\)(?:\.(?:expanduser|resolve)\(\))?|(\0\d+(?: ?[/+.] ?\0\d+)+)"
)
CALL = (
    r"\b(?:(?P<owner>\w{1,30})\.)?(?P<function>\w{1,30})[( ] ?\[?(?:\w{1,9}, ?)?"
    r"(?P<arguments>(?:\0\d+\b(?!\.\w+\()(?:, ?(?:mode=)?)?)+)"
    r"|(?P<receiver>\0\d+)\.(?P<method>\w+)\((?P<argument>\0\d+)?"
)
OUTPUT = r"print|puts|echo|console|stdout|log|write|dump|send|post|put|\bp |say|readfile\b"


class Program:
    """The code that an interpreter is given, and the files that follow it."""

    def __init__(self, command: Command) -> None:
        name = command.name
        words = list(command.words)
        if name == "node":
            words = ["-p" if word == "-pe" else word for word in words]
        options = Options(words, f"{CODE_OPTIONS[name]} {OTHER_OPTIONS}", leading=name == "python")
        self.files = options.operands
        self.code = "\n".join(code_pieces(command, options))
        loops = name in ("perl", "ruby")
        self.prints_result = options.has("-p --print") and not loops
        # perl -pe and python -m json.tool are filters, like sed.
        self.is_filter = options.value("-m") in ("json.tool", "base64") or (
            loops and options.has("-n -p -i")
        )


def code_pieces(command: Command, options: Options) -> list[str]:
    operands = options.operands
    pieces = options.values(CODE_OPTIONS[command.name])
    if command.name == "deno" and operands[:1] == ["eval"]:
        pieces = operands[1:]
    if not pieces and operands[:1] in ([], ["-"]) and not options.has("-m"):
        return [command.input or ""]
    return pieces


def printed_variables(command: Command) -> list[str]:
    """The environment variables that an interpreter's code prints, with "" for all of them."""
    program = Program(command)
    code = program.code
    if "env" not in code.lower():
        return []
    if program.prints_result:
        code = "print " + code
    return [key or attribute for key, attribute in re.findall(PRINTED_VARIABLE, code)]


class Skeleton:
    """Code with every literal, and every variable that holds one, replaced by its number."""

    def __init__(self, code: str) -> None:
        self.literals: list[str] = []
        self.room = 100_000 + 32 * len(code)
        code = code.replace("\0", "").replace(".joinpath(", "/(")
        code = re.sub(HOME_CALLS, "'~'", code)
        code = self.with_paths_joined(re.sub(LITERAL, self.keep_literal, code))
        for _ in range(2):
            code = self.with_paths_joined(with_variables_filled(code))
        self.code = code

    def keep(self, text: str) -> str:
        self.room -= len(text)
        if self.room < 0:
            raise TooLarge("the texts that its code builds grow too long")
        self.literals.append(text)
        return f"\0{len(self.literals) - 1}"

    def keep_literal(self, literal: re.Match[str]) -> str:
        return self.keep(literal[literal.lastindex or 0].replace("\\\\", "\\"))

    def keep_path(self, builder: re.Match[str]) -> str:
        return self.keep("/".join(self.texts(builder[0])).replace("//", "/"))

    def texts(self, part: str) -> list[str]:
        """The literals in a part of the skeleton."""
        return [self.literals[int(number)] for number in re.findall(r"\0(\d+)", part)]

    def with_paths_joined(self, code: str) -> str:
        """Reduce each expression that builds a path to a single literal."""
        for _ in range(3):
            code = re.sub(PATH_BUILDER, self.keep_path, code)
        return code


def with_variables_filled(code: str) -> str:
    values = dict(re.findall(ASSIGNMENT, code))
    if not values:
        return code
    return re.sub(VARIABLE, lambda name: values.get(name[0], name[0]), code)


class Inline:
    """What an interpreter's code does to files, and the shell commands that it runs."""

    def __init__(self, command: Command) -> None:
        self.uses: list[Use] = []
        self.lines: list[str] = []
        program = Program(command)
        if program.is_filter:
            in_place = any(re.match(r"-[pnlaw0]*i", word) for word in command.words[1:])
            for path in program.files:
                self.add(EDIT if in_place else PRINT, path)
        if program.code:
            self.read_code(program)

    def add(self, verb: str, path: str) -> None:
        if not path or "\n" in path:
            return
        path = path.replace("$ENV{HOME}", "~")
        if verb == WIPE:
            self.uses.append((DELETE, path))
        self.uses.append((verb, path))

    def read_code(self, program: Program) -> None:
        skeleton = Skeleton(program.code)
        if "argv" in skeleton.code.lower() and re.search("open|read", skeleton.code):
            for path in program.files:
                self.add(PRINT, path)
        for call in re.finditer(CALL, skeleton.code):
            self.read_call(call, skeleton.texts(call[0]))
        if not (program.prints_result or re.search(OUTPUT, skeleton.code)):
            # Code that puts nothing out only uses what it reads.
            files = set(program.files)
            self.uses = [(verb, path) for verb, path in self.uses if verb != PRINT or path in files]

    def read_call(self, call: re.Match[str], texts: list[str]) -> None:
        name = (call["function"] or call["method"]).lower()
        owner = (call["owner"] or "").lower()
        known = CALLS.get(f"{owner}.{name}") or CALLS.get(name)
        if not known:
            return
        if call["function"] and name in ("write_text", "write_bytes"):
            return  # Its path is in a variable, and the literal is the text.
        if known.verb == RUN:
            self.lines.append(" ".join(texts))
        elif known.verb == OPEN:
            self.add(*opened(texts))
        else:
            self.add(known.verb, texts[0])
            if known.second and len(texts) > 1:
                self.add(known.second, texts[1])


inline_of = lru_cache(maxsize=4)(
    Inline
)  # The walk asks for its lines, and then a step for its uses.


def opened(texts: list[str]) -> Use:
    """The mode follows the path, except in Perl, where it comes first or is joined to it."""
    modes = (text for text in texts if re.fullmatch(r"[rwaxbt+<>]{1,3}", text))
    mode = next(modes, texts[0][:2])
    path = next((text for text in texts if text != mode), texts[0]).lstrip("<> ")
    if mode not in texts and not mode.startswith(">"):
        return PRINT, path
    if mode.startswith("a") or mode in (">>", "r+"):
        return EDIT, path
    if mode.startswith(("w", ">")):
        return REPLACE, path
    return PRINT, path
