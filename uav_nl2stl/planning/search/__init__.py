"""The lattice planner: the quickest flight on a map's lattice that satisfies a formula."""
