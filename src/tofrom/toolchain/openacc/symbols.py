"""What kind of thing each name is. Only the compiler can tell, so we ask it."""

import os
import re
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node

from tofrom.source.syntax import ancestors, descendants, operands, text_of
from tofrom.toolchain.front_end import FrontEnd
from tofrom.toolchain.jobs import Job, JobFailedError, attempt, output_of, show
from tofrom.toolchain.openacc.constructs import Construct
from tofrom.toolchain.openacc.text import Text
from tofrom.toolchain.preprocessed import Edit

# Flang's module files do not record `declare target`, so a module gets a constant for each such
# variable. Its name is this and then the variable's.
DECLARED_PREFIX = "tofrom_acc_"


class Symbol(NamedTuple):
    """A variable. In a C++ template it may be neither a scalar nor an aggregate."""

    is_scalar: bool = False  # as a C pointer is
    is_aggregate: bool = False
    is_pointer: bool = False
    is_constant: bool = False
    is_local: bool = False
    attributes: frozenset[str] = frozenset()  # Fortran's, with `derived`, and `declared`


class Symbols:
    def find(self, name: str, place: Node, offset: int) -> Symbol | None:
        """None if it is no variable. `offset` is that of a directive, which lies in `place`."""
        raise NotImplementedError


def is_pointer_in_c(expression: str, *, is_cxx: bool) -> str:
    """A constant expression for any type. The comma turns an array into a pointer."""
    if is_cxx:
        return f"__is_pointer(__typeof__({expression}))"
    same = f"__typeof__({expression}), __typeof__(((void)0, {expression}))"
    return f"(__builtin_classify_type({expression}) == 5 && __builtin_types_compatible_p({same}))"


class CSymbols(Symbols):
    """Beside each directive we declare a type for each name, whose size answers our questions."""

    _ANSWER = re.compile(rb"TypedefDecl .*?(invalid )?tofrom_probe_(\d+) 'char ?\[(.*)\]'")
    _POINTER, _CONSTANT = 32, 64
    _AGGREGATES = (5, 12, 13, 14)  # the classes of arrays, structs and unions

    def __init__(
        self, front_end: FrontEnd, text: Text, wanted: Iterable[tuple[Construct, set[str]]]
    ) -> None:
        self._is_cxx = "c++" in front_end.job.words[-2]
        asked: list[tuple[int, str]] = []
        edits = []
        for construct, names in wanted:
            probes = [self._probe(len(asked) + at, name) for at, name in enumerate(names)]
            asked += [(construct.begin, name) for name in names]
            block = f"{{ {' '.join(probes)} 0; }}"
            probe = f"if (({block})) ; else" if construct.statements else block
            edits.append(Edit(construct.begin, construct.directive.end, probe))
        self._found: dict[tuple[int, str], Symbol] = {}
        if asked:
            path = front_end.scratch_file("probes", text.edited(edits).for_compiler())
            job = front_end.job.reading_preprocessed(path).without(
                "-fopenmp", "-fcolor-diagnostics"
            )
            job = job.without_option("-ferror-limit").writing("-ast-dump", "-")
            words = job.adding("-ast-dump-filter", "tofrom_probe_").words
            printed = subprocess.run(
                words, capture_output=True
            ).stdout  # It fails for non-variables.
            for is_invalid, number, size in self._ANSWER.findall(printed):
                if not is_invalid and b"recovery" not in size:
                    self._found[asked[int(number)]] = self._symbol(size)

    def _probe(self, number: int, name: str) -> str:
        type_ = f"__typeof__({name})"
        is_constant = (
            f"__is_const({type_})"
            if self._is_cxx
            else f"__builtin_types_compatible_p({type_} *, const {type_} *)"
        )
        pointer = f"{self._POINTER} * {is_pointer_in_c(name, is_cxx=self._is_cxx)}"
        answers = f"__builtin_classify_type({name}) + {pointer} + {self._CONSTANT} * {is_constant}"
        return f"typedef char tofrom_probe_{number}[0 * sizeof(&({name})) + {answers}];"

    def _symbol(self, size: bytes) -> Symbol:
        if not size.isdigit():
            return Symbol()
        is_pointer = bool(int(size) & self._POINTER)
        is_aggregate = not is_pointer and int(size) % self._POINTER in self._AGGREGATES
        is_constant = bool(int(size) & self._CONSTANT) and not is_aggregate and not is_pointer
        return Symbol(not is_aggregate, is_aggregate, is_pointer, is_constant)

    def find(self, name: str, place: Node, offset: int) -> Symbol | None:
        return self._found.get((offset, name))


