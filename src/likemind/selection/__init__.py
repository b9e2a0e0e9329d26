"""The search behind `auto` and behind tuning one model."""
