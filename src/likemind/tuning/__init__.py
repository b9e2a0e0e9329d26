"""The search behind `auto` and behind tuning one model. What it fits are ordinary models."""

from likemind.tuning.auto import fit_auto, fit_tuned

__all__ = ["fit_auto", "fit_tuned"]
