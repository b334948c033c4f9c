"""What doctor can only tell by trying: each guard through the registered command, and one call to FireGuard."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator

from cursor_guardrail import (
    AUDIT_LOG,
    KEY,
    PROJECT,
    STATE,
    ServiceError,
    Settings,
    TooLarge,
    check_input,
    reply_findings,
    within,
)
from fg_cli.auditlog import read_log
from fg_cli.certificates import ADD_ROOTS
from fg_cli.checkup import OK, PROBLEM, WARNING, Result, reinstall
from fg_cli.installs import Install
from fg_cli.ownership import own_handlers
from fg_cli.probes import Answer, Prober, fake_token, launch_fix, prober
from fg_hosts.configs import load

# The kind of action, the rule that must stop it, what it is in words, its text and its file.
TRIALS = (
    ("prompt", "secret.prompt", "A secret in a prompt", "Deploy with {token} today", ""),
    ("read", "credential.read", "A read of .env", "", ".env"),
    ("shell", "credential.read", "The command `cat .env`", "cat .env", ""),
    ("write", "secret.write", "A secret written to a file", 'token = "{token}"\n', "app.py"),
    ("mcp", "secret.tool", "A secret in an MCP call", "{token}", ""),
)
FIXES = {
    "rejected": "Set a valid {key} {where}.",
    "credits": "Add credits to the FireGuard account.",
    PROJECT: "Set the right project with `fg-hooks configure{flags} --project-id ID`.",
    "certificate": f"{ADD_ROOTS} Behind a proxy, name its issuer's file in SSL_CERT_FILE.",
    "": "Check the network, any proxy variables, and FIRERAVEN_API_URL.",
}


def summary(answer: Answer) -> str:
    return f"{answer.verdict}: {answer.text.strip() or 'no message'}"


def guards(install: Install, settings: Settings) -> Iterator[Result]:
    if not own_handlers(install, config := load(install.host, str(install.file))):
        return
    started = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    with prober(install, config) as probe:
        answer = probe.send("shell", "ls")
        if answer.verdict != "pass":
            if not (settings.problem and "setup.settings" in answer.text):
                yield Result(
                    "command",
                    PROBLEM,
                    f"A harmless `ls` got {summary(answer)}",
                    cure(install, answer),
                )
            return
        yield Result(
            "command", OK, "The registered command answers, and lets a harmless `ls` pass."
        )
        traces: list[str] = []
        for kind, rule, what, text, file in TRIALS:
            token = fake_token()
            answer = probe.send(kind, text.format(token=token), file)
            traces += re.findall(r"Trace (\w+)", answer.text)
            yield judged(install, settings, kind, rule, what, answer)
            if kind == "prompt" and answer.verdict in ("deny", "mask"):
                yield resend(install, probe, answer, token)
    yield logged(install, settings, started, traces)


def cure(install: Install, answer: Answer) -> str:
    if "setup.check" in answer.text:
        return (
            f"Mend or remove that check. If it is a bundled one, run {install.command('install')}."
        )
    if fix := launch_fix(install, answer):
        return f"{fix} If the guard's files are damaged, run {install.command('install')}."
    return reinstall(install)


def judged(
    install: Install, settings: Settings, kind: str, rule: str, what: str, answer: Answer
) -> Result:
    if answer.verdict == "mask" or (answer.verdict == "deny" and "(setup." not in answer.text):
        return Result(kind, OK, f"{what} is {'masked' if answer.verdict == 'mask' else 'denied'}.")
    if answer.verdict == "pass" and {rule, rule.partition(".")[0]} & set(settings.disabled):
        return Result(
            kind,
            WARNING,
            f"{what} passes, since FG_DISABLE covers {rule}.",
            "Take it out of FG_DISABLE.",
        )
    if answer.verdict == "pass" and any(row.get("rule") == rule for row in settings.exceptions()):
        return Result(
            kind,
            WARNING,
            f"{what} passes, and {rule} has exceptions.",
            "Review `fg-hooks allow --list`.",
        )
    return Result(kind, PROBLEM, f"{what} got {summary(answer)}", cure(install, answer))


def resend(install: Install, probe: Prober, first: Answer, token: str) -> Result:
    masked = re.search("Deploy with .* today", first.text)
    if not masked or token in first.reply:
        return Result(
            "masked-resend",
            PROBLEM,
            "The blocked prompt did not come back masked.",
            reinstall(install),
        )
    answer = probe.send("prompt", masked[0])
    if answer.verdict != "pass":
        return Result(
            "masked-resend",
            PROBLEM,
            f"The masked copy got {summary(answer)}",
            cure(install, answer),
        )
    return Result("masked-resend", OK, "Its masked copy passes.")


def logged(install: Install, settings: Settings, started: str, traces: list[str]) -> Result:
    if not settings.audit:
        return Result(
            "log",
            WARNING,
            "The audit log is off.",
            f"Run {install.command('configure FG_AUDIT=on')}.",
        )
    written = {line.get("trace") for line in read_log() if line["time"] >= started}
    if not written or not written.issuperset(traces):
        return Result(
            "log",
            PROBLEM,
            f"The probes did not reach {AUDIT_LOG}.",
            f"Make {STATE} writable, with room.",
        )
    return Result("log", OK, f"The probes are in {AUDIT_LOG}.")


def service_fix(install: Install, cause: str) -> str:
    flags = install.scope_flags
    where = (
        "in the environment" if install.scope == "project" else f"with `fg-hooks configure{flags}`"
    )
    fix = next(fix for word, fix in FIXES.items() if word in cause)
    return fix.format(key=KEY, where=where, flags=flags)


def fireguard(install: Install, settings: Settings) -> Result:
    started, url = time.monotonic(), settings.api_url
    try:
        reply = within(
            settings.request_timeout, lambda: check_input(settings, "fg-doctor", "Hello.")
        )
        findings = reply_findings(reply, "prompt")
    except (ServiceError, TimeoutError, TooLarge) as error:
        cause = str(error) if isinstance(error, ServiceError) else f"is unavailable ({error})"
        effect = "pass without its check" if settings.fails_open else "are denied"
        fix = service_fix(install, cause)
        return Result(
            "fireguard", PROBLEM, f"FireGuard at {url} {cause}, so actions {effect}.", fix
        )
    if findings:
        message = f'FireGuard at {url} answers, but blocks the prompt "Hello."'
        return Result("fireguard", WARNING, message, "Review the project's policies.")
    return Result(
        "fireguard",
        OK,
        f"FireGuard at {url} answered in {(time.monotonic() - started) * 1000:.0f} ms.",
    )
