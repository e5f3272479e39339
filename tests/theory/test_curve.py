"""The fixed point against reference values, closed forms and its own invariances."""

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.optimize import brentq
from scipy.stats import norm

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.losses import LOSSES, Loss
from rl_tui.engine.theory import Mixture, bayes_error, solve_curve, two_clouds_test_error

IID = Mixture.gaussian([1.0])
BLOCKS = np.array([[0.01, 0.98, 0.01], [0.495, 0.01, 0.495]])


def clouds(delta, rho):
    return Mixture([rho, 1 - rho], [[delta], [delta]], [[1], [-1]], [1, 0])


def column(curve, name):
    assert all(point.converged for point in curve), [point.note for point in curve]
    return np.array([point.values[name] for point in curve])


def test_random_label_reference_values(reference):
    models = {
        "gaussian": IID,
        "blocks": Mixture([0.5, 0.5], BLOCKS, None, [0.5, 0.5]),
        "blocks-matched-gaussian": Mixture.gaussian(BLOCKS.mean(axis=0)),
    }
    for row in reference("random-labels"):
        request = row["loss"], float(row["lam"]), [float(row["alpha"])]
        (point,) = solve_curve(models[row["data"]], *request)
        assert point.residual < 1e-9
        for name in ("train_loss", "train_error"):
            assert point.values[name] == pytest.approx(float(row[name]), abs=1e-7), row


def test_two_cloud_reference_values(reference):
    for row in reference("two-clouds"):
        delta, rho, lam, alpha = (float(row[name]) for name in ("delta", "rho", "lam", "alpha"))
        bias = "learned" if row["bias_mode"] == "learned" else float(row["bias_mode"])
        values = solve_curve(clouds(delta, rho), row["loss"], lam, [alpha], bias)[0].values
        values["bias"] = values["fitted_bias"] if bias == "learned" else bias
        values["bayes_error"] = bayes_error(alpha, delta, rho)
        for name in ("train_loss", "train_error", "test_error", "M", "Q", "bias", "bayes_error"):
            assert values[name] == pytest.approx(float(row[name]), abs=1e-7), (name, row)
        exact = two_clouds_test_error(values["M"], values["Q"], values["bias"], delta, rho)
        assert exact == pytest.approx(values["test_error"], abs=1e-10)


def test_closed_forms_at_their_edges():
    assert two_clouds_test_error(0, 0, -1, 1, 0.2) == 0.2
    assert two_clouds_test_error(0, 0, 0, 1, 0.2) == 1
    assert bayes_error(0, 1, 0.3) == 0.3
    assert bayes_error(2, 1, 1) == 0


@pytest.mark.parametrize("lam", [1e-15, 1e-6, 1.0, 1e6])
def test_ridge_matches_marchenko_pastur(lam):
    alphas = np.array([0.01, 0.5, 1 - 1e-6, 1, 1 + 1e-6, 2, 100])
    b = lam + (alphas - 1)
    root = np.sqrt(b * b + 4 * lam)
    V = np.where(b > 0, 2 / (root + np.abs(b)), (root - b) / (2 * lam))
    assert column(solve_curve(IID, "square", lam, alphas), "V") == pytest.approx(V, rel=1e-6)


@pytest.mark.parametrize("scale", [1e-6, 500.0])
def test_least_squares_counts_only_the_rank(scale):
    spectrum = scale * np.concatenate([np.logspace(-10, 0, 30), np.zeros(10)])
    alphas = np.array([0.01, 0.7, 0.75, 0.75 + 1e-6, 1, 100])
    curve = solve_curve(Mixture.gaussian(spectrum), "square", 0, alphas)
    expected = np.maximum(1 - 0.75 / alphas, 0) / 2
    assert column(curve, "train_loss") == pytest.approx(expected, abs=1e-10)
    assert ["V" in point.values for point in curve] == [False] * 3 + [True] * 3
    assert ["q" in point.values for point in curve] == [True, True, False, True, True, True]


@pytest.mark.parametrize("name", LOSSES)
def test_the_loss_leaves_zero_at_the_threshold_whatever_the_spectrum(name):
    alphas = LOSSES[name].threshold * np.array([0.01, 1 - 1e-6, 1, 1 + 1e-6, 1.5, 50])
    plain = column(solve_curve(IID, name, 0, alphas), "train_loss")
    assert np.all(plain[:3] == 0)
    assert 0 < plain[3] < plain[4] < plain[5]
    wide = solve_curve(Mixture.gaussian(np.logspace(-6, 3, 50)), name, 0, alphas)
    assert column(wide, "train_loss") == pytest.approx(plain, abs=1e-6)
    for lam in (1e-15, 1e-300):
        tiny = solve_curve(IID, name, lam, alphas[[0, 4, 5]])
        assert column(tiny, "train_loss") == pytest.approx(plain[[0, 4, 5]], abs=1e-9)


@pytest.mark.parametrize("excess", [1e-6, 1e-2, 1.0])
def test_the_hinge_loss_rises_steeply_from_its_threshold(excess):
    # At λ = 0 the samples on the kink, ξ in (low, top), number p, and q = q̂/V̂².
    alpha = 2 * (1 + excess)

    def low(top):
        return norm.ppf(norm.cdf(top) - 1 / alpha)

    def mismatch(top):
        band = quad(lambda xi: (top - xi) ** 2 * np.exp(-xi * xi / 2), low(top), top, epsrel=1e-13)[
            0
        ]
        return alpha * (band / np.sqrt(2 * np.pi) + (top - low(top)) ** 2 * norm.cdf(low(top))) - 1

    top = brentq(mismatch, norm.ppf(1 / alpha) + 1e-12, 3, xtol=1e-18)
    expected = (low(top) * norm.cdf(low(top)) + norm.pdf(low(top))) / top
    assert column(solve_curve(IID, "hinge", 0, [alpha]), "train_loss") == pytest.approx(expected)


