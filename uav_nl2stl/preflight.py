"""What an operator checks before a flight, as a record that a terminal or a page can show."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from uav_nl2stl.mission import NormalForm, compile_mission
from uav_nl2stl.mission.readback import cited_sentences
from uav_nl2stl.verifier import verify
from uav_nl2stl.world import World, as_trajectory
from uav_nl2stl.world.trajectory import length_m, positions_at
from uav_schemas import Diagnostic, InitialState, TaskIR
from uav_schemas.base import Record

__all__ = ["Preflight", "preflight_of"]

_GROUND_SAMPLE_S = 0.1


class Preflight(Record):
    schema_version: Literal[1] = 1
    verified: bool = Field(description="The flight passes the mission and the map's standing rules")
    start: str
    enforced: tuple[str, ...]
    noted: tuple[str, ...] = Field(description="Words of the instruction that nothing checks")
    distance_m: float
    duration_s: float
    highest_m: float = Field(description="Above the ground beneath")
    closest_approach_m: float | None = Field(description="To a solid, bar the roof under a take-off or landing")
    battery_left_s: float | None = Field(description="Null when the endurance is not known")
    battery_left_share: float | None
    cautions: tuple[str, ...] = Field(description="From the planner, such as margins that were cut")
    map_assumptions: tuple[str, ...]

    def rows(self) -> Iterator[tuple[str, Sequence[str]]]:
        """Each heading with its lines, for people."""
        left_s, share = self.battery_left_s, self.battery_left_share
        closest = self.closest_approach_m
        yield "Start", [self.start]
        yield "Understood as, and enforced", self.enforced
        if self.noted:
            yield "Only noted", [f'"{words}"' for words in self.noted]
        yield "Distance", [f"{self.distance_m:,.0f} m"]
        yield "Time", [_clock(self.duration_s)]
        yield "Highest", [f"{self.highest_m:.0f} m above the ground"]
        yield (
            "Closest",
            ["the map has no solids" if closest is None else f"{closest:.1f} m from a building or obstacle"],
        )
        yield (
            "Battery left",
            ["not known: no endurance was given" if left_s is None else f"{_clock(left_s)} ({share:.0%})"],
        )
        if self.cautions:
            yield "Caution", self.cautions
        if self.map_assumptions:
            yield "Map", self.map_assumptions


def preflight_of(
    task_ir: TaskIR | None,
    trajectory: object,
    world: World,
    start: InitialState,
    *,
    cautions: Sequence[str] = (),
    diagnostic: Diagnostic | None = None,
) -> Preflight:
    """Every figure is measured on the trajectory, which is verified afresh unless its `diagnostic` is given."""
    flight, mission = as_trajectory(trajectory), task_ir and compile_mission(task_ir, world, start)
    form, mentions = mission.form if mission else NormalForm(), task_ir.entities if task_ir else ()
    diagnostic = diagnostic or verify(flight, world, mission.stl if mission else None, start=start)
    duration_s, endurance_s = float(flight[-1, 0]), start.endurance_s
    # The ground may dip between two points of the flight.
    points = positions_at(flight, np.union1d(flight[:, 0], np.arange(0, duration_s, _GROUND_SAMPLE_S)))
    set_aside = (mention.text for mention in mentions if mention.ignored and mention.text)
    return Preflight(
        verified=diagnostic.passed,
        start=_start_in_words(start, world),
        enforced=tuple(sentence for sentence, _ in cited_sentences(form, world)),
        noted=tuple(dict.fromkeys((*form.noted, *set_aside))),
        distance_m=length_m(flight),
        duration_s=duration_s,
        highest_m=float((points[:, 3] - world.ground_m(points[:, 1], points[:, 2])).max()),
        closest_approach_m=diagnostic.min_clearance_m,
        battery_left_s=None if endurance_s is None else endurance_s - duration_s,
        battery_left_share=None if endurance_s is None else 1 - duration_s / endurance_s,
        cautions=tuple(cautions),
        map_assumptions=world.map.assumptions,
    )


def _start_in_words(start: InitialState, world: World) -> str:
    x, y, z = start.position
    where, above_m = f"x = {x:.1f}, y = {y:.1f}, z = {z:.1f}", z - float(world.ground_m(x, y))
    if not world.on_surface(x, y, z):
        return f"In the air at {where}."
    roofs = [world.map.entities[index] for index in world.roofs_beneath(x, y, z + 0.1)] if above_m > 0.1 else []
    surface = f"the roof of {world.name_of(max(roofs, key=lambda roof: roof.z[1]).id)}" if roofs else "the ground"
    return f"Take off from {surface} at {where}."


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(abs(seconds)), 60)
    return "-" * (seconds < 0) + (f"{minutes} min {rest} s" if minutes else f"{rest} s")
