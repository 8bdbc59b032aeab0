"""What a flight file holds, once it is in the map's frame."""

from dataclasses import dataclass

from uav_nl2stl.arrays import Floats
from uav_nl2stl.flight_files.plans.flown import FlownPlan
from uav_nl2stl.logic import Formula
from uav_nl2stl.verifier import Observation, verify, verify_log
from uav_nl2stl.verifier.observed.verdict import start_of_log
from uav_nl2stl.world import World
from uav_schemas.diagnostic import Diagnostic
from uav_schemas.world import InitialState


@dataclass(frozen=True)
class FlightRecord:
    trajectory: Floats
    """Rows of t, x, y, z."""
    notes: tuple[str, ...] = ()
    """What had to be assumed in reading it."""
    plan: FlownPlan | None = None
    """Of a flight plan, whose `trajectory` is only the first way that it may be flown."""
    observation: Observation | None = None
    """Of a log: its error and its gaps."""

    def start(self, world: World, endurance_s: float | None = None) -> InitialState:
        """The state to compile a mission for."""
        _, x, y, z = self.trajectory[0].tolist()
        if self.observation:
            x, y, z = start_of_log(self.trajectory, world, self.observation).position
        return InitialState(x=x, y=y, z=z, endurance_s=endurance_s)

    def verify(
        self, world: World, stl: Formula | str | None = None, *, endurance_s: float | None = None
    ) -> tuple[Diagnostic, Floats]:
        """The verdict that suits the kind of file, and the flight that it is about."""
        if self.plan:
            diagnostic, flight = self.plan.verify(world, stl, endurance_s=endurance_s)
            return diagnostic, flight.trajectory
        if self.observation:
            return verify_log(self.trajectory, world, stl, self.observation, endurance_s=endurance_s), self.trajectory
        return verify(self.trajectory, world, stl, start=self.start(world, endurance_s)), self.trajectory
