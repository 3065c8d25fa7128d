"""A subgraph in igraph and in PyTorch Geometric."""

from collections.abc import Sequence
from typing import Any, get_args

import igraph

from kaqa.errors import require
from kaqa.records import Role, Subgraph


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


def to_pyg(subgraph: Subgraph, relations: Sequence[str] | None = None) -> Any:
    """`x` is each concept's role, one-hot. `edge_attr` is the similarity, and `edge_type` a place in `relations`."""
    import torch

    network, roles = to_igraph(subgraph), list(get_args(Role))
    own = [triplet.relation for triplet in subgraph.triplets]
    relations = sorted(set(own)) if relations is None else list(relations)
    return require("torch_geometric.data", "pyg").Data(
        x=torch.eye(len(roles))[[roles.index(concept.role) for concept in subgraph.concepts]],
        edge_index=torch.tensor(network.get_edgelist(), dtype=torch.long).reshape(-1, 2).T.contiguous(),
        edge_attr=torch.tensor([triplet.similarity for triplet in subgraph.triplets]).reshape(-1, 1),
        edge_type=torch.tensor(list(map(relations.index, own)), dtype=torch.long),
        concepts=[concept.name for concept in subgraph.concepts],
        relations=relations,
    )
