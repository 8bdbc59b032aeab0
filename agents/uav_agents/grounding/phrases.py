"""What one phrase for a place stands for on the map. Words that fit nothing, or too much, give a doubt."""

import re
from collections.abc import Sequence
from dataclasses import replace

import shapely

from uav_agents.grounding.choice import Chooser, without_quantifier
from uav_agents.grounding.described_fits import MOST_ANCHORS, DescribedFits
from uav_agents.grounding.name_fits import Fit, likeliest, whole_name
from uav_agents.grounding.place_index import PlaceIndex
from uav_agents.grounding.positions import read_coordinates, read_offset
from uav_agents.grounding.referent import AT_HOME, UNKNOWN, Referent
from uav_agents.grounding.relations import Surroundings, ranking_in, relations_in
from uav_agents.grounding.remarks import HOME_WORDS, PRONOUN, is_mere_description, trimmed
from uav_nl2stl.world import World
from uav_schemas.task_ir import Doubt, Position
from uav_schemas.world import InitialState, Kind

_MOST_WORDS = 30
_MOST_READINGS = 60
_EXCEPT = re.compile(r"[ ,(]+(?:except(?: for)?|but not|but|other than|apart from|excluding|besides|save for) ", re.I)
_REMARK = re.compile(
    r"(.+?) ?[(\[](.+?)[)\]](.*)|(.+?)(?:,| [-–—]| (?=with )|,? (?=(?:aka|a\.k\.a|i\.e|also known|known as)\b)) ?(.+)"
)
_NOT_THAT = re.compile(r"not the (.+?)(?: (?:of|with|by) (?:the same|that) name)?", re.I)
_ALIAS = r"(?i)^(?:aka|a\.k\.a\.?|i\.e\.?,?|(?:also )?known as|that is,?|that's|called|id:?) "
_WAY_IN = r"(?:(?:main|front) )?(?:door|entrance|gates?|steps)|front|lobby|reception|terrace|courtyard"
_PART = rf"roof ?top|roof|top|center|centre|middle|{_WAY_IN}|grounds|vicinity|area|site"
_PART_OF = re.compile(rf"(?:the )?({_PART}) (?:of|to) (.+)|(.+?)(?:['’]s|(?<=\bit)s)? (roof ?top|roof|{_WAY_IN})", re.I)
_BETWEEN = re.compile(
    r"(?:(?:the |a )?(?:point |spot )?(?:half ?way|mid ?way|mid ?point) )(?:between|of) (.+) and (.+)", re.I
)
_CORNER = re.compile(r"(?:the )?(?:corner|junction|intersection|crossing) of (.+) (?:and|&|with) (.+)", re.I)


def ground_phrase(words: str, world: World, start: InitialState, earlier: Sequence[Referent] = ()) -> Referent:
    """`words` is one noun phrase as typed. `earlier` are the places said before it, in order; "it" is the last."""
    index, text = PlaceIndex.of(world), " ".join(words.split())
    if len(text.split()) > _MOST_WORDS or len(text) > 20 * _MOST_WORDS:
        return UNKNOWN
    try:
        found = _PhraseReader(index, start, earlier).read(text)
    except _TangledError:
        return UNKNOWN
    return replace(found, entity_ids=likeliest(text, index)) if found == UNKNOWN else found


class _TangledError(Exception):
    """The words can be cut up in too many ways to be a phrase for one place."""


