"""Writing the calls that stand for a directive. abi/openacc.py says what they pass."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tofrom.abi import openacc as abi
from tofrom.abi.openacc import Operand
from tofrom.source.directives import without_last_section
from tofrom.source.subscripts import brackets_in
from tofrom.toolchain.openacc.symbols import Symbol, is_pointer_in_c
from tofrom.toolchain.openacc.text import Text

CALLS_MODULE = "tofrom_openacc_calls"

_C_DECLARATIONS = (
    "long __tofrom_acc_directive(const char *, long, ...) "
    "__attribute__((not_tail_called, nomerge, nothrow)); "
    "void __tofrom_acc_end(long *) __attribute__((not_tail_called, nomerge, nothrow)); "
    "int tofrom_acc_device(void), tofrom_acc_is_workers_turn(void);"
)


class Argument(NamedTuple):
    """`expression` is worked out for the operand, if it has a value. `root` is its variable."""

    operand: Operand
    expression: str = ""
    root: Symbol = Symbol()


def root_of(item: str) -> str:
    """`grid` for `grid%u(1:n)`, and `p` for `(*p).x`."""
    name = item.lstrip("(* ")
    length = next((at for at, e in enumerate(name) if not (e.isalnum() or e in "_$:")), len(name))
    return name[:length]


class Calls:
    def __init__(self, text: Text) -> None:
        self._text = text

    def standalone(
        self, name: str, offset: int, arguments: list[Argument], condition: str = ""
    ) -> list[str]:
        raise NotImplementedError

    def opening(
        self, name: str, offset: int, arguments: list[Argument], condition: str = ""
    ) -> list[str]:
        """If the condition is false, no other clause is worked out."""
        raise NotImplementedError

    def closing(self, offset: int) -> list[str]:
        """`offset` is the directive's."""
        raise NotImplementedError

    def _site(self, name: str, offset: int, operands: Iterable[Operand]) -> str:
        return abi.site_text(name, self._text.line_of(offset), operands)


_ON_HOST = [Argument(Operand(abi.ON_HOST, "", ""))]


class CCalls(Calls):
    def __init__(self, text: Text, *, is_cxx: bool) -> None:
        super().__init__(text)
        self._is_cxx = is_cxx
        self.declarations = f'extern "C" {{ {_C_DECLARATIONS} }}' if is_cxx else _C_DECLARATIONS

    def standalone(
        self, name: str, offset: int, arguments: list[Argument], condition: str = ""
    ) -> list[str]:
        return [f"{{ if ({condition or 1}) {self._call(name, offset, arguments)}; }}"]

    def opening(
        self, name: str, offset: int, arguments: list[Argument], condition: str = ""
    ) -> list[str]:
        return ["{", self.until_end_of_block(name, offset, arguments, condition)]

    def until_end_of_block(
        self, name: str, offset: int, arguments: list[Argument], condition: str = ""
    ) -> str:
        call = self._call(name, offset, arguments)
        if condition:
            call = f"({condition}) ? {call} : {self._call(name, offset, _ON_HOST)}"
        attributes = "__attribute__((cleanup(__tofrom_acc_end), nodebug))"
        return f"long __tofrom_acc_{offset} {attributes} = {call};"

    def closing(self, offset: int) -> list[str]:
        return ["}"]

    def _call(self, name: str, offset: int, arguments: list[Argument]) -> str:
        words = [f"(long)({word})" for each in arguments for word in self._words(each, offset)]
        site = self._site(name, offset, (each.operand for each in arguments))
        literal = json.dumps(site, ensure_ascii=False)
        return f"__tofrom_acc_directive({', '.join([literal, str(len(words)), *words])})"

    def _words(self, argument: Argument, offset: int) -> Iterator[str]:
        item = argument.expression
        if abi.DATA not in argument.operand.form:
            yield from [item] * bool(item)
            return
        item = "(*this)" if without_last_section(item) == "this" else item
        groups = brackets_in(item, fortran=False)
        first = next((at for at, each in enumerate(groups) if each.has_section), None)
        array = item if first is None else item[: groups[first].begin]
        yield from (f"&({array})", is_pointer_in_c(array, is_cxx=self._is_cxx))
        if first is None:
            yield from ("0", f"sizeof({array})")
            return
        yield from (str(len(groups) - first), f"&({array})[0]")
        done = groups[first].begin
        for group in groups[first:]:
            parts = [each.strip() for each in group.subscripts[0].parts]
            if item[done : group.begin].strip() or len(parts) > 2:
                raise self._text.mistake(offset, f"`{item}` is not a variable or a subarray")
            lower, element = parts[0] or "0", f"sizeof(({array})[0])"
            length = (parts[1] if len(parts) > 1 else "1") or self._rest(array, lower, element)
            yield from (is_pointer_in_c(array, is_cxx=self._is_cxx), lower, length, element)
            array, done = f"({array})[0]", group.end
        if item[done:].strip():
            raise self._text.refusal(offset, f"a member of a subarray, as in `{item}`")

    def _rest(self, array: str, lower: str, element: str) -> str:
        """A pointer's length is unknown, so it means only where the pointer leads."""
        is_pointer = is_pointer_in_c(array, is_cxx=self._is_cxx)
        return f"{is_pointer} ? 1 : sizeof({array}) / {element} - ({lower})"


class FortranCalls(Calls):
    def standalone(
        self, name: str, offset: int, arguments: list[Argument], condition: str = ""
    ) -> list[str]:
        call = self._call(name, offset, arguments)
        return _block([f"if ({condition}) then", *call, "end if"] if condition else call)

    def opening(
        self, name: str, offset: int, arguments: list[Argument], condition: str = ""
    ) -> list[str]:
        call = self._call(name, offset, arguments)
        otherwise = self._call(name, offset, _ON_HOST)
        return _block(
            [f"if ({condition}) then", *call, "else", *otherwise, "end if"] if condition else call
        )

    def closing(self, offset: int) -> list[str]:
        return _block([f"call tofrom_acc_finish({self._text.line_of(offset)}_4)"])

    def _call(self, name: str, offset: int, arguments: list[Argument]) -> list[str]:
        lines: list[str] = []
        operands, count = [], 0
        for operand, item, root in arguments:
            if abi.DATA in operand.form:
                whole, (parent, _) = without_last_section(item), abi.split_member(item)
                form = abi.WITH_WHOLE * (whole != item) + abi.WITH_PARENT * bool(parent)
                form += abi.DECLARED * ("declared" in root.attributes and not parent)
                operand = operand._replace(form=operand.form + form)
                parts = [item, *[whole] * (whole != item), *[parent] * bool(parent)]
                lines += _described(parts, root_of(item) * ("optional" in root.attributes))
                count += len(parts)
            elif item:
                lines.append(f"call tofrom_acc_number({item})")
                count += 1
            operands.append(operand)
        site = self._site(name, offset, operands).replace("'", "''")
        return [*lines, f"call tofrom_acc_start('{site}', {count}_4)"]


def _described(parts: list[str], optional: str) -> list[str]:
    calls = [f"call tofrom_acc_data({each})" for each in parts]
    if not optional:
        return calls
    absent = ["call tofrom_acc_data()"] * len(parts)
    return [f"if (present({optional})) then", *calls, "else", *absent, "end if"]


def _block(lines: list[str]) -> list[str]:
    """Flang would take a `block` that comes first in an OpenMP region for the whole region."""
    return ["continue", "block", f"use {CALLS_MODULE}", *lines, "end block"]
