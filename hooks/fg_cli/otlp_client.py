"""Talk to a collector by the rules of OTLP/HTTP, with the settings of the standard variables."""

from __future__ import annotations

import json
import os
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from cursor_guardrail import (
    Response,
    ServiceError,
    as_dict,
    fetch,
    printable,
    retry_delay,
    safe_url,
    within,
)
from fg_cli.errors import Problem, UsageError

HEADER_VARIABLES = ("OTEL_EXPORTER_OTLP_LOGS_HEADERS", "OTEL_EXPORTER_OTLP_HEADERS")
HEADER_NAME = r"[\w!#$%&'*+.^`|~-]+"
LOGS_PATH = "/v1/logs"
REQUEST_SECONDS = 30
RETRYABLE = (429, 502, 503, 504)
BAD_DATA, TOO_LARGE = 400, 413
CHECK_HEADERS = "Check OTEL_EXPORTER_OTLP_HEADERS."
ADVICE = {
    401: CHECK_HEADERS,
    403: CHECK_HEADERS,
    404: f"The address of a collector's logs usually ends in {LOGS_PATH}.",
    415: "It must take OTLP/HTTP as JSON.",
}


class Busy(Exception):
    """The same request may be sent again, after at least so many seconds."""

    def __init__(self, message: str, seconds: float = 0) -> None:
        super().__init__(message)
        self.seconds = seconds


@dataclass
class Answer:
    """The collector's last word on a request, which must not be sent again."""

    rejected: int = 0
    message: str = ""
    is_too_large: bool = False


def pairs_in(variable: str) -> dict[str, str]:
    """A list such as `a=1,b=two%20words`. An error never quotes it, as it may hold a key."""
    pairs = {}
    for number, entry in enumerate(os.environ.get(variable, "").split(","), 1):
        if not entry.strip():
            continue
        name, equals, value = (unquote(part.strip()) for part in entry.partition("="))
        if not (equals and re.fullmatch(HEADER_NAME, name, re.ASCII) and value.isprintable()):
            raise UsageError(
                f"Entry {number} of {variable} is not NAME=VALUE. "
                "Separate entries with commas, and write a comma in a value as %2C."
            )
        pairs[name] = value
    return pairs


def standard_headers() -> dict[str, str]:
    for variable in HEADER_VARIABLES:
        if headers := pairs_in(variable):
            if not "".join(headers.values()).isascii():
                raise UsageError(f"A value in {variable} is not ASCII, as a header must be.")
            return headers
    return {}


def logs_url(text: str) -> str:
    """One spelling for each address, since each has a place of its own."""
    scheme, _, rest = text.strip().partition("://")
    try:
        url = urlsplit(f"{scheme}://{rest}")
        is_valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        is_valid = False
    if not (is_valid and safe_url(f"https://{rest}")):
        raise UsageError(
            "--otlp takes an address such as https://otel.example.com:4318, with no user, "
            "password or query. A key goes in OTEL_EXPORTER_OTLP_HEADERS."
        )
    return f"{url.scheme}://{url.netloc.lower()}{url.path.rstrip('/') or LOGS_PATH}"


def json_object(text: str) -> dict[str, Any]:
    try:
        return as_dict(json.loads(text))
    except (ValueError, RecursionError):
        return {}


def wait_asked(response: Response) -> float:
    try:
        return retry_delay(response.retry_after) if response.retry_after else 0
    except (ValueError, OverflowError):  # a date that no calendar has
        return 0


class Collector:
    def __init__(self, address: str, allow_http: bool) -> None:
        self.url = logs_url(address)
        self.name = urlsplit(self.url).netloc  # Some services put a key in the path.
        self.headers = standard_headers()
        if self.headers and not (safe_url(self.url) or allow_http):
            raise UsageError(
                f"The headers would travel to {self.name} unencrypted. "
                "Use https, or add --allow-http. Nothing was sent."
            )

    def post(self, request: dict[str, Any], count: int) -> Answer:
        """Send `count` records. Raises Busy if that may be retried, and Problem if not."""
        try:
            response = within(
                REQUEST_SECONDS, lambda: fetch(self.url, request, self.headers, REQUEST_SECONDS)
            )
        except TimeoutError:
            raise Busy(f"{self.name} gave no answer in {REQUEST_SECONDS} s.") from None
        except ServiceError as error:
            raise Busy(f"{self.name} {error}.") from None
        if response.status in RETRYABLE:
            raise Busy(f"{self.name} answered {response.status}.", wait_asked(response))
        return self.answer_in(response, count)

    def answer_in(self, response: Response, count: int) -> Answer:
        status, body = response.status, json_object(response.text)
        if 200 <= status < 300:
            if response.text.lstrip().startswith("<"):  # as a network's login page answers
                raise Problem(f"{self.name} answered with a web page, not as a collector does.")
            partial = as_dict(body.get("partialSuccess"))
            rejected = re.fullmatch(r"[0-9]{1,19}", str(partial.get("rejectedLogRecords")))
            number = min(int(rejected[0]), count) if rejected else 0
            return Answer(number, self.quoted(partial.get("errorMessage")))
        message = self.quoted(body.get("message"))
        if status == TOO_LARGE:
            return Answer(count, message or "It is too large.", is_too_large=True)
        # A 400 with no Status in it is not about the data, as when http is spoken to an https port.
        if status == BAD_DATA and ("message" in body or "code" in body):
            return Answer(count, message)
        advice = ADVICE.get(status, "")
        if 300 <= status < 400:
            advice = "fg follows no redirect: give the final address."
        raise Problem(" ".join(filter(None, [f"{self.name} answered {status}.", message, advice])))

    def quoted(self, message: object) -> str:
        """The collector's words, without any header's value that they repeat."""
        if not (message and isinstance(message, str)):
            return ""
        words = {word for value in self.headers.values() for word in value.split()}
        spellings = words | {quote(word, safe="") for word in words}
        for spelling in sorted(spellings, key=len, reverse=True):
            message = message.replace(spelling, "***")
        return 'It says: "' + printable(message, 300).replace("\n", " ") + '".'
