"""The mission planner: it orders a mission's visits, and routes and times one leg after another."""
