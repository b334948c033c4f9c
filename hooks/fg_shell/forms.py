"""Match a command against forms such as `git push -f|--force !-n`, in which tables are written.

A form is a program, and then its operands in order:

    a|b    a choice
    a*     any word that starts so
    ...    skips any operands
    $      no more operands follow
    -a     an option, which may stand anywhere
    !a     forbids an option or an operand
"""

from __future__ import annotations

from functools import cached_property

from fg_shell.command import Command, Options
from fg_shell.git import Git

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

# Programs that take the same arguments as another, whose forms serve for both.
SAME_AS = {
    "tofu": "terraform",
    "terragrunt": "terraform",
    "oc": "kubectl",
    "podman": "docker",
    "nerdctl": "docker",
    "podman-compose": "docker-compose",
    "flyctl": "fly",
    # as npx names them
    "claude-code": "claude",
    "gemini-cli": "gemini",
    "qwen-code": "qwen",
    "opencode-ai": "opencode",
}
# The options whose values could be taken for a subcommand, or which a form tests.
DOCKER_VALUED = "-H -p --context --host --file --project-name --env-file --profile"
REDIS_VALUED = "-h -p -a -n -u"
VALUED = {
    "aws": "--profile --region --output --endpoint-url --query",
    "docker": DOCKER_VALUED,
    "docker-compose": DOCKER_VALUED,
    "env": "-u",
    "gh": "-R --repo",
    "glab": "-R --repo",
    "helm": "-n --namespace --kube-context --kubeconfig",
    "kubectl": "-n -o -l -f --namespace --context --kubeconfig --output --selector --cluster "
    "--user --template",
    "pulumi": "-C -s --cwd --stack",
    "redis-cli": REDIS_VALUED,
    "valkey-cli": REDIS_VALUED,
}
SHORT_HELP = ("git", "kubectl", "terraform", "helm", "gh", "gcloud", "az", "pulumi")
ONLY_LOOKS = {
    "--help",
    "-help",
    "--dry-run",
    "--dryrun",
    "--what-if",
    "-whatif",
    "--preview-only",
    "--pretend",
}
REALLY_RUNS = {"--dry-run=none", "--dry-run=false"}


class Call:
    """A command, ready to be matched. Most programs have no form, so its words are read late."""

    def __init__(self, command: Command) -> None:
        self.command = command
        self.name = SAME_AS.get(command.name, command.name)

    @cached_property
    def git(self) -> Git:
        return Git(self.command)

    @cached_property
    def options(self) -> Options:
        if self.name == "git":
            return self.git.options
        return Options(self.command.words, VALUED.get(self.name, ""))

    @cached_property
    def operands(self) -> list[str]:
        """In lower case, and with any subcommand."""
        words = self.options.operands
        if self.name == "git":
            words = [self.git.subcommand, *words]
        return [word.lower() for word in words]

    @cached_property
    def flags(self) -> set[str]:
        """Each option by its name, as NAME=value, and as a long option with a single dash."""
        with_values = {f"{name}={value}" for name, value in self.options.given}
        long_words = [word for word in self.command.words if word[:1] == "-" and len(word) > 2]
        whole = {word.partition("=")[0].lower() for word in long_words}
        return self.options.names | with_values | whole

    @property
    def only_looks(self) -> bool:
        """Does it ask for help, or for a dry run?"""
        if self.operands[:1] == ["help"]:
            return True
        if self.name == "aws" and self.operands[-1:] == ["help"]:
            return True
        if self.name in SHORT_HELP and "-h" in self.command.words:
            return True
        return bool(self.flags & ONLY_LOOKS) and not self.flags & REALLY_RUNS

    def form_in(self, forms: Forms) -> str:
        """The first of these forms that it matches, or nothing."""
        for form in forms.of(self.name):
            if self.has_form(form):
                return form
        return ""

    def matches(self, forms: Forms) -> bool:
        return bool(self.form_in(forms))

    def does(self, forms: Forms) -> bool:
        """Does it match one of these forms, and really carry it out?"""
        return self.matches(forms) and not self.only_looks

    def has_form(self, form: str) -> bool:
        in_order = []
        for term in form.split()[1:]:
            if term.startswith("!"):
                if any_fits([*self.flags, *self.operands], term.removeprefix("!")):
                    return False
            elif term.startswith("-"):
                if not any_fits(self.flags, term):
                    return False
            else:
                in_order.append(term)
        return self.has_operands(in_order)

    def has_operands(self, terms: list[str]) -> bool:
        rest = iter(self.operands)
        may_skip = False
        for term in terms:
            if term == "$":
                return next(rest, None) is None
            if term == "...":
                may_skip = True
                continue
            if may_skip:
                found = any_fits(rest, term)
            else:
                operand = next(rest, None)
                found = operand is not None and any_fits([operand], term)
            if not found:
                return False
            may_skip = False
        return True


class Forms:
    """A table of forms."""

    def __init__(self, *forms: str) -> None:
        self.forms = forms
        self.by_program: dict[str, list[str]] = {}

    def of(self, name: str) -> list[str]:
        if name not in self.by_program:
            likely = [form for form in self.forms if name in form]
            own = [form for form in likely if name in form.partition(" ")[0].split("|")]
            self.by_program[name] = own
        return self.by_program[name]


def any_fits(words: Iterable[str], term: str) -> bool:
    """Does a word fit one of a term's choices? No word after the first that does is taken."""
    choices = term.split("|")
    starts = tuple(choice.removesuffix("*") for choice in choices if choice.endswith("*"))
    return any(word in choices or word.startswith(starts) for word in words)
