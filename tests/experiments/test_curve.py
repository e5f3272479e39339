"""Learning curves from config to rows, against reference values, closed forms and simulation."""

import numpy as np
import pytest

import rl_tui
from rl_tui import Config, InputError
from rl_tui.engine.labels.splits import split_classes
from tests.support.inline import rows_of, run_inline

LOSSES = "square,logistic,hinge"


def assert_lands(summary, metric, tolerance, **where):
    for row in rows_of(summary, metric, **where):
        assert row["status"] == "ok", row
        assert abs(row["mean"] - row["theory"]) <= tolerance + 3 * row["sem"], row


@pytest.mark.parametrize("data", ["gaussian", "blocks", "blocks-matched-gaussian"])
def test_predict_gives_the_random_label_reference(data, reference):
    summary = rl_tui.predict(data=data, loss=LOSSES, lam="0,0.01,0.1,5", alpha="0.5,1,2,2.2,3,5")
    for expected in (row for row in reference("random-labels") if row["data"] == data):
        at = {
            "loss": expected["loss"],
            "lam": float(expected["lam"]),
            "alpha": float(expected["alpha"]),
        }
        for metric in ("train_loss", "train_error"):
            [row] = rows_of(summary, metric, **at)
            assert row["theory"] == pytest.approx(float(expected[metric]), abs=1e-6)


@pytest.mark.parametrize("rho", [0.5, 0.2])
def test_predict_gives_the_two_clouds_reference(rho, reference):
    keys = {"loss": LOSSES, "lam": "0.1,1", "alpha": "0.7,2", "bias": "learned,-0.1"}
    summary = rl_tui.predict(data="two-clouds", rho=rho, **keys)
    for expected in (row for row in reference("two-clouds") if float(row["rho"]) == rho):
        learned = expected["bias_mode"] == "learned"
        at = {
            "loss": expected["loss"],
            "lam": float(expected["lam"]),
            "alpha": float(expected["alpha"]),
        }
        columns = {
            name: name
            for name in ("train_loss", "train_error", "test_error", "M", "Q", "bayes_error")
        }
        for metric, column in (columns | ({"fitted_bias": "bias"} if learned else {})).items():
            [row] = rows_of(summary, metric, bias="learned" if learned else -0.1, **at)
            assert row["theory"] == pytest.approx(float(expected[column]), abs=1e-6)


def test_two_clouds_land_on_every_metric():
    keys = {
        "rho": 0.2,
        "delta": 0.7,
        "bias": "none,learned,-0.3",
        "label_noise": "0,0.2",
        "against": "alpha",
    }
    summary = run_inline(Config(data="two-clouds", loss=LOSSES, lam=1, alpha=2, dim=150, **keys))
    for metric in ("train_loss", "train_error", "test_error", "M", "Q", "q", "fitted_bias"):
        assert_lands(summary, metric, 0.01)


def test_a_model_file_with_class_labels_lands(tmp_path):
    rng, p = np.random.default_rng(0), 100
    roots = rng.standard_normal((3, p, p)) / np.sqrt(p)
    model = {
        "covariances": roots @ roots.transpose(0, 2, 1) + 0.1 * np.eye(p),
        "means": 1.5 * rng.standard_normal((3, p)) / np.sqrt(p),
        "weights": [0.5, 0.3, 0.2],
    }
    np.savez(tmp_path / "with.npz", plus=[0.9, 0, 1], **model)
    np.savez(tmp_path / "without.npz", **model)
    data = [tmp_path / "with.npz", tmp_path / "without.npz"]
    summary = run_inline(
        Config(data=data, labels="class", loss="logistic", lam=0.5, alpha=3, bias="learned")
    )
    for metric in ("train_loss", "test_error"):
        assert_lands(summary, metric, 0.005)


def test_the_matching_gaussian_keeps_the_mean_when_there_is_a_bias(tmp_path):
    np.save(tmp_path / "offset.npy", 1 + np.random.default_rng(0).standard_normal((4000, 100)))
    summary = run_inline(Config(data=tmp_path / "offset.npy", bias="none,1", alpha=3, lam=0.5))
    assert_lands(summary, "train_loss", 0.005)


def test_label_noise_leads_from_true_labels_to_random_ones():
    noisy = rl_tui.predict(data="two-clouds", label_noise="0:0.5:3", alpha=2, loss="hinge")
    random = rl_tui.predict(data="gaussian", alpha=2, loss="hinge")
    losses = [row["theory"] for row in rows_of(noisy, "train_loss")]
    assert losses == sorted(losses)
    assert losses[-1] == pytest.approx(rows_of(random, "train_loss")[0]["theory"], abs=1e-8)
    assert rows_of(noisy, "test_error")[-1]["theory"] == pytest.approx(0.5)


def test_alpha_is_realised_merged_and_skipped_beyond_the_pool():
    summary = run_inline(Config(data="digits", alpha=[0.5, 0.501, 1.31, 30], seeds=2))
    rows = rows_of(summary, "train_loss")
    assert [(row["n"], row["status"]) for row in rows] == [
        (32, "ok"),
        (84, "ok"),
        (1920, "skipped"),
    ]
    assert rows[1]["alpha"] == 84 / 64
    there = rl_tui.predict(data="digits", alpha=84 / 64)
    assert rows[1]["theory"] == pytest.approx(rows_of(there, "train_loss")[0]["theory"], abs=1e-9)
    assert "largest possible α is 28.078" in rows[2]["note"]


