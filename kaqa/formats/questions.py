"""Files of multiple-choice questions."""

import ast
import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from kaqa.errors import KaqaError
from kaqa.formats.delimited import read_list
from kaqa.formats.labels import read_labels
from kaqa.formats.tables import Row, as_text, column_key, read_rows
from kaqa.formats.text import located
from kaqa.records import Question

_QUESTION = ("question", "stem", "questiontext")
_CHOICES = ("choices", "options", "answers")
_CHOICE_COLUMN = re.compile(r"(?P<prefix>choice|option|answer|ending|)(?P<place>[a-t]|\d\d?)")


def read_questions(path: Path | str, labelled: bool = False, ids: Path | str | None = None) -> list[Question]:
    """All questions, or those whose ids the file `ids` lists. Labels are read only when asked for."""
    path = Path(path)
    rows = list(read_rows(path, [_QUESTION]))
    if not rows:
        raise KaqaError(f"{path} holds no questions; check the path")
    questions, choice_labels = [], []
    for number, row in enumerate(rows):
        with located(path, row.line):
            nested = row.get(_QUESTION)
            body = Row(row.line, {**row.data, "question": None, **nested}) if isinstance(nested, dict) else row
            stem = body.required(["stem"] if isinstance(nested, dict) else _QUESTION)
            names, choices = zip(*_choices(body), strict=True)
            text = f"{row.text(['context'])} {stem}".strip()
            questions.append(Question(text, choices, row.text(["id", "qid"]) or str(number), row=row.data))
            choice_labels.append(names)
    if labelled:
        labels = read_labels(path, rows, questions, choice_labels)
        questions = [replace(question, label=label) for question, label in zip(questions, labels, strict=True)]
    return questions if ids is None else _listed(questions, Path(ids))


def _choices(row: Row) -> list[tuple[str, str]]:
    """Each choice's own label ('' if it has none) and text."""
    listed = row.get(_CHOICES)
    pairs = _in_list(listed) if listed else _in_columns(row)
    if not pairs:
        raise KaqaError("no choices found; give a 'choices' list, or columns such as A, B, C or choice_1, choice_2")
    return [(as_text(label), as_text(text)) for label, text in pairs]


def _in_list(listed: Any) -> list[tuple[Any, Any]]:
    if isinstance(listed, str):
        listed = _parse_list(listed)
    if isinstance(listed, list):
        rows = [Row(0, choice if isinstance(choice, dict) else {"text": choice}) for choice in listed]
        return [(row.get(["label"]), row.get(["text"])) for row in rows]
    if not isinstance(listed, dict):
        raise KaqaError('\'choices\' is not a list; write it as ["one", "two"], or give each choice a column')
    texts, labels = Row(0, listed).get(["text"]), Row(0, listed).get(["label"])
    if not isinstance(texts, list):
        return list(listed.items())
    if labels is not None and (not isinstance(labels, list) or len(labels) != len(texts)):
        raise KaqaError("the choices' 'label' and 'text' lists differ in length; give each choice one of each")
    return list(zip(labels or [""] * len(texts), texts, strict=True))


def _parse_list(cell: str) -> Any:
    """A list inside one cell, as JSON or as pandas writes it."""
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        if re.search(r"""['"]\s+['"]""", cell):  # numpy omits commas, and Python would join such strings silently
            return None
    try:
        return ast.literal_eval(cell.strip())
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def _in_columns(row: Row) -> list[tuple[Any, Any]]:
    found = [(match, cell) for name, cell in row.data.items() if (match := _CHOICE_COLUMN.fullmatch(column_key(name)))]
    if any(match["prefix"] for match, _ in found):
        found = [(match, cell) for match, cell in found if match["prefix"]]
    if len({(match["prefix"], match["place"].isdigit()) for match, _ in found}) > 1:
        raise KaqaError("choice columns are named in more than one way; keep one series, such as A, B, C")
    pairs = sorted(((match["place"], cell) for match, cell in found), key=lambda pair: (len(pair[0]), pair[0]))
    while pairs and not as_text(pairs[-1][1]):
        pairs.pop()
    return [("" if place.isdigit() else place, cell) for place, cell in pairs]


def _listed(questions: list[Question], ids: Path) -> list[Question]:
    wanted = set(read_list(ids))
    if not wanted:
        raise KaqaError(f"{ids} lists no ids; write one on each line")
    if missing := wanted - {question.id for question in questions}:
        raise KaqaError(
            f"{ids} lists {len(missing)} id(s) that no question has, such as {min(missing)}; check the pair"
        )
    return [question for question in questions if question.id in wanted]
