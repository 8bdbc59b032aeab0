"""`plan --html` and `verify --html`, in headless Chromium."""

import json
import re

import pytest

from uav_leaderboard import Briefing, write_mission_page
from uav_nl2stl.mission import compile_mission
from uav_nl2stl.verifier import verify
from uav_nl2stl.world import World
from uav_schemas import InitialState, TaskIR, WorldMap

expect = pytest.importorskip("playwright.sync_api", reason="needs playwright").expect
BERTH = {"target": "hospital_zone_1", "margin_m": 20}
MISSION = {"goals": [{"name": "end", "action": "finish", "targets": ["pad_A"]}], "avoid": [BERTH]}


@pytest.fixture
def files(riverside, tmp_path, study):
    """A map on which the hospital has a hostile name, and a mission that avoids it."""
    held = riverside.map.model_dump(mode="json")
    next(each for each in held["entities"] if each["id"] == "hospital_zone_1")["names"] = [study.hostile]
    (tmp_path / "map.json").write_text(json.dumps(held | {"assumptions": [study.hostile]}))
    (tmp_path / "mission.json").write_text(json.dumps(MISSION))
    return "--map", tmp_path / "map.json", "--task-ir", tmp_path / "mission.json", "--html", tmp_path / "page.html"


def test_a_plan_is_one_page_to_brief_from_and_prints_on_two_sheets(cli, files, visitor, study):
    assert cli("plan", "--start", "40,40,90", "--endurance", 300, *files).code == 0
    for width in (360, 1400):
        page = visitor.open(files[-1].as_uri(), width)
        expect(page.locator("#verdict h2")).to_have_text("Passed")
        visitor.check_access()
    expect(page.locator("#preflight")).to_contain_text("Battery left")
    expect(page.locator("#preflight")).to_contain_text(study.hostile)
    expect(page.locator(".map .name")).to_contain_text(["pad A", study.hostile[:20]])
    expect(page.locator(".clause", has_text=f"Avoid {study.hostile} by 20 m")).to_contain_text("kept · margin +")
    before = page.locator(".drone.flight").get_attribute("cx")
    page.fill("#time", "20")
    expect(page.locator(".drone.flight")).not_to_have_attribute("cx", before)
    assert len(re.findall(rb"/Type /Page\b", page.pdf())) <= 2


def test_a_failed_flight_says_what_it_broke_and_when(cli, files, visitor, tmp_path, study):
    (tmp_path / "flight.json").write_text("[[0, 40, 40, 90], [21, 297, 183, 90], [43, 455, 455, 90]]")
    finished = cli("verify", tmp_path / "flight.json", *files, "--json")
    assert (finished.code, json.loads(finished.out)["status"]) == (1, "FAILED")
    page = visitor.open(files[-1].as_uri())
    expect(page.locator("#verdict")).to_contain_text(f"{study.hostile} at 19.1 s")
    expect(page.locator("#now")).to_have_text("19.1 s")


def test_an_impossible_mission_gets_its_reason_and_no_flight(cli, files, visitor):
    files[3].write_text(json.dumps({"goals": [{"name": "end", "action": "finish", "targets": ["pad_C"]}]}))
    assert cli("plan", "--start", "40,40,90", *files).code == 1
    page = visitor.open(files[-1].as_uri())
    expect(page.locator("#verdict h2")).to_have_text("Impossible")
    expect(page.locator(".map .part.goal")).to_have_count(1)
    expect(page.locator(".route.flight")).to_have_count(0)


def test_hills_positions_and_the_words_behind_each_clause(riverside, visitor, tmp_path):
    terrain = {"cell_m": 250, "heights_m": [[0, 20, 5], [10, 45, 0], [0, 0, 30]], "datum_amsl_m": 0}
    world = World(WorldMap.model_validate(riverside.map.model_dump() | {"terrain": terrain, "entities": []}))
    words, start = "Circle the gate, staying under 80 m.", InitialState(x=40, y=40, z=60)
    task_ir = TaskIR(
        entities=[{"id": "gate", "text": "the gate", "position": {"x": 300, "y": 300}}],
        goals=[{"name": "round", "action": "orbit", "targets": ["gate"], "radius_m": 30, "span": [0, 15]}],
        metric_bounds=[{"signal": "altitude", "max": 80, "span": [17, 35]}],
    )
    flight = [[0, 40, 40, 60], [30, 270, 300, 70]]
    verdict = verify(flight, world, compile_mission(task_ir, world, start).stl)
    told = {"title": words, "instruction": words, "task_ir": task_ir, "trajectory": flight, "diagnostic": verdict}
    write_mission_page(Briefing(world=world, start=start, **told), tmp_path / "page.html")
    page = visitor.open((tmp_path / "page.html").as_uri())
    expect(page.locator(".clause.broken")).to_contain_text("“Circle the gate”")
    expect(page.locator(".clause", has_text="80 m.")).to_contain_text("“staying under 80 m”")
    expect(page.locator(".map circle.berth.goal")).to_have_attribute("r", "36")
    expect(page.locator("#above")).to_contain_text("Ground from 0 to 45 m")
    points = [[100, 30], [30, 100], [260, 490], [499, 251]]
    drawn = page.evaluate("p => p.map(([x, y]) => groundAt(JSON.parse(byId('mission').textContent).map, x, y))", points)
    assert drawn == pytest.approx([float(world.ground_m(x, y)) for x, y in points])
