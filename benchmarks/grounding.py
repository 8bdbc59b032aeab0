"""How phrases for places are grounded on real maps: `python -m benchmarks.grounding MAP [OTHER_MAP]`.

The phrases are made by rule from the map's own names, so this shows wrong places and needless questions among easy
phrases, and not how people speak. The names of another map should fit nothing.
"""

import argparse
import random
import re
import statistics
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from uav_agents.grounding import Referent, ground_phrase
from uav_agents.grounding.place_index import PlaceIndex
from uav_nl2stl import World, load_world
from uav_schemas import InitialState
from uav_schemas.world import Entity

_START = InitialState(x=0, y=0, z=0)
_SAME_PLACE_M = 10.0
_PLACES = 300
_HOUSE_NUMBER = r"^\d\S*(?: [A-Za-z]\b)? "


def _phrases(entity: Entity, rng: random.Random) -> Iterator[tuple[str, str]]:
    name = entity.names[0]
    yield "Its name", name
    yield "Another name, in lower case", entity.names[-1].lower()
    if entity.category and entity.category not in name.lower():
        yield "Name and sort", f"the {name} {entity.category}"
    if entity.address:
        yield "Name and street", f"{name} on {re.sub(_HOUSE_NUMBER, '', entity.address)}"
    word = max(name.split(), key=len)
    if len(word) > 5 and word.isalpha():
        at = rng.randrange(1, len(word) - 1)
        yield "Name with a letter left out", name.replace(word, word[:at] + word[at + 1 :])


def _outcome(found: Referent, entity: Entity | None, world: World) -> str:
    if found.doubt:
        return "asked"
    apart_m = world.polygon(entity.id).distance(found.shape(world, _START)) if entity else float("inf")
    return "right" if apart_m <= _SAME_PLACE_M and found.is_single else "wrong"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.grounding", description=__doc__)
    parser.add_argument("map", type=Path)
    parser.add_argument("other", type=Path, nargs="?")
    arguments, rng = parser.parse_args(), random.Random(0)
    world = load_world(arguments.map)

    def sample(source: World) -> list[Entity]:
        named = [entity for entity in source.map.entities if entity.names]
        return rng.sample(named, min(len(named), _PLACES))

    began_s = time.process_time()
    PlaceIndex.of(world)
    index_s = time.process_time() - began_s
    cases: list[tuple[str, str, Entity | None]] = [
        (*said, each) for each in sample(world) for said in _phrases(each, rng)
    ]
    own = {name for entity in world.map.entities for name in entity.names}
    strangers = sample(load_world(arguments.other)) if arguments.other else []
    cases += [("A name from the other map", each.names[0], None) for each in strangers if each.names[0] not in own]
    outcomes, times_ms = defaultdict[str, Counter[str]](Counter), []
    for form, phrase, entity in cases:
        began_s = time.process_time()
        found = ground_phrase(phrase, world, _START)
        times_ms.append(1000 * (time.process_time() - began_s))
        outcomes[form][outcome := _outcome(found, entity, world)] += 1
        if outcome == "wrong":
            print(f"wrong: {phrase!r} was taken for {found.position or world.name_of(found.entity_ids[0])}")
    print("\n| Phrase | Right | Asked | Wrong |\n|---|--:|--:|--:|")
    print(*(f"| {form} | {n['right']} | {n['asked']} | {n['wrong']} |" for form, n in outcomes.items()), sep="\n")
    median_ms, slow_ms = statistics.median(times_ms), statistics.quantiles(times_ms, n=100)[-1]
    print(
        f"\nCPU: {index_s:.2f} s for the index; a phrase takes {median_ms:.1f} ms (99 in 100 under {slow_ms:.0f} ms)."
    )


if __name__ == "__main__":
    main()
