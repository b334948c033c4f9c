"""Read OTLP/JSON requests with the official opentelemetry-proto, and print what it understood.

It runs on the peers' Python. Standard input is a JSON list of requests.
"""

import base64
import json
import sys

from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest


def with_base64_ids(fields):
    """OTLP writes ids in hex. Protobuf would take that for base64, and get other bytes."""
    for key in {"traceId", "spanId"} & set(fields):
        fields[key] = base64.b64encode(bytes.fromhex(fields[key])).decode()
    assert not any("_" in key for key in fields), "OTLP takes only lowerCamelCase"
    assert isinstance(fields.get("severityNumber", 0), int), "OTLP takes no enum's name"
    return fields


def value_of(value):
    kind = value.WhichOneof("value")
    if kind == "array_value":
        return list(map(value_of, value.array_value.values))
    return getattr(value, kind)


def attributes_of(holder):
    return {pair.key: value_of(pair.value) for pair in holder.attributes}


def records_of(request):
    # ParseDict refuses a field that the protocol lacks.
    wire = ParseDict(request, ExportLogsServiceRequest()).SerializeToString()
    [logs] = ExportLogsServiceRequest.FromString(wire).resource_logs
    for record in logs.scope_logs[0].log_records:
        yield {
            "resource": attributes_of(logs.resource),
            "attributes": attributes_of(record),
            "time": record.time_unix_nano,
            "severity": record.severity_number,
            "event": record.event_name,
            "body": value_of(record.body),
            "trace": record.trace_id.hex(),
            "span": record.span_id.hex(),
        }


requests = json.load(sys.stdin, object_hook=with_base64_ids)
json.dump([record for request in requests for record in records_of(request)], sys.stdout)
