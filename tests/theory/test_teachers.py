"""The theory of teachers and of L1, against the reference values, limits and fits."""

import numpy as np
import pytest

from rl_tui import Config, InputError
from rl_tui.engine.losses import LOSSES
from rl_tui.engine.theory import Mixture, solve_curve
from rl_tui.engine.theory.mixtures.sparse import solve_sparse
from rl_tui.engine.theory.teachers.bayes import bayes_sign_error
from rl_tui.engine.theory.teachers.curve import solve_teacher
from rl_tui.engine.theory.teachers.model import Teacher, sign_error
from tests.support.inline import rows_of, run_inline

SPECTRUM = np.arange(1.0, 101) ** -1.5


def check_reference(expected, options, **keys):
    keys |= dict(list(expected.items())[:options])
    summary = run_inline(Config(**keys), simulated=False)
    for metric, value in list(expected.items())[options:]:
        if value:
            [row] = rows_of(summary, metric)
            assert row["theory"] == pytest.approx(float(value), rel=1e-6, abs=1e-6), (keys, metric)


def test_the_reference_values(reference):
    for expected in reference("teacher"):
        check_reference(expected, 11, data="power-law" if float(expected["decay"]) else "gaussian")
    for expected in reference("two-clouds-l1"):
        check_reference(expected, 6, data="two-clouds")


@pytest.mark.parametrize(
    ("loss", "noise", "flips"),
    [(loss, *noisy) for loss in LOSSES for noisy in ((0, 0), (0.3, 0.1))]
    + [("square", 0, None), ("square", 0.3, None)],
)
def test_it_converges_at_every_alpha_and_lam(loss, noise, flips):
    alphas = [0.01, 0.1, 0.5, 0.99, 1.01, 2, 5, 30, 200, 1000]
    for teacher in (Teacher(np.ones(1), np.ones(1)), Teacher(SPECTRUM, SPECTRUM**0.2)):
        teacher = Teacher(teacher.spectrum, teacher.weights / np.sqrt(teacher.signal), noise, flips)
        for lam in (0, 1e-12, 1e-4, 1, 1e6):
            assert all(point.converged for point in solve_teacher(teacher, loss, lam, alphas)), lam


def test_known_limits():
    plain = Teacher(np.ones(1), np.ones(1))
    [widest] = solve_teacher(plain, "hinge", 0, [1000])
    assert 1000 * widest.values["test_error"] == pytest.approx(0.5005, abs=2e-3)
    assert 1e4 * bayes_sign_error(np.array([1e4]), 0, 0) == pytest.approx(0.442, abs=1e-3)
    [hebb] = solve_teacher(plain, "logistic", 1e6, [3])
    assert hebb.values["test_error"] == pytest.approx(np.arctan(np.sqrt(np.pi / 6)) / np.pi, 1e-5)
    noisy = Teacher(np.ones(1), np.ones(1), 0.25, None)
    under, peak, over = solve_teacher(noisy, "square", 0, [0.5, 1, 3])
    assert [under.values["test_mse"], over.values["test_mse"]] == pytest.approx([1.0, 0.375])
    assert "test_mse" not in peak.values


@pytest.mark.parametrize("loss", LOSSES)
def test_flipping_half_the_labels_gives_the_random_label_theory(loss):
    teacher, random = Teacher(SPECTRUM, np.ones(100), 0, 0.5), Mixture.gaussian(SPECTRUM)
    pairs = [
        (solve_teacher(teacher, loss, 0.01, [0.5, 3]), solve_curve(random, loss, 0.01, [0.5, 3])),
        (solve_teacher(teacher, loss, 0, [3], 0.02), solve_sparse(random, loss, 0, 0.02, [3])),
    ]
    for ours, theirs in (pair for curves in pairs for pair in zip(*curves, strict=True)):
        for metric in ours.values.keys() & theirs.values.keys():
            assert ours.values[metric] == pytest.approx(theirs.values[metric], rel=1e-5, abs=1e-7)


def test_the_lasso_recovers_exactly_beyond_the_donoho_tanner_line():
    # For a tenth of the weights, that line lies at α = 0.3288.
    teacher = Teacher(np.ones(10), np.eye(10)[0] * np.sqrt(10), 0, None)
    below, above = solve_teacher(teacher, "square", 0, [0.31, 0.35], 1e-6)
    assert below.values["test_mse"] > 0.01 and above.values["test_mse"] < 1e-6


