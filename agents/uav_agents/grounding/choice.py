"""From the places that fit to those that are meant, by the article, the count and what was said before."""

import re
from collections.abc import Sequence

from uav_agents.grounding.mentions import Number
from uav_agents.grounding.name_fits import Fit
from uav_agents.grounding.place_index import Ids, PlaceIndex
from uav_agents.grounding.referent import Referent
from uav_agents.grounding.same_place import real_places
from uav_agents.grounding.vocabulary import phrasing, terms_of
from uav_agents.grounding.words import SMALL_NUMBERS
from uav_schemas.task_ir import Doubt, Group
from uav_schemas.world import Kind

_QUANTIFIER = re.compile(
    r"(?:(?P<any>(?:any ?one|any|either|one|whichever) of|any|either|whichever|whatever)"
    r"|(?P<all>each and every|(?:each|every) one of|(?:all|each|both|none|neither)(?: of)?|every)"
    r"|(?P<a>an?(?! and | or |,)|some))?\b ?"
    rf"(?:(?P<count>[2-9]|{'|'.join(list(SMALL_NUMBERS)[2:13])}) of (?=the))?"
    r"(?:(?:the|these|those|that|this|our|your|my|its|their) )?(?P<other>(?:other|remaining|another) )?"
    rf"(?:(?P<total>\d\d?|{'|'.join(list(SMALL_NUMBERS)[2:13])}) (?=.*s\b))?",
    re.I,
)
_INTERCHANGEABLE = (Kind.PAD, Kind.CHARGER)


def without_quantifier(text: str) -> tuple[str, str, int | None]:
    """The noun; "any", "all", "a", "other", "any other" or nothing; and how many there are said to be."""
    match = _QUANTIFIER.match(text)
    if not match or match.end() == len(text) or match["count"]:
        return text, "", None
    total = (match["total"] or "").lower()
    # The 12 of "12 Rue des Iris" counts nothing.
    if total.isdigit() and match.start("total") == 0:
        return text, "", None
    count = SMALL_NUMBERS.get(total) or (int(total) if total else None)
    pair = (match["all"] or "").lower().startswith(("both", "neither"))
    quantifier = " ".join(name for name in ("any", "all", "a", "other") if match[name])
    return text[match.end() :], quantifier, 2 if pair else count


class Chooser:
    def __init__(self, index: PlaceIndex, earlier: Sequence[Referent]) -> None:
        self._index = index
        self._earlier = [each for each in earlier if not each.doubt and each.entity_ids]
        self.said: Ids = frozenset(one for each in self._earlier if each.is_single for one in each.entity_ids)

    def choose(self, fit: Fit, quantifier: str, count: int | None = None) -> Referent:
        words, entity_ids = quantifier.split(), fit.entity_ids
        if "other" in words:
            if not entity_ids & self.said or entity_ids <= self.said:
                return Referent(self._index.ranked(entity_ids), doubt=Doubt.SEVERAL_MATCHES)
            entity_ids -= self.said
        kinds = {self._index.world.entity(each).kind for each in entity_ids}
        if fit.loose and (fit.plural or "all" in words):  # how near is not said
            return Referent(self._index.ranked(entity_ids), doubt=Doubt.SEVERAL_MATCHES)
        if ("any" in words and not fit.loose) or ("a" in words and not fit.plural and kinds <= set(_INTERCHANGEABLE)):
            return self._several(entity_ids, "any", fit, count)
        if fit.plural or "all" in words:
            return self._several(entity_ids, "all", fit, count)
        places = real_places(entity_ids, self._index)
        again = [place for place in places if self.said.intersection(place)]
        if len(places) > 1 and (len(again) != 1 or "a" in words or fit.unchecked or fit.measured):
            return Referent(self._index.ranked(place[0] for place in places), doubt=Doubt.SEVERAL_MATCHES)
        place = (again or places)[0]
        return Referent(place, "any" if len(place) > 1 else "one", in_pieces=len(place) > 1, unchecked=fit.unchecked)

    def _several(self, entity_ids: Ids, number: Number, fit: Fit, count: int | None) -> Referent:
        if count and len(real_places(entity_ids, self._index)) != count:
            entity_ids = entity_ids & self.said if len(entity_ids & self.said) == count else frozenset()
        # "The red buildings" are some of them, and the map does not say which.
        if not entity_ids or (fit.unchecked and len(entity_ids) > 1):
            return Referent(self._index.ranked(fit.entity_ids), doubt=Doubt.SEVERAL_MATCHES)
        return Referent(self._index.in_map_order(entity_ids), number, every=self._group(entity_ids, fit))

    def _group(self, entity_ids: Ids, fit: Fit) -> Group | None:
        entities, sample = self._index.world.map.entities, self._index.world.entity(min(entity_ids))
        if fit.named:
            return None
        if sample.category and entity_ids == {each.id for each in entities if each.category == sample.category}:
            return Group(category=sample.category)
        return (
            Group(kind=sample.kind)
            if entity_ids == {each.id for each in entities if each.kind is sample.kind}
            else None
        )

    def short_form(self, text: str) -> Referent | None:
        """The C of "pad C, or pad B if C is blocked", and the B of "pads A and B"."""
        terms, index = terms_of(text), self._index
        if len(terms) != 1:
            return None
        key = phrasing().letters.get(terms[0].key, terms[0].key)
        if not terms[0]._replace(key=key).is_label:
            return None
        labelled = {
            each: name[:-1]
            for each in index.by_word.get(key, ())
            for name in index.names[each]
            if name[-1] == key and (name[:-1] in index.nouns or len(name) == 2)
        }
        pools = []
        for referent in reversed(self._earlier):
            stems = {name[:-1] for each in referent.entity_ids[:20] for name in index.names[each]}
            pools.append({each for each in labelled if labelled[each] in stems})
        if key.isalpha():
            pools.append({each for each in labelled if labelled[each] in index.nouns})
        pool = next(filter(None, pools), None)
        return self.choose(Fit(frozenset(pool)), "") if pool else None
