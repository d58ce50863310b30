"""Finding one's way in the page of a run with 100 arrays and over 200 findings and notes."""

import re

import big_run
import pytest
from playwright.sync_api import expect

import tofrom

FIELD17 = "the host reads field17[1], but its newest value is on device 0"
LINE17 = big_run.directive_line(17)
each_width = pytest.mark.parametrize("width", [1280, 400])


@pytest.fixture(scope="module")
def big(tmp_path_factory):
    """The path of its page, and its result."""
    folder = tmp_path_factory.mktemp("big")
    (folder / "big.c").write_text(big_run.source())
    result = tofrom.run("big.c", options=["--profile", "--report=page.html"], cwd=folder)
    assert (len(result.errors), len(result.notes)) == (30, 180)
    return folder / "page.html", result


def shown_findings(page):
    return page.locator(".finding:not([hidden]) > summary .message").all_text_contents()


def in_index(page, name):
    return page.locator("#index a", has=page.get_by_text(name, exact=True))


def is_in_sight(element):
    """Its left, middle and right are on the screen, and no sticky part covers them."""
    return element.evaluate(
        """element => [...element.getClientRects()].every(box => [.25, .5, .75].every(part =>
          element.contains(document.elementFromPoint(
            box.left + part * box.width, box.top + box.height / 2))))"""
    )


@pytest.mark.parametrize("by", ["mouse", "keyboard"])
def test_a_big_run_yields_one_variable_and_the_slowest_directive(by, big, open_page):
    page = open_page(big[0])

    def press(control):
        if by == "mouse":
            control.click()
        else:
            control.focus()
            page.keyboard.press("Enter")

    press(in_index(page, "field17"))
    assert shown_findings(page) == [FIELD17]
    press(page.locator(".finding:visible").get_by_role("link", name="timeline"))
    assert page.locator(".lane:has(:target) .name").inner_text() == "field17"

    press(page.locator("#directives").get_by_role("button", name="Place"))
    press(page.locator("#directives").get_by_role("button", name="Kernel time"))
    slowest = page.locator("#directives tbody .place").first.inner_text()
    assert slowest == f"big.c:{big_run.SLOWEST_LINE}"


def test_findings_can_be_filtered_and_grouped(big, open_page):
    page = open_page(big[0])

    page.get_by_label("Kind").first.select_option("stale-read")
    page.get_by_label("Search").fill("field2")
    page.get_by_label("Group by").select_option("variable")

    headings = page.locator(".findings h3").all_inner_texts()
    assert headings == [f"field{n}" for n in (2, 21, 22, 23, 25, 26, 27, 29)]
    assert page.locator("mark").first.text_content().startswith("map(to: field")


def test_search_takes_each_word_and_looks_in_the_help_and_its_lines(big, open_page):
    page = open_page(big[0])
    expected = {
        " field17 ": [FIELD17],
        "FIELD17   newest": [FIELD17],
        "use `map(tofrom: field17)`": [FIELD17],  # from the help
        f"stale line {LINE17}": [FIELD17],  # the help's line, not the finding's
        f"stale big.c:{LINE17 + 2}": [FIELD17],  # where the kernel wrote it
        f"{LINE17} error": [FIELD17],
        "error step17": [FIELD17],
        f"line {LINE17 // 10}": [],  # a number is matched whole
        "field17 leak": [],
        "[(*\\": [],
    }

    found = {}
    for words in expected:
        page.get_by_label("Search").fill(words)
        found[words] = shown_findings(page)

    assert found == expected


@each_width
def test_a_filter_stays_in_sight_with_what_it_hides(width, big, open_page):
    page = open_page(big[0], width=width)
    bar = page.get_by_role("group", name="Active filters")
    assert not bar.is_visible()

    in_index(page, "field17").click()
    assert is_in_sight(page.locator(".finding:target .message"))
    page.locator("#variables").scroll_into_view_if_needed()

    chip = bar.get_by_role("button", name="Variable: field17")
    assert is_in_sight(chip)
    assert bar.locator("output").inner_text() == "1 of 210 shown, 209 hidden by filters"
    assert "0 of 180 shown, 180 hidden by filters" in page.locator("#waste").inner_text()
    for control in (chip, bar.get_by_text("Clear filters"), page.locator("#waste button")):
        in_index(page, "field17").click()
        control.click()
        assert len(shown_findings(page)) == 210
        assert not bar.is_visible()


