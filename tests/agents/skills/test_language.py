import math
from types import SimpleNamespace

import pytest

from uav_agents.skills import SmvError, parse_plan, to_python, to_smv, verify_plan
from uav_agents.skills.smv.parser import parse_module
from uav_agents.skills.translation import load_control

MEMORY = "VAR n : 0..3; ASSIGN init(n) := 0; next(act) := stop; "


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "does not assign next"),
        ("next(act) := case person_observed : stop; esac;", "gap: no guard holds when person_observed = FALSE"),
        ("next(act) := case distance < 12 : stop; esac;", "gap: no guard holds when distance = 12"),
        ("next(act) := case FALSE : stop; esac;", "gap"),
        ("next(act) := case persn_observed : stop; TRUE : forward; esac;", "persn_observed is not declared"),
        ("next(act) := fly;", "fly is not declared"),
        ("next(act) := ahead;", "act would leave its range"),
        ("next(act) := case distance : stop; TRUE : stop; esac;", "an integer, where a Boolean"),
        ("next(act) := case !distance = 1 : stop; TRUE : stop; esac;", "an integer, where a Boolean"),
        ("next(act) := case distance = TRUE : stop; TRUE : stop; esac;", "a Boolean, where an integer"),
        ("next(act) := stop; next(person_observed) := FALSE;", "belongs to the platform"),
        ("next(act) := stop; next(distance) := 0;", "belongs to the platform"),
        ("next(act) := stop; next(n) := 0;", "n is not a declared variable"),
        ("next(act) := stop; next(act) := forward;", "line 1, column 25: act is given twice"),
        ("init(act) := forward; next(act) := stop;", "must be stop"),
        ("next(act) := next(act);", "depends on itself"),
        ("next(act) := case next(person_observed) : stop; TRUE : forward; esac;", "cannot be read"),
        ("next(act) := {stop, forward};", "unexpected '{'"),
        ("next(act) := stop; TRANS FALSE", "unexpected 'TRANS'"),
        ("next(act) := case TRUE : stop;", "ends too early"),
        ("DEFINE person_observed := FALSE; ASSIGN next(act) := stop;", "declared by the platform"),
        ("DEFINE a := b; b := a; ASSIGN next(act) := stop;", "b is not declared"),
        ("DEFINE stop := forward; ASSIGN next(act) := stop;", "already in use"),
        ("DEFINE count := 1; ASSIGN next(act) := stop;", "reserved word"),
        (MEMORY, "needs both"),
        (MEMORY + "next(n) := n + 1;", "n would leave its range 0..3 when n = 3"),
        (MEMORY.replace(":= 0", ":= case rear_blocked : 1; TRUE : 0; esac") + "next(n) := n;", "must be a constant"),
        (MEMORY.replace("0..3", "3..0"), "is empty"),
        (MEMORY.replace("0..3", "0..999999999") + "next(n) := n + n;", "would leave its range"),
        ("next(act) := case " + "!" * 5000 + "TRUE : stop; TRUE : stop; esac;", "nested deeper"),
        ("next(act) := case " + "FALSE : stop; " * 100 + "TRUE : stop; esac;", "limit of 100 arms"),
        ("next(act) := stop;" + " " * 20_000, "longer than the limit"),
        (
            "DEFINE d0 := TRUE; "
            + "".join(f"d{i + 1} := d{i} & d{i}; " for i in range(30))
            + "ASSIGN next(act) := stop;",
            "definitions written out",
        ),
        ("next(act) := __import__('os');", "unexpected '\\('"),
        ("next(act) := stοp;", "unexpected 'ο'"),
    ],
    ids=lambda value: value[:40],
)
def test_what_is_not_a_plan_is_an_error(jackal, text, cause):
    with pytest.raises(SmvError, match=cause):
        parse_plan(text, jackal)


