"""Scores in; statistics, tables, figures and site out."""
