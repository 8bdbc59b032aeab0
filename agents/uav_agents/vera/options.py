"""The settings of the one VERA loop, and the ablations as named changes to them."""

from dataclasses import dataclass, replace

CONFIDENCE = 0.8
"""Calibrated on dev: `python -m benchmarks.confidence`."""


@dataclass(frozen=True)
class Options:
    confidence: float = CONFIDENCE
    """The share of the readings' probability that a flight, or a refusal, must be right for."""
    typed_ir: bool = True
    most_model_repairs: int | None = None
    """Below the budget's K."""
    enumeration: bool = True
    planner_repair: bool = True
    counterexamples: bool = True
    stl_feedback: bool = True
    unsat_detection: bool = True
    final_check: bool = True
    first_language: bool = False
    """Read as data 1.0.0 means: to land is to finish at a place, and to survey or circle it is to stay there.

    The embedded tagger is then joined by an adapter that was trained on that language alone.
    """


_FULL = Options()
VARIANTS = {
    "vera": _FULL,
    "vera-no-repair": replace(_FULL, most_model_repairs=0, enumeration=False, planner_repair=False),
    "vera-llm-repair": replace(_FULL, enumeration=False),
    "vera-no-typed-ir": replace(_FULL, typed_ir=False, enumeration=False),
    "vera-no-counterexample": replace(_FULL, counterexamples=False, planner_repair=False),
    "vera-no-stl-feedback": replace(_FULL, stl_feedback=False),
    "vera-one-shot": replace(_FULL, most_model_repairs=1),
    "vera-no-unsat": replace(_FULL, unsat_detection=False),
    "vera-no-final-check": replace(_FULL, final_check=False),
}
