"""How the embedded model's adapter is made."""
