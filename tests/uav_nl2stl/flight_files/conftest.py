import json

import numpy as np
import pytest

from uav_nl2stl.flight_files import PlanOptions, read_flight
from uav_nl2stl.geo.frame import LocalFrame
from uav_nl2stl.world import World
from uav_schemas import WorldMap

FIRMWARE = {None: 0, "ardupilot": 3, "px4": 12}


@pytest.fixture(scope="session")
def hill(riverside):
    """Open ground at 300 m above sea level, with a ridge 50 m high from north to south at x = 250."""
    row = np.interp(np.arange(11) * 50, [100, 250, 400], [0, 50, 0]).tolist()
    terrain = {"cell_m": 50, "heights_m": [row] * 11, "datum_amsl_m": 300}
    return World(WorldMap(**riverside.map.model_dump() | {"schema_version": 2, "entities": [], "terrain": terrain}))


@pytest.fixture(scope="session")
def lat_lon(riverside):
    pytest.importorskip("pyproj", reason="needs the [geo] extra")
    return lambda x, y: LocalFrame.of(riverside.map).to_degrees((x, y))[::-1].tolist()


@pytest.fixture
def item(lat_lon):
    def make(command, *params, at=None, frame=3, **fields):
        values = [*(*params, 0, 0, 0, 0)[:4], *(lat_lon(*at[:2]) if at else (0, 0)), at[2] if at else 0]
        return {"type": "SimpleItem", "command": command, "frame": frame if at else 2, "params": values, **fields}

    return make


@pytest.fixture
def read_plan(riverside, tmp_path, item, lat_lon):
    """A .plan that takes off at (40, 40) to 20 m, and then has these items."""

    def run(*items, by=None, world=riverside, takeoff=(40, 40, 20), mission=None, plan=None, ground=None, **options):
        fields = {"version": 2, "firmwareType": FIRMWARE[by], "plannedHomePosition": [*lat_lon(40, 40), 400]}
        fields |= {"items": [item(22, at=takeoff), *items]} | (mission or {})
        path = tmp_path / "f.plan"
        path.write_text(json.dumps({"fileType": "Plan", "version": 1, "mission": fields} | (plan or {})))
        return read_flight(path, world, ground_elevation_m=ground, plan_options=PlanOptions(**options))

    return run
