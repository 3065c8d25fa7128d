"""Files of premises and conclusions."""

from pathlib import Path

from kaqa.errors import KaqaError
from kaqa.formats.explagraphs import read_explagraphs
from kaqa.formats.tables import read_rows
from kaqa.formats.text import located
from kaqa.records import Context

_PREMISE = ("premise", "premises", "argument", "text")
_CONCLUSION = ("conclusion", "belief", "claim")


def read_arguments(path: Path | str, format: str | None = None) -> list[Context]:
    """A `premise` needs its `conclusion`; a column called `text` may stand alone."""
    path = Path(path)
    if format not in (None, "explagraphs"):
        raise KaqaError(f"'{format}' is not an argument format; use explagraphs, or a header and no --format")
    if format:
        contexts = [context for context, _ in read_explagraphs(path)]
    else:
        contexts = []
        for number, row in enumerate(read_rows(path, [_PREMISE, (*_CONCLUSION, "text")])):
            with located(path, row.line):
                premise = row.required(_PREMISE)
                if not row.has((*_CONCLUSION, "text")):
                    raise KaqaError("'conclusion' is missing; add it, or call a lone text 'text'")
                contexts.append(Context(premise, row.text(_CONCLUSION), row.text(["id"]) or str(number)))
    if not contexts:
        raise KaqaError(f"{path} holds no arguments; check the path")
    return contexts
