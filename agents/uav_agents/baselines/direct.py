"""Direct planning: the model writes the waypoints, and nothing checks them against the mission."""

import math
from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from uav_agents.baselines.autopilot import RouteStop, fly_through
from uav_agents.baselines.dialogue import DECISIONS, INTENTS, ChatAgent, Dialogue, pose_example, reason_of
from uav_agents.baselines.replies import Decided
from uav_agents.baselines.shown_routes import fewest_stops, passes
from uav_agents.examples import Example
from uav_agents.prompt import Prompt
from uav_nl2stl.verifier import verify
from uav_nl2stl.world import TrajectoryError
from uav_schemas import AgentInput, Prediction
from uav_schemas.submission import Waypoints
from uav_schemas.world import Coordinate


class Route(Decided):
    speed_mps: float | None = Field(None, ge=0)
    hurry: bool = False
    waypoints: list[Annotated[list[Coordinate], Field(min_length=3, max_length=5)]] = Field(default_factory=list)

    def stops(self) -> list[RouteStop]:
        """A speed of 0 is none."""
        padded = ([*point, 0.0, 0.0][:5] for point in self.waypoints)
        usual_mps = self.speed_mps or math.inf
        return [RouteStop(x, y, z, wait_s, mps if mps > 0 else usual_mps) for x, y, z, wait_s, mps in padded]


class Direct(ChatAgent):
    prompt = Prompt.beside(__file__)
    most_replies = 1

    def demonstrate(self, example: Example) -> Iterator[tuple[str, Route]]:
        stops = fewest_stops(example)
        route = Route(
            decision=INTENTS[example.label],
            reason=reason_of(example),
            hurry=bool(stops) and not passes(stops, example, braking=True),
            waypoints=[list(stop[: 4 if stop.speed_mps == math.inf else 5]) for stop in stops],
        )
        yield pose_example(example), route

    def converse(self, dialogue: Dialogue) -> Prediction:
        route = dialogue.ask(self.pose(dialogue.task), Route)
        flight = _flight(route, dialogue.task) if route.decision == "FLY" else None
        return dialogue.conclude(DECISIONS[route.decision], route.reason, flight)


def _flight(route: Route, task: AgentInput) -> Waypoints:
    """Braking takes time, so it is given up where it would break a standing rule, such as the battery's."""
    if not route.hurry:
        flight = fly_through(route.stops(), task, braking=True)
        try:
            if verify(flight, task.map, start=task.initial_state, land_anywhere=True).passed:
                return flight
        except TrajectoryError:
            return flight
    return fly_through(route.stops(), task, braking=False)


build = Direct
