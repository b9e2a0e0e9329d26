"""Honest evaluation: splits, metrics, the comparison of models, and its report."""
