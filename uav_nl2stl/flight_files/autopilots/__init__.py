"""How autopilots fly a mission: the path and the times that follow from its items and from their own settings."""
