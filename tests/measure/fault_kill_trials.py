"""Kills or interrupts experiments with real faults at random moments, and looks from outside at what is left.

It needs Linux, and `SERVERS="sshd kubernetes" .ci/servers`. An argument gives another number of trials than 100.
"""

import os
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from random import Random

from kill_trials import exported_runs
from product import BINARY, report
from trial_cluster import Cluster
from trial_hosts import Hosts, status

TRIALS = 100
SIDE_BY_SIDE = 4
# The seconds within which a signal comes.
AFTER_THE_START = 15
AFTER_A_REQUEST = 3
SECONDS_TO_UNDO = 5
BLOWS = ["SIGINT", "SIGTERM", "SIGKILL", "SIGKILL to the tree", "SIGKILL to the tree"]
PAIR = (
    '{ kind = "command", duration = "2s", '
    'inject = ["touch", "pair"], confirm = ["test", "-e", "pair"], undo = ["rm", "-f", "pair"] }'
)
EXPERIMENT = """
name = "Trial"
repeats = 10
target = {target}
candidate.deploy = {{ kind = "command", run = ["touch", "deploy"], undo = ["rm", "-f", "deploy"] }}
workload = {{ url = "{url}", rate = 5 }}
schedule = {{ warm_up = "0s", calm = "1s", recovery = "0s" }}
fault = [{faults}]
"""


