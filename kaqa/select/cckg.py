"""Contextualized Commonsense Knowledge Graphs (Plenz et al. 2023, section 3)."""

from collections.abc import Sequence
from dataclasses import dataclass

import igraph

from kaqa import limits
from kaqa.errors import KaqaError
from kaqa.kg.graph import KnowledgeGraph
from kaqa.kg.vectors import Vectors
from kaqa.records import Context, Subgraph
from kaqa.select.base import assemble, by_similarity, local_graph, on_all_cores
from kaqa.select.prune import prune
from kaqa.select.search import shortest_paths


@dataclass(frozen=True)
class CCKG:
    """Joins the concepts of each side's `m` most similar triplets by paths that are similar to the whole context."""

    graph: KnowledgeGraph
    m: int = 3
    prune: float = 1.0

    def __post_init__(self) -> None:
        if not 1 <= self.m <= limits.TOP_TRIPLETS:
            raise KaqaError(f"m is {self.m}; choose between 1 and {limits.TOP_TRIPLETS}")
        if not 0 <= self.prune <= 1:
            raise KaqaError(f"prune is {self.prune}; choose between 0 and 1")

    def select(self, contexts: Sequence[Context]) -> list[Subgraph]:
        if not contexts:
            return []
        sides = list(
            dict.fromkeys(side for each in contexts for side in (each.premise, each.conclusion) if side.strip())
        )
        vectors = self.graph.embed([*sides, *(context.text for context in contexts)])
        nearest = self.graph.triplet_vectors.nearest(vectors.take(slice(len(sides))), self.m)
        ends = self.graph.triplets.rows[nearest][:, :, ::2].reshape(len(sides), -1).tolist()
        anchors = dict(zip(sides, ends, strict=True))

        def connect(number: int) -> Subgraph:
            context, query = contexts[number], vectors.take([len(sides) + number])
            return self._connect(context, query, anchors.get(context.premise, []), anchors.get(context.conclusion, []))

        return on_all_cores(connect, len(contexts))

    def _connect(self, context: Context, query: Vectors, premise: list[int], conclusion: list[int]) -> Subgraph:
        anchors = list(dict.fromkeys(premise + conclusion))
        paths = shortest_paths(self.graph.adjacency, self.graph.triplet_vectors, query, anchors)
        edges = sorted({edge for path in paths.edges.values() for edge in path})

        def ranking(local: igraph.Graph) -> list[float]:
            return self.graph.concept_vectors.similarities(local.vs["concept"], query).tolist()

        kept = prune(local_graph(self.graph, edges, anchors), set(anchors), ranking, self.prune)
        return assemble(self.graph, context, by_similarity(self.graph, kept, query), premise, conclusion)
