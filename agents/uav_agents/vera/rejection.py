"""Why a proposal is no reading."""

from dataclasses import dataclass

from uav_schemas import Diagnostic, Stage, Status, TaskIR
from uav_schemas.task_ir import Span


@dataclass(frozen=True)
class Rejection:
    text: str
    stage: Stage
    reason: str
    spans: tuple[Span, ...] = ()
    """The words that the reason is about."""
    omitted: bool = False
    task_ir: TaskIR | None = None

    @property
    def diagnostic(self) -> Diagnostic:
        return Diagnostic(status=Status.FAILED, stage=self.stage, repair_hint=self.reason)
