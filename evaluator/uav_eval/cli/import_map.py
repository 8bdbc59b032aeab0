"""`uav-eval import-map` and `uav-eval add-places`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from uav_schemas.errors import InputError

_Out = Annotated[Path, typer.Option(metavar="MAP", help="The map to write.")]


def register(app: typer.Typer) -> None:
    app.command("import-map")(import_map)
    app.command("add-places")(add_places)


def import_map(
    file: Annotated[Path, typer.Argument(metavar="FILE", help=".osm, .osm.bz2, .osm.pbf or GeoJSON.")],
    out: _Out,
    bbox: Annotated[str | None, typer.Option(metavar="W,S,E,N", help="The area, in degrees.")] = None,
    zones: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="No-fly zones: ED-269, ED-318, FAA, GeoJSON or KML. May be repeated."),
    ] = None,
    ground_elevation: Annotated[
        float | None, typer.Option(metavar="M", help="The ground's height above sea level where there is no terrain.")
    ] = None,
    default_height: Annotated[
        float, typer.Option(metavar="M", help="The height of a building that has neither height nor levels.")
    ] = 30.0,
    terrain: Annotated[
        list[Path] | None, typer.Option(metavar="DEM", help="An elevation model, such as a GeoTIFF. May be repeated.")
    ] = None,
    terrain_unit: Annotated[
        str | None, typer.Option(metavar="m|ft", help="The unit of the terrain's heights, if its file has none.")
    ] = None,
    places: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Your own places, in GeoJSON or KML. May be repeated.")
    ] = None,
    height_key: Annotated[
        str | None, typer.Option(metavar="KEY", help="The GeoJSON property that holds the height; KEY:ft for feet.")
    ] = None,
    trees: Annotated[bool, typer.Option(help="Whether mapped trees and woods are obstacles.")] = True,
) -> None:
    """Make a map of a real place from OpenStreetMap or GeoJSON."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    from uav_eval.cli._report import print_lines
    from uav_nl2stl import geo
    from uav_schemas.files import write_atomically

    _check_not_an_input(out, [file, *(zones or ()), *(terrain or ()), *(places or ())])
    console = Console(stderr=True)
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:

        def track(items: Iterable[Any], stage: str, /) -> Iterable[Any]:
            task = progress.add_task(stage, total=None)
            yield from progress.track(items, task_id=task)
            progress.update(task, visible=False)

        imported = geo.import_map(
            file,
            bbox=None if bbox is None else _four_numbers(bbox),
            zones=zones or (),
            ground_elevation_m=ground_elevation,
            default_height_m=default_height,
            terrain=terrain or (),
            terrain_unit=terrain_unit,
            places=places or (),
            height_key=height_key,
            trees=trees,
            track=track,
        )
    write_atomically(out, imported.map.model_dump_json(exclude_none=True) + "\n")
    print_lines([f"Wrote {out}", *imported.lines()])


def add_places(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Named points, areas or lines, in GeoJSON or KML.")],
    map_file: Annotated[Path, typer.Option("--map", metavar="MAP", help="An imported map.")],
    out: _Out,
) -> None:
    """Add places of your own to a map."""
    from uav_eval.cli._report import print_lines
    from uav_nl2stl import geo
    from uav_schemas.files import read_record, write_atomically
    from uav_schemas.world import WorldMap

    _check_not_an_input(out, [file])
    before = read_record(WorldMap, map_file)
    after = geo.add_places(before, file)
    write_atomically(out, after.model_dump_json(exclude_none=True) + "\n")
    added = after.entities[len(before.entities) :]
    print_lines([f"Wrote {out}", *(f"{entity.kind} {entity.id}: {', '.join(entity.names)}" for entity in added)])


def _check_not_an_input(out: Path, inputs: list[Path]) -> None:
    if any(out.resolve() == source.resolve() for source in inputs):
        raise InputError(f"--out would overwrite the input {out}")


def _four_numbers(text: str) -> tuple[float, float, float, float]:
    try:
        west, south, east, north = map(float, text.split(","))
    except ValueError:
        raise InputError(f"--bbox takes four numbers, west,south,east,north, not {text!r}") from None
    return west, south, east, north
