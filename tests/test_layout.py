"""The shape of the source: which way imports run, and what the hook lets others use."""

import ast
from graphlib import TopologicalSorter

import pytest

import cursor_guardrail
from support.homes import ROOT

HOOKS = ROOT / "hooks"
# A folder may import those of a later row, and the other of its own row.
LAYERS = [
    ("fg_cli",),
    ("fg_proxy",),
    ("fg_checks",),
    ("fg_advisories", "fg_rules"),
    ("fg_hosts",),
    ("fg_shell",),
    ("fg_workspace",),
    ("cursor_guardrail",),
]
DEPTH = {folder: depth for depth, layer in enumerate(LAYERS) for folder in layer}
FOR_TYPE_CHECKERS = {"Dialect", "Json", "Reply"}
FILES = {
    ".".join(path.relative_to(HOOKS).with_suffix("").parts): path
    for path in [HOOKS / "cursor_guardrail.py", *sorted(HOOKS.glob("fg_*/*.py"))]
}


def imports_of(module):
    """Each import anywhere in a file, as the module and the name that is taken from it."""
    for node in ast.walk(ast.parse(FILES[module].read_bytes())):
        if isinstance(node, ast.Import):
            yield from ((alias.name, "") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                whole = f"{node.module}.{alias.name}"
                yield (whole, "") if whole in FILES else (node.module, alias.name)


IMPORTS = {module: list(imports_of(module)) for module in FILES}


def folder_of(module):
    return module.partition(".")[0]


def own_imports(module):
    return [(other, name) for other, name in IMPORTS[module] if folder_of(other) in DEPTH]


@pytest.mark.parametrize("module", FILES)
def test_a_file_imports_only_public_names_from_below(module):
    for other, name in own_imports(module):
        assert DEPTH[folder_of(other)] >= DEPTH[folder_of(module)], other
        if folder_of(other) != folder_of(module):
            assert not name.startswith("_") and "._" not in other, other
        if other == "cursor_guardrail" and name:
            assert name in {*cursor_guardrail.__all__, *FOR_TYPE_CHECKERS}


def test_no_files_and_no_folders_import_each_other():
    files = {module: {other for other, _ in own_imports(module)} for module in FILES}
    folders = {folder: set() for folder in DEPTH}
    for module, others in files.items():
        folders[folder_of(module)] |= set(map(folder_of, others)) - {folder_of(module)}
    assert set(TopologicalSorter(files).static_order()) == set(FILES)
    assert set(TopologicalSorter(folders).static_order()) == set(DEPTH)


def test_every_name_that_the_hook_offers_is_there():
    assert [name for name in cursor_guardrail.__all__ if not hasattr(cursor_guardrail, name)] == []
