"""What well-known procedures do with the arrays that they are given. Others may do anything."""

from typing import Final

from tofrom.source.whole.uses import Role

_NOTHING: Final = (
    *("size", "lbound", "ubound", "shape", "allocated", "associated", "present", "kind"),
    *("sizeof", "c_sizeof", "storage_size", "assert", "omp_target_is_present"),
)
_ENDS: Final = ("free", "realloc", "omp_free", "_mm_free", "posix_memalign", "move_alloc")
_ONLY_READS: Final = (
    *("printf", "fprintf", "puts", "fputs", "fwrite", "write", "memcmp", "strcmp", "strncmp"),
    *("strlen", "accumulate", "equal", "max_element", "min_element", "count", "count_if", "find"),
    *("inner_product", "is_sorted", "all_of", "any_of", "vector", "string"),
    *("mpi_send", "mpi_isend", "mpi_ssend", "mpi_issend", "mpi_bsend", "mpi_rsend"),
)
# By the positions of the arguments that they write. They read the others.
_WRITES: Final = {
    **dict.fromkeys(("memset", "memcpy", "memmove", "strcpy", "strncpy", "fread", "fill_n"), (0,)),
    **dict.fromkeys(("fill", "iota", "generate"), (0, 1)),
    **dict.fromkeys(("copy", "copy_n"), (2,)),
    **dict.fromkeys(("mpi_recv", "mpi_irecv", "random_number"), (0,)),
    "mpi_sendrecv": (5,),
}
_UPDATES: Final = {"mpi_allreduce": (1,), "mpi_reduce": (1,)}
_WRITES_ELEMENTS: Final = ("swap", "exchange", "tie")


def role_in(function: str, position: int, *, is_value: bool) -> Role:
    """`is_value` says that the argument is an element in C, or is given to a Fortran function."""
    function = function.lower()
    if function in _NOTHING and not (is_value and function == "assert"):
        return Role.NOTHING
    if function in _ENDS:
        return Role.ENDED
    if function in _ONLY_READS or (is_value and function not in (*_WRITES_ELEMENTS, "c_loc")):
        return Role.READS
    if function in _WRITES:
        return Role.WRITES if position in _WRITES[function] else Role.READS
    return Role.UPDATES if position in _UPDATES.get(function, (position,)) else Role.READS
