"""A draft: a mission that can be flown, with its quickest flight on the lattice."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from uav_generator.brief import Brief, meaning
from uav_generator.scene import CityIndex, MisfitError
from uav_nl2stl.arrays import Booleans, Floats
from uav_nl2stl.logic.formula import Formula
from uav_nl2stl.logic.monitor import robustness_signal
from uav_nl2stl.logic.trace import PERIOD_S
from uav_nl2stl.mission import compile_mission
from uav_nl2stl.mission.compiler import presence
from uav_nl2stl.planning import plan
from uav_nl2stl.verifier import Flight, FlightTrace, verify
from uav_schemas.diagnostic import Status
from uav_schemas.task_ir import Action
from uav_schemas.world import InitialState

# A hard search ends by its count of steps and never by the clock: the data must not depend on the machine's speed.
PATIENCE_S = math.inf
MOST_EXPANSIONS = 300_000


@dataclass(frozen=True, eq=False)
class TaskDraft:
    brief: Brief
    scene: CityIndex
    start: InitialState
    flight: Floats

    @classmethod
    def planned(cls, brief: Brief, scene: CityIndex, start: InitialState) -> Self:
        formula = formula_of(brief, scene, start)
        result = plan(formula, scene.world, start, timeout_s=PATIENCE_S, max_expansions=MOST_EXPANSIONS)
        if result.trajectory is None:
            raise MisfitError
        return cls(brief, scene, start, result.trajectory)

    @property
    def cost_s(self) -> float:
        return float(self.flight[-1, 0])

    def obeys(self, brief: Brief) -> bool:
        formula = formula_of(brief, self.scene, self.start)
        return verify(self.flight, self.scene.world, formula).status is Status.PASSED

    def saying(self, brief: Brief) -> Self:
        """The same flight under a brief that it is known to obey."""
        return replace(self, brief=brief)

    def goals(self, until_step: int | None = None) -> list[str]:
        steps = self.brief.steps if until_step is None else self.brief.steps[: until_step + 1]
        return [place for step in steps for place in self.scene.required(step.places, step.fallback)]

    def arrivals_s(self) -> list[float]:
        """About when the flight begins the last visit of each step."""
        world = self.scene.world
        trace = FlightTrace(Flight(self.flight, world), np.append(np.arange(0, self.cost_s, PERIOD_S), self.cost_s))
        arrivals, now = [], 0
        for step in self.brief.steps:
            default_s = self.scene.map.rules.dwell_s if step.action is Action.HOLD else 0
            stay = round((step.dwell.si if step.dwell else default_s) / PERIOD_S)
            required = self.scene.required(step.places, step.fallback)
            places = [robustness_signal(presence(place, world), trace) >= 0 for place in required]
            for _ in range(step.laps):
                if step.verb == "via" or "ordered" in step.verb:
                    for inside in places:
                        now = _first_stay(inside, now, 0)
                else:
                    begins = [_first_stay(inside, now, stay) for inside in places]
                    now = min(begins) if step.verb.endswith("either") else max(begins)
            arrivals.append(self.cost_s if step.action is Action.LAND else now * PERIOD_S)
            now += stay
        return arrivals


def formula_of(brief: Brief, scene: CityIndex, start: InitialState) -> Formula:
    return compile_mission(meaning(brief), scene.world, start).stl


def _first_stay(inside: Booleans, since: int, samples: int) -> int:
    """The first sample from `since` on that begins a stay so long, or the last of all."""
    counts = np.append(0, inside.cumsum())
    length = max(samples - 1, 1)
    begins = np.flatnonzero(counts[length:] - counts[:-length] == length)
    return int(next(iter(begins[begins >= since]), len(inside) - 1))
