"""A 50-point theory curve of each synthetic model, against that of random labels."""

from functools import partial

import rl_tui
from benchmarks.harness import Comparison, cpu_time

MODELS = {
    "teacher": {"labels": "teacher"},
    "teacher on power-law": {"data": "power-law", "labels": "teacher", "teacher_noise": 0.1},
    "teacher, L1": {"labels": "teacher", "teacher_density": 0.1, "l1": 0.3},
    "teacher on power-law, L1": {"data": "power-law", "labels": "teacher", "l1": 0.3},
    "two-clouds, L1": {"data": "two-clouds", "l1": 0.3},
}
SQUARE_ONLY = {
    "teacher-linear on power-law": {"data": "power-law", "labels": "teacher-linear"},
    "three clusters": {"data": "clusters"},
}


def measure() -> list[Comparison]:
    rows = []
    for loss in ("square", "logistic", "hinge"):
        curve = partial(rl_tui.predict, loss=loss, alpha="0.25:5:50", lam=0.1)
        curve()
        for name, keys in (MODELS | (SQUARE_ONLY if loss == "square" else {})).items():
            peer, ours = cpu_time(curve, 9), cpu_time(partial(curve, **keys), 9)
            reached = f"{len(ours.value.failures)} points failed"
            work = f"{name}, {loss}"
            rows.append(
                Comparison(work, "random labels", ours.seconds, peer.seconds, reached, "", 0.5)
            )
    return rows
