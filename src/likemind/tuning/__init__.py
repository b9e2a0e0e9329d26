"""The search behind `auto` and behind tuning one model. What it fits are ordinary models."""

from likemind.tuning.auto import fit_recommender

__all__ = ["fit_recommender"]
