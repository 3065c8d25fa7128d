"""A sequence-to-sequence model's beams for sentences, generated in batches and kept on disk."""

import math
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import groupby
from typing import Any

from kaqa import hub
from kaqa.batches import in_chunks
from kaqa.errors import KaqaError
from kaqa.memo import remembered

_BEAMS_PER_BATCH = 256
_EXTRA_TOKENS = 7  # how much longer than its sentence a paraphrase may be


class Beams:
    def __init__(self, model: str, prompt: str, width: int) -> None:
        self.model, self._prompt, self._width = model, prompt, width
        self._depends_on = [hub.revision(model), prompt, width, _EXTRA_TOKENS]

    def for_sentences(self, barred: Mapping[str, str]) -> dict[str, list[str]]:
        """Each sentence's beams, best first, without the phrase that `barred` gives for it. Each batch is saved."""

        def generate(unknown: list[tuple[str, str]]) -> Iterator[Iterable[tuple[tuple[str, str], list[str]]]]:
            for batch in self._batches([sentence for sentence, _ in unknown]):
                phrases = [barred[sentence] for sentence in batch]
                yield zip(zip(batch, phrases, strict=True), self._generate(batch, phrases), strict=True)

        found = remembered("beams", self._depends_on, list(barred.items()), generate)
        return {sentence: beams for (sentence, _), beams in found.items()}

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        from kaqa.seq2seq import load_seq2seq  # a run that finds everything in the cache needs no model

        if (loaded := load_seq2seq(self.model)) is None:
            raise KaqaError(f"'{self.model}' is not a sequence-to-sequence model; choose one like Flan-T5 or BART")
        return loaded

    def _tokens(self, text: str) -> list[int]:
        return list(self._loaded[0](text, add_special_tokens=False)["input_ids"])

    def _batches(self, sentences: list[str]) -> Iterator[list[str]]:
        """Of equal length, so that neither padding nor the length limit depends on a sentence's neighbours."""
        lengths = {sentence: len(self._tokens(sentence)) for sentence in sentences}
        for _, group in groupby(sorted(sentences, key=lengths.__getitem__), lengths.__getitem__):
            yield from in_chunks(group, _BEAMS_PER_BATCH // self._width)

    def _generate(self, sentences: list[str], barred: list[str]) -> list[list[str]]:
        tokenizer, model = self._loaded
        phrases = [self._tokens(phrase) for phrase in barred]

        def bar(written: Any, scores: Any) -> Any:
            for row, tokens in enumerate(written.tolist()):
                if (phrase := phrases[row // self._width]) and tokens[len(tokens) - len(phrase) + 1 :] == phrase[:-1]:
                    scores[row, phrase[-1]] = -math.inf
            return scores

        prompts = [self._prompt.replace("{}", sentence) for sentence in sentences]
        output = model.generate(
            **tokenizer(prompts, padding=True, return_tensors="pt").to(model.device),
            num_beams=self._width,
            num_return_sequences=self._width,
            do_sample=False,
            min_length=0,
            max_new_tokens=len(self._tokens(sentences[0])) + _EXTRA_TOKENS,
            logits_processor=[bar],
        )
        ended = (output[:, 1:] == tokenizer.eos_token_id).any(dim=1).tolist()  # a beam that was cut off is no sentence
        texts = zip(tokenizer.batch_decode(output, skip_special_tokens=True), ended, strict=True)
        return [[text.strip() for text, whole in own if whole] for own in in_chunks(texts, self._width)]
