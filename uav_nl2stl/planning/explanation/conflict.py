"""Why a mission cannot be flown: the few clauses and rules that are impossible together, and what would mend it.

Clauses and rules are left out one at a time, for good if the rest is still impossible. What remains is minimal.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from uav_nl2stl.arrays import Floats
from uav_nl2stl.certificates import Certificate, certify
from uav_nl2stl.mission import compile_mission, resolve
from uav_nl2stl.planning.clock import OutOfBudget, SearchBudget
from uav_nl2stl.planning.explanation.relaxation import AdjustableNumber, Relaxation, dials_of, least_turn
from uav_nl2stl.planning.flight import fly
from uav_nl2stl.planning.outcome import FlightOptions, FlightOutcome, FlightStatus
from uav_nl2stl.world import World
from uav_schemas.diagnostic import Rule
from uav_schemas.task_ir import Clause, TaskIR
from uav_schemas.world import Entity, InitialState, Kind

_FIELDS = ("time_windows", "metric_bounds", "avoid", "sequence", "goals", "fallbacks")
_LIFTED = {Rule.CEILING: "ceiling_m", Rule.CLIMB: "max_climb_mps", Rule.SPEED: "max_speed_mps"}
_LIFT = 1_000.0
_MOST_ZONES_NAMED = 8
_IMPOSSIBLE = (FlightStatus.IMPOSSIBLE, FlightStatus.IMPOSSIBLE_ON_LATTICE)


class ConflictingClause(NamedTuple):
    """One clause of a TaskIR: `task_ir.<field>[number]`. Its `clause.span` points into the instruction."""

    field: str
    number: int
    clause: Clause


@dataclass(frozen=True, slots=True, eq=False)
class Conflict:
    parts: tuple[ConflictingClause, ...]
    rules: tuple[Rule, ...]
    """The standing rules that take part, endurance among them. The airspace and the ground are taken for granted."""
    zones: tuple[str, ...]
    """The no-fly zones that take part, if they are few."""
    certificate: Certificate | None
    """For the parts and rules alone. None: they are impossible on the lattice only."""
    minimal: bool
    """Whether a flight was found without each one of the parts."""
    relaxation: Relaxation | None
    """None if no single number mends the whole mission, or time ran out."""

    def describe(self, instruction: str = "") -> str:
        """One sentence, in the instruction's words wherever a clause has a span, and one more for the relaxation."""

        def words(span: tuple[int, int] | None, otherwise: str) -> str:
            return f'"{said}"' if span and (said := instruction[slice(*span)].strip()) else otherwise

        parts = sorted(self.parts, key=lambda part: part.clause.span or (0, 0))
        items = [words(part.clause.span, f"{part.field}.{part.number}") for part in parts]
        zones = f"the no-fly zone {' and '.join(self.zones)}" if self.zones else "the no-fly zones"
        names = {Rule.NO_FLY_ZONE: zones, Rule.CLEARANCE: "the clearance from solids", Rule.ENDURANCE: "the endurance"}
        items += [names.get(rule, f"the map's {rule} limit") for rule in self.rules]
        text = f"Impossible together: {'; '.join(dict.fromkeys(items)) or 'the start and the airspace'}"
        text += f" ({self.certificate.reason})." if self.certificate else " (proven on the lattice only)."
        if relaxation := self.relaxation:
            subject = "the endurance" if relaxation.path == "endurance_s" else words(relaxation.span, relaxation.path)
            text += f" For {subject} the mission {relaxation}."
        return text


def explain_conflict(task_ir: TaskIR, world: World, start: InitialState, *, timeout_s: float = 5.0) -> Conflict | None:
    """None unless the mission is shown to be impossible. Out of time, the set found so far is given, as not minimal.

    Raises MissionError for a TaskIR that does not compile.
    """
    with SearchBudget(timeout_s) as budget:
        return _Inquiry(resolve(task_ir, world, start), world, start, budget).run()


def _mission_of(parts: list[ConflictingClause]) -> TaskIR:
    return TaskIR.model_validate({field: [part.clause for part in parts if part.field == field] for field in _FIELDS})


def _without(parts: list[ConflictingClause], dropped: ConflictingClause) -> list[ConflictingClause]:
    """A goal takes with it all that names it."""
    name = getattr(dropped.clause, "name", None)
    links = ("goal", "until", "before", "after") if name is not None else ()
    return [p for p in parts if p != dropped and all(getattr(p.clause, link, None) != name for link in links)]