@dataclass
class _Scope:
    kind: str
    name: str
    details: dict[str, str] = field(default_factory=dict)  # what Flang prints after each name
    inner: list["_Scope"] = field(default_factory=list)

    def blocks(self) -> Iterator["_Scope"]:
        for each in self.inner:
            yield from [each] * (each.kind == "BlockConstruct")
            yield from () if each.kind == "Subprogram" else each.blocks()


class FortranSymbols(Symbols):
    """From Flang's dump of its symbol tables, which has those of the modules in use too."""

    _SCOPE = re.compile(r"(\w+) scope: (?:([\w$]+) )?")
    _ENTRY = re.compile(r"([\w$]+)(.*)")
    _USE = re.compile(r": Use from ([\w$]+) in ([\w$]+)")
    _UNITS = ("module", "submodule", "program", "subroutine", "function", "module_procedure")

    def __init__(self, front_end: FrontEnd, text: Text, declared: set[tuple[str, str]]) -> None:
        """`declared` has the module and the name of each variable that this file declares so."""
        self._text, self._declared = text, declared
        self._root = _Scope("", "")
        self._modules: dict[str, _Scope] = {}
        open_scopes = [(-1, self._root)]
        for line in _dump(front_end, text).splitlines():
            depth, words = len(line) - len(line.lstrip()), line.strip()
            while open_scopes[-1][0] >= depth:
                open_scopes.pop()
            if (match := self._SCOPE.match(words)) and match[1] != "Global":
                scope = _Scope(match[1], (match[2] or "").lower())
                open_scopes[-1][1].inner.append(scope)
                open_scopes.append((depth, scope))
                if scope.kind == "Module":
                    self._modules[scope.name] = scope
            elif match := self._ENTRY.match(words):
                is_block = ": CommonBlockDetails" in match[2]
                open_scopes[-1][1].details[f"/{match[1]}/" if is_block else match[1]] = match[2]

    def find(self, name: str, place: Node, offset: int) -> Symbol | None:
        around = [place, *ancestors(place)]
        for node in (each for each in around if each.type == "associate_statement"):
            names = (each for each in descendants(node) if each.type == "association")
            if any(text_of(self._text.code, operands(each)[0]).lower() == name for each in names):
                return Symbol()
        scopes = self._scopes_of(around)
        own = next((each for each in scopes if each.kind != "BlockConstruct"), None)
        for scope in scopes:
            if ": HostAssoc" not in scope.details.get(name, ": HostAssoc"):
                return self._symbol(scope, name, is_own=scope is own or scope.kind[0] == "B")
        return None

    def members_of(self, block: str, place: Node) -> list[str]:
        """Of a common block, which is written `/name/`."""
        scopes = self._scopes_of([place, *ancestors(place)])
        details = next((each.details[block] for each in scopes if block in each.details), "")
        return details.rpartition(":")[2].split()

    def has_implicit_types(self, place: Node) -> bool:
        statements = (e for scope in (place, *ancestors(place)) for e in operands(scope))
        rules = (each for each in statements if each.type == "implicit_statement")
        return not any(part.type == "none" for each in rules for part in each.children)

    def _scopes_of(self, around: list[Node]) -> list[_Scope]:
        """Innermost first."""
        scopes, unit, unit_node = [self._root], self._root, around[-1]
        for node in reversed(around):
            if node.type in self._UNITS:
                unit, unit_node = self._unit_in(unit, node), node
                scopes += [*self._ancestors_of(unit), unit]
            elif node.type == "block_construct":
                blocks = [each for each in descendants(unit_node) if each.type == node.type]
                scopes += list(unit.blocks())[blocks.index(node) :][:1]
        return scopes[:0:-1]

    def _unit_in(self, outer: _Scope, node: Node) -> _Scope:
        name = name_of_unit(self._text, node)
        if node.type == "submodule":
            return self._modules.get(name, _Scope("", ""))
        kind = "MainProgram" if node.type == "program" else ""
        alike = [each for each in outer.inner if each.kind == kind or each.name == name]
        return alike[-1] if alike else _Scope("", "")

    def _ancestors_of(self, unit: _Scope) -> list[_Scope]:
        """A submodule's scope lies inside its parent's."""
        parents = [each for each in self._modules.values() if any(e is unit for e in each.inner)]
        if unit.kind != "Module" or not parents:
            return []
        return [*self._ancestors_of(parents[0]), parents[0]]

    def _symbol(self, scope: _Scope, name: str, *, is_own: bool) -> Symbol | None:
        details = scope.details.get(name, "")
        if (use := self._USE.search(details)) and use[2] in self._modules:
            return self._symbol(self._modules[use[2]], use[1], is_own=False)
        head, _, rest = details.partition(": ")
        if not rest.startswith(("ObjectEntity", "Entity")):
            return None
        attributes = set(re.findall(r"[a-z]+(?:\(\w+\))?", head.lower()))
        if DECLARED_PREFIX + name in scope.details or (scope.name, name) in self._declared:
            attributes.add("declared")
        rest, has_value, _ = rest.partition(" init:")
        attributes |= {"save"} if has_value else set()
        attributes |= {"derived"} if re.search(r"type: (TYPE|CLASS)", rest) else set()
        is_scalar = bool(re.search(r"type: (INTEGER|REAL|COMPLEX|LOGICAL|UNSIGNED)", rest))
        is_scalar &= " shape:" not in rest and not attributes & {"pointer", "allocatable"}
        is_local = is_own and not re.search(" dummy| funcResult", rest)
        is_local &= not attributes & {"save", "incommonblock"}
        is_constant = "parameter" in attributes
        return Symbol(is_scalar, not is_scalar, False, is_constant, is_local, frozenset(attributes))


