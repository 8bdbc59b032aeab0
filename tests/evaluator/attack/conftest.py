"""The SAT tasks of dev, with geometry of their own: what a damaged flight does is established without the verifier."""

import math

import numpy as np
import pytest
import shapely

from uav_eval.answer import GoldTask
from uav_eval.evaluation import MONITORS
from uav_eval.scoring import SuppliedFields, score_task
from uav_nl2stl.dataset import load_dataset, load_maps
from uav_nl2stl.mission import compile_mission
from uav_nl2stl.planning import plan
from uav_nl2stl.world import World
from uav_schemas import Kind, Label, Prediction

STEP_S = 0.04
NEAR_M = 0.5  # more than is flown in half a step


class Mission:
    def __init__(self, task, world):
        self.task, self.world, self.rules = task, world, world.rules
        self.case = GoldTask(task, world, MONITORS["native"])
        self.task_ir = self.case.gold.task_ir
        self.goals = {goal.name: goal for goal in self.task_ir.goals}
        self.reference = np.array(task.reference_trajectory)
        self.samples = self.sampled(self.reference)

    def score(self, flight):
        answer = Prediction(instruction_id=self.task.instruction_id, decision="SAT", trajectory=flight)
        return score_task(self.case, answer, SuppliedFields(frozenset(), rounds=False, spot=False))[0]

    def replan(self, margin_m=0.0, endurance=False, **changes):
        """The planner's flight for a changed TaskIR, or None."""
        start = self.task.initial_state.model_copy(update={} if endurance else {"endurance_s": None})
        formula = compile_mission(self.task_ir.model_copy(update=changes), self.world, start).stl
        return plan(formula, self.world, start, margin_m=margin_m).trajectory

    @staticmethod
    def at(flight, times):
        return np.column_stack([np.interp(times, flight[:, 0], column) for column in flight.T])

    def sampled(self, flight):
        return self.at(flight, np.union1d(np.arange(0, flight[-1, 0], STEP_S), flight[:, 0]))

    def places(self, goal):
        options = [goal.targets, *(each.targets for each in self.task_ir.fallbacks if each.goal == goal.name)]
        return next((places for places in options if not all(map(self.world.is_blocked, places))), options[-1])

    def relative(self, place, points):
        """x and y in the frame of a place that may move."""
        track = self.world.entity(place).track
        return (points[:, 1:3] - (self.at(np.array(track), points[:, 0])[:, 1:] if track else 0)).T

    def inside(self, place, points, by_m=0.0, upward=False):
        """Whether each point is within `by_m` of the prism."""
        footprint, (low, high) = self.world.polygon(place), self.world.entity(place).z
        (x, y), (west, south, east, north) = self.relative(place, points), footprint.bounds
        rise = np.maximum(np.maximum(low - points[:, 3], 0 if upward else points[:, 3] - high), 0)
        near = (x >= west - by_m) & (x <= east + by_m) & (y >= south - by_m) & (y <= north + by_m) & (rise <= by_m)
        if near.any():
            near[near] = np.hypot(shapely.distance(footprint, shapely.points(x[near], y[near])), rise[near]) <= by_m
        return near

    def present(self, places, points, slack_m=0.0):
        reach_m = {place: self.rules.approach_m * self.world.entity(place).solid + slack_m for place in places}
        return np.any([self.inside(place, points, by_m) for place, by_m in reach_m.items()], axis=0)

    def nearest(self, place, points, upward=False):
        """One of the points, the point of a resting prism that is closest to it, and the distance between them."""
        footprint, (low, high) = self.world.polygon(place), self.world.entity(place).z
        lines = shapely.shortest_line(shapely.points(points[:, 1:3]), footprint)
        heights = np.clip(points[:, 3], low, math.inf if upward else high)
        targets = np.column_stack([shapely.get_coordinates(lines)[1::2], heights])
        distances = np.linalg.norm(targets - points[:, 1:], axis=1)
        best = distances.argmin()
        return points[best], targets[best], distances[best]

    def may_trespass(self, flight):
        """Whether a flight comes near a solid, an active no-fly zone or an avoided place, or near leaving its area."""
        points = self.sampled(flight)
        for entity in self.world.map.entities:
            if entity.solid or entity.kind is Kind.NO_FLY_ZONE:
                since, until = entity.active or (0, None)
                active = (points[:, 0] >= since - STEP_S) & (points[:, 0] <= (until or math.inf) + STEP_S)
                if (active & self.inside(entity.id, points, NEAR_M)).any():
                    return True
        for avoid in self.task_ir.avoid:
            # An avoid that lifts was kept by the reference, and only a place that moves can undo that by timing.
            matters = avoid.until is None or self.world.entity(avoid.target).track
            if matters and self.inside(avoid.target, points, NEAR_M, upward=True).any():
                return True
        areas = [bound.target for bound in self.task_ir.metric_bounds if bound.signal == "within"]
        return not all(self.present([area], points).all() for area in areas)


@pytest.fixture(scope="session")
def missions():
    worlds = {map_id: World(world_map) for map_id, world_map in load_maps("dev").items()}
    tasks = [task for task in load_dataset("dev") if task.satisfiability_label is Label.SAT]
    return [Mission(task, worlds[task.map_id]) for task in tasks]
