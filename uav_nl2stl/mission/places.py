"""The names that a TaskIR uses for places, resolved on the map: superlatives, positions, groups and home."""

from uav_nl2stl.logic.formula import Point
from uav_nl2stl.mission.normal_form import HOME_REACH_M, POSITION_REACH_M, Area, Nearness
from uav_nl2stl.mission.type_check import MissionError, Problem, type_check
from uav_nl2stl.world import World
from uav_nl2stl.world.world import EVERY
from uav_schemas.errors import InputError
from uav_schemas.task_ir import HOME, Group, Mention, Position, Selector, TaskIR
from uav_schemas.world import InitialState, Kind

_MOST_LISTED = 24  # a larger kind is kept out of as one group, so that a city's formula stays short
_LEAST_MARGIN_M = 1e-5


class Places:
    """Raises a MissionError for a TaskIR that is ill typed, or has a name that fits nothing or too much."""

    def __init__(self, task_ir: TaskIR, world: World, start: InitialState) -> None:
        for problem in type_check(task_ir, world):
            raise MissionError(problem)
        self._world, self._start = world, start
        self.home = Area(Nearness.LEVEL, _point(start.x, start.y), HOME_REACH_M, HOME)
        self.selected: dict[str, str] = {}
        self._positions: dict[str, Area] = {} if HOME in world.index else {HOME: self.home}
        self._groups: dict[str, Group] = {}
        for number, mention in enumerate(task_ir.entities):
            try:
                self._define(mention)
            except InputError as error:
                raise MissionError(Problem(f"entities.{number}", str(error), unknown_entity=True)) from None

    def _define(self, mention: Mention) -> None:
        if mention.select:
            self.selected[mention.id] = self._winner(mention.select)
        elif mention.position == Position():
            self._positions[mention.id] = self.home
        elif mention.position:
            point = self._locate(mention.position)
            self._positions[mention.id] = Area(Nearness.LEVEL, point, POSITION_REACH_M, mention.text or "")
        elif mention.every:
            self._groups[mention.id] = mention.every
            if not self.members(mention.id):
                raise InputError(f"the map has no {mention.every.category or mention.every.kind}")

    def _winner(self, selector: Selector) -> str:
        anchor, origin = selector.anchor and self.selected.get(selector.anchor, selector.anchor), self._start
        if anchor and anchor in self._positions:
            point = self._centre(anchor)
            anchor, origin = None, InitialState(x=point.x, y=point.y, z=0)
        winners = self._world.select(selector.model_copy(update={"anchor": anchor}), origin)
        if len(winners) != 1:
            raise InputError(f"the selection fits {' and '.join(winners) or 'no place'}")
        return winners[0]

    def _locate(self, position: Position) -> Point:
        if position.lat is not None and position.lon is not None:
            from uav_nl2stl.geo.frame import LocalFrame

            x, y = LocalFrame.of(self._world.map).to_metres([position.lon, position.lat]).tolist()
        elif position.x is not None and position.y is not None:
            x, y = position.x, position.y
        else:
            x, y = self._centre(position.anchor) if position.anchor else (self._start.x, self._start.y)
        return _point(x + position.east_m, y + position.north_m)

    def _centre(self, name: str) -> Point:
        place = self._positions[name].place if name in self._positions else self.selected.get(name, name)
        return Point(*self._world.shape(place).centroid.coords[0])

    def members(self, name: str) -> list[str]:
        """The names of the single places that a name stands for."""
        if (group := self._groups.get(name)) is None:
            return [self.selected.get(name, name)]
        category = group.category and group.category.casefold()
        return [
            entity.id
            for entity in self._world.map.entities
            if group.kind in (None, entity.kind) and category in (None, (entity.category or "").casefold())
        ]

    def is_blocked(self, name: str) -> bool:
        if name not in self._positions:
            return self._world.is_blocked(name)
        return self._world.is_closed(self._world.shape(self._positions[name].place).buffer(POSITION_REACH_M))

    def _position(self, name: str) -> Area | None:
        if name in self._positions:
            return self._positions[name]
        entity = self._world.entity(name)
        if entity.kind is not Kind.POINT:
            return None
        return Area(Nearness.LEVEL, _point(*self._centre(name)), POSITION_REACH_M, next(iter(entity.names), name))

    def at(self, name: str) -> Area:
        """Where the flight is at a single place."""
        return self._position(name) or presence_area(name, self._world)

    def above(self, name: str, margin_m: float = 0.0) -> Area:
        """Where the flight is in or above a single place, or within a margin of that."""
        if position := self._position(name):
            return Area(Nearness.LEVEL, position.place, max(margin_m, position.reach_m), position.label)
        return Area(Nearness.OVER, name, margin_m if margin_m > _LEAST_MARGIN_M else 0.0)

    def around(self, name: str, reach_m: float | None) -> Area:
        """Within a level distance of a single place. With none, over its footprint or at the position."""
        if position := self._position(name):
            return Area(Nearness.LEVEL, position.place, reach_m or position.reach_m, position.label)
        return Area(Nearness.LEVEL, name, reach_m or 0.0)

    def in_bulk(self, name: str) -> str | None:
        """The one name of a whole kind with many members, if that is what `name` stands for."""
        group = self._groups.get(name)
        if group and not group.category and group.kind is not Kind.POINT and len(self.members(name)) > _MOST_LISTED:
            return f"{EVERY}{group.kind}"
        return None


def presence_area(entity_id: str, world: World) -> Area:
    """Inside an entity or, for a solid, within the map's approach distance."""
    if world.entity(entity_id).solid:
        return Area(Nearness.NEAR, entity_id, world.rules.approach_m)
    return Area(Nearness.INSIDE, entity_id)


def _point(x: float, y: float) -> Point:
    return Point(round(x, 3), round(y, 3))
