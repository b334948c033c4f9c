"""The parser is in fg_workspace."""

from fg_workspace.jsonc_parser import BOM, Node

__all__ = ["BOM", "Node"]
