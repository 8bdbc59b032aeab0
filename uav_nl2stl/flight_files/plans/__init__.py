"""Flight plans: what ground stations save, and the flights that autopilots make of them."""
