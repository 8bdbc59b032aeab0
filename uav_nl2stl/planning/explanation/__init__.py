"""Why a mission cannot be flown, and the least change that would mend it."""
