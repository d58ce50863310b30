"""A file's statements, as tree-sitter's grammars parse them."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator

import tree_sitter
import tree_sitter_cpp
import tree_sitter_fortran
from tree_sitter import Node

from tofrom.source.directives import without_section
from tofrom.source.files import FIXED_FORM_WIDTH, MOST_KEPT_FILES, Language, SourceFile, source_file
from tofrom.source.tokens import lex_directives

# C may use these as names. The grammar is that of C++, so it is shown them in capitals.
_RESERVED_ONLY_IN_CPP = re.compile(
    rb"\b(?:new|delete|this|class|template|typename|namespace|using|operator|private|public"
    rb"|protected|virtual|friend|explicit|mutable|export|try|catch|throw|concept|requires)\b"
)


@functools.lru_cache(maxsize=MOST_KEPT_FILES)
def tree_of(file: SourceFile) -> Node:
    return parse(file)


def parse(file: SourceFile) -> Node:
    grammar = tree_sitter_fortran if file.is_fortran else tree_sitter_cpp
    parser = tree_sitter.Parser(tree_sitter.Language(grammar.language()))
    content = bytearray(_statements_of(file))
    if file.path.endswith(".c"):
        content = bytearray(_RESERVED_ONLY_IN_CPP.sub(lambda word: word[0].upper(), content))
    tree = parser.parse(bytes(content)).root_node
    names = [] if file.is_fortran else list(filter(None, map(_loop_macro_at, descendants(tree))))
    for begin, end in (each.byte_range for each in names):
        content[begin:end] = (b"while" if end - begin >= len("while") else b"if").ljust(end - begin)
    return parser.parse(bytes(content)).root_node if names else tree


def _loop_macro_at(node: Node) -> Node | None:
    """The name in `FOR_ALL(i, n) { ... }`, which the grammar can only read once it says `while`."""
    if node.type == "expression_statement" and node.children[-1].is_missing:
        head, body = node.children[0], node.next_named_sibling
    elif (
        node.type == "function_definition"
        and node.parent
        and node.parent.type == "compound_statement"
    ):
        head, body = node.children[0], node.children[-1]
    else:
        return None
    is_call = head.type in ("call_expression", "function_declarator")
    name = head.children[0] if is_call and body and body.type == "compound_statement" else None
    return (
        name if name and name.type == "identifier" and name.end_byte - name.start_byte > 1 else None
    )


@functools.lru_cache(maxsize=MOST_KEPT_FILES)
def _statements_of(file: SourceFile) -> bytes:
    """The file as the grammars want it: in free form, without directives. No byte moves."""
    content = bytearray(file.with_line_feeds)

    def blank(begin: int, end: int) -> None:
        content[begin:end] = b" " * len(content[begin:end])

    for lexed in lex_directives(file):
        blank(lexed.begin, lexed.tokens[-1].end)
    if file.language is Language.FIXED_FORM:
        statement_end = 0
        for number in range(1, file.line_count + 1):
            line, start = file.line(number), file.start_of(number)
            blank(start + FIXED_FORM_WIDTH, start + len(line))
            if line[:1] in (b"c", b"C", b"*") or line.lstrip()[:1] in (b"!", b""):
                blank(start, start + len(line))
                continue
            if line[:5] == b"     " and line[5:6] not in b" 0":
                blank(statement_end, start + 6)
            statement_end = start + len(line)
    return bytes(content)


def text_of(file: SourceFile, node: Node) -> str:
    """On one line, without comments."""
    content = _statements_of(file)
    pieces, position = [], node.start_byte
    for each in descendants(node):
        if each.type in ("comment", "&") and each.is_extra:
            pieces.append(content[position : each.start_byte])
            position = each.end_byte
    pieces.append(content[position : node.end_byte])
    text = b" ".join(pieces).decode(errors="surrogateescape")
    return " ".join((text.replace("&", " ") if file.is_fortran else text).split())


def key_of(file: SourceFile, text: str) -> str:
    """Equal for two spellings of one expression."""
    text = text.replace(" ", "")
    return text.lower() if file.is_fortran else text.removeprefix("this->")


def descendants(node: Node) -> Iterator[Node]:
    """The node and all below it, in the order of the source."""
    waiting = [node]
    while waiting:
        node = waiting.pop()
        yield node
        waiting += reversed(node.children)


def ancestors(node: Node) -> Iterator[Node]:
    """Innermost first, without the node itself."""
    while node.parent is not None:
        node = node.parent
        yield node


def operands(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def operator_of(file: SourceFile, node: Node) -> str:
    sign = next((child for child in node.children if not child.is_named), None)
    return "" if sign is None else text_of(file, sign).lower()


def holds(node: Node, inner: Node) -> bool:
    return node.start_byte <= inner.start_byte and inner.end_byte <= node.end_byte


def nodes_on(file: SourceFile, line: int) -> Iterator[Node]:
    """Every node that has a byte on the line, outermost first."""
    begin, end = file.start_of(line), file.start_of(line + 1)
    waiting = [tree_of(file)]
    while waiting:
        node = waiting.pop()
        if node.start_byte < end and begin < node.end_byte:
            yield node
            waiting += reversed(node.named_children)


def renumbers_lines(file: SourceFile) -> bool:
    """By `#line 7`, or by a preprocessor's own `# 7 "a.c"`."""
    lines = (file.line(number).lstrip() for number in range(1, file.line_count + 1))
    commands = (each[1:].split()[:1] for each in lines if each.startswith(b"#"))
    return any(word == b"line" or word.isdigit() for each in commands for word in each)


