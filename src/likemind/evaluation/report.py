"""A comparison as one self-contained HTML page."""

from likemind.evaluation.comparison import Comparison


def render(comparison: Comparison) -> str:
    raise NotImplementedError
