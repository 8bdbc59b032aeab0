"""Labelled castings as the rows that are stored."""

import hashlib

import numpy as np

from uav_generator.graded.casting import Casting
from uav_generator.graded.evidence import ProvedConflict, passes
from uav_generator.graded.gold import GoldWriter
from uav_generator.graded.meaning import STEPS, TIME_LIMITS, outline_of
from uav_generator.graded.meaning_draws import is_held_out
from uav_generator.graded.references import GEOMETRIC_TAGS
from uav_generator.graded.sampler import LabelledCasting, sample_town
from uav_generator.graded.schedule import TownOrder
from uav_nl2stl.arrays import Floats
from uav_nl2stl.dataset import instruction_id, map_hash
from uav_nl2stl.logic import to_text
from uav_nl2stl.mission import compile_mission
from uav_nl2stl.verifier.flyability import is_flyable
from uav_schemas.base import Record
from uav_schemas.dataset import Certificate, Clarification, ConflictingClause, Label, ManifestRow, Task, TaskType
from uav_schemas.diagnostic import Rule
from uav_schemas.task_ir import TaskIR
from uav_schemas.world import WorldMap

VERSION = "2.0.0"
CAUSES = ("long_briefing", "nested_condition", "geometric_reference", "tight_deadline", "timed_closure")
_DECIMALS = (3, 4, 6)


class TownRows(Record):
    map: WorldMap
    tasks: list[Task]
    manifest: list[ManifestRow]


def town_rows(order: TownOrder, commit: str = "unknown") -> TownRows:
    groups, tasks, manifest = list(sample_town(order)), [], []
    world_map = groups[0][0].casting.atlas.world.map
    hash_of_map = map_hash(world_map)
    for group in groups:
        ids = [instruction_id(order.split, each.casting.filled.text, each.casting.start, hash_of_map) for each in group]
        pair_id = hashlib.sha256(" ".join(sorted(ids)).encode()).hexdigest()[:12] if len(group) == 2 else None
        for labelled, own_id, twin_id in zip(group, ids, reversed(ids), strict=True):
            tasks.append(_task(labelled, own_id, pair_id, order.split))
            manifest.append(
                ManifestRow(
                    instruction_id=own_id,
                    generator_version=VERSION,
                    generator_commit=commit,
                    seed=order.seed,
                    map_id=world_map.map_id,
                    map_hash=hash_of_map,
                    template_id=outline_of(labelled.casting.wording.meaning),
                    paraphrase_id=labelled.casting.wording.id,
                    satisfiability_label=tasks[-1].satisfiability_label,
                    certificate=_certificate(labelled.conflict) if labelled.conflict else None,
                    twin_id=twin_id if pair_id else None,
                )
            )
    return TownRows(map=world_map, tasks=tasks, manifest=manifest)


def _task(labelled: LabelledCasting, own_id: str, pair_id: str | None, split: str) -> Task:
    casting, meant, conflict = labelled.casting, labelled.meant, labelled.conflict
    gold = GoldWriter(casting, cite=True)
    mission = None if meant else compile_mission(gold.task_ir, casting.atlas.world, casting.start)
    flight = None if labelled.flight is None else _shortened(labelled.flight, meant or casting)
    label = Label.NEED_CLARIFICATION if meant else Label.UNSAT if conflict else Label.SAT
    doubt = next((each.reason.value for each in gold.task_ir.uncertainty), None)
    tags, geometric = _tags(labelled, split)
    return Task.model_validate(
        {
            "instruction_id": own_id,
            "map_id": casting.atlas.world.map.map_id,
            "natural_language_instruction": casting.filled.text,
            "initial_state": casting.start,
            "entity_annotations": gold.annotations(),
            "gold_task_ir": _as_text(gold.task_ir),
            "gold_ltl": mission and to_text(mission.ltl),
            "gold_stl": mission and to_text(mission.stl),
            "satisfiability_label": label,
            "reference_trajectory": None if meant else flight,
            "failure_type": conflict.certificate.kind.value if conflict else doubt,
            "oracle_cost": labelled.quickest_s,
            "task_type": _task_type(casting) if label is Label.SAT else TaskType.AMBIGUOUS_IMPOSSIBLE,
            "tags": sorted(tags | {"minimal_pair"} if pair_id else tags),
            "grade": 3 if "tight_deadline" in tags and geometric >= 2 else 2 if tags.intersection(CAUSES) else 1,
            "pair_id": pair_id,
            "clarification": _clarification(casting, meant, flight) if meant and flight else None,
            "conflict": _conflict(casting, gold, conflict) if conflict else (),
        }
    )


