"""Ordered alignment and assignment, in pure NumPy."""
