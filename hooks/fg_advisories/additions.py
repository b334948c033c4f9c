"""The packages that an action adds to manifests, or gives another version there."""

from __future__ import annotations

from cursor_guardrail import EDIT, REPLACE, Action, resolve
from fg_advisories.dependencies import Dependency, Unreadable
from fg_advisories.manifests import Manifest, dependencies, manifest_at, public_only, text_at
from fg_workspace.pathspecs import real_place

INSTALLED_FOLDERS = ("/node_modules/", "/site-packages/")


def changed_manifests(action: Action) -> dict[str, Manifest]:
    """By path. A lock file is a manager's to write, and lists too much for an event's time."""
    found = {}
    for effect in action.effects:
        if effect.verb in (EDIT, REPLACE):
            path = real_place(resolve(effect.path, action.cwd))
            manifest = manifest_at(path)
            if manifest and not manifest.is_lock:
                found[path] = manifest
    return {path: found[path] for path in found if not any(map(path.count, INSTALLED_FOLDERS))}


def listed(manifest: Manifest, path: str, text: str) -> dict[object, Dependency]:
    """Nothing can be installed from a damaged file, so all is new in the edit that mends it."""
    try:
        found = dependencies(manifest, path, text)
    except Unreadable:
        return {}
    return {(one.wanted.package, one.wanted.requirement): one for one in found if one.wanted}


def added_dependencies(action: Action) -> list[Dependency]:
    """One that a private registry would serve comes without its package."""
    if not (manifests := changed_manifests(action)):
        return []
    from fg_advisories import rewrites

    written = rewrites.by_tools(action)
    for line in action.lines[:1]:
        written.update(rewrites.by_line(line, set(manifests)))
    added = []
    for path, manifest in manifests.items():
        if path in written:
            before = listed(manifest, path, text_at(path))
            after = listed(manifest, path, written[path])
            if new := [after[key] for key in after if key not in before]:
                added += public_only(manifest, path, new, written)
    return added