def test_each_row_names_its_theory_and_says_when_it_has_none():
    summary = run_inline(
        Config(
            data="blocks",
            theory="auto,gaussian,resolved",
            loss="hinge",
            lam=0,
            alpha=2.5,
            dim=30,
            seeds=2,
        )
    )
    exact, gaussian, resolved = rows_of(summary, "train_loss")
    assert [exact["theory"], gaussian["theory"]] == pytest.approx([0.3853, 0.4125], abs=1e-4)
    assert exact["mean"] == gaussian["mean"] == resolved["mean"]
    assert (resolved["theory"], resolved["status"]) == (None, "no-theory")


def test_a_target_adds_repetitions_only_where_the_bar_is_wide():
    summary = run_inline(Config(dim=20, alpha=[0.2, 2], lam=1e-3, seeds=4, target_sem=0.008))
    fitted, noisy = rows_of(summary, "train_loss")
    assert (fitted["seeds"], fitted["status"]) == (4, "ok")
    assert noisy["seeds"] > 10
    assert noisy["sem"] <= 0.008
    plain = run_inline(Config(dim=20, alpha=2, lam=1e-3, seeds=noisy["seeds"]))
    assert rows_of(plain, "train_loss")[0]["mean"] == noisy["mean"]


@pytest.mark.parametrize(
    ("split", "sides"),
    [("", "+-+-"), ("odd/even", "-+-+"), ("3,1", ".-.+"), ("0-1 vs 3", "++.-"), ("rest/2", "++-+")],
)
def test_splits(split, sides):
    expected = [{"+": 1, "-": 0, ".": np.nan}[side] for side in sides]
    np.testing.assert_array_equal(split_classes(split, list("0123")), expected)


@pytest.mark.parametrize("split", ["", "cat/cat", "cat", "cat/dgo", "rest/rest", "cat/dog/emu"])
def test_a_split_that_is_none_is_refused(split):
    with pytest.raises(InputError, match="classes: "):
        split_classes(split, ["cat", "dog", "emu"])


def test_the_test_error_is_measured_on_rows_that_were_not_drawn(tmp_path):
    rng = np.random.default_rng(0)
    np.savez(
        tmp_path / "noise.npz", X=rng.standard_normal((400, 300)), labels=rng.integers(2, size=400)
    )
    summary = run_inline(
        Config(data=tmp_path / "noise.npz", labels="class", alpha=0.7, lam=1e-3, theory="iid")
    )
    assert rows_of(summary, "train_error")[0]["mean"] == 0
    assert rows_of(summary, "test_error")[0]["mean"] == pytest.approx(0.5, abs=0.08)


def test_mnist_lands_with_random_labels_and_with_even_against_odd(image_sets):
    keys = {"data": "mnist", "features": "random:erf", "dim": 150, "loss": LOSSES, "lam": 0.5}
    assert_lands(run_inline(Config(alpha="0.5,2", **keys)), "train_loss", 0.01)
    classified = run_inline(Config(alpha="1,3", classes="even/odd", seeds=20, **keys))
    for row in rows_of(classified, "test_error"):
        assert row["mean"] == pytest.approx(row["theory"], abs=0.02)


def test_cifar_deviates_from_its_gaussian_and_follows_the_resolved_theory(image_sets):
    keys = {"data": "cifar10", "features": "random:relu", "dim": 500, "lam": 10, "alpha": "0.3,0.6"}
    gaussian, resolved = run_inline(Config(theory="gaussian,resolved-diagonal", **keys)).verdicts
    assert (gaussian["verdict"], resolved["verdict"]) == ("deviates", "agrees")
    assert "leverage" in gaussian["cause"]
    assert "resolved" in gaussian["advice"]


@pytest.mark.parametrize("low", [-1, 0])
def test_a_files_own_two_labels_keep_their_sense(tmp_path, low):
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((200, 10)), np.where(rng.random(200) < 0.85, 1, -1)
    np.savez(tmp_path / "own.npz", X=X, labels=np.maximum(y, low))
    keys = {"labels": "class", "bias": "learned", "alpha": 20, "seeds": 1, "theory": "iid"}
    summary = run_inline(Config(data=tmp_path / "own.npz", **keys))
    direct = rl_tui.fit(X, y, loss="square", bias="learned")
    assert rows_of(summary, "fitted_bias")[0]["mean"] == pytest.approx(direct.bias)
    assert "no rows to test on" in rows_of(summary, "test_error")[0]["note"]


def test_a_learned_bias_at_large_lambda_is_explained_and_not_called_deviant():
    keys = {"loss": "hinge,square", "lam": 100, "bias": "learned", "alpha": "0.5,1,2", "dim": 100}
    summary = run_inline(Config(seeds=20, **keys))
    assert [each["verdict"] for each in summary.verdicts] == ["agrees"] * 2
    assert all("class imbalance" in row["note"] for row in rows_of(summary, "train_error"))
