"""The default selector against personalised PageRank and a Steiner tree, each as its authors call it and sped up."""

import json

import igraph
import numpy as np

from benchmarks.common import RESULTS, large_graph, seconds_for
from benchmarks.peers import PersonalisedPageRank, SteinerTree
from benchmarks.speed.tools import arguments, race
from kaqa import Tree
from kaqa.kg.graph import KnowledgeGraph
from kaqa.select.base import stream


class IgraphPageRank(PersonalisedPageRank):
    """HippoRAG's call."""

    def __init__(self, graph: KnowledgeGraph) -> None:
        super().__init__(graph)
        self.network = igraph.Graph(graph.triplets.rows[:, ::2].tolist())

    def _ranks(self, restart: np.ndarray, damping: float) -> np.ndarray:
        return np.array([self.network.personalized_pagerank(damping=damping, reset=each) for each in restart.T])


class WholeGraphSteinerTree(SteinerTree):
    """G-Retriever's call."""

    def _around(self, concepts: list[int], edges: list[int]) -> np.ndarray:
        return np.arange(len(self.graph.triplets.rows))

    def _vertices(self, around: np.ndarray, concepts: list[int]) -> np.ndarray:
        return np.arange(self.graph.triplets.concept_count)

    def _places(self, vertices: np.ndarray, concepts) -> np.ndarray:
        return concepts


_PAGERANK, _STEINER = "personalised PageRank", "prize-collecting Steiner tree"
_PEERS = [
    ("PageRank by igraph, as in HippoRAG", IgraphPageRank, _PAGERANK, 20),
    ("PageRank, approximate and batched", PersonalisedPageRank, _PAGERANK, 128),
    ("Steiner tree of the whole graph, as in G-Retriever", WholeGraphSteinerTree, _STEINER, 20),
    ("Steiner tree of a neighbourhood", SteinerTree, _STEINER, 128),
]


def measure() -> list[dict]:
    graph, [first, *contexts], rows = large_graph(), arguments(401), []
    tuned = json.loads((RESULTS / "explagraphs.json").read_bytes())
    Tree(graph).select([first])
    ours = seconds_for(lambda: list(stream(Tree(graph), contexts)))[0] / len(contexts)
    for title, kind, name, count in _PEERS:
        peer, grid = kind(graph), [tuned[f"conceptnet {name}"]["setting"]]
        peer.variants([first], grid)
        theirs = seconds_for(peer.variants, contexts[:count], grid)[0] / count
        rows.append(race("`tree`, an argument of a file", title, theirs, ours, 30))
    return rows
