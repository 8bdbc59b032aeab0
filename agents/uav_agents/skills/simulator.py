"""Task completion: the translated controller drives a kinematic body, through seeded sensor events."""

import math
import random
from collections.abc import Iterator
from functools import partial
from itertools import islice
from types import SimpleNamespace
from typing import NamedTuple

from uav_agents.skills.plan import Plan
from uav_agents.skills.platform import sensor_values
from uav_agents.skills.smv.syntax import Domain, Value
from uav_agents.skills.translation import Control, load_control
from uav_schemas.errors import InputError
from uav_schemas.skills import PlatformSpec, RoutePose, SkillTask

HORIZON_STEPS = 80
SETTLED_STEPS = 10
TOLERANCE_M = 0.5
VERTICAL_TOLERANCE_M = 1.0
"""What one step of lag can add."""
TOLERANCE_DEG = 10.0


class Pose(NamedTuple):
    x_m: float = 0.0
    y_m: float = 0.0
    z_m: float = 0.0
    heading_deg: float = 0.0


class Unicycle:
    """Each command runs for one second."""

    def __init__(self) -> None:
        self.pose, self._driven_m = Pose(), 0.0

    def set_velocity(self, speed_mps: float, turn_deg_per_s: float) -> None:
        x_m, y_m, _, heading_deg = self.pose
        heading = math.radians(heading_deg + turn_deg_per_s / 2)
        self.pose = Pose(
            x_m + speed_mps * math.cos(heading), y_m + speed_mps * math.sin(heading), 0.0, heading_deg + turn_deg_per_s
        )
        self._driven_m += abs(speed_mps)

    def odometer(self) -> float:
        return self._driven_m

    def ahead(self) -> float:
        return self.pose.x_m

    def rightwards(self) -> float:
        return self.pose.y_m

    def facing(self) -> str:
        return ("ahead", "right", "behind", "left")[round(self.pose.heading_deg / 90) % 4]


class Multirotor:
    """Each command runs for one second; its vertical part runs one second late."""

    def __init__(self) -> None:
        self.pose, self._down_mps = Pose(), 0.0

    def set_velocity_ned(self, north_mps: float, east_mps: float, down_mps: float) -> None:
        x_m, y_m, z_m, _ = self.pose
        self.pose, self._down_mps = Pose(x_m + north_mps, y_m + east_mps, max(z_m - self._down_mps, 0.0)), down_mps

    def altitude(self) -> float:
        return self.pose.z_m

    def north(self) -> float:
        return self.pose.x_m

    def east(self) -> float:
        return self.pose.y_m


_BODIES: dict[str | None, type[Unicycle | Multirotor]] = {"unicycle": Unicycle, "multirotor": Multirotor}


class Moment(NamedTuple):
    """What was sensed, the command that answered it, and the pose a second later."""

    sensed: dict[str, Value]
    action: str
    pose: Pose


def simulate(control: Control, spec: PlatformSpec, seed: int) -> Iterator[Moment]:
    """An endless run. The events depend on the seed alone, so that every plan meets the same ones."""
    if spec.kinematics is None:
        raise InputError(f"{spec.name} cannot be simulated: it names no kinematics")
    body, chance = _BODIES[spec.kinematics](), random.Random(seed)
    values = {name: sensor_values(sensor) for name, sensor in spec.sensors.items()}
    sensed = {name: calm for name, (_, calm) in values.items()}
    names = {(sensor.function, sensor.arguments): name for name, sensor in spec.sensors.items()}

    def sense(function: str, *arguments: float | str) -> Value:
        return sensed[names[function, arguments]]

    api = {
        call.function: getattr(body, call.function, None) for call in (*spec.actions.values(), *spec.readings.values())
    }
    if missing := [function for function, method in api.items() if not callable(method)]:
        raise InputError(f"{spec.name} cannot be simulated: a {spec.kinematics} has no function {missing[0]}")
    actions = control(SimpleNamespace(**api | {function: partial(sense, function) for function, _ in names}))
    while True:
        for name, sensor in spec.sensors.items():
            domain, calm = values[name]
            if chance.random() < (sensor.onset_rate if sensed[name] == calm else sensor.clear_rate):
                sensed[name] = _other_value(domain, calm, chance) if sensed[name] == calm else calm
        try:
            action = next(actions)
        except TypeError as error:
            raise InputError(f"{spec.name} cannot be simulated: {error}") from None
        yield Moment(dict(sensed), action, body.pose)


def _other_value(domain: Domain, calm: Value, chance: random.Random) -> Value:
    """Where there is one other, as for a Boolean, no number is drawn."""
    value = domain[chance.randrange(len(domain) - 1) if len(domain) > 2 else 0]
    return domain[-1] if value == calm else value


def completion(plan: Plan, task: SkillTask, episodes: int = 10) -> float:
    """The share of seeded runs that pass the task's waypoints in order and, if it says so, settle at the last."""
    control = load_control(plan)
    runs = (islice(simulate(control, plan.platform.spec, seed), HORIZON_STEPS) for seed in range(episodes))
    return sum(_completes([moment.pose for moment in run], task) for run in runs) / episodes


def _completes(poses: list[Pose], task: SkillTask) -> bool:
    remaining = iter(poses)
    in_order = all(any(_is_at(pose, waypoint) for pose in remaining) for waypoint in task.route)
    return in_order and (not task.stays or all(_is_at(pose, task.route[-1]) for pose in poses[-SETTLED_STEPS:]))


def _is_at(pose: Pose, waypoint: RoutePose) -> bool:
    return (
        (waypoint.x_m is None or abs(pose.x_m - waypoint.x_m) <= TOLERANCE_M)
        and (waypoint.y_m is None or abs(pose.y_m - waypoint.y_m) <= TOLERANCE_M)
        and (waypoint.z_m is None or abs(pose.z_m - waypoint.z_m) <= VERTICAL_TOLERANCE_M)
        and (
            waypoint.heading_deg is None
            or abs(math.remainder(pose.heading_deg - waypoint.heading_deg, 360)) <= TOLERANCE_DEG
        )
    )
