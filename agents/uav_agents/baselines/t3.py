"""T3: the model writes STL, then waypoints that are checked against it untimed, then timestamps that are checked timed.

If its tries run out, the shared planner flies its formula, as it does for every method that writes one.
"""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Annotated

from pydantic import BaseModel, Field, FiniteFloat

from uav_agents.agent import Settings
from uav_agents.baselines.autopilot import RouteStop, fly_through, with_vertical_legs
from uav_agents.baselines.dialogue import DECISIONS, INTENTS, ChatAgent, Dialogue, pose_example, reason_of
from uav_agents.baselines.formulas import conclude_by_planner, read_formula, syntax_failure, untimed
from uav_agents.baselines.replies import Decided, Intent, LenientReply
from uav_agents.baselines.shown_routes import fewest_stops
from uav_agents.chat import ReplyError
from uav_agents.chat.model import Answer
from uav_agents.examples import Example
from uav_agents.prompt import Prompt
from uav_nl2stl.logic import Formula
from uav_nl2stl.verifier import verify
from uav_nl2stl.world import TrajectoryError
from uav_schemas import AgentInput, Decision, Diagnostic, Kind, Prediction, Specification
from uav_schemas.submission import Waypoints
from uav_schemas.world import Coordinate

_REST_S = 0.1
"""Untimed, the route rests at each waypoint, so that no visit falls between two samples."""

Checked = tuple[Waypoints | None, Diagnostic | None]


class StlReply(Decided):
    stl: str = ""


class WaypointReply(Decided):
    decision: Intent = "FLY"
    waypoints: list[Annotated[list[Coordinate], Field(min_length=3, max_length=3)]] = Field(default_factory=list)


class Timing(LenientReply):
    times: list[FiniteFloat]


class T3(ChatAgent):
    prompt = Prompt.beside(__file__)

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        self.most_replies = 3 * max(self.budget.llm_repairs, 1)

    def demonstrate(self, example: Example) -> Iterator[tuple[str, BaseModel]]:
        if example.gold.gold_stl is None:
            yield pose_example(example), StlReply(decision="ASK", reason=reason_of(example))
            return
        yield pose_example(example), StlReply(decision="FLY", stl=example.gold.gold_stl)
        flight = fly_through(fewest_stops(example), example.input, braking=False)[1:]
        waypoints = [position for _, *position in flight]
        yield (
            self.prompt.part("route"),
            WaypointReply(decision=INTENTS[example.label], reason=reason_of(example), waypoints=waypoints),
        )
        if flight:
            yield (
                self.prompt.part("timing", count=len(flight), changed=None),
                Timing(times=[point[0] for point in flight]),
            )

    def converse(self, dialogue: Dialogue) -> Prediction:
        task = dialogue.task

        def check_reading(reading: StlReply) -> Checked:
            dialogue.specification = Specification(stl=reading.stl or None)
            if reading.decision == "FLY":
                read_formula(reading.stl, task)
            return None, None

        reading = self._stage(dialogue, self.pose(task), StlReply, check_reading)
        if reading is None:
            return dialogue.conclude(Decision.ERROR, "no usable formula")
        if reading.decision != "FLY":
            return dialogue.conclude(DECISIONS[reading.decision], reading.reason)
        formula = read_formula(reading.stl, task)

        route = self._stage(
            dialogue, self.prompt.part("route"), WaypointReply, lambda r: _check_route(r, formula, task)
        )
        if route is None:
            return conclude_by_planner(dialogue, formula, self.budget, source="planner")
        if route.decision != "FLY":
            return dialogue.conclude(DECISIONS[route.decision], route.reason)

        stops = with_vertical_legs((RouteStop(x, y, z) for x, y, z in route.waypoints), task)
        changed = [[round(metres, 1) for metres in stop[:3]] for stop in stops] * (len(stops) != len(route.waypoints))

        def check_timing(timing: Timing) -> Checked:
            flight = _timed(stops, timing, task)
            return flight, verify(flight, task.map, formula, start=task.initial_state)

        timing = self._stage(
            dialogue, self.prompt.part("timing", count=len(stops), changed=changed), Timing, check_timing
        )
        if timing is None:
            return conclude_by_planner(dialogue, formula, self.budget, source="planner")
        return dialogue.conclude(Decision.SAT, trajectory=_smoothed(_timed(stops, timing, task), formula, task))

    def _stage(
        self, dialogue: Dialogue, question: str, kind: type[Answer], check: Callable[[Answer], Checked]
    ) -> Answer | None:
        """The first answer that passes its check. A stage that passes does not end the round; one that fails does."""
        for _ in range(max(self.budget.llm_repairs, 1)):
            try:
                answer = dialogue.ask(question, kind)
                flight, diagnostic = check(answer)
            except (ReplyError, TrajectoryError) as error:
                flight, diagnostic = None, syntax_failure(error)
            if diagnostic is None or diagnostic.passed:
                return answer
            dialogue.end_round(trajectory=flight, diagnostic=diagnostic)
            question = self.prompt.part("retry", diagnostic=diagnostic)
        return None


def _check_route(route: WaypointReply, formula: Formula, task: AgentInput) -> Checked:
    """Geometry and order alone: what moves, opens or closes is left to the timing."""
    if route.decision != "FLY":
        return None, None
    flight = fly_through((RouteStop(x, y, z, _REST_S) for x, y, z in route.waypoints), task, braking=False)
    lasting = tuple(entity for entity in task.map.entities if entity.permanent and not entity.track)
    passing = tuple(e.model_copy(update={"kind": Kind.ZONE}) for e in task.map.entities if not e.permanent or e.track)
    return flight, verify(flight, task.map.model_copy(update={"entities": lasting + passing}), untimed(formula))


def _timed(stops: list[RouteStop], timing: Timing, task: AgentInput) -> Waypoints:
    """The start may be among the times, the waypoints, both or neither."""
    times = timing.times[1:] if len(timing.times) == len(stops) + 1 and timing.times[0] == 0 else timing.times
    if len(times) != len(stops):
        raise ReplyError(f"{len(times)} times for {len(stops)} waypoints")
    start = (0.0, *task.initial_state.position)
    points = [(t, stop.x, stop.y, stop.z) for t, stop in zip(times, stops, strict=True)]
    return points if points[:1] == [start] else [start, *points]


def _smoothed(flight: Waypoints, formula: Formula, task: AgentInput) -> Waypoints:
    """The same route with braking, at the model's speeds or else at the highest, if its formula still passes."""
    paced = [
        RouteStop(x, y, z, speed_mps=length_m / (t - before[0]))
        if (length_m := math.dist(before[1:], (x, y, z)))
        else RouteStop(x, y, z, wait_s=t - before[0])
        for before, (t, x, y, z) in pairwise(flight)
    ]
    for stops in (paced, [stop._replace(speed_mps=math.inf) for stop in paced]):
        braking = fly_through(stops, task, braking=True)
        if verify(braking, task.map, formula, start=task.initial_state).passed:
            return braking
    return flight


build = T3
