"""Judging a log: positions with an error, and times that nobody saw."""
