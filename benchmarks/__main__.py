"""Run the named benchmarks, or all of them: `python -m benchmarks [name ...]`."""

import argparse
import importlib
import os
import pkgutil
import platform
import sys
from pathlib import Path

from benchmarks.harness import Comparison
from rl_tui.threads import ONE_THREAD

# Before numpy loads. Work that wants every core uses processes.
os.environ.update(ONE_THREAD)

SUPPORT = {"__main__", "forecast", "harness", "labels", "processes", "samples"}


def describe(row: Comparison) -> str:
    bound = "≥" if row.at_least else ""
    line = (
        f"{row.work:<50} {bound + format(row.ratio, '.2f'):>8}×  "
        f"{row.our_seconds:.3g} s against {bound}{row.peer_seconds:.3g} s, {row.peer}"
    )
    if row.target is not None:
        line += f"  [target {row.target:.3g}×: {'MISSED' if row.missed else 'met'}]"
    sides = {"ours": row.our_accuracy, "peer": row.peer_accuracy}
    reached = "; ".join(f"{side}: {text}" for side, text in sides.items() if text)
    return f"{line}\n    {reached}" if reached else line


def main() -> int:
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    known = [module.name for module in modules if module.name not in SUPPORT]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="name", help=", ".join(known))
    names = parser.parse_args().names or known
    if strangers := [name for name in names if name not in known]:
        parser.error(f"unknown benchmark {strangers[0]!r}. Allowed: {', '.join(known)}.")

    from rl_tui.engine.core.errors import InputError

    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    complete = True
    for name in names:
        print(f"\n== {name}", flush=True)
        try:
            rows = importlib.import_module(f"benchmarks.{name}").measure()
        except (InputError, ModuleNotFoundError) as error:
            print(f"not run: {error}")
            complete = False
            continue
        print("\n".join(map(describe, rows)), flush=True)
    return 0 if complete else 1


if __name__ == "__main__":
    sys.exit(main())
