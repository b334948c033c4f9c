"""What a feature, or another way to install, adds to a harmless event."""

import json

import inputs
from events import Cursor, agent
from measuring import FAILURE, SLOWEST_GATE, Job, measure, measure_growth, show
from sections.hosts import COMMAND

from support.advisory_standins import Advisories
from support.homes import ROOT, fake
from support.stakes import git, make_old
from support.standins import FireGuard

TITLE = "Features of the gate"
RULES = (
    {"effect": "deny", "read": ["data/set@/**", "*.ext@"]},
    {"effect": "deny", "change": ["src/generated@/"]},
    {"effect": "ask", "run": ["npm run deploy@", "kubectl --context prod@*"]},
    {"effect": "deny", "run": ["git commit", "git push"], "branch": ["release@"]},
    {"effect": "warn", "tool": ["*delete@*"], "host": ["*.paste@.example"]},
)
MINIMAL_POST = """import json, sys, urllib.request as web
text = "Shell command to execute:\\n" + json.load(sys.stdin)["command"]
history = [{"role": "user", "content": text}]
body = json.dumps({"messages_history": history, "execution_mode": "normal"}).encode()
request = web.Request(sys.argv[1], body, {"X-Api-Key": sys.argv[2]})
print(json.load(web.urlopen(request))["is_safe"])"""


def with_policy(bench, count):
    home = bench.home()
    rules = [json.dumps(RULES[n % len(RULES)]).replace("@", str(n)) for n in range(count)]
    home.write("app/.fg-policy.json", '{"version": 1, "rules": [' + ",\n".join(rules) + "]}")
    make_old(home.workspace)
    return Cursor(home)


def in_monorepo(bench, packages):
    home = bench.home()
    inputs.add_packages(home, packages, files=10)
    make_old(home.workspace)
    git(home, "add", "-A")
    git(home, "commit", "-qm", "Start")
    return Cursor(home)


def after_an_edit(cursor):
    def edit():
        with open(cursor.home.workspace / ".fg-policy.json", "a") as file:
            file.write("\n")

    return cursor.shell(COMMAND).but(before=edit)


def after_a_commit(cursor):
    def commit():
        with open(cursor.home.workspace / "notes.txt", "a") as file:
            file.write("More\n")
        git(cursor.home, "add", "notes.txt")
        git(cursor.home, "commit", "-qm", "More")

    return cursor.shell(COMMAND).but(before=commit)


def growing(bench):
    ruled = {factor: with_policy(bench, 20 * factor) for factor in (1, 10)}
    mono = {factor: in_monorepo(bench, 20 * factor) for factor in (1, 10)}
    warm = {
        "A command, under a policy of 20 rules": lambda n: ruled[n].shell(COMMAND),
        "A command, in a monorepo of 20 packages": lambda n: mono[n].shell(COMMAND),
        "`grep -r` in that monorepo": lambda n: mono[n].shell("grep -r total ."),
    }
    cold = {
        "The first after an edit of that policy": lambda n: after_an_edit(ruled[n]),
        "The first after a commit in that monorepo": lambda n: after_a_commit(mono[n]),
    }
    costs = {**measure_growth(warm, rounds=9), **measure_growth(cold, rounds=3)}
    for name, (_, large) in costs.items():
        bench.hold(SLOWEST_GATE, name, large.ms)
    bench.show_growth("Event", costs)


def configured(bench, **settings):
    home = bench.home()
    home.set(**settings)
    return Cursor(home)


def through_the_plugin(bench):
    home = bench.empty_home().furnish()
    (home.bin / "python3").symlink_to(bench.python)
    home.write(".claude/settings.json", '{"enabledPlugins": {"fg@fg": true}}')
    claude = agent(home, "claude")
    claude.file = ROOT / ".claude-plugin/hooks.json"
    command = claude.command(claude.before)
    return claude.shell(COMMAND).but(command=command, env={"CLAUDE_PLUGIN_ROOT": str(ROOT)})


def single(bench, service, advisories):
    cursor = Cursor(home := bench.home())
    asking = configured(bench, **service.settings, FG_CACHE_SEC=0)
    caching = configured(bench, **service.settings, FG_CACHE_SEC=3600)
    looking = configured(bench, **advisories.settings)
    url = f"{service.url}{service.PREFIX}input_guardrails?conversation_id=1"
    post = [bench.python, "-c", MINIMAL_POST, url, service.key]
    denied = {"says": "Blocked", "never": FAILURE}
    jobs = {
        "A bare start": bench.bare_start(home),
        "A harmless command": cursor.shell(COMMAND),
        "One that names a file": cursor.shell("head src/index.ts"),
        "A denied read, with its view": cursor.read(str(home.workspace / ".env")).but(**denied),
        "A denied prompt": cursor.prompt(fake("Use {{github_pat}}")).but(**denied),
        "A command through Claude Code's plugin, with its shell": through_the_plugin(bench),
        "`npm install`, with advisories that are cached": looking.shell("npm install left-pad"),
        "A command that FireGuard has called safe before": caching.shell(COMMAND),
        "A command that is sent to FireGuard": asking.shell(COMMAND),
        "A minimal script that sends the same": Job(home, post, asking.shell(COMMAND).stdin),
    }
    costs = measure(jobs, rounds=9)
    bare = costs.pop("A bare start").ms
    rows = [[name, cost.ms, cost.ms / bare, cost.megabytes] for name, cost in costs.items()]
    show(["Event", "ms", "Bare starts", "Peak MB"], rows)


def run(bench):
    with FireGuard() as service, Advisories() as advisories:
        single(bench, service, advisories)
    growing(bench)
