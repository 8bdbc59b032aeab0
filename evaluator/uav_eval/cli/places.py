"""`uav-eval places`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from uav_agents.grounding.listing import ListedPlace

_READINGS = {
    "one": "In a mission, this means:",
    "all": "In a mission, this means all of these:",
    "any": "In a mission, any one of these serves:",
    "several_matches": "This fits several places, so a mission would be asked which:",
    "no_match": "This fits no place on the map.",
}
_MOST_NAMES = 3


def register(app: typer.Typer) -> None:
    app.command()(places)


def places(
    map_file: Annotated[Path, typer.Option("--map", metavar="FILE", help="The map.")],
    query: Annotated[
        list[str] | None, typer.Argument(metavar="[QUERY]", help="Words for a place, as a mission would say them.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the places as JSON.")] = False,
) -> None:
    """List the places that a mission can name, or show what some words would be taken to mean."""
    from uav_agents.grounding import list_places
    from uav_eval.cli._report import print_lines
    from uav_nl2stl.world import load_world

    listing = list_places(load_world(map_file), " ".join(query or ()))
    if as_json:
        print(listing.model_dump_json(exclude_none=True))
    elif listing.position:
        print_lines(["In a mission, this is the position x {:.1f}, y {:.1f}.".format(*listing.position)])
    elif listing.reading is None:
        sorts = ", ".join(f"{sort} ({count})" for sort, count in listing.sorts.items())
        print_lines([*_rows(listing.places), "", f"Sorts of place: {sorts}"])
    else:
        likeliest = " The likeliest are:" if listing.reading == "no_match" and listing.places else ""
        print_lines([_READINGS[listing.reading] + likeliest, *_rows(listing.places)])
        print_lines(["", "These have the same words:", *_rows(listing.also)] if listing.also else [])
    if listing.reading == "no_match" and not listing.also:
        print_lines(["To add a place of your own, see `uav-eval add-places --help`."], stderr=as_json)
        raise typer.Exit(1)


def _rows(listed: Sequence["ListedPlace"]) -> Iterator[str]:
    width = max((len(place.id) for place in listed), default=0)
    for place in listed:
        about = filter(None, (place.category or place.kind, place.address, f"x {place.x:.0f}, y {place.y:.0f}"))
        yield f"  {place.id:<{width}}  {' / '.join(place.names[:_MOST_NAMES]) or '-'}  ({'; '.join(about)})"
