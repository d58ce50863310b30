"""Address ranges that do not overlap, found in logarithmic time."""

from __future__ import annotations

from typing import Final, Generic, TypeVar

from tofrom.compilation import mypyc_attr
from tofrom.mapping.lists import NOTHING, appended

# Inserting moves at most this many references, however many ranges there are.
_CHUNK_LIMIT: Final = 512


@mypyc_attr(acyclic=True)
class Span:
    """The addresses from `begin` up to, but not including, `end`."""

    def __init__(self, begin: int, end: int) -> None:
        self.begin = begin
        self.end = end


SpanT = TypeVar("SpanT", bound=Span)


class RangeIndex(Generic[SpanT]):
    """A sorted list in chunks. Unlike a library's, it compiles to code that boxes no address.

    A cursor stays where the last search ended, since the next is mostly there or one span further.
    """

    def __init__(self) -> None:
        self._chunk: list[SpanT] = []  # the cursor's
        self._chunks = [self._chunk]
        self._number = 0  # of that chunk
        self._position = 0  # in it
        self._recent: SpanT | None = None  # the last that `containing` had to search for

    def after(self, address: int) -> SpanT | None:
        """The span that holds the address, or else the next one up."""
        if not self._chunk:  # only an empty index has an empty chunk
            return None
        self._seek(address)
        return self._at_cursor()

    def before(self, address: int) -> SpanT | None:
        """The last span that ends at or below the address."""
        self._seek(address)
        if self._position:
            return self._chunk[self._position - 1]
        return self._chunks[self._number - 1][-1] if self._number else None

    def containing(self, address: int) -> SpanT | None:
        span = self._recent  # such as the array that holds a loop's pointers
        if span is not None and span.begin <= address < span.end:
            return span
        searched = self._seek(address)
        span = self._at_cursor()
        if span is None or span.begin > address:
            return None
        if searched:
            self._recent = span
        return span

    def overlapping(self, begin: int, end: int) -> list[SpanT]:
        found: list[SpanT] = NOTHING
        span = self.after(begin)
        while span is not None and span.begin < end:
            found = appended(found, span)
            span = self.after(span.end) if span.end < end else None
        return found

    def overlaps(self, begin: int, end: int) -> bool:
        span = self.after(begin)
        return span is not None and span.begin < end

    def spans(self) -> list[SpanT]:
        return [span for chunk in self._chunks for span in chunk]

    def add(self, span: SpanT) -> None:
        self._seek(span.begin)
        chunk = self._chunk
        chunk.insert(self._position, span)
        if len(chunk) > _CHUNK_LIMIT:
            self._chunks.insert(self._number + 1, chunk[_CHUNK_LIMIT // 2 :])
            del chunk[_CHUNK_LIMIT // 2 :]
            self._search(span.begin)

    def remove(self, span: SpanT) -> None:
        if span is self._recent:
            self._recent = None
        self._seek(span.begin)
        self._chunk.pop(self._position)
        if not self._chunk and len(self._chunks) > 1:
            self._chunks.pop(self._number)
            self._search(span.begin)

    def _at_cursor(self) -> SpanT | None:
        return self._chunk[self._position] if self._position < len(self._chunk) else None

    def _seek(self, address: int) -> bool:
        """Put the cursor on the first span that reaches past the address, or else at the end.

        Says whether that took a search.
        """
        if self._step_to(address):
            return False
        self._search(address)
        return True

    def _step_to(self, address: int) -> bool:
        chunk = self._chunk
        position = self._position
        if position < len(chunk) and chunk[position].end <= address:
            position += 1
            if position < len(chunk) and chunk[position].end <= address:
                return False
        elif position:
            if chunk[position - 1].end > address:
                return False
        elif self._number and self._chunks[self._number - 1][-1].end > address:
            return False
        if position == len(chunk) and self._number < len(self._chunks) - 1:
            return False
        self._position = position
        return True

    def _search(self, address: int) -> None:
        self._number = _chunk_number(self._chunks, address)
        self._chunk = self._chunks[self._number]
        self._position = _position(self._chunk, address)


def _chunk_number(chunks: list[list[SpanT]], address: int) -> int:
    """The first chunk that reaches past the address, or else the last one."""
    low = 0
    high = len(chunks) - 1
    while low < high:
        middle = (low + high) >> 1
        if chunks[middle][-1].end > address:
            high = middle
        else:
            low = middle + 1
    return low


def _position(chunk: list[SpanT], address: int) -> int:
    low = 0
    high = len(chunk)
    while low < high:
        middle = (low + high) >> 1
        if chunk[middle].end > address:
            high = middle
        else:
            low = middle + 1
    return low
