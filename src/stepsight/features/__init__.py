"""Frozen pretrained encoders, their runtimes and the feature cache."""
