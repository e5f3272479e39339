"""Student rows: their draws, their theory, and the exact test metrics of fits to them."""

import numpy as np
import pytest
from scipy import integrate, optimize, special, stats

from rl_tui import Config, InputError
from rl_tui.engine.data import MODELS, Case
from rl_tui.engine.labels import LABELS, draw
from rl_tui.engine.losses import LOSSES
from rl_tui.engine.theory import Mixture, solve_curve
from rl_tui.engine.theory.numerics.scales import GAUSSIAN, StudentScales
from rl_tui.engine.theory.teachers.bayes import bayes_mse, bayes_sign_error
from rl_tui.engine.theory.teachers.curve import solve_teacher
from rl_tui.engine.theory.teachers.model import Teacher
from tests.support.inline import rows_of, run_inline

ONE = np.ones(1)


def law_of(tail):
    return stats.invgamma(tail / 2, scale=(tail - 2) / 2)


def rows(tail):
    return Mixture(ONE, ONE[None], None, ONE / 2, StudentScales(tail))


def case_of(**keys):
    [source] = Config(data="student", **keys).sources
    return Case(source, MODELS["student"].build(source.data_spec(source.dim[0])))


def test_a_row_is_a_multivariate_student_of_covariance_one():
    X = draw(case_of(tail=5, dim=4), 20_000, 0).X
    assert stats.kstest(np.mean(X**2, axis=1) * 5 / 3, stats.f(4, 5).cdf).pvalue > 0.01
    assert X.T @ X / len(X) == pytest.approx(np.eye(4), abs=0.08)


@pytest.mark.parametrize(("tail", "lam"), [(2.000001, 1e-3), (2.01, 1e4), (3, 0.1), (300, 1)])
def test_ridge_regression_solves_its_equations_by_adaptive_quadrature(tail, lam):
    alpha, k, low = 1.7, tail / 2, np.log((tail - 2) / tail)
    [found] = solve_curve(rows(tail), "square", lam, [alpha])
    V, q = found.values["V"], found.values["q"]

    def mean(of):
        def integrand(s):
            inverse = (k - 1) * np.exp(-s)  # of the gamma law
            return of(np.exp(s)) * np.exp(k * np.log(inverse) - inverse - special.gammaln(k))

        edges = low + np.array([-1, 0, 1, 5, 10, 20, 30])
        return integrate.quad(integrand, low - 5, low + 70, points=edges, epsabs=0, epsrel=1e-10)[0]

    def squared_force(tau):
        return (1 + tau * q) / (1 + tau * V) ** 2

    assert pytest.approx(lam + alpha * mean(lambda tau: tau / (1 + tau * V)), rel=1e-7) == 1 / V
    assert q / V**2 == pytest.approx(alpha * mean(lambda tau: tau * squared_force(tau)), rel=1e-7)
    assert found.values["train_loss"] == pytest.approx(mean(squared_force) / 2, rel=1e-7)


@pytest.mark.parametrize("shift", [0.0, -0.6])
def test_the_rule_resolves_the_step_that_a_kink_makes_in_tau(shift):
    V, sigma, hinge = 0.3, 0.004, LOSSES["hinge"]
    tau = np.exp(np.arange(-8, 25, 1e-3))
    weights = 1e-3 * tau * law_of(2.2).pdf(tau)

    def of(tau):
        row = shift + 0 * tau, tau * V, np.sqrt(tau) * sigma
        return np.array([tau * hinge.averages(*row).g, hinge.mean_error(*row)])

    rule = StudentScales(2.2).rule_for(hinge, V * ONE, sigma * ONE, shift * ONE)
    assert of(rule.tau) @ rule.weight == pytest.approx(of(tau) @ weights, rel=1e-6, abs=1e-9)


def test_it_is_a_mixture_with_a_cluster_for_each_tau():
    tau = np.exp(np.arange(-3, 7.1, 0.25))
    clusters = Mixture(tau * law_of(6).pdf(tau), tau[:, None], None, np.full(len(tau), 0.5))
    [ours], [plain] = (
        solve_curve(each, "logistic", 0.1, [1.5], 0.4) for each in (rows(6), clusters)
    )
    for metric in ("train_loss", "train_error", "Q"):
        assert ours.values[metric] == pytest.approx(plain.values[metric], rel=1e-5)


@pytest.mark.parametrize("tail", [2.001, 4])
def test_the_thresholds_of_random_labels_stay(tail):
    def losses(loss, alphas):
        return [point.values["train_loss"] for point in solve_curve(rows(tail), loss, 0, alphas)]

    assert losses("square", [0.999, 1.001, 4]) == pytest.approx([0, 0.0005 / 1.001, 3 / 8])
    for loss in ("hinge", "logistic"):
        below, above = losses(loss, [1.999, 2.001])
        assert below == 0 and above > 0.05


