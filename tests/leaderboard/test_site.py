"""The site, opened from disk in headless Chromium."""

import shutil

import pytest

playwright = pytest.importorskip("playwright.sync_api", reason="needs playwright")
expect = playwright.expect
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs chromium on PATH")
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser, built):
    """Open a page. Afterwards: no error, no request that leaves the disk, and no text run as code."""
    page, problems = browser.new_page(viewport={"width": 1400, "height": 900}), []
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error.message))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or problems.append(request.url))

    def open_page(address):
        page.goto(f"{built.as_uri()}/{address}")
        return page

    yield open_page
    assert page.evaluate("window.injected ?? document.querySelector('img[src=x]')") is None
    page.close()
    assert problems == []


def test_sorting_keeps_controls_apart_and_not_applicable_last(visit):
    page = visit("index.html")
    heading = page.locator("#main thead").get_by_role("button", name="FSR")
    column = page.locator("#main tbody td:nth-child(5) > span")
    heading.click()
    expect(column).to_have_text(["0.0", "0.0", "80.0", "N/A", "0.0", "80.0"])
    heading.click()
    expect(column).to_have_text(["80.0", "0.0", "0.0", "N/A", "80.0", "0.0"])


def test_filtering_by_regime(visit):
    page = visit("index.html")
    page.fill("#filter", "FEW-shot")
    expect(page.locator("#main tbody .label a:visible")).to_have_text(["LTLCodeGen-style"])
    expect(page.locator("#main .group")).to_be_hidden()


def test_from_a_row_to_a_failure_and_its_point_of_violation(visit):
    page = visit("index.html")
    page.locator("#main").get_by_role("link", name="LTLCodeGen-style").click()
    page.select_option("#outcome", "semantic_miss")
    expect(page.locator("#count")).to_have_text("10 of 50 missions")
    page.locator("#tasks button").nth(7).click()
    expect(page.locator("#about")).to_contain_text("dev-berth7")
    expect(page.locator("#instruction")).to_have_text("Land on pad A, and stay 20 m from the hospital.")
    expect(page.locator(".map .violation")).to_have_count(1)
    expect(page.locator("#now")).to_have_text("20.8 s")
    expect(page.locator(".clause.broken")).to_contain_text("margin −10.48 m")
    expect(page.locator("li.differs")).to_have_text("avoid hospital_zone_1 by 20 m")
    page.select_option("#tag", "closure")
    expect(page.locator("#count")).to_have_text("0 of 50 missions")
    expect(page.locator("#mission")).to_be_hidden()
    page.go_back()
    expect(page.locator("#about")).to_be_visible()


def test_the_slider_moves_the_crane_and_lifts_the_closure(visit):
    page = visit("missions.html#task=dev-closed0")
    expect(page.locator(".map .timed")).not_to_have_class("no-fly timed inactive")
    page.fill("#time", "62")
    expect(page.locator(".map .timed")).to_have_class("no-fly timed inactive")
    expect(page.locator(".map .moving")).to_have_attribute("transform", "translate(18 0)")
    expect(page.locator(".drone.flight")).to_have_attribute("cx", "438")


def test_two_methods_side_by_side_and_a_rejected_round_on_the_map(visit):
    page = visit("missions.html#a=1&b=3&outcome=differ")
    expect(page.locator(".panel h2")).to_contain_text(["VERA-UAV", "LTLCodeGen-style"])
    expect(page.locator("#count")).to_have_text("40 of 50 missions")
    page.get_by_text("1. proposal").click()
    page.locator(".round button").first.click()
    expect(page.locator(".route.attempt")).to_have_attribute("points", "40,460 297,317 455,45")


def test_untrusted_text_is_shown_as_written(visit, study):
    page = visit("missions.html#a=1&b=3&task=dev-hop0")
    expect(page.locator("#instruction")).to_contain_text(study.hostile)
    expect(page.locator(".message")).to_have_text(study.hostile)
    expect(page.locator(".round pre").first).to_have_text(study.hostile)


@pytest.mark.parametrize(("address", "landmark"), [("index.html", "#main"), ("missions.html#a=2&b=1", ".map")])
def test_nothing_spills_off_a_phone(visit, address, landmark):
    page = visit(address)
    page.set_viewport_size({"width": 360, "height": 740})
    expect(page.locator(landmark).first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
