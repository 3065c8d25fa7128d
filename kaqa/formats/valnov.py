"""Arguments with a topic, and with labels for validity and novelty."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from kaqa.errors import KaqaError
from kaqa.formats.arguments import CONCLUSION, PREMISE
from kaqa.formats.items import ID, all_good, items_in
from kaqa.formats.tables import Columns, Names, Row, check_columns, read_rows
from kaqa.formats.text import spooled
from kaqa.records import Argument, BadRow

_TOPIC, _VALIDITY, _NOVELTY = ("topic",), ("validity", "valid"), ("novelty", "novel")
_LABELS = {"1": 1, "+1": 1, "yes": 1, "true": 1, "-1": -1, "\u22121": -1, "no": -1, "false": -1, "0": 0}


def read_unlabelled(source: Path | str, columns: Columns | None = None) -> list[Argument | BadRow]:
    return _read(source, [PREMISE, CONCLUSION], _argument, columns)


def read_labelled(source: Path | str, columns: Columns | None = None) -> list[Argument]:
    """A label is 1 for yes, -1 for no, or 0 where the annotators disagreed."""
    arguments = all_good(_read(source, [PREMISE, CONCLUSION, _VALIDITY, _NOVELTY], _labelled, columns))
    used = {label for each in arguments for label in each.labels}
    if 0 in used and -1 not in used:
        raise KaqaError(f"{source} has the labels 0 and 1, but 0 means undecided here; write 'no' as -1")
    return arguments


def read_ratings(path: Path) -> list[tuple[str, tuple[int, int]]]:
    """The ids and labels in a file of predictions."""
    rows = read_rows(path, [_VALIDITY, _NOVELTY])
    return all_good(items_in(path, rows, lambda row, name: (name, _labels(row)), "predictions"))


def _read(
    source: Path | str, needed: list[Names], make: Callable[[Row, str], Argument], columns: Columns | None
) -> list[Argument | BadRow]:
    check_columns(columns, [PREMISE, CONCLUSION, ID, _TOPIC, _VALIDITY, _NOVELTY])
    with spooled(source) as path:
        return items_in(Path(source), read_rows(path, needed, columns), make, "arguments")


def _argument(row: Row, name: str) -> Argument:
    return Argument(row.required(PREMISE), row.required(CONCLUSION), name, row.text(_TOPIC))


def _labelled(row: Row, name: str) -> Argument:
    return replace(_argument(row, name), labels=_labels(row))


def _labels(row: Row) -> tuple[int, int]:
    written = [row.required(names).casefold().removesuffix(".0") for names in (_VALIDITY, _NOVELTY)]
    if unknown := [label for label in written if label not in _LABELS]:
        raise KaqaError(f"'{unknown[0]}' is no label; write 1 for yes, -1 for no, or 0 for undecided")
    return _LABELS[written[0]], _LABELS[written[1]]
