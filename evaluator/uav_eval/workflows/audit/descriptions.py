"""Data 2's words for places, read again with none of the generator's code. Distances are between centroids."""

import math
import re
from collections.abc import Callable, Iterator

from uav_eval.workflows.audit.corpus import AuditedTask
from uav_schemas import Entity
from uav_schemas.task_ir import Doubt, Position

_ORDINALS = ("second-", "third-", "fourth-", "fifth-")
_SIDES = {"north": (0, 1), "south": (0, -1), "east": (1, 0), "west": (-1, 0)}
_START = re.compile(r"the (launch|take-off|start) point")


def references(entry: AuditedTask) -> Iterator[str]:
    """Each annotation's words fit just the places that it lists, and a position is the one that its words give."""
    positions = {mention.span: mention.position for mention in entry.written_ir.entities if mention.position}
    for number, annotation in enumerate(entry.task.entity_annotations):
        words = annotation.text.casefold()
        if entry.text[slice(*annotation.span)] != annotation.text:
            yield f"annotation {number} is not the text at its span"
        elif annotation.span in positions:
            if _position(words, entry) != positions[annotation.span]:
                yield f"annotation {number} does not say the gold's position"
        elif {place.id for place in _fitting(words, entry)} != set(annotation.entity_ids):
            yield f"annotation {number} does not fit just the places that it lists"
    cited = {place for annotation in entry.task.entity_annotations for place in annotation.entity_ids}
    if any(m.id in entry.world.index and m.id not in cited for m in entry.written_ir.entities):
        yield "the gold has a place that no words stand for"


def ambiguity(entry: AuditedTask) -> Iterator[str]:
    for doubt in entry.written_ir.uncertainty:
        fitting = {place.id for place in _fitting(doubt.text.casefold(), entry)}
        if doubt.reason is Doubt.SEVERAL_MATCHES and not (len(fitting) > 1 and fitting == set(doubt.candidates)):
            yield "the unclear words do not fit just the candidates listed"
        if doubt.reason is Doubt.NO_MATCH and fitting:
            yield "words that should fit no place fit one"
        if doubt.reason is Doubt.MISSING_NUMBER and re.search(r"\d", doubt.text):
            yield "words that should lack a number have one"


def _anchors(words: str, entry: AuditedTask) -> tuple[list[Entity], str]:
    """The places that the words name, and the words without those names."""
    found = []
    for place in entry.world.map.entities:
        for name in (name.casefold() for name in place.names if name.casefold() in words):
            words, count = re.subn(rf"\b{re.escape(name)}\b", "_", words)
            found += [place] * count
    return found, words


def _position(words: str, entry: AuditedTask) -> Position | None:
    anchors, rest = _anchors(words, entry)
    numbers = [float(number) for number in re.findall(r"\d+", rest)]
    if not anchors:
        return Position(x=numbers[0], y=numbers[1]) if len(numbers) == 2 else None
    east, north = next((signs for side, signs in _SIDES.items() if side in rest), (0, 0))
    return Position(anchor=anchors[0].id, east_m=east * sum(numbers), north_m=north * sum(numbers))


def _says(words: str, *names: str) -> bool:
    """As whole words: "Reunion Cafe" does not say "Union Cafe"."""
    return all(name in words and re.search(rf"\b{re.escape(name)}\b", words) for name in map(str.casefold, names))


def _fitting(words: str, entry: AuditedTask) -> list[Entity]:
    world, places = entry.world, entry.world.map.entities
    if named := [p for p in places if words in (name.casefold() for name in (*p.names, p.address or ""))]:
        return named
    if branches := [p for p in places if p.names and p.address and _says(words, p.names[0], p.address)]:
        return branches

    def centre(place: Entity) -> tuple[float, float]:
        x, y = world.polygon(place.id).centroid.coords[0]
        return x, y

    anchors, rest = _anchors(words, entry)
    points = [*map(centre, anchors), *[entry.task.initial_state.position[:2]] * len(_START.findall(rest))]
    origin = [sum(axis) / len(points) for axis in zip(*points, strict=True)]
    pool = [p for p in places if rest.startswith("the ") and re.search(rf"\b{p.category or p.kind.value}s?\b", rest)]
    if radius := re.search(r"(\d+) m\b", rest):
        pool = [place for place in pool if origin and math.dist(centre(place), origin) <= int(radius[1])]
    orders: dict[str, Callable[[Entity], float]] = {
        "nearest|closest": lambda place: math.dist(centre(place), origin) if origin else 0.0,
        "tallest": lambda place: place.z[0] - place.z[1],
        "smallest": lambda place: world.polygon(place.id).area,
        "largest": lambda place: -world.polygon(place.id).area,
        "lowest": lambda place: float(world.ground_m(*centre(place))),
        "highest": lambda place: -float(world.ground_m(*centre(place))),
        "northernmost": lambda place: -centre(place)[1],
        "southernmost": lambda place: centre(place)[1],
        "easternmost": lambda place: -centre(place)[0],
        "westernmost": lambda place: centre(place)[0],
    }
    order = next((key for pattern, key in orders.items() if re.search(pattern, rest)), None)
    rank = next((rank for rank, ordinal in enumerate(_ORDINALS, start=1) if ordinal in rest), 0)
    return sorted(pool, key=order)[rank : rank + 1] if order else pool
