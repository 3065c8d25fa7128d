"""Weighing the graph's evidence against a reader's own judgement.

Wrong choices have true facts too, and a reader that is shown them trusts them. So the reader judges the question alone,
and a choice gains only for a triplet that links it straight to the question, by how well that triplet fits.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from kaqa import storage
from kaqa.errors import KaqaError
from kaqa.kg.words import content_stems
from kaqa.records import Evidence, Question

SHIPPED_WEIGHTS = Path(__file__).with_name("weights.json")

_FORMAT_VERSION = 1
# With no link above this, the graph abstains: in SocialIQa's training set, weaker links point to any choice alike.
LINK_FLOOR = 0.3
_PENALTY = 0.3  # keeps weights finite on a small or separable set
_FOLDS = 10
_REPEATS = 5


class Weights(NamedTuple):
    reader: float
    link: float

    @classmethod
    def load(cls, path: Path) -> "Weights":
        stored = storage.read_manifest(path, "weights file", _FORMAT_VERSION)
        try:
            return cls(*(float(stored["weights"][name]) for name in cls._fields))
        except (KeyError, TypeError, ValueError):
            raise KaqaError(f"{path} is damaged; fit the weights again") from None

    def save(self, path: Path, report: Mapping[str, Any]) -> None:
        storage.write_manifest(path, "weights file", _FORMAT_VERSION, {"weights": self._asdict(), **report})


def link_strengths(question: Question, evidence: Evidence) -> np.ndarray:
    """Per choice, the best similarity of a triplet between the whole choice and words of the question."""
    asked = content_stems(question.text)
    strengths = np.zeros(len(question.choices))
    for place, (choice, facts) in enumerate(zip(question.choices, evidence, strict=True)):
        own = content_stems(choice)
        for triplet in (triplet for fact in facts for triplet in fact.triplets):
            head, tail = content_stems(triplet.head), content_stems(triplet.tail)
            if any(
                own and near == own and far - own and far - own <= asked for near, far in ((head, tail), (tail, head))
            ):
                strengths[place] = max(strengths[place], triplet.similarity)
    return strengths * (strengths.max() > LINK_FLOOR)


def signals(judgement: np.ndarray, question: Question, evidence: Evidence) -> np.ndarray:
    """A row per choice and a column per weight."""
    return np.stack([judgement, link_strengths(question, evidence)], axis=1)


def fit_weights(questions: Sequence[np.ndarray], labels: Sequence[int]) -> Weights:
    """Maximum likelihood of the right choices, given each question's `signals`."""
    counts = np.array([len(question) for question in questions])
    present = np.arange(counts.max()) < counts[:, None]
    padded = np.zeros((*present.shape, len(Weights._fields)))
    padded[present] = np.concatenate(questions)
    right = np.arange(len(labels)), np.array(labels)

    def loss(weights: np.ndarray) -> float:
        log_probabilities = log_softmax(np.where(present, padded @ weights, -np.inf), axis=1)
        return float(_PENALTY * weights @ weights / 2 - log_probabilities[right].sum())

    return Weights(*minimize(loss, np.array([1.0, 0.0])).x.round(3).tolist())


def cross_validate(questions: Sequence[np.ndarray], labels: Sequence[int]) -> np.ndarray:
    """For each question, the share of repeats in which weights fitted on the other folds answer it rightly."""
    if len(questions) < _FOLDS:
        raise KaqaError(f"fitting needs at least {_FOLDS} labelled questions, and a few hundred to be of use")
    right = np.zeros(len(questions))
    for seed in range(_REPEATS):
        folds = np.random.default_rng(seed).permutation(len(questions)) % _FOLDS
        for fold in range(_FOLDS):
            others = np.flatnonzero(folds != fold).tolist()
            weights = fit_weights([questions[row] for row in others], [labels[row] for row in others])
            for row in np.flatnonzero(folds == fold).tolist():
                right[row] += (questions[row] @ weights).argmax() == labels[row]
    return right / _REPEATS
