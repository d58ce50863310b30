"""The code of the user's default mappers, which Flang emits only where it applies one itself.

It never applies one to a member of another type, so a program may hold no code for it. We have
Flang compile its intermediate form of the declaring file again, with a use of each such mapper.
"""

import os
import re

from tofrom.errors import Miscompiled
from tofrom.toolchain.faults import mappers, rows
from tofrom.toolchain.front_end import FrontEnd
from tofrom.toolchain.ir.enumerations import Linkage
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value
from tofrom.toolchain.jobs import Job

_DECLARATION = re.compile(
    rf"^  omp\.declare_mapper @(\w+{mappers.DEFAULT_SUFFIX}) : (!fir\.type<(\w+).*) \{{$", re.M
)
_WITH_LOCATIONS = ("-mmlir", "--mlir-print-debuginfo", "-mmlir", "--mlir-print-local-scope")
_USE = """
func.func @use{name}(%object: !fir.ref<{type}>) {{
  %map = omp.map.info var_ptr(%object : !fir.ref<{type}>, {type})
      map_clauses(to) capture(ByRef) mapper(@{name}) -> !fir.ref<{type}>
  omp.target_enter_data map_entries(%map : !fir.ref<{type}>)
  return
}}
"""


def declared_in(module: Module, front_end: FrontEnd) -> tuple[str, list[re.Match[str]]]:
    """The file's intermediate form, and the declarations in it that the module has no code for."""
    if not any(directive.name == "declare mapper" for directive in front_end.source.directives):
        return "", []
    text = os.fsdecode(front_end.printed("-emit-hlfir", *_WITH_LOCATIONS))
    found = _DECLARATION.finditer(text)
    return text, [each for each in found if not module.function(rows.MAPPER_PREFIX + each[1])]


def add_code(
    module: Module, front_end: FrontEnd, text: str, declarations: list[re.Match[str]]
) -> None:
    uses = "".join(_USE.format(name=each[1], type=each[2]) for each in declarations)
    body, brace, rest = text.rpartition("\n}")
    path = front_end.scratch_file("mappers.fir", os.fsencode(body + uses + brace + rest))
    words = [word for word in front_end.job.words[:-3] if not word.startswith("-debug-info-kind")]
    if not front_end.write_ir(Job((*words, "-x", "fir", path)), f"{path}.bc"):
        type_name = declarations[0][3].rpartition("T")[2]
        raise Miscompiled("missing-mapper", type_name, os.path.abspath(front_end.job.input))
    other = module.read_beside(f"{path}.bc")
    _keep_only(other, mappers.repair(other, follow_pointers=False))
    module.link(other)


def _keep_only(module: Module, entries: list[Value]) -> None:
    """The linker then takes these, and whatever they need that the real module lacks."""
    for symbol in [*module.globals(), *module.functions()]:
        if symbol in entries or symbol.is_declaration:
            continue
        if symbol.linkage == Linkage.APPENDING:
            symbol.delete_variable()
        elif symbol.linkage not in (Linkage.INTERNAL, Linkage.PRIVATE):
            symbol.set_linkage(Linkage.LINK_ONCE_ODR)
