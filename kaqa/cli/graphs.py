"""kaqa graph."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kaqa import storage
from kaqa.cli import options
from kaqa.errors import KaqaError
from kaqa.records import Context


def graph(
    file: Annotated[Path | None, Argument(metavar="[FILE]", help="Arguments, with premise and conclusion.")] = None,
    premise: Annotated[str | None, Option(help="One premise, or a lone text.")] = None,
    conclusion: Annotated[str | None, Option(help="Its conclusion.")] = None,
    output: Annotated[
        Path | None, Option("-o", "--output", help="A .jsonl, .html, .svg, .graphml, .dot, .csv or .txt file.")
    ] = None,
    as_json: options.AsJson = False,
    kg: options.Graph = None,
    format: Annotated[str | None, Option(help="For a file with no header: explagraphs.")] = None,
    selector: options.ArgumentSelector = None,
    size: options.Size = None,
    m: options.TopTriplets = None,
    prune: options.Prune = None,
    prune_by: options.PruneBy = None,
    anchors: options.Anchors = None,
    join: options.Join = None,
    k: options.PathsPerPair = None,
    hops: options.Hops = None,
) -> None:
    """Explain arguments as graphs. An option of cckg or paths chooses that selector.

    kaqa graph --premise "Smoking causes cancer." --conclusion "Cigarettes are dangerous." -o graph.html
    """
    from kaqa.export import files, plain, terminal
    from kaqa.formats.arguments import read_arguments

    if (file is None) == (premise is None) or (file and conclusion is not None):
        raise KaqaError("give either a FILE, or --premise with an optional --conclusion")
    contexts = read_arguments(file, format) if file else [Context(premise or "", conclusion or "")]
    write = files.writer_for(output) if output else plain.write_jsonl if as_json else terminal.show_subgraphs
    storage.check_output(output, file)
    from kaqa.select.base import stream
    from kaqa.select.registry import load_selector

    chosen = load_selector(
        selector, kg, size=size, m=m, prune=prune, prune_by=prune_by, anchors=anchors, join=join, k=k, hops=hops
    )
    with storage.whole_file(output) as target:
        write(stream(chosen, contexts), target)
