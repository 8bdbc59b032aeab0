"""What an audit found and measured. It names tasks by id and never quotes one, so a report on test can be shared."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from uav_schemas.base import Record

MOST_LISTED = 20


class AuditFinding(Record):
    check: str
    subject: str = Field(description="A task, a map, a split or a file")
    problem: str


class Coverage(Record):
    """How much one check looked at."""

    checked: int
    of: str
    not_checked: str | None = Field(None, description="Why the check did not run")


class Figure(Record):
    value: float
    n: int = Field(description="The number of tasks that it was measured on")


class AuditReport(Record):
    schema_version: Literal[1] = 1
    dataset_version: str
    dataset_hash: str
    splits: tuple[str, ...]
    status: Literal["clean", "incomplete", "findings"] = Field(description="Incomplete: some check did not run")
    checks: dict[str, Coverage]
    findings: tuple[AuditFinding, ...]
    figures: dict[str, dict[str, Figure]] = Field(description="By name, then by split")

    def lines(self) -> Iterator[str]:
        yield f"Data version {self.dataset_version}, hash {self.dataset_hash:.12}: {', '.join(self.splits)}"
        for name, coverage in self.checks.items():
            found = [finding for finding in self.findings if finding.check == name]
            if coverage.not_checked:
                yield f"{name:<13}NOT CHECKED: {coverage.not_checked}"
                continue
            yield f"{name:<13}{f'{len(found)} FOUND' if found else 'ok':<10}{coverage.checked:>6,} {coverage.of}"
            yield from (f"    {finding.subject}: {finding.problem}" for finding in found[:MOST_LISTED])
            if len(found) > MOST_LISTED:
                yield f"    and {len(found) - MOST_LISTED} more, which --json lists"
        for name, by_split in self.figures.items():
            yield f"{name}: " + ", ".join(f"{split} {f.value:.2f} (n = {f.n})" for split, f in by_split.items())
        left_out = ", ".join(name for name, coverage in self.checks.items() if coverage.not_checked)
        yield {
            "clean": "CLEAN",
            "incomplete": f"INCOMPLETE: no finding, but these did not run: {left_out}",
            "findings": f"FINDINGS: {len(self.findings)}",
        }[self.status]
