"""A subgraph in igraph."""

import igraph

from kaqa.records import Subgraph


def to_igraph(subgraph: Subgraph) -> igraph.Graph:
    """Directed, with vertices and edges in the subgraph's order and their fields as attributes."""
    vertex = {concept.name: number for number, concept in enumerate(subgraph.concepts)}
    return igraph.Graph(
        len(vertex),
        [(vertex[triplet.head], vertex[triplet.tail]) for triplet in subgraph.triplets],
        directed=True,
        vertex_attrs={"name": list(vertex), "role": [concept.role for concept in subgraph.concepts]},
        edge_attrs={
            field: [getattr(triplet, field) for triplet in subgraph.triplets]
            for field in ("relation", "text", "similarity")
        },
    )
