"""Time the installed hook on shell lines that are built to be slow, at two sizes.

    shell_speed.py [BYTES] [TEXT]

None should take over 2 seconds, and ten times the size should cost at most twelve times as much.
With TEXT, only the shapes that hold it are tried. No line is ever run.
"""

import re
import sys
import tempfile
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(TESTS), str(TESTS / "cases"), str(TESTS.parent / "hooks")]

from events import Cursor  # noqa: E402

from support.homes import Home  # noqa: E402

FILES = 8000  # in each of the folders `kept` and `loose`. Only the first is committed.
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
    ("rm ", "src/components/widgets/part#.tsx ", ""),
    ("git add ", "src/components/widgets/part#.tsx ", ""),
    ("cat ", "src/components/widgets/part#.tsx ", ""),
    ("grep x ", "f# ", ""),
    ("tee ", "f# ", ""),
    ("mv ", "f# ", "src"),
    ("echo ", "a ", ""),
    ("", "& ", ""),
    ("", "! ", "a"),
    ("cat > f <<'E'\n", "\n", "E"),
    ("echo ", "$(" * 60 + "a" + ")" * 60, ""),
    ("", "echo a > f#; ", ""),
    ("", "mv src/index.ts f#; rm f#; ", ""),
    ("", "git reset --hard; ", ""),
    ("", "git stash; git checkout -- f#; ", ""),
    ("", "git add -A; git commit -m a#; ", ""),
    ("", "npm run a#; ", ""),
    ("", "python3 -c 'open(\"f#\")'; ", ""),
    ("", "Remove-Item -Recurse f#; ", ""),
    ("", "rm -rf /opt/f#; ", ""),
    ("", "gh auth token f#; ", ""),
    ("", "rm loose/*; ", ""),
    ("", "ls **/*#; ", ""),
    ("", "tar cf f#.tar .; ", ""),
    ("", "find . -delete; ", ""),
    # Short lines that mean many files, whatever the size
    ("rm kept/*", "", ""),
    ("rm loose/*", "", ""),
    ("rm -rf loose", "", ""),
    ("cat kept/*", "", ""),
    ("grep total kept/*", "", ""),
    ("sed -i s/a/b/ kept/*", "", ""),
    ("mv loose/* src", "", ""),
    ("cp loose/* kept", "", ""),
    ("git add loose/*", "", ""),
    ("git checkout -- kept/*", "", ""),
    ("for f in loose/*; do rm $f; done", "", ""),
    ("for f in loose/*; do mv $f $f.old; done", "", ""),
    ("find loose -name '*.ts' | xargs rm", "", ""),
    ("touch f{1..99}{1..99}{1..9}", "", ""),
]


def line(shape, size):
    head, unit, tail = shape
    count = (size - len(head + tail)) // len(unit.replace("#", "000000")) if unit else 0
    return head + "".join(unit.replace("#", f"{number:06}") for number in range(count)) + tail


def add_files(home):
    """What the shapes need in a workspace that is a repository."""
    for number in range(FILES):
        home.write(f"app/kept/part{number}.ts", f"export const total = {number}\n")
        home.write(f"app/loose/part{number}.ts", f"export const count = {number}\n")
    home.run(["git", "add", "kept"])
    home.run(["git", "-c", "user.name=a", "-c", "user.email=a@b", "commit", "-qm", "Add parts"])


def outcome(home, command):
    reply = home.shell(command)
    if blocked := re.search(r"\(([a-z.-]+)\)\W+(.{0,75})", reply.get("user_message", "")):
        return " ".join(blocked.groups()).replace("This is too large to check: ", "")
    return reply["permission"]


def cost(home, command):
    ms, megabytes = Cursor(home).shell(command).with_any_verdict().under_time()
    return f"{ms / 1000:5.2f} s {megabytes:4.0f} MB"


def main():
    size = int(sys.argv[1]) if sys.argv[1:] else 1 << 20
    shapes = [shape for shape in SHAPES if "".join(sys.argv[2:]) in "".join(shape)]
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder) / "home").furnish().install()
        add_files(home)
        for shape in shapes:
            small, large = line(shape, size // 10), line(shape, size)
            costs = f"{cost(home, small)} {cost(home, large)}"
            print(f"{costs}  {shape!r:.60}  {outcome(home, large)}", flush=True)


if __name__ == "__main__":
    main()
