"""Judge many commands in one process that lives in a throw-away HOME. The commands are data, and are never run."""

import gc
import json
import sys
import time
from pathlib import Path


def judge(home, commands, env=None, **place):
    """For each command: its findings as (rule, level, reason, step), the text FireGuard would get, and CPU seconds."""
    job = {
        "commands": commands,
        "cwd": str(home.workspace),
        "roots": [str(home.workspace)],
        **place,
    }
    result = home.run([sys.executable, __file__], json.dumps(job), cwd="/", env=env, timeout=600)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def rules(home, commands, **options):
    results = judge(home, commands, **options)
    return {
        command: sorted({row[0] for row in result["findings"]})
        for command, result in zip(commands, results)
    }


def main():
    sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "hooks"))
    from cursor_guardrail import Action, Settings, describe, examine
    from fg_checks.shell import check

    job, settings, results = json.load(sys.stdin), Settings("", FG_BACKEND="local"), []
    gc.disable()  # as the hook does
    for command in job["commands"]:
        gc.collect(0)
        action, started = Action("shell", settings, command), time.process_time()
        action.cwd, action.roots = job["cwd"], job["roots"]
        action, findings = examine(action)
        if any(finding.rule == "setup.check" for finding in findings):
            print(repr(command[:500]), file=sys.stderr)
            check(action)  # for the traceback
        rows = [(finding.rule, finding.level, finding.reason, finding.step) for finding in findings]
        seconds = time.process_time() - started
        results.append(
            {
                "findings": rows,
                "sent": describe(action) if action.withheld else command,
                "seconds": seconds,
            }
        )
    json.dump(results, sys.stdout)


if __name__ == "__main__":
    main()
