"""What known values add to an event, in CPU time: python tests/bench/known_values.py [RUNS]

Each run is a new process, as an event is. It loads the hook, and then times the loading of the
door, the reading of the values, and one search of a command for them.
"""

import json
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HOOKS = Path(__file__).resolve().parents[2] / "hooks"
EVENT = """
import json, sys, time
sys.path.insert(0, sys.argv[1])
from cursor_guardrail import Action, Known, Record, Settings, find_secrets
import fg_checks.shell
action = Action("shell", Settings(""), "npm test -- --run", roots=sys.argv[2:], cwd=sys.argv[2])
with Record("warm"):  # Every event opens its chat's record, and searches its text.
    find_secrets(action.text)
started = time.process_time()
from fg_checks.credentials import known_values
values = known_values(action)
find_secrets(action.text, known=Known(values))
print(json.dumps([(time.process_time() - started) * 1000, len(values)]))
"""
SETTINGS = "PORT=3000\nLOG_LEVEL=debug\nAPI_URL=https://api.example.com/v1\n# A comment\n" * 4


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def package(folder, folders, secret_count):
    write(folder / "package.json", "{}")
    for number in range(folders):
        write(folder / "src" / f"part{number // 5}" / f"piece{number}" / "index.ts")
    if secret_count:
        lines = [f"SERVICE_{n}_TOKEN={secrets.token_urlsafe(24)}\n" for n in range(secret_count)]
        write(folder / ".env", SETTINGS + "".join(lines))


def usual(home):
    package(home / "app", 40, 10)
    return home / "app"


def monorepo(home):
    for number in range(200):
        package(home / "mono" / "packages" / f"p{number}", 10, 4 if number % 4 == 0 else 0)
    return home / "mono"


def event(home, root, **variables):
    command = [sys.executable, "-I", "-S", "-c", EVENT, HOOKS, root]
    result = subprocess.run(
        command, env={"HOME": home, **variables}, capture_output=True, check=True
    )
    return json.loads(result.stdout)


def report(title, home, root, runs, **variables):
    first, _ = event(home, root, **variables)
    later = [event(home, root, **variables) for _ in range(runs)]
    median = statistics.median(milliseconds for milliseconds, _ in later)
    print(f"{title:42} {later[0][1]:4} values {median:6.2f} ms   (first event {first:.0f} ms)")


def main():
    runs = int(sys.argv[1]) if sys.argv[1:] else 15
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        write(
            home / ".aws/credentials", f"[default]\naws_secret_access_key={secrets.token_hex(20)}"
        )
        app, mono = usual(home), monorepo(home)
        time.sleep(0.1)  # A stamp is kept once it has settled.
        event(home, home / "none")  # Python caches its bytecode.
        report("A usual project", home, app, runs)
        report("  with a token in the environment", home, app, runs, CI_TOKEN=secrets.token_hex(20))
        write(app / ".env.local", f"DB_URL=postgres://app:{secrets.token_hex(8)}%21@db/app")
        report("  with a password that must be decoded", home, app, runs)
        report("A monorepo: 200 packages, 2,800 folders", home, mono, runs)
        report("A home that holds both", home, home, runs)


if __name__ == "__main__":
    main()
