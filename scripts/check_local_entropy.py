"""The shell around any loss's minimiser: the theory's training error e(β) against the chains'.

    python scripts/check_local_entropy.py --dim 300 --samples 20

Samples differ mostly in e(0), which needs no saddle point. So each is taken as e(β)/e(0).
"""

import argparse

import numpy as np

from rl_tui.engine.core.types import Array, Bias
from rl_tui.engine.fits import fit
from rl_tui.engine.fits.samplers.metropolis import ShellSampler
from rl_tui.engine.theory.flat_minima.any_loss import minimiser_of
from rl_tui.engine.theory.flat_minima.fixed_norm import Clouds
from rl_tui.engine.theory.flat_minima.local_entropy import Shell

BETAS, DISTANCE = (0.0, 0.5, 1.0, 2.0), 0.15
SETTINGS: tuple[tuple[str, Clouds, float, Bias], ...] = (
    ("logistic", Clouds(0.7, 1, 0.5), 0.1, None),
    ("hinge", Clouds(0.7, 1, 0.5), 1.0, None),
    ("hinge", Clouds(0.7, 1, 0.5), 0.0, None),
    ("logistic", Clouds(1.5, 0.6, 0.3), 0.1, "learned"),
    ("hinge", Clouds(1.5, 0.6, 0.3), 0.5, "learned"),
    ("squared-hinge", Clouds(1.5, 2, 0.3), 1.0, -0.3),
)


def sampled(loss: str, clouds: Clouds, lam: float, bias: Bias, p: int, seed: int) -> Array:
    """NaN where the chains do not mix."""
    rng, n = np.random.default_rng(seed), round(clouds.alpha * p)
    y = np.where(rng.random(n) < clouds.rho, 1.0, -1.0)
    X = y[:, None] / np.sqrt(p) + np.sqrt(clouds.delta) * rng.standard_normal((n, p))
    reference = fit(X, y, loss=loss, lam=lam, bias=bias)
    sampler = ShellSampler(X, y, reference.theta, reference.bias, DISTANCE, rng)
    rungs = [sampler.rung(beta) for beta in BETAS]
    if not reference.converged:
        raise SystemExit(f"sample {seed} of the {loss} loss has no certified fit")
    return np.array([rung.error if rung.mixed else np.nan for rung in rungs])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dim", type=int, default=300)
    parser.add_argument("--samples", type=int, default=20)
    arguments = parser.parse_args()
    for loss, clouds, lam, bias in SETTINGS:
        reference = minimiser_of(loss, clouds, lam, bias)
        assert not isinstance(reference, str)
        shell = Shell(clouds, reference, DISTANCE)
        theory = np.array([shell.at_beta(beta).error for beta in BETAS])
        seeds = range(arguments.samples)
        found = np.array([sampled(loss, clouds, lam, bias, arguments.dim, x) for x in seeds])
        found = found[np.isfinite(found).all(axis=1)]
        found[:, 1:] /= found[:, :1]
        theory[1:] /= theory[0]
        sems = found.std(axis=0, ddof=1) / np.sqrt(len(found))
        print(f"{loss}, {clouds}, λ = {lam}, b = {bias}: {len(found)} samples mixed")
        for beta, expected, mean, sem in zip(BETAS, theory, found.mean(axis=0), sems, strict=True):
            name = f"e({beta:g})/e(0)" if beta else "e(0)"
            print(f"  {name:12} {expected:.4f} against {mean:.4f} ± {sem:.4f}", flush=True)


if __name__ == "__main__":
    main()
