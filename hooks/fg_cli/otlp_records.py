"""Audit lines as OpenTelemetry log records, in OTLP's JSON encoding."""

from __future__ import annotations

import hashlib
import math
import platform
import time
from typing import Any

from fg_cli.auditlog import Line, cell, items, moment_of, project_name, short_path, tool_of
from fg_cli.identity import machine_name, user_name
from fg_cli.log_concerns import concerns_of

Message = dict[str, Any]

SERVICE = "fg-hooks"
EMPTY: tuple[object, ...] = ("", [])
SEVERITIES = {"INFO": 9, "WARN": 13, "ERROR": 17}
TEXT_FIELDS = (
    *("host", "event", "kind", "tool", "decision", "rule", "path", "trace", "fireguard"),
    *("workspace", "chat"),
)


def any_value(value: str | float | list[str]) -> Message:
    if isinstance(value, str):
        return {"stringValue": value}
    if isinstance(value, list):
        return {"arrayValue": {"values": list(map(any_value, value))}}
    return {"doubleValue": value}


def attributes(values: dict[str, Any]) -> list[Message]:
    return [
        {"key": key, "value": any_value(value)}
        for key, value in values.items()
        if value not in EMPTY
    ]


def resource(extra: dict[str, str]) -> Message:
    own = {
        "service.name": SERVICE,
        "user.name": user_name(),
        "host.name": machine_name(),
        "os.type": platform.system().lower(),
    }
    return {"attributes": attributes({**own, **extra})}


def stable_id(*parts: str) -> str:
    """16 bytes in hex, which is how OTLP's JSON writes an id. Protobuf's own JSON has base64."""
    return hashlib.sha256("\0".join(parts).encode("utf-8", "replace")).hexdigest()[:32]


def record(event: str, nanoseconds: int, severity: str, body: str, values: Message) -> Message:
    return {
        "timeUnixNano": str(nanoseconds),
        "observedTimeUnixNano": str(time.time_ns()),
        "severityNumber": SEVERITIES[severity],
        "severityText": severity,
        "eventName": event,
        "body": any_value(body),
        "attributes": attributes(values),
    }


def severity_of(line: Line, concerns: list[str]) -> str:
    if concerns:
        return "ERROR"
    return "INFO" if line["decision"] in ("allow", "save") else "WARN"


def decision_record(line: Line, uid: str) -> Message:
    concerns = concerns_of(line)
    values: Message = {
        "log.record.uid": uid,
        **{f"fg.{key}": cell(line, key) for key in TEXT_FIELDS},
        "fg.project": project_name(cell(line, "workspace")),
        "fg.rules": items(line, "rules"),
        "fg.secrets": items(line, "secrets"),
        "fg.concerns": concerns,
    }
    if isinstance(duration := line.get("duration_ms"), float) and math.isfinite(duration):
        values["fg.duration_ms"] = duration
    words = [cell(line, "decision"), tool_of(line), cell(line, "rule"), short_path(line)]
    nanoseconds = int(moment_of(line).timestamp()) * 10**9
    body = " ".join(filter(None, words))
    made = record("fg.decision", nanoseconds, severity_of(line, concerns), body, values)
    if chat := cell(line, "chat"):
        made.update(traceId=stable_id(chat), spanId=uid[:16])
    return made


def gap_record(message: str, uid: str) -> Message:
    values = {"log.record.uid": uid, "fg.concerns": ["gap"]}
    return record("fg.gap", time.time_ns(), "ERROR", message, values)


def request(source: Message, records: list[Message]) -> Message:
    scope_logs = {"scope": {"name": SERVICE}, "logRecords": records}
    return {"resourceLogs": [{"resource": source, "scopeLogs": [scope_logs]}]}
