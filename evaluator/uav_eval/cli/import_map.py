"""`uav-eval import-map`."""

from pathlib import Path
from typing import Annotated

import typer

from uav_schemas.errors import InputError


def register(app: typer.Typer) -> None:
    app.command("import-map")(import_map)


def import_map(
    file: Annotated[Path, typer.Argument(metavar="FILE", help=".osm, .osm.bz2, .osm.pbf or GeoJSON.")],
    out: Annotated[Path, typer.Option(metavar="MAP", help="The map to write.")],
    bbox: Annotated[str | None, typer.Option(metavar="W,S,E,N", help="The area, in degrees.")] = None,
    zones: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="No-fly zones, in ED-269 or ED-318. May be repeated.")
    ] = None,
    ground_elevation: Annotated[
        float | None, typer.Option(metavar="M", help="The ground's height above sea level, for limits in AMSL.")
    ] = None,
    default_height: Annotated[
        float, typer.Option(metavar="M", help="The height of a building that has neither height nor levels.")
    ] = 30.0,
) -> None:
    """Make a map of a real place from OpenStreetMap or GeoJSON."""
    from uav_eval.cli._report import print_lines
    from uav_nl2stl import geo
    from uav_schemas.files import write_atomically

    if any(out.resolve() == source.resolve() for source in (file, *(zones or ()))):
        raise InputError(f"--out would overwrite the input {out}")
    imported = geo.import_map(
        file,
        bbox=None if bbox is None else _four_numbers(bbox),
        zones=zones or (),
        ground_elevation_m=ground_elevation,
        default_height_m=default_height,
    )
    write_atomically(out, imported.map.model_dump_json(exclude_none=True) + "\n")
    print_lines([f"Wrote {out}", *imported.lines()])


def _four_numbers(text: str) -> tuple[float, float, float, float]:
    try:
        west, south, east, north = map(float, text.split(","))
    except ValueError:
        raise InputError(f"--bbox takes four numbers, west,south,east,north, not {text!r}") from None
    return west, south, east, north
