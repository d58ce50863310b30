"""The macros that a file defines. One may use an array where no statement shows it."""

from __future__ import annotations

import functools
from typing import NamedTuple

from tree_sitter import Node

from tofrom.source.files import MOST_KEPT_FILES, SourceFile
from tofrom.source.syntax import descendants, key_of, operands, text_of, tree_of, words_of


class Macro(NamedTuple):
    """`words` are those of its body, without its parameters."""

    name: str
    parameters: tuple[str, ...]
    body: str
    words: frozenset[str]

    def mentions(self, word: str) -> list[tuple[SourceFile, Node]]:
        """Where its body has the word, when that is parsed as C statements."""
        file = SourceFile(
            "macro.c", f"void f() {{ {self.body}; }}".encode(errors="surrogateescape")
        )
        names = (each for each in descendants(tree_of(file)) if each.type.endswith("identifier"))
        return [(file, each) for each in names if text_of(file, each) == word]


@functools.lru_cache(maxsize=MOST_KEPT_FILES)
def macros_in(file: SourceFile) -> list[Macro]:
    macros = []
    for node in descendants(tree_of(file)) if b"define" in file.content else ():
        if node.type == "preproc_arg" and node.parent and node.parent.type.endswith("def"):
            name = key_of(file, text_of(file, operands(node.parent)[0]))
            listed = node.parent.child_by_field_name("parameters")
            parameters = tuple(text_of(file, each) for each in operands(listed)) if listed else ()
            body = file.text(*node.byte_range).replace("\\\r\n", " ").replace("\\\n", " ")
            words = frozenset(key_of(file, each) for each in words_of(body)) - set(parameters)
            macros.append(Macro(name, parameters, f"{body}\n", words))
    return macros
