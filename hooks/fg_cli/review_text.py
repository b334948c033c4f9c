"""A review for a person to read: what to rotate, what would be stopped, and what was read."""

from __future__ import annotations

import os

from cursor_guardrail import HOME, unique
from fg_cli.terminal import BOLD, DIM, GREEN, RED, YELLOW, paint
from fg_cli.wording import counted
from fg_hosts.catalogue import HOSTS
from fg_hosts.chats import ATTACHMENT, CONTEXT, OUTPUT, PROMPT, REPLY, Json
from fg_rules.past import BRANCH, SEARCHED, STAGED, TEXT, WORK

MOST_POSSIBLE, MOST_PLACES, MOST_UNREAD = 10, 3, 3
# Each with its source, and without one
ROUTES = {
    PROMPT: ("a prompt", "a prompt"),
    ATTACHMENT: ("the attached file {}", "an attached file"),
    OUTPUT: ("the output of `{}`", "a tool's output"),
    CONTEXT: ("the chat's instructions or summary", "the chat's instructions or summary"),
    REPLY: ("the model's own call to {}", "the model's own reply"),
}
STATES = {
    WORK: "deleted or discarded files, and would be stopped only if older unsaved work was there",
    SEARCHED: "searched or copied a folder, and would be stopped only if that reached a secret",
    STAGED: "staged, committed or pushed, and would be stopped only if that took a secret along",
    TEXT: "used a credential file, and would be stopped only if it held what it holds today",
    BRANCH: "matched a policy, and would be stopped only on certain branches",
}


def short(text: str, width: int = 1000) -> str:
    text = text.replace(HOME.rstrip("/") + "/", "~/")
    return text if len(text) <= width else text[: width - 3] + "..."


def listed(things: list[str], most: int) -> str:
    if len(things) > most:
        return f"{', '.join(things[:most])} and {len(things) - most:,} more"
    return ", ".join(things)


# ---- Secrets


def name_of(secret: Json) -> str:
    kind, variable = secret["kind"], secret["variable"]
    if variable and kind not in (variable, "SECRET", "PASSWORD"):
        return f"{variable} ({kind})"
    return str(variable or kind)


def dates_of(secret: Json) -> str:
    return " to ".join(unique([secret["first"][:10], secret["last"][:10]]))


def places_of(secret: Json) -> str:
    hosts = unique(HOSTS[place["host"]].title for place in secret["places"])
    projects = unique(short(place["project"]) or "an unknown project" for place in secret["places"])
    return f"{', '.join(hosts)} in {listed(projects, MOST_PLACES)}"


def route_of(secret: Json) -> str:
    named, unnamed = ROUTES[secret["route"]]
    return named.format(short(secret["source"], 70)) if secret["source"] else unnamed


def show_certain(secrets: list[Json]) -> None:
    them = "it" if len(secrets) == 1 else "them"
    print(paint(f"{counted(len(secrets), 'secret')} reached a model. Rotate {them}.", RED))
    for secret in secrets:
        print(f"\n  {paint(name_of(secret), BOLD)}")
        print(f"    Seen    {dates_of(secret)}, by {places_of(secret)}")
        print(f"    From    {route_of(secret)}")
        print(f"    Rotate  {secret['rotate']}")
    print()


def show_possible(secrets: list[Json]) -> None:
    opening = (
        f"{counted(len(secrets), 'value')} that looked like a password or key reached a model."
    )
    print(paint(f"{opening} Change any that is real, where it was issued.", YELLOW) + "\n")
    for secret in secrets[:MOST_POSSIBLE]:
        print(f"  {secret['kind']:8}  {dates_of(secret)}, by {places_of(secret)}")
        print(f"  {'':8}  from {route_of(secret)}")
    if len(secrets) > MOST_POSSIBLE:
        print(f"  and {len(secrets) - MOST_POSSIBLE:,} more, which --json lists")
    print()


def is_whole(report: Json) -> bool:
    skipped = (store["broken_lines"] + store["unknown_records"] for store in report["stores"])
    return not (report["unread"] or any(skipped))


def show_secrets(report: Json) -> None:
    secrets = report["secrets"]
    if not secrets and is_whole(report):
        print(paint("No secret was found in what reached a model.", GREEN) + "\n")
    elif not secrets:
        print(paint("No secret was found, but not all could be read.", YELLOW) + "\n")
    if certain := [secret for secret in secrets if secret["certain"]]:
        show_certain(certain)
    if possible := [secret for secret in secrets if not secret["certain"]]:
        show_possible(possible)


# ---- Replay


def show_rules(rules: list[Json]) -> None:
    width = max(len(rule["rule"]) for rule in rules)
    print(paint(f"  {'Rule':{width}}  Level  Actions  Per 1,000  Most often", DIM))
    for rule in rules:
        figures = f"{rule['level']:5}  {rule['actions']:7,}  {rule['per_1000']:9.1f}"
        example = short("".join(rule["examples"][:1]), 48)
        if rule["source"]:
            example += paint(f" ({os.path.basename(rule['source'])})", DIM)
        print(f"  {rule['rule']:{width}}  {figures}  {example}".rstrip())
    print()


def show_replay(replay: Json) -> None:
    if replay["not_replayed"]:
        opening = paint(
            f"{counted(replay['not_replayed'], 'action')} could not be replayed.", YELLOW
        )
        print(opening, *map(short, replay["faults"]), end="\n\n")
    if not replay["actions"]:
        return
    share = f"{replay['stopped']:,} of {counted(replay['actions'], 'action')}"
    rate = f"{replay['per_1000']:g} in each 1,000"
    print(paint(f"fg would have stopped {share} ({rate}).", BOLD) + "\n")
    if replay["rules"]:
        show_rules(replay["rules"])
    if states := replay["state_gone"]:
        print("  Counted apart, as the files of that day are gone:")
        width = len(f"{max(states.values()):,}")
        for state, number in states.items():
            print(f"    {number:{width},} {STATES[state]}")
        print()


# ---- What was read


def show_read(report: Json) -> None:
    stores = [store for store in report["stores"] if store["chats"]]
    since = f" since {report['since']}" if report["since"] else ""
    if not stores:
        folders = ", ".join(short(store["folder"]) for store in report["stores"])
        print(f"No chats{since} were found in {folders}.")
        return
    hosts = ", ".join(f"{HOSTS[store['host']].title} {store['chats']:,}" for store in stores)
    chats = counted(sum(store["chats"] for store in stores), "chat")
    megabytes = sum(store["bytes"] for store in stores) / 1e6
    print(f"Read {chats}{since}, {megabytes:,.1f} MB: {hosts}. Nothing was changed or sent.")
    skipped = {
        "broken line": sum(store["broken_lines"] for store in stores),
        "unknown record": sum(store["unknown_records"] for store in stores),
    }
    if things := [counted(number, noun) for noun, number in skipped.items() if number]:
        print(f"Skipped {', '.join(things)}.")


def show_unread(unread: list[Json]) -> None:
    paths: dict[tuple[str, str], list[str]] = {}
    for each in unread:
        paths.setdefault((each["host"], each["why"]), []).append(short(each["path"]))
    for (host, why), named in paths.items():
        opening = paint(f"Not read, of {HOSTS[host].title} ({why}):", YELLOW)
        print(opening, listed(named, MOST_UNREAD))


def show(report: Json) -> None:
    if any(store["chats"] for store in report["stores"]):
        show_secrets(report)
        show_replay(report["replay"])
    show_read(report)
    show_unread(report["unread"])
