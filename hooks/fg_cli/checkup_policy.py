"""Doctor's look at the policies that hold in this folder."""

from __future__ import annotations

import os
from collections.abc import Iterator

from cursor_guardrail import PROJECT_POLICY, Settings, resolve
from fg_cli.policies import (
    IN_FORCE,
    LOCKED,
    WHY_IDLE,
    allow_state,
    files_here,
    root_here,
)
from fg_cli.results import MEND_THE_FILE, OK, PROBLEM, WARNING, Result
from fg_cli.wording import counted
from fg_rules.policy import BadPolicy, Policy

TRUST_IT = "See what it would loosen with `fg-hooks trust --dry-run`. Then run `fg-hooks trust`."


def policies(all_settings: list[Settings]) -> list[Result]:
    """Installs share most policies, so each result is given once."""
    results = []
    for settings in all_settings:
        for result in of_install(settings):
            if result not in results:
                results.append(result)
    return results


def of_install(settings: Settings) -> Iterator[Result]:
    files = files_here(settings)
    for path, scope in files.items():
        try:
            yield from of_policy(Policy(path, scope), settings)
        except BadPolicy as fault:
            yield Result("policy", PROBLEM, f"{fault} It blocks every action.", MEND_THE_FILE)
    stray = resolve(PROJECT_POLICY, os.getcwd())
    if os.path.lexists(stray) and stray not in files:
        message = f"{stray} is not at the repository's root, so it may not be read."
        yield Result("policy", WARNING, message, f"Move it to {root_here()}.")


def of_policy(policy: Policy, settings: Settings) -> Iterator[Result]:
    roots = [root_here()]
    present = [named.path for named in policy.ignore_lists(roots)]
    for path in policy.ignore_paths(roots):
        if policy.top and path not in present:
            message = f"{policy.path} names the ignore file {path}, which is not there."
            yield Result("policy", WARNING, message, "Make that file, or take its name out.")
    state = allow_state(policy, settings)
    if state == IN_FORCE or not policy.allow_rules:
        rules = counted(len(policy.rules), "rule")
        yield Result("policy", OK, f"{policy.path} is in force, with {rules}.")
        return
    message = f"The allow rules of {policy.path} do nothing: {WHY_IDLE[state]}."
    fix = "Ask the administrator." if state == LOCKED else TRUST_IT
    yield Result("policy", WARNING, message, fix)
