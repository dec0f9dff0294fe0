"""The open guides that the shipped weights learn from."""
