"""Flights in files: trajectories, tables, ground stations' missions and autopilots' logs."""

from uav_nl2stl.flight_files.export import ExportError, ExportReport, check_export_target, export_flight
from uav_nl2stl.flight_files.reader import read_flight
from uav_nl2stl.flight_files.record import FlightRecord

__all__ = ["ExportError", "ExportReport", "FlightRecord", "check_export_target", "export_flight", "read_flight"]
