"""Latent Alignment (Faghihi et al. 2020), in the paper's order: `model`, `pooling`, `lxmert`."""
