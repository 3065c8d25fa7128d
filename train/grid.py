"""Train every run of a grid that has no result yet, and print the table: python train/grid.py train/mini.yaml"""

import json
import subprocess
import sys
from pathlib import Path

import yaml

from kaqa import read_questions
from kaqa.config import read_experiment
from kaqa.evaluate.accuracy import paired_comparison

RESULTS = Path(__file__).parent / "results"


def result_of(name: str, arguments: list[str]) -> dict:
    path, folder = RESULTS / f"{name}.json", Path("runs") / name
    if not path.exists():
        if not folder.exists():
            launch = [sys.executable, "-m", "accelerate.commands.launch", "train.py"]
            subprocess.run([*launch, *arguments, f"output_dir={folder}"], check=True, stdout=sys.stderr)
        dev = read_questions(read_experiment(Path(arguments[0]), arguments[1:]).data.dev, labelled=True)
        answers = map(json.loads, (folder / "dev_answers.jsonl").read_bytes().splitlines())
        right = "".join(str(int(row["prediction"] == each.label)) for row, each in zip(answers, dev, strict=True))
        metrics = json.loads((folder / "metrics.json").read_bytes())
        path.write_text(json.dumps({"arguments": arguments, **metrics, "right": right}, indent=2) + "\n")
    return json.loads(path.read_bytes())


def main(grid: Path) -> None:
    results = {name: result_of(name, line.split()) for name, line in yaml.safe_load(grid.read_bytes()).items()}
    control = list(map(int, next(iter(results.values()))["right"]))
    print("| Run | Dev accuracy | Gain (95% interval) | Minutes |\n|---|---|---|---|")
    for number, (name, result) in enumerate(results.items()):
        paired = paired_comparison(list(map(int, result["right"])), control)
        gain = "{:+.1f} ({:.1f} to {:.1f})".format(paired["gain"], *paired["gain_interval"]) if number else ""
        print(f"| `{name}` | {result['dev_accuracy']:.1f} | {gain} | {result['seconds'] / 60:.1f} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