class Edge(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response_only(HTTPStatus.NO_CONTENT)
        self.end_headers()


@dataclass
class Outcome:
    blow: str = ""
    # What was injected when the signal came, and when `recover` began.
    held: set[str] = field(default_factory=set)
    for_recover: set[str] = field(default_factory=set)
    seconds_to_undo: float | None = None
    finished: int = 0
    lost: int = 0
    left: set[str] = field(default_factory=set)
    problems: list[str] = field(default_factory=list)


def kill_tree(root: int) -> None:
    """Freezes a process and its descendants first, so that none of them sees another die."""
    tree: list[int] = []
    found = [root]
    while found:
        for process in found:
            with suppress(ProcessLookupError):
                os.kill(process, signal.SIGSTOP)
        tree += found
        everyone = (int(entry.name) for entry in Path("/proc").iterdir() if entry.name.isdigit())
        found = [process for process in everyone if process not in tree and status(process)[1] in tree]
    for process in reversed(tree):
        with suppress(ProcessLookupError):
            os.kill(process, signal.SIGKILL)


class Trial:
    def __init__(self, folder: Path, system: Hosts | Cluster, random: Random) -> None:
        self.folder, self.system, self.random = folder, system, random
        self.outcome = Outcome(blow=random.choice(BLOWS))
        self.variables = os.environ | {"SHAKEDOWN_STATE_DIR": str(folder / "state"), "TMPDIR": str(folder)}

    def injections(self) -> set[str]:
        return self.system.injections() | {f"command {it}" for it in ["pair", "deploy"] if (self.folder / it).exists()}

    def run(self, url: str) -> Outcome:
        faults = ", ".join(self.random.sample([*self.system.faults, PAIR], 2))
        experiment, project, log = (self.folder / name for name in ["experiment.toml", "project", "log"])
        experiment.write_text(EXPERIMENT.format(target=self.system.target, url=url, faults=faults))
        command: list[str | Path] = [BINARY, "run", experiment, "--yes", "--project", project]
        with log.open("w") as output, subprocess.Popen(command, env=self.variables, stdout=output, stderr=output) as it:
            self.wait(it, log)
            if it.poll() is None:
                self.strike(it)
            else:
                self.outcome.problems.append("it ended before the signal")
        self.recover()
        self.outcome.finished = log.read_text().count("Run kept: ")
        self.outcome.lost = max(0, self.outcome.finished - exported_runs(project))
        is_slow = (self.outcome.seconds_to_undo or 0) > SECONDS_TO_UNDO
        if self.outcome.problems or self.outcome.left or self.outcome.lost or is_slow:
            print(self.outcome, log.read_text(), sep="\n", file=sys.stderr)
        return self.outcome

    def wait(self, process: subprocess.Popen[bytes], log: Path) -> None:
        """Waits for any moment, or in two trials of three for one that follows the request of some act."""
        acts = self.random.choice([0, 0, 1, 2, 3, 4])
        while log.read_text().count(": requested") < acts and process.poll() is None:
            time.sleep(0.02)
        time.sleep(self.random.uniform(0, AFTER_A_REQUEST if acts else AFTER_THE_START))

    def strike(self, process: subprocess.Popen[bytes]) -> None:
        outcome = self.outcome
        outcome.held, start = self.injections(), time.monotonic()
        if outcome.blow.endswith("tree"):
            kill_tree(process.pid)
        else:
            process.send_signal(signal.Signals[outcome.blow])
        if outcome.blow.startswith("SIGKILL"):
            # `recover` either races with the watchdogs, or comes after them.
            time.sleep(self.random.choice([0, 2]))
            return
        left, has_ended = outcome.held, False
        while not has_ended and time.monotonic() < start + 120:
            time.sleep(0.05)
            has_ended, before, left = process.poll() is not None, left, self.injections()
            if before and not left:
                outcome.seconds_to_undo = time.monotonic() - start
        process.kill()
        if left or not has_ended:
            outcome.problems.append(f"it left {left}" if has_ended else "it did not end")

    def recover(self) -> None:
        self.outcome.for_recover = self.injections()
        ended = subprocess.run([BINARY, "recover"], env=self.variables, check=False, capture_output=True, text=True)
        if ended.returncode != 0:
            self.outcome.problems.append(f"recover failed: {ended.stdout}{ended.stderr}")
        # The second look finds an injection that was still on its way.
        self.outcome.left = self.injections()
        time.sleep(2)
        self.outcome.left |= self.injections()


def trial(seed: int, url: str) -> Outcome:
    with tempfile.TemporaryDirectory() as name:
        system: Hosts | Cluster = Hosts(Path(name)) if seed % 3 else Cluster()
        with closing(system):
            return Trial(Path(name), system, Random(seed)).run(url)


def listed(counts: Counter[str]) -> str:
    return ", ".join(f"{what} {count}" for what, count in sorted(counts.items()))


def measure(trials: int = TRIALS) -> bool:
    with ThreadingHTTPServer(("127.0.0.1", 0), Edge) as edge, ThreadPoolExecutor(SIDE_BY_SIDE) as pool:
        threading.Thread(target=edge.serve_forever, daemon=True).start()
        outcomes = list(pool.map(trial, range(trials), [f"http://127.0.0.1:{edge.server_port}/"] * trials))
        edge.shutdown()
    print("signals:", listed(Counter(it.blow for it in outcomes)))
    print("there at the signal:", listed(Counter(what for it in outcomes for what in it.held)))
    print("there when recover began:", listed(Counter(what for it in outcomes for what in it.for_recover)))
    left, failed = sum(bool(it.left) for it in outcomes), sum(bool(it.problems) for it in outcomes)
    lost, finished = sum(it.lost for it in outcomes), sum(it.finished for it in outcomes)
    figure = f"of {trials} trials, {left} left something injected and {failed} went wrong otherwise"
    # Trials in which nothing happened would prove nothing.
    is_met = left + failed + lost == 0 and finished > 0 and any(it.for_recover for it in outcomes)
    is_safe = report(f"{figure}; {lost} of {finished} finished runs lost", "none", is_met=is_met)
    times = [it.seconds_to_undo for it in outcomes if it.seconds_to_undo is not None] or [float("nan")]
    figure = f"all undone {statistics.median(times):.2f} s after SIGINT or SIGTERM, and at worst {max(times):.2f} s"
    return report(figure, f"{SECONDS_TO_UNDO} s", is_met=max(times) <= SECONDS_TO_UNDO) and is_safe


if __name__ == "__main__":
    sys.exit(not measure(*map(int, sys.argv[1:])))
