"""Why a mission cannot be flown: the few primitives and rules that are impossible together, and what would mend it.

Primitives and rules are left out one at a time, for good if the rest is still impossible. What remains is minimal.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from uav_nl2stl.arrays import Floats
from uav_nl2stl.certificates import Certificate, certify_mission
from uav_nl2stl.mission import MissionError, NormalForm, compile_form, lower, resolve
from uav_nl2stl.mission.normal_form import Limit
from uav_nl2stl.planning.clock import OutOfBudget, SearchBudget
from uav_nl2stl.planning.explanation.relaxation import AdjustableNumber, Relaxation, adjustable_numbers, least_change
from uav_nl2stl.planning.explanation.subsets import CitedClause, FormSubsets, Subset
from uav_nl2stl.planning.mission_flight import fly_mission, limited_to, with_endurance_of
from uav_nl2stl.planning.outcome import FlightOptions, FlightOutcome, FlightStatus
from uav_nl2stl.world import World
from uav_schemas.diagnostic import Rule
from uav_schemas.task_ir import TaskIR
from uav_schemas.vehicle import Vehicle
from uav_schemas.world import Entity, InitialState, Kind, WorldMap

_LIFTED = {Rule.CEILING: "ceiling_m", Rule.CLIMB: "max_climb_mps", Rule.SPEED: "max_speed_mps"}
_RULES = (Rule.ENDURANCE, Rule.NO_FLY_ZONE, Rule.CLEARANCE, *_LIFTED)
_LIFT = 1_000.0
_LONG_AGO_S = (-2.0, -1.0)
_MOST_ZONES_NAMED = 8
_SHARE_FOR_A_FLIGHT = 0.5  # of the time left, so that one search in vain does not end the inquiry
_IMPOSSIBLE = (FlightStatus.IMPOSSIBLE, FlightStatus.IMPOSSIBLE_ON_LATTICE)


@dataclass(frozen=True, slots=True, eq=False)
class Conflict:
    parts: tuple[CitedClause, ...]
    rules: tuple[Rule, ...]
    """The standing rules that take part, endurance among them. The airspace and the ground are taken for granted."""
    zones: tuple[str, ...]
    """The no-fly zones that take part, if they are few."""
    certificate: Certificate | None
    """For the parts and rules alone. None: they are impossible on the lattice only."""
    minimal: bool
    """Whether a flight was found without each one of the primitives."""
    relaxation: Relaxation | None
    """None if no single number mends the whole mission, or time ran out."""
    form: NormalForm = field(default_factory=NormalForm)
    """The conflicting primitives, as a mission of their own."""
    vehicle_rules: tuple[Rule, ...] = ()
    """Those of the rules that the vehicle sets, and not the map."""

    def describe(self, instruction: str = "") -> str:
        """One sentence, in the instruction's words wherever a clause has a span, and one more for the relaxation."""

        def words(part: CitedClause) -> str:
            said = instruction[slice(*part.clause.span)].strip() if part.clause.span else ""
            return f'"{said}"' if said else part.words

        parts = sorted(self.parts, key=lambda part: part.clause.span or (len(instruction), part.field != "goals"))
        zones = f"the no-fly zone {' and '.join(self.zones)}" if self.zones else "the no-fly zones"
        names = {Rule.NO_FLY_ZONE: zones, Rule.CLEARANCE: "the clearance from solids", Rule.ENDURANCE: "the endurance"}
        names |= {rule: f"the vehicle's {rule} limit" for rule in self.vehicle_rules}
        items = [*map(words, parts), *(names.get(rule, f"the map's {rule} limit") for rule in self.rules)]
        text = f"Impossible together: {'; '.join(dict.fromkeys(items)) or 'the start and the airspace'}"
        text += f" ({self.certificate.reason})." if self.certificate else " (proven on the lattice only)."
        if relaxation := self.relaxation:
            eased = [words(part) for part in parts if relaxation.path.startswith(f"{part.field}.{part.number}.")]
            subject = eased[0] if eased and eased[0].startswith('"') else f'"{eased[0]}"' if eased else "the endurance"
            text += f" For {subject} the mission {relaxation}."
        return text


