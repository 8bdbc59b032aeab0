"""Real places in, flight plans out. Needs the [geo] extra."""

from uav_nl2stl.geo.importer import ImportedMap, import_map

__all__ = ["ImportedMap", "import_map"]
