"""Headless Chromium, for the tests of the HTML report."""

import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("there is no Chromium; install Debian's chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_page(browser, tmp_path):
    """Opens a page offline, and fails if it asks for anything else or raises a complaint."""
    context = browser.new_context(offline=True, permissions=["clipboard-read", "clipboard-write"])
    page = context.new_page()
    opened, requests, complaints = set(), set(), []
    page.on("request", lambda request: requests.add(request.url.partition("#")[0]))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)

    def open_(path=tmp_path / "page.html", anchor="", width=1280):
        opened.add(path.as_uri())
        page.set_viewport_size({"width": width, "height": 720})
        page.goto(path.as_uri() + anchor)
        return page

    yield open_
    context.close()
    assert requests == opened and not complaints
