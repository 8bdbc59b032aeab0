"""A specification as a method wrote it, parsed as far as it goes. It never bears on whether a flight passes."""

from dataclasses import dataclass, field

from uav_eval.constraints import Constraints, flatten
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic import parse
from uav_nl2stl.mission import MissionError, resolve, type_check
from uav_nl2stl.mission.type_check import places_used
from uav_nl2stl.verifier import check_formula
from uav_nl2stl.world import World
from uav_schemas import InitialState, InputError, Specification, TaskIR
from uav_schemas.files import parse_json, validate

FIELDS = ("task_ir", "ltl", "stl")
MAX_PLACES = 1_000


@dataclass
class ParsedSpecification:
    given: frozenset[str]
    """Which of FIELDS the method supplied, sound or not."""
    task_ir: TaskIR | None = None
    constraints: Constraints | None = None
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
    def mission_places(self) -> frozenset[str]:
        """What the TaskIR acts on, the places of unused fallbacks included."""
        return frozenset(place for _, place in places_used(self.task_ir)) if self.task_ir else frozenset()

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
    try:
        task_ir = resolve(task_ir, world, start)
    except MissionError as error:
        if ill_typed := [problem for problem in type_check(task_ir, world) if not problem.unknown_entity]:
            raise InputError(str(ill_typed[0])) from None
        reading.entity_problem = f"task_ir: {error.problem}"  # the rest of it may still be right
    reading.task_ir, reading.constraints = task_ir, flatten(task_ir, world.rules.dwell_s)


def _read_formula(reading: ParsedSpecification, name: str, value: object, world: World) -> None:
    if not isinstance(value, str):
        raise InputError("a formula is text")
    formula = parse(value)
    if unknown := _entities(formula).difference(world.index):
        reading.entity_problem = reading.entity_problem or f"{name}: no entity {min(unknown)!r} on the map"
    else:
        check_formula(formula, world, timed=name == "stl")
    reading.formulas[name] = formula


def _entities(formula: f.Formula) -> set[str]:
    return {node.entity for node in f.walk(formula) if isinstance(node, f.Region | f.Compare) and node.entity}
