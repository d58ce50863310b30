"""What the routines of BLAS, and the common ones of LAPACK, read and write.

Of a routine that is missing here, foreign.py still notices the writes.
"""

import re
from collections.abc import Callable
from functools import partial

from tofrom.toolchain.instrument.blas import Call, Description
from tofrom.toolchain.instrument.site import Site

# The bytes of an element, and how many reals it has.
_TYPES = {"s": (4, 1), "d": (8, 1), "c": (8, 2), "z": (16, 2)}
_INTEGER = 4
_NAME = re.compile(r"cblas_(?P<c>\w+)|(?P<fortran>[a-z0-9]+)_(64_)?")
# These give a real or an index for a vector of the type that the group names.
_OTHER_NAMES = {
    re.compile(r"i([sdcz])(amax)"): "asum",
    re.compile(r"[sd]([cz])(asum|nrm2)"): "asum",
    re.compile(r"([cz])[sd](scal)"): "scal",
}
# By name without the type's letter: the parameters, whether CBLAS puts a layout first, and more.
_ROUTINES: dict[str, tuple[list[str], bool, Description]] = {}


def action_for(name: str) -> Callable[[Site], None] | None:
    match = _NAME.fullmatch(name)
    if not match:
        return None
    plain = match["c"] or match["fortran"]
    letter, stem = plain[0], plain[1:]
    for pattern, other in _OTHER_NAMES.items():
        if found := pattern.fullmatch(plain):
            letter, stem = found[1], other
    if letter not in _TYPES or stem not in _ROUTINES:
        return None
    return partial(_describe, letter=letter, stem=stem, is_cblas=bool(match["c"]))


def _describe(site: Site, letter: str, stem: str, is_cblas: bool) -> None:
    names, has_layout, description = _ROUTINES[stem]
    names = ["layout"] * (is_cblas and has_layout) + names
    call = Call(site, names, *_TYPES[letter], is_cblas=is_cblas)
    description(call)
    call.finish()


def _routine(stems: str, parameters: str) -> Callable[[Description], Description]:
    def register(description: Description) -> Description:
        names = parameters.split()
        has_layout = any(name.startswith("ld") or name == "ap" for name in names)
        _ROUTINES.update(dict.fromkeys(stems.split(), (names, has_layout, description)))
        return description

    return register


@_routine("asum nrm2", "n x incx")
def _reduces(call: Call) -> None:
    call.needs("incx")
    call.vector("r", "x", "n")


@_routine("scal", "n alpha x incx")
def _scales(call: Call) -> None:
    call.needs("incx")
    call.vector("r", "x", "n", unless="real alpha")  # programs clear vectors so
    call.vector("w", "x", "n")


def _two_vectors(x: str, y: str, unless: str = "") -> Description:
    def describe(call: Call) -> None:
        call.vector(x, "x", "n", unless=unless)
        call.vector(y, "y", "n", unless=unless)

    return describe


_routine("copy", "n x incx y incy")(_two_vectors("r", "w"))
_routine("swap", "n x incx y incy")(_two_vectors("rw", "rw"))
_routine("dot dotc dotu", "n x incx y incy")(_two_vectors("r", "r"))
_routine("dotc_sub dotu_sub", "n x incx y incy result")(_two_vectors("r", "r"))
_routine("axpy", "n alpha x incx y incy")(_two_vectors("r", "rw", "alpha"))
_routine("rot", "n x incx y incy c s")(_two_vectors("rw", "rw"))


def _product_with_vector(call: Call, rows: str, columns: str) -> None:
    call.needs(rows, columns)
    of_y, of_x = call.turned("trans", rows, columns) if rows != columns else (rows, rows)
    call.vector("r", "x", of_x, unless="alpha")
    call.vector("rw", "y", of_y, unless="beta")


@_routine("gemv", "trans m n alpha a lda x incx beta y incy")
def _gemv(call: Call) -> None:
    _product_with_vector(call, "m", "n")
    call.matrix("r", "a", "m", "n", unless="alpha")


@_routine("symv hemv", "uplo n alpha a lda x incx beta y incy")
def _symv(call: Call) -> None:
    _product_with_vector(call, "n", "n")
    call.matrix("r", "a", "n", "n", triangle=True, unless="alpha")


@_routine("spmv hpmv", "uplo n alpha ap x incx beta y incy")
def _spmv(call: Call) -> None:
    _product_with_vector(call, "n", "n")
    call.vector("r", "ap", call.triangular("n"), unless="alpha")


# A band's storage has corners that are never read, so only the vectors count.
_routine("gbmv", "trans m n kl ku alpha a lda x incx beta y incy")(
    partial(_product_with_vector, rows="m", columns="n")
)
_routine("sbmv hbmv", "uplo n k alpha a lda x incx beta y incy")(
    partial(_product_with_vector, rows="n", columns="n")
)


@_routine("tbmv tbsv", "uplo trans diag n k a lda x incx")
@_routine("tpmv tpsv", "uplo trans diag n ap x incx")
def _tbmv(call: Call) -> None:
    call.vector("rw", "x", "n")


@_routine("trmv trsv", "uplo trans diag n a lda x incx")
def _trmv(call: Call) -> None:
    call.matrix("r", "a", "n", "n", triangle=True)
    call.vector("rw", "x", "n")


@_routine("ger geru gerc", "m n alpha x incx y incy a lda")
def _ger(call: Call) -> None:
    call.needs("m", "n")
    call.vector("r", "x", "m", unless="alpha")
    call.vector("r", "y", "n", unless="alpha")
    call.matrix("rw", "a", "m", "n", unless="alpha")


