"""What the ingress does to one request: mask it, and judge its newest turn."""

from __future__ import annotations

from cursor_guardrail import Action, BadInput, Verdict, digest
from fg_proxy import wire
from fg_proxy.gate import judge
from fg_proxy.masking import MessageMasker
from fg_proxy.model_apis import CHAT, MESSAGES, Api, history, newest_turn
from fg_proxy.model_fields import request_slots, text_of


def inspect_request(action: Action, api: Api, data: bytes) -> tuple[Verdict, bytes]:
    """The verdict on a request, and the body to send on. Raises BadInput or TooLarge if it cannot be inspected."""
    try:
        text = data.decode("utf-8")
    except UnicodeDecodeError:
        raise BadInput("its body is not UTF-8 text") from None
    body = wire.parse(text)
    if not isinstance(body, dict) or (
        api in (CHAT, MESSAGES) and not isinstance(body.get("messages"), list)
    ):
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
    action.chat = "ingress-" + digest(
        text_of(items[0][1]) if items else ""
    )  # A conversation resends its opening.
    return judge(action), data
