"""CCKG on ExplaGraphs dev over the large graph (m=3, pruned): `kaqa graph` against plain igraph, side by side."""

import json
import subprocess
import sys
from pathlib import Path

import igraph
import numpy as np
from sentence_transformers import SentenceTransformer

from benchmarks.common import data, large_graph, record, seconds_for, workspace
from kaqa import CCKG, open_graph, read_arguments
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


def run_baseline(output: Path) -> None:
    """In a process of its own, so that its start-up is timed as kaqa's is."""
    baseline = PlainIgraph(open_graph(workspace("conceptnet-891k")))
    seconds, graphs = seconds_for(baseline.select, read_arguments(data("explagraphs/dev.tsv"), "explagraphs"))
    output.write_text(json.dumps({"seconds": seconds, "graphs": list(map(sorted, graphs))}))


def main() -> None:
    graph, dev = large_graph(), data("explagraphs/dev.tsv")
    ours, theirs = workspace("graphs.jsonl"), workspace("igraph.json")
    contexts, selector = read_arguments(dev, "explagraphs"), CCKG(graph, M)
    options = ["--format", "explagraphs", "--kg", graph.folder, "--selector", "cckg", "-m", str(M), "-o", ours]
    command = [sys.executable, "-m", "kaqa", "graph", dev, *options]
    subprocess.check_call(command)  # compiles the kernels, which happens once per installation
    whole_command = np.median([seconds_for(subprocess.check_call, command)[0] for _ in range(5)])
    selector.select(contexts[:1])
    selecting = np.median([seconds_for(lambda: list(stream(selector, contexts)))[0] for _ in range(5)])
    one_by_one = np.median([seconds_for(selector.select, [each])[0] for each in contexts[:100]])

    whole_baseline, _ = seconds_for(subprocess.check_call, [sys.executable, "-m", __spec__.name, theirs])
    baseline = json.loads(theirs.read_bytes())
    expected = [set(map(tuple, triples)) for triples in baseline["graphs"]]
    rows = map(json.loads, ours.read_bytes().splitlines())
    found = [{(each["head"], each["relation"], each["tail"]) for each in row["triplets"]} for row in rows]
    shared = sum(len(first & second) for first, second in zip(found, expected, strict=True))
    result = {
        "triplets_searched": len(graph.triplets.rows),
        "arguments": len(contexts),
        "igraph_seconds": baseline["seconds"],
        "kaqa_seconds": selecting,
        "ratio": baseline["seconds"] / selecting,
        "igraph_seconds_with_start_up": whole_baseline,
        "kaqa_seconds_with_start_up": whole_command,
        "ratio_with_start_up": whole_baseline / whole_command,
        "kaqa_ms_for_one_argument": 1000 * one_by_one,
        "shared_triplets_percent": 200 * shared / sum(map(len, found + expected)),
    }
    record("cckg-speed", {key: round(value, 2) for key, value in result.items()})


if __name__ == "__main__":
    run_baseline(Path(sys.argv[1])) if sys.argv[1:] else main()
