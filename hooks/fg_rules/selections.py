"""Whether a query or a search keeps clear of the credentials in text that fg cannot see."""

from __future__ import annotations

import re

from fg_rules.flow import Cargo
from fg_shell.command import UNKNOWN
from fg_workspace.names import is_connection_name, is_secret_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fg_shell.search import Grep

# The fields that hold credentials,
SECRET_FIELDS = {"env", "environment", "environmentvariables", "variables", "secrets", "data"}
SECRET_FIELDS |= {"stringdata", "annotations"}
# and those that such a field lies in.
OUTER_FIELDS = {"config", "configuration", "spec", "containerspec", "tasktemplate", "template"}
OUTER_FIELDS |= {"taskdefinition", "containerdefinitions", "containers", "serviceconfig"}
OUTER_FIELDS |= {"values", "root_module", "resources", "outputs", "pm2_env", "metadata"}
# Words of the query languages, and fields that pick nothing out
NO_FIELDS = {"json", "range", "end", "index", "println", "printf", "if", "else", "with", "table"}
NO_FIELDS |= {"value", "map", "to_entries", "key", "first", "items", "jsonpath", "yaml", "n", "t"}
WHOLE_DOCUMENT = r"(?<![\w\])*])\.(?![\w\[\"])|\b(?:del|with_entries|map_values|walk)\b"
TAKES_APART = r"\b(?:split|g?sub|cut|explode|ltrimstr|value)\b|@"

# How the names of settings end that are no credentials
PLAIN_ENDINGS = (
    *("port", "ports", "host", "hostname", "path", "home", "env", "level", "debug", "version"),
    *("lang", "tz", "user", "username", "name", "region", "mode", "dir", "shell", "term"),
    *("address", "gateway", "network", "networks", "networksettings", "status", "state", "health"),
    *("image", "mounts", "binds", "volumes", "source", "destination", "cmd", "entrypoint", "pid"),
    *("exitcode", "oomkilled", "running", "restartcount", "restartpolicy", "memory", "labels"),
    *("timeout", "runtime", "handler", "created", "startedat", "error", "options", "opts"),
    *("replicas", "tag", "enabled", "workers", "concurrency", "architecture", "portbindings"),
)
PLAIN_STARTS = ("next_public", "vite_", "public_", "react_app", "log_", "lc_", "feature_", "cuda")


def after_query(query: str, dump: Cargo) -> list[Cargo]:
    """What is left of a dump after a query of jq, a Go template, JSONPath or JMESPath."""
    picked = re.sub(r"select\([^()]*\)|\[[^\]\"]*\]|\$\w+", "", query)
    paths = [path.strip(".").split(".") for path in re.findall(r"[A-Za-z_][\w.-]*", picked)]
    paths = [path for path in paths if not NO_FIELDS.issuperset(path)]
    fields = [field for path in paths for field in path]
    if any(map(is_secret_name, fields)):
        return [dump.but(maskable=False)]
    reaches_them = any(map(leads_to_secrets, paths)) or any(map(is_connection_name, fields))
    if paths and not (reaches_them or UNKNOWN in query or re.search(WHOLE_DOCUMENT, query)):
        return []
    return [dump.but(maskable=dump.maskable and not re.search(TAKES_APART, picked))]


def leads_to_secrets(path: list[str]) -> bool:
    fields = [field.lower() for field in path]
    if SECRET_FIELDS.isdisjoint(fields):
        return fields[-1] in OUTER_FIELDS
    return fields[-1] in SECRET_FIELDS or not is_plain_name(path[-1])


def is_plain_name(text: str) -> bool:
    """Is it plainly the name of a setting that is no credential?"""
    name = text.lower().strip("\"': ").removesuffix("=")
    if any(map(is_secret_name, (name, f"A_{name}"))) or "secret" in name:
        return False
    return name.endswith(PLAIN_ENDINGS) or name.startswith(PLAIN_STARTS)


def seeks_plain_names(grep: Grep, most_context: int = 0) -> bool:
    """Does a search ask only for settings that are no credentials, such as PORT or IPAddress?"""
    from fg_workspace.patterns import brace_choices, needed_texts

    search = grep.search
    if search.inverted or search.context > most_context or not search.pattern:
        return False
    # ^(DB_HOST|PORT)= is read as ^DB_HOST= or ^PORT=.
    choices = re.sub(r"\((?:\?:)?([\w|]+)\)(?![?*{])", as_braces, search.pattern)
    texts = [text for choice in brace_choices(choices) for text in needed_texts(choice)]
    # "Env" is where `docker inspect` lists the variables.
    return all(is_plain_name(text) and text.strip('":=') != "env" for text in texts)


def as_braces(group: re.Match[str]) -> str:
    return "{" + group[1].replace("|", ",") + "}"
