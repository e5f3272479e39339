import numpy as np
import pytest

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.data import (
    MODELS,
    DataSpec,
    describe,
    is_model,
    is_path,
    load_prepared,
    takes_dim,
)


def assert_draws_follow(model, n=20_000):
    sample = model.draw(np.random.default_rng(1), n)
    for c, weight in enumerate(model.weights):
        X = sample.X[sample.classes == c]
        cov = model.covariances[c] if model.covariances.ndim == 3 else np.diag(model.covariances[c])
        sd = np.sqrt(np.diag(cov))
        assert abs(len(X) / n - weight) <= 5 * np.sqrt(weight * (1 - weight) / n)
        assert (abs(X.mean(0) - model.means[c]) < 5 * sd / np.sqrt(len(X))).all()
        assert (abs(np.cov(X.T) - cov) < 5 * np.outer(sd, sd) * np.sqrt(2 / len(X))).all()


@pytest.mark.parametrize("name", MODELS)
def test_draws_follow_the_model(name, pool_of):
    # Up to ν = 4, a sample's covariance has no variance to judge it by.
    declared = (("tail", 20),) if name == "student" else ()
    assert_draws_follow(pool_of(name, dim=7, rho=0.2, delta=3, declared=declared))
    assert is_model(name) and takes_dim(name, "none") and not is_path(name)


def test_the_papers_models(pool_of):
    blocks = pool_of("blocks", dim=6).covariances
    assert blocks.tolist() == [
        [0.01, 0.01, 0.98, 0.98, 0.01, 0.01],
        [0.495, 0.495, 0.01, 0.01, 0.495, 0.495],
    ]
    assert np.allclose(
        pool_of("blocks-matched-gaussian", dim=3).covariances, [0.2525, 0.495, 0.2525]
    )
    assert pool_of("mixture", dim=3).means.tolist() == [[1, 0, 0], [-1, 0, 0]]
    clouds = pool_of("two-clouds", dim=4, rho=0.25, delta=2)
    assert clouds.weights.tolist() == [0.25, 0.75] and clouds.plus.tolist() == [1, 0]
    assert clouds.means.tolist() == [[0.5] * 4, [-0.5] * 4] and (clouds.covariances == 2).all()


def test_only_settings_that_apply_enter_a_fingerprint(pool_of):
    assert pool_of("mixture").fingerprint == pool_of("mixture", seed=3, rho=0.1).fingerprint
    prints = [pool_of(name, dim=dim).fingerprint for name in MODELS for dim in (4, 5)]
    assert len(set(prints)) == len(prints)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ("gausian", {}, "Did you mean 'gaussian'"),
        ("missing.csv", {}, "no file or folder"),
        ("", {}, "unknown data"),
        ("digits", {"features": "random:erff"}, "Did you mean 'random:erf'"),
        ("digits", {"preprocess": "centre"}, "Did you mean 'center'"),
        ("gaussian", {"features": "random:erf"}, "is a Gaussian model"),
        ("blocks", {"dim": 2}, "at least 3"),
        ("two-clouds", {"rho": 1.0}, "rho: must be .* above 0 and below 1"),
        ("two-clouds", {"delta": float("nan")}, "delta: must be a finite number above 0"),
        ("gaussian", {"dim": 10**13}, "limit here"),
        ("digits", {"features": "fourier", "dim": 10**6}, "dim: .* limit here"),
    ],
)
def test_bad_specs(data, options, message, pool_of, folders):
    with pytest.raises(InputError, match=message):
        pool_of(data, **options)
    assert not folders.cache.exists()


def test_describing_allocates_nothing_by_dim(folders):
    assert describe(DataSpec("blocks", dim=10**13), folders).dim == 10**13
    huge = DataSpec("digits", features="random:erf", dim=10**9)
    assert describe(huge, folders).prepare_bytes > 8 * 10**18
    assert load_prepared(huge, folders) is None


def test_a_model_file_with_fifty_covariances_that_do_not_commute(saved, pool_of, rng):
    factors = rng.normal(size=(50, 3, 3))
    arrays = {
        "covariances": factors @ factors.transpose(0, 2, 1),
        "weights": rng.dirichlet(np.full(50, 50)),
        "means": rng.normal(size=(50, 3)),
        "plus": rng.random(50),
    }
    path = saved(**arrays)
    model = pool_of(path)
    assert is_model(str(path)) and is_path(str(path)) and not takes_dim(str(path), "none")
    for name, array in arrays.items():
        assert np.allclose(getattr(model, name), array, rtol=1e-14)
    assert_draws_follow(model, 50_000)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_singular_model_draws_singular_samples(dtype, saved, pool_of, rng):
    factor = rng.normal(size=(40, 7))
    model = pool_of(saved(covariances=(factor @ factor.T)[None].astype(dtype)))
    assert np.linalg.matrix_rank(model.draw(rng, 100).X) == 7


ONES = np.ones((2, 3))


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"covariances": [[[1, 0.5], [0, 1]]]}, r"covariances\[0\] is not symmetric"),
        ({"covariances": [np.eye(2), [[1, 2], [2, 1]]]}, r"\[1\] is not positive semi.* -1"),
        ({"covariances": [[1, -1, 1]]}, "not positive semi-definite"),
        ({"covariances": [[1, np.nan, 1]]}, r"covariances\[0, 1\] is nan"),
        ({"covariances": np.eye(3)}, "1×p×p"),
        ({"covariances": np.eye(60)}, "1×p×p"),
        ({"covariances": np.ones((51, 2))}, "limit is 50"),
        ({"covariances": np.ones((2, 3, 4))}, "must be K×p"),
        ({"covariances": 0 * ONES}, "all zeros"),
        ({"covariances": ONES, "weights": [0.5, 0.6]}, "weights must sum to 1.* 1.1"),
        ({"covariances": ONES, "weights": [1.5, -0.5]}, r"weights\[1\]"),
        ({"covariances": ONES, "weight": [0.1, 0.9]}, "Did you mean 'weights'"),
        ({"covariances": ONES, "means": ONES.T}, "means has shape"),
        ({"covariances": ONES, "plus": [1, -1]}, "plus holds probabilities"),
        ({"covariance": ONES}, "named covariances"),
    ],
)
def test_bad_models_are_refused_by_name(arrays, message, saved, folders):
    with pytest.raises(InputError, match=message):
        describe(DataSpec(str(saved(**arrays))), folders)
