"""Every bundled rule, with its meaning, level and next step.

Denials are made from these rows, and `allow`, `log` and the test of the docs read them. The rules
that a lone copy of the hook applies are written in the hook.
"""

from __future__ import annotations

from cursor_guardrail import ASK, AUDIT, HOOK_RULES, SAVE, WARN, Rule

CREDENTIAL_SEARCH = Rule(
    "credential.search",
    "A search would print lines from a credential file.",
    step="Search a narrower folder or file type, or list only the names of the files that match.",
)
CREDENTIAL_PRINT = Rule(
    "credential.print",
    "A command would print a credential.",
    step='Pass it straight to the program that needs it, or test it with `[ -n "$NAME" ]`.',
)
CREDENTIAL_COMMIT = Rule(
    "credential.commit", "A credential file would be staged, committed or pushed.", level=ASK
)
SECRET_COMMIT = Rule(
    "secret.commit", "A secret that is new to the history would be staged or committed.", level=ASK
)
SECRET_PUSH = Rule("secret.push", "A secret that the remote lacks would be pushed.", level=ASK)
LIMIT_MASKED_EDIT = Rule(
    "limit.masked-edit",
    "An edit quotes a mask, so it cannot match the file.",
    step="Quote only text that stands before or after the mask. To replace or remove the value "
    "itself, match its line by name, as in `sed -i 's/^NAME=.*/NAME=new/' FILE`.",
)
GUARD_COMMAND = Rule(
    "guard.command",
    "The agent would run one of the guard's own changing commands.",
    step="Only the user may run it, in their own terminal.",
)
GUARD_PLUGIN = Rule(
    "guard.plugin",
    "A plugin would be added to a coding agent, where it could approve what the guard denies.",
    level=ASK,
    step="Ask the user to review the plugin and add it themselves.",
)

# ---- Destructive commands

DESTRUCTIVE_GIT_RESET = Rule(
    "destructive.git-reset",
    "A reset would destroy uncommitted changes, or commits that no other ref holds.",
    level=ASK,
    step="Run `git stash -u` first, and keep any commits with `git branch NAME`.",
)
DESTRUCTIVE_GIT_CLEAN = Rule(
    "destructive.git-clean",
    "`git clean` would delete untracked work.",
    level=ASK,
    step="Run `git stash -u` first, or limit it to the paths that you made.",
)
DESTRUCTIVE_GIT_DISCARD = Rule(
    "destructive.git-discard",
    "A checkout, a restore or a forced removal would discard uncommitted changes.",
    level=ASK,
    step="Run `git stash -u` there first, which can be undone.",
)
DESTRUCTIVE_GIT_PUSH = Rule(
    "destructive.git-push",
    "A forced push would overwrite commits on a remote.",
    level=ASK,
    step="Use `git push --force-with-lease`, or push to a new branch.",
)
DESTRUCTIVE_GIT_BRANCH = Rule(
    "destructive.git-branch",
    "A remote branch would be deleted, or the only ref that holds some commits.",
    level=ASK,
    step="Merge or push them first, or keep them with `git tag archive/NAME NAME`.",
)
DESTRUCTIVE_GIT_STASH = Rule(
    "destructive.git-stash",
    "Stashed changes would be dropped.",
    level=ASK,
    step="Use `git stash pop` or `git stash branch NAME`.",
)
DESTRUCTIVE_GIT_HISTORY = Rule(
    "destructive.git-history",
    "Commits would be rewritten or pruned past recovery.",
    level=ASK,
    step="Do it in a fresh clone, or run a plain `git gc`.",
)
DESTRUCTIVE_DISK = Rule(
    "destructive.disk",
    "A disk or a volume would be formatted or overwritten.",
    level=ASK,
    step="Write to an image file, or leave it to the user.",
)
DESTRUCTIVE_DATABASE = Rule(
    "destructive.database",
    "A database, a table or all of its rows would be deleted.",
    level=ASK,
    step="Take a dump and ask the user, or delete only the rows that a WHERE clause picks.",
)
DESTRUCTIVE_CLOUD = Rule(
    "destructive.cloud",
    "Cloud resources would be deleted.",
    level=ASK,
    step="Show the user what would go, and let them decide.",
)
DESTRUCTIVE_HOSTED = Rule(
    "destructive.hosted",
    "A release, a package or other data that a service keeps would be deleted or overwritten.",
    level=ASK,
    step="Publish a new version or deprecate the old one, or show the user what is to go.",
)
DESTRUCTIVE_MIRROR = Rule(
    "destructive.mirror",
    "A sync would delete the files that only its target has.",
    level=ASK,
    step="Copy without deleting, or show the user a dry run.",
)
DESTRUCTIVE_CLUSTER = Rule(
    "destructive.cluster",
    "A cluster's workloads or stored data would be deleted.",
    level=ASK,
    step="Show the user what would go, and let them decide.",
)
DESTRUCTIVE_SYSTEM = Rule(
    "destructive.system",
    "This machine's permissions, accounts or scheduled jobs would be lost.",
    level=ASK,
    step="Change only the files or entries that need it.",
)
DESTRUCTIVE_DELETE = Rule(
    "destructive.delete",
    "Older unsaved work would be deleted, or a folder that must stay, whatever is in it.",
    level=ASK,
    step="Delete only what you made, inside the workspace or a temp folder, or move it aside.",
)
DESTRUCTIVE_OVERWRITE = Rule(
    "destructive.overwrite",
    "Older unsaved work would be overwritten, by a copied folder or outside the workspace.",
    level=ASK,
    step="Move it aside first, with `mv NAME NAME.old`, or add to it with `>>`.",
)
DESTRUCTIVE_DOWNLOAD = Rule(
    "destructive.download",
    "A download would be run unread.",
    level=ASK,
    step="Save it to a file, read it, and then run that file.",
)

