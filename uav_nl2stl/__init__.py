"""The UAV-NL2STL benchmark: its data, and what the data means.

Names load on first use, so that importing the package imports no numerical library.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from uav_nl2stl.dataset import dataset_info, load_dataset, load_inputs, load_manifest, load_maps
    from uav_nl2stl.logic import parse, to_text
    from uav_nl2stl.mission import compile_mission
    from uav_nl2stl.planning import fly_mission
    from uav_nl2stl.verifier import verify
    from uav_nl2stl.world import World, load_world

__all__ = [
    "World",
    "compile_mission",
    "dataset_info",
    "fly_mission",
    "load_dataset",
    "load_inputs",
    "load_manifest",
    "load_maps",
    "load_world",
    "parse",
    "to_text",
    "verify",
]

_NAMES_BY_MODULE = {
    "dataset": ("dataset_info", "load_dataset", "load_inputs", "load_manifest", "load_maps"),
    "logic": ("parse", "to_text"),
    "mission": ("compile_mission",),
    "planning": ("fly_mission",),
    "verifier": ("verify",),
    "world": ("World", "load_world"),
}


def __getattr__(name: str) -> object:
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
