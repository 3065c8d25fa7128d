"""One reader for every file of rows: JSON Lines, JSON, CSV, TSV, spreadsheets and Parquet."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from kaqa.errors import KaqaError, require
from kaqa.formats import delimited
from kaqa.formats.text import check_file, extension, first_line, open_text, read_lines

Names = Sequence[str]  # the names that one column may go by, the usual one first

_HEADER_WITHIN = 50
_DECODER = json.JSONDecoder()
_VALUE_START = re.compile(r"[^\s,\[\]\ufeff]")
_JSON = (".json", ".jsonl", ".ndjson")
_SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods")


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """`Answer Key`, `answer_key` and `answerKey` are one column."""
    return re.sub(r"[\W_]+", "", name).lower()


def as_text(value: Any) -> str:
    if isinstance(value, dict | list):
        raise KaqaError(f"found a {'list' if isinstance(value, list) else 'nested object'} where text belongs")
    if isinstance(value, float) and value.is_integer():  # spreadsheets hold 1984 as 1984.0
        value = int(value)
    return "" if value is None else " ".join(str(value).split())


@dataclass(slots=True)
class Row:
    line: int
    data: Mapping[str, Any]

    def get(self, names: Names) -> Any:
        by_key = {column_key(name): value for name, value in self.data.items()}
        return next((by_key[name] for name in names if name in by_key), None)

    def has(self, names: Names) -> bool:
        return any(column_key(name) in names for name in self.data)

    def text(self, names: Names) -> str:
        return as_text(self.get(names))

    def required(self, names: Names) -> str:
        if text := self.text(names):
            return text
        raise KaqaError(f"'{names[0]}' is missing or empty; fill it in or remove the row")


def read_rows(path: Path, needed: Sequence[Names]) -> Iterator[Row]:
    """The rows that are not empty. A table's header is its first row that names all the `needed` columns."""
    check_file(path)
    if extension(path) == ".parquet":
        return _parquet(path)
    if extension(path) in _SPREADSHEETS:
        return _spreadsheet(path, needed)
    if extension(path) in _JSON or first_line(path).startswith("{"):
        return _json(path)
    for skip, line in enumerate(islice(read_lines(path), _HEADER_WITHIN)):
        for separator in delimited.SEPARATORS:
            if _is_header(delimited.split_line(line, separator), needed):
                cells = delimited.read_cells(path, separator, skip)
                return _under_header(path, next(cells)[1], cells)
    raise _no_header(path, needed)


def is_text_table(path: Path) -> bool:
    return extension(path) not in (".parquet", *_SPREADSHEETS, *_JSON)


def read_headerless(path: Path, columns: Sequence[str]) -> Iterator[Row]:
    """Rows of a text table whose columns are known by position."""
    opening = [line for line in islice(read_lines(path), _HEADER_WITHIN) if line.strip()]

    def fitting_lines(separator: str) -> int:
        return sum(len(delimited.split_line(line, separator)) >= len(columns) for line in opening)

    separator = max(delimited.SEPARATORS, key=fitting_lines)
    rows = _under_header(path, columns, delimited.read_cells(path, separator))
    return (row for row in rows if [column_key(cell) for cell in row.data.values()] != list(columns))


def _is_header(cells: Sequence[Any], needed: Sequence[Names]) -> bool:
    keys = {column_key(str(cell)) for cell in cells}
    return all(keys.intersection(names) for names in needed)


def _no_header(path: Path, needed: Sequence[Names]) -> KaqaError:
    names = ", ".join(names[0] for names in needed)
    return KaqaError(
        f"{path} has no header row that names {names}; add one (for graphs and arguments, or use --format)"
    )


def _under_header(path: Path, header: Sequence[Any], rows: Iterable[tuple[int, Sequence[Any]]]) -> Iterator[Row]:
    names = [as_text(name) for name in header]
    while not names[-1]:
        names.pop()
    keys = [column_key(name) for name in names]
    if repeated := [name for name, key in zip(names, keys, strict=True) if key and keys.count(key) > 1]:
        raise KaqaError(f"{path} has more than one column called '{repeated[0]}'; rename or remove one")
    for line, cells in rows:
        if any(map(as_text, cells[len(names) :])):
            raise KaqaError(
                f"{path}, line {line} has more than the {len(names)} expected fields; "
                "put quotes around text that contains the separator"
            )
        if list(cells[: len(names)]) != names and any(map(as_text, cells)):  # joined files repeat their header
            yield Row(line, {name: cell for name, cell in zip(names, cells, strict=False) if name})


def _json(path: Path) -> Iterator[Row]:
    for line, value in _json_values(path):
        if not isinstance(value, dict):
            raise KaqaError(f"{path}, line {line}: expected a JSON object with named fields")
        yield Row(line, value)


def _json_values(path: Path) -> Iterator[tuple[int, Any]]:
    if re.fullmatch(r"\{.*\}", first_line(path)):  # JSON Lines, which may be larger than memory
        for line, text in enumerate(read_lines(path), 1):
            yield from _values_in(text, path, line)
        return
    with open_text(path) as stream:
        text = stream.read()
    if text.lstrip().startswith("[") and not text.rstrip().endswith("]"):
        raise KaqaError(f"{path} opens a JSON list that never closes; is the file cut off?")
    yield from _values_in(text, path, 1)


def _values_in(text: str, path: Path, line: int) -> Iterator[tuple[int, Any]]:
    """Values one after another, on one line or many each, with or without a list around them."""
    start = end = 0
    while following := _VALUE_START.search(text, end):
        line, start = line + text.count("\n", start, following.start()), following.start()
        try:
            value, end = _DECODER.raw_decode(text, start)
            if "\\ud" in text[start:end].lower():
                json.dumps(value, ensure_ascii=False).encode()  # half a surrogate pair would crash the tokenizer
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", "broken characters or nesting")
            raise KaqaError(f"{path}, line {line} is not valid JSON ({reason}); mend or remove it") from None
        yield line, value


def _spreadsheet(path: Path, needed: Sequence[Names]) -> Iterator[Row]:
    calamine = require("python_calamine", "tables")
    try:
        book = calamine.CalamineWorkbook.from_path(path)
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in book.sheet_names
        }
    except calamine.CalamineError as error:
        raise KaqaError(f"{path} is not a readable spreadsheet ({error}); save it again") from None
    headers = {
        name: number
        for name, rows in sheets.items()
        for number in reversed(range(min(len(rows), _HEADER_WITHIN)))
        if _is_header(rows[number], needed)
    }
    if not headers:
        raise _no_header(path, needed)
    if len(headers) > 1:
        raise KaqaError(f"{path} has data on several sheets ({', '.join(headers)}); keep one in the file")
    [(name, number)] = headers.items()
    return _under_header(path, sheets[name][number], enumerate(sheets[name][number + 1 :], number + 2))


def _parquet(path: Path) -> Iterator[Row]:
    parquet = require("pyarrow.parquet", "tables")
    try:
        rows = (row for batch in parquet.ParquetFile(path).iter_batches() for row in batch.to_pylist())
        yield from (Row(number, row) for number, row in enumerate(rows, 1))
    except ValueError:
        raise KaqaError(f"{path} is not a whole Parquet file; save it again") from None
