"""Back-test the forecast: `python -m benchmarks.forecast FOLDER`.

Each trial's records are kept in FOLDER, so that a second call does only what is missing.
"""

import argparse
import os
import re
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from rl_tui.threads import ONE_THREAD

os.environ.update(ONE_THREAD)  # before numpy loads

import pandas as pd

from benchmarks.forecast.backtest import records_of
from benchmarks.forecast.report import report
from benchmarks.forecast.trials import TUNING_TRIALS, UNTOUCHED_TRIALS, Trial


def recorded(folder: Path, trial: Trial) -> pd.DataFrame:
    file = folder / (re.sub(r"\W+", "-", f"{trial.pool} {trial.kind} {trial.times}") + ".csv")
    if not file.exists():
        with warnings.catch_warnings(action="ignore"):
            pd.DataFrame(records_of(trial)).to_csv(file, index=False)
    return pd.read_csv(file)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.forecast", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--tuning", action="store_true", help="some of the pools that set its constants"
    )
    parser.add_argument("--only", default="", help="a pattern for the pool's name and the kind")
    parser.add_argument("--times", type=int, default=1, help="as many pilots as usual")
    parser.add_argument("--workers", type=int)
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    trials = TUNING_TRIALS if given.tuning else UNTOUCHED_TRIALS
    trials = [each for each in trials if re.search(given.only, f"{each.pool} {each.kind}")]
    trials = [replace(each, times=given.times) for each in trials]
    with ProcessPoolExecutor(given.workers) as workers:
        records = pd.concat(workers.map(partial(recorded, given.folder), trials), ignore_index=True)
    print(report(records))


if __name__ == "__main__":
    main()
