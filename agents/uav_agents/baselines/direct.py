"""Direct planning: the model writes the waypoints, and nothing checks them."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from uav_agents.baselines.autopilot import cruise_speed_mps, fewest_stops, fly_through
from uav_agents.baselines.dialogue import DECISIONS, INTENTS, ChatAgent, Dialogue, Intent, pose_example, reason_of
from uav_agents.examples import Example
from uav_agents.prompt import Prompt
from uav_schemas import Prediction
from uav_schemas.base import Record
from uav_schemas.world import Coordinate


class Route(Record):
    decision: Intent
    reason: str = ""
    speed_mps: float | None = Field(None, ge=0.01)
    waypoints: list[Annotated[list[Coordinate], Field(min_length=4, max_length=4)]] = Field(default_factory=list)


class Direct(ChatAgent):
    prompt = Prompt.beside(__file__)

    def demonstrate(self, example: Example) -> Iterator[tuple[str, Route]]:
        route = Route(
            decision=INTENTS[example.label],
            reason=reason_of(example),
            speed_mps=cruise_speed_mps(example),
            waypoints=fewest_stops(example),
        )
        yield pose_example(example), route

    def converse(self, dialogue: Dialogue) -> Prediction:
        route = dialogue.ask(self.pose(dialogue.task), Route)
        flight = fly_through(route.waypoints, dialogue.task, route.speed_mps) if route.decision == "FLY" else None
        return dialogue.conclude(DECISIONS[route.decision], route.reason, flight)


build = Direct
