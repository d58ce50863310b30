"""Telling whether two programs print the same, apart from what varies between their own runs."""

import difflib
import math
import re
from collections.abc import Iterator, Sequence
from typing import Final

_NUMBER: Final = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eEdD][-+]?\d+)?"
_FIELD: Final = re.compile(rf"0x[0-9a-f]+|{_NUMBER}|[^\W\d]+|\S")
# A coarse clock can give one program the same time twice, and a slower program another.
_UNITS: Final = r"[mnu]?s|m?sec(?:ond)?s?|[KMGT]i?B/s(?:ec)?|[MGT]FLOP\S*"
_TIMING: Final = re.compile(
    rf"(?:{_NUMBER}|inf)(?= *[(\[]? *(?:{_UNITS})\b)",
    re.IGNORECASE,
)
_FAILURE: Final = re.compile(
    r"(?<!\b0 )(?<!\bno )\b(?:fail(?:s|ed|ures?)?|mismatch(?:es)?|incorrect|wrong|error:)(?!\w)"
    r"(?!\W*0+(?:\.0*)?(?:e[-+]0+)?(?![\d.]))(?!(?<=:)\s*[-+]?\.?\d)",
    re.IGNORECASE,
)
# A device adds up in another order, which shows in the last digits of single precision.
_TOLERANCE: Final = 1e-5
# A residual that should be zero is all rounding, and agrees in no digit.
_NOISE: Final = 1e-13
_MOST_ALIGNED: Final = 5000

_Line = list[str | None]


def failures_in(output: bytes) -> list[str]:
    """The lines in which a program says that its own check has failed."""
    return [each.strip() for each in _lines_of(output) if _FAILURE.search(each)]


def has_new_failure(output: bytes, earlier: bytes) -> bool:
    return len(failures_in(output)) > len(failures_in(earlier))


def changes(olds: Sequence[bytes], news: Sequence[bytes]) -> list[str]:
    """The lines that differ, after `-` or `+`. Each side is the output of one program's runs."""
    old, new = _Steady(olds), _Steady(news)
    left, right = (each.without(old.occasional | new.occasional) for each in (old, new))
    shapes = ([_shape_of(fields) for _, fields in side] for side in (left, right))
    found: list[str] = []
    for _, begin, end, first, last in _blocks(*shapes):
        ours, theirs = left[begin:end], right[first:last]
        if len(ours) == len(theirs):
            pairs = [
                (a, b) for a, b in zip(ours, theirs, strict=True) if not _are_alike(a[1], b[1])
            ]
            ours, theirs = [each[0] for each in pairs], [each[1] for each in pairs]
        found += [f"- {text}" for text, _ in ours] + [f"+ {text}" for text, _ in theirs]
    return found


class _Steady:
    """The first run's lines, with None for each field that another run has changed."""

    def __init__(self, outputs: Sequence[bytes]) -> None:
        first, *others = ([(e, _fields_of(e)) for e in _lines_of(each)] for each in outputs)
        self.lines = first
        self.occasional: set[str] = set()  # the shapes of lines that only some runs have
        shapes = [_shape_of(fields) for _, fields in first]
        for other in others:
            its_shapes = [_shape_of(fields) for _, fields in other]
            for _, begin, end, start, stop in _blocks(shapes, its_shapes):
                ours, its = first[begin:end], other[start:stop]
                if [len(each) for _, each in ours] != [len(each) for _, each in its]:
                    self.occasional.update(shapes[begin:end], its_shapes[start:stop])
                    continue
                for (_, fields), (_, theirs) in zip(ours, its, strict=True):
                    fields[:] = [a if a == b else None for a, b in zip(fields, theirs, strict=True)]

    def without(self, shapes: set[str]) -> list[tuple[str, _Line]]:
        return [each for each in self.lines if _shape_of(_fields_of(each[0])) not in shapes]


def _blocks(left: list[str], right: list[str]) -> Sequence[tuple[str, int, int, int, int]]:
    """Long outputs mostly have the same lines in the same order, and need no search."""
    if len(left) == len(right) and (left == right or len(left) > _MOST_ALIGNED):
        return [("equal", 0, len(left), 0, len(right))]
    if max(len(left), len(right)) > _MOST_ALIGNED:
        return [("replace", 0, len(left), 0, len(right))]
    return difflib.SequenceMatcher(None, left, right, autojunk=False).get_opcodes()


def _lines_of(output: bytes) -> Iterator[str]:
    return filter(str.strip, output.decode(errors="replace").splitlines())


def _fields_of(line: str) -> _Line:
    timings = {each.start() for each in _TIMING.finditer(line)}
    return [None if each.start() in timings else each[0] for each in _FIELD.finditer(line)]


def _shape_of(fields: _Line) -> str:
    return " ".join(each if each and each.isalpha() else "#" for each in fields)


def _are_alike(left: _Line, right: _Line) -> bool:
    return len(left) == len(right) and all(
        a is None or b is None or a == b or _are_close(a, b)
        for a, b in zip(left, right, strict=True)
    )


def _are_close(left: str, right: str) -> bool:
    try:
        first, second = (float(each.lower().replace("d", "e")) for each in (left, right))
    except ValueError:
        return False
    is_real = not left.lstrip("+-").isdigit() or not right.lstrip("+-").isdigit()
    return is_real and math.isclose(first, second, rel_tol=_TOLERANCE, abs_tol=_NOISE)
