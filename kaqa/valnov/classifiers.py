"""Fitted classifiers as plain arrays, so that storing them needs no pickle and using them no scikit-learn."""

from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit, softmax

Arrays = dict[str, np.ndarray]


class Classifier(NamedTuple):
    kind: str
    arrays: Arrays

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        """A row per argument, and a column per joint class."""
        found = np.zeros((len(features), 4))
        found[:, self.arrays["classes"]] = _KINDS[self.kind](self.arrays, features)
        return found


def _per_label(arrays: Arrays, features: np.ndarray) -> np.ndarray:
    valid, novel_if_invalid, novel_if_valid = expit(features @ arrays["weights"].T + arrays["intercepts"]).T
    novel = np.where(valid > 0.5, novel_if_valid, novel_if_invalid)
    return np.stack([v * n for v in (1 - valid, valid) for n in (1 - novel, novel)], axis=1)


def _forest(arrays: Arrays, features: np.ndarray) -> np.ndarray:
    """All trees' nodes lie in one list, and a leaf leads to itself."""
    features, nodes = features.astype(np.float32), np.tile(arrays["roots"], (len(features), 1))
    while True:
        goes_left = np.take_along_axis(features, arrays["features"][nodes], 1) <= arrays["thresholds"][nodes]
        following = np.where(goes_left, arrays["left"][nodes], arrays["right"][nodes])
        if (following == nodes).all():
            return np.asarray(arrays["shares"][nodes].mean(axis=1))
        nodes = following


def _svm(arrays: Arrays, features: np.ndarray) -> np.ndarray:
    """A vote for each pair of classes, with the margins breaking ties. The result ranks, but is not calibrated."""
    vectors, gamma, count = arrays["vectors"], arrays["gamma"][0], len(arrays["classes"])
    kernel = np.exp(-gamma * cdist(features, vectors, "sqeuclidean")) if gamma else features @ vectors.T
    margins = kernel @ arrays["coefficients"].T + arrays["intercepts"]
    votes, confidence = np.zeros((2, len(features), count))
    for margin, (first, second) in zip(margins.T, combinations(range(count), 2), strict=True):
        for place, own in ((first, margin), (second, -margin)):
            votes[:, place] += own > 0
            confidence[:, place] += own
    return np.asarray(softmax(votes + confidence / (3 * (np.abs(confidence) + 1)), axis=1))


_KINDS: dict[str, Callable[[Arrays, np.ndarray], np.ndarray]] = {
    "per_label": _per_label,
    "forest": _forest,
    "svm": _svm,
}
