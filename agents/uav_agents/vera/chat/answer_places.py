"""The places of a model's answer on the map. It gives ids or a query, and the map has the last word on both."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

from uav_agents.chat import ReplyError
from uav_agents.grounding import Referent, find_quantities, ground_phrase
from uav_agents.grounding.name_fits import whole_name
from uav_agents.grounding.place_index import PlaceIndex
from uav_agents.grounding.referent import AT_HOME
from uav_agents.grounding.vocabulary import name_keys, terms_of
from uav_agents.vera.chat.quotes import occurrences, quotes_in
from uav_agents.vera.map_names import spelt_names
from uav_nl2stl.world import World
from uav_schemas import InitialState
from uav_schemas.task_ir import HOME, Doubt, Span

Json = dict[str, Any]
_SAME_PLACE_M = 25.0


@dataclass
class AnswerPlace:
    referent: Referent
    spans: list[Span] = field(default_factory=list)
    ignored: str | None = None
    own_name: str = ""
    """For a position or a group, which the TaskIR defines."""

    @property
    def names(self) -> tuple[str, ...]:
        return (self.own_name,) if self.referent.position or self.referent.every else self.referent.entity_ids


class AnswerPlaces:
    def __init__(self, entries: list[Json], instruction: str, world: World, start: InitialState) -> None:
        self._text, self._world, self._start = instruction, world, start
        self.places: dict[str, AnswerPlace] = {}
        sharing = Counter(quote for entry in entries for quote in quotes_in(entry.get("words")))
        taken: Counter[str] = Counter()
        for entry in entries:
            spans: list[Span] = []
            for quote in quotes_in(entry.get("words")):
                found = occurrences(quote, instruction)
                # Two places in the same words, as "the nearest pad" may be, have one occurrence each.
                spans += found[taken[quote] :][:1] or found[-1:] if sharing[quote] > 1 else found
                taken[quote] += 1
            self._add(str(entry.get("id")), self._referent(entry, spans), spans, entry.get("ignored"))
        every_span = [span for place in self.places.values() for span in place.spans]
        for place in self.places.values():
            place.spans = [span for span in place.spans if not _is_inside_another(span, every_span)] or place.spans[:1]

    def _add(self, name: str, referent: Referent, spans: list[Span], ignored: object = None) -> AnswerPlace:
        reason = (ignored if isinstance(ignored, str) else "nothing is asked of it") if ignored else None
        if name in self.places and self.places[name].referent == referent:
            self.places[name].spans += spans
        elif name in self.places:
            raise ReplyError(f"two entities have the id {name}")
        else:
            self.places[name] = AnswerPlace(referent, spans, reason, f"place_{len(self.places) + 1}_of_mission")
        return self.places[name]

    def named(self, name: object) -> AnswerPlace:
        """A clause may also name a place by its id on the map, or as home, with no entry for it."""
        if not isinstance(name, str):
            raise ReplyError(f"a place is given by its id among the entities, not as {name}")
        if name in self.places:
            return self.places[name]
        if name in self._world.index:
            alike = (place for place in self.places.values() if place.names == (name,))
            return next(alike, None) or self._add(name, Referent((name,)), [])
        if name.lower() == HOME:
            homes = (place for place in self.places.values() if place.referent == AT_HOME and not place.ignored)
            return next(homes, AnswerPlace(AT_HOME, own_name=HOME))
        raise ReplyError(f"{name} is not among the entities")

    def _referent(self, entry: Json, spans: list[Span]) -> Referent:
        words, given = self._text[slice(*spans[0])] if spans else "", entry.get("is") or entry.get("entity")
        ids = tuple(map(str, given if isinstance(given, list) else [given])) if given else ()
        if not ids and not entry.get("query") and entry.get("id") in self._world.index:
            ids = (entry["id"],)
        if ids and all(each in self._world.index for each in ids):
            # Words that the map reads in full as this very place hold no limit.
            found = self._ground(words)
            confirmed = found.entity_ids == ids and not (found.doubt or found.unchecked)
            self._require_measures(spans, words * confirmed, entry)
            return self._checked(ids, words, entry)
        # What is given as an id, and is none, may still be words that the map knows.
        query = str(entry.get("query") or (ids[0] if len(ids) == 1 else words))
        self._require_measures(spans, query, entry)
        found = self._ground(query)
        reworded = not set(name_keys(re.sub(r"@\S+", "", query))) <= set(name_keys(self._text))
        chosen = reworded and len(found.entity_ids) == 1 and not found.doubt
        return self._checked(found.entity_ids, words, entry) if chosen else found

    def _require_measures(self, spans: list[Span], query: str, entry: Json) -> None:
        """No check looks for numbers inside a place's words, so a limit could be lost there."""
        asked = {round(said.value, 1) for said in find_quantities(query)}
        for words in (self._text[slice(*span)] for span in spans):
            measures = (said for said in find_quantities(words) if said.dimension not in (None, "count"))
            lost = [said.text for said in measures if round(said.value, 1) not in asked]
            if lost and not entry.get("ignored") and not whole_name(words, PlaceIndex.of(self._world)):
                raise ReplyError(f'"{lost[0]}" is in the words of the place {entry.get("id")}, and not in its query')

    def _ground(self, query: str) -> Referent:
        """`@name` in a query stands for an earlier entity."""
        earlier = [place.referent for place in self.places.values() if not place.ignored]
        for name in sorted(self.places, key=len, reverse=True):
            if f"@{name}" in query:
                referent = self.places[name].referent
                if len(referent.entity_ids) == 1 and not referent.doubt:
                    query = query.replace(f"@{name}", referent.entity_ids[0])
                else:
                    query, earlier = query.replace(f"@{name}", "it"), [*earlier, referent]
        return ground_phrase(query.replace("@", ""), self._world, self._start, earlier)

    def _checked(self, ids: tuple[str, ...], words: str, entry: Json) -> Referent:
        """A model may know more than the map, but may not overrule its names or pick among equals for no reason."""
        index, by_the_map = PlaceIndex.of(self._world), self._ground(words)
        if len(ids) > 1:
            same = set(ids) == set(by_the_map.entity_ids) and not by_the_map.doubt
            return by_the_map if same else Referent(ids, "any" if entry.get("any") else "all")
        if not by_the_map.doubt and ids[0] in by_the_map.entity_ids and by_the_map.is_single:
            return by_the_map
        if by_the_map.doubt is Doubt.SEVERAL_MATCHES and ids[0] in by_the_map.entity_ids:
            reasons = [span for quote in quotes_in(entry.get("because")) for span in occurrences(quote, self._text)]
            return Referent(ids) if reasons else by_the_map
        named, shape = whole_name(words, index), self._world.polygon(ids[0])
        if named and all(self._world.polygon(each).distance(shape) > _SAME_PLACE_M for each in named.entity_ids):
            return Referent((*index.ranked(named.entity_ids), *ids), doubt=Doubt.SEVERAL_MATCHES)
        if by_the_map.doubt is Doubt.NO_MATCH and self._has_another_label(ids[0], words):
            return replace(by_the_map, entity_ids=tuple(dict.fromkeys((*ids, *by_the_map.entity_ids))))
        return Referent(ids)

    def _has_another_label(self, entity_id: str, words: str) -> bool:
        """A number or a letter in a name is never corrected: "depot 3" is not depot 2."""
        entity, last = self._world.entity(entity_id), terms_of(words)[-1:]
        own = {key for text in (*entity.names, entity.address or "", entity.id) for key in name_keys(text)}
        return any(term.is_label and term.key not in own and term.text.lower() != "one" for term in last)

    def cite_the_rest(self) -> None:
        """A name that is spelt out again need not be quoted again."""
        cited = [span for place in self.places.values() for span in place.spans]
        for span in spelt_names(self._text, self._world):
            if not any(a < span[1] and span[0] < b for a, b in cited):
                fits = set(ground_phrase(self._text[slice(*span)], self._world, self._start).entity_ids)
                owners = [place for place in self.places.values() if len(place.names) == 1 and fits & set(place.names)]
                for place in owners[:1]:
                    place.spans.append(span)

    def mentions(self) -> list[Json]:
        mentions: list[Json] = []
        for place in self.places.values():
            referent = AT_HOME if place.referent.doubt and place.ignored else place.referent
            if referent.doubt:
                continue
            defined = {"position": referent.position, "every": referent.every}
            for number, span in enumerate(place.spans or [None]):
                said = {"span": span, "text": span and self._text[slice(*span)], "ignored": place.ignored}
                names = replace(place, referent=referent).names
                mentions += [{"id": name, **said, **(defined if number == 0 else {})} for name in names]
        return mentions

    def doubts(self) -> list[Json]:
        doubtful = [place for place in self.places.values() if place.referent.doubt and not place.ignored]
        return [
            {"reason": place.referent.doubt, "candidates": place.referent.entity_ids}
            | {"span": span, "text": self._text[slice(*span)]}
            for place in doubtful
            for span in place.spans[:1] or [(0, len(self._text))]
        ]

    def notes(self) -> list[Json]:
        return [{"text": words} for place in self.places.values() for words in place.referent.unchecked]


def _is_inside_another(span: Span, spans: list[Span]) -> bool:
    return any(other != span and other[0] <= span[0] and span[1] <= other[1] for other in spans)
