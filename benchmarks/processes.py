"""A whole process's seconds and peak memory, on Linux or macOS."""

import json
import resource
import subprocess
import sys
import time
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure(command, limit=None, environment=None):
    """None if the command takes more than `limit` seconds."""
    # A child starts with its parent's peak, so a small process in between starts the command.
    launcher = [sys.executable, "-S", __file__, json.dumps([limit, *map(str, command)])]
    done = subprocess.run(launcher, capture_output=True, encoding="utf-8", env=environment)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return Cost(*json.loads(done.stdout)) if done.stdout else None


def launch(limit, *command):
    start = time.perf_counter()
    try:
        status = subprocess.run(command, stdout=subprocess.DEVNULL, timeout=limit).returncode
    except subprocess.TimeoutExpired:
        return 0
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print([time.perf_counter() - start, peak / (2**20 if sys.platform == "darwin" else 2**10)])
    return status


if __name__ == "__main__":
    sys.exit(launch(*json.loads(sys.argv[1])))
