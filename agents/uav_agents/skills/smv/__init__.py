"""The subset of NuSMV's language in which plans and plants are written."""
