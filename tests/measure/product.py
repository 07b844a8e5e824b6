"""Calls the release binary, and reports figures against their targets."""

import json
import os
import resource
import socket
import subprocess
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("SHAKEDOWN", ROOT / "target/release/shakedown"))


def result_of(*arguments: str | Path) -> dict[str, Any]:
    """The JSON of a command that must exit 0."""
    return dict(json.loads(subprocess.run([BINARY, *arguments, "--json"], check=True, stdout=subprocess.PIPE).stdout))


def timed(command: list[str | Path]) -> tuple[float, float, str]:
    """The user and system time of all threads of a command, its wall time, and its output."""
    before, begun = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime - before.ru_utime + after.ru_stime - before.ru_stime, time.monotonic() - begun, output


def free_address() -> str:
    with socket.create_server(("127.0.0.1", 0)) as unused:
        return f"127.0.0.1:{unused.getsockname()[1]}"


def report(figure: str, target: str, *, is_met: bool) -> bool:
    print(f"{'ok' if is_met else 'MISSED'}: {figure} (target: {target})", flush=True)
    return is_met
