"""An instruction-tuned sequence-to-sequence model's own judgement of a question, with no facts."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from string import ascii_uppercase

import numpy as np
import torch

from kaqa import hardware
from kaqa.batches import in_chunks
from kaqa.errors import BadInput, KaqaError
from kaqa.records import Question
from kaqa.seq2seq import load_seq2seq

_MOST_TOKENS = 4096
_ROUND_TO = 8


def prompt(question: Question) -> str:
    options = " ".join(f"{letter}. {choice}" for letter, choice in zip(ascii_uppercase, question.choices, strict=False))
    return f"{question.text} {options} Answer:"


class FlanJudge:
    """Lists the choices under letters and reads the letters' logits: one pass a question, however many choices."""

    def __init__(self, name: str) -> None:
        if (loaded := load_seq2seq(name)) is None:
            raise KaqaError(f"'{name}' is neither a trained kaqa reader nor a model like Flan-T5; train it first")
        self._tokenizer, self._model = loaded
        letters = self._tokenizer(list(ascii_uppercase), add_special_tokens=False)["input_ids"]
        self._letters = [ids[-1] for ids in letters]

    @torch.inference_mode()
    def log_probabilities(self, questions: Sequence[Question]) -> list[np.ndarray]:
        tokens = self._tokenizer([prompt(question) for question in questions])["input_ids"]
        for question, ids in zip(questions, tokens, strict=True):
            if len(ids) > _MOST_TOKENS:
                raise BadInput(f"question {question.id} has over {_MOST_TOKENS:,} tokens with its choices; shorten it")
        found = {}
        for rows in self._batches(tokens):
            batch = self._tokenizer.pad(
                {"input_ids": [tokens[row] for row in rows]}, pad_to_multiple_of=_ROUND_TO, return_tensors="pt"
            )
            # Only the first position is read. With just one, a lone question would take a kernel that rounds otherwise.
            start = torch.full((len(rows), 2), self._model.config.decoder_start_token_id, device=self._model.device)
            output = self._model(**batch.to(self._model.device), decoder_input_ids=start, use_cache=False)
            for row, logits in zip(rows, output.logits[:, 0, self._letters].float().cpu(), strict=True):
                found[row] = logits[: len(questions[row].choices)].log_softmax(0).numpy()
        return [found[row] for row in range(len(questions))]

    def _batches(self, tokens: list[list[int]]) -> Iterator[list[int]]:
        """A question is padded alike whatever shares its batch, because in bf16 the padding shows in its scores."""
        by_size = defaultdict(list)
        for row, ids in enumerate(tokens):
            by_size[math.ceil(len(ids) / _ROUND_TO) * _ROUND_TO].append(row)
        for size, rows in by_size.items():
            yield from in_chunks(rows, max(hardware.tokens_per_pass(self._model.device) // size, 1))
