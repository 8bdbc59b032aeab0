"""The default proposer: a small encoder that tags places and amounts, gives each a role, and links them."""
