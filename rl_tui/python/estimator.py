"""Our certified fits as a scikit-learn classifier."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from numbers import Real
from typing import Any, Self

import numpy as np
import scipy
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from rl_tui.engine.core.errors import InputError, quoted
from rl_tui.engine.core.types import Array, Output
from rl_tui.engine.fits import Fit, Request, fit, fit_requests
from rl_tui.engine.fits.api import checked_request
from rl_tui.engine.fits.weights import checked_weights
from rl_tui.engine.forecast.square_path import SquarePath
from rl_tui.engine.losses import Loss
from rl_tui.engine.losses.own import admit
from rl_tui.engine.predictors.best_lam import REACH, STEP

FOLDS = 5


class LinearClassifier(ClassifierMixin, BaseEstimator):
    """Minimises Σ c ℓ(y (θ·x/√p + b)) + (λ/2)‖θ‖² + λ₁‖θ‖₁, with the arguments of `rl_tui.fit`.

    More than two classes take the one-hot square loss or the softmax. With any other loss, an L1
    penalty, a fixed bias or the softmax at λ = 0, each class is fitted against the rest. `coef_` is
    θ/√p, and `fits_` holds the certificates. `lam="best"` chooses λ by cross-validation, as `lam_`.

    A row's c is its `sample_weight` times its class's weight. `class_weight` is None, a dict by
    class, or "balanced", which gives every class the same total weight.
    """

    def __init__(
        self,
        loss: str | Loss = "logistic",
        lam: float | str = 0.1,
        l1: float = 0.0,
        bias: float | str | None = "learned",
        class_weight: dict[Any, float] | str | None = None,
    ) -> None:
        self.loss, self.lam, self.l1, self.bias = loss, lam, l1, bias
        self.class_weight = class_weight

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("a classifier needs two classes or more, and y holds one class")
        chooses, c = self.lam == "best", self._row_weights(codes, sample_weight)
        asked = Request(admit(self.loss), 1.0 if chooses else self.lam, self.bias, self.l1)  # type: ignore[arg-type]
        request = checked_request(asked, "auto")
        self.lam_ = self._best_lam(X, codes, request, c) if chooses else request.lam
        self.fits_ = self._fit(X, codes, replace(request, lam=self.lam_), c)
        for note in {each.note for each in self.fits_ if not each.converged}:
            warnings.warn(note, ConvergenceWarning, stacklevel=2)
        self.coef_ = np.column_stack([each.theta for each in self.fits_]).T / np.sqrt(X.shape[1])
        self.intercept_ = np.hstack([each.bias for each in self.fits_]).astype(float)
        return self

    def _best_lam(self, X: Array, codes: Any, request: Request, c: Array | None) -> float:
        """Of least error on stratified folds. The square loss says where to start."""
        K, used = len(self.classes_), slice(None) if c is None else c > 0
        X, codes, c = X[used], codes[used], None if c is None else c[used]
        if not np.ptp(X, axis=0).any():
            return 1.0
        Y, units = 2.0 * codes - 1 if K == 2 else np.eye(K)[codes], np.arange(len(X))
        start = SquarePath(X, Y, c, units).lam(len(X), request.loss)
        folds = np.argsort(np.lexsort((np.random.default_rng(0).permutation(units), codes))) % FOLDS

        @cache
        def cost(place: int) -> tuple[float, int]:
            wrong, at = np.zeros(len(X)), replace(request, lam=start * STEP**place)
            for held in (folds == fold for fold in np.unique(folds)):
                fits = self._fit(X[~held], codes[~held], at, None if c is None else c[~held])
                scores = np.column_stack([each.decision_function(X[held]) for each in fits])
                wrong[held] = (scores[:, 0] > 0 if K == 2 else scores.argmax(1)) != codes[held]
            return float(np.average(wrong, weights=c)), abs(place)

        best = min(range(-2, 3), key=cost)
        while abs(best) < REACH and (further := min((best - 1, best, best + 1), key=cost)) != best:
            best = further
        return float(start * STEP**best)

    def _row_weights(self, codes: Any, sample_weight: Any) -> Array | None:
        if sample_weight is None and self.class_weight is None:
            return None
        c = np.ones(len(codes))
        if sample_weight is not None:
            c = checked_weights(sample_weight, len(codes), "sample_weight")
        totals = np.bincount(codes, c).astype(float)
        by_class = _class_weights(self.class_weight, self.classes_.tolist(), totals)
        if np.count_nonzero(by_class * totals) < 2:
            field = "sample_weight" if np.count_nonzero(totals) < 2 else "class_weight"
            raise InputError("a classifier needs two classes or more of a weight above zero", field)
        return c * by_class[codes]

    def _fit(self, X: Array, codes: Any, request: Request, c: Array | None) -> list[Fit]:
        K = len(self.classes_)
        jointly = request.loss == "square" or (request.loss == "logistic" and request.lam > 0)
        if K > 2 and jointly and not (request.l1 or request.fixed_bias):
            if request.loss == "logistic":
                X, codes, c = _in_one_form(X, codes, c)
            return fit_requests(X, np.eye(K)[codes], [request], output=Output.CLASSES, weights=c)
        signs = (np.where(codes == k, 1.0, -1.0) for k in ([1] if K == 2 else range(K)))
        return [
            fit(X, y, self.loss, request.lam, self.bias, self.l1, sample_weight=c) for y in signs
        ]

    def decision_function(self, X: Any) -> Array:
        check_is_fitted(self)
        scores = validate_data(self, X, reset=False) @ self.coef_.T + self.intercept_
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: Any) -> Any:
        scores = self.decision_function(X)
        return self.classes_[
            (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
        ]

    @available_if(lambda self: isinstance(self.loss, str) and self.loss == "logistic")
    def predict_proba(self, X: Any) -> Array:
        scores = self.decision_function(X)
        if scores.ndim == 1:
            return scipy.special.expit(np.column_stack([-scores, scores]))
        against_the_rest = len(self.fits_) > 1
        return scipy.special.softmax(
            scipy.special.log_expit(scores) if against_the_rest else scores, axis=1
        )


def _in_one_form(X: Array, codes: Any, c: Array | None) -> tuple[Array, Any, Array | None]:
    """Sorted rows, the first of any copies bearing all their weight. Plain rows stay as they are.

    The softmax stops some 1e-7 from its minimiser, and scikit-learn wants copies and weights to
    agree more closely than that. In this form they are one computation, whatever their order.
    """
    keys = [(code, row.tobytes()) for code, row in zip(codes.tolist(), X, strict=True)]
    seen: dict[tuple[int, bytes], int] = {}
    first = [seen.setdefault(key, i) for i, key in enumerate(keys)]
    if c is None and len(seen) == len(X):
        return X, codes, None
    order = sorted(range(len(X)), key=keys.__getitem__)
    return X[order], codes[order], np.bincount(first, c, len(X)).astype(float)[order]


def _class_weights(given: object, classes: list[Any], totals: Array) -> Array:
    """One weight for each class. `totals` are the classes' sums of sample weights."""
    if given is None:
        return np.ones(len(classes))
    if isinstance(given, str) and given == "balanced":
        share = totals.sum() / np.count_nonzero(totals)
        return np.divide(share, totals, out=np.zeros_like(totals), where=totals > 0)
    if not isinstance(given, Mapping):
        message = f"must be None, 'balanced' or a dict by class, not {quoted(str(given))}"
        raise InputError(message, "class_weight")
    for name, weight in given.items():
        # A fold may lack a class, so an unknown name is a slip only if some class goes unnamed.
        if name not in classes and not given.keys() >= set(classes):
            raise InputError(f"y has no class {quoted(str(name))}", "class_weight")
        if not (isinstance(weight, Real) and 0 <= float(weight) < np.inf):
            raise InputError(
                f"must be finite and 0 or more, but class {quoted(str(name))} has"
                f" {quoted(str(weight))}",
                "class_weight",
            )
    return np.array([given.get(name, 1.0) for name in classes], dtype=float)
