"""The requests per CPU-second of the built-in driver beside those of k6, at fixed rates against one local nginx.

`nginx` and `k6` must be on the PATH. The server counts the requests, and each client's CPU time is that of its whole
process. Shakedown also records and judges its run. k6 keeps nothing, and gets the better of two Go settings.
"""

import json
import math
import os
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

RATES = (1_000, 5_000)
SECONDS = 10
TRIES = 3
LEAST = 2
# A client that sent a smaller share of its requests did not keep the rate, and its figure means nothing.
LEAST_SHARE = 0.97


def served(url: str) -> int:
    with urllib.request.urlopen(f"{url}/status") as page:
        return int(page.readlines()[2].split()[2])


@contextmanager
def nginx(folder: Path) -> Iterator[str]:
    """The URL of a server that answers at once."""
    address = free_address()
    paths = "".join(f"{kind}_temp_path temp;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    server = f"server {{ listen {address}; location / {{ return 200 ok; }} location /status {{ stub_status; }} }}"
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events { worker_connections 4096; }"
        f"http {{ access_log off; keepalive_requests 100000000; {paths} {server} }}"
    )
    with subprocess.Popen(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            for _ in range(100):
                with suppress(OSError):
                    served(f"http://{address}")
                    break
                time.sleep(0.1)
            yield f"http://{address}"
        finally:
            process.kill()


def shakedown(folder: Path, url: str, rate: int) -> list[str | Path]:
    (folder / "load.toml").write_text(
        f"name = 'Load'\nrepeats = 1\ntarget.kind = 'local'\nworkload = {{ url = '{url}', rate = {rate} }}\n"
        f"schedule = {{ warm_up = '0s', calm = '{SECONDS}s' }}\n"
        "hypothesis = [{ name = 'None fails', claim = 'always client_errors <= 0' }]"
    )
    return ["env", f"SHAKEDOWN_STATE_DIR={folder}", BINARY, "run", folder / "load.toml", "--yes", "--json"]


def k6(folder: Path, url: str, rate: int, threads: int) -> list[str | Path]:
    scenario = {"executor": "constant-arrival-rate", "rate": rate, "duration": f"{SECONDS}s", "preAllocatedVUs": 100}
    options = {"discardResponseBodies": True, "systemTags": [], "scenarios": {"load": scenario}}
    (folder / "load.js").write_text(
        f"import http from 'k6/http'; export const options = {json.dumps(options)};"
        f"export default function () {{ http.get('{url}'); }}"
    )
    flags = ["--quiet", "--no-usage-report", "--no-summary", "--no-thresholds", "--address=", "--log-output=none"]
    return ["env", f"GOMAXPROCS={threads}", "GOGC=800", "k6", "run", *flags, folder / "load.js"]


def efficiency(command: list[str | Path], url: str, rate: int) -> float:
    """Requests per CPU-second; 0 if the rate was not kept."""
    before = served(url)
    cpu, _, _ = timed(command)
    requests = served(url) - before - 1
    return requests / cpu if requests >= LEAST_SHARE * rate * SECONDS else 0


def measure() -> bool:
    ratios, rows = [], []
    with tempfile.TemporaryDirectory() as name, nginx(folder := Path(name)) as url:
        for rate in RATES:
            commands = [shakedown(folder, url, rate), *(k6(folder, url, rate, n) for n in (1, os.cpu_count() or 1))]
            # Taking turns spreads any drift of the machine over all.
            tries = [[efficiency(command, url, rate) for command in commands] for _ in range(TRIES)]
            ours, theirs = statistics.median(row[0] for row in tries), max(max(row[1:]) for row in tries)
            ratios.append(ours / theirs if theirs else math.nan)
            rows.append(f"| {rate:,} | {ours:,.0f} | {theirs:,.0f} | {ratios[-1]:.1f} |")
    print("| Rate | Shakedown, the median | k6, its best | Ratio |", *rows, sep="\n")
    figure = " and ".join(f"{ratio:.1f}" for ratio in ratios)
    is_met = all(ratio >= LEAST for ratio in ratios)
    return report(f"the driver sends {figure} times the requests per CPU-second of k6", str(LEAST), is_met=is_met)


if __name__ == "__main__":
    sys.exit(not measure())
