"""The HTML report, in headless Chromium."""

from tofrom.cli.explain import EXPLANATIONS
from tofrom.report import destinations
from tofrom.report import profile as bits
from tofrom.report.finding import Finding, Location, Node, Related
from tofrom.report.profile import MOST_CELLS, Lane, Link, Profile, Row, Step, Timeline, Totals

MARKUP = "<img src=x onerror=alert(1)>\"'&amp;{{ 7*7 }}"
STALE = """\
#include <stdio.h>
int main(void) {
  double b[500] = {1}, y[500] = {0}; // </code><script>alert(1)</script>
#pragma omp target map(tofrom: b) map(to: y)
  for (int i = 0; i < 500; i++) y[i] += b[i];
  printf("%g\\n", y[0]);
}
"""


def profile_with(name, place, lanes=1):
    totals = Totals(10**6, 5.0, 10**6, 10**12, 10**6, 10**12, 80.0, 10**9)
    cells = (bits.MAPPED | bits.TO_DEVICE, bits.IN_KERNEL | bits.HOST_STALE) * (MOST_CELLS // 2)
    rows = (Row(name, place, totals),) * lanes
    timeline = Timeline(
        3 * 10**6, 16384, (Step(name, place),) * 48, (Lane(name, 0, cells, cells[:48]),) * lanes
    )
    return Profile(90.0, Link(25, 10), True, True, totals, rows, rows, timeline)


def test_a_run_in_a_file_named_like_markup(run_source, run_tofrom, open_page, tmp_path):
    name = "<i>x&amp;.c"
    run_source(STALE, name, options="--profile --report=direct.html --report=saved.json")
    run_tofrom("report", "saved.json", "-o", "page.html")

    page = open_page()

    assert (tmp_path / "page.html").read_text() == (tmp_path / "direct.html").read_text()
    error = page.locator("#findings .finding")
    assert error.locator("summary .place").inner_text() == f"{name}:6"
    assert error.locator("tr.main code").text_content() == STALE.splitlines()[5]
    assert STALE.splitlines()[2] in error.locator("td code").all_text_contents()
    assert page.locator("#waste .kind").all_inner_texts() == ["round-trip-transfer"]
    lane = page.locator(".lane", has=page.get_by_text("y", exact=True))
    for style in ("mapped", "to-device", "device-write", "host-stale"):
        assert lane.locator(f".{style}").is_visible()
    assert lane.locator(".to-host").count() == page.locator("main script").count() == 0


def test_every_name_stays_text(open_page, tmp_path):
    source = tmp_path / f"{MARKUP}.c"
    source.write_text(MARKUP)
    place = Location(str(source), 1, 1, MARKUP)
    finding = Finding(
        MARKUP,
        MARKUP,
        place,
        MARKUP,
        history=(MARKUP, "\x00\u202e\udcff"),
        help=f"`{MARKUP}`",
        related=(Related(place, MARKUP),),
        chain=(Node(MARKUP, MARKUP, MARKUP, place, MARKUP),) * 2,
    )
    destinations.save(str(tmp_path / "page.html"), [finding], profile_with(MARKUP, place))

    page = open_page()

    assert page.locator("img, [onerror]").count() == 0
    for part in (".message", ".help code", "tr.main code", ".edge", ".lane .name", "tbody th code"):
        assert page.locator(part).first.text_content().strip() == MARKUP
    assert page.locator(".history li").last.inner_text() == r"\x00\u202e\udcff"


def test_a_conflict_is_drawn_as_its_chain(run_source, open_page):
    result = run_source(
        EXPLANATIONS / "attach-conflict" / "wrong.c",
        cflags="-fopenmp-version=52",
        options="--report=page.html",
    )

    page = open_page()

    chain = result.errors[0].chain
    assert [node.storage for node in (chain[0], chain[-1])] == ["shared", "separate"]
    assert page.locator(".node > code").all_inner_texts() == [node.name for node in chain]
    assert page.locator(".edge.broken").inner_text() == result.errors[0].variable


def test_waste_is_ranked_and_opens_by_keyboard(open_page, tmp_path):
    notes = [
        Finding(kind, f"saves {size}", severity="note", help=f"mend {size}", saved_bytes=size)
        for kind, size in (("unused-allocation", 9), ("unused-transfer", 1), ("unused-transfer", 5))
    ]
    destinations.save(str(tmp_path / "page.html"), notes, profile_with("u", Location()))
    page = open_page()
    assert page.locator("#waste .amount").all_inner_texts() == ["5 B", "1 B", "9 B"]
    assert not page.get_by_text("mend 1").is_visible()

    # Follow the first link, pass the first note and its own link, and open the second note.
    for key in ("Tab", "Enter", "Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert page.get_by_text("mend 1").is_visible()
    # Pass its link, the last note, and the chart's scrolling area.
    for key in ("Tab", "Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert page.get_by_text("Step 1, u: copied to the device").is_visible()


def test_colours_follow_the_system_or_the_switch(open_page, tmp_path):
    destinations.save(str(tmp_path / "page.html"), [])
    page = open_page()

    def is_dark():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").split(",")[0]) < 128

    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    assert not is_dark()


def test_the_page_of_a_huge_run_stays_small(open_page, tmp_path):
    findings = [Finding("stale-read", f"number {number}") for number in range(5000)]
    destinations.save(str(tmp_path / "page.html"), findings, profile_with("u", Location(), 500))

    page = open_page()

    assert (tmp_path / "page.html").stat().st_size < 6_000_000
    assert page.get_by_text("All 3,000,000 steps, 16,384 to a cell").is_visible()
    assert page.get_by_text("4,700 more are in the JSON report").is_visible()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
