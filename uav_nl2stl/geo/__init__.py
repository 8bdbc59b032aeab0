"""Real places in. Needs the [geo] extra."""

from uav_nl2stl.geo.importer import ImportedMap, import_map
from uav_nl2stl.geo.own_places import add_place, add_places

__all__ = ["ImportedMap", "add_place", "add_places", "import_map"]
