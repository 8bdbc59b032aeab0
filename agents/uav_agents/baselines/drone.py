"""A drone that takes one command at a time, for the methods that act step by step.

It is simulated: after each command the shared planner flies all the commands so far, under the standing rules. So its
flight is as smooth as any other method's. It knows nothing of the mission.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

from uav_agents.baselines.commands import DroneCommand, mission_of
from uav_nl2stl.mission.type_check import type_check
from uav_nl2stl.planning import FlightOptions, FlightOutcome, fly_mission
from uav_nl2stl.world import World
from uav_schemas import AgentInput, InitialState, InputError, TaskIR


class CommandFailed(Exception):
    """The drone cannot do that. The message is what it reports."""


@dataclass(frozen=True)
class Drone:
    task: AgentInput
    plan_timeout_s: float
    wide: bool
    flight: tuple[tuple[float, ...], ...]
    done: tuple[DroneCommand, ...] = ()

    @classmethod
    def at_start(cls, task: AgentInput, plan_timeout_s: float, *, wide: bool) -> "Drone":
        return cls(task, plan_timeout_s, wide, ((0.0, *task.initial_state.position),))

    def __str__(self) -> str:
        t, x, y, z = self.flight[-1]
        return f"At {x:.0f},{y:.0f},{z:.0f}, t={t:.0f} s."

    def after(self, command: DroneCommand) -> "Drone":
        """The drone once it has carried out the command, or CommandFailed."""
        world, done = World.of(self.task.map), (*self.done, command)
        try:
            mission = mission_of(done, world, wide=self.wide)
            if not any(goal.if_entering is None for goal in mission.goals):
                for problem in type_check(mission, world):
                    if problem.unknown_entity:
                        raise CommandFailed(str(problem))
                return replace(self, done=done)
            outcome = _flown(mission, world, self.task.initial_state, self.plan_timeout_s)
        except InputError as error:
            raise CommandFailed(str(error)) from None
        if outcome.trajectory is None:
            blocked = command.place in world.index and world.is_blocked(str(command.place))
            raise CommandFailed(f"{outcome.reason}.{' It is blocked.' if blocked else ''}")
        return replace(self, done=done, flight=tuple(map(tuple, outcome.trajectory.tolist())))


@lru_cache(maxsize=32)
def _flown(mission: TaskIR, world: World, start: InitialState, timeout_s: float) -> FlightOutcome:
    """A limit that is set for the legs to come changes nothing yet, and so costs no planning."""
    return fly_mission(mission, world, start, FlightOptions(timeout_s=timeout_s))
