"""The draws that the solver benchmarks share, and how a peer's answer is timed and graded."""

import math
import multiprocessing
import signal
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from benchmarks.harness import Comparison, Timed, cpu_time
from rl_tui.engine.core.types import Array
from rl_tui.engine.data import DataSpec, Pool, load
from rl_tui.engine.fits import Fit, Request, fit_draw
from rl_tui.engine.losses import LOSSES
from rl_tui.runs.storage.places import Places

SOURCES = {
    "Gaussian": ("gaussian", "none"),
    "MNIST + erf": ("mnist", "random:erf"),
    "CIFAR-10 + relu": ("cifar10", "random:relu"),
}


@dataclass(frozen=True, eq=False)
class Task:
    """A draw with random labels, and one fit to make of it."""

    name: str
    X: Array
    y: Array
    request: Request

    @property
    def scaled(self) -> Array:
        """x/√p, as the peers take it."""
        return self.X / math.sqrt(self.X.shape[1])

    def ours(self, repeats: int = 5) -> Timed[Fit]:
        """From raw X to the certificate, sharing nothing."""
        return cpu_time(lambda: fit_draw(self.X, self.y, [self.request])[0], repeats)

    def objective(self, theta: Array) -> float:
        h = self.y * (self.scaled @ theta)
        total = LOSSES[self.request.loss].value(h).sum() + self.request.lam / 2 * theta @ theta
        return float(total) / len(h)

    def compare(
        self, ours: Timed[Fit], peer: str, theirs: Timed[Array | None], target: float | None = None
    ) -> Comparison:
        reached = "stopped"
        if theirs.value is not None:
            excess = self.objective(theirs.value) - self.objective(ours.value.theta)
            reached = f"objective {excess:+.0e} a sample from ours"
        stopped = theirs.value is None
        return Comparison(
            self.name,
            peer,
            ours.seconds,
            theirs.seconds,
            proof(ours.value),
            reached,
            target,
            stopped,
        )


def task(loss: str, source: str, lam: float, alpha: float, p: int = 1000) -> Task:
    rng, n = np.random.default_rng(0), round(alpha * p)
    if source == "Gaussian":
        X = rng.standard_normal((n, p))
    else:
        pool = _pool(source, p)
        X = pool.rows[rng.choice(pool.size, n, replace=False)]
    name = f"{loss}, {source}, λ = {lam:g}, α = {alpha:g}"
    return Task(name, X, rng.choice([-1.0, 1.0], n), Request(loss, lam))


def proof(fit: Fit) -> str:
    verdict = "" if fit.converged else ", NOT CERTIFIED"
    return f"gap {fit.gap:.0e}, residual {fit.residual:.0e}{verdict}"


def capped(work: Callable[[], Array], seconds: float) -> Timed[Array | None]:
    """Time a peer in a forked child, which the system ends after that much CPU time."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def run() -> None:
        signal.setitimer(signal.ITIMER_PROF, seconds)
        timed = cpu_time(work)
        signal.setitimer(signal.ITIMER_PROF, 0)
        sender.send(timed)

    child = context.Process(target=run)
    child.start()
    sender.close()
    try:
        return receiver.recv()
    except EOFError:
        child.join()
        if child.exitcode != -signal.SIGPROF:
            raise RuntimeError(f"the peer failed with exit code {child.exitcode}") from None
        return Timed(None, seconds)
    finally:
        child.join()


@cache
def _pool(source: str, p: int) -> Pool:
    data, features = SOURCES[source]
    pool = load(DataSpec(data, features=features, dim=p), Places.find().folders)
    assert isinstance(pool, Pool)
    return pool
