"""Follow a line's branches, to tell what a push at its end would send. Nothing is run."""

from __future__ import annotations

from fnmatch import fnmatchcase

from cursor_guardrail import Fields
from fg_shell.command import UNKNOWN
from fg_shell.git import Git
from fg_workspace.history import BRANCHES, MOST_PATHSPECS, REMOTES, TAGS, History, span
from fg_workspace.repository import Repository
from fg_workspace.versions import Version, brought_by

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

NEW_BRANCH = "-b -B -c -C --create --force-create"


class Tip(Fields):
    """What a branch would hold."""

    starts: Sequence[str] = ("HEAD",)  # commits that are there: its own, then any that it merges
    made: Sequence[Mapping[str, Version]] = ()  # the changes of each commit that the line makes
    amended: Sequence[str] = ()  # the files of its own commit that an amendment replaces


class Branches:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.history = History(repository)
        self.tip = Tip()
        self.switched_to = ""
        self.others: dict[str, Tip] = {}  # by ref: those that the line has left or made

    @property
    def current(self) -> str:
        return self.switched_to or self.history.head.removeprefix(BRANCHES)

    def tip_of(self, revision: str) -> Tip:
        """One that is not there is taken for a new name of the current commit."""
        name = revision.removeprefix(BRANCHES)
        if name in ("HEAD", "@", self.current) or UNKNOWN in name:
            return self.tip
        for ref in (revision, TAGS + name, BRANCHES + name):
            if ref in self.others:
                return self.others[ref]
        refs = self.history.refs
        commit = refs.get(revision) or refs.get(BRANCHES + name) or self.history.commit(revision)
        return Tip([commit]) if commit else self.tip

    # ---- Commands that move a branch

    def commit(self, changes: Mapping[str, Version], amends: bool) -> None:
        tip = self.tip
        if not amends:
            self.tip = tip.but(made=[*tip.made, changes])
        elif tip.made:
            self.tip = tip.but(made=[*tip.made[:-1], {**tip.made[-1], **changes}])
        else:
            self.tip = tip.but(made=[changes], amended=list(changes))

    def reset(self, commit: str) -> None:
        self.tip = Tip([commit], self.tip.made)

    def switch(self, git: Git) -> None:
        target = "".join(git.operands[:1]) or "HEAD"
        if target == "-":
            target = "@{-1}"
        tip = self.tip_of(target)
        self.others[BRANCHES + self.current] = self.tip
        self.switched_to = git.options.value(NEW_BRANCH + " --orphan") or target
        self.tip = Tip(()) if git.options.has("--orphan") else tip

    def create(self, git: Git) -> None:
        """A tag or a branch."""
        is_tag = git.subcommand == "tag"
        if git.options.has("-d --delete -l --list") or (git.options.names and not is_tag):
            return
        if git.operands:
            name, target, *_ = [*git.operands, "HEAD"]
            self.others[(TAGS if is_tag else BRANCHES) + name] = self.tip_of(target)

    def merge(self, git: Git) -> None:
        for other in map(self.tip_of, git.operands):
            starts, made = [*self.tip.starts, *other.starts], [*self.tip.made, *other.made]
            self.tip = self.tip.but(starts=starts, made=made)

    def pick(self, git: Git) -> None:
        if git.operands:
            for version in brought_by(self.repository, span(git.operands, []), "--no-walk"):
                self.commit({version.name: version.but(commit="")}, amends=False)

    # ---- Pushes

    def remote_of(self, git: Git) -> str:
        """Its name. A URL that no remote has stays as it is."""
        config = self.repository.config
        if given := "".join(git.operands[:1]) or git.options.value("--repo"):
            for key, value in config.items():
                if value == given and key.startswith("remote.") and key.endswith("url"):
                    return key.removeprefix("remote.").rpartition(".")[0]
            return given
        branch = f"branch.{self.current}"
        keys = (f"{branch}.pushremote", "remote.pushdefault", f"{branch}.remote")
        return next(filter(None, map(config.get, keys)), "origin")

    def held_by(self, remote: str) -> list[str]:
        """The commits that a remote had when it was last heard from."""
        start = REMOTES if UNKNOWN in remote else f"{REMOTES}{remote}/"
        return [commit for ref, commit in self.history.refs.items() if ref.startswith(start)]

    def refspecs(self, git: Git, remote: str) -> list[str]:
        options, config = git.options, self.repository.config
        if options.has("--mirror") or self.repository.is_set(f"remote.{remote}.mirror"):
            return ["refs/*"]
        refspecs = [word for word in git.operands[1:] if word != "tag"]
        if options.has("--all --branches"):
            refspecs.append(BRANCHES + "*")
        if options.has("--tags"):
            refspecs.append(TAGS + "*")
        usual = ":" if config.get("push.default") == "matching" else "HEAD"
        return refspecs or [config.get(f"remote.{remote}.push", usual)]

    def pushed(self, git: Git, remote: str) -> list[Tip]:
        refs = [*self.history.refs, *self.others, BRANCHES + self.current]
        sources = []
        for refspec in self.refspecs(git, remote):
            source = refspec.lstrip("+").partition(":")[0]
            if refspec.lstrip("+") == ":":
                theirs = f"{REMOTES}{remote}/"
                shared = {ref.replace(theirs, BRANCHES) for ref in refs if ref.startswith(theirs)}
                sources += sorted(shared.intersection(refs))
            elif "*" in source:
                sources += [ref for ref in refs if fnmatchcase(ref, source)]
            elif source and not source.startswith("^"):
                sources.append(source)
        return [self.tip_of(source) for source in sources]

    def sent(self, tips: Sequence[Tip], held: Sequence[str]) -> list[Version]:
        """All that the commits up to these tips bring, and those up to `held` do not."""
        starts = [start for tip in tips for start in tip.starts]
        versions = brought_by(self.repository, span(starts, held)) if starts else []
        for tip in tips:
            if tip.amended and tip.starts:
                commit, names = self.history.commit(tip.starts[0]), set(tip.amended)
                versions = [v for v in versions if v.commit != commit or v.name not in names]
            versions += [version for changes in tip.made for version in changes.values()]
        return versions

    def base(self, tips: Sequence[Tip], held: Sequence[str]) -> str:
        """The newest commit of the remote that the push builds on, or else any that it has."""
        starts = [start for tip in tips for start in tip.starts][:1]
        if len(held) < 2 or not starts:
            return held[0]
        question = ("merge-base", *starts, *held[:MOST_PATHSPECS])
        return self.repository.ask(*question, passing=(0, 1, 128)).decode().strip() or held[0]
