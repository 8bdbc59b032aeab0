"""Tables: what they hold (model), how they are written (formats, latex), and the ones that the paper needs."""
