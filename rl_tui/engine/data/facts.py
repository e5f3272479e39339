"""What is reported of a case's data: its scale, its rank, and how far from Gaussian it looks."""

from typing import Any

import numpy as np

from rl_tui.engine.core.types import Array
from rl_tui.engine.data.case import content_key
from rl_tui.engine.data.models import GaussianClusters
from rl_tui.engine.data.pool import Pool

SURVEYED_ROWS = 2_000


def data_facts(data: GaussianClusters | Pool) -> dict[str, Any]:
    if isinstance(data, GaussianClusters):
        dense = data.covariances.ndim == 3
        traces = np.trace(data.covariances, axis1=1, axis2=2) if dense else data.covariances.sum(1)
        return {
            "fingerprint": content_key(data),
            "clusters": len(data.weights),
            "trace": float(data.weights @ traces / data.dim),
            "off_identity": _off_identity(data.mean_covariance),
            "cluster_spread": _cluster_spread(data),
        } | ({"rank": data.rank} if data.rank < data.dim else {})
    facts = {
        "fingerprint": content_key(data),
        "origin": data.origin,
        "preprocess": data.preprocess,
        "size": data.size,
        "rank": data.rank,
        "trace": float(data.spectrum.mean()),
        "off_identity": _off_identity(data.spectrum),
    }
    if data.test:
        facts |= {"test_origin": data.test.origin, "test_size": data.test.size}
    return facts | _spreads(data) if data.rank else facts


def _off_identity(covariance: Array) -> float:
    """‖Σ − I‖/‖I‖, of a matrix or of its eigenvalues."""
    dim = len(covariance)
    identity = np.eye(dim) if covariance.ndim == 2 else 1.0
    return float(np.linalg.norm(covariance - identity) / np.sqrt(dim))


def _cluster_spread(model: GaussianClusters) -> float:
    """How far the clusters' covariances lie from their mean, relative to its size."""
    mean = model.mean_covariance
    return float(
        max(np.linalg.norm(each - mean) for each in model.covariances) / np.linalg.norm(mean)
    )


def _spreads(pool: Pool) -> dict[str, float]:
    """How much the rows differ in ‖x‖² and in leverage xᵀΣ⁺x, as std/mean."""
    rows = np.asarray(pool.rows[:: -(-pool.size // SURVEYED_ROWS)])
    kept = pool.spectrum > 0
    norms = np.einsum("ij,ij->i", rows, rows)
    leverages = (rows @ pool.basis[:, kept]) ** 2 @ (1 / pool.spectrum[kept])
    if not norms.any():
        return {}
    return {
        "norm_spread": float(norms.std() / norms.mean()),
        "leverage_spread": float(leverages.std() / leverages.mean()),
    }
