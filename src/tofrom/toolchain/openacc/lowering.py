"""Giving a front end the lowered source in the place of the user's."""

import contextlib
from collections.abc import Iterator

from tofrom.errors import Miscompiled, UnsupportedError
from tofrom.report.compiler_faults import registry
from tofrom.report.sources import relative_path
from tofrom.toolchain.front_end import FrontEnd
from tofrom.toolchain.jobs import run_job
from tofrom.toolchain.openacc.directives import lowered
from tofrom.toolchain.openacc.flags import Request
from tofrom.toolchain.openacc.messages import in_openaccs_words
from tofrom.toolchain.openacc.plainer import plainer
from tofrom.toolchain.openacc.text import has_directives, preprocess, without_openmp

# Without its directives, a variable may seem to have no use.
_WITHOUT_DIRECTIVES = (
    *("-Wno-unknown-pragmas", "-Wno-source-uses-openacc", "-Wno-source-uses-openmp"),
    *("-Wno-unused-variable", "-Wno-unused-parameter", "-Wno-unused-but-set-variable"),
)


def lower(front_end: FrontEnd, request: Request) -> None:
    """For the host's side, which the others follow."""
    job = front_end.job
    if not job.is_flang:  # This gives the user's own warnings, and writes make's dependencies.
        plain = (job if request.with_openmp else without_openmp(job)).writing("-fsyntax-only", "-")
        words = (*plain.words[:-3], *_WITHOUT_DIRECTIVES, *plain.words[-3:])
        run_job(plain._replace(words=words), front_end.standard_input)
    front_end.lower_for_gpu = lambda other: _lower(other, request)
    if _lower(front_end, request):
        front_end.wording = lambda: _wording(job.input, request)


@contextlib.contextmanager
def _wording(path: str, request: Request) -> Iterator[None]:
    try:
        with in_openaccs_words(keeps_openmp=request.with_openmp):
            yield
    except Miscompiled as error:
        if registry()[error.fault].suits_openacc:
            raise
        place = f"{relative_path(error.file)}:{error.line}" if error.file else path
        message = "the compiler fails on what tofrom makes of this OpenACC; simplify the construct"
        raise UnsupportedError(f"{place}: {message}") from None


def _lower(front_end: FrontEnd, request: Request) -> bool:
    """Says whether the source has OpenACC. Fortran may allocate what another file declares."""
    text = plainer(preprocess(front_end, with_openmp=request.with_openmp))
    is_openacc = has_directives(text)
    if is_openacc or (text.is_fortran and b"allocate" in text.file.content.lower()):
        front_end.use(lowered(front_end, text))
    else:
        front_end.use(text.edited([]))
    return is_openacc
