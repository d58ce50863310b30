"""Flang's `mpi` and `mpi_f08` modules, for an MPI whose own were built by another compiler.

Both hold only interfaces to the routines that `mpif.h` goes with, which any compiler can call.
A handle of `mpi_f08` is laid out as its integer, and a status as its array. The constants come from
the library's `mpif.h`, and the routines' parameters from its `mpi.h`.
"""

import json
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from tofrom.errors import UsageError
from tofrom.toolchain.fortran_modules import compile_in
from tofrom.toolchain.llvm import Llvm
from tofrom.toolchain.mpi_calls import COMPARISONS

_HANDLES = (
    *("MPI_Comm", "MPI_Datatype", "MPI_Errhandler", "MPI_File", "MPI_Group", "MPI_Info"),
    *("MPI_Message", "MPI_Op", "MPI_Request", "MPI_Session", "MPI_Win"),
)
_KINDS = {
    "MPI_Aint": "MPI_ADDRESS_KIND",
    "MPI_Offset": "MPI_OFFSET_KIND",
    "MPI_Count": "MPI_COUNT_KIND",
}
_ONLY_IN_C = re.compile(r"MPI_T_|MPI_Pcontrol|.*_(c|f|f08)2(c|f|f08)$|.*_(c|toint|fromint)$")
_TAKE_COMMAND_LINE = ("MPI_Init", "MPI_Init_thread", "MPI_Info_create_env")
_IGNORED = {"mpi_status_ignore": "", "mpi_statuses_ignore": "(1)"}  # with their shapes
_CONSTANT = re.compile(r"^integer\(4\),parameter::(mpi_\w+)=(-?\d+)_4$", re.MULTILINE)

# Open MPI's own has a version for each type of gfortran's, which Flang does not all have.
_SIZE_OF = """\
      interface
      subroutine MPI_Sizeof(x, size, ierror)                            &
     &  bind(c, name="tofrom_sizeof")
      type(*), dimension(..), intent(in) :: x
      integer(4), intent(out) :: size
      integer(4), intent(out), optional :: ierror
      end subroutine
      end interface
"""


class _Routine(NamedTuple):
    """Each parameter has a name, and a C type."""

    name: str
    result: str
    parameters: list[tuple[str, str]]


def build(folder: Path, llvm: Llvm, header: Path, searched: list[Path]) -> None:
    flags = [f"-I{each}" for each in (folder, header.parent, *searched)]
    lines = header.read_text(errors="replace").splitlines(keepends=True)
    kept = [line for line in lines if "mpif-sizeof.h" not in line or line.startswith("!")]
    (folder / "mpif.h").write_text("".join(kept) + _SIZE_OF * (kept != lines))

    def make(name: str, body: list[str]) -> None:
        source = folder / f"{name}.f90"
        source.write_text("\n".join([f"module {name}", *body, "end module", ""]))
        compile_in(folder, llvm, [*flags, source.name])

    make("tofrom_mpif", ["include 'mpif.h'", _SIZE_OF * (kept == lines)])
    declared = (folder / "tofrom_mpif.mod").read_text()
    constants = {name.upper(): int(value) for name, value in _CONSTANT.findall(declared)}
    routines, types = _read_c_header(llvm, flags, list(constants))
    taken = set(re.findall(r"\w+", declared))
    routines = [each for each in routines if each.name.lower() not in taken]
    make("mpi", ["use tofrom_mpif", "implicit none", *_interfaces(routines, is_f08=False)])
    handles = {name: type_ for name, type_ in types.items() if type_ in _HANDLES}
    retyped = [*handles, *_IGNORED]
    renames = "".join(f", &\nraw_{number} => {name}" for number, name in enumerate(retyped))
    make("tofrom_status", [*_status_type(constants), *_ignored_statuses(declared)])
    make(
        "mpi_f08",
        [
            f"use tofrom_mpif{renames}",
            f"use tofrom_status, only: MPI_Status, {', '.join(_IGNORED)}",
            "implicit none",
            *(line for type_ in _HANDLES for line in _handle_type(type_)),
            *(f"private :: raw_{number}" for number in range(len(retyped))),
            *(f"type({t}), parameter :: {n} = {t}({constants[n]})" for n, t in handles.items()),
            *_interfaces(routines, is_f08=True),
        ],
    )


