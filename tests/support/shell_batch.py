"""Judge many commands in one process that lives in a throw-away HOME.

The commands are data, and are never run.
"""

import gc
import json
import sys
import time
from pathlib import Path


def judge(home, commands, env=None, **place):
    """A result for each command.

    It has its `findings` as (rule, level, reason, step), their `commands`, the text that FireGuard
    would be `sent`, the `effects` that checks see as "VERB PATH", and the CPU `seconds`.
    `place` gives the action's fields, and perhaps `settings`.
    """
    workspace = str(home.workspace)
    job = {"commands": commands, "cwd": workspace, "roots": [workspace], **place}
    result = home.run([sys.executable, __file__], json.dumps(job), cwd="/", env=env, timeout=600)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def stopping(result):
    """The findings that stop a command. One that only announces a snapshot does not."""
    return [(rule, level, *rest) for rule, level, *rest in result["findings"] if level != "save"]


def rules(home, commands, **options):
    """The ids of the rules that stop each command, by command."""
    results = judge(home, commands, **options)
    return {
        command: sorted({rule for rule, *_ in stopping(result)})
        for command, result in zip(commands, results)
    }


def broken(home, command, **options):
    """The same, for one command."""
    return rules(home, [command], **options)[command]


def result_of(action):
    from cursor_guardrail import SETUP_CHECK, describe, examine
    from fg_checks.shell import check, read_action

    started = time.process_time()
    examined, findings = examine(action)
    seconds = time.process_time() - started
    if any(finding.rule == SETUP_CHECK.id for finding in findings):
        print(repr(action.text[:500]), file=sys.stderr)
        check(read_action(action))  # for the traceback
    return {
        "findings": [(found.rule, found.level, found.reason, found.step) for found in findings],
        "commands": [" ".join(found.command.words) for found in findings if found.command],
        "sent": describe(examined) if examined.withheld else action.text,
        "effects": [f"{effect.verb} {effect.path}" for effect in examined.effects],
        "seconds": seconds,
    }


def main():
    sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "hooks"))
    from cursor_guardrail import Action, Settings

    job = json.load(sys.stdin)
    settings = Settings("", FG_BACKEND="local", **job.pop("settings", {}))
    commands = job.pop("commands")
    results = []
    gc.disable()  # as the hook does
    for command in commands:
        gc.collect(0)
        action = Action("shell", settings, command, **job)
        results.append(result_of(action))
    json.dump(results, sys.stdout)


if __name__ == "__main__":
    main()
