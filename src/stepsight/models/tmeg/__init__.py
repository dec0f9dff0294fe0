"""TMEG (Zhang et al. 2022), in the paper's order: `graph`, `fusion`, `reasoning`, `losses`. `model` joins them."""
