"""Address ranges that do not overlap, found in logarithmic time."""

from __future__ import annotations

from typing import Final, Generic, TypeVar

# Inserting moves at most this many references, however many ranges there are.
_CHUNK_LIMIT: Final = 512


class Span:
    """The addresses from `begin` up to, but not including, `end`."""

    def __init__(self, begin: int, end: int) -> None:
        self.begin = begin
        self.end = end


SpanT = TypeVar("SpanT", bound=Span)


class RangeIndex(Generic[SpanT]):
    """A sorted list in chunks. Unlike a library's, it compiles to code that boxes no address."""

    def __init__(self) -> None:
        self._chunks: list[list[SpanT]] = [[]]

    def after(self, address: int) -> SpanT | None:
        """The span that holds the address, or else the next one up."""
        chunk = self._chunks[self._chunk_number(address)]
        position = _position(chunk, address)
        return chunk[position] if position < len(chunk) else None

    def before(self, address: int) -> SpanT | None:
        """The last span that ends at or below the address."""
        number = self._chunk_number(address)
        position = _position(self._chunks[number], address)
        if position:
            return self._chunks[number][position - 1]
        return self._chunks[number - 1][-1] if number else None

    def containing(self, address: int) -> SpanT | None:
        span = self.after(address)
        return span if span is not None and span.begin <= address else None

    def overlapping(self, begin: int, end: int) -> list[SpanT]:
        found: list[SpanT] = []
        span = self.after(begin)
        while span is not None and span.begin < end:
            found.append(span)
            span = self.after(span.end) if span.end < end else None
        return found

    def spans(self) -> list[SpanT]:
        return [span for chunk in self._chunks for span in chunk]

    def add(self, span: SpanT) -> None:
        number = self._chunk_number(span.begin)
        chunk = self._chunks[number]
        chunk.insert(_position(chunk, span.begin), span)
        if len(chunk) > _CHUNK_LIMIT:
            self._chunks.insert(number + 1, chunk[_CHUNK_LIMIT // 2 :])
            del chunk[_CHUNK_LIMIT // 2 :]

    def remove(self, span: SpanT) -> None:
        number = self._chunk_number(span.begin)
        chunk = self._chunks[number]
        chunk.pop(_position(chunk, span.begin))
        if not chunk and len(self._chunks) > 1:
            self._chunks.pop(number)

    def _chunk_number(self, address: int) -> int:
        """The first chunk that reaches past the address, or else the last one."""
        low = 0
        high = len(self._chunks) - 1
        while low < high:
            middle = (low + high) >> 1
            if self._chunks[middle][-1].end > address:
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
