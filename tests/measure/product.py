"""Calls the release binary, and reports figures against their targets."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("SHAKEDOWN", ROOT / "target/release/shakedown"))


def result_of(*arguments: str | Path) -> dict[str, Any]:
    """The JSON of a command that must exit 0."""
    return dict(json.loads(subprocess.run([BINARY, *arguments, "--json"], check=True, stdout=subprocess.PIPE).stdout))


def report(figure: str, target: str, *, is_met: bool) -> bool:
    print(f"{'ok' if is_met else 'MISSED'}: {figure} (target: {target})", flush=True)
    return is_met
