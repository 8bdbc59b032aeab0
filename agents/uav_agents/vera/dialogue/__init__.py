"""Asking an operator one question at a time, and putting each answer into the gap that it is for."""