def test_the_controls_and_the_list_agree_after_back(big, open_page):
    page = open_page(big[0])
    search, variable = page.get_by_label("Search"), page.locator("select[name=variable]")

    def check(words, name, count):
        expect(search).to_have_value(words)
        expect(variable).to_have_value(name)
        assert len(shown_findings(page)) == count

    search.fill("stale")
    in_index(page, "field17").click()
    check("", "field17", 1)
    page.go_back()
    check("stale", "", 30)
    page.go_forward()
    check("", "field17", 1)
    page.goto("about:blank")
    page.go_back()
    check("", "field17", 1)
    page.reload()
    check("", "field17", 1)


@each_width
def test_a_link_to_the_timeline_shows_the_step_of_the_finding(width, big, open_page):
    page = open_page(big[0], width=width)

    for name, chart in (("field13", "The first 48 steps"), ("field38", "All 120 steps")):
        in_index(page, name).click()
        page.locator(".finding:target").get_by_role("link", name="timeline").click()

        lane = page.locator(".lane:has(:target)")
        assert page.locator(".chart:has(:target) h3").inner_text() == chart
        assert lane.locator(".name").inner_text() == name
        assert is_in_sight(lane.locator(".fault"))
        assert is_in_sight(lane.locator(".name code"))
        assert is_in_sight(page.locator(".chart:has(:target) .axis .name"))


def test_the_links_of_a_note_show_its_lane_and_its_row(big, open_page):
    page = open_page(big[0], width=400)
    page.locator(".more summary").click()
    in_index(page, "field70").click()
    note = page.locator(".finding:visible").first

    note.get_by_role("link", name="timeline").click()
    assert is_in_sight(page.locator(".lane:target .kernel").first)
    note.get_by_role("link", name="totals").click()
    assert is_in_sight(page.locator("tr:target code"))


def test_a_link_to_a_finding_arrives_open_and_unfiltered(big, open_page):
    page = open_page(big[0], "#finding-20")
    expect(page.locator("#finding-20 .help")).to_be_visible()
    assert is_in_sight(page.locator("#finding-20 .message"))
    link = page.locator("#finding-20").get_by_role("link", name="link to this")
    assert link.get_attribute("href") == "#finding-20"

    page.get_by_label("Search").fill("field17")
    open_page(big[0], "#finding-150")

    expect(page.locator("#finding-150 .help")).to_be_visible()
    assert is_in_sight(page.locator("#finding-150 .message"))
    assert page.get_by_label("Search").input_value() == ""


def test_search_is_the_first_tab_and_enter_goes_to_what_it_found(big, open_page):
    page = open_page(big[0])

    page.keyboard.press("Tab")
    page.keyboard.type("field17")
    page.keyboard.press("Enter")

    assert page.locator(":focus .message").inner_text() == FIELD17


def test_the_index_hides_nothing_silently_and_says_what_each_has(big, open_page):
    page = open_page(big[0])
    assert page.locator("#index h2").inner_text().startswith("90 variables with findings")
    assert page.locator(".index a:visible").count() == 30

    page.get_by_text("60 more variables, with 180 notes").click()

    assert page.locator(".index a:visible").count() == 90
    assert page.locator(".index").evaluate_all(
        "lists => lists.every(each => each.scrollHeight <= each.clientHeight)"
    )
    assert in_index(page, "field17").inner_text() == "field17 1 error"
    assert in_index(page, "field99").inner_text() == "field99 3 notes"


@pytest.mark.parametrize("width", [700, 400])
def test_a_narrow_page_keeps_the_clause_and_the_first_column(width, big, open_page):
    page = open_page(big[0], "#finding-0", width)

    assert is_in_sight(page.locator("#finding-0 mark"))
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    for section, first in (("#directives", "big.c:"), ("#variables", "field")):
        table = page.locator(f"{section} .scroll")
        table.evaluate("table => { table.scrollIntoView(); table.scrollLeft = 10000; }")
        row = table.locator("tbody tr").first
        assert table.evaluate("table => table.scrollLeft") > 0
        assert row.locator("th").inner_text().startswith(first)
        assert is_in_sight(row.locator("th")) and is_in_sight(row.locator("td").last)


def test_times_say_what_they_cover_and_no_kernel_counts_twice(big, open_page):
    page = open_page(big[0])

    assert "Time, with any build" in page.locator("#verdict").inner_text()
    assert "That leaves out any build" in page.locator("#profiled").inner_text()
    assert "kernel times do not add up" in page.locator("#variables").inner_text()
    directives, variables = re.findall(r"(?m)^\d+ more +(.*)$", big[1].stderr)
    assert directives.startswith("25 ") and len(re.findall(r"\d [um]?s\b", directives)) == 2
    assert len(re.findall(r"\d [um]?s\b", variables)) == 1  # that of the transfers
