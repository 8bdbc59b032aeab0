"""The verifier's clauses, which are formulas, in the words of the readback and of the instruction."""

from collections.abc import Iterable
from typing import NamedTuple

from uav_leaderboard.scene import MissionScene
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic import to_text
from uav_nl2stl.mission import normal_form as n
from uav_nl2stl.mission.compiler import ClauseSource, clauses_of
from uav_nl2stl.mission.readback import Wording
from uav_nl2stl.verifier.clauses import split
from uav_nl2stl.world import World
from uav_schemas.diagnostic import Rule
from uav_schemas.task_ir import Span


class ClauseWords(NamedTuple):
    meaning: str
    spans: tuple[Span, ...] = ()
    """Of the instruction."""


def mission_words(scene: MissionScene) -> dict[str, ClauseWords]:
    """By the text of each clause that the mission compiles to."""
    wording, found = Wording(scene.form, scene.world), {}
    for formula, source in clauses_of(scene.form, scene.world) if scene.form != n.NormalForm() else ():
        for clause in split(formula):
            parts = _sentences(clause, source, scene.form, wording)
            meaning = "; ".join(dict.fromkeys(words for words, _ in parts))
            spans = sorted({citation.span for _, citations in parts for citation in citations if citation.span})
            found[to_text(clause)] = ClauseWords(f"{meaning[:1].upper()}{meaning[1:]}.", tuple(spans))
    return {clause: words for clause, words in found.items() if words.meaning != "."}


def _sentences(
    clause: f.Formula, source: ClauseSource, form: n.NormalForm, wording: Wording
) -> list[tuple[str, Iterable[n.Citation]]]:
    match source:
        case n.Invariant():
            return [(wording.invariant(source), [source.citation])]
        case n.Response():
            return [(wording.response(source), [source.citation])]
        case n.EntryLimit():
            return [(wording.entry_limit(source), [source.citation])]
    if isinstance(clause, f.Always) and isinstance(clause.operand, f.Implies) and not f.is_temporal(clause.operand):
        return [("land only where the mission says", [])]
    # Visits in no order with one another compile apart, so each clause gets those whose places it speaks of.
    places = {atom.entity if isinstance(atom, f.Region) else getattr(atom, "place", None) for atom in f.atoms(clause)}
    own = {at for at, visit in enumerate(form.visits) if any(area.place in places for area in visit.areas)}
    order = sorted(own, key=lambda at: (form.visits[at].final, len(form.ancestors[at]), at))
    parts: list[tuple[str, Iterable[n.Citation]]] = []
    for at in order:
        visit = form.visits[at]
        lead = "then " * bool(own & form.ancestors[at])
        parts.append((lead + wording.visit(visit), [visit.citation, visit.deadline_citation]))
    parts += [(wording.gap(gap), [gap.citation]) for gap in form.gaps if gap.visit in own]
    # As in the compiler, a tie between visits weaves every "until" into their formula.
    if form.gaps or any(each.period.since and each.period.until for each in form.invariants):
        parts += [
            (wording.invariant(each), [each.citation]) for each in form.invariants if own & set(each.period.until)
        ]
    return parts


def rule_words(rule: Rule, clause: str, world: World) -> str:
    rules = world.rules
    if rule is Rule.NO_FLY_ZONE:
        zone = clause.rpartition("in(")[2].rstrip(")")
        return f"Keep out of {world.name_of(zone) if zone in world.index else 'each no-fly zone'}."
    return {
        Rule.SPEED: f"Fly no faster than {rules.max_speed_mps:g} m/s.",
        Rule.CLIMB: f"Climb and descend no faster than {rules.max_climb_mps:g} m/s.",
        Rule.AIRSPACE: "Stay on the map.",
        Rule.GROUND: "Stay above the ground.",
        Rule.CEILING: f"Stay at or below {rules.ceiling_m:g} m.",
        Rule.CLEARANCE: f"Keep more than {rules.min_clearance_m:g} m from every solid.",
        Rule.ENDURANCE: "End within the endurance.",
        Rule.GEOFENCE: "Keep to the plan's own geofence.",
    }[rule]
