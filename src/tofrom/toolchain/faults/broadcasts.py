"""`copyprivate`, for which Flang drops the whole `single` construct from the device's code.

The device's side is compiled without the clause, and with a call that copies each variable's bytes.
"""

import contextlib
import re
from collections.abc import Iterator

from tofrom.errors import Miscompiled
from tofrom.toolchain.faults import markers, wording
from tofrom.toolchain.faults.wording import Rewrite, omp
from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.enumerations import Opcode
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.nvptx.broadcasts import broadcast
from tofrom.toolchain.preprocessed import Preprocessed
from tofrom.toolchain.side import Repair

_MARKER = "broadcast"
_FAULT = "dropped-single"
# Flang names the function that copies a variable after its type.
_COPIES_MORE_THAN_BYTES = re.compile(r"_copy_.*(heap|ptr|rec|class)")
_COPIER = 4


def replace_clauses(source: Preprocessed) -> Iterator[Rewrite]:
    for directive in source.directives:
        is_needed = directive.name == "single" and b"copyprivate" in source.file.content.lower()
        found = wording.region(source, directive) if is_needed else None
        closing = wording.closing_of(source, found) if found else None
        names = [
            name
            for each in (directive, closing)
            if each
            for name in wording.names_in(each, "copyprivate")
        ]
        if closing and names:
            # Flang confuses two blocks' variables of one name in a parallel region.
            ran = f"t__ran{directive.first_line}"
            calls = [
                line
                for name in names
                for line in wording.marker(_MARKER, f"loc({name})", f"sizeof({name})", ran)
            ]
            yield Rewrite(
                [
                    wording.before(directive, "block", f"integer :: {ran}", f"{ran} = 0"),
                    *map(wording.dropping, directive.clauses_named("copyprivate")),
                    wording.replacing(
                        closing, f"{ran} = 1", omp("end single nowait"), *calls, "end block"
                    ),
                ]
            )


def call_runtime(module: Module, host_ir: str) -> Iterator[Repair]:
    calls = markers.calls(module, _MARKER)
    with contextlib.closing(Builder(module)) as builder:
        for call in calls:
            _refuse_unless_plain(
                module.read_beside(host_ir), call.function.name, call.file, call.line
            )
            yield Repair(_FAULT, "", call.file, call.line)
            address, size, is_source = call.arguments
            pointer = builder.before(call).cast(
                Opcode.INTEGER_TO_POINTER, address, module.pointer_type
            )
            broadcast(builder, pointer, size, is_source)
            markers.erase(call)


def _refuse_unless_plain(host: Module, function: str, file: str, line: int) -> None:
    """The host's version of the same kernel or procedure shows what types the variables have."""
    owner = function.partition("..omp_par")[0]
    for call in host.calls_to("__kmpc_copyprivate"):
        is_ours = call.function.name.partition("..omp_par")[0] == owner
        if is_ours and _COPIES_MORE_THAN_BYTES.match(call.operand(_COPIER).name):
            raise Miscompiled(_FAULT, "", file, line)
