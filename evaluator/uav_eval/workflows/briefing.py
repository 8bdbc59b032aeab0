"""The pages of `plan --html` and `verify --html`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from uav_leaderboard import Briefing, write_mission_page
from uav_nl2stl.preflight import preflight_of
from uav_nl2stl.verifier import verify
from uav_nl2stl.world import World
from uav_schemas import Decision, Diagnostic, InitialState, TaskIR
from uav_schemas.files import PathLike

if TYPE_CHECKING:
    from uav_agents.vera import PlannedMission

_REFUSALS = {Decision.UNSAT: "Impossible", Decision.NEED_CLARIFICATION: "Please clarify"}


def write_plan_page(planned: "PlannedMission", world: World, path: PathLike, *, spoken: bool = True) -> None:
    """Unless it was `spoken`, the mission's instruction is only a name for it."""
    prediction, start = planned.prediction, planned.start
    flight = prediction.trajectory if prediction.decision is Decision.SAT else None
    briefing = Briefing(
        world=world,
        start=start,
        title=planned.instruction,
        instruction=planned.instruction if spoken else "",
        task_ir=planned.task_ir,
        trajectory=flight,
        diagnostic=None if flight is None else verify(flight, world, prediction.stl, start=start),
        refusal=(_REFUSALS.get(prediction.decision, "No flight was found"), prediction.message or ""),
        preflight=planned.preflight(world),
    )
    write_mission_page(briefing, path)


def write_verdict_page(
    trajectory: object,
    diagnostic: Diagnostic,
    world: World,
    start: InitialState,
    path: PathLike,
    *,
    name: str,
    instruction: str | None = None,
    task_ir: TaskIR | None = None,
    notes: Sequence[str] = (),
) -> None:
    """`name` is that of the flight's file."""
    briefing = Briefing(
        world=world,
        start=start,
        title=f"{name}: {instruction}" if instruction else name,
        instruction=instruction or "",
        task_ir=task_ir,
        trajectory=trajectory,
        diagnostic=diagnostic,
        preflight=preflight_of(task_ir, trajectory, world, start, diagnostic=diagnostic),
        notes=tuple(notes),
    )
    write_mission_page(briefing, path)
