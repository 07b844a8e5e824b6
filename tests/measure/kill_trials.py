"""Kills an experiment at random moments until it finishes, and compares the result with an unbroken one."""

import json
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from random import Random

from product import BINARY, report, result_of

DEMO = ["demo", "--faults", "F2,F6,F9", "--project"]
KILLS = 100


def runs_in(project: Path) -> int:
    """How many runs are committed, as SQLite itself tells. It reads only, and leaves recovery to the product."""
    try:
        with closing(sqlite3.connect(f"{project.as_uri()}?mode=ro", uri=True)) as file:
            return int(file.execute("SELECT count(*) FROM runs").fetchone()[0])
    except sqlite3.OperationalError:
        return 0


def exported_runs(project: Path) -> int:
    """How many runs the product can read back."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([BINARY, "export", project, folder], check=False, capture_output=True)
        return len(list(Path(folder).glob("*/*.csv")))


def trial(project: Path, expected: object, longest: float, random: Random) -> Counter[str]:
    """Restarts the experiment after each kill, until one start outlives its delay."""
    counts = Counter(experiments=1)
    command: list[str | Path] = [BINARY, *DEMO, project, "--json"]
    while True:
        with tempfile.TemporaryFile() as output:
            with subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL) as process:
                # Squaring aims more kills at the first moments, in which the project is created or recovered.
                time.sleep(longest * random.random() ** 2)
                finished = runs_in(project)
                process.kill()
            if process.returncode >= 0:
                output.seek(0)
                counts["wrong results"] += process.returncode != 0 or json.load(output) != expected
                return counts
        counts["kills"] += 1
        counts["lost runs"] += max(0, finished - exported_runs(project))


def measure() -> bool:
    random = Random(1)
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        start = time.monotonic()
        expected = result_of(*DEMO, Path(folder, "unbroken"))
        longest = (time.monotonic() - start) / 2
        while counts["kills"] < KILLS:
            counts.update(trial(Path(folder, str(counts["experiments"])), expected, longest, random))
    figure = ", ".join(f"{counts[what]} {what}" for what in ["kills", "experiments", "lost runs", "wrong results"])
    return report(figure, "none lost or wrong", is_met=counts["lost runs"] + counts["wrong results"] == 0)


if __name__ == "__main__":
    sys.exit(not measure())
