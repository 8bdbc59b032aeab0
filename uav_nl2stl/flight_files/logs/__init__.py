"""Autopilots' and aircraft's logs, and tables of positions."""
