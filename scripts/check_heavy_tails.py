"""The theory of Student rows: its quadrature against a plain one, and its values against fits.

python scripts/check_heavy_tails.py quadrature
python scripts/check_heavy_tails.py fits --dim 200 --seeds 10
"""

import argparse
import itertools
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy

import rl_tui
from rl_tui.engine.core.types import Array
from rl_tui.engine.losses import LOSSES, Loss
from rl_tui.engine.theory import Mixture, Prediction, solve_curve
from rl_tui.engine.theory.numerics.scales import ScaleRule, Scales, StudentScales
from rl_tui.engine.theory.teachers.curve import solve_teacher
from rl_tui.engine.theory.teachers.model import Teacher

METRICS = ("train_loss", "train_error", "test_error", "test_mse")
SETTINGS: dict[str, dict[str, object]] = {
    "random labels": {"bias": "none,0.6"},
    "signs": {"labels": "teacher", "bias": "learned"},
    "noisy signs": {"teacher_noise": 0.3, "label_noise": 0.05, "bias": "none,0.6"},
    "real targets": {"labels": "teacher-linear", "teacher_noise": 0.3, "bias": "none,0.6"},
    "L1, random labels": {"l1": 0.2, "lam": 0.1},
    "L1, signs": {"teacher_density": 0.2, "l1": 0.2, "lam": 0.1},
}


@dataclass(frozen=True)
class EvenScales(Scales):
    """The trapezoid rule in log τ, with SciPy's density, and no knowledge of the integrand."""

    tail: float
    step: float

    @property
    def nodes(self) -> tuple[Array, Array]:
        law = scipy.stats.invgamma(self.tail / 2, scale=(self.tail - 2) / 2)
        tau = np.exp(np.arange(*np.log([law.ppf(1e-14), law.isf(1e-18)]), self.step))
        weights = tau * law.pdf(tau)
        return tau, weights / weights.sum()

    def rule(self, V: Array) -> ScaleRule:
        tau, weights = self.nodes
        owner = np.repeat(np.arange(len(V)), len(tau))
        return ScaleRule(owner, np.tile(tau, len(V)), np.tile(weights, len(V)))


def predicted(scales: Scales, labels: str, loss: Loss, lam: float, bias: float) -> list[Prediction]:
    if labels == "random":
        rows = Mixture(np.ones(1), np.ones((1, 1)), None, np.full(1, 0.5), scales)
        return solve_curve(rows, loss.name, lam, [0.1, 0.7, 3, 30], bias)
    teacher = Teacher(np.ones(1), np.ones(1), 0.3, 0.05 if labels == "signs" else None, scales)
    return solve_teacher(teacher, loss.name, lam, [0.7, 3], bias=bias)


def gap_between(one: dict[str, float], other: dict[str, float]) -> float:
    """The largest; relative for a value above 1, and infinite where only one has a value."""
    if not one or one.keys() != other.keys():
        return np.inf
    return max(abs(one[x] - other[x]) / max(1, other[x]) for x in one.keys() & {*METRICS})


def check_quadrature() -> None:
    for tail, labels in itertools.product((2.001, 3, 10), ("random", "signs", "targets")):
        gaps = []
        losses = [LOSSES["square"]] if labels == "targets" else LOSSES.built_in.values()
        for loss, lam, bias in itertools.product(losses, (0, 0.01, 10), (0.0, 0.6)):
            even = EvenScales(tail, 0.02 if labels == "random" else 0.1)
            ours, plain = (
                predicted(x, labels, loss, lam, bias) for x in (StudentScales(tail), even)
            )
            for one, other in zip(ours, plain, strict=True):
                gaps.append((gap_between(one.values, other.values), loss.name, lam, bias))
        gap, *where = max(gaps)
        print(f"ν = {tail}, {labels}: {len(gaps)} points, within {gap:.1e} at {where}", flush=True)


def check_fits(dim: int, seeds: int, folder: Path) -> None:
    for number, (name, own) in enumerate(SETTINGS.items()):
        losses = "square" if name == "real targets" else ",".join(LOSSES.built_in)
        keys = {"data": "student", "tail": "2.1,3,6", "alpha": "0.5,3", "lam": "0,0.1", **own}
        config = rl_tui.Config(**keys, loss=losses, dim=dim, seeds=seeds, workers=1)
        summary = rl_tui.run(config, out=folder / str(number))
        rows = [row for row in summary.rows if row["metric"] in METRICS and row["z"] is not None]
        beyond = sum(abs(row["z"]) > 3 for row in rows)
        print(f"{name}: {len(rows)} values, {beyond} beyond 3 s.e.; {len(summary.failures)} failed")
        for worst in (
            max(rows, key=lambda row: abs(row["z"])),
            max(rows, key=lambda row: abs(row["mean"] - row["theory"])),
        ):
            where = [worst[key] for key in ("metric", "loss", "tail", "alpha", "lam", "bias")]
            gap = worst["mean"] - worst["theory"]
            print(
                f"  {gap:+.4f} on {worst['theory']:.4f}, z = {worst['z']:+.1f}: {where}", flush=True
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=("quadrature", "fits"))
    parser.add_argument("--dim", type=int, default=200)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="where the runs are kept")
    arguments = parser.parse_args()
    if arguments.check == "quadrature":
        check_quadrature()
        return
    with tempfile.TemporaryDirectory() as scratch:
        check_fits(arguments.dim, arguments.seeds, arguments.keep or Path(scratch))


if __name__ == "__main__":
    main()