def test_a_teacher_has_the_gaussian_and_the_random_labels_as_limits():
    def solved(scales, flips):
        [found] = solve_teacher(Teacher(ONE, ONE, 0.3, flips, scales), "hinge", 0.1, [2], bias=0.5)
        return found.values

    assert solved(StudentScales(1e6), 0.1) == pytest.approx(solved(GAUSSIAN, 0.1), rel=1e-4)
    [random] = solve_curve(rows(2.5), "hinge", 0.1, [2], 0.5)
    coin_flips = solved(StudentScales(2.5), 0.5)
    for metric in ("train_loss", "train_error", "V", "q"):
        assert coin_flips[metric] == pytest.approx(random.values[metric])


@pytest.mark.parametrize(
    "keys",
    [
        {"loss": "hinge,logistic", "bias": 0.6},
        {"loss": "squared-hinge", "lam": 0, "l1": 0.2},
        {"loss": "logistic", "teacher_noise": 0.3, "label_noise": 0.05, "bias": 0.6},
        {"loss": "hinge", "labels": "teacher", "lam": 0, "bias": "learned"},
        {"labels": "teacher-linear", "teacher_noise": 0.3, "bias": 0.5},
    ],
)
def test_fits_meet_the_exact_theory_and_miss_the_gaussian_one(keys):
    keys = {"dim": 150, "alpha": 1.5, "seeds": 16, "theory": "exact,gaussian"} | keys
    summary = run_inline(Config(data="student", tail=2.5, **keys))
    misses = {"exact": [], "gaussian": []}
    for row in summary.rows:
        if None not in (row["theory"], row["mean"]) and row["metric"] != "fitted_bias":
            allowed = 3 * row["sem"] + 0.02 * abs(row["theory"]) + 1e-6
            misses[row["theory_kind"]].append(abs(row["mean"] - row["theory"]) / allowed)
    assert len(misses["exact"]) >= 4 and max(misses["exact"]) < 1 and max(misses["gaussian"]) > 2


@pytest.mark.parametrize(("labels", "tail"), [("teacher", 2.3), ("teacher-linear", 9)])
def test_the_test_metrics_of_a_fit_are_those_of_fresh_rows(labels, tail):
    case, at = case_of(tail=tail, dim=3, labels=labels), {"teacher_noise": 0.3, "label_noise": 0.1}
    fresh, theta, bias = draw(case, 300_000, 0, at), np.array([0.9, 0.2, 0.5]), 0.4
    scores = fresh.X @ theta + bias
    counted = scores * fresh.y <= 0 if labels == "teacher" else (scores - fresh.y) ** 2
    exact = LABELS[labels].measure(case, at, fresh, theta[:, None], np.array([bias]))
    assert exact[LABELS[labels].metric] == pytest.approx(counted.mean(), abs=3 * stats.sem(counted))


def test_the_bayes_optimum_allows_for_the_rows_norms():
    scales, alpha = StudentScales(2.5), np.array([0.5, 3])
    # The posterior mean of a linear teacher is ridge regression at λ = Δ.
    ridge = solve_teacher(Teacher(ONE, ONE, 0.3, None, scales), "square", 0.3, alpha)
    assert bayes_mse(alpha, 0.3, scales) == pytest.approx([x.values["test_mse"] for x in ridge])
    # Without noise a sign ignores the norm.
    assert bayes_sign_error(alpha, 0, 0.1, scales) == pytest.approx(bayes_sign_error(alpha, 0, 0.1))
    teacher = Teacher(ONE, ONE, 0.3, 0.0, scales)
    best = optimize.minimize_scalar(
        lambda lam: solve_teacher(teacher, "logistic", lam, [3])[0].values["test_error"],
        bounds=(0.01, 1),
        options={"xatol": 0.02},
    )
    assert 0 < best.fun - bayes_sign_error(alpha, 0.3, 0, scales)[1] < 0.001


def test_inf_is_the_gaussian_and_the_axis_has_the_last_column():
    keys = {"dim": 30, "alpha": 2, "seeds": 2}
    swept = run_inline(Config(data="student", tail="3,inf", **keys))
    assert swept.columns[-1] == "tail"
    for tail, alone in ((3, {"data": "student", "tail": 3}), ("inf", {"data": "gaussian"})):
        [row], [its] = (
            rows_of(swept, "risk", tail=tail),
            rows_of(run_inline(Config(**keys, **alone)), "risk"),
        )
        assert (row["theory"], row["mean"]) == pytest.approx((its["theory"], its["mean"]))


@pytest.mark.parametrize("theory", ["gaussian", "iid", "mixture"])
def test_a_gaussian_theory_names_the_tails_as_the_cause(theory):
    summary = run_inline(Config(data="student", tail=2.2, theory=theory, dim=60, alpha=0.5))
    [verdict] = summary.verdicts
    assert "heavy tails" in verdict["cause"] and verdict["advice"] == "use --theory auto"


@pytest.mark.parametrize(
    ("tail", "why"), [(2, "no variance"), ("3,1", "no variance"), (2 + 1e-9, "from 2.000001")]
)
def test_a_tail_with_no_variance_is_refused(tail, why):
    with pytest.raises(InputError, match=why) as caught:
        Config(data="student", tail=tail)
    assert caught.value.field == "tail"
