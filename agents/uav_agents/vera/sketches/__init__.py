"""Sketches: readings of the first language over a masked instruction, for proposers that write them."""
