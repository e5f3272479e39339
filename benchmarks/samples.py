"""The draws that the solver benchmarks share, and how a peer's answer is timed and graded."""

import itertools
import math
import multiprocessing
import signal
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from benchmarks.harness import Comparison, Timed, cpu_time
from rl_tui.engine.core.types import Array
from rl_tui.engine.data import DataSpec, GaussianClusters, Pool, load
from rl_tui.engine.fits import Fit, Request, fit_requests
from rl_tui.engine.losses import LOSSES
from rl_tui.runs.storage.places import Places

SOURCES = {
    "Gaussian": ("gaussian", "none"),
    "power law": ("power-law", "none"),
    "MNIST + erf": ("mnist", "random:erf"),
}
# The wide grid: every kind of features, with every kind of labels that it has.
KINDS = [*((source, labels) for source in SOURCES for labels in ("random", "teacher"))]
KINDS.append(("MNIST + erf", "true"))
ALPHAS = (0.5, 2, 4)
TEACHER_NOISE = 0.3  # as a share of its output's spread
# A peer is stopped after this many times our time, or after the least patience, in seconds.
PATIENCE, LEAST_PATIENCE = 8, 0.3


@dataclass(frozen=True, eq=False)
class Task:
    """A draw, and one fit to make of it."""

    name: str
    X: Array
    y: Array
    request: Request

    @property
    def scaled(self) -> Array:
        """x/√p, as the peers take it."""
        return self.X / math.sqrt(self.X.shape[1])

    def ours(self, repeats: int = 3) -> Timed[Fit]:
        """From raw X to the certificate, sharing nothing."""
        return cpu_time(
            lambda: fit_requests(self.X, self.y, [self.request], output="sign")[0], repeats
        )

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


def sample(source: str, alpha: float, p: int = 1000) -> tuple[Array, Array, np.random.Generator]:
    """Rows, their classes, and the generator for their labels."""
    rng, n, data = np.random.default_rng(0), round(alpha * p), _data(source, p)
    if isinstance(data, Pool):
        rows = rng.choice(data.size, n, replace=False)
        return data.rows[rows], np.asarray(data.labels)[rows], rng
    return data.draw(rng, n).X, np.zeros(n), rng


def task(
    loss: str, source: str, lam: float, alpha: float, p: int = 1000, labels: str = "random"
) -> Task:
    X, classes, rng = sample(source, alpha, p)
    y = rng.choice([-1.0, 1.0], len(X)) if labels == "random" else 1.0 - 2 * (classes % 2)
    if labels == "teacher":
        output = X @ rng.standard_normal(p)
        y = np.sign(output + TEACHER_NOISE * output.std() * rng.standard_normal(len(X)))
    name = f"{loss}, {source}, {labels}, λ = {lam:g}, α = {alpha:g}"
    return Task(name, X, y, Request(loss, lam))


def wide_grid(loss: str, lams: Sequence[float]) -> Iterator[Task]:
    for (source, labels), alpha, lam in itertools.product(KINDS, ALPHAS, lams):
        yield task(loss, source, lam, alpha, labels=labels)


def fastest(
    peers: Mapping[str, Callable[[float], Array]],
    tolerances: Sequence[float],
    is_accurate: Callable[[Array], bool],
    our_seconds: float,
) -> tuple[str, Timed[Array | None]]:
    """The peer that first reaches our accuracy, each at the loosest tolerance that does."""
    limit = max(PATIENCE * our_seconds, LEAST_PATIENCE)
    accurate: dict[str, Timed[Array | None]] = {}
    short: dict[str, Timed[Array | None]] = {}
    for name, solve in peers.items():
        for tolerance in tolerances:
            timed = capped(partial(solve, tolerance), limit)
            if timed.value is not None and is_accurate(timed.value):
                if timed.seconds < 3 * our_seconds:  # close, so timed again as ours is: warm
                    timed = Timed(timed.value, cpu_time(partial(solve, tolerance), 3).seconds)
                accurate[name], limit = timed, min(limit, 1.3 * timed.seconds + 0.03)
                break
            # If none gets there, the time of its last attempt is a lower bound.
            short[f"{name}, short of our accuracy"] = Timed(None, timed.seconds)
            if timed.value is None:
                break
    return min((accurate or short).items(), key=lambda pair: pair[1].seconds)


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
def _data(source: str, p: int) -> GaussianClusters | Pool:
    data, features = SOURCES[source]
    return load(DataSpec(data, features=features, dim=p), Places.find().folders)
