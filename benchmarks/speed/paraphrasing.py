"""Paraphrasing each choice's facts, against `generate` on padded batches with the same settings and barred words."""

import random

from benchmarks.common import data, seconds_for
from benchmarks.speed.tools import empty_cache, race, require
from kaqa import Augmenter, read_questions
from kaqa.batches import in_chunks
from kaqa.config import Paraphrase
from kaqa.describe.beams import EXTRA_TOKENS, Beams, barring
from kaqa.describe.paraphrase import relation_words
from kaqa.seq2seq import load_seq2seq

QUESTIONS, BATCH = 100, 32


def stock(facts: list[tuple[str, str]], settings: Paraphrase) -> list[str]:
    (tokenizer, model), best = load_seq2seq(settings.model), []
    for batch in in_chunks(facts, BATCH):
        sentences, phrases = (
            tokenizer(list(each), add_special_tokens=False)["input_ids"] for each in zip(*batch, strict=True)
        )
        output = model.generate(
            **tokenizer([settings.prompt.format(text) for text, _ in batch], padding=True, return_tensors="pt"),
            num_beams=settings.beams,
            num_return_sequences=settings.beams,
            max_new_tokens=max(map(len, sentences)) + EXTRA_TOKENS,
            logits_processor=[barring(phrases, settings.beams)],
        )
        best += tokenizer.batch_decode(output[:: settings.beams], skip_special_tokens=True)
    return best


def measure() -> list[dict]:
    questions, settings = (
        random.Random(8).sample(read_questions(data("commonsenseqa/train.jsonl")), QUESTIONS),
        Paraphrase(),
    )
    triplets = [fact.triplets[0] for each in Augmenter.load().evidence(questions) for own in each for fact in own]
    facts = [(triplet.text, relation_words(triplet)) for triplet in triplets]
    load_seq2seq(settings.model)  # so that neither side waits for imports
    with empty_cache():
        ours, beams = seconds_for(Beams(settings.model, settings.prompt, settings.beams).for_sentences, dict(facts))
    theirs, best = seconds_for(stock, facts, settings)
    same = sum(text.strip() in beams[sentence] for (sentence, _), text in zip(facts, best, strict=True)) / len(facts)
    check = require(same > 0.8, f"{same:.0%} of its best beams are among kaqa's; {len(beams):,} facts are distinct")
    return [race(f"Paraphrasing {len(facts):,} facts", f"`generate`, batches of {BATCH}", theirs, ours, 2, check)]
