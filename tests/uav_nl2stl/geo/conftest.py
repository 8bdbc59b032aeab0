import json

import pytest
import shapely

from uav_nl2stl.geo import import_map
from uav_nl2stl.geo.frame import LocalFrame
from uav_schemas.world import Origin


class Town:
    """A square kilometre whose features are drawn in metres and written in degrees."""

    def __init__(self, folder):
        self.folder = folder
        self.frame = LocalFrame(Origin(lat=46, lon=7))
        self.bbox = (7, 46, 7.013, 46.009)

    def geometry(self, shape):
        shape = shapely.box(*shape) if isinstance(shape, tuple) else shape
        return json.loads(shapely.to_geojson(shapely.transform(shape, self.frame.to_degrees)))

    def write(self, name, document):
        (self.folder / name).write_text(json.dumps(document), encoding="utf-8")
        return self.folder / name

    def file(self, *features):
        records = [
            {"type": "Feature", "geometry": self.geometry(shape), "properties": tags} for shape, tags in features
        ]
        return self.write("town.geojson", {"type": "FeatureCollection", "features": records})

    def load(self, *features, **options):
        return import_map(self.file(*features), **{"bbox": self.bbox} | options)


@pytest.fixture
def town(tmp_path):
    pytest.importorskip("pyproj", reason="needs the [geo] extra")
    return Town(tmp_path)
