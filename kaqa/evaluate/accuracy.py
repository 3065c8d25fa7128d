"""Accuracy, and the difference between two systems on the same questions."""

from collections.abc import Sequence
from typing import Any

import numpy as np


def paired_comparison(
    with_knowledge: Sequence[float] | np.ndarray, without: Sequence[float] | np.ndarray
) -> dict[str, Any]:
    """Both accuracies and the gain with its 95% interval, in points. Each value says how right one answer was."""
    gains = 100 * (np.asarray(with_knowledge, float) - np.asarray(without, float))
    margin = 1.96 * gains.std(ddof=1) / np.sqrt(len(gains)) if len(gains) > 1 else 100
    return {
        "questions": len(gains),
        "without_knowledge": round(100 * float(np.mean(without)), 2),
        "with_knowledge": round(100 * float(np.mean(with_knowledge)), 2),
        "gain": round(float(gains.mean()), 2),
        "gain_interval": [round(float(gains.mean() + side * margin), 2) for side in (-1, 1)],
    }


def accuracy(right: Sequence[bool]) -> dict[str, Any]:
    """In points, with Wilson's 95% interval."""
    from scipy.stats import binomtest

    interval = binomtest(sum(right), len(right)).proportion_ci(method="wilson")
    return {
        "questions": len(right),
        "accuracy": round(100 * sum(right) / len(right), 2),
        "interval": [round(100 * float(bound), 2) for bound in interval],
    }
