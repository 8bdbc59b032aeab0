"""The baselines. Each is one module beside its prompt; the other modules here are what they share."""
