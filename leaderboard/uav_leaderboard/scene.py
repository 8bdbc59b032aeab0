"""A mission as pictures and pages show it. All of it comes from the normal form, so it is what is enforced."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import shapely

from uav_nl2stl.logic.formula import Point
from uav_nl2stl.mission import MissionError, lower
from uav_nl2stl.mission import normal_form as n
from uav_nl2stl.mission.readback import cited_sentences
from uav_nl2stl.world import World
from uav_schemas import InitialState, Kind, TaskIR
from uav_schemas.task_ir import Span, Uncertainty


class PlaceRole(StrEnum):
    """The part that a place plays in a mission. Of two parts, the later one here is shown."""

    CANDIDATE = "candidate"
    CONDITION = "condition"
    WITHIN = "within"
    AVOID = "avoid"
    GOAL = "goal"


@dataclass(frozen=True)
class MarkedPlace:
    place: str | Point
    """An entity's id, or a position."""
    role: PlaceRole
    name: str
    """Empty for one of a whole kind, such as every building."""
    reach_m: float = 0.0
    """How far round it the mission's demand extends."""


@dataclass(frozen=True)
class MissionScene:
    world: World
    form: n.NormalForm
    doubts: tuple[Uncertainty, ...] = ()
    problem: str | None = None
    """Why the TaskIR has no normal form."""

    @cached_property
    def sentences(self) -> list[tuple[str, Span | None]]:
        """Each demand and each open question, with the words of the instruction that it comes from."""
        demands = [(sentence, citation.span) for sentence, citation in cited_sentences(self.form, self.world)]
        return demands + [(self._question(doubt), doubt.span) for doubt in self.doubts]

    @cached_property
    def places(self) -> list[MarkedPlace]:
        marks = sorted(self._marks(), key=lambda mark: (list(PlaceRole).index(mark.role), bool(mark.name)))
        return list({mark.place: mark for mark in marks}.values())

    @property
    def altitudes_m(self) -> list[float]:
        """The heights above the ground that it names, wherever and whenever they bind."""
        demands = [invariant.requirement for invariant in self.form.invariants]
        limits = {each.value for each in demands if isinstance(each, n.Limit) and each.signal == "altitude"}
        return sorted(limits | {each.height_m for each in demands if isinstance(each, n.Cruise)})

    def shapes(self) -> list[shapely.Geometry]:
        """What a picture of the mission should take in."""
        return [self.world.shape(mark.place) for mark in self.places if mark.name]

    def _marks(self) -> Iterator[MarkedPlace]:
        form = self.form
        for doubt in self.doubts:
            for place in filter(self.world.index.__contains__, doubt.candidates):
                yield MarkedPlace(place, PlaceRole.CANDIDATE, self._name(place))
        for visit in (*form.visits, *(response.visit for response in form.responses)):
            orbit_m = visit.manner.farthest_m if isinstance(visit.manner, n.Orbit) else None
            for area in visit.areas:
                yield from self._marked(area, PlaceRole.GOAL, orbit_m)
        conditions = [*(each.trigger for each in form.responses), *(each.area for each in form.entry_limits)]
        for invariant in form.invariants:
            conditions += filter(None, (invariant.where, invariant.period.trigger))
            if isinstance(demand := invariant.requirement, n.KeepOut | n.KeepIn):
                yield from self._marked(
                    demand.area, PlaceRole.AVOID if isinstance(demand, n.KeepOut) else PlaceRole.WITHIN
                )
        for area in conditions:
            yield from self._marked(area, PlaceRole.CONDITION)

    def _marked(self, area: n.Area, role: PlaceRole, reach_m: float | None = None) -> Iterator[MarkedPlace]:
        place, reach_m = area.place, area.reach_m if reach_m is None else reach_m
        if not isinstance(place, str):
            yield MarkedPlace(place, role, area.label or f"x {place.x:.0f}, y {place.y:.0f}", reach_m)
        elif self.world.is_group(place):
            members = (self.world.map.entities[index] for index in self.world.members(place))
            yield from (MarkedPlace(each.id, role, "") for each in members if each.kind is not Kind.NO_FLY_ZONE)
        else:
            yield MarkedPlace(place, role, self._name(place), reach_m)

    def _name(self, place: str) -> str:
        entity = self.world.entity(place)
        return next(iter(entity.names), entity.address or place)

    def _question(self, doubt: Uncertainty) -> str:
        known = [self.world.name_of(place) for place in doubt.candidates if place in self.world.index]
        words, choices = f" about “{doubt.text}”" * bool(doubt.text), f" ({' or '.join(known)})" * bool(known)
        return f"Ask{words}: {doubt.reason.replace('_', ' ')}{choices}."


def scene_of(task_ir: TaskIR | None, world: World, start: InitialState) -> MissionScene:
    """A TaskIR with open questions shows them, beside as much of the rest as stands without them."""
    if task_ir is None:
        return MissionScene(world, n.NormalForm())
    doubts = task_ir.uncertainty
    try:
        return MissionScene(world, lower(task_ir.model_copy(update={"uncertainty": ()}), world, start), doubts)
    except MissionError as error:
        return MissionScene(world, n.NormalForm(), doubts, None if doubts else str(error))
