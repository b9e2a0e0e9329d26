"""Intervals and paired tests, in which each user is one observation."""

from collections.abc import Sequence

import numpy as np
import scipy  # it loads scipy.special on first use, which spares every command that tests nothing

from likemind.kernels.arrays import Array

LEVEL = 0.05


def margin(values: Array) -> float:
    """Half the width of the 95% interval of a mean."""
    count = len(values)
    if count < 2:
        return 1.0
    return float(scipy.special.stdtrit(count - 1, 1 - LEVEL / 2) * values.std(ddof=1) / count**0.5)


def paired_p_value(differences: Array) -> float:
    """Of the two-sided t-test that the mean difference is 0."""
    if len(differences) < 2 or not differences.any():
        return 1.0
    standard_error = max(differences.std(ddof=1) / len(differences) ** 0.5, 1e-300)
    return float(2 * scipy.special.stdtr(len(differences) - 1, -abs(differences.mean()) / standard_error))


def holm(ascending: Sequence[float]) -> list[float]:
    """Sorted p-values, corrected for their number (Holm 1979)."""
    raised = np.array(ascending) * np.arange(len(ascending), 0, -1)
    corrected: list[float] = np.minimum(np.maximum.accumulate(raised), 1).tolist()
    return corrected


def wins(challenger: Array, holder: Array, standard_errors: float) -> bool:
    """Whether one side's paired scores are higher on average, by more than so many standard errors."""
    gains = challenger - holder
    return bool(len(gains) and gains.mean() > standard_errors * gains.std() / len(gains) ** 0.5)
