"""From a playtime, ratings or purchase file to a measured, explained, running recommender."""

import lazy_loader

# The public names are listed in __init__.pyi, and imported on first use: `--help` should not wait for numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