class _Inquiry:
    def __init__(self, task_ir: TaskIR, world: World, start: InitialState, budget: SearchBudget) -> None:
        self._task_ir, self._world, self._start, self._budget = task_ir, world, start, budget
        self._parts = [
            ConflictingClause(field, *item) for field in _FIELDS for item in enumerate(getattr(task_ir, field))
        ]
        self._certificate: Certificate | None = None
        self._lifted: frozenset[Rule | Entity] = frozenset()

    def run(self) -> Conflict | None:
        outcome = self._fly(self._task_ir, self._world, self._start)
        if outcome.status not in _IMPOSSIBLE:
            return None
        self._certificate, minimal, relaxation = outcome.certificate, False, None
        zones = self._world.no_fly_zones
        with suppress(OutOfBudget):
            self._try_lifting(Rule.ENDURANCE)
            minimal = self._shrink()
            relaxation = min(self._relaxations(), key=lambda found: found.share, default=None)
            for rule in (Rule.NO_FLY_ZONE, Rule.CLEARANCE, *_LIFTED):
                self._try_lifting(rule)
            if Rule.NO_FLY_ZONE not in self._lifted and 1 < len(zones) <= 4 * _MOST_ZONES_NAMED:
                for zone in zones:
                    self._try_lifting(zone)
        candidates = (Rule.ENDURANCE, Rule.NO_FLY_ZONE, Rule.CLEARANCE, *_LIFTED)
        rules = tuple(rule for rule in candidates if rule not in self._lifted)
        left = tuple(zone.id for zone in zones if Rule.NO_FLY_ZONE in rules and zone not in self._lifted)
        named = left if len(left) <= _MOST_ZONES_NAMED else ()
        return Conflict(tuple(self._parts), rules, named, self._certificate, minimal, relaxation)

    def _fly(self, task_ir: TaskIR, world: World, start: InitialState) -> FlightOutcome:
        # Fallbacks are chosen on the real map, whichever rules are lifted.
        stl = compile_mission(task_ir, self._world, start).stl
        return fly(stl, world, start, FlightOptions(smooth=False, timeout_s=self._budget.left_s()))

    def _shrink(self) -> bool:
        minimal, start = True, self._setting(self._lifted)[1]
        # A fallback only ever helps, so it stays with its goal.
        for part in [part for part in self._parts if part.field != "fallbacks"]:
            self._budget.check()
            if part in self._parts:
                fewer = _without(self._parts, part)
                outcome = self._fly(_mission_of(fewer), self._world, start)
                if outcome.certificate or (outcome.status in _IMPOSSIBLE and not self._certificate):
                    self._parts, self._certificate = fewer, outcome.certificate
                else:
                    minimal &= outcome.status is FlightStatus.FLOWN
        return minimal

    def _try_lifting(self, rule: Rule | Entity) -> None:
        self._budget.check()
        world, start = self._setting(self._lifted | {rule})
        mission = _mission_of(self._parts)
        if self._certificate:
            if certificate := certify(compile_mission(mission, self._world, start).stl, world, start):
                self._lifted, self._certificate = self._lifted | {rule}, certificate
        elif self._fly(mission, world, start).status in _IMPOSSIBLE:
            self._lifted |= {rule}

    def _setting(self, lifted: frozenset[Rule | Entity]) -> tuple[World, InitialState]:
        """The map and the start without some rules and some no-fly zones."""
        start = self._start.model_copy(update={"endurance_s": None}) if Rule.ENDURANCE in lifted else self._start
        if lifted <= {Rule.ENDURANCE}:
            return self._world, start
        entities = tuple(
            entity.model_copy(update={"kind": Kind.ZONE})
            if (entity.solid and Rule.CLEARANCE in lifted and not self._speaks_of_clearance())
            or (entity.kind is Kind.NO_FLY_ZONE and lifted & {Rule.NO_FLY_ZONE, entity})
            else entity
            for entity in self._world.map.entities
        )
        rules = self._world.rules
        limits = {name: getattr(rules, name) * _LIFT for rule, name in _LIFTED.items() if rule in lifted}
        limits |= {"min_clearance_m": 0.0} if Rule.CLEARANCE in lifted else {}
        changes = {"entities": entities, "rules": rules.model_copy(update=limits)}
        return World(self._world.map.model_copy(update=changes)), start

    def _speaks_of_clearance(self) -> bool:
        return any(getattr(part.clause, "signal", None) == "clearance" for part in self._parts)

    def _relaxations(self) -> Iterator[Relaxation]:
        with suppress(OutOfBudget):
            for part in [*self._parts, *([] if Rule.ENDURANCE in self._lifted else [None])]:
                for dial in dials_of(part.clause if part else self._start, self._world):
                    if relaxation := self._relax(part, dial):
                        yield relaxation

    def _relax(self, part: ConflictingClause | None, dial: AdjustableNumber) -> Relaxation | None:
        def eased(value: float) -> tuple[TaskIR, InitialState]:
            if part is None:
                return self._task_ir, self._start.model_copy(update={dial.attribute: value})
            clauses = list(getattr(self._task_ir, part.field))
            clauses[part.number] = part.clause.model_copy(update={dial.attribute: value})
            return self._task_ir.model_copy(update={part.field: tuple(clauses)}), self._start

        def flight_with(value: float) -> Floats | None:
            task_ir, start = eased(value)
            outcome = self._fly(task_ir, self._world, start)
            self._budget.check()
            return outcome.trajectory

        if (found := least_turn(dial, flight_with)) is None:
            return None
        path = f"{part.field}.{part.number}.{dial.attribute}" if part else dial.attribute
        span = part.clause.span if part else None
        return Relaxation(path, span, dial.given, found[0], dial.unit, *eased(found[0]), found[1])
