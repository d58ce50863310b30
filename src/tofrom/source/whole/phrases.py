"""Expressions as tokens whose variables are known, so that they can move between procedures."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from typing import Final, TypeAlias

from tree_sitter import Node

from tofrom.source.files import SourceFile
from tofrom.source.syntax import ancestors, operands, operator_of, text_of
from tofrom.source.whole.procedures import Name, Procedure

Phrase: TypeAlias = tuple[str | Name, ...]

_OPERATORS: Final = (
    "+",
    "-",
    "*",
    "/",
    "%",
    "<<",
    ">>",
    "?",
    ":",
    "<",
    ">",
    "&",
    "|",
    "==",
    "=",
    "<=",
)
_WHOLE_TOKENS: Final = ("qualified_identifier", "type_descriptor", "template_function")
_MOST_EXPANSIONS: Final = 4


def phrase_of(procedure: Procedure, node: Node) -> Phrase:
    return tokens_of(procedure.file, node, procedure.name_at)


def tokens_of(file: SourceFile, node: Node, name_at: Callable[[Node], Name]) -> Phrase:
    if node.type == "identifier":
        return () if node.is_missing else (name_at(node),)
    if not node.children or node.type.endswith(("literal", *_WHOLE_TOKENS)):
        return () if node.is_extra or node.is_missing else (text_of(file, node),)
    return tuple(token for child in node.children for token in tokens_of(file, child, name_at))


def spelled(phrase: Phrase) -> str:
    words = [each if isinstance(each, str) else each.text or each.key for each in phrase]
    pieces = []
    for earlier, word in itertools.pairwise(["(", *words]):
        if word in _OPERATORS and _ends_operand(earlier) and word != "%":
            word = f" {word} "
        pieces.append(
            f" {word}" if earlier in (",", ";", "for") or _is_word(earlier[-1] + word[0]) else word
        )
    return "".join(pieces)


def _is_word(text: str) -> bool:
    return text.replace("_", "a").isalnum()


def _ends_operand(token: str | Name) -> bool:
    if isinstance(token, Name):
        return True
    return token in (")", "]") or (_is_word(token[-1]) and token != "sizeof")


def names_of(phrase: Phrase) -> set[Name]:
    return {each for each in phrase if isinstance(each, Name)}


def outer_operators(phrase: Phrase) -> list[int]:
    """The positions of the binary operators that no brackets hold."""
    found, depth = [], 0
    for position, token in enumerate(phrase):
        depth += (token in ("(", "[")) - (token in (")", "]"))
        if not depth and position and token in _OPERATORS and _ends_operand(phrase[position - 1]):
            found.append(position)
    return found


def enclosed(phrase: Phrase, *, in_product: bool = False) -> Phrase:
    """In parentheses, if an operator beside it would otherwise take it apart."""
    operators = {phrase[each] for each in outer_operators(phrase)} - (
        {"*"} if in_product else set()
    )
    return ("(", *phrase, ")") if operators else phrase


def bare(phrase: Phrase) -> Phrase:
    """Without parentheses around all of it."""
    depths = list(itertools.accumulate((each == "(") - (each == ")") for each in phrase))
    return bare(phrase[1:-1]) if phrase[:1] == ("(",) and all(depths[:-1]) else phrase


def substituted(phrase: Phrase, table: dict[Phrase, Phrase]) -> Phrase:
    """A key that has operators of its own matches only a whole phrase."""
    if phrase in table:
        return bare(table[phrase])
    keys = sorted((each for each in table if not outer_operators(each)), key=len, reverse=True)
    result: list[str | Name] = []
    position = 0
    while position < len(phrase):
        key = next((each for each in keys if _stands_at(each, phrase, position)), None)
        result += table[key] if key else phrase[position : position + 1]
        position += len(key) if key else 1
    return tuple(result)


def _stands_at(key: Phrase, phrase: Phrase, position: int) -> bool:
    """`*p` is neither in `n * p` nor in `*p->x`."""
    end = position + len(key)
    is_product = position > 0 and _ends_operand(phrase[position - 1])
    is_apart = key[0] == "*" and (is_product or phrase[end : end + 1] in (("->",), ("[",), (".",)))
    return phrase[position:end] == key and not is_apart


def writes_to(procedure: Procedure, name: Name) -> list[Node]:
    """The assignments and initializers of a variable, and the places that take its address."""
    found = []
    for node in procedure.nodes_of(name):
        while (parent := node.parent) and _leads_to_name(parent, node):
            node = parent
        if parent is None or operands(parent)[0] != node:
            continue
        is_exposed = (
            parent.type == "pointer_expression" and operator_of(procedure.file, parent) == "&"
        )
        kinds = ("assignment", "init_declarator", "update_expression", "field_initializer")
        if is_exposed or parent.type.startswith(kinds):
            found.append(parent)
    return found


def _leads_to_name(parent: Node, node: Node) -> bool:
    return parent.type == "pointer_declarator" or parent.child_by_field_name("field") == node


def expansions(phrase: Phrase) -> Iterator[Phrase]:
    """The phrase, and then with ever more variables replaced by the one value that they get."""
    for _ in range(_MOST_EXPANSIONS):
        yield phrase
        table: dict[Phrase, Phrase] = {
            (name,): enclosed(value, in_product=not {"/", "%"} & set(phrase))
            for name in names_of(phrase)
            if (value := _only_value(name))
        }
        if not table:
            return
        phrase = substituted(phrase, table)


def _only_value(name: Name) -> Phrase | None:
    """Plain arithmetic, whose own variables do not change afterwards."""
    owner = name.owner
    writes = writes_to(owner, name) if owner and name not in owner.parameters else []
    if owner is None or len(writes) != 1 or operator_of(owner.file, writes[0]) != "=":
        return None
    value = phrase_of(owner, operands(writes[0])[-1])
    is_conditional = writes[0].type != "init_declarator" and any(
        each.type not in ("expression_statement", "compound_statement", "function_definition")
        for each in itertools.takewhile(lambda each: each != owner.node, ancestors(writes[0]))
    )
    later = (e for each in names_of(value) for e in writes_to(owner, each))
    if is_conditional or any(each.start_byte > writes[0].start_byte for each in later):
        return None
    return None if has_effect(value) or "{" in value else value


def has_effect(phrase: Phrase) -> bool:
    """Whether it calls or assigns something, and so might not have the same value twice."""
    is_called = any(
        word == "("
        and earlier != "sizeof"
        and earlier not in ("size", "length", ")")
        and _is_callee(earlier)
        for earlier, word in itertools.pairwise(phrase)
    )
    return is_called or not {"++", "--", "="}.isdisjoint(phrase)


def _is_callee(token: str | Name) -> bool:
    if isinstance(token, Name):
        return not token.key.isupper()  # by custom, a macro that only does arithmetic
    return not token.startswith(("static_cast", "std::min", "std::max")) and (
        _ends_operand(token) or (token.endswith(">") and len(token) > 2)
    )
