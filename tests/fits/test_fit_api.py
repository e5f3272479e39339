"""`fit` takes what users have, changes none of it, and names what is wrong with the rest."""

import numpy as np
import pytest
import scipy

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.fits import SOLVERS, Request, fit, fit_requests
from rl_tui.engine.losses import LOSSES

X = np.random.default_rng(0).integers(0, 200, (30, 8)).astype(float)
Y = np.resize([1.0, -1.0, -1.0], 30)


@pytest.mark.parametrize(
    "samples",
    [
        X.tolist(),
        X.astype(np.uint8),
        X.astype(np.float32),
        np.asfortranarray(X),
        np.repeat(X, 2, axis=1)[:, ::2],
        scipy.sparse.csr_array(X),
    ],
    ids=["list", "uint8", "float32", "column-major", "strided", "sparse"],
)
def test_any_form_of_array_gives_the_same_fit(samples):
    result = fit(samples, Y.astype(int).tolist(), lam=np.int64(2), bias="none")
    assert result.converged
    np.testing.assert_allclose(result.theta, fit(X, Y, lam=2.0).theta, atol=1e-8)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("n", [5, 30])
def test_the_input_is_left_alone(n, order, solver):
    samples, labels = X[:n].copy(order), Y[:n].copy()
    for loss in LOSSES if solver == "auto" else ["square"]:
        for lam, bias in ((0, None), (0, "learned"), (1, None)):
            fit(samples, labels, loss, lam, bias, solver=solver)
    assert np.array_equal(samples, X[:n]) and np.array_equal(labels, Y[:n])


@pytest.mark.parametrize(
    ("change", "field", "words"),
    [
        ({"X": np.where(X[2, 3] == X, np.nan, X)}, "X", "is nan"),
        ({"X": np.where(X[2, 3] == X, np.inf, X)}, "X", "is inf"),
        ({"X": X[0]}, "X", "shape (8,)"),
        ({"X": X[:, :0]}, "X", "shape (30, 0)"),
        ({"X": [[1, 2], [3]]}, "X", "real numbers"),
        ({"X": [["a"]] * 30}, "X", "real numbers"),
        ({"X": X * 1j}, "X", "complex"),
        ({"X": np.ma.masked_greater(X, 100)}, "X", "masked"),
        ({"y": Y[1:]}, "y", "30 rows"),
        ({"y": Y > 0}, "y", "2*y - 1"),
        ({"y": Y * np.nan}, "y", "nan"),
        ({"loss": "hing"}, "loss", "Did you mean 'hinge'"),
        ({"lam": -1}, "lam", "0 or more"),
        ({"lam": float("nan")}, "lam", "finite"),
        ({"lam": float("inf")}, "lam", "finite"),
        ({"lam": [0.1, 1]}, "lam", "number"),
        ({"bias": "learnt"}, "bias", "'learned'"),
        ({"bias": True}, "bias", "'learned'"),
        ({"bias": float("nan")}, "bias", "finite"),
        ({"sample_weight": np.ones(29)}, "sample_weight", "30 rows"),
        ({"sample_weight": "balanced"}, "sample_weight", "real numbers"),
        ({"sample_weight": Y}, "sample_weight", "row 1 has -1"),
        ({"sample_weight": Y * np.nan}, "sample_weight", "row 0 has nan"),
        ({"sample_weight": 0 * Y}, "sample_weight", "all zero"),
        ({"sample_weight": Y > 0, "X": np.where(Y[:, None] < 0, np.nan, X)}, "X", "X[1, 0] is nan"),
        ({"sample_weight": Y > 0, "solver": "reference"}, "solver", "takes no weights"),
        ({"solver": "cvxpy"}, "solver", "auto, reference"),
    ],
)
def test_bad_input_is_named(change, field, words):
    with pytest.raises(InputError) as caught:
        fit(**{"X": X, "y": Y} | change)
    assert caught.value.field == field
    assert words in caught.value.message


@pytest.mark.parametrize(
    ("solver", "asked", "output", "words"),
    [
        ("reference", Request("squared-hinge", 1), "sign", "fit only square, logistic, hinge"),
        ("reference", Request("square", 1, l1=1), "sign", "reference solver has no L1 penalty"),
        ("reference", Request("square", 1), "classes", "reference solver fits only two classes"),
        ("reference", Request("square", 1), "number", "reference solver fits only two classes"),
        ("auto", Request("hinge", 1), "classes", "take the square or logistic loss, not hinge"),
        ("auto", Request("logistic", 1), "number", "take the square loss, not logistic"),
        ("auto", Request("square", 1, l1=1), "classes", "many classes take no L1 penalty"),
    ],
)
def test_what_a_solver_cannot_do_is_refused_before_the_data_are_read(solver, asked, output, words):
    with pytest.raises(InputError, match=words):
        fit_requests(None, None, [asked], output=output, solver=solver)
