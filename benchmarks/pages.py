"""Putting measured tables and plots into the docs."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib import rcParams
from matplotlib.figure import Figure


def markdown(header: Sequence[str], rows: Sequence[Sequence]) -> str:
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in [header, ["---"] * len(header), *rows])


def rewrite(page: Path, blocks: Mapping[str, str]) -> None:
    """Each block goes between `<!-- NAME -->` and `<!-- end -->`."""
    text = page.read_text("utf-8")
    for name, block in blocks.items():
        text = re.sub(rf"(<!-- {name} -->).*?(<!-- end -->)", rf"\1\n{block}\n\2", text, flags=re.DOTALL)
    page.write_text(text, "utf-8")


def bar_chart(
    path: Path,
    values: Mapping[str, float],
    label: str,
    margins: Sequence[float] | None = None,
    logarithmic: bool = False,
) -> None:
    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "kaqa"})
    width = 4 + 0.075 * max(map(len, values), default=0)
    figure, neutral = Figure(figsize=(width, 1 + 0.27 * len(values)), layout="constrained"), int(logarithmic)
    axes = figure.subplots()
    lengths = [value - neutral for value in values.values()]
    axes.barh(list(values), lengths, left=neutral, xerr=margins, log=logarithmic, color="#7aa6d6")
    axes.invert_yaxis()
    axes.axvline(neutral, color="black", linewidth=0.8)
    axes.set_xlabel(label)
    figure.savefig(path, metadata={"Date": None, "Creator": None})
