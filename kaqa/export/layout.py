"""Where a picture puts each concept, and in what colour."""

import textwrap

import numpy as np

from kaqa.export.network import to_igraph
from kaqa.records import Subgraph

# The hues of the CCKG paper's figures, light enough for black text.
COLOURS = {"premise": "#c3a6f0", "conclusion": "#ffb866", "both": "#ffaed0", "intermediate": "#a5cdf7"}

_EDGE_LENGTH = np.array([190.0, 120.0])  # labels are wider than they are high
_GAP_BETWEEN_PARTS = 90.0
_LINE_CHARACTERS = 16


def label_lines(name: str) -> list[str]:
    return textwrap.wrap(name, _LINE_CHARACTERS, break_long_words=False) or [name]


def positions(subgraph: Subgraph) -> np.ndarray:
    """A point per concept. Each connected part lies lengthwise with its premise on the left, below the one before."""
    network = to_igraph(subgraph)
    sides = np.array([{"premise": -1, "conclusion": 1}.get(concept.role, 0) for concept in subgraph.concepts])
    points = np.zeros((network.vcount(), 2))
    top = 0.0
    for members in network.connected_components("weak"):
        part = network.induced_subgraph(members).as_undirected()
        placed = np.array(part.layout_kamada_kawai(seed=_classical_scaling(np.array(part.distances())).tolist()).coords)
        placed -= placed.mean(axis=0)
        if part.ecount():
            placed = placed @ np.linalg.svd(placed)[2].T
            heads, tails = np.array(part.get_edgelist()).T
            placed *= _EDGE_LENGTH / np.linalg.norm(placed[heads] - placed[tails], axis=1).mean()
        if placed[:, 0] @ sides[members] < 0:
            placed[:, 0] *= -1
        placed[:, 1] += top - placed[:, 1].min()
        points[members] = placed
        top = placed[:, 1].max() + _GAP_BETWEEN_PARTS
    return points.round(1)


def _classical_scaling(distances: np.ndarray) -> np.ndarray:
    """A start that already has the graph's overall shape, which spares the layout most crossings."""
    centring = np.eye(len(distances)) - 1 / len(distances)
    values, axes = np.linalg.eigh(-0.5 * centring @ distances**2 @ centring)
    start = np.random.default_rng(0).normal(0, 0.05, (len(distances), 2))  # parts twins, such as two leaves of one hub
    return start + (axes * np.sqrt(values.clip(0)))[:, :-3:-1]
