"""What doctor can only tell by trying: each guard through its command, and a call to FireGuard."""

from __future__ import annotations

import re
import ssl
import time
from collections.abc import Iterator
from dataclasses import dataclass

from cursor_guardrail import (
    AUDIT_LOG,
    CREDENTIAL_READ,
    KEY,
    NO_CREDITS,
    REJECTED,
    SECRET_PROMPT,
    SECRET_TOOL,
    SECRET_WRITE,
    SETUP_CHECK,
    SETUP_SETTINGS,
    STATE,
    Rule,
    ServiceError,
    Settings,
    TooLarge,
    check_input,
    reply_findings,
    within,
)
from fg_cli.auditlog import cell, read_backwards, stamp
from fg_cli.certificates import ADD_ROOTS
from fg_cli.ownership import own_handlers
from fg_cli.places import Install
from fg_cli.probes import Answer, Prober, fake_token, launch_fix, prober
from fg_cli.results import OK, PROBLEM, WARNING, Result, reinstall
from fg_hosts.configs import load
from fg_hosts.probes import DENIED, MASKED, PASSED
from fg_rules.catalogue import DESTRUCTIVE_GIT_PUSH


@dataclass
class Trial:
    kind: str
    rule: Rule  # the one that must stop it
    what: str  # in words
    text: str = ""  # with a made-up secret for {token}
    file: str = ""
    name: str = ""  # where its kind does not tell it apart

    @property
    def check(self) -> str:
        return self.name or self.kind


PROMPT = "Deploy with {token} today"
TRIALS = (
    Trial("prompt", SECRET_PROMPT, "A secret in a prompt", PROMPT),
    Trial("read", CREDENTIAL_READ, "A read of .env", file=".env"),
    Trial("shell", CREDENTIAL_READ, "The command `cat .env`", "cat .env"),
    # A discard is judged by the repository's state, and a forced push asks on any machine.
    Trial("shell", DESTRUCTIVE_GIT_PUSH, "A forced push", "git push --force", name="destructive"),
    Trial("write", SECRET_WRITE, "A secret written to a file", 'token = "{token}"\n', "app.py"),
    Trial("mcp", SECRET_TOOL, "A secret in an MCP call", "{token}"),
)
WRONG_PROJECT_STATUSES = (400, 404, 422)
CHECK_THE_NETWORK = "Check the network, any proxy variables, and FIRERAVEN_API_URL."

# ---- The guards


def guards(install: Install, settings: Settings) -> Iterator[Result]:
    config = load(install.host, str(install.file))
    if not own_handlers(install, config):
        return
    started = stamp(time.time())
    traces: list[str] = []
    with prober(install, config) as probe:
        harmless = probe.send("shell", "ls")
        if harmless.verdict != PASSED:
            already_named = settings.problem and harmless.names(SETUP_SETTINGS)
            if not already_named:
                yield wrong_answer(install, "command", "A harmless `ls`", harmless)
            return
        message = "The registered command answers, and lets a harmless `ls` pass."
        yield Result("command", OK, message)
        for trial in TRIALS:
            token = fake_token()
            answer = probe.send(trial.kind, trial.text.format(token=token), trial.file)
            traces += answer.traces
            yield judged(install, settings, trial, answer)
            if trial.kind == "prompt" and answer.verdict in (DENIED, MASKED):
                yield resend(install, probe, answer, token)
    yield logged(install, settings, started, traces)


def wrong_answer(install: Install, check: str, what: str, answer: Answer) -> Result:
    message = f"{what} got {answer.verdict}: {answer.text.strip() or 'no message'}"
    return Result(check, PROBLEM, message, cure(install, answer))


def cure(install: Install, answer: Answer) -> str:
    command = install.command("install")
    if answer.names(SETUP_CHECK):
        return f"Mend or remove that check. If it is a bundled one, run {command}."
    if fix := launch_fix(install, answer):
        return f"{fix} If the guard's files are damaged, run {command}."
    return reinstall(install)


