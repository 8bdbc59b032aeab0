"""Do two formulas say the same, numbers included?

Spot decides LTL, and knows nothing of metres or seconds. So each formula is first abstracted: a comparison becomes an
atom that carries its number, and a time bound becomes such an atom too. Spot's work can grow exponentially and cannot
be interrupted, so it is given only the parts that differ, and only if they are small.
"""

import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import lru_cache

from uav_eval.constraints import ROUNDING
from uav_eval.visit_keys import rounded
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic.spot_bridge import equivalent
from uav_schemas import WorldMap

# Eight nested untils take Spot about a second, and ten take it over twenty.
MAX_TEMPORAL_PARTS = 8
MAX_ATOMS = 12
MAX_NODES = 300
MAX_GROUPS = 12

_BOOLEAN = (f.Not, f.And, f.Or, f.Implies)
_TEMPORAL = (f.Next, f.Always, f.Eventually, f.Until)


class Match(Enum):
    SAME = auto()
    DIFFERENT = auto()
    TOO_LARGE = auto()


def compare(predicted: f.Formula, gold: f.Formula, world_map: WorldMap) -> Match:
    if predicted == gold:
        return Match.SAME
    if len(list(f.walk(predicted))) > MAX_NODES + 4 * len(list(f.walk(gold))):
        return Match.TOO_LARGE
    highest_m = max(map(max, world_map.terrain.heights_m)) if world_map.terrain else 0.0
    full_height = {entity.id for entity in world_map.entities if entity.z[1] >= highest_m + world_map.rules.ceiling_m}
    vocabulary = _Vocabulary(full_height, flat=world_map.terrain is None)
    wanted = vocabulary.abstract(gold)  # first, so that the gold's numbers are the ones that others are rounded to
    given = vocabulary.abstract(predicted)
    if not set(f.atoms(wanted)) <= set(f.atoms(given)):
        return Match.DIFFERENT
    verdict = Match.SAME
    for count, (left, right) in enumerate(_differing_parts(given, wanted), start=1):
        if count > MAX_GROUPS or _too_large(left) or _too_large(right):
            verdict = Match.TOO_LARGE
        elif not _equivalent(left, right):
            return Match.DIFFERENT
    return verdict


@lru_cache(maxsize=4096)
def _equivalent(left: f.Formula, right: f.Formula) -> bool:
    # Atoms are numbered in order of appearance, so many tasks ask the same question.
    return equivalent(left, right)


@dataclass
class _Vocabulary:
    """Turns STL into plain LTL over numbered atoms, with operands in a fixed order."""

    full_height: set[str]
    flat: bool
    atoms: dict[Hashable, f.Proposition] = field(default_factory=dict)
    numbers: dict[Hashable, list[float]] = field(default_factory=dict)
    dwells_s: set[float] = field(default_factory=set)

    def abstract(self, formula: f.Formula) -> f.Formula:
        self.dwells_s = {node.interval.high_s for node in f.walk(formula) if isinstance(node, f.Always)}
        return self._abstract(formula, at_start=True)

    def _abstract(self, node: f.Formula, at_start: bool) -> f.Formula:
        match node:
            case f.Constant():
                return node
            case f.Manoeuvre(name, place, numbers):
                return self._atom((name, place, *map(rounded, numbers)))
            case f.Proposition(name):  # a formula need not spell out what take-off and touchdown are exempt from
                return f.FALSE if name in ("takeoff", "touchdown") else self._atom(name)
            case f.Region(relation, entity):
                return self._atom(("in" if relation == "over" and entity in self.full_height else relation, entity))
            case f.Compare(signal, op, value, entity):
                synonyms = (
                    {"dist_over": "dist"} if entity in self.full_height else {"z": "altitude"} if self.flat else {}
                )
                at_most = self._at_most((synonyms.get(signal, signal), node.place), value)
                return at_most if op in ("<", "<=") else f.Not(at_most)
        parts = tuple(self._abstract(child, at_start and isinstance(node, _BOOLEAN)) for child in f.children(node))
        match node:
            case f.Not() if isinstance(parts[0], f.Not):
                return parts[0].operand
            case f.And():
                return _all_of(*parts)
            case f.Or():
                return f.any_of(sorted(parts, key=repr))
            case f.Always(_, f.UNBOUNDED):
                return _all_of(*map(f.Always, f.conjuncts(parts[0])))
            case f.Always(_, interval) if at_start:
                return f.Always(f.Implies(self._window(interval, at_start), parts[0]))
            case f.Always(_, interval):  # a dwell
                return _all_of(parts[0], self._atom(("held", parts[0], self._window(interval, at_start))))
            case f.Eventually(_, interval):
                reached = _all_of(parts[0], self._window(interval, at_start))
                return f.TRUE if reached == f.TRUE else f.Eventually(reached)
            case f.Until(_, _, interval):
                reached = _all_of(parts[1], self._window(interval, at_start))
                return f.TRUE if reached == f.TRUE else f.Until(parts[0], reached)
        return f.with_children(node, parts)

    def _window(self, interval: f.Interval, at_start: bool) -> f.Formula:
        """From the start, a bound is a comparison of `time`. Later it is relative, or merely waits out a dwell."""
        clock = ("time" if at_start else "elapsed", None)
        bounds: list[f.Formula] = []
        if interval.low_s and (at_start or interval.low_s not in self.dwells_s):
            bounds.append(f.Not(self._at_most(clock, interval.low_s)))
        if math.isfinite(interval.high_s):
            bounds.append(self._at_most(clock, interval.high_s))
        return f.all_of(bounds)

    def _at_most(self, signal: Hashable, value: float) -> f.Formula:
        known = self.numbers.setdefault(signal, [])
        same = next((number for number in known if abs(number - value) <= ROUNDING), None)
        if same is None:
            known.append(same := value)
        return self._atom((signal, same))

    def _atom(self, meaning: Hashable) -> f.Formula:
        return self.atoms.setdefault(meaning, f.Proposition(f"p{len(self.atoms)}"))


def _all_of(*parts: f.Formula) -> f.Formula:
    return f.all_of(sorted((leaf for part in parts for leaf in f.conjuncts(part)), key=repr))


def _differing_parts(left: f.Formula, right: f.Formula) -> Iterator[tuple[f.Formula, f.Formula]]:
    """Conjuncts that share no atom are independent, so two conjunctions can be compared group by group."""
    sides = f.conjuncts(left), f.conjuncts(right)
    atoms = {part: set(f.atoms(part)) for side in sides for part in side}
    unshared = set(sides[0]) ^ set(sides[1])
    pending = [part for part in atoms if part in unshared]
    while pending:
        group, grown = set[f.Formula](), {pending[0]}
        while grown != group:
            group, reach = grown, set().union(*(atoms[part] for part in grown))
            grown = group | {part for part in atoms if atoms[part] & reach}
        pending = [part for part in pending if part not in group]
        yield f.all_of(p for p in sides[0] if p in group), f.all_of(p for p in sides[1] if p in group)


def _too_large(formula: f.Formula) -> bool:
    nodes = list(f.walk(formula))
    return (
        len(nodes) > MAX_NODES
        or len({node for node in nodes if isinstance(node, _TEMPORAL)}) > MAX_TEMPORAL_PARTS
        or len(f.atoms(formula)) > MAX_ATOMS
    )
