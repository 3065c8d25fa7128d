"""Removing intermediate concepts that the subgraph stays connected without."""

from collections.abc import Callable, Collection, Sequence

import igraph

Ranking = Callable[[igraph.Graph], Sequence[float]]  # a score for each vertex; the lowest goes first


def prune(local: igraph.Graph, anchors: Collection[int], ranking: Ranking, share: float) -> list[int]:
    """The triplets left after the first `share` of the removals that full pruning would make."""
    local = local.copy()
    stages = [local.es["edge"]]
    while share:
        separators = set(local.articulation_points())
        removable = [
            vertex
            for vertex, concept in enumerate(local.vs["concept"])
            if concept not in anchors and vertex not in separators
        ]
        if not removable:
            break
        local.delete_vertices(min(removable, key=ranking(local).__getitem__))
        stages.append(local.es["edge"])
    return list(stages[int(share * (len(stages) - 1) + 0.5)])
