"""Any text is a policy or a fault with its place, and a pattern that is taken does match."""

import json
import random
import re
import shlex

from fg_rules.policy_reader import ignore_table, policy_table
from fg_workspace.jsonc_parser import BadJsonc
from support.homes import ROOT
from support.policies import assert_twins, set_policy, with_repository
from support.shell_batch import rules

NOISE = [*"\"\\[]{},:*!/'#\n\r\0\ufeff", "", "null", "1e999", "\\ud800", "[" * 300, "/*", '"a"']
PROGRAMS = "git sudo env xargs sh python3 docker ./run.sh bin/x.sh bin\\x.bat Make export *".split()
WORDS = "push -f --force --a=b - * a* ./x x/ ~/x 'a' -rf -9 a=b a:b é . .. a\\b #x !".split()
NAMES = ["a", "*", "**", "*.x", "É", "a b", "a.", "a:b", "[ab]", "(a)", "#a", "~", ".a", "a?", "-a"]


def fault_of(read, text):
    try:
        read(text, "p.json")
    except BadJsonc as fault:
        return str(fault)
    return ""


def test_a_damaged_policy_is_read_or_refused_with_its_line():
    rng = random.Random(17)
    refused = 0
    for path in sorted(ROOT.glob("docs/policies/*")) * 100:
        parts = re.findall(r"\w+|\W", path.read_text())
        for _ in range(rng.randint(1, 2)):
            parts[rng.randrange(len(parts))] = rng.choice(NOISE)
        for read in (policy_table, ignore_table):
            if fault := fault_of(read, "".join(parts)):
                assert re.fullmatch(r"p\.json:\d+:\d+: .{10,400}", fault) and fault.isprintable()
                refused += 1
    assert refused > 100


def command_case(rng, mark):
    words = rng.choices(WORDS, k=rng.randint(0, 2))
    words.insert(rng.randint(0, len(words)), mark)
    pattern = " ".join([rng.choice(PROGRAMS), *words])
    return {"run": [pattern]}, pattern.replace("*", "zz").replace("\\", "\\\\")


def path_case(rng, mark):
    pattern = "/".join([mark, *rng.choices(NAMES, k=rng.randint(0, 2))])
    path = re.sub(r"\*+|\?|\[ab\]", "a", pattern)
    return {"read": [rng.choice(["", "/", "./"]) + pattern]}, f"cat {shlex.quote(path)}"


def test_each_pattern_that_is_taken_stops_what_it_spells(home):
    rng = random.Random(17)
    taken = {}
    for number in range(200):
        subject, command = rng.choice([command_case, path_case])(rng, f"u{number}u")
        row = {"effect": "deny", **subject}
        if not fault_of(policy_table, json.dumps({"rules": [row]})):
            taken[command] = row
    assert len(taken) > 120
    set_policy(with_repository(home), *taken.values())
    found = rules(home, list(taken))
    assert [row for command, row in taken.items() if "policy.deny" not in found[command]] == []


def test_what_a_fault_advises_does_match(home):
    run = ["* */etc/passwd*", "*prod/db drop*", "'bin\\x.bat'", "gh issue close '#1'"]
    read = ["[[:digit:]]*.csv", "logs/10", "a,b.txt"]
    set_policy(with_repository(home), {"effect": "deny", "run": run, "read": read})
    twins = """
        cat /etc/passwd ## cat /etc/hosts
        tool prod/db drop ## tool test/db drop
        'bin\\x.bat' ## 'bin\\y.bat'
        gh issue close '#1' ## gh issue close '#2'
        cat 1.csv ## cat a.csv
        cat logs/10:30 ## cat logs/11:30
        cat a,b.txt ## cat b.txt
    """
    assert_twins(home, "policy.deny", twins)