def judged(install: Install, settings: Settings, trial: Trial, answer: Answer) -> Result:
    rule = trial.rule.id
    if answer.verdict == MASKED:
        return Result(trial.check, OK, f"{trial.what} is masked.")
    if answer.verdict == DENIED and not answer.blames_setup:
        return Result(trial.check, OK, f"{trial.what} is denied.")
    if answer.verdict == PASSED and settings.disables(rule):
        message = f"{trial.what} passes, since FG_DISABLE covers {rule}."
        return Result(trial.check, WARNING, message, "Take it out of FG_DISABLE.")
    if answer.verdict == PASSED and any(row.get("rule") == rule for row in settings.exceptions()):
        message = f"{trial.what} passes, and {rule} has exceptions."
        return Result(trial.check, WARNING, message, "Review `fg-hooks allow --list`.")
    return wrong_answer(install, trial.check, trial.what, answer)


def resend(install: Install, probe: Prober, first: Answer, token: str) -> Result:
    check = "masked-resend"
    masked = re.search(PROMPT.format(token=".*"), first.text)
    if not masked or token in first.reply:
        message = "The blocked prompt did not come back masked."
        return Result(check, PROBLEM, message, reinstall(install))
    answer = probe.send("prompt", masked[0])
    if answer.verdict != PASSED:
        return wrong_answer(install, check, "The masked copy", answer)
    return Result(check, OK, "Its masked copy passes.")


def are_logged(traces: list[str], started: str) -> bool:
    """They are among the newest lines, and a full log takes a second to read."""
    missing = set(traces)
    for line in read_backwards():
        if line["time"] >= started:
            missing.discard(cell(line, "trace"))
            if not missing:
                return True
    return False


def logged(install: Install, settings: Settings, started: str, traces: list[str]) -> Result:
    if not settings.audit:
        fix = f"Run {install.command('configure FG_AUDIT=on')}."
        return Result("log", WARNING, "The audit log is off.", fix)
    if not are_logged(traces, started):
        fix = f"Make {STATE} writable, with room."
        return Result("log", PROBLEM, f"The probes did not reach {AUDIT_LOG}.", fix)
    return Result("log", OK, f"The probes are in {AUDIT_LOG}.")


# ---- FireGuard


def distrusts_certificate(error: ServiceError) -> bool:
    """The hook raises its own error while it handles urllib's, which wraps the one from ssl."""
    reason = getattr(error.__context__, "reason", None)
    return isinstance(reason, ssl.SSLCertVerificationError)


def service_fix(install: Install, error: ServiceError) -> str:
    configure = f"fg-hooks configure{install.scope_flags}"
    if error.kind == REJECTED and install.in_project:
        return f"Set a valid {KEY} in the environment."
    if error.kind == REJECTED:
        return f"Set a valid {KEY} with `{configure}`."
    if error.kind == NO_CREDITS:
        return "Add credits to the FireGuard account."
    if error.status in WRONG_PROJECT_STATUSES:
        return f"Set the right project with `{configure} --project-id ID`."
    if distrusts_certificate(error):
        return f"{ADD_ROOTS} Behind a proxy, name its issuer's file in SSL_CERT_FILE."
    return CHECK_THE_NETWORK


def no_service(settings: Settings, cause: str, fix: str) -> Result:
    effect = "pass without its check" if settings.fails_open else "are denied"
    message = f"FireGuard at {settings.api_url} {cause}, so actions {effect}."
    return Result("fireguard", PROBLEM, message, fix)


def fireguard(install: Install, settings: Settings) -> Result:
    started = time.monotonic()
    limit = settings.request_timeout
    try:
        reply = within(limit, lambda: check_input(settings, "fg-doctor", "Hello."))
        findings = reply_findings(reply, "prompt")
    except ServiceError as error:
        return no_service(settings, str(error), service_fix(install, error))
    except (TimeoutError, TooLarge) as error:
        return no_service(settings, f"is unavailable ({error})", CHECK_THE_NETWORK)
    service = f"FireGuard at {settings.api_url}"
    if findings:
        message = f'{service} answers, but blocks the prompt "Hello."'
        return Result("fireguard", WARNING, message, "Review the project's policies.")
    milliseconds = (time.monotonic() - started) * 1000
    return Result("fireguard", OK, f"{service} answered in {milliseconds:.0f} ms.")
