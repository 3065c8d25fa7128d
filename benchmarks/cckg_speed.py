"""CCKG on ExplaGraphs dev over the large graph (m=3, pruned): `kaqa graph` against plain igraph, side by side."""

import json
import subprocess
import sys

import igraph
import numpy as np
from sentence_transformers import SentenceTransformer

from benchmarks.common import data, large_graph, record, seconds_for, workspace
from kaqa import CCKG, read_arguments
from kaqa.kg.graph import KnowledgeGraph
from kaqa.records import Context
from kaqa.select.base import local_graph, stream
from kaqa.select.prune import prune

M = 3


class PlainIgraph:
    """The paper's recipe: weigh every edge, then one Dijkstra per anchor. Encoding and scanning are batched."""

    def __init__(self, graph: KnowledgeGraph) -> None:
        self.graph, self.encoder = graph, SentenceTransformer(graph.encoder_name)
        self.vectors = graph.triplet_vectors.codes * graph.triplet_vectors.scales[:, None]
        self.network = igraph.Graph(graph.triplets.rows[:, ::2].tolist())

    def select(self, contexts: list[Context]) -> list[set]:
        results = []
        for start in range(0, len(contexts), 32):
            texts = [
                text for each in contexts[start : start + 32] for text in (each.premise, each.conclusion, each.text)
            ]
            queries = self.encoder.encode(texts, normalize_embeddings=True)
            similarities = (queries @ self.vectors.T).reshape(-1, 3, len(self.vectors))
            results += map(self._one, similarities, queries[2::3])
        return results

    def _one(self, similarities: np.ndarray, query: np.ndarray) -> set:
        top = np.argpartition(-similarities[:2], M, axis=1)[:, :M]
        anchors = np.unique(self.graph.triplets.ends(top)).tolist()
        weights = ((1 - similarities[2]) / 2).clip(0).tolist()
        components, edges = self.graph.adjacency.components, set()
        for place, anchor in enumerate(anchors):
            if targets := [other for other in anchors[place + 1 :] if components[other] == components[anchor]]:
                edges.update(*self.network.get_shortest_paths(anchor, targets, weights, output="epath"))
        codes, scales = self.graph.concept_vectors

        def ranking(local: igraph.Graph) -> np.ndarray:
            return codes[local.vs["concept"]] @ query * scales[local.vs["concept"]]

        kept = prune(local_graph(self.graph, sorted(edges), anchors), anchors, ranking, 1)
        return set(map(self.graph.triplets.triple, kept))


def main() -> None:
    graph, dev, output = large_graph(), data("explagraphs/dev.tsv"), workspace("graphs.jsonl")
    contexts, selector = read_arguments(dev, "explagraphs"), CCKG(graph, M)
    options = ["--format", "explagraphs", "--kg", graph.folder, "--selector", "cckg", "-m", str(M), "-o", output]
    command = [sys.executable, "-m", "kaqa", "graph", dev, *options]
    subprocess.run(command, check=True)  # compiles the kernels, which happens once per installation
    whole_command = np.median([seconds_for(lambda: subprocess.run(command, check=True))[0] for _ in range(3)])
    selector.select(contexts[:1])
    in_process = np.median([seconds_for(lambda: list(stream(selector, contexts)))[0] for _ in range(3)])
    one_by_one = np.median([seconds_for(selector.select, [each])[0] for each in contexts[:100]])

    set_up, baseline = seconds_for(PlainIgraph, graph)
    plain, expected = seconds_for(baseline.select, contexts)
    rows = map(json.loads, output.read_bytes().splitlines())
    found = [{(each["head"], each["relation"], each["tail"]) for each in row["triplets"]} for row in rows]
    shared = sum(len(ours & theirs) for ours, theirs in zip(found, expected, strict=True))
    result = {
        "triplets_searched": len(graph.triplets.rows),
        "arguments": len(contexts),
        "igraph_seconds": plain,
        "igraph_set_up_seconds_not_counted": set_up,
        "kaqa_graph_seconds_with_start_up": whole_command,
        "kaqa_seconds_in_process": in_process,
        "kaqa_ms_for_one_argument": 1000 * one_by_one,
        "ratio_with_start_up": plain / whole_command,
        "ratio_in_process": plain / in_process,
        "shared_triplets_percent": 200 * shared / sum(map(len, found + expected)),
    }
    record("cckg-speed", {key: round(value, 2) for key, value in result.items()})


if __name__ == "__main__":
    main()
