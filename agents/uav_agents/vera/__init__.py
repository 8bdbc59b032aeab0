"""VERA-UAV: propose a typed reading, check it, fly it, and repair it from what the checks say."""
