"""Users' text made safe to show."""

import re

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]")


def printable(text: str) -> str:
    """Without control characters, which terminals obey and XML forbids."""
    return _CONTROL.sub(" ", text)
