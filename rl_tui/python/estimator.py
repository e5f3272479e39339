"""Our certified fits as a scikit-learn classifier."""

import warnings
from typing import Any, Self

import numpy as np
import scipy
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from rl_tui.engine.core.types import Array, Output
from rl_tui.engine.fits import Fit, Request, fit, fit_requests
from rl_tui.engine.fits.api import checked_request
from rl_tui.engine.losses import Loss
from rl_tui.engine.losses.own import admit


class LinearClassifier(ClassifierMixin, BaseEstimator):
    """Minimises Σ ℓ(y (θ·x/√p + b)) + (λ/2)‖θ‖² + λ₁‖θ‖₁, with the arguments of `rl_tui.fit`.

    More than two classes take the one-hot square loss or the softmax. With any other loss, an L1
    penalty, a fixed bias or the softmax at λ = 0, each class is fitted against the rest. `coef_` is
    θ/√p, and `fits_` holds the certificates.
    """

    def __init__(
        self,
        loss: str | Loss = "logistic",
        lam: float = 0.1,
        l1: float = 0.0,
        bias: float | str | None = "learned",
    ) -> None:
        self.loss, self.lam, self.l1, self.bias = loss, lam, l1, bias

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("a classifier needs two classes or more, and y holds one class")
        request = checked_request(Request(admit(self.loss), self.lam, self.bias, self.l1), "auto")  # type: ignore[arg-type]
        self.fits_ = self._fit(X, codes, request)
        for note in {each.note for each in self.fits_ if not each.converged}:
            warnings.warn(note, ConvergenceWarning, stacklevel=2)
        self.coef_ = np.column_stack([each.theta for each in self.fits_]).T / np.sqrt(X.shape[1])
        self.intercept_ = np.hstack([each.bias for each in self.fits_]).astype(float)
        return self

    def _fit(self, X: Array, codes: Any, request: Request) -> list[Fit]:
        K = len(self.classes_)
        jointly = request.loss == "square" or (request.loss == "logistic" and request.lam > 0)
        if K > 2 and jointly and not (request.l1 or request.fixed_bias):
            return fit_requests(X, np.eye(K)[codes], [request], output=Output.CLASSES)
        signs = (np.where(codes == k, 1.0, -1.0) for k in ([1] if K == 2 else range(K)))
        return [fit(X, y, self.loss, self.lam, self.bias, self.l1) for y in signs]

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
