"""The UAV-NL2STL benchmark."""
