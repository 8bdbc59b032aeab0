"""The default proposer: a small open model with an adapter of our own."""