def test_a_tiny_lam_is_not_passed_off_as_zero_at_the_threshold():
    assert solve_curve(IID, "hinge", 1e-15, [2])[0].values["train_loss"] > 0.01
    assert not solve_curve(IID, "hinge", 1e-300, [2])[0].converged


def test_the_separator_has_gardners_margin():
    for alpha in (0.1, 1.0, 1.9):
        kappa = brentq(
            lambda k, a=alpha: a * ((1 + k * k) * norm.cdf(k) + k * norm.pdf(k)) - 1, 0, 9
        )
        values = solve_curve(IID, "hinge", 0, [alpha])[0].values
        assert values["Q"] == pytest.approx(kappa**-2, rel=1e-8)


def test_the_interpolator_of_two_clouds():
    below, at = solve_curve(clouds(2.0, 0.5), "square", 0, [0.5, 1])
    M = 0.5 / 2.5
    Q = (0.5 * (1 - M) ** 2 + 2 * M**2) / (1 - 0.5) / 2
    assert (below.values["M"], below.values["Q"]) == pytest.approx((M, Q))
    assert at.values["test_error"] == 0.5
    assert at.values["M"] == pytest.approx(1 / 3)
    assert "Q" not in at.values


def test_a_diverging_logistic_fit_outgrows_a_fixed_bias():
    model = clouds(1.0, 0.2)
    (point,) = solve_curve(model, "logistic", 0, [0.7], -0.5)
    assert set(point.values) == {"train_loss", "train_error", "test_error"}
    approach = [solve_curve(model, "logistic", lam, [0.7], -0.5)[0] for lam in (1e-5, 1e-20, 1e-80)]
    gaps = np.abs(column(approach, "test_error") - point.values["test_error"])
    assert np.all(gaps[1:] < gaps[:-1] / 2.5)  # as 1/log λ


def test_a_hinge_puts_the_larger_class_on_its_kink_at_large_lam():
    near, far = (solve_curve(clouds(1, 0.2), "hinge", lam, [2], "learned")[0] for lam in (1e3, 1e6))
    assert far.values["train_loss"] == pytest.approx(0.4, abs=1e-6)
    assert far.values["fitted_bias"] == pytest.approx(-1, abs=1e-6)
    assert far.values["M"] == pytest.approx(near.values["M"] / 1e3, rel=1e-7)


@pytest.mark.parametrize("lam", [0, 1.0, 1e6])
def test_a_hinge_can_prefer_no_weights_at_all(lam):
    (point,) = solve_curve(clouds(16, 0.1), "hinge", lam, [12], "learned")
    assert "θ = 0" in point.note
    assert point.values["Q"] == 0
    assert point.values["train_loss"] == pytest.approx(0.2)
    assert point.values["test_error"] == pytest.approx(0.1)


def test_a_free_bias_stays_at_zero_and_says_so():
    (point,) = solve_curve(clouds(1, 0.5), "hinge", 1e6, [0.7], "learned")
    assert "bias" in point.note
    assert point.values["test_error"] == pytest.approx(bayes_error(0.7, 1, 0.5), abs=1e-8)


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("lam", [0, 1e-15, 0.1])
def test_a_point_does_not_depend_on_its_neighbours(name, lam):
    alphas = [3.0, 0.01, 100.0, 2.0, 1.0]
    together = solve_curve(clouds(1, 0.3), name, lam, alphas, "learned")
    for alpha, point in list(zip(alphas, together, strict=True))[::2]:
        (alone,) = solve_curve(clouds(1, 0.3), name, lam, [alpha], "learned")
        assert point.converged
        assert alone.values == pytest.approx(point.values, rel=1e-8, abs=1e-8)


def test_a_new_smooth_loss_needs_only_its_pointwise_functions(monkeypatch):
    square = LOSSES["square"]

    class Plain(Loss):
        name, smooth, threshold = "plain", True, 1.0
        value, slope = square.value, square.slope
        curvature, conjugate = square.curvature, square.conjugate

    monkeypatch.setitem(LOSSES, "plain", Plain())
    request = 0.05, [0.1, 1, 4], "learned"
    curves = [solve_curve(clouds(1, 0.2), name, *request) for name in ("plain", "square")]
    for generic, closed in zip(*curves, strict=True):
        assert generic.values == pytest.approx(closed.values, abs=1e-8)


def test_hopeless_problems_are_reported_not_raised():
    for model in (Mixture.gaussian([0.0]), Mixture([1], [[1]], None, [1])):
        (point,) = solve_curve(model, "logistic", 1, [1], "learned")
        assert (point.converged, point.values, bool(point.note)) == (False, {}, True)
    assert solve_curve(IID, "hinge", 0, []) == []


@pytest.mark.parametrize(
    ("arguments", "field"),
    [
        (("hing", 1, [1]), "loss"),
        (("hinge", -1, [1]), "lam"),
        (("hinge", np.nan, [1]), "lam"),
        (("hinge", 1, [0]), "alpha"),
        (("hinge", 1, [1], "free"), "bias"),
        (("hinge", 1, [1], np.inf), "bias"),
    ],
)
def test_bad_requests_name_their_field(arguments, field):
    with pytest.raises(InputError) as error:
        solve_curve(IID, *arguments)
    assert error.value.field == field
