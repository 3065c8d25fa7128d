"""Opening a corpus by its location, and filling it from files."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from kaqa.errors import KaqaError, require
from kaqa.formats.corpora import corpus_files, read_passages
from kaqa.progress import in_batches
from kaqa.records import Passage
from kaqa.search.address import is_url
from kaqa.search.base import Contents, SentenceIndex

_FEWEST_WORDS = 3  # fewer is a heading or a caption
_MOST_CHARACTERS = 600  # more is a list or a table, and would crowd out a reader's other facts


def open_corpus(location: Path | str, shards: int | None = None, replicas: int | None = None) -> SentenceIndex:
    """A folder or a URL. Nothing is read or contacted until the first call."""
    if is_url(location):
        from kaqa.search.cluster import ClusterIndex

        return ClusterIndex(str(location), shards, replicas)
    if shards is not None or replicas is not None:
        raise KaqaError("shards and replicas are settings of a search server; leave them out for a folder")
    from kaqa.search.embedded import EmbeddedIndex

    return EmbeddedIndex(Path(location))


def split_sentences(passages: Iterable[Passage]) -> Iterator[Passage]:
    segment = require("sentencex", "corpus").segment
    for text, title in passages:
        for line in filter(None, map(str.split, text.splitlines())):
            # Plain spaces only: the splitter crashes on some others.
            for sentence in map(str.strip, segment("en", " ".join(line))):
                if sentence.count(" ") + 1 >= _FEWEST_WORDS and len(sentence) <= _MOST_CHARACTERS:
                    yield Passage(sentence, title)


def index_corpus(sources: Sequence[Path | str], corpus: SentenceIndex, replace: bool = False) -> Contents:
    files = corpus_files(map(Path, sources))
    sentences = split_sentences(chain.from_iterable(map(read_passages, files)))
    if (first := next(sentences, None)) is None:
        raise KaqaError("the files hold no sentences; check that they are text, JSON Lines, Parquet or a wiki dump")
    corpus.add(chain.from_iterable(in_batches(chain([first], sentences), 1000, "Indexing sentences")), replace)
    return corpus.contents()
