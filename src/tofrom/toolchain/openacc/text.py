"""A preprocessed source whose statements can be edited, and whose OpenACC has no macros left."""

import re
from collections.abc import Iterator
from functools import cached_property

from tree_sitter import Node

from tofrom.errors import TofromError, UnsupportedError, UsageError
from tofrom.report.sources import relative_path
from tofrom.source.files import SourceFile
from tofrom.source.tokens import OPENACC, OPENMP, lex_family
from tofrom.toolchain.faults import wording
from tofrom.toolchain.front_end import FrontEnd
from tofrom.toolchain.jobs import Job, output_of, run_job
from tofrom.toolchain.preprocessed import Edit, Preprocessed

_PRAGMA = re.compile(rb"\s*#\s*pragma\s+acc\b(.*)")
_DEFINITION = (b"#define ", b"#undef ")
_AS_OPENMP = b"#pragma omp __tofrom_acc "


class Text(Preprocessed):
    """Offsets are the same in `file`, which has the directives, and in `code`, which has none."""

    @cached_property
    def file(self) -> SourceFile:
        """The system's headers are long, so they are left out unless they have OpenACC."""
        if self.is_fortran:
            return self.whole
        wanted = {each.origin for each in self._lines if _PRAGMA.match(each.text)}
        texts = (e.text * (e.origin.endswith(b'"') or e.origin in wanted) for e in self._lines)
        return SourceFile("preprocessed.cpp", b"\n".join(texts) + b"\n")

    @cached_property
    def code(self) -> SourceFile:
        leader = b"!" if self.is_fortran else b"#"
        lines = self.file.content.split(b"\n")
        blanked = (b" " * len(each) if each.lstrip().startswith(leader) else each for each in lines)
        return SourceFile(self.file.path, b"\n".join(blanked))

    def with_edits(self, edits: list[Edit]) -> "Text":
        return Text(self.edited(edits)._lines, fortran=self.is_fortran) if edits else self

    def refusal(self, offset: int, what: str) -> TofromError:
        return UnsupportedError(f"{self._where(offset)}: tofrom does not support {what}")

    def mistake(self, offset: int, message: str) -> TofromError:
        return UsageError(f"{self._where(offset)}: error: {message}")

    def _where(self, offset: int) -> str:
        path, line = self.place_of(self.file.line_at(offset))
        return f"{relative_path(path)}:{line}"

    def line_of(self, offset: int) -> int:
        return self.place_of(self.file.line_at(offset)).line

    def omp(self, *words: str) -> str:
        return ("!$omp " if self.is_fortran else "#pragma omp ") + " ".join(words)

    def replaced(self, begin: int, end: int, *lines: str) -> Edit:
        """Each of the lines is one of its own."""
        if not self.is_fortran:
            return Edit(begin, end, "".join(f"\n{each}" for each in (*lines, "")))
        start = self.file.start_of(self.file.line_at(begin))
        if self.file.content[start:begin].strip():
            return Edit(begin, end, wording.lines(*lines))
        # In fixed form, a label that follows must stay in its columns.
        return Edit(start, end if end > begin else start, wording.lines(*lines).rstrip(" "))

    def after(self, end: int, *lines: str) -> Edit:
        """`end` is that of a statement, which in Fortran may include its line ending."""
        while self.is_fortran and self.code.content[end - 1 : end] in (b"\n", b";", b" "):
            end -= 1
        return self.replaced(end, end, *lines)

    def around(self, statement: Node, before: list[str], after: list[str]) -> Iterator[Edit]:
        """For a Fortran statement that may have a label, or be that of an `if` with no `then`."""
        parent, begin = statement.parent, statement.start_byte
        is_under_if = (
            parent is not None
            and parent.type == "if_statement"
            and parent.children[-1].type != "end_if_statement"
        )
        yield Edit(begin, begin, (" then" if is_under_if else "continue") + wording.lines(*before))
        yield self.after(statement.end_byte, *after, *["end if"] * is_under_if)


def preprocess(front_end: FrontEnd, *, with_openmp: bool) -> Text:
    job = front_end.job.without_option("-dependency-file").writing("-E", "-")
    # The headers that Clang puts in for a GPU refuse to be read without OpenMP.
    hides_openmp = not with_openmp and not job.is_device
    job = without_openmp(job) if hides_openmp else job
    flags = ("-fopenacc", "-fpreprocess-include-lines") if job.is_flang else ("-dD",)
    printed = output_of(job.adding(*flags), front_end.standard_input)
    if not printed:
        run_job(job.adding(*flags), front_end.standard_input)  # which says what is wrong
    if not job.is_flang:
        printed = _with_expanded_pragmas(job, printed)
    text = Text(Preprocessed.parse(printed, fortran=job.is_flang)._lines, fortran=job.is_flang)
    unwanted = [] if with_openmp else list(lex_family(text.file, OPENMP))
    return text.with_edits([Edit(each.begin, each.tokens[-1].end, "") for each in unwanted])


def without_openmp(job: Job) -> Job:
    """Nor has it the headers that Clang wraps around the C library's for offloading."""
    words = job.words
    wrappers = {at for at, word in enumerate(words) if word.endswith("/llvm_libc_wrappers")}
    kept = (word for at, word in enumerate(words) if not {at, at + 1} & wrappers)
    return Job(tuple(kept)).without("-fopenmp")


def has_directives(text: Text) -> bool:
    return any(lex_family(text.file, OPENACC))


def _with_expanded_pragmas(job: Job, printed: bytes) -> bytes:
    """Clang expands macros only in OpenMP's pragmas, so we show it ours as such."""
    lines = printed.split(b"\n")
    # Clang takes a no-break space for a space, but leaves it in what it prints.
    spaced = (line.replace("\N{NO-BREAK SPACE}".encode(), b" ") for line in lines)
    pragmas = {at: match[1] for at, line in enumerate(spaced) if (match := _PRAGMA.match(line))}
    shown = [
        _AS_OPENMP + pragmas[at] if at in pragmas else line
        for at, line in enumerate(lines)
        if at in pragmas or line.startswith(_DEFINITION)
    ]
    if pragmas:
        language = "c++" if "c++" in job.words[-2] else "c"
        again = Job((*job.words[:2], "-E", "-P", "-w", "-undef", "-fopenmp", "-x", language, "-"))
        answers = output_of(again, b"\n".join(shown) + b"\n").split(b"\n")
        expanded = [each.strip() for each in answers if each.strip().startswith(_AS_OPENMP.strip())]
        if len(expanded) != len(pragmas):
            raise UsageError(f"{job.input}: the macros in an OpenACC directive cannot be expanded")
        for at, line in zip(pragmas, expanded, strict=True):
            lines[at] = b"#pragma acc " + line[len(_AS_OPENMP) :]
    return b"\n".join(b"" if line.startswith(_DEFINITION) else line for line in lines)
