"""From a verified flight to a file that an autopilot flies as verified."""
