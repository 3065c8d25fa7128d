"""The one path that best tells how a premise leads to its conclusion."""

from kaqa.export.network import to_igraph
from kaqa.records import Subgraph, Triplet


def chain(subgraph: Subgraph) -> tuple[list[str], list[Triplet]]:
    """Concepts and triplets of the shortest path between the sides with the most similarity; empty if there is none."""
    network = to_igraph(subgraph)
    weights = [(1 - triplet.similarity) / 2 for triplet in subgraph.triplets]
    for shared in ((), ("both",)):
        starts, ends = (network.vs.select(role_in=(side, *shared)).indices for side in ("premise", "conclusion"))
        paths = [
            (start, network.get_shortest_path(start, end, weights, mode="all", output="epath"))
            for start in starts
            for end in ends
            if start != end and subgraph.concepts[start].component == subgraph.concepts[end].component
        ]
        if paths:
            start, edges = max(paths, key=lambda path: sum(network.es[path[1]]["similarity"]))
            names, steps = [subgraph.concepts[start].name], [subgraph.triplets[edge] for edge in edges]
            for step in steps:
                names.append(step.tail if step.head == names[-1] else step.head)
            return names, steps
    return [], []
