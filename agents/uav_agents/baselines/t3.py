"""T3: the model writes STL, then waypoints that are checked against it untimed, then timestamps that are checked timed.

If its tries run out, the shared planner flies its formula, as it does for every method that writes one.
"""

from collections.abc import Callable, Iterator
from typing import Annotated

from pydantic import BaseModel, Field, FiniteFloat

from uav_agents.baselines.autopilot import cruise_speed_mps, fewest_stops, fly_through
from uav_agents.baselines.dialogue import DECISIONS, INTENTS, ChatAgent, Dialogue, Intent, pose_example, reason_of
from uav_agents.baselines.formulas import conclude_by_planner, read_formula, syntax_failure, untimed
from uav_agents.chat import ReplyError
from uav_agents.chat.model import Answer
from uav_agents.examples import Example
from uav_agents.prompt import Prompt
from uav_nl2stl.logic import Formula
from uav_nl2stl.verifier import verify
from uav_nl2stl.world import TrajectoryError
from uav_schemas import AgentInput, Decision, Diagnostic, Kind, Prediction, Specification
from uav_schemas.base import Record
from uav_schemas.submission import Waypoints
from uav_schemas.world import Coordinate

Checked = tuple[Waypoints | None, Diagnostic | None]


class StlReply(Record):
    decision: Intent
    reason: str = ""
    stl: str = ""


class WaypointReply(Record):
    decision: Intent
    reason: str = ""
    waypoints: list[Annotated[list[Coordinate], Field(min_length=3, max_length=3)]] = Field(default_factory=list)


class Timing(Record):
    times: list[FiniteFloat]


class T3(ChatAgent):
    prompt = Prompt.beside(__file__)

    def demonstrate(self, example: Example) -> Iterator[tuple[str, BaseModel]]:
        if example.gold.gold_stl is None:
            yield pose_example(example), StlReply(decision="ASK", reason=reason_of(example))
            return
        yield pose_example(example), StlReply(decision="FLY", stl=example.gold.gold_stl)
        flight = fly_through(fewest_stops(example), example.input, cruise_speed_mps(example))[1:]
        waypoints = [position for _, *position in flight]
        yield (
            self.prompt.part("route"),
            WaypointReply(decision=INTENTS[example.label], reason=reason_of(example), waypoints=waypoints),
        )
        if flight:
            yield self.prompt.part("timing", count=len(flight)), Timing(times=[point[0] for point in flight])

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

        def check_timing(timing: Timing) -> Checked:
            flight = _timed(route, timing, task)
            return flight, verify(flight, task.map, formula, start=task.initial_state)

        timing = self._stage(dialogue, self.prompt.part("timing", count=len(route.waypoints)), Timing, check_timing)
        if timing is None:
            return conclude_by_planner(dialogue, formula, self.budget, source="planner")
        return dialogue.conclude(Decision.SAT, trajectory=_timed(route, timing, task))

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
    flight = fly_through(([*point, 0.0] for point in route.waypoints), task)
    lasting = tuple(entity for entity in task.map.entities if entity.permanent and not entity.track)
    passing = tuple(e.model_copy(update={"kind": Kind.ZONE}) for e in task.map.entities if not e.permanent or e.track)
    return flight, verify(flight, task.map.model_copy(update={"entities": lasting + passing}), untimed(formula))


def _timed(route: WaypointReply, timing: Timing, task: AgentInput) -> Waypoints:
    if len(timing.times) != len(route.waypoints):
        raise ReplyError(f"{len(timing.times)} times for {len(route.waypoints)} waypoints")
    start = (0.0, *task.initial_state.position)
    points = [(t, x, y, z) for t, (x, y, z) in zip(timing.times, route.waypoints, strict=True)]
    return points if points[:1] == [start] else [start, *points]


build = T3
