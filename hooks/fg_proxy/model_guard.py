"""What the ingress makes of one request: its masked body, and its newest turn as an action."""

from __future__ import annotations

from dataclasses import dataclass

from cursor_guardrail import SECRET_PROMPT, Action, BadInput, digest
from fg_proxy import wire
from fg_proxy.masking import MessageMasker
from fg_proxy.model_apis import TOOL, Api, Said, history, newest_turn
from fg_proxy.model_fields import request_slots, text_of
from fg_proxy.wire import Json


@dataclass(frozen=True)
class Inspected:
    action: Action  # to be judged
    body: bytes  # to be sent on


def inspect_request(call: Action, api: Api, data: bytes) -> Inspected:
    """Raises BadInput or TooLarge if the request cannot be inspected."""
    try:
        text = data.decode("utf-8")
    except UnicodeDecodeError:
        raise BadInput("its body is not UTF-8 text") from None
    body = parse_body(api, text)
    masker = MessageMasker(call, SECRET_PROMPT)
    masker.mask_slots(request_slots(body))
    if masker.found:
        data = wire.rewrite(text, body).encode()
    action = read_turn(masker.action, history(api, body))
    return Inspected(action.but(masked_findings=masker.findings(masker.found)), data)


def parse_body(api: Api, text: str) -> Json:
    body = wire.parse(text)
    if isinstance(body, dict):
        has_history = isinstance(body.get(api.history), list)
        if has_history or not api.needs_history:
            return body
    raise BadInput(f"its body is not a JSON object with `{api.history}`")


def read_turn(call: Action, conversation: list[Said]) -> Action:
    turn = newest_turn(conversation)
    if any(said.speaker == TOOL for said in turn):
        # Nobody typed this turn, and nobody can reword it, so it is judged as a tool's use.
        call = call.but(kind="tool", tool="result")
    return call.but(text=text_of([said.item for said in turn]), chat=chat_of(conversation))


def chat_of(conversation: list[Said]) -> str:
    """A conversation resends its opening, so that names it."""
    opening = text_of(conversation[0].item) if conversation else ""
    return "ingress-" + digest(opening)
