"""Methods, model back ends and the runner."""
