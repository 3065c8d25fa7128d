"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from kaqa.errors import KaqaError

QuestionFile = Annotated[
    Path, Argument(metavar="FILE", help="JSON Lines, JSON, CSV, TSV, xlsx, Parquet, hub:NAME:SPLIT, or - for stdin.")
]
Output = Annotated[Path | None, Option("-o", "--output", help="The file to write. Default: stdout.")]
Graph = Annotated[Path | None, Option("--kg", help="A folder from 'kaqa kg build'. Default: the bundled core.")]
SelectorName = Annotated[str | None, Option("--selector", help="links, cckg, paths or tree. Default: links.")]
Facts = Annotated[int | None, Option(help="The most triplets or paths for each choice. Default: 3.")]
ArgumentSelector = Annotated[str | None, Option(help="tree (the default), cckg, paths or links.")]
Size = Annotated[int | None, Option(help="tree, links, paths: the most triplets or paths.")]
PruneBy = Annotated[str | None, Option(help="cckg: similarity (the default) or pagerank.")]
Anchors = Annotated[str | None, Option(help="cckg: triplets (the default), constituents or mentions.")]
Join = Annotated[str | None, Option(help="cckg: weighted (the default), unweighted-one or unweighted-all.")]
PathsPerPair = Annotated[int | None, Option("-k", help="cckg: shortest paths for each pair of anchors. Default: 1.")]
TopTriplets = Annotated[int | None, Option("-m", help="cckg: top triplets for each side. Default: 3.")]
Prune = Annotated[float | None, Option(help="cckg: how far to prune, from 0 to 1. Default: 1.")]
Hops = Annotated[int | None, Option(help="paths: the longest path. Default: 2.")]
Describe = Annotated[
    str | None, Option(help="Any of template,paraphrase,retrieval. Default: template, and retrieval given a corpus.")
]
Corpus = Annotated[str | None, Option(metavar="DIR|URL", help="A corpus from 'kaqa corpus index'.")]
ReaderName = Annotated[str, Option("--reader", help="A trained reader's folder, or a Flan-T5 model.")]
NoKnowledge = Annotated[bool, Option("--no-knowledge", help="Answer without the graph.")]
Weights = Annotated[Path | None, Option(help="Evidence weights from 'kaqa fit', for a Flan-T5 reader.")]
Ids = Annotated[Path | None, Option(help="Use only the questions whose ids this file lists, one a line.")]
Column = Annotated[
    list[str] | None,
    Option(
        metavar="NAME=YOURS", help="A column with another name, such as question=Frage or choices=x,y,z. Repeatable."
    ),
]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]


def knowledge(describe: str | None, **settings: Any) -> dict[str, Any]:
    """Command-line options as keys of `Knowledge`."""
    return {"describe": comma_list(describe), **settings}


def columns(pairs: list[str] | None) -> dict[str, str]:
    split = [pair.partition("=") for pair in pairs or ()]
    if wrong := [name for name, _, own in split if not own.strip()]:
        raise KaqaError(f"--column {wrong[0]} names no column of the file; write it as NAME=YOURS")
    return {name.strip().lower(): own for name, _, own in split}


def comma_list(text: str | None) -> list[str] | None:
    return None if text is None else [part.strip() for part in text.split(",") if part.strip()]
