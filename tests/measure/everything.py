"""Builds the release binary and takes every measurement. Exits 1 if any misses its target."""

import subprocess
import sys

import demo_sweep
import demo_time
import fault_kill_trials
import kill_trials
import versus_k6
import versus_prometheus_client
import versus_reelay
from product import ROOT


def real_repeats() -> bool:
    """These figures come from tests, which need SHAKEDOWN_TEST_DATA."""
    command = ["cargo", "test", "--release", "--quiet", "real::repeats", "--", "--ignored", "--nocapture"]
    return subprocess.run(command, cwd=ROOT, check=False).returncode == 0


def window_frames() -> bool:
    return subprocess.run(["cargo", "bench", "--quiet", "--bench", "frames"], cwd=ROOT, check=False).returncode == 0


if __name__ == "__main__":
    subprocess.run(["cargo", "build", "--release"], cwd=ROOT, check=True)
    measures = [demo_time.measure, versus_reelay.measure, versus_prometheus_client.measure, window_frames]
    measures += [kill_trials.measure, fault_kill_trials.measure, real_repeats, demo_sweep.measure]
    measures += [versus_k6.measure]
    missed = [measure for measure in measures if not measure()]
    sys.exit(bool(missed))
