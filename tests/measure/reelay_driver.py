"""Prints Reelay's verdict on a CSV file of truth values: `reelay_driver.py FILE FORMULA`.

Nearly all of its time goes to Reelay's own `update`. A row is not parsed, but looked up among the few distinct ones,
and the monitor answers only when its value changes.
"""

import sys
from functools import cache
from pathlib import Path

import reelay


def holds(path: Path, formula: str) -> bool:
    update = reelay.discrete_timed_monitor(pattern=formula, semantics="boolean", condense=True).update
    with path.open() as file:
        names = next(file).strip().split(",")[1:]

        @cache
        def sample(cells: str) -> dict[str, bool]:
            return {name: cell == "True" for name, cell in zip(names, cells.strip().split(","), strict=True)}

        changes = [change for line in file if (change := update(sample(line.partition(",")[2])))]
    return bool(changes[-1]["value"])


if __name__ == "__main__":
    print("holds" if holds(Path(sys.argv[1]), sys.argv[2]) else "violated")
