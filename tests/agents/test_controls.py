import pytest

from uav_agents import Settings, build_agent
from uav_eval import evaluate
from uav_nl2stl.dataset import load_inputs
from uav_nl2stl.verifier import verify
from uav_schemas import AgentInput, InitialState


@pytest.fixture
def judge(riverside):
    def run(control, text, stl=None, endurance_s=None):
        start = InitialState(x=40, y=40, z=60, endurance_s=endurance_s)
        task = AgentInput(instruction_id="t", natural_language_instruction=text, initial_state=start, map=riverside.map)
        prediction = build_agent(control, Settings()).solve(task)
        assert prediction.decision == "SAT"
        return verify(prediction.trajectory, riverside, stl, start=start)

    return run


@pytest.mark.parametrize(("control", "fsr"), [("refuse", None), ("hover", 1)])
def test_doing_nothing_scores_nothing_on_dev(control, fsr):
    metrics = evaluate(map(build_agent(control, Settings()).solve, load_inputs("dev")), "dev").metrics
    assert (metrics.ess, metrics.fsr) == (0, fsr)


def test_straight_does_an_easy_mission(judge):
    stl = "F(G[0,3] in(charger_1) & F[3,inf](dist(building_3) <= 20 & F G in(pad_B)))"
    diagnostic = judge("straight", "Check charging point 1, then Building 3, and land on pad B.", stl)
    assert diagnostic.clauses[0].passed
    assert judge("straight", "Deliver to charging point 1.", "F(G[0,3] in(charger_1) & F[3,inf] true)").passed


def test_straight_flies_through_what_the_tour_goes_around(judge):
    text, stl = "Go to the east facade of Building 3.", "F in(building_3_east_face)"
    assert "clearance" in judge("straight", text, stl).violated_clause
    assert judge("tour", text, stl).passed


def test_the_tour_meets_an_order_told_backwards_unless_the_battery_stops_it(judge):
    text = "Before North School, visit depot 2. Keep out of the prison. Land on pad B."
    stl = "F(in(depot_2) & F(in(school_zone_1) & F G in(pad_B)))"
    assert judge("tour", text, stl).passed
    cut_short = judge("tour", text, stl, endurance_s=80)
    assert [clause.rule for clause in cut_short.clauses if not clause.passed] == [None]


def test_a_tour_cut_short_still_lands(judge):
    text, stl = "Visit depot 2 and land on pad B.", "F(in(depot_2) & F G in(pad_B))"
    assert judge("tour", text, stl, endurance_s=80).passed


@pytest.mark.parametrize("control", ["hover", "straight", "tour"])
def test_with_nowhere_to_go_a_control_stays_put(judge, control):
    assert judge(control, "Land on pad C, or somewhere nice.", "G(speed <= 0)").passed
