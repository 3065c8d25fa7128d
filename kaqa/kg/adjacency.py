"""The graph's edges as undirected CSR arrays."""

from typing import NamedTuple

import numpy as np


class Adjacency(NamedTuple):
    """Concept `c` has `neighbours[starts[c]:starts[c + 1]]`, reached by the triplets at the same places in `edges`.

    Leaves (concepts with one distinct neighbour) come last, from `leaf_starts[c]`: no path leads through them.
    """

    starts: np.ndarray
    leaf_starts: np.ndarray
    neighbours: np.ndarray
    edges: np.ndarray
    components: np.ndarray

    @classmethod
    def build(cls, heads: np.ndarray, tails: np.ndarray, concepts: int) -> "Adjacency":
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import connected_components

        sources, targets = np.concatenate([heads, tails]), np.concatenate([tails, heads])
        simple = csr_array((np.ones(len(sources), bool), (sources, targets)), shape=(concepts, concepts))
        to_leaf = (np.diff(simple.indptr) == 1)[targets]
        edges = np.tile(np.arange(len(heads), dtype=np.int32), 2)
        order = np.lexsort((edges, to_leaf, sources))
        starts = np.concatenate([[0], np.bincount(sources, minlength=concepts).cumsum()])
        leaf_starts = starts[:-1] + np.bincount(sources[~to_leaf], minlength=concepts)
        components = connected_components(simple, directed=False)[1]
        return cls(starts, leaf_starts, targets[order].astype(np.int32), edges[order], components.astype(np.int32))

    def around(self, concept: int) -> tuple[np.ndarray, np.ndarray]:
        """The concept's neighbours, and the triplet that leads to each."""
        span = slice(self.starts[concept], self.starts[concept + 1])
        return self.neighbours[span], self.edges[span]

    def degrees(self, concepts: np.ndarray) -> np.ndarray:
        return self.starts[concepts + 1] - self.starts[concepts]
