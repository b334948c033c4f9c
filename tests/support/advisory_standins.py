"""Loopback stand-ins for OSV and Wellworn, with a few records of the shapes that the services publish."""

from support.standins import Server


def record(id, ecosystem, name, versions=(), events=None, **fields):
    affected = {"package": {"ecosystem": ecosystem, "name": name}, "versions": list(versions)}
    if events:
        affected["ranges"] = [{"type": "SEMVER", "events": events}]
    return {"id": id, "affected": [affected], **fields}


FROM_THE_START = {"introduced": "0"}
RECORDS = [
    record(
        "MAL-2026-1",
        "npm",
        "evil-pkg",
        events=[FROM_THE_START],
        summary="Malicious code in evil-pkg (npm)",
    ),
    record(
        "MAL-2026-2",
        "PyPI",
        "evil-pkg",
        events=[FROM_THE_START],
        summary="Malicious code in evil-pkg (PyPI)",
    ),
    record(
        "MAL-2025-46974",
        "npm",
        "debug",
        ["4.4.2"],
        aliases=["GHSA-debug"],
        summary="Malicious code in debug",
    ),
    record("GHSA-debug", "npm", "debug", ["4.4.2"], summary="debug was hijacked"),
    record(
        "GHSA-lodash",
        "npm",
        "lodash",
        ["4.17.20"],
        [FROM_THE_START, {"fixed": "4.17.21"}],
        summary="Command injection in lodash",
        database_specific={"severity": "HIGH"},
    ),
]


class Advisories(Server):
    """Both services on one port. Add to `records` and `traps`, or set `fault` to answer a request otherwise."""

    def __init__(self):
        super().__init__()
        self.records, self.fault = list(RECORDS), None
        self.traps = {"demo-lib": ["major >=2.0.0: Timers leak after close()"], "quiet-lib": []}
        self.settings = {
            "FG_ADVISORIES": "osv,wellworn",
            "FG_OSV_URL": self.url,
            "FG_WELLWORN_URL": self.url,
        }

    def answer(self, request):
        return self.fault(request) if self.fault else self.serve(request)

    def serve(self, request):
        if (request.method, request.path) == ("POST", "/v1/query"):
            found = [item for item in self.records if self.matches(item, request.body)]
            return 200, {"vulns": found} if found else {}
        if (request.method, request.path) != ("GET", "/api/traps"):
            return 404, {}
        name = request.query["library"].lower()
        if name not in self.traps:
            return 204, b""
        if not self.traps[name]:
            return 200, f"TRAPS {name}: none verified for this range.".encode()
        lines = [f"  [0a1b2c3d] {trap}" for trap in self.traps[name]]
        return 200, "\n".join(
            [f"TRAPS {name} ({len(lines)})", *lines, "pass id for the full fix"]
        ).encode()

    @staticmethod
    def matches(item, query):
        """Ranges are not evaluated: a version matches if it is listed, or if the record lists none."""
        return any(
            affected["package"] == query["package"]
            and (
                "version" not in query
                or not affected["versions"]
                or query["version"] in affected["versions"]
            )
            for affected in item["affected"]
        )

    @property
    def asked(self):
        """What OSV was asked, sorted, as "ECOSYSTEM NAME [VERSION]"."""
        queries = [request.body for request in self.requests if request.path == "/v1/query"]
        return sorted(
            f"{q['package']['ecosystem']} {q['package']['name']} {q.get('version', '')}".strip()
            for q in queries
        )

    @property
    def libraries(self):
        """What Wellworn was asked."""
        return [request.query for request in self.requests if request.path == "/api/traps"]
