"""Figures for the paper, as PDF and PNG."""
