"""A simple look at code given to Python, Node and the like: the calls that name a literal path, command or variable."""

from __future__ import annotations

import re

from cursor_guardrail import DELETE, EDIT, REPLACE, TooLarge
from fg_shell.command import Command, Options, table
from fg_shell.effects import PRINT, WIPE

CODE_OPTIONS = table("""
python: -c
node bun tsx ts-node: -e -p --eval --print
ruby perl lua rscript: -e -E
php: -r
deno:
""")
# What a call does to its first argument, or a method to its path. A second verb is for the second argument.
CALLS = table("""
open opensync fopen readfile readfilesync read_text read_bytes file_get_contents file createreadstream readlines
  readtextfile readtextfilesync read binread foreach slurp read_file dotenv_values read_csv load_file
  require: print
writefile writefilesync write_text write_bytes file_put_contents file.write io.write createwritestream truncate
  truncatesync writetextfile writetextfilesync bun.write: replace
appendfile appendfilesync chmod chmodsync: edit
os.remove unlink unlinksync file.delete rm_f: delete
rmtree rmsync rmdirsync rm rm_rf rm_r remove_tree remove_dir removesync deno.remove: wipe
copy copy2 copyfile copyfilesync copytree cpsync cp cp_r: read replace
rename renamesync os.replace move mv: delete replace
system popen exec execsync spawnsync spawn shell_exec passthru subprocess.run subprocess.call check_output check_call
  getoutput: run
""")
# A closing quote is optional, so that an unclosed one costs no second scan.
LITERAL = (
    r"(?s)(?:\b[rbf])?(?:'''(.*?)(?:'''|\Z)|\"\"\"(.*?)(?:\"\"\"|\Z)"
    r"|'((?:[^'\\\n]|\\.)*)'?|\"((?:[^\"\\\n]|\\.)*)\"?|`([^`]*)`?)"
)
HOME_CALLS = (
    r"(?:pathlib\.)?Path\.home\(\)|(?:os|require\(.os.\))\.homedir\(\)|Dir\.home|process\.env\.HOME"
    r"|(?:os\.environ|os\.getenv|getenv|\$?ENV)(?:\.get)?[\[({].?HOME.?[\])}]"
)
# Once each literal is \0 and its number, these reduce an expression that builds a path to a single literal.
BUILDERS = (
    r"(?:\b(?:[\w.]{0,20}\.)?(?:join|Path|resolve|expanduser|expand_path|expandvars|abspath|str)|(?<![\w)\]]))"
    r"\((\0\d+(?:, ?\0\d+)*)\)(?:\.(?:expanduser|resolve)\(\))?|(\0\d+(?: ?[/+.] ?\0\d+)+)"
)
CALL = (
    r"\b(?:(\w{1,30})\.)?(\w{1,30})[( ] ?\[?(?:\w{1,9}, ?)?((?:\0\d+\b(?!\.\w+\()(?:, ?(?:mode=)?)?)+)"
    r"|(\0\d+)\.(\w+)\((\0\d+)?"
)
PRINTED_VARIABLE = (
    r"\b(?:print(?:ln|_r)?|pprint|puts|echo|console\.\w+|stdout\.write|var_dump)\b[( ]*(?:[^;\n()]{0,80}[,{+] ?)?"
    r"(?:(?:dict|JSON\.stringify|json\.dumps)\(){0,2}(?:os\.environ|os\.getenv|process\.env|getenv|\$?_?ENV)"
    r"(?:(?:\.get)?[\[({]['\"]?(\w+)['\"]?(?:, ?[^()]{0,40})?[\])}]|\.(\w+)\b(?!\())?(?= ?(?:[),;}\n]|$))"
)


def substituted(code: str) -> str:
    names = dict(re.findall(r"(?m)(?<![\w$.])(\$?\w+) ?= ?(\0\d+) ?(?:;|$)", code))
    return (
        re.sub(r"(?<![\w$.\0])\$?\w+\b(?! ?=)", lambda name: names.get(name[0], name[0]), code)
        if names
        else code
    )


