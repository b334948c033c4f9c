"""Statements that destroy data: given to a database client, in inline code, or in an MCP call."""

from __future__ import annotations

import os
import re

from cursor_guardrail import Action, TooLarge, as_dict, peek, printable
from fg_shell.command import UNKNOWN, Command, Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fg_shell.forms import Call

PROSE = r"""(?s)'[^']*'|(?<=[=(,]) ?"[^"]*"|(?<!\S)-- [^\n]*|/\*.*?(?:\*/|\Z)"""
WIPE = (
    r"(?im)(?:^|;)[ \t]*(?:drop\s+(?:database|schema|table|keyspace|owned)\b"
    r"|truncate\s+[\w\"`\[\ufffd]"
    r"|alter\s+table\s+[^\s;]+\s+drop\s+column\b"
    r"|delete\s+from\s+[^\s;]+\s*(?:where\s+(?:1\s*=\s*1|true)\s*)?(?:;|\Z))"
    r"|\.dropDatabase\(|\.drop\(\)|\.(?:deleteMany|remove)\(\s*\{\s*\}\s*\)|\.deleteMany\(\)"
    r"|\.updateMany\(\s*\{\s*\}\s*,"
)
UPDATE = r"(?i)\s*update\s+(?:only\s+)?\S+\s+(?:(?:as\s+)?\w+\s+)?set\s"
CONDITION = r"(?i)\bwhere\b(?!\s+(?:1\s*=\s*1|true)\s*\Z)|\blimit\b"
LARGEST_FILE = 4 << 20  # bytes of statements
FILE_OPTIONS = {
    **dict.fromkeys(("psql", "prisma", "wrangler", "supabase", "cockroach", "cqlsh"), "-f --file"),
    "sqlcmd": "-i",
}
READS_FILE = r"(?i)\s*(?:\.read|source|\\i)\s+([^\s;]+)"
# To define a function or a trigger runs none of its statements.
ROUTINE_BODY = r"(?is)\bas\s+(\$\w{0,30}\$).*?(?:\1|\Z)|\bcreate\s+trigger\b[^;]{0,2000}"

# These are for a skeleton, in which each literal is \0 and its number.
EXECUTED = (
    r"(?i)(?:\.|->|\$|\b(?=mysqli?_|pg_))"
    r"(?:\w{0,9}(?:exec|query)\w{0,20}|run|raw|sql|prepare|unsafe|statement|do)"
    r"[( ]?\s{0,40}(?:\$\w{1,30}, ?)?(?:(?:\w{1,20}\.)?text\()?\0(\d+)( ?[+.] ?(?!format))?"
)
WIPING_CALL = (
    r"\.(?:drop_all|drop_database|dropDatabase|drop_collection|flushall|flushdb|flushAll)\("
    r"|\.objects\.all\(\)\.delete\(\)|\.(?:deleteMany|delete_many)\((?:\{ ?\})?\)"
    r"|\b[A-Z]\w{0,40}(?:\.all)?\.(?:delete_all|destroy_all)\b|::truncate\(\)"
)

# A tool with one of these in its name looks text up, or only handles a statement as text.
NOT_RUNNING = {"search", "docs", "documentation", "find", "grep", "ask", "web", "issue", "issues"}
NOT_RUNNING |= {"explain", "format", "lint", "validate", "parse", "file", "save", "translate"}
DATABASE_TOOL = r"sql|postgres|database|migration|\b(?:db|d1|pg|query|execute|exec|statement)\b"


def wipes(text: str) -> bool:
    code = re.sub(PROSE, " ", text)
    return bool(re.search(WIPE, code)) or any(map(updates_every_row, code.split(";")))


def updates_every_row(statement: str) -> bool:
    if not re.match(UPDATE, statement):
        return False
    without_subqueries = re.sub(r"(?i)\(\s?select\b[^()]*\)", "()", statement)
    if re.search(CONDITION, without_subqueries):
        return False
    # Unknown text that follows a whole assignment may be the condition.
    before = statement.rstrip().removesuffix(UNKNOWN)
    return before == statement.rstrip() or before.rstrip().endswith("=")


def client_wipes(call: Call) -> bool:
    command = call.command
    if ":memory:" in command.words:
        return False
    values = [value for _, value in call.options.given]
    joined = [word[2:] for word in command.words if word.startswith(("-e", "-c", "-Q"))]
    if any(map(wipes, [command.input or "", *command.words[1:], *values, *joined])):
        return True
    return not makes_database(call) and any(map(file_wipes, statement_files(command)))


def makes_database(call: Call) -> bool:
    """A schema's `DROP TABLE IF EXISTS` finds nothing in a file that is not there yet."""
    if call.name not in ("sqlite3", "sqlite", "duckdb") or call.command.remote:
        return False
    paths = map(call.command.path, call.options.operands[:1])
    return not any(UNKNOWN in path or os.path.exists(path) for path in paths)


def statement_files(command: Command) -> list[str]:
    """The files on this machine whose statements a client runs."""
    valued = FILE_OPTIONS.get(command.name, "")
    words = Options(command.words, valued).values(valued)
    words += [match[1] for word in command.words if (match := re.match(READS_FILE, word))]
    paths = [] if command.remote else list(map(command.path, words))
    feeder = command.feeder
    if feeder and feeder.name in ("<", "cat") and not feeder.remote:
        paths += map(feeder.path, feeder.words[1:])
    return [path for path in paths if os.path.isabs(path) and os.path.isfile(path)]


def file_wipes(path: str) -> bool:
    if os.path.getsize(path) > LARGEST_FILE:
        raise TooLarge(f"{printable(path, 200)}, whose statements it runs, is over 4 MiB")
    return wipes(re.sub(ROUTINE_BODY, " ", peek(path)))


def code_wipes(code: str) -> bool:
    """Does code in Python, Node or the like execute such a statement, or have a library do so?"""
    from fg_shell.inline import Skeleton

    if ":memory:" in code:
        return False
    skeleton = Skeleton(code)
    for number, goes_on in re.findall(EXECUTED, skeleton.code):
        statement = skeleton.literals[int(number)].replace("\\n", "\n")
        if wipes(f"{statement} {UNKNOWN}" if goes_on else statement):
            return True
    return bool(re.search(WIPING_CALL, skeleton.code))


def call_wipes(action: Action, names: set[str]) -> bool:
    """Does one of these arguments of an MCP call hold such a statement?"""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", action.tool).lower()
    if NOT_RUNNING.intersection(spaced.split()):
        return False
    is_for_a_database = bool(re.search(DATABASE_TOOL, spaced))
    for name in names:
        for text in statements_in(as_dict(action.args)[name]):
            # Elsewhere a query may be plain words, such as "truncate long titles".
            is_sql = is_for_a_database or "sql" in name.lower() or text.lstrip()[:4].isupper()
            if is_sql and wipes(text):
                return True
    return False


def statements_in(value: object) -> list[str]:
    items = value if isinstance(value, list) else [value]
    texts = [as_dict(item).get("sql", item) for item in items]
    return [text for text in texts if isinstance(text, str)]
