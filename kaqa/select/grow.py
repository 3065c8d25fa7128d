"""Searching a small graph for its most valuable tree.

A tree is worth its edges' and concepts' values, plus, for each word of the text, the best price that one of its
concepts offers for it, less a cost for each fork. Trees grow from several roots, a path at a time, so that they can
cross worthless concepts to reach a valuable one.
"""

import numpy as np
from numba import njit

_ROOTS = 8
_LONGEST_STEP = 4


@njit(cache=True, nogil=True)
def best_tree(
    ends: np.ndarray,
    edge_values: np.ndarray,
    concept_values: np.ndarray,
    offers: np.ndarray,
    fork_cost: float,
    size: int,
) -> np.ndarray:
    """At least one edge and at most `size`. `offers` has a row per concept and a column per word."""
    best_value, best = -np.inf, np.empty(0, np.int64)
    roots = np.unique(ends)
    promise = concept_values + _surplus(offers, np.zeros(offers.shape[1]))
    for root in roots[np.argsort(-promise[roots], kind="mergesort")[:_ROOTS]]:
        degrees = np.full(len(concept_values), -1)  # in the tree; -1 outside it
        degrees[root] = 0
        value, paid = concept_values[root], np.maximum(offers[root], 0)
        tree = np.empty(0, np.int64)
        while len(tree) < size:
            gains = concept_values + _surplus(offers, paid)
            path, gain = _best_step(ends, edge_values, gains, degrees, fork_cost, size - len(tree))
            if not len(path) or (gain <= 0 and len(tree)):
                break
            for edge in path:
                inside, added = ends[edge] if degrees[ends[edge, 0]] >= 0 else ends[edge, ::-1]
                value += edge_values[edge] + concept_values[added] - fork_cost * (degrees[inside] > 1)
                paid = np.maximum(paid, offers[added])
                degrees[inside] += 1
                degrees[added] = 1
            tree = np.concatenate((tree, path))
            if value + paid.sum() > best_value:
                best_value, best = value + paid.sum(), tree
    return best


@njit(cache=True, nogil=True)
def _surplus(offers: np.ndarray, paid: np.ndarray) -> np.ndarray:
    """What each concept offers beyond what is already paid."""
    surplus = np.zeros(len(offers))
    for concept in range(len(offers)):
        for word in range(len(paid)):
            surplus[concept] += max(0.0, offers[concept, word] - paid[word])
    return surplus


@njit(cache=True, nogil=True)
def _best_step(
    ends: np.ndarray, edge_values: np.ndarray, gains: np.ndarray, degrees: np.ndarray, fork_cost: float, room: int
) -> tuple[np.ndarray, float]:
    """The path out of the tree with the highest gain per edge, from the tree outwards, and that gain."""
    longest = min(room, _LONGEST_STEP)
    totals = np.full((longest + 1, len(gains)), -np.inf)  # the best gain of reaching each concept in so many edges
    via = np.zeros(totals.shape, np.int64)
    for concept in range(len(gains)):
        if degrees[concept] >= 0:
            totals[0, concept] = -fork_cost * (degrees[concept] > 1)
    best_gain, best_length, best_end = -np.inf, 0, 0
    for length in range(1, longest + 1):
        for edge in range(len(ends)):
            for side in range(2):
                near, far = ends[edge, side], ends[edge, 1 - side]
                total = totals[length - 1, near] + edge_values[edge] + gains[far]
                if degrees[far] >= 0 or total <= totals[length, far]:
                    continue
                earlier = near
                for back in range(length - 1, 0, -1):
                    earlier = ends[via[back, earlier], 0] + ends[via[back, earlier], 1] - earlier
                    if earlier == far:
                        break
                if earlier != far:
                    totals[length, far], via[length, far] = total, edge
                    if total / length > best_gain:
                        best_gain, best_length, best_end = total / length, length, far
    path = np.empty(best_length, np.int64)
    for length in range(best_length, 0, -1):
        path[length - 1] = via[length, best_end]
        best_end = ends[path[length - 1], 0] + ends[path[length - 1], 1] - best_end
    return path, best_gain
