"""Data 2: whole instructions, written from their meaning, are set on seeded maps. docs/dataset.md gives the steps."""