def explain_conflict(
    task_ir: TaskIR,
    world: World | WorldMap,
    start: InitialState,
    *,
    timeout_s: float = 5.0,
    vehicle: Vehicle | None = None,
) -> Conflict | None:
    """None unless the mission is shown to be impossible. Out of time, the set found so far is given, as not minimal.

    Raises MissionError for a TaskIR that does not compile.
    """
    world = World.of(world) if isinstance(world, WorldMap) else world
    start = with_endurance_of(vehicle, start)
    with SearchBudget(timeout_s) as budget:
        return _Inquiry(resolve(task_ir, world, start), world, start, vehicle, budget).run()


class _Inquiry:
    def __init__(
        self, task_ir: TaskIR, world: World, start: InitialState, vehicle: Vehicle | None, budget: SearchBudget
    ) -> None:
        self._task_ir, self._start, self._budget, self._map_rules = task_ir, start, budget, world.rules
        self._world = limited_to(world, vehicle, max(vehicle.climb_mps, vehicle.descent_mps)) if vehicle else world
        self._vehicle = vehicle and vehicle.model_copy(update={"endurance_s": None})
        self._subsets = FormSubsets(lower(task_ir, world, start))
        self._kept = self._subsets.whole
        self._certificate: Certificate | None = None
        self._lifted: frozenset[Rule | Entity] = frozenset()

    def run(self) -> Conflict | None:
        form, minimal, relaxation = self._subsets.form_of(self._kept), False, None
        self._certificate = certify_mission(form, self._world, self._start)
        if not self._certificate and self._fly(form, self._world, self._start, 1.0).status not in _IMPOSSIBLE:
            return None
        with suppress(OutOfBudget):
            self._try(self._kept, frozenset({Rule.ENDURANCE}))
            for dropped in self._subsets.candidates():
                self._try(self._subsets.without(self._kept, dropped), self._lifted)
            if self._certificate:
                self._lift_rules()
            relaxation = min(self._relaxations(), key=lambda found: found.share, default=None)
            if not self._certificate:
                self._lift_rules()
            minimal = self._is_minimal()
        rules = tuple(rule for rule in _RULES if rule not in self._lifted)
        zones = tuple(z.id for z in self._world.no_fly_zones if Rule.NO_FLY_ZONE in rules and z not in self._lifted)
        own = (rule for rule, key in _LIFTED.items() if getattr(self._world.rules, key) < getattr(self._map_rules, key))
        return Conflict(
            self._clauses(),
            rules,
            zones if len(zones) <= _MOST_ZONES_NAMED else (),
            self._certificate,
            minimal,
            relaxation,
            self._subsets.form_of(self._kept),
            tuple(rule for rule in own if rule in rules),
        )

    def _clauses(self) -> tuple[CitedClause, ...]:
        return tuple(dict.fromkeys(self._subsets.clauses(self._kept, self._task_ir, self._world)))

    def _fly(
        self, form: NormalForm, world: World, start: InitialState, share: float = _SHARE_FOR_A_FLIGHT
    ) -> FlightOutcome:
        options = FlightOptions(smooth=False, timeout_s=share * self._budget.left_s())
        try:
            return fly_mission(compile_form(form, world), world, start, options, vehicle=self._vehicle)
        except MissionError as error:  # with less order, a form can unfold past the limit
            return FlightOutcome(FlightStatus.UNSUPPORTED, reason=str(error))

    def _try(self, kept: Subset, lifted: frozenset[Rule | Entity]) -> None:
        """Go on with fewer primitives or rules, if they are still impossible and on evidence as strong."""
        if (kept, lifted) == (self._kept, self._lifted):
            return
        self._budget.check()
        form, (world, start) = self._subsets.form_of(kept), self._setting(lifted)
        certificate = certify_mission(form, world, start)
        if certificate or (not self._certificate and self._fly(form, world, start).status in _IMPOSSIBLE):
            self._kept, self._lifted, self._certificate = kept, lifted, certificate

    def _lift_rules(self) -> None:
        # Each try builds a map anew, so the likely sets go first.
        for rules in (set(_RULES), set(_RULES) - {Rule.ENDURANCE, Rule.SPEED}, *({rule} for rule in _RULES)):
            self._try(self._kept, self._lifted | rules)
        zones = self._world.no_fly_zones
        if Rule.NO_FLY_ZONE not in self._lifted and 1 < len(zones) <= 4 * _MOST_ZONES_NAMED:
            for zone in zones:
                self._try(self._kept, self._lifted | {zone})

    def _is_minimal(self) -> bool:
        start = self._setting(self._lifted & {Rule.ENDURANCE})[1]
        smaller = {self._subsets.without(self._kept, frozenset({each})) for each in self._kept} - {self._kept}
        for kept in sorted(smaller, key=len):
            self._budget.check()
            if self._fly(self._subsets.form_of(kept), self._world, start).status is not FlightStatus.FLOWN:
                return False
        return True

    def _setting(self, lifted: frozenset[Rule | Entity]) -> tuple[World, InitialState]:
        """The map and the start without some rules and some no-fly zones."""
        start = self._start.model_copy(update={"endurance_s": None}) if Rule.ENDURANCE in lifted else self._start
        if lifted <= {Rule.ENDURANCE}:
            return self._world, start
        said = (invariant.requirement for invariant in self._subsets.form_of(self._kept).invariants)
        no_solids = Rule.CLEARANCE in lifted and not any(isinstance(r, Limit) and r.signal == "clearance" for r in said)
        entities = tuple(
            entity.model_copy(update={"active": _LONG_AGO_S})
            if (entity.solid and no_solids) or (entity.kind is Kind.NO_FLY_ZONE and lifted & {Rule.NO_FLY_ZONE, entity})
            else entity
            for entity in self._world.map.entities
        )
        rules = self._world.rules
        limits = {name: getattr(rules, name) * _LIFT for rule, name in _LIFTED.items() if rule in lifted}
        limits |= {"min_clearance_m": 0.0} if Rule.CLEARANCE in lifted else {}
        changes = {"entities": entities, "rules": rules.model_copy(update=limits)}
        return World(self._world.map.model_copy(update=changes)), start

    def _relaxations(self) -> Iterator[Relaxation]:
        parts = {(part.field, part.number): part for part in self._clauses() if part.number is not None}
        with suppress(OutOfBudget):
            for part in [*parts.values(), *([] if Rule.ENDURANCE in self._lifted else [None])]:
                for number in adjustable_numbers(part.clause if part else self._start, self._task_ir, self._world):
                    if relaxation := self._relax(part, number):
                        yield relaxation

    def _relax(self, part: CitedClause | None, number: AdjustableNumber) -> Relaxation | None:
        def eased(value: float) -> tuple[TaskIR, InitialState]:
            if part is None or part.number is None:
                return self._task_ir, self._start.model_copy(update={number.attribute: value})
            clauses = list(getattr(self._task_ir, part.field))
            clauses[part.number] = part.clause.model_copy(update={number.attribute: value})
            return self._task_ir.model_copy(update={part.field: tuple(clauses)}), self._start

        def is_refuted(value: float) -> bool:
            self._budget.check()
            task_ir, start = eased(value)
            return certify_mission(lower(task_ir, self._world, start), self._world, start) is not None

        def flight_with(value: float) -> Floats | None:
            task_ir, start = eased(value)
            outcome = self._fly(lower(task_ir, self._world, start), self._world, start)
            self._budget.check()
            return outcome.trajectory

        if (found := least_change(number, is_refuted, flight_with)) is None:
            return None
        path = f"{part.field}.{part.number}.{number.attribute}" if part else number.attribute
        span = part.clause.span if part else None
        return Relaxation(path, span, number.given, found[0], number.unit, *eased(found[0]), found[1])
