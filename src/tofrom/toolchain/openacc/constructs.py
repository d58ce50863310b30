"""A file's OpenACC directives as a tree, each with the statements that it governs."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from tree_sitter import Node

from tofrom.source.directives import Clause, WrittenDirective
from tofrom.source.openacc import COMPUTE, IN_KERNELS
from tofrom.source.statements import PROCEDURES
from tofrom.source.syntax import ancestors, operands, tree_of
from tofrom.toolchain.openacc.text import Text

_BLOCKS = (*COMPUTE, "data", "host_data")
_LOOPS = ("for_statement", "for_range_loop", "do_loop")
_C_BLOCKS = ("compound_statement", "case_statement", "labeled_statement")
_DECLARATIVE = ("declare", "routine")


@dataclass(eq=False)
class Construct:
    """`holder` is the innermost node around the directive. `closing` is Fortran's `end`."""

    directive: WrittenDirective
    holder: Node
    statements: list[Node] = field(default_factory=list)
    closing: WrittenDirective | None = None
    parent: "Construct | None" = None
    children: list["Construct"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.directive.name

    @property
    def kind(self) -> str:
        """`parallel` for `parallel loop` too."""
        return self.name.removesuffix(" loop")

    @property
    def is_loop(self) -> bool:
        return self.name.endswith("loop")

    @property
    def begin(self) -> int:
        return self.directive.begin

    @property
    def end(self) -> int:
        if self.closing is not None and not self.is_loop:
            return self.closing.end
        return self.statements[-1].end_byte if self.statements else self.directive.end

    def holds(self, offset: int) -> bool:
        return self.begin <= offset < self.end

    def clauses(self, *names: str) -> list[Clause]:
        return self.directive.clauses_named(*names)

    def items(self, *names: str) -> list[str]:
        return [item.text for clause in self.clauses(*names) for item in clause.items]

    def outwards(self) -> Iterator["Construct"]:
        """Itself first."""
        yield self
        yield from self.parent.outwards() if self.parent else ()

    def inwards(self) -> Iterator["Construct"]:
        """Itself first."""
        yield self
        for child in self.children:
            yield from child.inwards()


def constructs_of(text: Text, directives: list[WrittenDirective]) -> list[Construct]:
    """All of them, in the order of the source."""
    found: list[Construct] = []
    unclosed: list[Construct] = []
    for directive in directives:
        if directive.name.startswith("end "):
            _close(text, directive, found, unclosed)
            continue
        found.append(construct := Construct(directive, node_around(text, directive.begin)))
        if construct.holder.is_error:
            raise text.refusal(directive.begin, "the syntax of the code around this directive")
        if text.is_fortran and construct.name in _BLOCKS:
            unclosed.append(construct)
        elif construct.is_loop or construct.name in (*_BLOCKS, "atomic"):
            construct.statements = _statements_after(text, construct)
    for construct in unclosed:
        problem = f"this `{construct.name}` has no `end {construct.name}`"
        raise text.mistake(construct.begin, problem)
    around: list[Construct] = []
    for construct in found:
        around = [each for each in around if each.holds(construct.begin)]
        if around:
            construct.parent = around[-1]
            around[-1].children.append(construct)
        around.append(construct)
        _check_place(text, construct)
    return found


def node_around(text: Text, offset: int) -> Node:
    """The innermost node around a place between statements."""
    node = tree_of(text.code)
    while inner := [each for each in operands(node) if _is_inside(text, each, offset)]:
        node = inner[0]
    return node


def _is_inside(text: Text, node: Node, offset: int) -> bool:
    """A Fortran statement may take in the blank lines after it."""
    begin = node.start_byte
    if node.type == "program" and node.children[0].type != "program_statement":
        begin = node.prev_named_sibling.end_byte - 1 if node.prev_named_sibling else -1
    if not begin < offset < node.end_byte:
        return False
    return bool(text.code.content[offset : node.end_byte].strip())


def _statements_after(text: Text, construct: Construct) -> list[Node]:
    later = [
        each
        for each in operands(construct.holder)
        if each.start_byte >= construct.begin and each.type != "statement_label"
    ]
    first = later[0] if later else None
    while first is not None and first.type in ("attributed_statement", "labeled_statement"):
        first = operands(first)[-1]
    if construct.is_loop and (first is None or first.type not in _LOOPS):
        loop = "`do`" if text.is_fortran else "`for`"
        raise text.mistake(construct.begin, f"a {loop} loop must follow `{construct.name}`")
    if first is None or first.type == "declaration":
        raise text.mistake(construct.begin, f"a statement must follow `{construct.name}`")
    return later[:2] if text.is_fortran and construct.clauses("capture") else [first]


def _close(
    text: Text, closing: WrittenDirective, found: list[Construct], unclosed: list[Construct]
) -> None:
    name = closing.name.removeprefix("end ")
    is_awaited = bool(unclosed) and unclosed[-1].name == name
    for construct in found:
        if construct.closing or not construct.statements or construct.end > closing.end:
            continue
        is_next = not text.code.content[construct.end : closing.begin].strip(b"; \t\n")
        # Compilers let `end parallel` close a `parallel loop` too.
        if is_next and (construct.name == name or (construct.kind == name and not is_awaited)):
            construct.closing = closing
            return
    if not is_awaited:
        problem = f"this `{closing.name}` closes no `{name}`"
        if unclosed:
            problem += (
                f"; the `{unclosed[-1].name}` of line {text.line_of(unclosed[-1].begin)} is open"
            )
        raise text.mistake(closing.begin, problem)
    construct = unclosed.pop()
    construct.closing = closing
    nodes = operands(construct.holder)
    construct.statements = [each for each in nodes if construct.holds(each.start_byte)]
    if construct.statements and _is_inside(text, construct.statements[-1], closing.begin):
        problem = f"this `{closing.name}` is not in the same block as its `{name}`"
        raise text.mistake(closing.begin, problem)


def _check_place(text: Text, construct: Construct) -> None:
    name, holder = construct.name, construct.holder
    if construct.parent and any(each.kind in COMPUTE for each in construct.parent.outwards()):
        if name not in IN_KERNELS:
            raise text.refusal(construct.begin, f"`{name}` inside a compute construct")
    elif name not in _DECLARATIVE and procedure_of(holder) is None:
        raise text.mistake(construct.begin, f"`{name}` must be inside a procedure")
    is_alone = not construct.statements and name not in (*_DECLARATIVE, "cache")
    if is_alone and not text.is_fortran and holder.type not in _C_BLOCKS:
        raise text.mistake(construct.begin, f"`{name}` is no statement, so it needs braces here")


def procedure_of(node: Node) -> Node | None:
    return next((each for each in (node, *ancestors(node)) if each.type in PROCEDURES), None)
