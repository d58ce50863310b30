"""Directives that give a function a version on the device."""

from __future__ import annotations

from tofrom.source.edits import Edit, InsertDirective
from tofrom.source.files import source_file
from tofrom.source.statements import may_hold_directives
from tofrom.source.syntax import nodes_on


def declare_indirect(path: str, line: int) -> list[Edit]:
    """For a plain C or C++ function that starts on the line, and is not declare target yet."""
    file = source_file(path)
    for node in nodes_on(file, line):
        is_plain = node.parent is not None and node.parent.type == "translation_unit"
        if node.type == "function_definition" and is_plain:
            span = (node.start_byte, node.end_byte)
            if may_hold_directives(file, node.end_byte - 1):
                return [
                    InsertDirective(file, *span, False, "begin declare target indirect"),
                    InsertDirective(file, *span, True, "end declare target"),
                ]
    return []
