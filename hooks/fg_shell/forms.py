"""Match a command against forms such as `git push -f|--force !-n`, in which the tables of rules are written.

A form is a program and then its operands in order. `...` skips any operands, `a|b` is a choice, a final `*` matches any
ending, and `$` says that no more operands follow. An option may stand anywhere, and `!` forbids an option or operand.
"""

from __future__ import annotations

from functools import lru_cache

from fg_shell.command import Command, Options, table

# The options whose values could be taken for a subcommand, or which a form tests.
VALUED = table("""
git: -C -c --git-dir --work-tree -m -b -B -o -s -e --source --exclude
kubectl oc: -n -o -l -f --namespace --context --kubeconfig --output --selector --cluster --user --template
helm: -n --namespace --kube-context --kubeconfig
aws: --profile --region --output --endpoint-url --query
docker podman docker-compose: -H -p --context --host --file --project-name --env-file --profile
gh glab: -R --repo
redis-cli valkey-cli: -h -p -a -n -u
env: -u
pulumi: -C -s --cwd --stack
""")
CANONICAL = {
    "tofu": "terraform",
    "terragrunt": "terraform",
    "oc": "kubectl",
    "podman": "docker",
    "flyctl": "fly",
}
CANONICAL.update({"claude-code": "claude", "gemini-cli": "gemini"})  # as npx names them
SHORT_HELP = ("git", "kubectl", "terraform", "helm", "gh", "gcloud", "az", "pulumi")
ONLY_LOOKS = frozenset(
    [
        "--help",
        "-help",
        "--dry-run",
        "--dryrun",
        "--what-if",
        "-whatif",
        "--preview-only",
        "--pretend",
    ]
)


class Call:
    """A command, ready to be matched."""

    def __init__(self, command: Command) -> None:
        self.name = CANONICAL.get(command.name, command.name)
        self.options = options = Options(command.words, VALUED.get(command.name, ""))
        self.operands = [word.lower() for word in options.operands]
        self.flags = options.names | {f"{name}={value}" for name, value in options.given}
        self.flags |= {
            word.partition("=")[0].lower() for word in command.words if word[:1] == "-" and word[2:]
        }
        helps = self.operands[:1] == ["help"] or (
            self.name == "aws" and self.operands[-1:] == ["help"]
        )
        helps = helps or (self.name in SHORT_HELP and "-h" in command.words)
        real = self.flags & {"--dry-run=none", "--dry-run=false"}
        self.only_looks = helps or bool(self.flags & ONLY_LOOKS and not real)

    def matches(self, form: str) -> bool:
        at, skipping = 0, False
        for token in form.split()[1:]:
            choices = token.lstrip("!").split("|")
            if token[0] in "!-":
                found = any(
                    fits(word, choices)
                    for word in (*self.flags, *(self.operands if token[0] == "!" else ()))
                )
                if found == (token[0] == "!"):
                    return False
            elif token == "...":
                skipping = True
            elif token == "$":
                return at == len(self.operands)
            else:
                places = range(at, len(self.operands))[: None if skipping else 1]
                at, skipping = (
                    next((place + 1 for place in places if fits(self.operands[place], choices)), 0),
                    False,
                )
                if not at:
                    return False
        return True

    def first(self, forms: str) -> str:
        """The first of these forms that matches."""
        for row in rows_for(self.name, forms):
            if self.matches(row):
                return row
        return ""


@lru_cache(maxsize=4096)
def rows_for(name: str, forms: str) -> list[str]:
    """One program's forms, from a table in which semicolons or lines separate them."""
    rows = map(str.strip, forms.replace("\n", ";").split(";")) if name in forms else ()
    return [row for row in rows if name in row and name in row.partition(" ")[0].split("|")]


def fits(word: str, choices: list[str]) -> bool:
    return any(
        word.startswith(choice[:-1]) if choice[-1] == "*" else word == choice for choice in choices
    )
