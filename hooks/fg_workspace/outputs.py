"""Build output and installed dependencies, which a tool can make again."""

from __future__ import annotations

import os

# Nobody keeps work under these names.
GENERATED_FOLDERS = frozenset(
    [
        "node_modules",
        "bower_components",
        "jspm_packages",
        ".pnpm-store",
        ".next",
        ".nuxt",
        ".svelte-kit",
        ".turbo",
        ".parcel-cache",
        ".vite",
        ".angular",
        ".astro",
        ".docusaurus",
        ".nyc_output",
        "__pycache__",
        "site-packages",
        ".venv",
        ".tox",
        ".nox",
        ".eggs",
        ".mypy_cache",
        ".pytest_cache",
        ".ruff_cache",
        ".hypothesis",
        "htmlcov",
        ".gradle",
        ".dart_tool",
        ".terraform",
        ".stack-work",
        "dist-newstyle",
        "elm-stuff",
        ".zig-cache",
        "CMakeFiles",
        "DerivedData",
        ".sass-cache",
    ]
)
GENERATED_FOLDER_ENDINGS = (".egg-info", ".dist-info")
# Tools put one of these at the top of a folder that they fill.
MARKERS = ("CACHEDIR.TAG", "pyvenv.cfg")
# These are output where git ignores them. Elsewhere they only probably are.
USUAL_FOLDERS = frozenset(
    [
        "build",
        "_build",
        ".build",
        "dist",
        "target",
        "obj",
        "coverage",
        "vendor",
        "Pods",
        "deps",
        "_site",
        ".cache",
        ".output",
        "storybook-static",
        "playwright-report",
        "test-results",
        "cmake-build-debug",
        "cmake-build-release",
    ]
)
GENERATED_FILE_ENDINGS = (
    ".pyc",
    ".pyo",
    ".o",
    ".class",
    ".tsbuildinfo",
    ".eslintcache",
    ".DS_Store",
    "/Thumbs.db",
    "/.coverage",
)


def is_generated(folder: str) -> bool:
    name = os.path.basename(folder)
    if name in GENERATED_FOLDERS or name.endswith(GENERATED_FOLDER_ENDINGS):
        return True
    return any(os.path.isfile(f"{folder}/{marker}") for marker in MARKERS)


def is_usually_output(folder: str) -> bool:
    return os.path.basename(folder) in USUAL_FOLDERS
