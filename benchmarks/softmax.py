"""The softmax on ten classes, against scikit-learn's lbfgs at our accuracy."""

import itertools
import math
import warnings

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.harness import Comparison, cpu_time, overall
from benchmarks.samples import ALPHAS, fastest, proof, sample
from rl_tui.engine.core.types import Array
from rl_tui.engine.fits import Request, fit_requests
from rl_tui.engine.fits.certificate import certify
from rl_tui.engine.fits.draw import Candidate, Draw
from rl_tui.engine.fits.outputs.losses import CrossEntropy

K, DIM = 10, 500
KINDS = (("Gaussian", "random"), ("Gaussian", "teacher"), ("power law", "teacher"))
KINDS += (("MNIST + erf", "true"),)  # type: ignore[assignment]
LAMS = (0.001, 0.1, 10)
TOLERANCES = (1e-6, 1e-7, 1e-8, 1e-9, 1e-10)


def measure() -> list[Comparison]:
    warnings.simplefilter("ignore")
    cells = [cell(*kind, alpha, lam) for kind, alpha, lam in itertools.product(KINDS, ALPHAS, LAMS)]
    return [*cells, *overall("softmax", cells, 3, 0.9)]


def labelled(source: str, labels: str, alpha: float) -> tuple[Array, Array]:
    X, classes, rng = sample(source, alpha, DIM)
    if labels != "true":
        scores = rng.random((len(X), K)) if labels == "random" else X @ rng.normal(size=(DIM, K))
        classes = scores.argmax(axis=1)
    return X, classes


def cell(source: str, labels: str, alpha: float, lam: float) -> Comparison:
    X, classes = labelled(source, labels, alpha)
    Y, request, scaled = np.eye(K)[classes], Request("logistic", lam), X / math.sqrt(DIM)
    ours = cpu_time(lambda: fit_requests(X, Y, [request], output="classes")[0], 3)
    draw, loss = Draw(X, np.ones(len(X))), CrossEntropy()

    def is_accurate(theta: Array) -> bool:
        forces = loss.forces(scaled @ theta, Y)
        candidate = Candidate(theta * draw.scale, 0.0, forces, draw.lam(lam))
        return certify(draw, request, candidate, Y).converged

    def lbfgs(tolerance: float) -> Array:
        model = LogisticRegression(C=1 / lam, fit_intercept=False, tol=tolerance, max_iter=10_000)
        return model.fit(scaled, classes).coef_.T

    peer, theirs = fastest({"lbfgs": lbfgs}, TOLERANCES, is_accurate, ours.seconds)
    name = f"softmax, {source}, {labels}, λ = {lam:g}, α = {alpha:g}"
    stopped = theirs.value is None
    return Comparison(name, peer, ours.seconds, theirs.seconds, proof(ours.value), at_least=stopped)
