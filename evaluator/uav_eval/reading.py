"""A specification as a method wrote it, parsed as far as it goes. It never bears on whether a flight passes."""

from dataclasses import dataclass, field

from uav_eval.constraints import Constraints, constraints_of
from uav_eval.visit_keys import place_text
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic import parse
from uav_nl2stl.mission import MissionError, NormalForm, Problem, lower, type_check
from uav_nl2stl.mission.places import Places
from uav_nl2stl.mission.type_check import places_used
from uav_nl2stl.verifier import check_formula
from uav_nl2stl.world import World
from uav_schemas import InitialState, InputError, Specification, TaskIR
from uav_schemas.files import parse_json, validate

FIELDS = ("task_ir", "ltl", "stl")
MAX_PLACES = 1_000
_MOST_ROUNDS = 8


@dataclass
class ParsedSpecification:
    given: frozenset[str]
    """Which of FIELDS the method supplied, sound or not."""
    task_ir: TaskIR | None = None
    form: NormalForm | None = None
    """Of the clauses that are clear and on the map."""
    constraints: Constraints | None = None
    mission_places: frozenset[str] = frozenset()
    """What the TaskIR acts on, the places of unused fallbacks included."""
    formulas: dict[str, f.Formula] = field(default_factory=dict)
    syntax_problem: str | None = None
    entity_problem: str | None = None

    @property
    def problem(self) -> str | None:
        return self.syntax_problem or self.entity_problem

    @property
    def asks(self) -> bool:
        return bool(self.task_ir and self.task_ir.uncertainty)

    @property
    def formula_places(self) -> frozenset[str]:
        return frozenset().union(*map(_entities, self.formulas.values()))


def fields_given(specification: Specification) -> frozenset[str]:
    return frozenset(name for name in FIELDS if getattr(specification, name) is not None)


def read(specification: Specification, world: World, start: InitialState) -> ParsedSpecification:
    reading = ParsedSpecification(fields_given(specification))
    for name in (name for name in FIELDS if name in reading.given):
        try:
            if name == "task_ir":
                _read_task_ir(reading, specification.task_ir, world, start)
            else:
                _read_formula(reading, name, getattr(specification, name), world)
        except InputError as error:
            reading.syntax_problem = reading.syntax_problem or f"{name}: {str(error).removeprefix(f'{name}: ')}"
    return reading


def _read_task_ir(reading: ParsedSpecification, value: object, world: World, start: InitialState) -> None:
    task_ir = validate(TaskIR, parse_json(value, "task_ir") if isinstance(value, str) else value, "task_ir")
    if len(task_ir.entities) + sum(1 for _ in places_used(task_ir)) > MAX_PLACES:
        raise InputError(f"names more places than the limit of {MAX_PLACES:,}")
    problems = type_check(task_ir, world)
    if ill_typed := [problem for problem in problems if not problem.unknown_entity]:
        raise InputError(str(ill_typed[0]))
    form, grounded, problems = _lower_what_is_on_the_map(task_ir, problems, world, start)
    reading.task_ir, reading.form = task_ir, form
    reading.entity_problem = f"task_ir: {problems[0]}" if problems else None
    reading.constraints = constraints_of(form, world) | {("doubt", each.reason): 0 for each in task_ir.uncertainty}
    reading.constraints |= {
        ("unknown", at): 0 for at, problem in enumerate(problems) if not problem.field.startswith("entities")
    }
    reading.mission_places = _places(task_ir, Places(grounded, world, start), world)


def _lower_what_is_on_the_map(
    task_ir: TaskIR, problems: list[Problem], world: World, start: InitialState
) -> tuple[NormalForm, TaskIR, list[Problem]]:
    """A clause with an unknown place is left out, and so is what rests on it: the rest may still be right."""
    task_ir, left_out = task_ir.model_copy(update={"uncertainty": ()}), list[Problem]()
    for _ in range(_MOST_ROUNDS):
        by_field = {problem.field: problem for problem in reversed(problems)}
        left_out += reversed(by_field.values())
        kept = {
            name: tuple(each for at, each in enumerate(getattr(task_ir, name)) if f"{name}.{at}" not in by_field)
            for name in {field.partition(".")[0] for field in by_field}
        }
        task_ir = task_ir.model_copy(update=kept)
        try:
            return lower(task_ir, world, start), task_ir, left_out
        except MissionError as error:
            if not (left_out or error.problem.unknown_entity):
                raise InputError(str(error.problem)) from None
            problems = type_check(task_ir, world) or [error.problem]
    return NormalForm(), TaskIR(), left_out


def _places(task_ir: TaskIR, places: Places, world: World) -> frozenset[str]:
    """Entities by their ids and positions by their coordinates, whatever the TaskIR calls them."""

    def text(name: str) -> str:
        try:
            return name if name in world.index else place_text(places.at(name))
        except InputError:
            return name

    return frozenset(text(member) for _, name in places_used(task_ir) for member in places.members(name))


def _read_formula(reading: ParsedSpecification, name: str, value: object, world: World) -> None:
    if not isinstance(value, str):
        raise InputError("a formula is text")
    formula = parse(value)
    if unknown := {name for name in _entities(formula).difference(world.index) if not world.is_group(name)}:
        reading.entity_problem = reading.entity_problem or f"{name}: no entity {min(unknown)!r} on the map"
    else:
        check_formula(formula, world, timed=name == "stl")
    reading.formulas[name] = formula


def _entities(formula: f.Formula) -> set[str]:
    places = (
        node.entity if isinstance(node, f.Region) else node.place
        for node in f.walk(formula)
        if isinstance(node, f.Region | f.Compare | f.Manoeuvre)
    )
    return {place for place in places if isinstance(place, str)}
