"""The audit of a dataset: its files, labels, hold-outs and leaks. docs/dataset.md lists the checks."""

from uav_eval.workflows.audit.report import AuditReport
from uav_eval.workflows.audit.runner import audit

__all__ = ["AuditReport", "audit"]
