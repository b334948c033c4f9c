"""An agent that was shown a masked file may write it back whole, and so destroy the real value. Stop that."""

from __future__ import annotations

import re

from cursor_guardrail import ASK, REPLACE, Action, Finding, find_secrets, forms, peek, printable, resolve

MASK_FORM = r"\[([A-Z_]{3,30})_\d{1,6}\]"


def check(action: Action) -> list[Finding]:
    findings = []
    for effect in action.effects:
        if effect.verb == REPLACE and effect.text and (labels := set(re.findall(MASK_FORM, effect.text))):
            path = resolve(effect.path, action.cwd)
            before = {secret.value for secret in find_secrets(peek(path), True) if secret.label in labels}
            if before - {secret.value for secret in find_secrets(effect.text, True)}:
                reason = f"This would overwrite a real value in {printable(path, 200)} with its mask."
                step = "Edit only the lines that must change."
                findings.append(Finding("credential.replace", reason, step, ASK, forms(path)[0]))
    return findings
