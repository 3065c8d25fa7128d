"""kaqa eval."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from kaqa.cli import options
from kaqa.errors import KaqaError

app = typer.Typer(help="Score results on the papers' tasks.")


@app.command()
def explagraphs(
    file: Annotated[Path, Argument(help="An ExplaGraphs split: belief, argument, stance and gold graph.")],
    kg: options.Graph = None,
    bertscore: Annotated[bool, Option(help="G-BERTScore, which loads roberta-large and takes the longest.")] = True,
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
    """Select a graph for each argument, and compare it with the gold graph.

    kaqa eval explagraphs dev.tsv --kg explaknow --selector cckg -m 1
    """
    from kaqa.evaluate.explagraphs import evaluate
    from kaqa.formats.explagraphs import read_explagraphs
    from kaqa.progress import say
    from kaqa.select.base import stream
    from kaqa.select.registry import load_selector

    rows = list(read_explagraphs(file))
    if not rows or not all(gold for _, gold in rows):
        raise KaqaError(f"{file} lacks gold graphs; every row needs one in its fourth column")
    chosen = load_selector(
        selector, kg, size=size, m=m, prune=prune, prune_by=prune_by, anchors=anchors, join=join, k=k, hops=hops
    )
    scorer = None
    if bertscore:
        from kaqa.evaluate.bertscore import GraphBertScore

        scorer = GraphBertScore()
    scores = evaluate(
        list(stream(chosen, [context for context, _ in rows])), [gold for _, gold in rows], bertscore=scorer
    )
    if scores["ged_bounds"]:
        say(f"ged is an upper bound: the search was cut short on {scores['ged_bounds']} graph(s).")
    print(json.dumps(scores))