def name_of_unit(text: Text, unit: Node) -> str:
    names = [each for each in operands(unit)[0].children if each.type == "name"]
    return text_of(text.code, names[-1]).lower() if names else ""


def _dump(front_end: FrontEnd, text: Text) -> str:
    """The modules that this writes go to a folder of their own."""
    name = os.path.basename(front_end.job.input) if front_end.job.input != "-" else "input.f90"
    folder = os.path.join("symbols", os.path.basename(front_end.job.output))
    path = front_end.scratch_file(os.path.join(folder, name), text.for_compiler())
    job = front_end.job.reading_preprocessed(path).without("-fopenmp")
    job = _writing_modules_to(job, os.path.dirname(path))
    if printed := output_of(job.writing("-fdebug-dump-symbols", "-")):
        return printed.decode(errors="replace")
    failure, messages = attempt(job.writing("-fsyntax-only", "-"), None)
    show(messages.replace(path, front_end.job.input))
    raise failure or JobFailedError(1)


def _writing_modules_to(job: Job, folder: str) -> Job:
    words = job.words
    old = [words[at + 1] for at, word in enumerate(words) if word in ("-module-dir", "-J")]
    job = job.without_option("-module-dir").without_option("-J")
    searched = [f"-I{each}" for each in old]
    return Job((*job.words[:-3], *searched, "-module-dir", folder, *job.words[-3:]))
