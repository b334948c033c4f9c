"""The leaks of some versions of files, less those that a history holds already."""

from __future__ import annotations

from cursor_guardrail import Known, TooLarge, credential_name
from fg_rules.leaks import FileSearch, Leak
from fg_workspace.blobs import Blobs
from fg_workspace.past import Past
from fg_workspace.repository import Repository
from fg_workspace.versions import Version

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from fg_workspace.folders import Deadline

    Found = list[tuple[Version, Leak]]


class Searcher:
    """Searches each content once, however many commits or commands it is met in."""

    def __init__(self, blobs: Blobs, known: Known, deadline: Deadline | None = None) -> None:
        self.blobs = blobs
        self.known = known
        self.deadline = deadline
        self.results: dict[object, list[Leak]] = {}
        self.limit: TooLarge | None = None  # why some versions were left unsearched
        self.skipped: list[str] = []  # the paths of large binary files

    def chunks(self, version: Version, path: str) -> Iterator[bytes]:
        for chunk in version.chunks(self.blobs):
            if self.deadline:
                self.deadline.check(path)
            yield chunk

    def leaks_of(self, version: Version) -> list[Leak]:
        key = version.name, version.blob, version.is_partial, *version.parts
        if key not in self.results:
            repository = self.blobs.repository
            path = repository.path(version.name)
            search = FileSearch(path, repository.top, self.known)
            leaks = search.run(self.chunks(version, path), version.is_partial)
            self.results[key] = leaks or []
            if leaks is None:
                self.skipped.append(path)
        return self.results[key]

    def leaks_in_time(self, versions: Sequence[Version]) -> Found:
        """Credential files go first: a change that is too large to search often has one, too."""
        path = self.blobs.repository.path
        leaks: dict[Version, list[Leak]] = {}
        try:
            for version in sorted(versions, key=lambda each: not credential_name(path(each.name))):
                leaks[version] = self.leaks_of(version)
        except TooLarge as limit:
            self.limit = limit
        return [(version, leak) for version in versions for leak in leaks.get(version, ())]

    def found_in(self, versions: Sequence[Version]) -> Found:
        found = self.leaks_in_time(versions)
        if not found:
            return []
        # A value that can be read in a blob has not been encrypted, whatever the settings say.
        encrypted = self.blobs.repository.encrypted(version.name for version, _ in found)
        return [
            (version, leak)
            for version, leak in found
            if version.name not in encrypted or (version.blob and leak.value)
        ]


def blob_of(version: Version, repository: Repository) -> str:
    """The id that its content has or would get, if that can be told."""
    parts = version.parts
    if version.is_partial or len(parts) != 1 or isinstance(parts[0], bytes):
        return version.blob
    return repository.ask("hash-object", "--no-filters", "--", parts[0]).decode().strip()


def new_to(past: Past, found: Found) -> Found:
    values: dict[str, set[str]] = {}
    blobs: dict[Version, str] = {}
    for version, leak in found:
        if leak.value:
            values.setdefault(version.name, set()).add(leak.spelling)
        else:
            blobs[version] = blob_of(version, past.blobs.repository)
    doubtful = {name: past.missing_in_file(name, sought) for name, sought in values.items()}
    new = past.missing(set().union(*doubtful.values()), list(filter(None, blobs.values())))
    new.add("")  # It stands for a blob whose id cannot be told.

    def is_new(version: Version, leak: Leak) -> bool:
        if leak.value:
            return leak.spelling in new and leak.spelling in doubtful[version.name]
        return blobs[version] in new

    return [(version, leak) for version, leak in found if is_new(version, leak)]
