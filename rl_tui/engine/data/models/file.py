"""A user's Gaussian model, from an .npz archive."""

from dataclasses import replace
from pathlib import Path
from typing import NoReturn

import numpy as np

from rl_tui.engine.core.errors import InputError, unknown
from rl_tui.engine.core.limits import require_memory
from rl_tui.engine.core.rank import EPS, correlation_spectrum
from rl_tui.engine.core.types import Array
from rl_tui.engine.data.models.gaussian_clusters import MAX_CLUSTERS, GaussianClusters
from rl_tui.engine.data.readers.base import refuse_objects
from rl_tui.engine.data.readers.npz import Archive

_NAMES = ("covariances", "weights", "means", "plus", "teacher")


def holds_model(path: Path) -> bool:
    try:
        return path.suffix.lower() == ".npz" and "covariances" in Archive(path).names
    except InputError:
        return False


class ModelFile:
    """Opening it checks the arrays' shapes; `read` checks their values."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.archive = Archive(path)
        for name in self.archive.names:
            if name not in _NAMES:  # a misspelt name would silently give way to the default
                self._refuse(unknown("array", name, _NAMES))
        headers = {name: self.archive.header(name) for name in self.archive.names}
        for name, header in headers.items():
            refuse_objects(f"{name} in {path}", header.dtype)
            if header.dtype.kind not in "biuf":
                self._refuse(f"{name} must hold real numbers, not {header.dtype}.")
        self.shape = shape = headers["covariances"].shape
        if len(shape) == 1:
            self.shape = shape = (1, *shape)
        if len(shape) not in (2, 3) or 0 in shape or shape[1] != shape[-1]:
            self._refuse(f"covariances has shape {shape}; it must be K×p (diagonals) or K×p×p.")
        K, self.dim = shape[:2]
        self._maybe_one_matrix = shape == (K, K) and K > 1 and len(headers) == 1
        if K > MAX_CLUSTERS:
            self._refuse(f"covariances holds {K} clusters; the limit is {MAX_CLUSTERS}.", True)
        shapes = {"weights": (K,), "means": (K, self.dim), "plus": (K,), "teacher": (self.dim,)}
        for name, wanted in shapes.items():
            given = headers[name].shape if name in headers else wanted
            if wanted not in (given, (1, *given)) and (name, given) != ("teacher", (*wanted, 1)):
                self._refuse(f"{name} has shape {given}, but covariances calls for {wanted}.", True)
        self.bytes = 8 * int(np.prod(shape, dtype=object))
        self.peak_bytes = 3 * self.bytes + 5 * self.bytes // K
        require_memory(self.peak_bytes, f"unpacking {path}")

    def read(self) -> GaussianClusters:
        K = self.shape[0]
        stored = self.archive.header("covariances").dtype
        eps = float(np.finfo(stored if stored.kind == "f" else float).eps)
        covariances = self._values("covariances", np.empty(self.shape))
        if self._maybe_one_matrix and np.allclose(covariances, covariances.T):
            self._refuse(f"covariances could be {K} diagonals, which need weights too.", True)
        weights = self._values("weights", np.full(K, 1 / K))
        if weights.min() <= 0:
            self._refuse(f"weights[{weights.argmin()}] is {weights.min():g}; it must be positive.")
        if abs(weights.sum() - 1) > 1e-6:
            self._refuse(f"weights must sum to 1, but they sum to {weights.sum():.8g}.")
        plus = self._values("plus", np.empty(K)) if "plus" in self.archive.names else None
        if plus is not None and not (plus.min() >= 0 and plus.max() <= 1):
            self._refuse("plus holds probabilities, which must lie between 0 and 1.")
        if not covariances.any():
            self._refuse("covariances is all zeros.")
        means = self._values("means", np.zeros((K, self.dim)))
        given = GaussianClusters(weights / weights.sum(), means, covariances, plus)
        # The fingerprint stays that of the numbers given: mending them depends on the BLAS.
        mended = [self._mended(c, covariance, eps) for c, covariance in enumerate(covariances)]
        model = replace(given, covariances=np.stack(mended))
        if "teacher" not in self.archive.names:
            return model
        teacher = self._values("teacher", np.empty(self.dim))
        if not model.score_moments(teacher[:, None])[1].any():
            self._refuse("teacher is 0 wherever the samples vary.")
        return replace(model, teacher=teacher)

    def _values(self, name: str, default: Array) -> Array:
        if name not in self.archive.names:
            return default
        values = self.archive.array(name).astype(np.float64).reshape(default.shape)
        if not np.isfinite(values).all():
            where = tuple(np.argwhere(~np.isfinite(values))[0].tolist())
            self._refuse(f"{name}{list(where)} is {values[where]}; it must be finite.")
        return values

    def _mended(self, c: int, covariance: Array, eps: float) -> Array:
        """Refuse what is no covariance, and remove what only rounding put there."""
        if covariance.ndim == 1:
            if covariance.min() < 0:
                self._refuse(
                    f"covariances[{c}] is not positive semi-definite: "
                    f"entry {covariance.argmin()} is {covariance.min():g}.",
                    True,
                )
            return covariance
        tolerance = max(1e-10, 10 * eps)
        skew = np.abs(covariance - covariance.T)
        if skew.max() > tolerance * np.abs(covariance).max():
            i, j = np.unravel_index(skew.argmax(), skew.shape)
            self._refuse(
                f"covariances[{c}] is not symmetric: entry ({i}, {j}) is "
                f"{covariance[i, j]:.10g} and entry ({j}, {i}) is {covariance[j, i]:.10g}."
            )
        covariance = (covariance + covariance.T) / 2
        values = np.linalg.eigvalsh(covariance)
        if values[0] < -tolerance * values[-1]:
            self._refuse(
                f"covariances[{c}] is not positive semi-definite: "
                f"it has the eigenvalue {values[0]:.3g}."
            )
        deviations, values, vectors = correlation_spectrum(covariance)
        if values[0] >= -self.dim * EPS * values[-1]:
            return covariance
        # Single precision scatters a singular matrix's zeros to both sides of zero.
        values[values < -3 * values[0]] = 0.0
        vectors *= deviations[:, None]
        covariance = (vectors * values) @ vectors.T
        return (covariance + covariance.T) / 2

    def _refuse(self, problem: str, about_shape: bool = False) -> NoReturn:
        if about_shape and len(self.shape) == 2 and self.shape[0] == self.shape[1] > 1:
            problem += " If it is one p×p matrix, save it as 1×p×p: covariances=matrix[None]."
        raise InputError(f"{self.path}: {problem}", "data")
