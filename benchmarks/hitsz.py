"""VERA's exact-meaning accuracy on data/validation.jsonl of github.com/SANIS-HITSZ/UAV-NL2STL (Ping et al., CC BY 4.0).

That set has no maps, so each sentence gets a small one with its gold's places. A timestep is a second. Its traces end
at the last deadline, so that is the deadline of a goal with none, and an avoid up to then is an avoid throughout.
"""

import argparse
import re
from collections import Counter, defaultdict
from collections.abc import Hashable
from pathlib import Path

from pydantic import BaseModel

from benchmarks.remembering import RememberingProposer
from uav_agents.vera import Vera, plan_mission
from uav_agents.vera.meaning import earlier_goals
from uav_nl2stl.world import World
from uav_schemas import Decision, InputError, TaskIR, WorldMap
from uav_schemas.files import read_json_lines, validate
from uav_schemas.task_ir import Action

_ATOM = r"\(~?([^()~]+)\)"
_SHAPES = {
    "reach, avoid": "(?:G{t}{a}&)+F{t}{a}",
    "stay at either, reach, avoid (gold adds a deadline)": r"F{t}\(G{t}{a}\|G{t}{a}\)&F{t}{a}&G{t}{a}",
    "keep out until both": "{a}U{t}{a}&{a}U{t}{a}&F{t}{a}",
    "either before the goal (gold omits the order)": r"F{t}{a}&\(F{t}{a}\|F{t}{a}\)&G{t}{a}",
}
_RULES = {"ceiling_m": 50, "min_clearance_m": 1, "max_speed_mps": 15, "max_climb_mps": 5, "max_accel_mps2": 4}
Facts = frozenset[tuple[Hashable, ...]]


class Pair(BaseModel):
    sentence: str
    stl: str


def gold_facts(stl: str) -> tuple[str, Facts]:
    """The formula's shape, and what it demands. An omitted order is put back; an unsaid deadline is not."""
    shapes = (name for name, shape in _SHAPES.items() if re.fullmatch(shape.format(a=_ATOM, t=r"\[0:\d+]"), stl))
    if (shape := next(shapes, None)) is None:
        raise InputError(f"a formula of an unknown shape: {stl[:200]}")
    places, times = [_id(name) for name in re.findall(_ATOM, stl)], list(map(float, re.findall(r"\[0:(\d+)]", stl)))

    def visit(*numbers: int, stay_s: float = 0.0) -> Hashable:
        return frozenset(places[number] for number in numbers), stay_s

    facts: list[tuple[Hashable, ...]]
    match list(_SHAPES).index(shape):
        case 0:
            facts = [("by", visit(-1), times[-1]), *(("avoid", place, None) for place in places[:-1])]
        case 1:
            facts = [("by", visit(0, 1, stay_s=times[1]), times[3]), ("by", visit(2), times[3])]
            facts.append(("avoid", places[3], None))
        case 2:
            facts = [("by", visit(number), times[0]) for number in (0, 1, 3)]
            facts += [fact for n in (1, 3) for fact in (("avoid", places[0], visit(n)), ("order", visit(n), visit(0)))]
        case _:
            facts = [("by", visit(0), times[0]), ("by", visit(1, 2), times[0]), ("order", visit(1, 2), visit(0))]
            facts.append(("avoid", places[3], None))
    return shape, frozenset(facts)


def read_facts(task_ir: TaskIR, world: World) -> Facts:
    """What a TaskIR demands, with the orders and deadlines that follow from the others."""
    visits: dict[str, Hashable] = {}
    for goal in task_ir.goals:
        stay_s = goal.dwell_s or (world.rules.dwell_s if goal.action is Action.HOLD else 0.0)
        visits[goal.name] = (frozenset(goal.targets), stay_s if goal.action in (Action.REACH, Action.HOLD) else None)
    earlier = earlier_goals(task_ir)
    for avoid in task_ir.avoid:
        for goal in task_ir.goals:
            earlier[goal.name] |= {avoid.until} if avoid.until and goal.targets == (avoid.target,) else set()
    facts: set[tuple[Hashable, ...]] = {("order", visits[a], visits[b]) for b in earlier for a in earlier[b]}
    facts |= {("avoid", avoid.target, visits.get(avoid.until or "")) for avoid in task_ir.avoid}
    horizon_s = max((window.latest_s for window in task_ir.time_windows if window.latest_s), default=None)
    for name in visits:
        binding = (w for w in task_ir.time_windows if w.goal in (None, name) or name in earlier[w.goal or ""])
        facts.add(("by", visits[name], min((w.latest_s for w in binding if w.latest_s), default=horizon_s)))
    others = (task_ir.metric_bounds, task_ir.fallbacks, [w for w in task_ir.time_windows if w.earliest_s])
    return frozenset(facts | ({("more",)} if any(others) else set()))


def _id(name: str) -> str:
    return re.sub(r"\W", "_", name)


def _world(names: list[str]) -> World:
    entities = [
        {"id": _id(name), "kind": "zone", "names": [name], "z": [0, 50]}
        | {"footprint": [[x, 20], [x + 10, 20], [x + 10, 30], [x, 30]]}
        for name, x in zip(sorted(set(names)), range(10, 100, 20), strict=False)
    ]
    layout = {"map_id": "row", "size": [100, 50], "grid": {"cell_m": 10, "layers_m": [20]}, "entities": entities}
    return World(validate(WorldMap, layout | {"rules": _RULES | {"dwell_s": 3, "approach_m": 5}}, "the map"))


def _outcome(read: Facts, gold: Facts) -> str:
    if read == gold:
        return "exact"
    if read > gold and all(fact[0] == "order" for fact in read - gold):
        return "adds the spoken order"
    if read < gold and all(fact[0] == "avoid" and fact[2] for fact in gold - read):
        return "order, but no keep-out"
    return "wrong"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.hitsz", description=__doc__)
    parser.add_argument("file", type=Path)
    agent = Vera(RememberingProposer())
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for place, value in read_json_lines(parser.parse_args().file):
        pair = validate(Pair, value, place)
        (shape, gold), world = gold_facts(pair.stl), _world(re.findall(_ATOM, pair.stl))
        sentence = re.sub(r"\btime[- ]?step(s?)\b", r"second\1", pair.sentence, flags=re.IGNORECASE)
        planned = plan_mission(agent, sentence, world, (45.0, 5.0, 20.0))
        read = planned.task_ir if planned.prediction.decision in (Decision.SAT, Decision.UNSAT) else None
        counts[shape][_outcome(read_facts(read, world), gold) if read else "asks"] += 1
    outcomes = ("exact", "adds the spoken order", "order, but no keep-out", "asks", "wrong")
    print(f"| Shape | Sentences | {' | '.join(outcomes)} |\n{'|---' * 7}|")
    for shape in _SHAPES:
        print(f"| {shape} | {counts[shape].total()} | {' | '.join(str(counts[shape][each]) for each in outcomes)} |")


if __name__ == "__main__":
    main()
