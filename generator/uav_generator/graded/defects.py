"""One change to a sound casting that makes it impossible, unclear, or a different flight."""

from dataclasses import replace
from random import Random

from uav_generator.graded.casting import Casting
from uav_generator.graded.fillers import SlotFiller
from uav_generator.graded.meaning import LIMITS, STEPS, TIME_LIMITS, WAITS, Demand
from uav_generator.graded.references import PlaceReferences
from uav_generator.scene import MisfitError
from uav_schemas.task_ir import Doubt

_CHOICES = ("fallback", "land_fallback", "branch", "nested")


def _binding_slots(casting: Casting) -> list[tuple[Demand, str]]:
    """The slots that are said once, and that the flight depends on."""
    found = []
    for _, demand in casting.demands(*STEPS, *LIMITS, *WAITS, *TIME_LIMITS):
        roles = [casting.taken_role(demand), "condition"] if demand.kind in _CHOICES else list(demand.slots)
        slots = [demand.slots[role] for role in roles if role in demand.slots and demand.kind != "either"]
        found += [(demand, slot) for slot in slots if casting.wording.text.count(f"{{{slot}}}") == 1]
    return found


def _any(options: list[str], random: Random) -> str:
    if not options:
        raise MisfitError
    return random.choice(options)


def unclear(casting: Casting, doubt: Doubt, random: Random) -> tuple[Casting, Casting]:
    """The same mission as it is meant, and as it is said with a defect in one slot."""
    atlas, slots = casting.atlas, _binding_slots(casting)
    if doubt in (Doubt.MISSING_NUMBER, Doubt.UNSUPPORTED):
        letters = "c" if doubt is Doubt.UNSUPPORTED else "thdvn"
        # An orbit and a survey have a size of their own for when none is said.
        slot = _any([s for demand, s in slots if s[0] in letters and demand.kind not in ("orbit", "survey")], random)
        words = random.choice(atlas.words.vague[slot[0]]).format(place=atlas.own_name(random.choice(atlas.landmarks)))
        return casting, casting.with_filler(slot, SlotFiller(words, None, doubt=doubt))
    places = [s for demand, s in slots if casting.fillers[s].value in atlas.places and demand.kind != "follow"]
    slot = _any([s for s in places if s.isupper() and casting.fillers[s].value not in atlas.shut], random)
    sound, spoilt = PlaceReferences(atlas, casting.start, random).near_miss(casting.fillers[slot].value, doubt)
    return casting.with_filler(slot, sound), casting.with_filler(slot, spoilt)


def impossible(casting: Casting, random: Random) -> Casting:
    """A goal that is closed, a limit that shuts a goal out, or a time that is plainly too short. It needs its proof."""
    atlas, drafts = casting.atlas, []
    for demand, slot in _binding_slots(casting):
        value = casting.fillers[slot].value
        if demand.kind in ("reach", "hold", "inspect", "carry", "any_order", "land") and value in atlas.places:
            closed = [p for p in atlas.pool(atlas.noun(value)) if p in atlas.town.closed - casting.used_places]
            references = PlaceReferences(atlas, casting.start, random)
            drafts += [casting.with_filler(slot, references.refer(p, geometric=False)) for p in closed[:1]]
        elif slot[0] == "d" and demand.kind == "tether":
            drafts.append(casting.with_amount(slot, value * 0.88))
        elif slot[0] == "t" and demand.kind in ("deadline", "total", "gap_max"):
            drafts.append(casting.with_amount(slot, value * 0.65))
    if not drafts:
        raise MisfitError
    return random.choice(drafts)


def other_flight(casting: Casting, random: Random) -> Casting:
    """With the writer's other word, the opposite condition, or a place whose phrase is one word away."""
    if any("flip" in demand.flags for demand in casting.meaning):
        return replace(casting, flipped=not casting.flipped)
    taken = casting.used_places | casting.atlas.shut
    rivals = {slot: casting.fillers[slot].rival for demand, slot in _binding_slots(casting) if demand.kind in STEPS}
    free = {slot: rival for slot, rival in rivals.items() if rival and rival.value not in taken}
    slot = _any(list(free), random)
    return casting.with_filler(slot, free[slot])