def test_the_error_from_the_overlaps_is_that_of_fresh_samples():
    nu, noise = np.random.default_rng(0).normal(size=(2, 400_000))
    counted = np.mean(np.sign(nu) != np.sign(0.8 * nu + 0.5 * noise + 0.6))
    found = sign_error(Teacher(np.ones(1), np.ones(1), 0, 0.1), np.array(0.8), np.array(0.25), 0.6)
    assert found == pytest.approx(0.1 + 0.8 * counted, abs=2e-3)


@pytest.mark.parametrize(
    "keys",
    [
        {"teacher_noise": 0.3, "label_noise": 0.05, "loss": "squared-hinge", "bias": "learned"},
        {"data": "power-law", "teacher_decay": 1, "labels": "teacher-linear", "bias": 0.5},
        {"labels": "teacher", "loss": "hinge", "lam": 0, "bias": -0.6},
        {"teacher_density": 0.2, "loss": "hinge", "lam": 0, "l1": 0.5},
        {"data": "two-clouds", "rho": 0.3, "loss": "logistic", "bias": "learned", "l1": 0.3},
        {"data": "blocks", "lam": 0, "l1": 0.2},
    ],
)
def test_every_metric_meets_its_fits(keys):
    summary = run_inline(Config(dim=200, alpha=2, seeds=12, **keys))
    compared = [row for row in summary.rows if None not in (row["theory"], row["mean"])]
    assert {"risk", "train_loss", "nonzero"} <= {row["metric"] for row in compared}
    for row in compared:
        tolerance = 0.003 + 0.02 * abs(row["theory"]) + 3 * row["sem"]
        assert row["mean"] == pytest.approx(row["theory"], abs=tolerance), row["metric"]


@pytest.mark.parametrize(
    "keys",
    [
        {"labels": "teacher", "teacher_noise": 0.2, "loss": "logistic", "theory": "auto,gaussian"},
        {"labels": "teacher-linear", "teacher_noise": 0.2, "theory": "auto,gaussian"},
        {"labels": "teacher-linear", "lam": 0, "l1": 0.3, "teacher_noise": 0.1},
        {
            "labels": "class",
            "loss": "square,logistic,hinge",
            "lam": 0,
            "l1": 0.3,
            "bias": "learned",
        },
        {"labels": "random", "l1": 0.5},
    ],
)
def test_on_a_pool(keys):
    summary = run_inline(
        Config(data="digits", features="random:erf", dim=80, n=300, seeds=25, **keys)
    )
    wanted = ("test_error", "test_mse", "risk", *(["nonzero"] if "l1" in keys else []))
    for row in (row for row in summary.rows if row["metric"] in wanted):
        allowed = 0.005 if row["theory_kind"] == "resolved" else 0.015
        assert row["mean"] == pytest.approx(row["theory"], abs=allowed + 3 * row["sem"]), row


def test_a_model_file_with_a_dense_covariance_and_its_own_teacher(tmp_path):
    rng = np.random.default_rng(1)
    root, path = rng.normal(size=(100, 200)), tmp_path / "model.npz"
    arrays = {"covariances": (root @ root.T)[None], "teacher": rng.normal(size=100)}
    np.savez(path, **arrays)
    keys = {"data": path, "labels": "teacher-linear", "teacher_noise": 50, "lam": 100, "alpha": 2}
    plain, sparse = rows_of(run_inline(Config(l1="0,5", **keys)), "test_mse")
    assert plain["mean"] == pytest.approx(plain["theory"], abs=3 * plain["sem"])
    assert (sparse["status"], sparse["seeds"]) == ("no-theory", 10) and "diagonal" in sparse["note"]
    np.savez(path, **arrays | {"teacher": np.ones(99)})
    with pytest.raises(InputError, match=r"teacher has shape \(99,\)"):
        run_inline(Config(**keys))


def test_the_best_lam_of_ridge_is_the_noise_and_meets_the_bayes_error():
    config = Config(labels="teacher-linear", teacher_noise=0.37, lam="best", alpha="0.3,1,4")
    summary = run_inline(config, simulated=False)
    best, mse, bayes = (
        [r["theory"] for r in rows_of(summary, m)] for m in ("best_lam", "test_mse", "bayes_mse")
    )
    assert best == pytest.approx([0.37] * 3, rel=0.01) and mse == pytest.approx(bayes, rel=1e-5)
