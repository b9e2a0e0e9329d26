"""Two stages: members generate candidates, and a small network ranks them."""

from likemind.models.blend.model import Blend

__all__ = ["Blend"]
