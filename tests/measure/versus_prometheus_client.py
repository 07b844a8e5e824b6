"""The CPU time of `record` beside that of prometheus-api-client, reading the same series from a real Prometheus.

PROMETHEUS_BIN names the folder of `prometheus` and `promtool`, as under `.ci/servers`.
"""

import csv
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from product import BINARY, free_address, report, timed

SERIES = 1_000
POINTS = 10_000
START = 1_700_000_000
END = START + POINTS - 1
TRIES = 3
LEAST = 2
DRIVER = Path(__file__).with_name("prometheus_client_driver.py")


def write_history(path: Path) -> None:
    """Noise with all seventeen digits, as rates and quantiles have."""
    noise = random.Random(1)
    with path.open("w") as file:
        for series in range(SERIES):
            file.writelines(f'load{{n="{series}"}} {noise.gauss(100, 10)} {at}\n' for at in range(START, END + 1))
        file.write("# EOF\n")


@contextmanager
def prometheus(folder: Path) -> Iterator[str]:
    """The URL of a server that holds the series."""
    programs = Path(os.environ["PROMETHEUS_BIN"])
    write_history(folder / "history")
    backfill = ["tsdb", "create-blocks-from", "openmetrics", "--quiet", "history", "data"]
    subprocess.run([programs / "promtool", *backfill], cwd=folder, check=True)
    address = free_address()
    options = [f"--config.file={os.devnull}", "--storage.tsdb.path=data", "--storage.tsdb.retention.time=100y"]
    options += [f"--web.listen-address={address}", "--log.level=error"]
    with subprocess.Popen([programs / "prometheus", *options], cwd=folder) as server:
        try:
            for _ in range(120):
                with suppress(OSError), urllib.request.urlopen(f"http://{address}/-/ready"):
                    break
                time.sleep(0.5)
            yield f"http://{address}"
        finally:
            server.kill()


def values_in(table: Path) -> int:
    with table.open() as file:
        return sum(len(list(filter(None, row[1:]))) for row in csv.reader(file)) - SERIES


def measure() -> bool:
    with tempfile.TemporaryDirectory() as name, prometheus(folder := Path(name)) as url:
        ours: list[str | Path] = [BINARY, "record", "--prometheus", url, "--query", "load=load", "--step", "1s"]
        ours += ["--from", str(START), "--to", str(END)]
        theirs: list[str | Path] = [sys.executable, DRIVER, url, "load", str(START), str(END)]
        # Taking turns spreads any drift of the machine over both.
        tries = [(timed([*ours, "--project", folder / f"{n}.shakedown"]), timed(theirs)) for n in range(TRIES)]
        timed([*ours, "--csv", folder / "load.csv"])
        if {values_in(folder / "load.csv"), *(int(client[2]) for _, client in tries)} != {SERIES * POINTS}:
            sys.exit("some values did not arrive")
    cpu = [statistics.median(pair[side][0] for pair in tries) for side in (0, 1)]
    wall = [statistics.median(pair[side][1] for pair in tries) for side in (0, 1)]
    print(f"| record | {cpu[0]:.1f} | {wall[0]:.0f} |\n| prometheus-api-client | {cpu[1]:.1f} | {wall[1]:.0f} |")
    ratio = cpu[1] / cpu[0]
    return report(f"record is {ratio:.1f} times faster in CPU time", str(LEAST), is_met=ratio >= LEAST)


if __name__ == "__main__":
    sys.exit(not measure())
