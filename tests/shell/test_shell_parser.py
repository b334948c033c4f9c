"""The parser against real bash, on generated printf lines that do nothing, and against noise."""

import random

from hypothesis import given, settings
from hypothesis import strategies as st

from cursor_guardrail import Action, Settings, TooLarge
from fg_checks._shell_walk import commands
from fg_shell.command import UNKNOWN
from support.homes import CASES, cases, need
from support.shell_batch import judge

# In these, · is a blank and ⏎ a line break.
PIECES = r"""
    a Z9 -x = % é , : / . '' "" 'a·b' '$v' '\' '"' "a·b" "'" "\"" "\$v" "\\" "\a" "a;b|c" '#' a#b
    \· \' \" \; \$ \\ $v ${v} "$v" "${v}x" $w "$w" $e "$e" ${e:-d} "${e:-a·b}" ${v:+p} ${v%e}
    ${v%n*} ${w##*o} $b "$b" {p,q} "{p,q}" {1..3} {} \{p,q\} $'a\tb' $'\x41\101' $'\''
    $(echo·k·l) "$(echo·k·l)" `echo·m` "`echo·'n··o'`" $(printf·%s·"$w") "*" '?' \* *.txt "~"
    a\⏎b "a⏎b"
""".split()
VARIABLES = "v=one; w=' two  words '; e=; b='{p,q}'; "
SIGNS = [*"'\"`\\$(){}[]<>|&;#=*~!%@,\n\t\0 ", "$(", "${", "$((", "<(", "&&", "2>&1"]
HEREDOC_MARKS = ["<<E", "\nE\n", "@'\n", "\n'@"]
WORDS = """
    if then fi for in do done case esac while function [[ ]] sh -c eval xargs find -exec cd cat rm
    -rf .env env sudo git python3 Get-Content foreach $env:X [IO.File]::ReadAllText( \ud800
    \U0010ff20 \ufffd -- -
""".split()
NOISE = SIGNS + HEREDOC_MARKS + WORDS


def listed(line, cwd=""):
    return commands(Action("shell", Settings(""), line, cwd=cwd))


def generated_arguments(seed, count):
    rng = random.Random(seed)
    for _ in range(count):
        words = [
            "".join(rng.choices(PIECES, k=rng.randint(1, 3))) for _ in range(rng.randint(1, 3))
        ]
        arguments = " ".join(words).replace("·", " ").replace("⏎", "\n")
        # bash expands braces before it reads a name, so that $v{p,q} is $vp and $vq.
        if not any(f"${name}{{" in arguments for name in "vweb"):
            yield arguments


def test_words_are_split_as_bash_splits_them(home):
    for name in ("a.txt", "b c.txt", ".hidden.txt"):
        home.write("app/" + name, "")
    lines = [f"printf '%s\\0' - {arguments}" for arguments in generated_arguments(4, 3000)]
    script = VARIABLES + "\nprintf '\\1'\n".join(lines)
    printed = home.run([need("bash")], script).stdout.split("\1")
    assert len(printed) == len(lines)
    compared = 0
    for line, output in zip(lines, printed):
        ours = listed(VARIABLES + line, str(home.workspace))[-1].words[2:]
        if UNKNOWN in "".join(ours):  # $va is a variable that the line does not set.
            continue
        compared += 1
        expected = output.split("\0")[:-1]
        if "{" in line:  # The order of a list in braces is not kept.
            assert set(ours) == set(expected), line
        else:
            assert ours == expected, line
    assert compared > 2500


def test_commands_come_with_their_variables_and_folder():
    line = "export A=1; cd web && sudo -u me env B=2 timeout 5 sh -c 'C=3 npm i \"a b\"' > log"
    last = listed(line, "/srv/app")[-1]
    assert last.words == ["npm", "i", "a b"]
    assert last.env == {"A": "1", "B": "2", "C": "3"}
    assert last.cwd == "/srv/app/web"


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(NOISE), max_size=24), st.sampled_from(["", " "]))
def test_any_text_gives_commands_or_names_a_limit(pieces, gap):
    try:
        assert all(command.words for command in listed(gap.join(pieces)))
    except TooLarge as limit:
        assert str(limit)


def damaged_commands(seed, count):
    rng = random.Random(seed)
    lines = [row["value"] for row in cases("actions.jsonl") if row["kind"] == "shell"]
    twins = (CASES / "shell_twins.txt").read_text(encoding="utf-8").splitlines()
    lines += [line[2:] for line in twins]
    for _ in range(count):
        words = rng.choice(lines).split(" ")
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(words) + 1)
            other = rng.choice(rng.choice(lines).split(" "))
            replacement = rng.choice([[], [rng.choice(NOISE)], [other], ["''"]])
            words[at : at + rng.randint(0, 3)] = replacement
        yield " ".join(words)


def test_damaged_commands_never_break_the_check(guarded):
    results = judge(guarded, list(damaged_commands(4, 6000)))
    rules = {row[0] for result in results for row in result["findings"]}
    assert not [rule for rule in rules if rule.startswith("setup.")]
