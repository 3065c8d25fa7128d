"""Sizes past which input is refused at once. docs/files.md lists them."""

import re

from kaqa.errors import KaqaError

TEXT_CHARACTERS = 20_000
CONCEPT_CHARACTERS = 1_000
LINE_CHARACTERS = 4_000_000
CHOICES = 20  # Flan-T5 has no single token for some later letters
TOP_TRIPLETS = 50

_UNPAIRED_SURROGATE = re.compile("[\ud800-\udfff]")


def check_text(text: str, what: str) -> None:
    if not text.strip():
        raise KaqaError(f"the {what} is empty; give it some text")
    if len(text) > TEXT_CHARACTERS:
        raise KaqaError(f"the {what} has {len(text):,} characters; shorten it to {TEXT_CHARACTERS:,} or fewer")
    if _UNPAIRED_SURROGATE.search(text):
        raise KaqaError(f"the {what} has bytes that are not UTF-8; check the terminal's or the program's encoding")
