"""The places that fit a name or a sort together with where it is: on a street, beside a place, to the north."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from uav_agents.grounding.choice import Chooser
from uav_agents.grounding.name_fits import Fit, at_address, fits_of, whole_name
from uav_agents.grounding.place_index import PlaceIndex
from uav_agents.grounding.positions import COMPASS, bearing_of
from uav_agents.grounding.referent import Referent
from uav_agents.grounding.relations import Relation, Surroundings, relations_in
from uav_agents.grounding.remarks import DWELLER, is_mere_description
from uav_agents.grounding.vocabulary import name_keys, terms_of
from uav_nl2stl.caching import cached_method
from uav_schemas.task_ir import Doubt

MOST_ANCHORS = 60
_MOST_BY_COMPASS = 8
_MOST_COMPOUND_WORDS = 8


class DescribedFits:
    """`read` grounds the phrase for another place, to which this one is related."""

    def __init__(
        self, index: PlaceIndex, around: Surroundings, chooser: Chooser, read: Callable[[str], Referent]
    ) -> None:
        self._index, self._around, self._chooser, self._read = index, around, chooser, read

    @cached_method()
    def of(self, text: str) -> Sequence[Fit]:
        """The closest fit first."""
        named = whole_name(text, self._index)
        if "(" in text and not named:
            return []
        relations = [] if named else list(relations_in(f"x {text}"))
        in_town = any(self._index.is_the_town(each.anchor) for each in relations)
        # "North of the School" is not North School in another order.
        plain = list(fits_of(text, self._index)) if all(each.is_at for each in relations) else []
        if relations and (in_town or any(fit.plural for fit in plain)) and (related := self._by_relation(text)):
            return related
        plain = [replace(fit, loose=fit.named and bool(relations)) for fit in plain]
        return plain or self._by_relation(text) or self._by_compass(text) or self._by_owner(text)

    def _by_relation(self, text: str) -> list[Fit]:
        for relation in relations_in(text):
            heads = self.of(relation.head)
            if relation.is_at and heads and self._index.is_the_town(relation.anchor):
                return list(heads)
            if relation.is_at and not relation.by_comma and DWELLER.fullmatch(relation.head):
                door = at_address(relation.anchor, self._index)
                if door and not (heads and self._narrowed(heads, relation)):
                    return [replace(door, unchecked=(relation.head,))]
            if not heads:
                continue
            if relation.is_at and (addressed := self._by_street_of_address(heads, relation.anchor)):
                return addressed
            # "The school in Fontvieille" is École de Fontvieille, if no place is called Fontvieille.
            vague = relation.is_at and not self._read(relation.anchor).is_single
            if vague and (named := list(fits_of(f"{relation.head} {relation.anchor}", self._index))):
                return [replace(fit, loose=True) for fit in named]
            if found := self._narrowed(heads, relation):
                return found
        return []

    def _by_street_of_address(self, heads: Sequence[Fit], street: str) -> list[Fit]:
        """For a street that the map knows from addresses alone."""
        doors = frozenset(self._index.doors.get(name_keys(street), ()))
        if not doors or whole_name(street, self._index):
            return []
        return [replace(fit, entity_ids=fit.entity_ids & doors) for fit in heads[:1] if fit.entity_ids & doors]

    def _narrowed(self, heads: Sequence[Fit], relation: Relation) -> list[Fit]:
        between = relation.anchor.lower().startswith("between ")
        anchor = self._read(f"halfway {relation.anchor}" if between else relation.anchor)
        relation = relation._replace(near=relation.near or between)
        if anchor.doubt is Doubt.NO_MATCH or not (anchor.position or anchor.entity_ids):
            lone = heads[0].named and self._chooser.choose(heads[0], "").is_single
            idle = is_mere_description(relation.anchor) and relation.reach_m is None and not relation.by_comma
            return [replace(heads[0], unchecked=(*heads[0].unchecked, relation.anchor))] if lone and idle else []
        kinds = [
            {self._index.world.entity(each).kind for each in ids} for ids in (heads[0].entity_ids, anchor.entity_ids)
        ]
        if (
            relation.by_comma
            and anchor.is_single
            and kinds[0] & kinds[1]
            and not at_address(relation.anchor, self._index)
        ):
            return []  # "helipad 1, helipad 2" is a list
        loose = relation.near or anchor.doubt is not None
        narrowed = (
            replace(fit, entity_ids=self._around.related(fit.entity_ids, relation, anchor), loose=fit.loose or loose)
            for fit in heads
        )
        return [replace(fit, measured=relation.reach_m is not None) for fit in narrowed if fit.entity_ids]

    def _by_compass(self, text: str) -> list[Fit]:
        """As in "the north pad", where no name of the sort has a direction and there are few to tell apart."""
        match = re.fullmatch(rf"(?:[Tt]he )?({COMPASS}) (.+)", text)
        if not match or len(match[1]) <= len("nne") or (bearing := bearing_of(match[1])) is None:
            return []
        for fit in self.of(match[2])[:1]:
            words = {key for each in fit.entity_ids for name in self._index.names[each] for key in name}
            if 2 <= len(fit.entity_ids) <= _MOST_BY_COMPASS and not words & {"north", "south", "east", "west"}:
                return [replace(fit, entity_ids=self._around.outermost(fit.entity_ids, bearing), loose=True)]
        return []

    def _by_owner(self, text: str) -> list[Fit]:
        """As in "the hospital helipad", "the Mill's east side", "the Main Street Spar" and "Hotel Savoy Westport"."""
        words = text.split()
        for cut in reversed(range(1, len(words) if len(words) <= _MOST_COMPOUND_WORDS else 0)):
            first, last = re.sub(r"['’]s?$", "", " ".join(words[:cut])), " ".join(words[cut:])
            name = whole_name(first, self._index)
            if name and self._index.is_the_town(last):
                return [name]
            if not terms_of(first) or (not name and any(relations_in(text))):
                continue
            owners, heads = (list(fits_of(part, self._index)) for part in (first, last))
            if not (owners and heads):
                continue
            owner = self._chooser.choose(owners[0], "")
            if name and heads[0].named and self._read(last).doubt is Doubt.SEVERAL_MATCHES and last[0].isupper():
                found = [] if self._around.are_streets(owner) else self._narrowed([name], Relation(first, last))
                if found:
                    return found
            if (owner.is_single or not owners[0].named) and len(owner.entity_ids) <= MOST_ANCHORS:
                on_a_street = self._around.are_streets(owner) and whole_name(last, self._index) is not None
                for fit in heads:
                    if owned := self._around.owned(fit.entity_ids, owner, strictly=fit.named and not on_a_street):
                        return [replace(fit, entity_ids=owned)]
        return []
