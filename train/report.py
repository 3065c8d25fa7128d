"""The grid's results as the tables and the plot of docs/results.md."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from benchmarks.pages import bar_chart, markdown, rewrite
from kaqa.evaluate.accuracy import paired_comparison
from train.runs import HERE, Run

PAGE = HERE.parent / "docs" / "results.md"
_PAPERS_SELECTOR = "paths, 2 hops"


class Line(NamedTuple):
    """A row of a table. `right` has a row per seed and a column per question."""

    right: np.ndarray
    results: list[dict[str, Any]]

    def gain_over(self, other: "Line") -> dict[str, Any]:
        return paired_comparison(self.right.mean(0), other.right.mean(0))


def write_report(grid: dict[str, dict[str, list[Run]]]) -> None:
    tables = {name: _lines(rows) for name, rows in grid.items()}
    blocks = {name: _table(tables[name]) for name in ("mini", "minilm", "signals", "deberta")}
    others = {name: lines for name, lines in tables.items() if name not in blocks}
    blocks["others"] = _other_data(others)
    for name in ("mini", "minilm"):
        gain = _gain(tables[name]["links"], tables[name][_PAPERS_SELECTOR])
        blocks[name] += f"\n\n`links` over `{_PAPERS_SELECTOR}`: {gain}."
    rewrite(PAGE, blocks)
    _plot(tables)


def _lines(rows: dict[str, list[Run]]) -> dict[str, Line]:
    lines, following = {}, []
    for name, runs in reversed(rows.items()):
        results = [result for run in runs or following if (result := run.result())]
        if results:
            bits = [list(map(int, result["right" if runs else "right_without_facts"])) for result in results]
            lines[name] = Line(np.array(bits), results)
        following = runs
    return dict(reversed(lines.items()))


def _gain(line: Line, control: Line) -> str:
    paired = line.gain_over(control)
    return "" if line is control else "{:+.1f} ({:.1f} to {:.1f})".format(paired["gain"], *paired["gain_interval"])


def _minutes(line: Line) -> str:
    return f"{np.mean([result['training_processor_seconds'] for result in line.results]) / 60:.1f}"


def _with_controls(lines: dict[str, Line]) -> Iterator[tuple[str, Line, Line]]:
    for name, line in lines.items():
        if name.startswith("no knowledge"):
            control = line
        yield name, line, control


def _table(lines: dict[str, Line]) -> str:
    rows = []
    for name, line, control in _with_controls(lines):
        seeds = ", ".join(f"{100 * seed:.1f}" for seed in line.right.mean(1))
        accuracy = f"{100 * line.right.mean():.1f}" + (f" ({seeds})" if len(line.right) > 1 else "")
        rows.append([name, len(line.right), accuracy, _gain(line, control), _minutes(line)])
    return markdown(["Knowledge", "Seeds", "Dev accuracy", "Gain (95% interval)", "Core-minutes a run"], rows)


def _other_data(tables: dict[str, dict[str, Line]]) -> str:
    rows = []
    for name, (control, line) in ((name, lines.values()) for name, lines in tables.items()):
        result, accuracies = line.results[0], [f"{100 * each.right.mean():.1f}" for each in (control, line)]
        sizes = [f"{result[key]:,}" for key in ("train_questions", "held_out_questions", "dev_questions")]
        error = 100 * control.right.std() / np.sqrt(control.right.size)
        rows.append([name, " / ".join(sizes), *accuracies, f"{error:.1f}", _minutes(line)])
    header = ["Data", "Trained on / held out / dev", "No knowledge", "links", "Standard error", "Core-minutes"]
    return markdown(header, rows)


def _plot(tables: dict[str, dict[str, Line]]) -> None:
    gains = {
        f"{table}: {name}": line.gain_over(control)
        for table, lines in tables.items()
        for name, line, control in _with_controls(lines)
        if line is not control
    }
    middles = {name: each["gain"] for name, each in gains.items()}
    margins = [each["gain_interval"][1] - each["gain"] for each in gains.values()]
    bar_chart(PAGE.with_suffix(".svg"), middles, "Points of dev accuracy over no knowledge (95% interval)", margins)
