import json
import sys

import pytest
import typer


@pytest.fixture
def plan(cli, data_dir):
    def run(instruction, *more, start="40,40,60"):
        return cli("plan", instruction, "--map", data_dir / "riverside.map.json", "--start", start, *more)

    return run


def test_a_flight_is_read_back_with_formulas_margins_and_rounds(plan):
    done = plan("Inspect depot 2, then land on pad B. Avoid the hospital.")
    assert done.code == 0
    for words in (
        "Stay at depot 2 for 3 s.",
        "Avoid Riverside Hospital.",
        "LTL",
        "STL",
        "1. proposal",
        "Margin",
        "SAT",
    ):
        assert words in done.out


def test_json_is_a_prediction_that_verify_passes(plan, cli, data_dir, tmp_path):
    done = plan("Land on pad B.", "--json", "--plot", tmp_path / "a.png", "--export", tmp_path / "a.plan")
    (tmp_path / "a.json").write_text(done.out)
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    for flight in ("a.json", "a.plan"):
        stl = json.loads(done.out)["stl"]
        assert cli("verify", tmp_path / flight, "--map", data_dir / "riverside.map.json", "--stl", stl).code == 0


@pytest.mark.parametrize(
    ("instruction", "verdict"), [("Land on pad C.", "UNSAT"), ("Fly to the school.", "NEED_CLARIFICATION")]
)
def test_a_negative_verdict_exits_with_1_and_exports_nothing(plan, tmp_path, instruction, verdict):
    done = plan(instruction, "--export", tmp_path / "a.plan", "--plot", tmp_path / "a.png")
    assert (done.code, [path.name for path in tmp_path.iterdir()]) == (1, ["a.png"])
    assert verdict in done.out


@pytest.mark.parametrize(("limit", "low", "high"), [("above 100 m", 100, 120), ("below 20 m", 0, 20)])
@pytest.mark.parametrize("start", ["pad_B", "pad b"])
def test_airborne_over_a_pad_it_starts_at_a_height_that_the_mission_allows(plan, start, limit, low, high):
    done = plan(f"Go to depot 2. Stay {limit}.", "--json", "--airborne", start=start)
    assert low < json.loads(done.out)["trajectory"][0][3] < high


def test_in_a_terminal_it_asks_and_goes_on(plan, monkeypatch):
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setattr(typer, "prompt", lambda *arguments, **options: "North School")
    done = plan("Fly to the school.")
    assert done.code == 0
    assert "Which one is meant?" in done.out
    assert "Reach North School." in done.out


def test_a_question_is_answered_through_json_and_the_limit_stays(plan):
    instruction = "Fly to the school. Stay below 90 m."
    asked = json.loads(plan(instruction, "--json").out)["question"]
    assert [choice["entity_id"] for choice in asked["choices"]] == ["school_zone_1", "school_zone_2"]
    flown = json.loads(plan(instruction, "--json", "--answer", 2, "--endurance", 600, start="pad A").out)
    assert flown["preflight"]["enforced"] == ["Reach East School.", "Stay at or below 90 m."]
    assert flown["trajectory"][0][3] == 0
    assert flown["preflight"]["battery_left_s"] == pytest.approx(600 - flown["trajectory"][-1][0])


def test_a_terminal_takes_one_mission_after_another(cli, data_dir, monkeypatch):
    typed = iter(["Go to depot 2.", "Go to pad B.", ""])
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setattr(typer, "prompt", lambda *arguments, **options: next(typed))
    done = cli("plan", "--map", data_dir / "riverside.map.json", "--start", "40,40,60")
    assert (done.code, done.out.count("Preflight")) == (0, 2)


@pytest.mark.parametrize(
    ("instruction", "start", "cause"),
    [
        (" ", "40,40,60", "empty"),
        ("Go to pad B.", "40,40", "X,Y,Z"),
        ("Go to pad B.", "40,nan,60", "the start"),
        ("Go to pad B.", "900,40,60", "outside the airspace"),
        ("Go to pad B.", "pad_Z", "no entity 'pad_Z'"),
        ("Go to pad B.", "the school", "several places"),
        ("Go to pad B.", "pad_C", "no height over pad_C"),
        ("Go to pad B. " * 400, "40,40,60", "at most 4000 characters"),
    ],
    ids=range(8),
)
def test_bad_input_gets_one_line(plan, instruction, start, cause):
    done = plan(instruction, start=start)
    assert (done.code, done.out, done.err.count("\n")) == (2, "", 1)
    assert cause in done.err