def words_of(text: str) -> list[str]:
    return "".join(each if each.isalnum() or each == "_" else " " for each in text).split()


def comments_on(file: SourceFile, line: int) -> list[str]:
    """Of a comment that has several lines, only this line's part."""
    begin, end = file.start_of(line), file.start_of(line) + len(file.line(line))
    if file.language is Language.FIXED_FORM and not _statements_of(file)[begin:end].strip():
        return [file.text(begin, end)]
    return [
        file.text(max(node.start_byte, begin), min(node.end_byte, end))
        for node in nodes_on(file, line)
        if node.type == "comment"
    ]


def identifier_at(path: str, line: int, column: int) -> str:
    file = source_file(path)
    offset = file.start_of(line) + max(column - 1, 0)
    node = tree_of(file).descendant_for_byte_range(offset, offset + 1)
    return text_of(file, node) if node is not None and node.type == "identifier" else ""


def is_used_on(path: str, line: int, expression: str) -> bool:
    file = source_file(path)
    return any(text_of(file, node) == expression for node in nodes_on(file, line))


def mentions(path: str, line: int, expression: str) -> bool:
    """Does the line have the variable or member that the expression ends in?"""
    file = source_file(path)
    wanted = last_name(file, expression)
    return any(
        not node.children and key_of(file, text_of(file, node)) == wanted
        for node in nodes_on(file, line)
    )


def last_name(file: SourceFile, expression: str) -> str:
    """`halo` for `g%blk(i)%halo(1:n)`."""
    name = key_of(file, without_section(expression.strip()))
    return (
        name.replace("->", ".").replace("%", ".").replace("::", ".").rpartition(".")[2].strip("(*)")
    )


def assigned_from(path: str, line: int, function: str) -> str:
    """What a statement on the line stores the result of a call to this function in."""
    file = source_file(path)
    for node in nodes_on(file, line):
        if node.type == "identifier" and text_of(file, node).lower() == function:
            statement: Node | None = node
            while statement is not None:
                if target := _target_of(statement):
                    return text_of(file, target)
                statement = statement.parent
    return ""


def _target_of(node: Node) -> Node | None:
    if node.type in ("assignment_expression", "assignment_statement"):
        return node.child_by_field_name("left")
    if node.type != "init_declarator":
        return None
    while inner := node.child_by_field_name("declarator"):
        node = inner
    return node
