"""Which labels are likely to be wrong. docs/decisions.md has the method."""

from dataclasses import dataclass

import numpy as np
import scipy

from rl_tui.engine.core.linalg import row_blocks
from rl_tui.engine.core.types import Array, Output
from rl_tui.engine.evaluation.truth import Rows
from rl_tui.engine.fits import Request, fit_requests
from rl_tui.engine.forecast.square_path import SquarePath

NEIGHBOURS, MOST_CANDIDATES, BLOCK = 30, 20_000, 500
FOLDS, MOST_PRODUCTS = 5, 1e9  # N p K, beyond which the softmax is left out
ROUNDS, STEPS, FIRST_NOISE = 12, 8, 0.05
PRIOR_ROWS = 20  # of even noise, that each class's own mix-ups must outweigh
PAIRED_SHARE = 0.1  # of the score: it also rises where two classes truly overlap
FAR_OUT = 4  # robust standard deviations


@dataclass(frozen=True, eq=False)
class Suspicion:
    """For each row: how suspect its label is, and the class or the value that would fit better."""

    scores: Array
    suggested: Array
    fewest: int  # that are estimated to be wrong
    most: int


def of_classes(X: Array, codes: Rows, units: Rows) -> Suspicion:
    """Labels may be wrong at random, or within pairs of classes. The score weighs both."""
    Y = np.eye(codes.max() + 1)[codes]
    path = SquarePath(X, Y, None, units)
    stop = path.best(path.N)
    votes = _votes(path.whitened(stop), Y, units)
    found = [path.left_out(stop)[0], np.log(votes + 0.1 / np.sqrt(Y.shape[1])), np.log(Y.mean(0))]
    if X.size * Y.shape[1] <= MOST_PRODUCTS:
        found.append(_softmax_scores(X, Y, units, path.lam(path.N, "logistic")))
    clues = np.array([_standardised(np.broadcast_to(each, Y.shape)) for each in found])
    even, paired = (_true_classes(clues, codes, by_pairs) for by_pairs in (False, True))
    fewest, most = sorted(round(np.sum(each * (1 - Y))) for each in (even, paired))
    others = ((1 - PAIRED_SHARE) * even + PAIRED_SHARE * paired) * (1 - Y)
    return Suspicion(others.sum(axis=1), (others - Y).argmax(axis=1), fewest, most)


def of_targets(X: Array, y: Array, units: Rows) -> Suspicion:
    """The score is the left-out residual's size, in robust standard deviations."""
    path = SquarePath(X, y, None, units)
    predicted = path.left_out(path.best(path.N))[0]
    sizes = np.abs(y - predicted)
    scores = sizes / (np.median(sizes) / scipy.special.ndtri(0.75) or sizes.mean() or 1.0)
    far_out = int(np.sum(scores > FAR_OUT))
    return Suspicion(scores, predicted, far_out, far_out)


def _softmax_scores(X: Array, Y: Array, units: Rows, lam: float) -> Array:
    """Of fits to the other folds. A class that those lack, or a failed fit, gives no clue."""
    folds = (np.random.default_rng(0).permutation(units.max() + 1) % FOLDS)[units]
    scores, requests = np.empty_like(Y), [Request("logistic", lam, "learned")]
    for held in (folds == fold for fold in np.unique(folds)):
        [fit] = fit_requests(X[~held], Y[~held], requests, output=Output.CLASSES)
        scores[held] = fit.decision_function(X[held])
    known = np.ma.masked_invalid(scores)
    return np.asarray((known - known.mean(axis=1, keepdims=True)).filled(0.0))


def _votes(points: Array, Y: Array, units: Rows) -> Array:
    """Each class's share among a row's neighbours in other groups, the nearer counting more."""
    norms = np.linalg.norm(points, axis=1, keepdims=True)
    directions = (points / np.where(norms, norms, 1)).astype(np.float32)
    voters = np.random.default_rng(0).permutation(len(Y))[:MOST_CANDIDATES]
    count, candidates = min(NEIGHBOURS, len(voters) - 1), directions[voters]
    votes = np.empty_like(Y)
    for block in row_blocks(len(Y), BLOCK):
        distances = -directions[block] @ candidates.T
        distances[units[block, None] == units[voters]] = np.inf
        nearest = np.argpartition(distances, range(count))[:, :count]
        weights = np.isfinite(np.take_along_axis(distances, nearest, 1)) / (3 + np.arange(count))
        votes[block] = np.einsum("ij,ijk->ik", weights, Y[voters[nearest]])
    return np.asarray(votes / votes.sum(axis=1, keepdims=True))


def _standardised(clue: Array) -> Array:
    centred = clue - clue.mean(axis=1, keepdims=True)
    return np.asarray(centred / max(centred.std(), 1e-12))


def _true_classes(clues: Array, codes: Rows, by_pairs: bool) -> Array:
    """Each row's chance of each true class, given its clues and its label.

    The true class is a softmax of the weighted clues, and gets the label j with the chance
    T[class, j]. The weights and T are fitted in turn, by maximum likelihood.
    """
    _, N, K = clues.shape
    Y, weights = np.eye(K)[codes], np.ones(len(clues))
    T = _even_noise(FIRST_NOISE, K)

    def chances(weights: Array) -> Array:
        return np.asarray(scipy.special.softmax(np.tensordot(weights, clues, 1), axis=1))

    def given_labels(before: Array) -> tuple[Array, Array]:
        joint = before * T.T[codes]
        return joint / (likelihoods := joint.sum(axis=1))[:, None], likelihoods

    def surprise(weights: Array) -> tuple[float, Array]:
        after, likelihoods = given_labels(before := chances(weights))
        return -np.log(likelihoods).mean(), np.tensordot(clues, before - after, 2) / N

    for _ in range(ROUNDS):
        limits = {"maxiter": STEPS}
        weights = scipy.optimize.minimize(
            surprise, weights, jac=True, method="L-BFGS-B", options=limits
        ).x
        before = chances(weights)
        for _ in range(STEPS):
            counts = given_labels(before)[0].T @ Y
            T = _even_noise(max(1 - np.trace(counts) / N, 1e-4), K)
            if by_pairs:
                T = (counts + PRIOR_ROWS * T) / (counts.sum(axis=1, keepdims=True) + PRIOR_ROWS)
    return given_labels(before)[0]


def _even_noise(share: float, K: int) -> Array:
    return np.asarray(np.where(np.eye(K), 1 - share, share / (K - 1)))
