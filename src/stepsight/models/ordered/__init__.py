"""The default model: frozen encoders, small learned heads, and an alignment. Using it needs no PyTorch."""