class Inline:
    def __init__(self, command: Command) -> None:
        self.uses: list[tuple[str, str]] = []
        self.lines: list[str] = []  # shell commands that the code runs
        name, words = (
            command.name,
            ["-p" if word == "-pe" and command.name == "node" else word for word in command.words],
        )
        options = Options(
            words,
            CODE_OPTIONS[name] + " -m -r -W -I -M --require --import",
            leading=name == "python",
        )
        codes, files = options.values(CODE_OPTIONS[name]), options.operands
        codes = files[1:] if name == "deno" and files[:1] == ["eval"] else codes
        self.reads_input = not codes and files[:1] in ([], ["-"]) and not options.has("-m")
        self.code = "\n".join([command.input or ""] if self.reads_input else codes)
        self.prints = options.has("-p --print") and name not in ("perl", "ruby")
        # perl -pe and python -m json.tool are filters, like sed.
        if options.value("-m") in ("json.tool", "base64") or (
            name in ("perl", "ruby") and options.has("-n -p -i")
        ):
            in_place = any(re.match(r"-[pnlaw0]*i", word) for word in words[1:])
            self.uses += [(EDIT if in_place else PRINT, path) for path in files]
        if self.code:
            self.literals: list[str] = []
            self.room = 100_000 + 32 * len(self.code)
            self.read_calls(self.skeleton(), files)

    def keep(self, text: str) -> str:
        self.room -= len(text)
        if self.room < 0:
            raise TooLarge("the texts that its code builds grow too long")
        self.literals.append(text)
        return f"\0{len(self.literals) - 1}"

    def texts(self, marks: str) -> list[str]:
        return [self.literals[int(number)] for number in re.findall(r"\0(\d+)", marks)]

    def skeleton(self) -> str:
        """The code with every literal, and every variable that holds one, replaced by its number."""
        code = re.sub(HOME_CALLS, "'~'", self.code.replace("\0", "").replace(".joinpath(", "/("))
        code = re.sub(
            LITERAL,
            lambda match: self.keep(match[match.lastindex or 0].replace("\\\\", "\\")),
            code,
        )
        return self.joined(substituted(self.joined(substituted(self.joined(code)))))

    def joined(self, code: str) -> str:
        for _ in range(3):
            code = re.sub(
                BUILDERS,
                lambda match: self.keep("/".join(self.texts(match[0])).replace("//", "/")),
                code,
            )
        return code

    def read_calls(self, code: str, arguments: list[str]) -> None:
        if "argv" in code.lower() and re.search("open|read", code):
            self.uses += [(PRINT, path) for path in arguments]
        for owner, function, marks, receiver, method, extra in re.findall(CALL, code):
            name = (function or method).lower()
            verbs = (CALLS.get(f"{owner.lower()}.{name}") or CALLS.get(name, "")).split()
            texts = self.texts(marks or receiver + extra)
            if verbs == ["run"]:
                self.lines.append(" ".join(texts))
            elif "open" in name and verbs:
                # The mode follows the path, except in Perl, where it comes first or is joined to it.
                mode = next(
                    (text for text in texts if re.fullmatch(r"[rwaxbt+<>]{1,3}", text)),
                    texts[0][:2],
                )
                path = next((text for text in texts if text != mode), texts[0]).lstrip("<> ")
                mode = mode if mode in texts or mode[:1] == ">" else "r"
                verb = (
                    EDIT
                    if mode[0] == "a" or mode in (">>", "r+")
                    else REPLACE
                    if mode[0] in "w>"
                    else PRINT
                )
                self.uses.append((verb, path))
            elif not (function and name in ("write_text", "write_bytes")):
                self.uses += zip(verbs, texts)
        self.uses += [(DELETE, path) for verb, path in self.uses if verb == WIPE]
        self.uses = [
            (verb, path.replace("$ENV{HOME}", "~"))
            for verb, path in self.uses
            if path and "\n" not in path
        ]
        if not re.search(
            r"print|puts|echo|console|stdout|log|write|dump|send|post|put|\bp |say|readfile\b", code
        ):
            self.uses = [
                (verb, path)
                for verb, path in self.uses
                if verb != PRINT or self.prints or path in arguments
            ]

    def printed_variables(self) -> list[str]:
        """The environment variables that the code prints, with "" for all of them."""
        if "env" not in self.code.lower():
            return []
        return [
            first or second
            for first, second in re.findall(PRINTED_VARIABLE, "print " * self.prints + self.code)
        ]