@pytest.mark.parametrize(
    ("limit", "cause"), [("MAX_RUN_STEPS", "further from the start"), ("MAX_SEARCH_ROUNDS", "limit of 5 rounds")]
)
def test_a_search_past_its_limit_is_refused(jackal, monkeypatch, limit, cause):
    monkeypatch.setattr(f"uav_agents.skills.transitions.{limit}", 5)
    with pytest.raises(SmvError, match=cause):
        verify_plan(parse_plan("next(act) := forward;", jackal), "G(distance < 12)")


def test_a_case_that_covers_everything_needs_no_true_arm(jackal):
    plan = parse_plan("MODULE main ASSIGN next(act) := case rear_blocked : stop; !rear_blocked : stop; esac;", jackal)
    assert verify_plan(plan).verified


@pytest.mark.parametrize(
    ("bare", "bracketed"),
    [
        ("a | b & c", "a | (b & c)"),
        ("a -> b -> c", "a -> (b -> c)"),
        ("!a = b", "(!a) = b"),
        ("a - 1 - -2", "(a - 1) - (-2)"),
    ],
)
def test_precedence_is_that_of_nusmv(bare, bracketed):
    assert parse_module(f"next(x) := {bare};") == parse_module(f"next(x) := {bracketed};")


@pytest.mark.parametrize("name", ["robot", "import", "lambda", "__builtins__", "round", "next_act", "v_act", "None"])
def test_a_name_from_the_model_is_only_ever_a_name(jackal, name):
    from uav_agents.skills import completion

    steer = "case person_observed | obstacle_observed : stop; {} : forward; TRUE : stop; esac;"
    as_variable = f"VAR {name} : boolean; ASSIGN init({name}) := TRUE; next({name}) := TRUE; next(act) := "
    as_value = f"VAR m : {{{name}}}; ASSIGN init(m) := {name}; next(m) := m; next(act) := "
    for text in (
        as_variable + steer.format(f"{name} & distance < 3"),
        as_value + steer.format(f"m = {name} & distance < 3"),
    ):
        assert completion(parse_plan(text, jackal), jackal.spec.tasks.train[0], episodes=1) == 1


def test_the_largest_case_can_be_translated(jackal):
    inner = "case " + "FALSE : stop; " * 62 + "TRUE : stop; esac"
    plan = parse_plan("next(act) := " + "case TRUE : " * 37 + inner + "; esac" * 37 + ";", jackal)
    assert to_python(plan).count("if False") == 62


@pytest.mark.parametrize(("function", "value"), [("yolo_listener", None), ("facing", "up"), ("odometer", math.nan)])
def test_a_reading_outside_the_model_stops_the_robot(jackal, function, value):
    commands = []
    robot = SimpleNamespace(
        yolo_listener=lambda _: False,
        rear_bumper=lambda: False,
        odometer=lambda: 0.2,
        facing=lambda: "ahead",
        set_velocity=lambda *command: commands.append(command),
    )
    steps = load_control(parse_plan(jackal.spec.tasks.train[0].example, jackal))(robot)
    assert next(steps) == "forward"
    setattr(robot, function, lambda *_: value)
    with pytest.raises(ValueError, match=r"outside the verified model|NaN"):
        next(steps)
    assert repr(commands) == "[(1, 0), (0, 0)]"


def test_comments_reach_neither_translation(jackal):
    plan = parse_plan('next(act) := stop; -- """; secret()', jackal)
    assert "secret" not in to_python(plan) + to_smv(plan)


def test_the_export_holds_the_plant_the_plan_fairness_and_every_specification(px4):
    text = to_smv(parse_plan("next(act) := climb;", px4), "above_floor U !hover")
    assert text.startswith("MODULE main\nVAR\n  traffic_observed : boolean;")
    assert "init(act) := hover;" in text and "next(act) := climb;" in text and "next(altitude) := case" in text
    assert "JUSTICE (!traffic_observed & !gust);" in text
    assert "LTLSPEC (G ((gust) -> (X (!(act = climb)))));" in text
    assert text.endswith("LTLSPEC ((above_floor) U (!(act = hover)));\n")
    assert text.count("LTLSPEC") == len(px4.specifications) + 1
