"""From questions and facts to padded tensors."""

from collections.abc import Sequence
from itertools import accumulate, chain
from typing import Any, NamedTuple

import numpy as np
import torch

from kaqa.errors import KaqaError
from kaqa.records import Evidence, Question


class Encoded(NamedTuple):
    """A question as one token sequence per choice."""

    sequences: list[list[int]]
    choice_starts: list[int]  # where in each sequence the choice begins
    facts_used: list[int]

    @property
    def length(self) -> int:
        return max(map(len, self.sequences))


def encode(
    tokenizer: Any, questions: Sequence[Question], evidence: Sequence[Evidence], knowledge_tokens: int, most_tokens: int
) -> list[Encoded]:
    """`[CLS] knowledge [SEP] question [SEP] choice [SEP]`. Only whole facts are dropped, the least relevant first."""
    fact_texts = (fact.text for choices in evidence for facts in choices for fact in facts)
    texts = list({*fact_texts, *chain.from_iterable((question.text, *question.choices) for question in questions)})
    # A "[SEP]" that a user typed is text, not a separator.
    encoded = tokenizer(texts, add_special_tokens=False, split_special_tokens=True)["input_ids"] if texts else []
    tokens = dict(zip(texts, encoded, strict=True))
    start, separator = tokenizer.cls_token_id, tokenizer.sep_token_id

    def one(question: Question, choices: Evidence) -> Encoded:
        room = most_tokens - 4 - len(tokens[question.text]) - max(len(tokens[choice]) for choice in question.choices)
        if room < 0:
            raise KaqaError(f"question {question.id} is {-room} tokens too long for this reader; shorten it")
        result = Encoded([], [], [])
        for choice, facts in zip(question.choices, choices, strict=True):
            sizes = accumulate(len(tokens[fact.text]) for fact in facts)
            used = sum(size <= min(room, knowledge_tokens) for size in sizes)
            knowledge = chain.from_iterable(tokens[fact.text] for fact in facts[:used])
            before_choice = [start, *knowledge, separator, *tokens[question.text], separator]
            result.sequences.append([*before_choice, *tokens[choice], separator])
            result.choice_starts.append(len(before_choice))
            result.facts_used.append(used)
        return result

    return [one(question, choices) for question, choices in zip(questions, evidence, strict=True)]


def collate(questions: Sequence[Encoded], padding: int, device: torch.device) -> dict[str, torch.Tensor]:
    """A row per choice. `is_choice` marks, per question, which of the widest question's places are filled."""
    sequences = [sequence for question in questions for sequence in question.sequences]
    lengths = np.array([len(sequence) for sequence in sequences])
    positions = np.arange(lengths.max())
    mask = positions < lengths[:, None]
    ids = np.full(mask.shape, padding)
    ids[mask] = list(chain.from_iterable(sequences))
    starts = np.array([start for question in questions for start in question.choice_starts])
    counts = np.array([len(question.sequences) for question in questions])
    batch = {
        "ids": ids,
        "mask": mask,
        "in_choice": mask & (positions >= starts[:, None]),
        "is_choice": np.arange(counts.max()) < counts[:, None],
    }
    return {name: torch.from_numpy(array).to(device) for name, array in batch.items()}
