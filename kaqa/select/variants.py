"""The CCKG paper's other ways to join anchors. igraph runs them on the neighbourhood that the lazy search opens."""

import warnings
from collections.abc import Sequence
from itertools import combinations

import igraph
import numpy as np

from kaqa.kg.graph import KnowledgeGraph
from kaqa.kg.vectors import Vectors
from kaqa.select.base import local_graph
from kaqa.select.search import shortest_paths

# Under one hop when edges weigh 1, so all shortest paths are inside. About one more edge when they are weighted.
SLACK = 0.5


def _neighbourhood(graph: KnowledgeGraph, query: Vectors | None, anchors: Sequence[int]) -> igraph.Graph:
    """The anchors are its first vertices."""
    opened = shortest_paths(graph.adjacency, graph.triplet_vectors, query, anchors, SLACK).opened
    return local_graph(graph, graph.adjacency.edges_among(opened).tolist(), anchors)


def k_shortest_paths(graph: KnowledgeGraph, query: Vectors, anchors: Sequence[int], k: int) -> set[int]:
    """Yen's algorithm for each pair, among the paths that cost at most `SLACK` more than the pair's best."""
    local = _neighbourhood(graph, query, anchors)
    local.es["weight"] = ((1 - graph.triplet_vectors.similarities(local.es["edge"], query)) / 2).tolist()
    local.vs["vertex"] = range(local.vcount())
    distances = np.array(local.distances(range(len(anchors)), weights="weight"))
    edges: set[int] = set()
    for first, second in _connected_pairs(distances):
        most = distances[first, second] + SLACK
        near = local.induced_subgraph(np.flatnonzero(distances[first] + distances[second] < most).tolist())
        ends = map(near.vs["vertex"].index, (first, second))
        with warnings.catch_warnings(action="ignore"):  # igraph warns whenever a detour turns out not to exist
            paths = near.get_k_shortest_paths(*ends, k=k, weights="weight", output="epath")
        edges.update(edge for path in paths if sum(near.es[path]["weight"]) < most for edge in near.es[path]["edge"])
    return edges


def all_unweighted_paths(graph: KnowledgeGraph, anchors: Sequence[int]) -> set[int]:
    local = _neighbourhood(graph, None, anchors)
    hops = np.array(local.distances(range(len(anchors))))
    heads, tails = np.array(local.get_edgelist(), int).reshape(-1, 2).T
    used = np.zeros(local.ecount(), bool)
    for first, second in _connected_pairs(hops):
        through = np.minimum(hops[first, heads] + hops[second, tails], hops[first, tails] + hops[second, heads]) + 1
        used |= through == hops[first, second]
    return set(np.array(local.es["edge"], int)[used].tolist())


def one_unweighted_path(graph: KnowledgeGraph, anchors: Sequence[int]) -> set[int]:
    """For each pair one of its shortest paths, drawn at random but the same on every run."""
    local = local_graph(graph, sorted(all_unweighted_paths(graph, anchors)), anchors)
    rng = np.random.default_rng(anchors)
    edges: set[int] = set()
    for first, second in _connected_pairs(np.array(local.distances(range(len(anchors))))):
        weights = 1 + rng.random(local.ecount()) / local.vcount()  # breaks ties, but can't add up to a hop
        edges.update(local.es[local.get_shortest_path(first, second, weights.tolist(), output="epath")]["edge"])
    return edges


def _connected_pairs(distances: np.ndarray) -> list[tuple[int, int]]:
    return [pair for pair in combinations(range(len(distances)), 2) if np.isfinite(distances[pair])]
