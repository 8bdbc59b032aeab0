"""Training a sequence-to-sequence adapter that writes sketches or formulas."""