class _PhraseReader:
    def __init__(self, index: PlaceIndex, start: InitialState, earlier: Sequence[Referent]) -> None:
        self._index, self._world, self._start, self._earlier = index, index.world, start, earlier
        self._around, self._chooser = Surroundings(index, start), Chooser(index, earlier)
        self._known: dict[str, Referent] = {}
        self._fits = DescribedFits(index, self._around, self._chooser, self.read)

    def read(self, text: str) -> Referent:
        if text not in self._known:
            if len(self._known) > _MOST_READINGS:
                raise _TangledError
            self._known[text] = UNKNOWN  # a rewording may lead back to the same words
            self._known[text] = self._read(text)
        return self._known[text]

    def _read(self, text: str) -> Referent:
        """The first way of reading that applies decides, even if it ends in a doubt."""
        ways = (
            self._named,
            self._spoken_of,
            self._located,
            self._excepted,
            self._ranked,
            self._listed,
            self._part,
            self._described,
        )
        for words in dict.fromkeys((text.strip(), trimmed(text))):
            for way in ways if words == trimmed(text) else ways[:1]:
                if words and (found := way(words)):
                    return found
        return self._remarked(trimmed(text)) or UNKNOWN

    def _named(self, text: str) -> Referent | None:
        fit = whole_name(text, self._index)
        if fit is None or (HOME_WORDS.fullmatch(text) and self._are_points(fit)):
            return None
        short = self._chooser.short_form(text) if self._earlier else None
        return short or self._chooser.choose(fit, "")

    def _are_points(self, fit: Fit) -> bool:
        return all(self._world.entity(each).kind is Kind.POINT for each in fit.entity_ids)

    def _spoken_of(self, text: str) -> Referent | None:
        if HOME_WORDS.fullmatch(text):
            return AT_HOME
        if pronoun := PRONOUN.fullmatch(text):
            if pronoun["former"]:
                return self._earlier[0] if len(self._earlier) == 2 or (self._earlier and "first" in text) else UNKNOWN
            return self._earlier[-1] if self._earlier else UNKNOWN
        return self._chooser.short_form(text)

    def _located(self, text: str) -> Referent | None:
        if position := read_coordinates(text, self._world):
            return self._on_this_map(position)
        if (head := re.fullmatch(r"(\D+?),? at (.+)", text)) and is_mere_description(head[1]):
            position = read_coordinates(head[2], self._world)
            if position and not self._fits.of(without_quantifier(head[1])[0]):
                return replace(self._on_this_map(position), unchecked=(head[1],))
        if pair := _BETWEEN.fullmatch(text) or _CORNER.fullmatch(text):
            return self._between(self.read(pair[1]), self.read(pair[2]), crossing=pair.re is _CORNER)
        if (offset := read_offset(text)) is None:
            return None
        if not offset.anchor and any(each != AT_HOME for each in self._earlier):
            return UNKNOWN  # from home, or from the place before?
        anchor = self.read(offset.anchor) if offset.anchor else AT_HOME
        if not anchor.is_single:
            return Referent(anchor.entity_ids, doubt=anchor.doubt or Doubt.SEVERAL_MATCHES)
        base = anchor.position or Position(anchor=anchor.entity_ids[0])
        moved = {"east_m": base.east_m + offset.east_m, "north_m": base.north_m + offset.north_m}
        return Referent(position=base.model_copy(update=moved), unchecked=anchor.unchecked)

    def _on_this_map(self, position: Position) -> Referent:
        """Degrees that miss the map are more often swapped or mistyped than meant."""
        found = Referent(position=position)
        if position.lat is None:
            return found
        on_it = self._world.map.origin and shapely.box(0, 0, *self._world.map.size).covers(self._shape(found))
        return found if on_it else UNKNOWN

    def _between(self, one: Referent, other: Referent, *, crossing: bool) -> Referent:
        if not (one.is_single and other.is_single):
            return UNKNOWN
        shapes = self._shape(one), self._shape(other)
        where = shapes[0] & shapes[1] if crossing else shapely.MultiPoint([shape.centroid for shape in shapes])
        if where.is_empty or (crossing and shapely.minimum_bounding_radius(where) > 40):
            return UNKNOWN
        return Referent(position=Position(x=round(where.centroid.x, 2), y=round(where.centroid.y, 2)))

    def _shape(self, referent: Referent) -> shapely.Geometry:
        return referent.shape(self._world, self._start)

    def _excepted(self, text: str) -> Referent | None:
        parts = _EXCEPT.split(text, maxsplit=1)
        if len(parts) == 1:
            return None
        ranked = ranking_in(parts[0])
        whole = self.read(parts[0])
        if whole.doubt or whole.number == "one" or ranked:
            return UNKNOWN
        among = _PhraseReader(self._index, self._start, [Referent(whole.entity_ids, "all"), *self._earlier])
        out = among.read(parts[1].rstrip(")"))
        left = tuple(each for each in whole.entity_ids if each not in out.entity_ids)
        return Referent(left, whole.number) if left and not out.doubt and left != whole.entity_ids else UNKNOWN

    def _ranked(self, text: str) -> Referent | None:
        ranking = ranking_in(text)
        if ranking is None or (ranking.anchor and ranking.rank not in ("nearest", "farthest")):
            return None
        head, quantifier, count = without_quantifier(trimmed(ranking.head))
        fit = next(iter(self._fits.of(head)), None)
        if fit is None:
            return None
        anchor = self.read(ranking.anchor) if ranking.anchor else AT_HOME
        if (
            anchor.doubt is Doubt.NO_MATCH
            or len(anchor.entity_ids) > MOST_ANCHORS
            or not (anchor.position or anchor.entity_ids)
        ):
            return UNKNOWN
        if (
            count
            or fit.loose
            or (fit.unchecked and len(fit.entity_ids) > 1)
            or (fit.plural and not re.search(r"(?i)\bof (?:all )?the\b", text))
        ):
            return Referent(self._index.ranked(fit.entity_ids), doubt=Doubt.SEVERAL_MATCHES)
        pool = fit.entity_ids - (self._chooser.said if quantifier == "other" else frozenset())
        anchors = [anchor] if anchor.is_single else [Referent((each,)) for each in anchor.entity_ids]
        best = frozenset().union(*(self._around.winners(pool, ranking, each) for each in anchors))
        return Chooser(self._index, ()).choose(replace(fit, entity_ids=best, plural=False), "") if best else UNKNOWN

    def _part(self, text: str) -> Referent | None:
        """A roof, a middle or a way in, of a place that the map has as a whole."""
        if (match := _PART_OF.fullmatch(text)) is None:
            return None
        if match[4] and match[4].istitle() and self._fits.of(without_quantifier(text)[0]):
            return None  # "Brandenburg Gate" is a name
        part, whole = (match[1] or match[4]).lower(), self.read(match[2] or match[3])
        if (
            whole.doubt is Doubt.NO_MATCH
            or whole.position
            or (match[3] and (" with " in text or any(relations_in(text))))
        ):
            return None
        if not whole.is_single or whole.in_pieces:
            return whole
        place = self._world.entity(whole.entity_ids[0])
        if part in ("center", "centre", "middle") and not place.solid and place.kind is not Kind.PAD:
            inside = self._world.polygon(place.id).covers(self._world.polygon(place.id).centroid)
            return Referent(position=Position(anchor=place.id)) if inside else replace(whole, doubt=Doubt.NO_MATCH)
        if part.startswith(("roof", "top")) and not place.solid and place.kind is not Kind.PAD:
            at = self._world.polygon(place.id).centroid
            beneath = [self._world.map.entities[each] for each in self._world.roofs_beneath(at.x, at.y, float("inf"))]
            roofs = [each for each in beneath if each.kind is Kind.BUILDING]
            return (
                Referent((max(roofs, key=lambda each: each.z[1]).id,))
                if roofs
                else replace(whole, doubt=Doubt.NO_MATCH)
            )
        return replace(whole, unchecked=(*whole.unchecked, part)) if re.fullmatch(_WAY_IN, part) else whole

    def _described(self, text: str) -> Referent | None:
        head, quantifier, count = without_quantifier(text)
        if head == text and re.fullmatch(r"[a-z ]+ (?:grounds|property|premises|airspace)", text):
            quantifier = "all"  # "keep off school grounds"
        return next((self._chooser.choose(fit, quantifier, count) for fit in self._fits.of(head)), None)

    def _remarked(self, text: str) -> Referent | None:
        """A second description, in brackets or after a comma. It may choose or agree, and must not contradict."""
        if (match := _REMARK.fullmatch(text)) is None:
            return None
        main, remark = (match[1] + match[3], match[2]) if match[1] else (match[4], match[5])
        first, remark = self.read(main), re.sub(_ALIAS, "", remark.strip())
        if other := _NOT_THAT.fullmatch(remark):
            return self._other_than(first, self.read(f"all {other[1]}"))
        noun = re.sub(r"(?i)^(?:the |a )", "", main)
        one = re.fullmatch(r"(?i)(?:the )?(.*?) ?\bone\b ?(.*)", remark)
        merged = self.read(f"the {one[1]} {noun} {one[2]}".replace("  ", " ") if one else f"{main} {remark}")
        if merged.is_single and (merged.entity_ids[:1] == first.entity_ids[:1] or not first.is_single):
            return merged
        second = self.read(remark)
        if first.doubt is Doubt.NO_MATCH:
            exact = second.position or whole_name(remark, self._index)
            return (
                replace(second, unchecked=(main,))
                if match[1] and exact and second.is_single and is_mere_description(main)
                else None
            )
        if second.doubt is Doubt.NO_MATCH:
            if first.doubt:
                return first
            checkable = merged.doubt and one and re.match(r"(?i)roof|north|south|east|west|.*est$", one[1])
            placed = any(self.read(each.anchor).is_single for each in relations_in(f"x {remark}"))
            if is_mere_description(remark) and not checkable and not placed:
                return replace(first, unchecked=(*first.unchecked, remark))
            return replace(first, doubt=Doubt.NO_MATCH)
        if second.position and first.entity_ids:
            apart = self._around.distances(first.entity_ids, self._shape(second))
            shared = frozenset(each for each in apart if apart[each] <= 30)
        else:
            shared = frozenset(first.entity_ids) & frozenset(second.entity_ids)
        if shared:
            return self._chooser.choose(Fit(shared), "")
        return (
            Referent(tuple(dict.fromkeys((*first.entity_ids, *second.entity_ids))), doubt=Doubt.SEVERAL_MATCHES)
            if match[1]
            else None
        )

    def _other_than(self, named: Referent, excluded: Referent) -> Referent | None:
        """As in "the Savoy (not the restaurant)"."""
        left = frozenset(named.entity_ids) - frozenset(excluded.entity_ids)
        if not left or Doubt.NO_MATCH in (named.doubt, excluded.doubt) or not (named.is_single or named.doubt):
            return None
        return self._chooser.choose(Fit(left, unchecked=named.unchecked), "")

    def _listed(self, text: str) -> Referent | None:
        """As in "pads A, B and C" and "the school or the park"."""
        parts = re.split(r"(?i),? (?:and|or|&) |, ", re.sub(r"(?i)^(?:both|either) ", "", text))
        links = {link.lower() for link in re.findall(r"(?i) (and|or|&) ", text)}
        if len(parts) == 1 or not links or ("or" in links and len(links) > 1):
            return None
        found: list[Referent] = []
        every = re.match(r"(?i)(?:any|every|each|all) ", text)
        for part in parts:
            shared = every and found and not re.match(r"(?:the|any|every|each|all) |[A-Z]", part)
            reader = _PhraseReader(self._index, self._start, [*self._earlier, *found]) if found else self
            found.append(reader.read(every[0] + part if every and shared else part))
            if found[-1].doubt or found[-1].position:
                return None
        entity_ids = tuple(dict.fromkeys(each for referent in found for each in referent.entity_ids))
        return Referent(entity_ids, "any" if "or" in links else "all")
