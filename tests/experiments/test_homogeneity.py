import numpy as np
import pytest
from sklearn.datasets import load_digits

from rl_tui.engine.config.config import Config
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.experiments.class_distance import class_distance
from rl_tui.engine.experiments.homogeneity import shown_features
from tests.support.inline import rows_of, run_inline


def relative_distance(A, B):
    return np.linalg.norm(A - B) / np.sqrt((np.sum(A**2) + np.sum(B**2)) / 2)


def homogeneity(**options):
    return run_inline(Config(experiment="homogeneity", **options))


@pytest.mark.parametrize("p", [5, 60])
@pytest.mark.parametrize(("standardised", "matrix"), [(True, np.corrcoef), (False, np.cov)])
def test_the_distance_is_that_of_numpys_matrices(p, standardised, matrix):
    rng = np.random.default_rng(0)
    a, b = (rng.normal(3, size=(n, p)) @ rng.normal(size=(p, p)) for n in (20, 31))
    found = class_distance(a, b, standardised, rng)
    assert found.measured == pytest.approx(relative_distance(matrix(a.T), matrix(b.T)))


@pytest.mark.parametrize("standardised", [True, False])
def test_classes_that_differ_only_in_their_means_are_as_far_apart_as_noise(standardised):
    rng = np.random.default_rng(0)
    mixing = rng.normal(size=(60, 60))
    found = [
        class_distance(
            rng.normal(5, size=(80, 60)) @ mixing,
            rng.normal(size=(200, 60)) @ mixing,
            standardised,
            rng,
        )
        for _ in range(20)
    ]
    noise = np.mean([each.noise for each in found])
    assert np.mean([each.measured for each in found]) == pytest.approx(noise, rel=0.03)


def test_blocks_differ_in_covariance_and_not_in_correlation():
    summary = homogeneity(data="blocks", dim=150, class_size=200)
    [covariance], [correlation] = (
        rows_of(summary, "excess_distance", matrix=matrix)
        for matrix in ("covariance", "correlation")
    )
    exact = relative_distance(np.array([0.01, 0.98, 0.01]), np.array([0.495, 0.01, 0.495]))
    assert covariance["mean"] == pytest.approx(exact, abs=0.02) and correlation["mean"] < 0.15
    assert all(np.array_equal(heatmap.z, np.eye(128)) for heatmap in summary.maps)


def test_the_heatmaps_are_the_correlations_within_each_class():
    summary = homogeneity(data="digits", classes="8,3", seeds=1)
    digits = load_digits()
    for digit, heatmap in zip((8, 3), summary.maps, strict=True):
        rows = digits.data[digits.target == digit]
        varies = rows.std(axis=0) > 0
        z = np.array(heatmap.z)
        assert heatmap.title.endswith(str(digit)) and not z[~varies].any()
        assert np.allclose(z[np.ix_(varies, varies)], np.corrcoef(rows[:, varies].T), atol=6e-4)
    [distance], [noise] = (
        rows_of(summary, metric, pair="3 vs 8", matrix="covariance")
        for metric in ("class_distance", "noise_distance")
    )
    expected = relative_distance(*(np.cov(digits.data[digits.target == d].T) for d in (3, 8)))
    assert distance["mean"] == pytest.approx(expected) and noise["mean"] < expected / 2


@pytest.mark.parametrize(
    "shape",
    [(28, 28), (32, 32), (32, 32, 3), (64, 64), (128, 128), (217, 3, 3), (217, 4, 4), (217, 8, 8)],
)
def test_the_heatmaps_favour_no_row_column_or_channel(shape):
    shown = shown_features(np.prod(shape))
    assert len(shown) == 128 and (np.diff(shown) > 0).all()
    places = np.unravel_index(shown, shape)
    for place, size in zip(places, shape, strict=True):
        assert len(set(place)) > 0.8 * min(size, 128)
        assert np.bincount(place).max() <= 2 + 1.5 * 128 / size
    assert abs(np.corrcoef(places[-2:])[0, 1]) < 0.2  # nor a diagonal


def test_a_thinned_heatmap_says_which_features_it_shows(tmp_path):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(40, 300)).cumsum(axis=1), np.arange(40) % 2
    np.savez(tmp_path / "walks.npz", X=X, y=y)
    heatmap = homogeneity(data=tmp_path / "walks.npz", seeds=1).maps[1]
    assert heatmap.x_label == "feature (128 of 300)" and heatmap.x == heatmap.y
    shown = np.array(heatmap.x, int)
    assert np.allclose(heatmap.z, np.corrcoef(X[y == 1][:, shown].T), atol=6e-4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"data": "gaussian"}, "has only one"),
        ({"classes": "3"}, "name 2 to 12 classes"),
        ({"classes": "3,cat"}, "unknown class 'cat'"),
    ],
)
def test_data_without_the_classes_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        homogeneity(**options)