def _rank_update(vectors: str, is_packed: bool) -> Description:
    def describe(call: Call) -> None:
        for name in vectors:
            call.vector("r", name, "n", unless="real alpha")
        if is_packed:
            call.vector("rw", "ap", call.triangular("n"), unless="real alpha")
        else:
            call.matrix("rw", "a", "n", "n", triangle=True, unless="real alpha")

    return describe


_routine("syr her", "uplo n alpha x incx a lda")(_rank_update("x", False))
_routine("syr2 her2", "uplo n alpha x incx y incy a lda")(_rank_update("xy", False))
_routine("spr hpr", "uplo n alpha x incx ap")(_rank_update("x", True))
_routine("spr2 hpr2", "uplo n alpha x incx y incy ap")(_rank_update("xy", True))


@_routine("gemm", "transa transb m n k alpha a lda b ldb beta c ldc")
def _gemm(call: Call) -> None:
    call.needs("m", "n")
    call.matrix("r", "a", *call.turned("transa", "m", "k"), unless="alpha")
    call.matrix("r", "b", *call.turned("transb", "k", "n"), unless="alpha")
    call.matrix("rw", "c", "m", "n", unless="beta")


def _square_on_one_side(call: Call) -> None:
    call.needs("m", "n")
    order = call.choose(call.option("side", "L"), "m", "n")
    call.matrix("r", "a", order, order, triangle=True, unless="alpha")


@_routine("symm hemm", "side uplo m n alpha a lda b ldb beta c ldc")
def _symm(call: Call) -> None:
    _square_on_one_side(call)
    call.matrix("r", "b", "m", "n", unless="alpha")
    call.matrix("rw", "c", "m", "n", unless="beta")


@_routine("trmm trsm", "side uplo transa diag m n alpha a lda b ldb")
def _trmm(call: Call) -> None:
    _square_on_one_side(call)
    call.matrix("rw", "b", "m", "n", unless="alpha")


def _rank_k_update(factors: str) -> Description:
    """The scalars of the Hermitian ones may be real, so we look only at real parts."""

    def describe(call: Call) -> None:
        for name in factors:
            call.matrix("r", name, *call.turned("trans", "n", "k"), unless="real alpha")
        call.matrix("rw", "c", "n", "n", triangle=True, unless="real beta")

    return describe


_routine("syrk herk", "uplo trans n k alpha a lda beta c ldc")(_rank_k_update("a"))
_routine("syr2k her2k", "uplo trans n k alpha a lda b ldb beta c ldc")(_rank_k_update("ab"))


@_routine("getrf", "m n a lda ipiv info")
def _getrf(call: Call) -> None:
    call.matrix("rw", "a", "m", "n")
    call.vector("w", "ipiv", call.least("m", "n"), size=_INTEGER)


def _solves(of_a: str, of_pivots: str = "", *, triangle: bool = False) -> Description:
    def describe(call: Call) -> None:
        call.matrix(of_a, "a", "n", "n", triangle=triangle)
        if of_pivots:
            call.vector(of_pivots, "ipiv", "n", size=_INTEGER)
        call.matrix("rw", "b", "n", "nrhs")

    return describe


_routine("gesv", "n nrhs a lda ipiv b ldb info")(_solves("rw", "w"))
_routine("getrs", "trans n nrhs a lda ipiv b ldb info")(_solves("r", "r"))
_routine("posv", "uplo n nrhs a lda b ldb info")(_solves("rw", triangle=True))
_routine("potrs", "uplo n nrhs a lda b ldb info")(_solves("r", triangle=True))
_routine("trtrs", "uplo trans diag n nrhs a lda b ldb info")(_solves("r", triangle=True))


@_routine("potrf potri", "uplo n a lda info")
@_routine("trtri", "uplo diag n a lda info")
def _changes_triangle(call: Call) -> None:
    call.matrix("rw", "a", "n", "n", triangle=True)


@_routine("getri", "n a lda ipiv work lwork info")
def _getri(call: Call) -> None:
    call.needs("lwork")  # -1 only asks for the size of the workspace
    call.matrix("rw", "a", "n", "n")
    call.vector("r", "ipiv", "n", size=_INTEGER)


@_routine("geqrf gelqf", "m n a lda tau work lwork info")
def _geqrf(call: Call) -> None:
    call.needs("lwork")
    call.matrix("rw", "a", "m", "n")
    call.vector("w", "tau", call.least("m", "n"))


@_routine("syev", "jobz uplo n a lda w work lwork info")
@_routine("heev", "jobz uplo n a lda w work lwork rwork info")
@_routine("syevd", "jobz uplo n a lda w work lwork iwork liwork info")
@_routine("heevd", "jobz uplo n a lda w work lwork rwork lrwork iwork liwork info")
def _syev(call: Call) -> None:
    call.needs("lwork")
    call.matrix("rw", "a", "n", "n", triangle=True)
    call.matrix("w", "a", call.choose(call.option("jobz", "V"), "n", 0), "n")
    call.vector("w", "w", "n", size=call.real_size)


@_routine("gtsv", "n nrhs dl d du b ldb info")
def _gtsv(call: Call) -> None:
    for name in ("dl", "d", "du"):
        call.vector("rw", name, "n" if name == "d" else call.plus("n", -1))
    call.matrix("rw", "b", "n", "nrhs")
