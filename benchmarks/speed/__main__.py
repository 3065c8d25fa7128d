"""kaqa and its baselines side by side, for docs/speed.md: python -m benchmarks.speed [PART ...]

Parts that have a stored result are measured again only if they are named. Run it on an idle machine.
"""

import json
import subprocess
import sys

from benchmarks.common import RESULTS, machine
from benchmarks.speed.report import RACES, TIMINGS, write_report

STORE = RESULTS / "speed.json"
_MEASURE = "import json, benchmarks.speed.{} as part; print('\\n' + json.dumps(part.measure()))"


def main(names: list[str]) -> None:
    parts, results = (*RACES, *TIMINGS), json.loads(STORE.read_bytes()) if STORE.exists() else {}
    if unknown := set(names) - set(parts):
        sys.exit(f"There is no part {min(unknown)}; choose from {', '.join(parts)}.")
    for name in names or [each for each in parts if each not in results]:
        # A process each, so that no part finds another's caches and threads.
        output = subprocess.check_output([sys.executable, "-c", _MEASURE.format(name)])
        results |= {name: json.loads(output.splitlines()[-1]), "machine": machine()}
        STORE.write_text(json.dumps(results, indent=1) + "\n")
        print(name, *results[name], sep="\n  ", flush=True)
    write_report(results)


if __name__ == "__main__":
    main(sys.argv[1:])
