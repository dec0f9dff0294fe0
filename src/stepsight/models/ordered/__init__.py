"""The default model: frozen encoders, cues, small learned heads, and an alignment. Using it needs no PyTorch."""
