"""The verifier: a flight, a map and formulas in; a structured diagnostic out."""

from uav_nl2stl.verifier.clauses import check_formula
from uav_nl2stl.verifier.flight import Flight
from uav_nl2stl.verifier.observed.observation import Observation
from uav_nl2stl.verifier.observed.verdict import verify_log
from uav_nl2stl.verifier.standing import StandingRule, standing_rules
from uav_nl2stl.verifier.trace import FlightTrace
from uav_nl2stl.verifier.verify import Monitor, verify

__all__ = [
    "Flight",
    "FlightTrace",
    "Monitor",
    "Observation",
    "StandingRule",
    "check_formula",
    "standing_rules",
    "verify",
    "verify_log",
]
