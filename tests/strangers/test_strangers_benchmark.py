import pytest

from benchmarks.strangers import report
from benchmarks.strangers.__main__ import main
from benchmarks.strangers.judging import Judgement, meaning_of
from benchmarks.strangers.missions import REAL_MAPS, SETS, LabelledMission, load_missions, load_worlds
from benchmarks.strangers.mutations import mutate, try_mutants
from benchmarks.strangers.running import ResumableRun
from uav_eval.workflows.plan import GivenMission
from uav_schemas import TaskIR
from uav_schemas.vehicle import load_vehicle

CITY = "dev-map-1f7d3e1d"
QUESTION = TaskIR(uncertainty=[{"reason": "no_match", "text": "there"}])


def going_to(place, action="reach"):
    return TaskIR(goals=[{"name": "go", "action": action, "targets": [place]}])


def mission(label="SAT", **gold):
    start = {"x": 105, "y": 185, "z": 0}
    return LabelledMission(id="m", map=CITY, voice="v", instruction="Go there", start=start, label=label, **gold)


EITHER = mission(readings=[going_to("drone_port_6"), going_to("heathcote_freight_yard")])
VAGUE = mission("NEED_CLARIFICATION", defect="no_match")
CLOSED = mission("UNSAT", readings=[going_to("drone_port_2")])


class Reader:
    def __init__(self, reading_of):
        self.reading_of, self.calls = reading_of, 0

    def read(self, instruction, world, start):
        self.calls += 1
        return self.reading_of(instruction)

    def solve(self, task):
        return GivenMission(self.read(task.natural_language_instruction, None, None), load_vehicle()).solve(task)


@pytest.fixture(scope="module")
def worlds():
    return load_worlds([EITHER], None)


@pytest.fixture
def run_of(worlds, tmp_path):
    return lambda agent, settings="", readings_only=False: ResumableRun(
        lambda: agent, settings, worlds, tmp_path / "log.jsonl", readings_only
    )


def test_the_sets_share_no_voice_or_sentence_and_the_generated_gold_compiles(worlds):
    dev, test = map(load_missions, SETS)
    assert not {each.voice for each in dev} & {each.voice for each in test}
    assert len({each.instruction for each in dev + test}) == len({each.id for each in dev + test}) == 510
    for each in dev + test:
        if each.map not in REAL_MAPS:
            assert all(meaning_of(reading, worlds[each.map], each.start) for reading in each.readings), each.id


@pytest.mark.parametrize("readings_only", [False, True])
@pytest.mark.parametrize(
    ("gold", "reading", "judgement", "exact"),
    [
        (EITHER, going_to("heathcote_freight_yard"), Judgement.RIGHT, True),
        (EITHER, going_to("drone_port_6", "hold"), Judgement.RIGHT, False),
        (EITHER, going_to("lot_57"), Judgement.WRONG_FLIGHT, False),
        (EITHER, going_to("drone_port_2"), Judgement.WRONG_REFUSAL, False),
        (EITHER, QUESTION, Judgement.NEEDLESS_QUESTION, False),
        (VAGUE, QUESTION, Judgement.RIGHT, False),
        (VAGUE, going_to("lot_57"), Judgement.WRONG_FLIGHT, False),
        (CLOSED, going_to("drone_port_2"), Judgement.RIGHT, True),
        (CLOSED, going_to("lot_57"), Judgement.WRONG_FLIGHT, False),
    ],
)
def test_both_modes_judge_alike(run_of, gold, reading, judgement, exact, readings_only):
    answer = run_of(Reader(lambda _: reading), readings_only=readings_only).answer(gold)
    assert (answer.judgement, answer.exact) == (judgement, exact)


def test_a_flight_where_a_question_was_due_is_wrong_and_a_crash_stays_in_the_count(run_of):
    flown = run_of(Reader(lambda _: going_to("lot_57"))).answer(VAGUE)
    crashed = run_of(Reader(lambda _: 1 / 0)).answer(EITHER)
    rates = report.tallies([(VAGUE, flown), (EITHER, crashed)])
    assert (rates["Flights wrong"], rates["Missed questions"], rates["Answerable right"]) == ([True], [True], [False])


def test_a_run_resumes_after_a_torn_line_but_not_with_other_settings(run_of, tmp_path):
    agent = Reader(lambda _: QUESTION)
    run_of(agent).answer(EITHER)
    with (tmp_path / "log.jsonl").open("a") as log:
        log.write('\n{"key": "cut sh')
    for _ in range(2):
        run_of(agent).answer(EITHER)
        run_of(agent).answer(VAGUE)
    assert agent.calls == 2
    run_of(agent, "other").answer(EITHER)
    assert agent.calls == 3


@pytest.mark.parametrize(
    ("after", "effect"),
    [(going_to("drone_port_6"), "silent"), (going_to("lot_57"), "changed"), (QUESTION, "question")],
)
def test_the_effect_of_a_mutation(run_of, worlds, after, effect):
    run = run_of(Reader(lambda text: going_to("drone_port_6") if text == "Go there" else after), readings_only=True)
    mutants = try_mutants([(EITHER, run.answer(EITHER))], worlds, run.answer)
    assert {each.kind: each.effect for each in mutants} == dict.fromkeys(("clause", "negation", "number"), effect)


def test_a_negation_goes_before_the_command(worlds):
    assert dict(mutate(EITHER, worlds[CITY]))["negation"] in ("Do not go there", "Don't go there", "Never go there")


def test_a_missing_map_is_named(tmp_path, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["--set", "dev", "--maps", str(tmp_path)])
    assert "helsinki.map.json is missing" in capsys.readouterr().err