def _read_c_header(
    llvm: Llvm, flags: list[str], constants: list[str]
) -> tuple[list[_Routine], dict[str, str]]:
    """The routines, and the type of each constant that C has too."""
    probes = [f"#ifdef {n}\nvoid probe_{n}(void) {{ {n}; }}\n#endif\n" for n in constants]
    command = [llvm.clang, "-fsyntax-only", "-w", "-ferror-limit=0", "-Xclang", "-ast-dump=json"]
    run = subprocess.run(
        [*command, *flags, "-x", "c", "-"],
        input="#include <mpi.h>\n" + "".join(probes),
        capture_output=True,
        text=True,
        errors="replace",
    )
    routines, types = {}, {}
    for node in json.loads(run.stdout or "{}").get("inner", []):
        name, inner = node.get("name", ""), node.get("inner", [])
        if node["kind"] != "FunctionDecl":
            continue
        if name.startswith("probe_") and (statements := inner[-1].get("inner")):
            types[name.removeprefix("probe_")] = statements[0].get("type", {}).get("qualType", "")
        elif name.startswith("MPI_") and not _ONLY_IN_C.match(name):
            result = node["type"]["qualType"].partition(" (")[0]
            routines[name] = _Routine(name, result, list(_parameters(name, inner)))
    if not routines:
        raise UsageError("there is no mpi.h beside this MPI's mpif.h; add its folder with -I")
    return list(routines.values()), types


def _parameters(routine: str, nodes: list[dict[str, Any]]) -> Iterator[tuple[str, str]]:
    own = [node for node in nodes if node["kind"] == "ParmVarDecl"]
    for number, node in enumerate(own[2:] if routine in _TAKE_COMMAND_LINE else own):
        yield node.get("name", f"argument{number}"), node["type"]["qualType"]


def _handle_type(name: str) -> Iterator[str]:
    yield from (f"type, bind(c) :: {name}", "integer(4) :: MPI_VAL", "end type")
    for operator, prefix in COMPARISONS.items():
        yield f"interface operator({operator})"
        yield f"elemental logical(4) function {prefix}{name}(left, right)"
        yield from ("import", f"type({name}), intent(in) :: left, right", "end function")
        yield "end interface"


def _status_type(constants: dict[str, int]) -> Iterator[str]:
    public = {constants[name]: name for name in ("MPI_SOURCE", "MPI_TAG", "MPI_ERROR")}
    yield "type, bind(c) :: MPI_Status"
    for at in range(1, constants["MPI_STATUS_SIZE"] + 1):
        yield f"integer(4) :: {public.get(at, f'internal{at}')}"
    yield "end type"


def _ignored_statuses(declared: str) -> Iterator[str]:
    """The library knows them by their addresses, so their common blocks are declared once more.

    `declared` is the module file of `mpif.h`, in which Flang has put each declaration on one line.
    """
    yield from (f"type(MPI_Status) :: {name}{shape}" for name, shape in _IGNORED.items())
    for statement, block, listed in re.findall(r"^(common(/\w+/)(.*))$", declared, re.MULTILINE):
        members = listed.split(",")
        if any(each in _IGNORED for each in members):
            others = [rf".*::{each}\b.*" for each in members if each not in _IGNORED]
            pattern = "|".join([*others, f"bind.*::{block}"])
            yield from (line for line in declared.splitlines() if re.fullmatch(pattern, line))
            yield statement


def _interfaces(routines: list[_Routine], *, is_f08: bool) -> Iterator[str]:
    yield "interface"
    for routine in routines:
        names = [name for name, _ in routine.parameters]
        if routine.result == "int":
            yield f"subroutine {routine.name}({', '.join([*names, 'ierror'])})"
            yield from ("import", f"integer(4){', optional' * is_f08} :: ierror")
        elif routine.result in _KINDS:
            yield f"function {routine.name}({', '.join(names)})"
            yield from ("import", f"integer({_KINDS[routine.result]}) :: {routine.name}")
        else:
            continue
        for name, c_type in routine.parameters:
            yield from _declaration(name, c_type, is_f08=is_f08)
        yield "end"
    yield "end interface"


def _declaration(name: str, c_type: str, *, is_f08: bool) -> Iterator[str]:
    """C does not tell an array from a result, nor a logical from an integer."""
    base = next(word for word in re.findall(r"\w+", c_type) if word != "const")
    ignored = "r"
    if base.endswith(("_function", "_fn")):
        yield f"external :: {name}"
        return
    if base in ("void", "MPI_Status"):  # a status is an array of integers in `mpi`
        type_, ignored = "type(*)", "tkr"
    elif base == "char":
        type_ = "character(*)"
    elif base in _KINDS:
        type_ = f"integer({_KINDS[base]})"
    elif base in _HANDLES:
        type_ = f"type({base})" if is_f08 else "integer(4)"
    else:
        type_, ignored = "integer(4)", "tr"
    yield from (f"{type_} :: {name}(*)", f"!dir$ ignore_tkr({ignored}) {name}")