def _as_text(task_ir: TaskIR) -> str:
    return task_ir.model_dump_json(exclude_defaults=True)


def _shortened(flight: Floats, casting: Casting) -> list[list[float]]:
    """With as few decimals as leave it passing, and as flyable as it was."""
    rules = casting.atlas.world.rules
    for rounded in (np.round(flight, decimals) for decimals in _DECIMALS):
        if passes(rounded, casting) and is_flyable(rounded, rules) >= is_flyable(flight, rules):
            return list(rounded.tolist())
    return list(flight.tolist())


def _clarification(said: Casting, meant: Casting, flight: list[list[float]]) -> Clarification:
    slot = next(slot for slot, filler in said.fillers.items() if filler.doubt)
    mended = _as_text(GoldWriter(meant, cite=True).task_ir)
    answer = meant.filled.text[slice(*meant.filled.slot_spans[slot][0])]
    return Clarification.model_validate({"answer": answer, "task_ir": mended, "reference_trajectory": flight})


def _certificate(conflict: ProvedConflict) -> Certificate:
    proof = conflict.certificate
    stated = {"kind": proof.kind.value, "reason": proof.reason, "lower_bound_s": proof.needed_s}
    return Certificate.model_validate(stated | {"deadline_s": proof.limit_s})


def _conflict(casting: Casting, gold: GoldWriter, conflict: ProvedConflict) -> list[ConflictingClause]:
    atlas, clauses = casting.atlas, []
    for index in conflict.demands:
        demand, span = casting.meaning[index], casting.filled.demand_spans[index]
        places = tuple(v for role in demand.slots if (v := casting.value(demand, role)) in atlas.places)
        clauses += [ConflictingClause(field=path, span=span, entity_ids=places) for path in gold.paths[index]]
        if demand.kind.startswith("reserve"):
            clauses.append(ConflictingClause(field=Rule.ENDURANCE))
        shut = [atlas.world.polygon(place) for place in places if place in atlas.shut and "fallback" not in demand.kind]
        if zones := [z.id for z in atlas.world.no_fly_zones if atlas.world.polygon(z.id).covers(shut).any()]:
            clauses.append(ConflictingClause(field=Rule.NO_FLY_ZONE, entity_ids=tuple(zones)))
    return clauses


def _task_type(casting: Casting) -> TaskType:
    has = casting.wording.has
    if has(*TIME_LIMITS, "not_before", "gap_min"):
        return TaskType.TIME_WINDOW_DELIVERY
    if has("land_fallback"):
        return TaskType.EMERGENCY_LANDING
    if has("any_order", "laps", "repeat", "orbit", "survey", "inspect"):
        return TaskType.PATROL_INSPECTION
    return TaskType.ORDERED_WAYPOINTS if len(casting.demands(*STEPS)) > 2 else TaskType.REACH_AVOID


def _tags(labelled: LabelledCasting, split: str) -> tuple[set[str], int]:
    """And how many of the places that bind the flight are given by geometry."""
    casting = labelled.casting
    binding = {each.span for each in GoldWriter(casting, cite=True).annotations() if each.role != "ignored"}
    geometric = sum(
        filler.tag in GEOMETRIC_TAGS and casting.filled.slot_spans[slot][0] in binding
        for slot, filler in casting.fillers.items()
    )
    flags = {
        "long_briefing": len(casting.demands("correct", "mention", "lifted", "remark")) >= 2,
        "nested_condition": any(
            each.kind == "nested" or ("fallback" in each.kind and "third" in each.slots) for each in casting.meaning
        ),
        "geometric_reference": geometric > 0,
        "scoped_limit": any(demand.scope for demand in casting.meaning),
        "hills": casting.atlas.world.ground is not None,
        "unseen_combination": is_held_out(casting.wording.meaning),
        **dict.fromkeys(("unseen_layout", "unseen_wording", "unseen_names"), split != "train"),
    }
    tags = {demand.kind for demand in casting.meaning} | {filler.tag for filler in casting.fillers.values()}
    tags |= {*labelled.causes, f"style_{casting.atlas.town.style}", *(tag for tag, holds in flags.items() if holds)}
    return tags - {""}, geometric
