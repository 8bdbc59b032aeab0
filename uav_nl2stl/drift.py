"""Another import path for `uav_nl2stl.verifier.drift`."""

from uav_nl2stl.verifier.drift import DriftRisk, ErrorModel, drift_risk

__all__ = ["DriftRisk", "ErrorModel", "drift_risk"]
