"""What a phrase for a place stands for on the map."""

from dataclasses import dataclass

import shapely

from uav_agents.grounding.mentions import Number
from uav_nl2stl.world import World
from uav_schemas.task_ir import Doubt, Group, Position
from uav_schemas.world import InitialState


@dataclass(frozen=True)
class Referent:
    entity_ids: tuple[str, ...] = ()
    """With a doubt, the candidates, likeliest first."""
    number: Number = "one"
    position: Position | None = None
    every: Group | None = None
    """Set when the entities are all those of one kind or category."""
    doubt: Doubt | None = None
    in_pieces: bool = False
    """The entities are one real place, largest piece first: any piece serves for a visit, and all are avoided."""
    unchecked: tuple[str, ...] = ()
    """Words that describe the place and that the map cannot confirm. They belong with what is only noted."""

    @property
    def is_single(self) -> bool:
        return not self.doubt and (self.position is not None or len(self.entity_ids) == 1 or self.in_pieces)

    def shape(self, world: World, start: InitialState) -> shapely.Geometry:
        """Its footprints together, or its position."""
        if (position := self.position) is None:
            return shapely.union_all([world.polygon(each) for each in self.entity_ids])
        if position.lat is not None and position.lon is not None:
            from uav_nl2stl.geo.frame import LocalFrame

            x, y = LocalFrame.of(world.map).to_metres([position.lon, position.lat]).tolist()
        elif position.x is not None and position.y is not None:
            x, y = position.x, position.y
        else:
            x, y = world.polygon(position.anchor).centroid.coords[0] if position.anchor else (start.x, start.y)
        return shapely.Point(x + position.east_m, y + position.north_m)


AT_HOME = Referent(position=Position())
UNKNOWN = Referent(doubt=Doubt.NO_MATCH)
