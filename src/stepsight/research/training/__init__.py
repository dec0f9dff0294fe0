"""The one trainer, for every trainable model."""
