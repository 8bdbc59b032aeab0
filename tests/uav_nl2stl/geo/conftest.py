import json

import numpy as np
import pytest
import shapely

from uav_nl2stl.geo import import_map
from uav_nl2stl.geo.frame import LocalFrame
from uav_nl2stl.verifier import verify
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

    def dem(self, height_m, name="dem.tif", crs="EPSG:32632", pixel=10, box=(-200, -200, 1200, 1200), **settings):
        """An elevation model in `crs` whose heights are a function of the town's x and y."""
        rasterio = pytest.importorskip("rasterio", reason="needs the [geo] extra")
        from pyproj import CRS, Transformer

        to_grid = Transformer.from_crs("EPSG:4326", CRS(crs).to_2d(), always_xy=True)
        corners = to_grid.transform(*self.frame.to_degrees(shapely.get_coordinates(shapely.box(*box))).T)
        (west, east), (south, north) = ((min(axis), max(axis)) for axis in corners)
        x, y = np.meshgrid(np.arange(west, east, pixel) + pixel / 2, np.arange(north, south, -pixel) - pixel / 2)
        self.samples = self.frame.to_metres(
            np.column_stack(to_grid.transform(x.ravel(), y.ravel(), direction="INVERSE"))
        )
        values = np.broadcast_to(height_m(*self.samples.T), x.size).reshape(x.shape)
        labels = {key: settings.pop(key) for key in ("units", "scales", "offsets") if key in settings}
        grid = {
            "width": x.shape[1],
            "height": x.shape[0],
            "transform": rasterio.Affine(pixel, 0, west, 0, -pixel, north),
        }
        profile = {"driver": "GTiff", "count": 1, "dtype": "float32", "crs": crs} | grid | settings
        with rasterio.open(self.folder / name, "w", **profile) as raster:
            raster.write(values.astype(profile["dtype"]), 1)
            for key, value in labels.items():
                setattr(raster, key, [value])
        return self.folder / name

    @staticmethod
    def allows(imported, *points):
        """Whether one may hover at each point. The ceiling is lifted, so that tall things can be probed."""
        rules = imported.map.rules.model_copy(update={"ceiling_m": 5000})
        world_map = imported.map.model_copy(update={"rules": rules})
        return [verify([[0, *point]], world_map).passed for point in points]


@pytest.fixture
def town(tmp_path):
    pytest.importorskip("pyproj", reason="needs the [geo] extra")
    return Town(tmp_path)
