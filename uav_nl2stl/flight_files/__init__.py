"""Flights in files: trajectories, tables, ground stations' missions and autopilots' logs."""

from uav_nl2stl.flight_files.autopilots.tuning import Autopilot
from uav_nl2stl.flight_files.exporting.export import ExportError, ExportReport, check_export_target, export_flight
from uav_nl2stl.flight_files.heights import Above
from uav_nl2stl.flight_files.logs.options import LogOptions
from uav_nl2stl.flight_files.plans.flown import FlownPlan
from uav_nl2stl.flight_files.plans.options import Finish, PlanOptions
from uav_nl2stl.flight_files.reader import read_flight
from uav_nl2stl.flight_files.record import FlightRecord

__all__ = [
    "Above",
    "Autopilot",
    "ExportError",
    "ExportReport",
    "Finish",
    "FlightRecord",
    "FlownPlan",
    "LogOptions",
    "PlanOptions",
    "check_export_target",
    "export_flight",
    "read_flight",
]