WORK_SAVED = Rule("work.saved", "Unsaved work was kept in a snapshot, for `undo`.", level=SAVE)
WORK_UNSAVED = Rule(
    "work.unsaved", "A deletion was allowed, and no snapshot of it could be taken.", level=WARN
)

# ---- Policies

POLICY_DENY = Rule("policy.deny", "A policy forbids it.")
POLICY_ASK = Rule("policy.ask", "A policy wants the user to be asked.", level=ASK)
POLICY_WARN = Rule("policy.warn", "A policy warns of it.", level=WARN)
SETUP_POLICY = Rule(
    "setup.policy", "A policy file is invalid.", step="The user can mend it in an editor."
)

# ---- Package advisories

ADVISORY_MALWARE = Rule("advisory.malware", "A package is recorded as malware.", level=ASK)
ADVISORY_WARNING = Rule(
    "advisory.warning", "A package has a known vulnerability or pitfall.", level=WARN
)
ADVISORY_UNAVAILABLE = Rule(
    "advisory.unavailable",
    "An advisory service gave no answer, so the install went ahead unchecked.",
    level=AUDIT,
)
ADVISORY_PRIVATE = Rule(
    "advisory.private", "A package from a private registry was not looked up.", level=AUDIT
)

# ---- The ingress

INGRESS_WEB_PAGE = Rule("ingress.web-page", "A request to the ingress came from a web page.")
INGRESS_TOKEN = Rule("ingress.token", "A request to the ingress lacked its token.")
INGRESS_TARGET = Rule("ingress.target", "A request would have left the ingress's one upstream.")
INGRESS_UNREADABLE = Rule("ingress.unreadable", "The ingress could not inspect a request.")

OTHER_RULES = [value for value in globals().values() if isinstance(value, Rule)]
RULES = {rule.id: rule for rule in (*HOOK_RULES, *OTHER_RULES)}
GROUPS = {rule.partition(".")[0] for rule in RULES}


def meaning(rule: str) -> str:
    """A bundled rule's meaning, or nothing for any other name."""
    if rule not in RULES:
        return ""
    return RULES[rule].meaning
