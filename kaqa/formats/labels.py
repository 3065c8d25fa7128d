"""Which choice is right, whether a file says so by letter, text or number. One convention must fit the whole file."""

from collections.abc import Sequence
from pathlib import Path
from string import ascii_lowercase

from kaqa.errors import KaqaError
from kaqa.formats.delimited import read_list
from kaqa.formats.tables import Row
from kaqa.formats.text import located
from kaqa.records import Question

LABEL = ("label", "answerkey", "answer", "correct", "correctanswer", "gold")


def read_labels(path: Path, rows: Sequence[Row], questions: Sequence[Question]) -> list[int]:
    readings: dict[str, list[int]] = {}
    for number, (row, label) in enumerate(zip(rows, _written_labels(path, rows), strict=True)):
        meanings = _meanings(label.casefold(), questions[number].choices, questions[number].choice_labels)
        readings = {name: readings.get(name, []) for name in meanings if number == 0 or name in readings}
        if not readings:
            raise KaqaError(
                f"{path}, line {row.line}: label '{label}' names none of the choices"
                f"{' in the way that earlier rows do' if meanings else ''}; use a letter or the choice's text"
            )
        for name, indices in readings.items():
            indices.append(meanings[name])
    if "own labels" in readings:
        return readings["own labels"]
    if len({tuple(indices) for indices in readings.values()}) > 1:
        raise KaqaError(f"{path}: the labels could be {' or '.join(readings)}; write them as letters, A for the first")
    return next(iter(readings.values()))


def _written_labels(path: Path, rows: Sequence[Row]) -> list[str]:
    beside = path.with_name(f"{path.name.split('.')[0]}-labels.lst")  # as SocialIQa is published
    if rows[0].get(LABEL) is None and beside.is_file():
        labels = read_list(beside)
        if len(labels) != len(rows):
            raise KaqaError(
                f"{beside} has {len(labels)} labels for {len(rows)} questions; check that they belong together"
            )
        return labels
    labels = []
    for row in rows:
        with located(path, row.line):
            labels.append(row.required(LABEL))
    return labels


def _meanings(label: str, choices: Sequence[str], own_labels: Sequence[str]) -> dict[str, int]:
    bare = label.strip("().").removesuffix(".0")
    conventions = {
        "own labels": (bare, [name.casefold() for name in own_labels]),
        "letters": (bare, list(ascii_lowercase[: len(choices)])),
        "choice texts": (label, [choice.casefold() for choice in choices]),
        "numbers from 0": (bare, [str(index) for index in range(len(choices))]),
        "numbers from 1": (bare, [str(index + 1) for index in range(len(choices))]),
    }
    return {name: values.index(value) for name, (value, values) in conventions.items() if value and value in values}
