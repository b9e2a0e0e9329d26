"""A causal sequence model. It trains with PyTorch, and scores with NumPy alone."""

from likemind.models.transformer.model import Transformer

__all__ = ["Transformer"]
