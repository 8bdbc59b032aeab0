import pytest

from uav_agents.skills import Platform, SmvError, build_controller, check_rule, parse_plan, to_smv, verify_plan
from uav_nl2stl.logic import to_text
from uav_schemas.errors import InputError
from uav_schemas.skills import PlatformSpec


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("G(altitude<10)", "G(altitude < 10)"),
        ("G altitude ≤ 9", "G(altitude <= 9)"),
        ("always not altitude>9", "G !(altitude > 9)"),
        ("G(gust->X act==hover)", "G(gust -> X(act = hover))"),
        ("gust => act = hover", "gust -> (act = hover)"),
        ("G(2 <= altitude < 10)", "G((2 <= altitude) & (altitude < 10))"),
        ("X -1 < north", "X(-1 < north)"),
        ("north-1<east U gust = true", "(north - 1 < east) U (gust = TRUE)"),
        ("G(act in {hover,climb})", "G(act in {hover, climb})"),
        ("G(east not in 1..2)", "G !(east in 1..2)"),
        ("G(north*north + east*east <= 9)", "G(north * north + east * east <= 9)"),
        ("altitude < 9.5 | altitude <= 9.5", "(altitude < 10) | (altitude <= 9)"),
        ("-0.5 < north | 1.5 <= east", "(north > -1) | (east >= 2)"),
    ],
)
def test_a_rule_is_read_as_people_write_it(px4, written, read):
    assert to_text(px4.formula(written)) == read
    assert px4.formula(read) == px4.formula(written)


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("G(distance = 1.5)", "a decimal can only be a bound"),
        ("G(distance + 0.5 < 3)", "a decimal can only be a bound"),
        ("G(act != ahead)", "act is never ahead"),
        ("G(heading in {left, stop})", "heading is never stop"),
        ("G(heading < 3)", "column 3: in heading < 3: heading is a value of an enumeration"),
        ("G(distance in 5..2)", "is empty"),
        ("G distance", "compare it, as in distance = 0"),
        ("G(distance < 3 m)", "column 16: unexpected 'm'"),
        ("G(distance < 3 | _0)", "_0 is not a proposition"),
        ("G(" + " * ".join(["999999999"] * 3) + " > 0)", "limit of 64 bits"),
        ("G " * 41 + "stop", "limit of 40 temporal"),
        ("a+" * 2000, "longer than the limit"),
    ],
    ids=lambda value: value[:30],
)
def test_a_faulty_comparison_is_an_error(jackal, rule, cause):
    with pytest.raises(InputError, match=cause):
        verify_plan(parse_plan("next(act) := stop;", jackal), rule)


@pytest.mark.parametrize(
    ("rule", "satisfiable"),
    [
        ("F(altitude < 3 & altitude > 5)", False),
        ("F(altitude < 3) & F(altitude > 5)", True),
        ("F(act = climb & hover)", False),
        ("F(altitude >= 10)", False),  # max_altitude says otherwise
        ("G(altitude < 2) & F(act = fly_east)", False),  # and so does above_floor
        ("F(north > 4)", False),
    ],
)
def test_derived_propositions_exclude_each_other(px4, rule, satisfiable):
    assert check_rule(rule, px4).satisfiable == satisfiable


def test_the_export_has_the_comparisons(px4):
    text = to_smv(parse_plan("next(act) := climb;", px4), "G(act in {hover, climb} -> X altitude in 0..9)")
    assert text.endswith("LTLSPEC (G ((act = hover | act = climb) -> (X (altitude >= 0 & altitude <= 9))))" + ";\n")


def wide_platform(**sensor):
    return Platform(
        PlatformSpec(
            name="wide",
            description="",
            purpose="",
            idle="stop",
            actions={"stop": {"function": "stop"}, "go": {"function": "go"}},
            sensors={f"s{i}": {"function": f"s{i}", **sensor} for i in range(24)},
            specifications={f"heed_{i}": f"G(s{i} = TRUE -> X act = stop)" for i in range(24)},
        )
    )


def test_one_fault_among_24_inputs_is_found_and_mended():
    others = " | ".join(f"s{i}" for i in range(1, 24))
    corner = " & ".join(f"s{i}" for i in range(24))
    plan = parse_plan(
        f"next(act) := case {corner} : go; s0 | {others} : stop; !({others}) : go; esac;", wide_platform()
    )
    verdict = verify_plan(plan)
    assert (len(verdict.violated), verdict.states) == (24, 2 * 2**24)
    assert all(verdict.violated[0].counterexample.steps[0][f"s{i}"] for i in range(24))
    assert verify_plan(parse_plan(build_controller(plan).plan, plan.platform)).verified
    with pytest.raises(SmvError, match="that can be listed"):
        _ = plan.states


@pytest.mark.parametrize(
    ("sensor", "cause"),
    [
        ({"values": "0...5"}, "sensors.s0: line 1, column 4"),
        ({"values": "0..5", "calm": 6}, "6 is not one of its values"),
        ({"values": "0..5", "calm": True}, "True is not one of its values"),
    ],
)
def test_a_faulty_sensor_is_refused(sensor, cause):
    with pytest.raises(InputError, match=cause):
        wide_platform(**sensor)
