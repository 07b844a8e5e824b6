"""The CPU time of `verify` beside that of Reelay, as whole commands on the same million-row files."""

import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from product import BINARY, report
from timescales import FAMILIES, Family

ROWS = 1_000_000
BOUNDS = [10, 1_000]
TRIES = 5
LEAST_MEAN = 10
LEAST_EACH = 5
DRIVER = Path(__file__).with_name("reelay_driver.py")


def cpu_seconds(command: list[str | Path], verdict: str) -> float:
    """The user and system time of all threads of a command, whose output must start with `verdict`."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.run(command, check=False, stdout=subprocess.PIPE, text=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if not output.lower().startswith(verdict):
        sys.exit(f"{command} did not answer {verdict}: {output}")
    return after.ru_utime - before.ru_utime + after.ru_stime - before.ru_stime


def speed_ups(family: Family, bound: int, trace: Path) -> list[float]:
    """How many times faster `verify` is on a trace that holds, and on one that is violated at its end."""
    ours: list[str | Path] = [BINARY, "verify", trace, "--formula", family.for_shakedown(bound)]
    theirs: list[str | Path] = [sys.executable, DRIVER, trace, family.for_reelay(bound)]
    ratios, cells = [], ""
    for verdict in ["holds", "violated"]:
        family.write_trace(trace, bound, ROWS, seed=1, violated=verdict == "violated")
        # Taking turns spreads any drift of the machine over both.
        tries = [(cpu_seconds(ours, verdict), cpu_seconds(theirs, verdict)) for _ in range(TRIES)]
        shakedown, reelay = map(statistics.median, zip(*tries, strict=True))
        ratios.append(reelay / shakedown)
        cells += f" {shakedown:.3f} | {reelay:.2f} | {ratios[-1]:.1f} |"
    print(f"| {family.name} | {bound:,} |{cells}", flush=True)
    return ratios


def measure() -> bool:
    print("| Family | Bound | Holds: verify | Reelay | Ratio | Violated: verify | Reelay | Ratio |")
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder, "trace.csv")
        ratios = [ratio for family in FAMILIES for bound in BOUNDS for ratio in speed_ups(family, bound, trace)]
    mean, least = statistics.geometric_mean(ratios), min(ratios)
    figure = f"verify is {mean:.1f} times faster as a geometric mean, and at least {least:.1f} times"
    return report(figure, f"{LEAST_MEAN} and {LEAST_EACH}", is_met=mean >= LEAST_MEAN and least >= LEAST_EACH)


if __name__ == "__main__":
    sys.exit(not measure())
