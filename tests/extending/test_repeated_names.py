"""Parts that go by one name."""

import sys
import warnings
from importlib.metadata import Distribution, EntryPoints

import numpy as np
import pytest

import rl_tui
from rl_tui.engine.core import registry
from rl_tui.engine.data import FEATURES
from rl_tui.engine.experiments import EXPERIMENTS
from rl_tui.engine.losses import LOSSES

SMALL = ("--dim", 10, "--alpha", 2, "--lam", 0, "--format", "csv")
HERE = "scaled_losses"


class Twice(rl_tui.Loss):
    name, factor = "scaled", 2

    def value(self, h):
        return self.factor * (1 - h) ** 2 / 2

    def slope(self, h):
        return self.factor * (h - 1)

    def curvature(self, h):
        return np.full_like(h, self.factor)

    def conjugate(self, a):
        return a * a / (2 * self.factor) - a


class Thrice(Twice):
    factor = 3


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Add a package with one entry point."""
    points = []
    monkeypatch.setitem(sys.modules, HERE, sys.modules[__name__])
    monkeypatch.setattr(registry, "_entry_points", lambda: EntryPoints(points))

    def forget():
        for each in (LOSSES, FEATURES, EXPERIMENTS):
            each.__init__(each.what, each.option, each._kind, each.built_in, each._group)
            vars(each).pop("_points", None)
            vars(each).pop("_plug_ins", None)

    def add(package, group, line):
        (folder := tmp_path / f"{package}-1.dist-info").mkdir(exist_ok=True)
        (folder / "METADATA").write_text(f"Name: {package}\nVersion: 1\n")
        (folder / "entry_points.txt").write_text(f"[rl_tui.{group}]\n{line}\n")
        points.extend(Distribution.at(folder).entry_points)
        forget()

    yield add
    forget()


@pytest.mark.parametrize(
    ("group", "name", "flags"),
    [
        ("losses", "hinge", ("--loss", "hinge")),
        ("losses", "Hinge", ("--loss", "Hinge")),
        ("features", "fourier", ("--data", "digits", "--features", "fourier")),
        ("experiments", "curve", ()),
    ],
)
def test_a_plug_in_that_repeats_one_of_our_names_is_announced(cli, install, group, name, flags):
    before = cli("theory", *flags, *SMALL)
    install("lab", group, f"{name} = lab:Mine")
    after = cli("theory", *flags, *SMALL)
    assert (after.code, after.out) == (0, before.out)
    assert "is rl-tui's own, and not lab:Mine of the package lab" in " ".join(after.err.split())


def test_other_commands_and_stored_runs_go_on(cli, install, tmp_path):
    stored = cli("run", "--loss", "hinge", "--seeds", 2, "--out", tmp_path / "run", *SMALL)
    install("lab", "losses", "hinge = lab:Mine")
    unrelated, shown = cli("theory", *SMALL), cli("show", tmp_path / "run", "--format", "csv")
    assert unrelated.code == 0 and "lab:Mine" not in unrelated.err
    assert (shown.code, shown.out) == (0, stored.out)


def test_of_two_plug_ins_the_notice_names_the_one_in_use(install):
    install("one", "losses", f"scaled = {HERE}:Twice")
    install("other", "losses", f"scaled = {HERE}:Thrice")
    with pytest.warns(match="in use is .*:Thrice of the package other, and not .*:Twice of .* one"):
        found = rl_tui.fit(np.ones((2, 1)), [1, -1], "scaled")
    assert found.train_loss == pytest.approx(3 / 2)


def test_a_loss_object_that_hides_a_plug_in_is_announced(install):
    install("one", "losses", f"scaled = {HERE}:Twice")
    with pytest.warns(match=r"in use is your .*\.Thrice, and not .*:Twice of the package one"):
        found = rl_tui.predict(loss=Thrice(), lam=0, alpha=2)
    assert found.rows[0]["theory"] == pytest.approx(3 / 4)


def test_one_plug_in_is_no_rival_to_itself(install):
    install("one", "losses", f"scaled = {HERE}:Twice")
    install("one", "losses", f"scaled = {HERE}:Twice")
    with warnings.catch_warnings(action="error"):
        for loss in ("scaled", Twice(), "scaled"):
            assert rl_tui.fit(np.ones((2, 1)), [1, -1], loss).train_loss == pytest.approx(1)


def test_two_loss_objects_of_one_name_are_refused(install):
    for keys in (
        {"loss": [Twice(), "hinge", Thrice()]},
        {"source": [{"loss": Twice()}, {"loss": [Thrice()]}]},
        {"loss": Twice(), "source": [{"dim": 10}, {"loss": Thrice()}]},
    ):
        with pytest.raises(rl_tui.InputError, match="Twice and Thrice, are both called 'scaled'"):
            rl_tui.predict(**keys)
    assert rl_tui.Config(loss=[Twice(), Twice()]).loss == ("scaled",)


def test_a_file_that_repeats_a_name_in_its_registry_is_announced():
    with pytest.warns(match=r"in use is .*\.Thrice, and not .*\.Twice"):
        assert registry.by_name(Twice(), Thrice())["scaled"].factor == 3


def test_a_loss_is_not_replaced_by_ours_whose_name_differs_only_in_case(install):
    mine = Twice()
    mine.name = "Square"
    with pytest.raises(rl_tui.InputError, match=r"Twice needs another name .* own 'square'"):
        rl_tui.predict(loss=mine)
    assert rl_tui.fit(np.ones((2, 1)), [1, -1], mine).train_loss == pytest.approx(1)
