"""stepsight understands step-by-step guides with photos. What `__all__` names is public, and nothing else."""

import lazy_loader

# The stub beside this file lists the names. Each is imported on first use, so that `--help` answers at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
