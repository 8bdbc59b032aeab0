import numpy as np
import pytest

from uav_nl2stl.world import World
from uav_schemas import WorldMap


@pytest.fixture(scope="session")
def hillside(riverside):
    """Riverside on a rolling slope that rises about 100 m from west to east."""
    x, y = np.meshgrid(*[np.arange(0, 501, 25.0)] * 2)
    heights = 15 + 0.2 * x + 12 * np.sin(y / 60) * np.cos(x / 90)
    terrain = {"cell_m": 25, "heights_m": heights.round(2).tolist(), "datum_amsl_m": 0}
    fields = riverside.map.model_dump() | {"schema_version": 2, "terrain": terrain}
    bare = World(WorldMap.model_validate(fields))
    for entity in fields["entities"]:
        base = entity["parent"] if entity["id"] == "roof_pad_9" else entity["id"]
        ground_m = round(bare.ground_range_m(bare.polygon(base))[1])
        entity["z"] = (entity["z"][0] and entity["z"][0] + ground_m, entity["z"][1] + ground_m)
    return World(WorldMap.model_validate(fields))
