"""The site, opened from disk in headless Chromium."""

import shutil

import pytest

expect = pytest.importorskip("playwright.sync_api", reason="needs playwright").expect
VERA, CODEGEN = "vera--small-model", "ltlcodegen--other-model"
at_both_widths = pytest.mark.parametrize("width", [1400, 360], ids=["desktop", "phone"])


@pytest.fixture
def visit(visitor, built):
    return lambda address, width=1400: visitor.open(f"{built.as_uri()}/{address}", width)


def test_sorting_keeps_controls_apart_and_filtering_goes_by_regime(visit):
    page = visit("index.html")
    expect(page.locator(".intro")).to_contain_text("“Hover” stays at the start")
    heading = page.locator("#main thead").get_by_role("button", name="FSR")
    column = page.locator("#main tbody td:nth-child(5) > span")
    heading.click()
    expect(column).to_have_text(["0.0", "0.0", "80.0", "N/A", "0.0", "80.0"])
    heading.click()
    expect(column).to_have_text(["80.0", "0.0", "0.0", "N/A", "80.0", "0.0"])
    page.fill("#filter", "FEW-shot")
    expect(page.locator("#main tbody .label a:visible")).to_have_text(["LTLCodeGen-style"])
    expect(page.locator("#main .group")).to_be_hidden()


@at_both_widths
def test_from_fsr_to_a_task_falsely_called_safe_and_its_cause(visit, visitor, width):
    page = visit("index.html", width)
    page.evaluate("document.querySelectorAll('.page > section:not(#main, #criteria)').forEach(each => each.remove())")
    visitor.check_access()  # the other tables are built alike, and slow to audit
    page.locator("#main tr", has_text="LTLCodeGen-style").get_by_role("link", name="80.0").first.click()
    expect(page.locator("#count")).to_have_text("40 of 50 missions")
    expect(page.locator("#instruction")).to_have_text("Land on pad A, and stay 20 m from the hospital.")
    expect(page.locator(".panel header")).to_contain_text("falsely called safe")
    # The flight comes within 20 m at 19.1 s, and closest at 20.8 s.
    expect(page.locator(".cause p").first).to_contain_text("at 19.1 s")
    expect(page.locator("#now")).to_have_text("19.1 s")
    expect(page.locator(".map .violation")).to_have_count(1)
    expect(page.locator(".clause.broken")).to_contain_text("by 20 m. broken · margin −10.5 m")
    expect(page.locator(".readings tr", has_text="nothing").locator("mark")).to_contain_text("by 20 m")
    visitor.check_access()


@at_both_widths
def test_a_comparison_is_shared_at_a_chosen_time(visit, visitor, width):
    page = visit("missions.html", width)
    if width < 860:
        page.get_by_text("Methods and filters").click()
    for menu, value in {"a": VERA, "b": CODEGEN, "outcome": "differ", "tag": "closure"}.items():
        page.select_option(f"#{menu}", value)
    page.get_by_role("listbox").get_by_role("option").nth(3).click()
    expect(page.locator("#about")).to_contain_text("dev-closed3")
    expect(page.locator(".map .timed").first).not_to_have_class("no-fly timed inactive")
    page.fill("#time", "62")
    shared = page.evaluate("location.href")
    assert f"a={VERA}" in shared and f"b={CODEGEN}" in shared

    page = visitor.open(shared, width)
    expect(page.locator(".panel h2")).to_contain_text(["VERA-UAV", "LTLCodeGen-style"])
    expect(page.locator("#count")).to_have_text("10 of 50 missions")
    expect(page.locator("#about")).to_contain_text("dev-closed3")
    expect(page.locator("#now")).to_have_text("62.0 s")
    expect(page.locator(".map .timed").first).to_have_class("no-fly timed inactive")
    expect(page.locator(".map .moving").first).to_have_attribute("transform", "translate(18 0)")
    expect(page.locator(".drone.flight").first).to_have_attribute("cx", "438")
    visitor.check_access()


def test_each_filter_narrows_the_list_and_back_undoes_it(visit):
    page = visit(f"missions.html#a={CODEGEN}")
    for menu, value, count in [
        ("decision", "UNSAT", 0),
        ("label", "NEED_CLARIFICATION", 10),
        ("failure", "semantic_miss", 10),
        ("grade", "1", 40),
        ("measure", "ess", 30),
    ]:
        page.select_option(f"#{menu}", value)
        expect(page.locator("#count")).to_contain_text(f"{count} of 50 missions")
        page.go_back()
        expect(page.locator("#count")).to_have_text("50 of 50 missions")


def test_the_list_is_one_tab_stop_and_takes_the_arrow_keys(visit):
    page = visit("missions.html")
    expect(page.locator("#about")).to_contain_text("dev-hop0")
    page.focus("#words")
    for key in ("Tab", "ArrowDown", "Tab"):
        page.keyboard.press(key)
    expect(page.locator("#about")).to_contain_text("dev-berth0")
    expect(page.locator("#play")).to_be_focused()


def test_an_unknown_address_says_so(visit):
    for field in ("task=dev-gone", "a=3", "b=nobody", "board=test", "tag=rare", "t=soon"):
        page = visit(f"missions.html#{field}")
        expect(page.locator("#problem")).to_contain_text(f"“{field.partition('=')[2]}”")
        expect(page.locator("#mission")).to_be_hidden()
    page.click("#way-out")
    expect(page.locator("#mission")).to_be_visible()


def test_a_file_that_fails_to_load_can_be_tried_again(visitor, built, tmp_path):
    site = shutil.copytree(built, tmp_path / "site")
    away = (site / "data/dev/page-0.js").rename(tmp_path / "away.js")
    page = visitor.open(f"{site.as_uri()}/missions.html")
    expect(page.locator("#problem")).to_contain_text("Could not load data/dev/page-0.js")
    away.rename(site / "data/dev/page-0.js")
    visitor.problems.clear()
    page.click("#retry")
    expect(page.locator("#mission")).to_be_visible()
    expect(page.locator("#loading")).to_be_hidden()


def test_a_rejected_round_goes_on_the_map_and_its_placeholders_have_a_key(visit):
    page = visit(f"missions.html#a={VERA}&task=dev-berth0")
    page.get_by_text("1. proposal").click()
    page.locator(".round button").first.click()
    expect(page.locator(".route.attempt")).to_have_attribute("points", "40,-40 297,-183 455,-455")
    expect(page.locator(".placeholders")).to_have_text("Key: A = pad A; 11 = 20; B = the hospital")
    differing = (
        "marked('Stay below 40 m.', 'Stay below 50 m.').filter(part => part.tagName).map(part => part.innerText)"
    )
    assert page.evaluate(differing) == ["40"]


def test_untrusted_text_is_shown_as_written(visit, study):
    page = visit("index.html")
    expect(page.locator("#main")).to_contain_text(study.hostile[:70])
    page.locator("#main").get_by_role("link", name=study.hostile[:30]).click()
    expect(page.locator(".panel h2")).to_contain_text(study.hostile[:70])
    page = visit(f"missions.html#a={VERA}&b={CODEGEN}&task=dev-hop0")
    expect(page.locator("#instruction")).to_contain_text(study.hostile)
    expect(page.locator(".message")).to_have_text(study.hostile)
    expect(page.locator(".round pre").first).to_contain_text(study.hostile)
