"""From models' arrays to answers in the caller's ids: filters, fall-backs, reasons and the model file."""

from likemind.recommender.explain.explanations import Explanation
from likemind.recommender.queries import HistorySupplier, UserQueries
from likemind.recommender.recommender import Recommender

__all__ = ["Explanation", "HistorySupplier", "Recommender", "UserQueries"]
