"""Fitting the untrained reader's weights on labelled questions, and estimating what they gain."""

from collections.abc import Sequence
from typing import Any

from kaqa.augmenter import Augmenter
from kaqa.evaluate.accuracy import paired_comparison
from kaqa.progress import in_batches
from kaqa.reader.evidence import Weights
from kaqa.reader.untrained import UntrainedReader
from kaqa.reader.weighing import cross_validate, fit_weights
from kaqa.records import Question, labels_of


def fit_and_validate(questions: Sequence[Question], augmenter: Augmenter, model: str) -> tuple[Weights, dict[str, Any]]:
    """Weights fitted on all questions, and a report whose accuracy with knowledge is cross-validated."""
    reader, labels = UntrainedReader(model), labels_of(questions)
    batches = in_batches(questions, 256, "Reading")
    signals = [values for batch in batches for values in reader.signals(batch, augmenter.evidence(batch))]
    alone = [values[:, 0].argmax() == label for values, label in zip(signals, labels, strict=True)]
    report = {"model": model, "cross_validated": paired_comparison(cross_validate(signals, labels), alone)}
    return Weights(*fit_weights(signals, labels).tolist()), report
