"""A loss that a user defines, from Python."""

import csv
import io
import threading

import numpy as np
import pytest

import rl_tui
from rl_tui.engine.losses import LOSSES

SMALL = {"dim": 20, "alpha": 3, "seeds": 2, "workers": 1}


@pytest.fixture(autouse=True)
def forget_own_losses():
    yield
    for name in set(LOSSES) - set(LOSSES.built_in):
        del LOSSES[name]


def scaled_square(c, called="Mine"):
    """c (1 − h)²/2, whose fit at λ is the square loss's at λ/c."""

    class Mine(rl_tui.Loss):
        name = called

        def value(self, h):
            return c * (1 - h) ** 2 / 2

        def slope(self, h):
            return c * (h - 1)

        def curvature(self, h):
            return np.full_like(h, c)

        def conjugate(self, a):
            return a * a / (2 * c) - a

    return Mine()


def losses(summary, column):
    return np.array([row[column] for row in summary.rows if row["metric"] == "train_loss"])


def test_it_fits_predicts_and_runs_as_its_closed_form_says():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 20)), rng.choice([-1, 1], 60)
    mine, square = rl_tui.fit(X, y, scaled_square(2), 1), rl_tui.fit(X, y, "square", 0.5)
    assert mine.converged and mine.theta == pytest.approx(square.theta, abs=1e-5)
    mine, square = rl_tui.run(loss=scaled_square(2), lam=1, **SMALL), rl_tui.run(lam=0.5, **SMALL)
    for column in ("theory", "mean"):
        assert losses(mine, column) == pytest.approx(2 * losses(square, column), abs=1e-6)


def test_a_loss_defined_anew_shares_no_cache_run_or_merge_with_the_old_one(tmp_path, cli):
    keys = {"data": "digits", "theory": "resolved-diagonal", "lam": 0, "alpha": 3, "workers": 1}
    old = rl_tui.Config(loss=scaled_square(1), seeds=1, **keys)
    new = rl_tui.run(old, loss=scaled_square(2), out=tmp_path / "new")
    first = rl_tui.run(old, out=tmp_path / "old")
    assert losses(new, "theory") == pytest.approx(2 * losses(first, "theory"), rel=1e-3)
    with pytest.raises(rl_tui.InputError, match="'Mine' has been defined anew"):
        rl_tui.run(old, loss=scaled_square(2), out=tmp_path / "old")
    shown = cli("show", tmp_path / "old", tmp_path / "new", "--format", "csv").out
    assert len({row["source"] for row in csv.DictReader(io.StringIO(shown))}) == 2


def test_what_cannot_serve_is_refused_by_name():
    locked = scaled_square(1)
    locked.lock = threading.Lock()
    wrong = scaled_square(1)
    wrong.slope = lambda h: 2 * (h - 1)
    for keys, message in [
        ({"loss": wrong}, "the loss 'Mine'"),
        ({"loss": scaled_square(1, "hinge")}, "Mine needs another name"),
        ({"loss": type(scaled_square(1))}, r"Mine\(\)"),
        ({"loss": scaled_square(1), "solver": "reference"}, "not Mine"),
        ({"loss": locked}, "Mine cannot be sent"),
    ]:
        with pytest.raises(rl_tui.InputError, match=message):
            rl_tui.run(**keys, **SMALL)
