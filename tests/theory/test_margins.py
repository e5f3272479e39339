"""The law of the margins, against closed forms and the theories' own averages."""

import numpy as np
import pytest
import scipy

from rl_tui.engine.config.config import Config
from rl_tui.engine.data import MODELS
from rl_tui.engine.experiments.margins.histogram import Histogram, cumulative
from rl_tui.engine.losses import LOSSES
from rl_tui.engine.theory import Mixture, solve_curve
from rl_tui.engine.theory.margins import MarginLaw
from rl_tui.engine.theory.teachers.model import Teacher
from tests.support.inline import run_inline

H = np.linspace(-3, 4, 30)


def law_of(loss, alpha):
    [found] = solve_curve(Mixture.gaussian(np.ones(1)), loss, 0.0, [alpha])
    return found.margins


def test_least_squares_on_random_labels_has_normal_margins():
    """The hat matrix has the mean diagonal 1/α, and q = 1/(α − 1)."""
    law, share = law_of("square", 4), 1 / 4
    trained = scipy.stats.norm(share, np.sqrt(share * (1 - share)))
    assert law.training_cdf(LOSSES["square"], H) == pytest.approx(trained.cdf(H), abs=1e-9)
    assert law.test_cdf(H) == pytest.approx(scipy.stats.norm(0, np.sqrt(1 / 3)).cdf(H), abs=1e-9)


@pytest.mark.parametrize("alpha", [2.5, 4, 20])
def test_with_no_penalty_the_hinge_holds_p_samples_on_its_kink(alpha):
    """As the vertex of a linear program does."""
    law = law_of("hinge", alpha)
    found = Histogram.of_law(lambda h: law.training_cdf(LOSSES["hinge"], h), [1.0])
    assert found.atoms[1.0] == pytest.approx(1 / alpha, abs=1e-4)
    assert found.shares.sum() + found.atoms[1.0] == pytest.approx(1)


@pytest.mark.parametrize("loss", ["logistic", "hinge"])
def test_a_teachers_law_is_that_of_its_definition(loss):
    """With noise, flips, a bias and rows of two scales."""
    V, root, m, bias, noise, flips, count = 0.7, 0.5, 0.9, 0.3, 0.4, 0.1, 200_000
    scales = np.array([0.25, 4.0]), np.array([0.8, 0.2])
    teacher = Teacher(np.full(1, 2.0), np.ones(1), noise, flips)
    law = MarginLaw.of_teacher(teacher, np.log([V, root, m]), scales, bias)
    rng = np.random.default_rng(0)
    tau, (along, across, blur) = rng.choice(2, count, p=scales[1]), rng.normal(size=(3, count))
    tau = scales[0][tau]
    y = np.sign(np.sqrt(2 * tau) * along + np.sqrt(noise) * blur)
    y *= np.where(rng.random(count) < flips, -1, 1)
    omega = y * (np.sqrt(tau) * (m / np.sqrt(2) * along + root * across) + bias)
    trained = LOSSES[loss].prox(omega, tau * V)
    for margins, cdf in ((omega, law.test_cdf(H)), (trained, law.training_cdf(LOSSES[loss], H))):
        assert np.searchsorted(np.sort(margins), H) / count == pytest.approx(cdf, abs=0.005)


@pytest.mark.parametrize(
    "keys",
    [
        *({"data": name, "bias": 0.3} for name in MODELS if name != "clusters"),
        *(
            {"data": name, "teacher_noise": 0.3}
            for name in MODELS
            if name in ("gaussian", "student")
        ),
        {"data": "two-clouds", "l1": 0.5, "rho": 0.7, "bias": "learned"},
        {"data": "digits", "classes": "3/rest", "class_weight": "balanced", "bias": 0.3},
    ],
    ids=str,
)
def test_each_law_holds_the_errors_and_the_loss_that_its_theory_reports(keys):
    config = Config(experiment="margins", loss="squared-hinge", dim=30, lam=3, **keys)
    training, test = run_inline(config, simulated=False).margins
    [(name, law)] = training.theories.items()

    def reported(metric):
        return training.scalar(metric, name).get("theory", 0.5)

    assert law.errors == pytest.approx(reported("train_error"), abs=1e-5)
    if "class_weight" not in keys:
        middles = law.edges[1:] - law.width / 2
        mean_loss = law.shares @ LOSSES["squared-hinge"].value(middles)
        assert mean_loss == pytest.approx(reported("train_loss"), rel=5e-3)
    assert test.theories[name].errors == pytest.approx(reported("test_error"), abs=1e-5)


def test_histograms_of_different_scales_compare_as_their_samples_do():
    rng = np.random.default_rng(0)
    samples = [np.append(rng.normal(0.5, scale, 300), [0.0, 1.0, 1 + 1e-9]) for scale in (1, 3)]
    histograms = [Histogram.of_samples(each, [1.0]) for each in samples]
    assert histograms[0].width < histograms[1].width
    h, table = cumulative([Histogram.from_stored(each.stored()) for each in histograms])
    for each, row in zip(samples, table, strict=True):
        exact = np.mean(each.round(6) <= h[1::2, None], axis=1)
        assert row[1::2] == pytest.approx(exact, abs=1e-6)
        assert np.diff(row[h == 1]) == pytest.approx([2 / 303])
