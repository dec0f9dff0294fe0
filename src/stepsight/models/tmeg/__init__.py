"""TMEG (Zhang et al. 2022), in the paper's order: `graph`, `fusion`, `reasoning`, `losses`.

`original` joins them into the paper's model, and `model` adds to that.
"""
