"""Exact shortest paths between all pairs of anchors, weighing only the edges that the search reaches.

One Dijkstra search grows around each anchor and serves all of that anchor's pairs. A pair is settled once its two
searches have radii that add up to its best known path. The search that is cheapest to extend goes next, so hubs are
mostly met from two sides and never opened.
"""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from kaqa.kg.adjacency import Adjacency
from kaqa.kg.vectors import Vectors, cosines


class Paths(NamedTuple):
    costs: np.ndarray  # between each two anchors; inf where there is no path
    edges: dict[tuple[int, int], list[int]]  # by the anchors' places, for connected pairs, from the first to the second
    opened: np.ndarray  # these concepts hold every path that is within `slack` of its pair's best

    def union(self) -> set[int]:
        return {edge for path in self.edges.values() for edge in path}


def shortest_paths(
    adjacency: Adjacency, vectors: Vectors, query: Vectors | None, anchors: Sequence[int], slack: float = 0.0
) -> Paths:
    """An edge weighs (1 - cosine) / 2 to the query, or 1 if there is none. Anchors must be distinct."""
    codes, scale = (np.empty(0, np.int8), np.float32(0)) if query is None else (query.codes[0], query.scales[0])
    costs, steps, opened = _search(*adjacency, *vectors, codes, scale, np.array(anchors, np.int64), slack)
    edges: dict[tuple[int, int], list[int]] = {}
    for first, second, edge in steps.tolist():
        edges.setdefault((first, second), []).append(edge)
    return Paths(costs, edges, opened)


# A label says: this anchor's search reached this concept, by this edge, from that label.
_ANCHOR, _CONCEPT, _EDGE, _PARENT, _NEXT_AT_CONCEPT = range(5)


@njit(cache=True, nogil=True)
def _search(
    starts: np.ndarray,
    leaf_starts: np.ndarray,
    neighbours: np.ndarray,
    edges: np.ndarray,
    components: np.ndarray,
    codes: np.ndarray,
    scales: np.ndarray,
    query: np.ndarray,
    query_scale: np.float32,
    anchors: np.ndarray,
    slack: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    count = len(anchors)
    first_label = np.full(len(components), -1, np.int32)
    labels = np.empty((count + 4096, 5), np.int32)
    distances = np.zeros(len(labels))
    used = count
    heaps = [[(0.0, anchor)] for anchor in range(count)]
    costs = np.full((count, count), np.inf)
    meetings = np.zeros((count, count), np.int32)  # [a, b] is a's label where its best path meets b's search
    unsettled = np.zeros((count, count), np.bool_)
    for anchor in range(count):
        labels[anchor] = (anchor, anchors[anchor], -1, -1, -1)
        first_label[anchors[anchor]] = anchor
        costs[anchor, anchor] = 0
        for other in range(count):
            unsettled[anchor, other] = other != anchor and components[anchors[anchor]] == components[anchors[other]]
    unsettled_pairs = unsettled.sum(axis=1)
    radii = np.zeros(count)
    price = leaf_starts[anchors] - starts[anchors]  # edges weighed so far, plus those of the next concept
    # No search steps onto a leaf, so an anchor that is one steps off it first.
    price[_are_leaves(starts, neighbours, anchors)] = -1
    opened = [np.int64(concept) for concept in anchors]

    while True:
        anchor = -1
        for other in range(count):
            if unsettled_pairs[other] and (anchor < 0 or price[other] < price[anchor]):
                anchor = other
        if anchor < 0:
            break
        heap = heaps[anchor]
        distance, label = heapq.heappop(heap)
        concept = labels[label, _CONCEPT]
        opened.append(np.int64(concept))
        end = starts[concept + 1] if price[anchor] < 0 else leaf_starts[concept]
        if used + end - starts[concept] > len(labels):
            extra = max(len(labels), end - starts[concept])
            labels = np.concatenate((labels, np.empty((extra, 5), np.int32)))
            distances = np.concatenate((distances, np.empty(extra)))

        onward = edges[starts[concept] : end]
        weights = (1 - cosines(codes, scales, onward, query, query_scale)) / 2 if len(query) else np.ones(len(onward))
        horizon = 0.0  # at this radius, all of the anchor's pairs will be settled
        for other in range(count):
            if unsettled[anchor, other]:
                horizon = max(horizon, costs[anchor, other] + slack - radii[other])

        for place in range(len(onward)):
            neighbour, edge, reached = neighbours[starts[concept] + place], onward[place], distance + weights[place]
            own = first_label[neighbour]
            while own >= 0 and labels[own, _ANCHOR] != anchor:
                own = labels[own, _NEXT_AT_CONCEPT]
            if own < 0:
                own, used = used, used + 1
                labels[own, _ANCHOR], labels[own, _CONCEPT] = anchor, neighbour
                labels[own, _NEXT_AT_CONCEPT], first_label[neighbour] = first_label[neighbour], own
            elif distances[own] <= reached:
                continue
            labels[own, _EDGE], labels[own, _PARENT], distances[own] = edge, label, reached
            if reached < horizon:
                heapq.heappush(heap, (reached, np.int64(own)))  # type: ignore[misc]
            met = first_label[neighbour]
            while met >= 0:
                other = labels[met, _ANCHOR]
                if unsettled[anchor, other] and reached + distances[met] < costs[anchor, other]:
                    costs[anchor, other] = costs[other, anchor] = reached + distances[met]
                    meetings[anchor, other], meetings[other, anchor] = own, met
                met = labels[met, _NEXT_AT_CONCEPT]

        while heap and heap[0][0] > distances[heap[0][1]]:  # entries that a shorter way has replaced
            heapq.heappop(heap)
        radii[anchor], price[anchor] = np.inf, max(price[anchor], 0)
        if heap:
            following = labels[heap[0][1], _CONCEPT]
            radii[anchor] = heap[0][0]
            price[anchor] += 1 + leaf_starts[following] - starts[following]
        for other in range(count):
            if unsettled[anchor, other] and radii[anchor] + radii[other] >= costs[anchor, other] + slack:
                unsettled[anchor, other] = unsettled[other, anchor] = False
                unsettled_pairs[anchor] -= 1
                unsettled_pairs[other] -= 1

    return costs, _trace(labels, meetings, costs), np.unique(np.array(opened))


@njit(cache=True, nogil=True)
def _are_leaves(starts: np.ndarray, neighbours: np.ndarray, concepts: np.ndarray) -> np.ndarray:
    leaves = np.ones(len(concepts), np.bool_)
    for number, concept in enumerate(concepts):
        for place in range(starts[concept], starts[concept + 1]):
            if neighbours[place] != neighbours[starts[concept]]:
                leaves[number] = False
                break
    return leaves


@njit(cache=True, nogil=True)
def _trace(labels: np.ndarray, meetings: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Rows of first anchor, second anchor and edge, along each pair's path."""
    steps = []
    for first in range(len(costs)):
        for second in range(first + 1, len(costs)):
            if costs[first, second] < np.inf:
                for edge in _way_back(labels, meetings[first, second])[::-1] + _way_back(
                    labels, meetings[second, first]
                ):
                    steps.append((first, second, edge))
    return np.array(steps) if steps else np.empty((0, 3), np.int64)


@njit(cache=True, nogil=True)
def _way_back(labels: np.ndarray, label: int) -> list[np.int64]:
    way = []
    while labels[label, _PARENT] >= 0:
        way.append(np.int64(labels[label, _EDGE]))
        label = labels[label, _PARENT]
    return way
