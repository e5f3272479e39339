"""Check the theory of margins by simulation, and its verdict where the answer is known.

    python scripts/check_margins.py [--dim 100] [--repetitions 200] [NAME ...]

Each case's repetitions are judged together, and again in separate runs of 5 and of 20.
"""

import argparse
from collections import Counter
from typing import Any

import rl_tui
from rl_tui.engine.report.margin_distance import distance_between
from rl_tui.engine.report.margins import PooledMargins

LOSSES = "square,logistic,hinge,squared-hinge"
SIZES = (5, 20)
DIGITS = {"data": "digits", "features": "random:relu", "lam": 1}
UNEVEN = {"data": "digits", "preprocess": "standardize", "alpha": 1.5}
EXACT_FITS = {"lam": 0, "alpha": 0.5, "loss": "square,hinge,squared-hinge"}
THRESHOLDS = {"lam": 0.001, "alpha": "1,2", "loss": "square,hinge"}
RIGHT: dict[str, dict[str, Any]] = {
    "gaussian": {},
    "exact-fits": EXACT_FITS,
    "no-penalty": {"lam": 0, "alpha": 4},
    "thresholds": THRESHOLDS,
    "mixture": {"data": "mixture", "bias": 0.5},
    "blocks": {"data": "blocks", "lam": 1},
    "two-clouds": {"data": "two-clouds", "rho": 0.7, "bias": "learned", "lam": 1},
    "stiff-bias": {"data": "two-clouds", "rho": 0.7, "bias": "learned", "lam": 100},
    "lasso": {"data": "two-clouds", "l1": 0.5},
    "teacher": {"labels": "teacher"},
    "noisy-teacher": {"data": "power-law", "teacher_noise": 0.2, "label_noise": 0.1},
    "student": {"data": "student", "tail": 3},
    "student-teacher": {"data": "student", "tail": 2.5, "teacher_noise": 0.2, "bias": 0.3},
    "pool": DIGITS | {"theory": "resolved"},
    "pool-classes": DIGITS | {"classes": "even/odd", "bias": "learned", "label_noise": 0.1},
    "pool-teacher": DIGITS | {"labels": "teacher"},
    "pool-thresholds": DIGITS | THRESHOLDS | {"theory": "resolved"},
    "pool-exact-fits": DIGITS | EXACT_FITS | {"theory": "resolved"},
    "uneven": UNEVEN | {"theory": "resolved"},
    "mnist": {
        "data": "mnist",
        "lam": 0.01,
        "alpha": 0.5,
        "theory": "resolved",
        "loss": "square,hinge",
    },
}
WRONG: dict[str, dict[str, Any]] = {
    "mnist-as-gaussian": RIGHT["mnist"] | {"theory": "gaussian"},
    "uneven-as-gaussian": UNEVEN | {"theory": "gaussian"},
}


def verdicts_in_runs_of(size: int, margins: PooledMargins, theory: str) -> Counter[str]:
    law, blur = margins.theories[theory], margins.blurs[theory]
    runs = (margins.fits[k : k + size] for k in range(0, len(margins.fits) - size + 1, size))
    return Counter(distance_between(x, law, margins.at, blur).verdict()["verdict"] for x in runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--dim", type=int, default=100)
    parser.add_argument("--repetitions", type=int, default=200)
    parser.add_argument("--workers", type=int, default=1)
    given = parser.parse_args()
    totals = {size: Counter[str]() for size in (*SIZES, given.repetitions)}
    for name in given.names or [*RIGHT, *WRONG]:
        keys = {"loss": LOSSES, "dim": given.dim} | (RIGHT | WRONG)[name]
        summary = rl_tui.run(
            experiment="margins", seeds=given.repetitions, workers=given.workers, **keys
        )
        for each in summary.margins:
            place = f"{name:18} {each.at['loss']:13} α {each.at['alpha']:<4.2g} {each.side:8}"
            if not each.distances:
                print(f"{place} no distance: {each.scalars[0]['note']}")
            for theory, found in each.distances.items():
                tallies = {size: verdicts_in_runs_of(size, each, theory) for size in totals}
                alarms = ", ".join(f"{x['deviates']}/{x.total()}" for x in tallies.values())
                sizes = f"{found.value:.4f} (noise {found.noise:.4f}, size {found.allowance:.4f})"
                print(f"{place} {sizes} deviates in {alarms}", flush=True)
                for size, tally in tallies.items() if name in RIGHT else ():
                    totals[size] += tally
    for size, tally in totals.items():
        print(f"where the theory is right, in runs of {size}: {dict(tally)}")


if __name__ == "__main__":
    main()
