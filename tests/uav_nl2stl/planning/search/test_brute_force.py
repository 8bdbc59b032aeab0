"""The planner against an exhaustive search that shares no code with it.

That search reads the TaskIR and not the formula, samples edges densely against boxes, and tries every wait.
"""

import heapq
import math
import random
from functools import cache
from itertools import count, product

import numpy as np
import pytest

from uav_nl2stl.mission import compile_mission
from uav_nl2stl.planning import PlanStatus, plan
from uav_nl2stl.world import World
from uav_schemas import InitialState, TaskIR, WorldMap

CELL_M, SPEED_MPS, CLIMB_MPS, CLEARANCE_M, DRIFT_MPS = 10, 20, 15, 1, 5
SHARES = np.linspace(0, 1, 401)
TODO, DONE = -1, 0  # any other status is the tick at which a dwell ends


def box(name, kind, x0, y0, x1, y1, z=(0, 50), **more):
    return {"id": name, "kind": kind, "footprint": [[x0, y0], [x1, y0], [x1, y1], [x0, y1]], "z": z, **more}


def random_case(seed):
    rng = random.Random(seed)
    columns, rows, layers = rng.choice([(5, 4, [10]), (4, 3, [10, 20]), (6, 3, [10])])

    def around_nodes(name, kind, **more):
        x, y = rng.randrange(columns) * 10 + 5, rng.randrange(rows) * 10 + 5
        wide, deep = rng.choice([(0, 0), (0, 0), (10, 0), (0, 10)])
        pads = [rng.uniform(1, 4.5) for _ in range(4)]
        return box(name, kind, x - pads[0], y - pads[1], x + wide + pads[2], y + deep + pads[3], **more)

    x, y = rng.randrange(1, columns) * 10 + rng.uniform(-2, 2), rng.uniform(-10, 25)
    opens = rng.uniform(0.5, 3)
    entities = [around_nodes(name, "zone", z=rng.choice([(0, 50), (layers[-1] - 3, 50)])) for name in "abcx"] + [
        box("wall", "building", x, y, x + 0.3, y + rng.uniform(5, 20), (0, rng.choice([14, 40]))),
        around_nodes("closure", "no_fly_zone", active=rng.choice([(0, opens), (opens, opens + 1.5), (opens, None)])),
    ]
    if seed % 4 == 3:
        entities.append(around_nodes("cart", "obstacle", track=[(0, 0, 0), (2, 8, 6), (4, 8, -4)]))
    rules = {"ceiling_m": 60, "min_clearance_m": CLEARANCE_M, "max_speed_mps": SPEED_MPS, "max_climb_mps": CLIMB_MPS}
    rules |= {"max_accel_mps2": 4, "dwell_s": 0.4, "approach_m": 5}
    grid = {"cell_m": CELL_M, "layers_m": layers}
    world_map = WorldMap(map_id="small", size=(columns * 10, rows * 10), grid=grid, rules=rules, entities=entities)

    names = list("abc"[: rng.randint(1, 3)])
    goals = [{"name": name, "action": rng.choice(["reach", "hold"]), "targets": [name]} for name in names]
    if rng.random() < 0.3:
        goals[0]["targets"].append("x")
    sequence = [{"before": a, "after": b} for a in names for b in names if a < b and rng.random() < 0.4]
    if rng.random() < 0.3:
        goals[-1]["action"] = "land"
        sequence += [{"before": name, "after": names[-1]} for name in names[:-1]]
    windows = [{"goal": name, "latest_s": round(rng.uniform(1, 4), 2)} for name in names if rng.random() < 0.25]
    windows += [{"goal": name, "earliest_s": round(rng.uniform(1, 3), 1)} for name in names if rng.random() < 0.2]
    avoid = [{"target": "x", "until": rng.choice([None, *names])}] if rng.random() < 0.5 else []
    bounds = [{"signal": "speed", "max": 16}] if rng.random() < 0.2 else []
    avoid = [] if "x" in goals[0]["targets"] else avoid
    task = TaskIR(goals=goals, sequence=sequence, time_windows=windows, avoid=avoid, metric_bounds=bounds)
    x, y = rng.randrange(columns) * 10 + 5, rng.randrange(rows) * 10 + 5
    return world_map, task, InitialState(x=x, y=y, z=10, endurance_s=round(rng.uniform(3, 6), 1))


