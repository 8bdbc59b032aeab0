import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread

from uav_leaderboard import draw_mission
from uav_leaderboard.benchmark import load_missions
from uav_leaderboard.boards import arrange
from uav_leaderboard.cases import CaseKind, find_cases
from uav_leaderboard.entries import load_entry
from uav_leaderboard.figures import style
from uav_leaderboard.figures.summary import PAINTS, draw_taxonomy
from uav_leaderboard.margins import curves, trace_of
from uav_nl2stl.verifier import verify
from uav_schemas import InputError, TaskIR
from uav_schemas.result import Failure

FLIGHT = [[0, 40, 40, 60], [10, 125, 45, 60]]


def board_of(*folders):
    return arrange(map(load_entry, folders))[0]


def pixels_of(path, colour):
    return int((np.abs(imread(path)[..., :3] - to_rgb(colour)).max(axis=2) < 0.01).sum())


def test_a_mission_is_drawn_with_its_flight_and_its_resolved_goal(riverside, tmp_path, study):
    nearest = {"id": "it", "select": {"rank": "nearest", "kind": "charger"}}
    task_ir = TaskIR.model_validate(
        {"entities": [nearest], "goals": [{"name": "g", "action": "reach", "targets": ["it"]}]}
    )
    draw_mission(riverside.map, FLIGHT, tmp_path / "flown.png", task_ir=task_ir, title=study.hostile + r" $\oops$")
    draw_mission(riverside.map, None, tmp_path / "bare.png")
    for colour in (style.BLUE, style.GREEN):
        assert pixels_of(tmp_path / "flown.png", colour) > 300 > pixels_of(tmp_path / "bare.png", colour)


def test_a_pdf_has_no_type_3_fonts_and_one_point_is_a_flight(riverside, tmp_path):
    draw_mission(riverside.map, FLIGHT[:1], tmp_path / "mission.PDF")
    content = (tmp_path / "mission.PDF").read_bytes()
    assert content.startswith(b"%PDF") and b"/Type3" not in content


def test_an_unknown_format_is_refused(riverside, tmp_path):
    with pytest.raises(InputError, match=r"\.png or \.pdf"):
        draw_mission(riverside.map, FLIGHT, tmp_path / "mission.gif")


def test_the_taxonomy_tells_every_failure_type_apart_and_its_bars_add_up(study):
    assert len({PAINTS[failure] for failure in Failure}) == len(Failure)
    first, final = draw_taxonomy(board_of(study.root / "vera")).axes
    assert [sum(bar.get_width() for bar in axes.patches) for axes in (first, final)] == [40, 0]


def test_cases_come_from_logged_rounds_and_never_from_controls(study):
    board = board_of(*study.root.iterdir())
    missions = load_missions(board, study.data)
    cases = find_cases(board, missions)
    assert {kind: (case.entry.result.method, case.score.instruction_id) for kind, case in cases.items()} == {
        CaseKind.SYNTAX: ("vera", "dev-hop0"),
        CaseKind.SAFETY: ("vera", "dev-berth0"),
        CaseKind.UNSAT: ("vera", "dev-prison0"),
    }
    assert cases[CaseKind.SAFETY].verdict.robustness < 0 < cases[CaseKind.SAFETY].score.robustness_m
    assert find_cases(board_of(study.root / "gold", study.root / "ltlcodegen"), missions) == {}


def test_a_curve_dips_to_the_verifiers_margin_even_between_samples(riverside):
    clipping = np.array([[0, 169.6, 200.6, 60], [2.1, 190.6, 179.6, 60]])
    verdict = verify(clipping, riverside, "G !in(hospital_zone_1)")
    trace = trace_of(clipping, riverside, [verdict.counterexample_trace[0].t])
    (curve,) = curves(verdict.violated_clause, "m", trace)
    assert curve.min() == pytest.approx(verdict.robustness) == pytest.approx(-0.1, abs=0.01)
