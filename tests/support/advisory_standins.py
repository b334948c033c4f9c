"""Loopback stand-ins for OSV and Wellworn, with a few records in the shapes that they publish."""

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


def matches(affected, query):
    """Ranges are not evaluated: a version matches if it is listed, or if none is."""
    if affected["package"] != query["package"]:
        return False
    if "version" not in query or not affected["versions"]:
        return True
    return query["version"] in affected["versions"]


def spelled(query):
    package = query["package"]
    return f"{package['ecosystem']} {package['name']} {query.get('version', '')}".strip()


class Advisories(Server):
    """Both services on one port. Add to `records` and `traps`, or set `fault` to answer instead."""

    def __init__(self):
        super().__init__()
        self.records = list(RECORDS)
        self.fault = None
        self.traps = {"demo-lib": ["major >=2.0.0: Timers leak after close()"], "quiet-lib": []}
        self.settings = {
            "FG_ADVISORIES": "osv,wellworn",
            "FG_OSV_URL": self.url,
            "FG_WELLWORN_URL": self.url,
        }

    def answer(self, request):
        if self.fault:
            return self.fault(request)
        return self.serve(request)

    def serve(self, request):
        if (request.method, request.path) == ("POST", "/v1/query"):
            return self.serve_osv(request.body)
        if (request.method, request.path) == ("GET", "/api/traps"):
            return self.serve_wellworn(request.query["library"].lower())
        return 404, {}

    def serve_osv(self, query):
        found = []
        for item in self.records:
            if any(matches(affected, query) for affected in item["affected"]):
                found.append(item)
        if not found:
            return 200, {}
        return 200, {"vulns": found}

    def serve_wellworn(self, name):
        if name not in self.traps:
            return 204, b""
        traps = self.traps[name]
        if not traps:
            return 200, f"TRAPS {name}: none verified for this range.".encode()
        lines = [f"TRAPS {name} ({len(traps)})"]
        lines += [f"  [0a1b2c3d] {trap}" for trap in traps]
        lines.append("pass id for the full fix")
        return 200, "\n".join(lines).encode()

    @property
    def asked(self):
        """What OSV was asked, sorted, as "ECOSYSTEM NAME [VERSION]"."""
        queries = [request.body for request in self.requests if request.path == "/v1/query"]
        return sorted(map(spelled, queries))

    @property
    def libraries(self):
        """What Wellworn was asked."""
        return [request.query for request in self.requests if request.path == "/api/traps"]
