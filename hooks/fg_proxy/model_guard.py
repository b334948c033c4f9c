"""What the ingress does to one exchange: mask and judge the request, and audit the reply."""

from __future__ import annotations

import time
import zlib

from cursor_guardrail import Action, BadInput, Verdict, check_output, digest
from fg_proxy import wire
from fg_proxy.gate import Gate, judge, record, say
from fg_proxy.masking import MessageMasker
from fg_proxy.model_apis import CHAT, MESSAGES, Api, history, newest_turn, request_slots, text_of
from fg_proxy.model_replies import reply_texts


def inspect_request(action: Action, api: Api, data: bytes) -> tuple[Verdict, bytes]:
    """The verdict on a request, and the body to send on. Raises BadInput or TooLarge if it cannot be inspected."""
    try:
        text = data.decode("utf-8")
    except UnicodeDecodeError:
        raise BadInput("its body is not UTF-8 text") from None
    body = wire.parse(text)
    if not isinstance(body, dict) or (api in (CHAT, MESSAGES) and not isinstance(body.get("messages"), list)):
        raise BadInput(f"its body is not a JSON object with `{api.history}`")
    masker = MessageMasker(action, "secret.prompt")
    masker.fill(request_slots(body))
    if masker.found:
        data = wire.rewrite(text, body).encode()
    items = history(api, body)
    turn = newest_turn(items)
    if any(who == "tool" for who, _ in turn):
        # Nobody typed this turn, and nobody can reword it, so it is judged as a tool's use and not as a prompt.
        action.kind, action.tool = "tool", "result"
    action.text, action.masked_findings = text_of([item for _, item in turn]), masker.findings()
    action.chat = "ingress-" + digest(text_of(items[0][1]) if items else "")  # A conversation resends its opening.
    return judge(action), data


def audit_reply(gate: Gate, api: Api, chat: str, data: bytes, compressed: bool) -> None:
    """Log the secrets in a reply that the client already has, and hand it to FireGuard's output check."""
    action, started = gate.action("output", api.name), time.monotonic()
    if compressed:
        data = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(data, wire.MAX_MESSAGE)
    masker = MessageMasker(action, "secret.output", personal=False)
    action.chat = chat
    action.text = "\n".join(map(masker.text, reply_texts(api, data.decode("utf-8-sig", "replace"))))
    if masker.found:
        verdict = record(action, "audit", masker.findings(), started)
        say(f"A model's reply held a secret ({', '.join(masker.labels)}). Trace {verdict.trace}.")
    if action.text and not (action.settings.local or action.settings.problem):
        check_output(action)
