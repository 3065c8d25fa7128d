"""A text's phrases of two or more words, read off spaCy's dependency parse."""

import os
from collections.abc import Sequence
from functools import cache
from typing import Any

from kaqa.errors import KaqaError, require


@cache
def _parser() -> Any:
    name = os.environ.get("KAQA_SPACY_MODEL", "en_core_web_sm")
    try:
        return require("spacy", "constituents").load(name, exclude=["ner", "lemmatizer"])
    except OSError:
        raise KaqaError(f"spaCy's model {name} is missing; run python -m spacy download en_core_web_sm") from None


def constituents(texts: Sequence[str]) -> list[list[str]]:
    """For each text: itself, its noun phrases, and each word's subtree: whole, from the word on, and up to an "and"."""
    found = []
    for text, parse in zip(texts, _parser().pipe(texts), strict=True):
        spans = [parse[start : word.right_edge.i + 1] for word in parse for start in (word.left_edge.i, word.i)]
        spans += [parse[word.head.left_edge.i : word.i] for word in parse if word.dep_ == "cc"]
        phrases = [span.text for span in (*spans, *parse.noun_chunks) if sum(not word.is_punct for word in span) > 1]
        found.append(list(dict.fromkeys([text, *phrases])))
    return found
