"""Head, relation and tail from any source of a graph."""

from collections.abc import Iterator
from pathlib import Path

from kaqa import limits
from kaqa.errors import KaqaError
from kaqa.formats import conceptnet
from kaqa.formats.explagraphs import read_explagraphs
from kaqa.formats.tables import is_text_table, read_headerless, read_rows
from kaqa.formats.text import first_line, located
from kaqa.records import Triple

FORMATS = ("conceptnet", "explagraphs", "triples")

_HEAD = ("head", "subject", "start", "node1", "source", "from", "h")
_RELATION = ("relation", "predicate", "rel", "relationship", "r")
_TAIL = ("tail", "object", "end", "node2", "target", "to", "t")


def read_triples(path: Path, format: str | None = None) -> Iterator[Triple]:
    if format is not None:
        limits.check_choice("format", format, FORMATS)
    if format == "explagraphs":
        return (triple for _, gold in read_explagraphs(path) for triple in gold)
    if format == "conceptnet" or (is_text_table(path) and first_line(path).startswith("/a/[")):
        return conceptnet.read_assertions(path)
    return _table(path, headerless=format == "triples")


def _table(path: Path, headerless: bool) -> Iterator[Triple]:
    columns = _HEAD, _RELATION, _TAIL
    for row in read_headerless(path, [names[0] for names in columns]) if headerless else read_rows(path, columns):
        with located(path, row.line):
            head, relation, tail = (row.required(names) for names in columns)
            if max(len(head), len(relation), len(tail)) > limits.CONCEPT_CHARACTERS:
                raise KaqaError(f"a name has over {limits.CONCEPT_CHARACTERS:,} characters; shorten it")
        yield _plain(head), relation.removeprefix("/r/"), _plain(tail)


def _plain(name: str) -> str:
    return conceptnet.concept_name(name) if name.startswith(conceptnet.ENGLISH) else name
