"""Seeing the Fortran directives that macros stand for, as in `OMP(target update to(a(2,:)))`."""

import itertools
import os

from tofrom.source.directives import directives_in
from tofrom.source.files import Language, SourceFile
from tofrom.toolchain.front_end import FrontEnd

_MARK = "tofrom_line"


def expanded(front_end: FrontEnd, file: SourceFile, lines: set[int]) -> SourceFile:
    """The file with its directive in the place of each of these lines that stands for one."""
    if file.language is not Language.FREE_FORM:  # an expansion might not fit in its line
        return file
    content = file.content.splitlines(keepends=True)
    whole = {n for n in lines if 0 < n <= len(content) and _is_balanced(content[n - 1])}
    marked = b"".join(
        f"!$omp {_MARK}({number})\n".encode() * (number in whole) + line
        for number, line in enumerate(content, 1)
    )
    copy = front_end.scratch_file(os.path.join("marked", os.path.basename(file.path)), marked)
    printed = front_end.reading(copy).printed("-E", "-P", "-I", os.path.dirname(file.path))
    output = SourceFile(copy, printed)
    found = directives_in(output)
    for mark, directive in itertools.pairwise(found):
        if mark.clauses_named(_MARK) and directive.name == "target update":
            clauses = [
                f"{each.name}({', '.join(item.text for item in each.modifiers)}"
                f"{':' * bool(each.modifiers)}{', '.join(item.text for item in each.items)})"
                if each.items
                else each.name
                for each in directive.clauses
            ]
            text = f"!$omp target update {' '.join(clauses)}\n"
            content[int(mark.clauses[0].items[0].text) - 1] = text.encode(errors="surrogateescape")
    return SourceFile(file.path, b"".join(content))


def _is_balanced(line: bytes) -> bool:
    return line.count(b"(") == line.count(b")") and not line.rstrip().endswith(b"&")
