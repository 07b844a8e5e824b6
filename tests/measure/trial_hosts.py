"""Processes for one kill trial: one behind sshd, two of this machine, and one that Shakedown runs."""

import json
import os
import subprocess
import time
from pathlib import Path

FAULTS = [
    '{ kind = "pause", service = "far", duration = "2s" }',
    '{ kind = "pause", service = "near", duration = "2s" }',
    '{ kind = "kill", service = "mortal", duration = "2s" }',
    '{ kind = "kill", service = "own", duration = "2s" }',
]
GONE = "Z"


def status(process: int | str) -> tuple[str, int]:
    """The state of a process, and its parent."""
    try:
        state, parent = Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2].split()[:2]
    except (OSError, ValueError):
        return GONE, 0
    return state, int(parent)


class Hosts:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.faults = FAULTS
        self.processes = [subprocess.Popen(self.server(name)) for name in ["far", "near", "mortal"]]
        services = [
            f'{{ name = "far", process = {{ hosts = ["target"], pid_file = "{folder}/far" }} }}',
            '{ name = "near", process.pid_file = "near" }',
            f'{{ name = "mortal", process = {{ pid_file = "mortal", start = {json.dumps(self.server("mortal"))} }} }}',
            f'{{ name = "own", process.run = {json.dumps(self.server("own"))} }}',
        ]
        config = os.environ["SSH_CONFIG"]
        self.target = f'{{ kind = "hosts", ssh_config = "{config}", service = [{", ".join(services)}] }}'
        while GONE in map(self.state, ["far", "near", "mortal"]):
            time.sleep(0.05)

    def server(self, name: str) -> list[str]:
        """It writes its id to a file, and ends with that file."""
        # A word that names a file makes it part of the version, and this one changes with each start.
        script = 'f=$(echo "$0" | cut -c2-); echo $$ > "$f.new"; mv "$f.new" "$f"; while [ -e "$f" ]; do sleep 1; done'
        return ["sh", "-c", script, f"@{self.folder / name}"]

    def state(self, name: str) -> str:
        file = self.folder / name
        return status(file.read_text().strip())[0] if file.exists() else GONE

    def injections(self) -> set[str]:
        found = {
            "pause over ssh": self.state("far") in ("T", GONE),
            "local pause": self.state("near") in ("T", GONE),
            "local kill": self.state("mortal") == GONE,
            "own process": self.state("own") != GONE,
        }
        return {what for what, is_there in found.items() if is_there}

    def close(self) -> None:
        for process in self.processes:
            process.kill()
            process.wait()
