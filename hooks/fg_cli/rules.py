"""What each bundled rule means, for `log` and `allow`. A name that ends in a dot stands for its whole group."""

RULES = {
    "credential.read": "A credential file would be read.",
    "credential.search": "A search would print lines from a credential file.",
    "credential.print": "A command would print a credential.",
    "credential.replace": "Credentials in an existing file would be deleted or overwritten.",
    "secret.prompt": "A prompt holds a secret.",
    "secret.tool": "A command, URL, subagent task or tool argument holds a secret.",
    "secret.write": "A new secret would be written to an ordinary file.",
    "secret.file": "An ordinary file that would be read holds a provider key or a private key.",
    "secret.output": "A tool's output holds a secret.",
    "personal.prompt": "A prompt holds personal data.",
    "guard.change": "The guard's files, state or registration would change, or hooks would be switched off.",
    "guard.command": "The agent would run one of the guard's own changing commands.",
    "guard.plugin": "A plugin would be added to a coding agent, where it could approve what the guard denies.",
    "guard.bypassed": "A call that was denied ran all the same.",
    "destructive.": "A command would destroy work or data.",
    "advisory.malware": "A package is recorded as malware.",
    "advisory.warning": "A package has a known vulnerability or pitfall.",
    "advisory.unavailable": "An advisory service gave no answer, so the install went ahead unchecked.",
    "advisory.private": "A package from a private registry was not looked up.",
    "limit.size": "The action is too large or too deeply nested to check.",
    "fireguard.violation": "FireGuard found a policy or security violation.",
    "fireguard.personal-data": "FireGuard found personal data.",
    "fireguard.unavailable": "FireGuard gave no verdict, so the fail mode decided.",
    "ingress.": "The ingress refused a request: from a web page, without its token, or one that it cannot inspect.",
    "setup.": "The guard could not do its job: a setting, the event or a check is at fault. Run `fg-hooks doctor`.",
}
GROUPS = {rule.partition(".")[0] for rule in RULES}


def meaning(rule: str) -> str:
    """A bundled rule's meaning, or nothing for any other name."""
    return RULES.get(rule) or RULES.get(rule.partition(".")[0] + ".", "")
