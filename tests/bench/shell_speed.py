"""Time the local rules on shell lines that are built to be slow, at two sizes.

Time should grow in line with size.
"""

import sys
import tempfile
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(TESTS), str(TESTS / "cases")]

from support.homes import Home  # noqa: E402
from support.shell_batch import judge, stopping  # noqa: E402

# What comes first, what is repeated, and what comes last. A # in the middle counts up.
SHAPES = [
    ("", "echo hi; ", ""),
    ("", "a;", ""),
    ("", "v#=1; a|b; ", ""),
    ("", "export v#=1; ", ""),
    ("cat .env", "|cat", ""),
    ("echo x", "|cat", "|sh"),
    ("cat ", "f# ", ""),
    ("cat ", ".env.# ", ""),
    ("rm -rf ", "f# ", ""),
    ("echo ", "$V# ", ""),
    ("echo ", "$(a)", ""),
    ("echo ", "{a,b}", ""),
    ("echo ", "{", ""),
    ("echo ", "*", ""),
    ("ls ", "*/", ""),
    ("ls ", "[", "]"),
    ("a=x; ", "a=$a$a; ", ""),
    ("a=x; ", "a=$a.; ", ""),
    ("cat > f <<'E'\n", "some prose, with `code` and $x\n", "E"),
    ("cat > f <<E\n", "some $x and \\n\n", "E"),
    ("cat ", "<<E ", ""),
    ("echo '", "text ", "'"),
    ("echo ", "'a'", ""),
    ('echo "', "a(b) ", ""),
    ("", "$'\\'", ""),
    ("", "(", ""),
    ("", "sudo ", "ls"),
    ("", "eval ", "ls"),
    ("", "cd a; ", ""),
    ("", "f#() { a; }; ", ""),
    ("", "for a in 1 2; do ", ""),
    ("", "grep -r x .; ", ""),
    ("", "env; ", ""),
    ("", "echo a >> .env; ", ""),
    ("git push ", "-v ", ""),
    ("grep -r ", "-e a# ", "."),
    ("find . ", "-name a# ", "-delete"),
    ("find ", "a# ", "-exec cat {} +"),
    ("aws s3 cp ", "a# ", "s3://b"),
    ("tar cf x . ", "--exclude=a# ", ""),
    ("printf '", "%s", "' a"),
    ("psql -c '", "/* delete from ", "'"),
    ("psql -c '", "\n ", "'"),
    ("sed '", "s/=", "' .env"),
    ("python3 - <<'E'\n", "x# = open('a' + 'b').read()\n", "E"),
    ("python3 - <<'E'\nenv ", "print(\\'", "\nE"),
    ("python3 - <<'E'\n", "'a'+", "\nE"),
    ("Get-Content ", "a#, ", ""),
    ("Get-Content a; ", "$x = (a); ", ""),
    ("ls -x\\y ", ";type a", ""),
]


def line(shape, size):
    head, unit, tail = shape
    count = (size - len(head + tail)) // len(unit.replace("#", "000000"))
    return head + "".join(unit.replace("#", f"{number:06}") for number in range(count)) + tail


def main():
    size = int(sys.argv[1]) if sys.argv[1:] else 1 << 20
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder) / "home").furnish()
        for shape in SHAPES:
            small, large = judge(home, [line(shape, size // 4), line(shape, size)])
            outcome = next((rule for rule, *_ in stopping(large)), "allowed")
            times = f"{small['seconds']:6.2f} s {large['seconds']:6.2f} s"
            print(f"{times}  {outcome:18} {shape!r}", flush=True)


if __name__ == "__main__":
    main()
