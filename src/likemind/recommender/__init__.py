"""From models' arrays to answers in the caller's ids: filters, fall-backs, reasons and the model file."""

from likemind.recommender.audience import Audience
from likemind.recommender.controls import Controls
from likemind.recommender.reasons import Explanation
from likemind.recommender.recommender import Recommender

__all__ = ["Audience", "Controls", "Explanation", "Recommender"]
