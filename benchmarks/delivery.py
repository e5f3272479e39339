"""Peak memory of a run on a Dask worker, against the size of its pool. Linux only.

python benchmarks/delivery.py [GIGABYTES]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

DIM = 200
LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]


def start(module: str, *words: object) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", module, *map(str, words)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def peaks(processes: dict[str, subprocess.Popen[bytes]]) -> dict[tuple[str, str], int]:
    """Until the runner ends: the kernel's peak of resident memory, and ours of the private part."""
    found: dict[tuple[str, str], int] = {}
    while processes["runner"].poll() is None:
        for name, process in processes.items():
            with suppress(OSError):
                for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
                    if line.startswith(("VmHWM", "RssAnon")):
                        key, size = (name, line.split(":")[0]), 1024 * int(line.split()[1])
                        found[key] = max(found.get(key, 0), size)
        time.sleep(0.02)
    return found


def main(folder: Path, pool_bytes: float) -> None:
    os.environ.update({f"RL_TUI_{name}": str(folder / name) for name in ("CACHE", "RUNS", "STATE")})
    rows = np.random.default_rng(0).integers(-99, 99, (int(pool_bytes / 8 / DIM), DIM), np.int8)
    np.save(folder / "rows.npy", rows)
    job = ["run", "--data", folder / "rows.npy", "--alpha", "2", "--loss", "hinge", "--seeds", "2"]
    if start("rl_tui", *job, "--workers", 1).wait():
        sys.exit("the pool could not be prepared")
    contact = ["--scheduler-file", folder / "scheduler.json"]
    processes = {
        "scheduler": start("distributed.cli.dask_scheduler", *LOOPBACK, *contact, "--port", 0),
        "worker": start("distributed.cli.dask_worker", *LOOPBACK, *contact, "--no-nanny"),
    }
    try:
        while not ((file := folder / "scheduler.json").exists() and file.read_text()):
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        processes["runner"] = start("rl_tui", *job, "--cluster", address)
        found = peaks(processes)
    finally:
        for process in processes.values():
            process.kill()
    print(f"exit code {processes['runner'].returncode}; pool of {pool_bytes / 1e9:.2f} GB")
    for (name, kind), size in found.items():
        print(f"{name:10} {kind:8} {size / 1e9:5.2f} GB {size / pool_bytes:5.2f} × the pool")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), 1e9 * float(sys.argv[1] if len(sys.argv) > 1 else 1))
