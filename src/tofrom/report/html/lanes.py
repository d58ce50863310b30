"""Laying a timeline out as bars and marks, in units of one cell."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Final, NamedTuple

from tofrom.report import profile, table, units
from tofrom.report.profile import Lane, Step, Timeline

MOST_LANES: Final = 160
_FINDING: Final = 1 << 16  # a bit of our own, beside those of a cell
_MOST_LABELLED_STEPS: Final = 48
_FEWEST_CELLS: Final = 8
_TICKS: Final = 8

# Later ones are drawn over earlier ones. Each is a style, its bit and its words.
_BARS: Final = (
    ("mapped", profile.MAPPED, "mapped"),
    ("kernel", profile.IN_KERNEL, "given to a kernel"),
    ("host-stale", profile.HOST_STALE, "host copy stale"),
    ("device-stale", profile.DEVICE_STALE, "device copy stale"),
)
_MARKS: Final = (
    ("allocated", profile.ALLOCATED, "allocated"),
    ("host-write", profile.HOST_WRITE, "written by the host"),
    ("to-device", profile.TO_DEVICE, "copied to the device"),
    ("device-write", profile.DEVICE_WRITE, "written by a kernel"),
    ("to-host", profile.TO_HOST, "copied to the host"),
    ("freed", profile.FREED, "freed"),
    ("fault", _FINDING, "a finding"),
)


class Bar(NamedTuple):
    style: str
    first: int
    length: int


class Row(NamedTuple):
    name: str
    place: str
    device: int
    bars: list[Bar]
    story: list[str]  # the same in words


class Tick(NamedTuple):
    cell: int
    label: str
    title: str = ""
    is_kernel: bool = False


class Chart(NamedTuple):
    title: str
    axis: str
    cells: int
    ticks: list[Tick]
    rows: list[Row]
    is_dense: bool  # too much so for arrows
    several_devices: bool
    steps_per_cell: int = 1


def charts(timeline: Timeline, marks: Sequence[tuple[str, int | None]]) -> list[Chart]:
    """The whole run and, if its steps cannot be told apart there, its opening.

    `marks` are the variable and the step of each finding.
    """
    width = max(timeline.steps_per_cell, 1)
    lanes = [_marked(lane, marks, width) for lane in timeline.lanes[:MOST_LANES]]
    if not lanes:
        return []
    steps = timeline.opening[:_MOST_LABELLED_STEPS]
    total = units.counted(timeline.steps, "step")
    if timeline.steps <= _MOST_LABELLED_STEPS:
        # The chart is wider than a short run, and what was stale at its end stays so.
        after = max(_FEWEST_CELLS - timeline.steps, 1)
        rows = [(lane, lane.cells + (lane.last,) * after) for lane in lanes]
        return [_by_step(f"All {total}", steps, rows)]
    openings = [(lane, (lane.opening or lane.cells)[: len(steps)]) for lane in lanes]
    return [
        _by_step(f"The first {len(steps)} steps", steps, [o for o in openings if any(o[1])]),
        _whole(f"All {total}", width, lanes),
    ]


def marked_cell(charts: Sequence[Chart], name: str, step: int | None) -> tuple[int, int] | None:
    """The numbers of the first chart, and of its cell, that mark a variable's finding."""
    if step is not None:
        for number, chart in enumerate(charts):
            mark = Bar("fault", step // chart.steps_per_cell, 1)
            if any(row.name == name and mark in row.bars for row in chart.rows):
                return number, mark.first
    return None


def _marked(lane: Lane, marks: Sequence[tuple[str, int | None]], width: int) -> Lane:
    steps = {step for name, step in marks if name == lane.name and step is not None}

    def mark(cells: Sequence[int], at: set[int]) -> tuple[int, ...]:
        return tuple(cell | _FINDING * (number in at) for number, cell in enumerate(cells))

    cells = mark(lane.cells, {step // width for step in steps})
    return lane._replace(cells=cells, opening=mark(lane.opening, steps))


def _by_step(
    title: str, steps: Sequence[Step], lanes: Sequence[tuple[Lane, Sequence[int]]]
) -> Chart:
    names = [f"{table.place(step.location)} {step.name}".strip() for step in steps]
    ticks = [
        Tick(cell, str(step.location.line or ""), names[cell], step.name == "kernel")
        for cell, step in enumerate(steps)
    ]
    rows = [
        Row(
            lane.name,
            lane.place,
            lane.device,
            _bars(cells, joined=False),
            list(_step_story(cells, names)),
        )
        for lane, cells in lanes
    ]
    count = max([_FEWEST_CELLS, *(len(cells) for _, cells in lanes)])
    return Chart(title, "source line", count, ticks, rows, False, _has_several_devices(rows))


def _whole(title: str, width: int, lanes: Sequence[Lane]) -> Chart:
    count = max([_FEWEST_CELLS, *(len(lane.cells) for lane in lanes)])
    ticks = [Tick(cell, f"{cell * width:,}") for cell in range(0, count, -(-count // _TICKS))]
    rows = [
        Row(
            lane.name,
            lane.place,
            lane.device,
            _bars(lane.cells, joined=True),
            list(_spans(lane.cells, width)),
        )
        for lane in lanes
    ]
    if width > 1:
        title += f", {width:,} to a cell"
    return Chart(title, "step", count, ticks, rows, True, _has_several_devices(rows), width)


def _has_several_devices(rows: Sequence[Row]) -> bool:
    return any(row.device for row in rows)


def _bars(cells: Sequence[int], *, joined: bool) -> list[Bar]:
    bars = [Bar(style, *run) for style, bit, _ in _BARS for run in _runs(cells, bit)]
    for style, bit, _ in _MARKS:
        if joined and bit != _FINDING:  # a link may point to each finding
            bars += [Bar(style, *run) for run in _runs(cells, bit)]
        else:
            bars += [Bar(style, number, 1) for number, cell in enumerate(cells) if cell & bit]
    return bars


def _runs(cells: Sequence[int], bit: int) -> Iterator[tuple[int, int]]:
    first = 0
    for is_set, run in groupby(cell & bit for cell in cells):
        length = len(list(run))
        if is_set:
            yield first, length
        first += length


def _step_story(cells: Sequence[int], names: Sequence[str]) -> Iterator[str]:
    for number, (cell, name) in enumerate(zip(cells, names, strict=False), 1):
        if any(cell & bit for _, bit, _ in (*_MARKS, _BARS[1])):
            words = [words for _, bit, words in (*_MARKS, *_BARS[1:]) if cell & bit]
            yield f"Step {number}, {name}: {', '.join(words)}"


def _spans(cells: Sequence[int], width: int) -> Iterator[str]:
    for _, bit, words in (*_BARS, *_MARKS):
        if having := [number for number, cell in enumerate(cells) if cell & bit]:
            span = f"steps {having[0] * width + 1:,} to {(having[-1] + 1) * width:,}"
            yield f"{words.capitalize()} in {len(having)} of {len(cells)} cells, within {span}"
