"""Train the runs that have no result yet, then rewrite the docs' tables and plot: python -m train.grid [RUN ...]

Name runs, such as minilm-links-seed0, to train only those.
"""

import sys

from train.runs import read_grid


def main(names: list[str]) -> None:
    grid = read_grid()
    runs = {run.name: run for rows in grid.values() for row in rows.values() for run in row}
    if unknown := set(names) - runs.keys():
        sys.exit(f"There is no run {min(unknown)}; choose from {', '.join(runs)}.")
    for name in names or runs:
        if runs[name].result() is None:
            runs[name].train()
    if not names:
        from train.report import write_report

        write_report(grid)


if __name__ == "__main__":
    main(sys.argv[1:])