class Exhaustive:
    def __init__(self, world_map, task, start, room_m=0.0):
        self.task, self.start, self.room_m = task, start, room_m
        self.entities = {entity.id: entity for entity in world_map.entities}
        self.speed = min([SPEED_MPS, *(bound.max for bound in task.metric_bounds)])
        axes = (range(5, int(world_map.size[0]), 10), range(5, int(world_map.size[1]), 10), world_map.grid.layers_m)
        nodes = list(product(*axes))
        self.neighbours = {a: [b for b in nodes if 0 < max(map(abs, np.subtract(a, b))) <= CELL_M] for a in nodes}
        self.gaps, self.safe, self.inside, self.touches = map(cache, (self.gaps, self.safe, self.inside, self.touches))

    def gaps(self, name, a, b, times=None):
        """The distance to a box at each sample of an edge; 0 inside."""
        entity, points = self.entities[name], np.add(a, np.outer(SHARES, np.subtract(b, a)))
        if times:
            track, at = np.array(entity.track), times[0] + SHARES * (times[1] - times[0])
            points[:, :2] -= np.column_stack([np.interp(at, track[:, 0], track[:, axis]) for axis in (1, 2)])
        low, high = (*entity.footprint[0], entity.z[0]), (*entity.footprint[2], entity.z[1])
        return np.linalg.norm(np.maximum(np.maximum(np.subtract(low, points), points - high), 0), axis=1)

    def inside(self, name, a, b):
        return not self.gaps(name, a, b).any()

    def touches(self, name, a, b, reach_m=0.0):
        """The first and last share of the edge that is within reach of the box, if any."""
        shares = SHARES[self.gaps(name, a, b) <= reach_m]
        return (shares[0], shares[-1]) if len(shares) else None

    def safe(self, a, b, since, until):
        closed = [("closure", self.entities["closure"].active[0], self.entities["closure"].active[1] or math.inf)]
        for window in (window for window in self.task.time_windows if window.earliest_s):
            targets = next(goal.targets for goal in self.task.goals if goal.name == window.goal)
            closed += [(name, 0, window.earliest_s - 1e-6) for name in targets]
        for name, begin, end in closed:
            span = self.touches(name, a, b)
            if span and since + span[0] * (until - since) <= end and since + span[1] * (until - since) >= begin:
                return False
        near_the_cart = "cart" in self.entities and self.touches("cart", a, b, 12)
        if near_the_cart and self.gaps("cart", a, b, (since, until)).min() <= CLEARANCE_M + self.room_m:
            return False
        return not self.touches("wall", a, b, CLEARANCE_M)

    def allowed(self, a, b, since, until, status):
        for avoid in self.task.avoid:
            lifted = any(
                goal.name == avoid.until and s == DONE for goal, (s, _) in zip(self.task.goals, status, strict=True)
            )
            if not lifted and self.touches("x", a, b):
                return False
        return all(self.inside(place, a, b) for _, place in status if place) and self.safe(a, b, since, until)

    def met(self, node, time, status):
        """Each status that one more goal, begun here and now, leads to."""
        done = {goal.name for goal, (state, _) in zip(self.task.goals, status, strict=True) if state == DONE}
        for number, goal in enumerate(self.task.goals):
            late = any(w.goal == goal.name and w.latest_s and time > w.latest_s for w in self.task.time_windows)
            ready = all(order.before in done for order in self.task.sequence if order.after == goal.name)
            for place in goal.targets if status[number][0] == TODO and ready and not late else ():
                if self.inside(place, node, node):
                    new = (round(time * 10) + 4, place) if goal.action == "hold" else (DONE, None)
                    yield (*status[:number], new, *status[number + 1 :])

    def least_time(self):
        order, seen = count(), set()
        queue = [(0.0, 0, self.start.position, ((TODO, None),) * len(self.task.goals))]
        if not self.allowed(self.start.position, self.start.position, 0, 0, queue[0][3]):
            return math.inf
        while queue:
            time, _, node, status = heapq.heappop(queue)
            status = tuple((DONE, None) if 0 < state <= time * 10 + 1e-6 else (state, place) for state, place in status)
            tick = math.floor(time * 10 + 1e-6)
            if time > self.start.endurance_s + 1e-9 or (node, tick, status) in seen:
                continue
            seen.add((node, tick, status))
            if all(state == DONE for state, _ in status):
                return time
            steps = [(node, (tick + 1) / 10)] + [
                (other, time + max(math.dist(node, other) / self.speed, abs(node[2] - other[2]) / CLIMB_MPS))
                for other in self.neighbours[node]
            ]
            for other, later in steps:
                if (other, math.floor(later * 10 + 1e-6), status) not in seen and self.allowed(
                    node, other, time, later, status
                ):
                    heapq.heappush(queue, (later, next(order), other, status))
            for after in self.met(node, time, status) if abs(time * 10 - tick) < 1e-6 else ():
                heapq.heappush(queue, (time, next(order), node, after))
        return math.inf


@pytest.mark.parametrize("seed", [*range(36), 99, 172])
def test_the_planner_agrees_with_exhaustive_search(seed):
    world_map, task, start = random_case(seed)
    world = World(world_map)
    result = plan(compile_mission(task, world, start).stl, world, start)
    assert result.status in (PlanStatus.FOUND, PlanStatus.INFEASIBLE), result.reason
    cost_s = math.inf if result.cost_s is None else result.cost_s
    least_s = Exhaustive(world_map, task, start).least_time()
    if result.trajectory is not None and (result.trajectory[:, 1:3] % CELL_M != 5).any():
        assert cost_s <= least_s + 1e-6  # a place whose only node is blocked has gained a point
    elif "cart" in world.index and cost_s > least_s + 1e-6:
        # The planner may give a moving obstacle the room that it drifts in a tick, and no more.
        assert cost_s <= Exhaustive(world_map, task, start, room_m=DRIFT_MPS * 0.1).least_time() + 1e-6
    else:
        assert cost_s == pytest.approx(least_s)
