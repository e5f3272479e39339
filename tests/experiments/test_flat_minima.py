"""The landscape, entropy and replicas experiments, from a config to its summary."""

import math

import pytest

from rl_tui.engine.config.config import Config
from rl_tui.engine.config.file import load_config
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.results import Results
from rl_tui.engine.data import MODELS
from rl_tui.engine.experiments.base import Case
from rl_tui.engine.planning.plan import Plan
from rl_tui.engine.planning.tasks import perform
from rl_tui.engine.report.summary import RunSummary
from tests.support.inline import run_inline


def run(experiment, simulated=True, **options):
    config = Config(experiment=experiment, **options)
    (source,) = config.sources
    data = MODELS["two-clouds"].build(source.data_spec(source.dim[0]))
    plan = Plan(config, [Case(source, data, simulated)])
    results = Results(plan.opening_results())
    for task in plan.tasks(results):
        if task.kind != "line":
            results.extend(perform(task, data))
    return RunSummary(config, results)


def rows(summary, metric, **at):
    return [r for r in summary.rows if r["metric"] == metric and at.items() <= r.items()]


def assert_agrees(found, allowance):
    assert found
    for row in found:
        assert row["status"] == "ok", row
        assert abs(row["mean"] - row["theory"]) <= allowance + 3 * row["sem"], row


@pytest.fixture(scope="module")
def landscape():
    options = {"bias": "learned,tuned,-0.3", "norm": "0.001,0.1,3", "alpha": "0.7,3"}
    return run("landscape", rho=0.2, dim=200, seeds=12, **options)


def test_fits_land_on_the_landscape_on_both_sides_of_the_unregularised_norm(landscape):
    def finite(metric, **at):
        return [r for r in rows(landscape, metric, **at) if (r["bias"], r["norm"]) != ("tuned", 3)]

    assert_agrees(finite("test_error"), 0.005)
    assert_agrees(finite("train_loss"), 0.01)
    for row in finite("multiplier", alpha=3, norm=3):
        assert row["theory"] < 0 and row["mean"] == pytest.approx(row["theory"], rel=0.1)
    for row in finite("train_loss", alpha=0.7, norm=3):
        assert row["theory"] == 0 and row["mean"] < 1e-20 and "null direction" in row["note"]


def test_the_map_marks_the_optimum_off_the_learned_path(landscape):
    heatmap = landscape.maps[0]
    learned, _, optimum, best_learned = heatmap.traces
    assert "Bayes error 0.1679" in heatmap.title
    assert optimum.label == "optimum 0.1680"
    ridge = run(
        "curve", False, data="two-clouds", rho=0.2, bias="learned", alpha=0.7, lam="0.5:1:21"
    )
    lowest = min(row["theory"] for row in rows(ridge, "test_error"))
    assert best_learned.label == f"best learned {lowest:.4f}"
    assert min(map(min, heatmap.z)) > 0.1679
    assert optimum.y == [0.001] and learned.x[0] < optimum.x[0] - 0.5
    assert all(heatmap.x[0] <= x <= heatmap.x[-1] for trace in heatmap.traces for x in trace.x)


def test_the_map_spans_the_values_given():
    summary = run("landscape", False, rho=0.2, bias="-0.2,0.1", norm="0.01,1")
    (heatmap,) = summary.maps
    assert (heatmap.x[0], heatmap.x[-1], heatmap.y[0], heatmap.y[-1]) == (-0.2, 0.1, 0.01, 1)
    assert heatmap.z[-1][0] == rows(summary, "test_error", bias=-0.2, norm=1)[0]["theory"]
    assert "learned bias" not in [trace.label for trace in heatmap.traces]  # it lies outside


def test_a_swaying_learned_bias_is_pointed_out():
    small, large = rows(run("landscape", bias="learned", norm="0.001,0.5", seeds=1), "test_error")
    assert "class imbalance" in small["note"] and large["note"] is None


def test_metropolis_lands_on_the_local_entropy():
    summary = run("entropy", lam=10, distance="0,0.15", dim=200, seeds=12)
    assert_agrees(rows(summary, "local_entropy"), 0.5 / 200)
    assert_agrees(rows(summary, "shell_error"), 0.002)
    assert rows(summary, "local_entropy", distance=0.15)[0]["mean"] < -0.005


def test_metropolis_lands_on_the_local_entropy_of_any_loss():
    """Without training errors the cutoff is the same on every sample, which keeps the noise low."""
    summary = run("entropy", loss="logistic,hinge", lam=0.001, distance=0.1, dim=150, seeds=10)
    assert_agrees(rows(summary, "local_entropy"), 0.5 / 150)
    assert_agrees(rows(summary, "shell_error"), 0.002)
    [square] = rows(run("entropy", False, lam=0.001, distance=0.1), "local_entropy")
    for row in rows(summary, "local_entropy"):
        assert row["mean"] - 3 * row["sem"] > square["theory"]


def test_the_references_that_the_preset_compares_share_their_cutoff():
    summary = run_inline(load_config("flat-losses", distance=0), simulated=False)
    cutoffs = [row["theory"] for row in rows(summary, "cutoff_error")]
    assert cutoffs == pytest.approx([0] * 3 + [0.03] * 3, abs=5e-5)


def test_a_bias_is_tuned_for_the_loss_of_the_reference():
    keys = {"loss": "squared-hinge", "rho": 0.2, "lam": 3, "bias": "tuned", "alpha": 0.7}
    [ours] = rows(run("entropy", False, distance=0, **keys), "fitted_bias")
    [of_a_curve] = rows(run("curve", False, data="two-clouds", **keys), "fitted_bias")
    assert ours["theory"] == pytest.approx(of_a_curve["theory"], rel=1e-4)


def test_named_and_numeric_cutoffs():
    summary = run(
        "entropy", lam=1, distance=0.05, cutoff="own,oracle,0.3", delta=4, dim=100, seeds=1
    )
    cutoffs = {row["cutoff"]: row for row in rows(summary, "cutoff_error")}
    assert cutoffs["oracle"]["theory"] == pytest.approx(math.erfc(0.5 / math.sqrt(2)) / 2)
    assert cutoffs[0.3]["theory"] == pytest.approx(cutoffs[0.3]["mean"]) == 0.3
    # Named cutoffs are the sample's own counts of errors.
    assert cutoffs["own"]["mean"] == 0
    assert cutoffs["oracle"]["mean"] * 70 == pytest.approx(round(cutoffs["oracle"]["mean"] * 70))


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ({"alpha": 8, "cutoff": 0.01}, "no solution"),
        ({"alpha": 1, "lam": 0}, "diverges"),
        ({"loss": "logistic", "lam": 0}, "along the hinge's direction"),
        ({"loss": "hinge", "alpha": 12, "delta": 16, "rho": 0.1, "bias": "learned"}, "θ = 0"),
    ],
)
def test_an_entropy_that_does_not_exist_says_so(options, why):
    summary = run("entropy", **{"lam": 1, "distance": 0.1, **options})
    (row,) = rows(summary, "local_entropy")
    assert row["theory"] is None and row["mean"] is None and why in row["note"]


def test_replicated_sgd_lands_on_the_theory():
    options = {"rho": 0.2, "bias": "-0.4,learned", "norm": 0.6, "angle": 70, "replicas": "3,inf"}
    summary = run("replicas", dim=500, seeds=4, **options)
    assert_agrees(rows(summary, "test_error", replicas=3), 0.005)
    for metric in ("angle_reached", "replica_norm", "Q"):
        for row in rows(summary, metric, replicas=3):
            assert row["mean"] == pytest.approx(row["theory"], rel=1e-3)
    for row in rows(summary, "test_error", replicas="inf"):
        assert row["status"] == "skipped" and row["theory"] > 0.1679
    single = run("landscape", False, rho=0.2, bias=-0.4, norm=0.6)
    expected = rows(single, "test_error")[0]["theory"]
    assert rows(summary, "single_error", bias=-0.4)[0]["theory"] == pytest.approx(expected)


def test_impossible_replicas_are_skipped_with_the_reason():
    summary = run("replicas", replicas="3,20", angle="60,130", norm=1, dim=10, seeds=1)
    assert "below 120°" in rows(summary, "test_error", replicas=3, angle=130)[0]["note"]
    assert "at most p = 10" in rows(summary, "test_error", replicas=20, angle=60)[0]["note"]
    assert not summary.failures


@pytest.mark.parametrize(
    ("experiment", "options", "x"),
    [
        ("replicas", {}, "norm"),
        ("replicas", {"norm": 1, "angle": "0:90:7"}, "angle"),
        ("entropy", {"distance": 0.1}, "lam"),
        ("landscape", {"bias": "-1:1:30"}, "norm"),
        ("landscape", {"bias": "-1:1:30", "against": "bias"}, "bias"),
        ("landscape", {"against": "bias"}, "norm"),
    ],
)
def test_the_horizontal_axis(experiment, options, x):
    config = Config(experiment=experiment, **options)
    assert config.experiment.layout(config.sources[0]).x == x


@pytest.mark.parametrize(
    ("experiment", "field", "value"),
    [
        ("landscape", "data", "mixture"),
        ("landscape", "loss", "hinge"),
        ("landscape", "labels", "random"),
        ("landscape", "norm", 0),
        ("entropy", "distance", -0.1),
        ("entropy", "cutoff", "orcale"),
        ("entropy", "cutoff", 2),
        ("entropy", "dim", 2),
        ("replicas", "replicas", 2.5),
        ("replicas", "replicas", 0),
        ("replicas", "angle", 200),
    ],
)
def test_bad_options_name_their_field(experiment, field, value):
    with pytest.raises(InputError) as caught:
        Config(experiment=experiment, **{field: value})
    assert caught.value.field == field


@pytest.mark.parametrize("preset", ["flat1", "flat2", "flat3", "flat4", "flat-losses"])
def test_presets_say_whose_parameters_they_are(preset):
    assert "our own" in load_config(preset).session.description


@pytest.mark.parametrize(
    ("experiment", "keys"), [("landscape", {}), ("replicas", {"replicas": 3, "angle": 10})]
)
def test_a_tuned_bias_at_infinity_says_so_and_is_not_simulated(experiment, keys):
    summary = run(experiment, rho=0.2, bias="tuned,-5", norm=1, dim=30, seeds=1, **keys)
    fixed, tuned = rows(summary, "test_error")
    assert tuned["theory"] == 0.2 <= fixed["theory"]
    assert "infinite" in tuned["note"] and tuned["mean"] is None
    assert fixed["mean"] is not None


def test_a_tuned_bias_may_lie_beyond_the_labels():
    summary = run("landscape", False, rho=0.35, delta=0.3, bias="tuned,-1", norm=30, alpha=0.9)
    fixed, tuned = rows(summary, "test_error")
    assert tuned["theory"] < fixed["theory"] - 0.01


def test_a_simulated_entropy_says_that_it_is_a_bound():
    [row] = rows(run("entropy", dim=30, lam=10, distance=0.05, seeds=1), "local_entropy")
    assert row["mean"] < 0 and "bound" in row["note"]


@pytest.mark.parametrize(
    ("norm", "scope", "rho", "bias", "expected"),
    [(0.1, 1, 0.5, 0, 0.2888), (0.3, 0.5, 0.5, 0, 0.3139), (0.02, 5, 0.2, -0.1, 0.1802)],
)
def test_entropy_sgd_lands_on_its_theory_beside_the_others(norm, scope, rho, bias, expected):
    summary = run("entropy-sgd", norm=norm, scope=scope, rho=rho, bias=bias, dim=500, seeds=4)
    assert rows(summary, "test_error")[0]["theory"] == pytest.approx(expected, abs=5e-5)
    for metric in ("test_error", "sgd_error", "replicated_error", "bayes_error"):
        assert_agrees(rows(summary, metric), 0.005)


def test_entropy_sgd_at_a_huge_scope_is_plain_sgd_and_says_when_it_falls_short():
    tight = run("entropy-sgd", False, scope=1e6, rho=0.2, bias="learned,tuned", norm="0.1,1")
    for ours, plain in zip(rows(tight, "test_error"), rows(tight, "sgd_error"), strict=True):
        assert ours["theory"] == pytest.approx(plain["theory"], abs=1e-5)
    (row,) = rows(run("entropy-sgd", scope=100, norm=30, alpha=3, dim=100, seeds=1), "test_error")
    assert row["status"] == "failed" and row["mean"] is None and "from its optimum" in row["note"]


@pytest.mark.parametrize("noise", [0, 0.2])
def test_the_bayes_optimal_estimator_reaches_the_bayes_error(noise):
    keys = {"rho": 0.3, "delta": 0.7, "alpha": "0.5,3", "dim": 400, "seeds": 8}
    summary = run("curve", data="two-clouds", label_noise=noise, bias="learned", **keys)
    assert_agrees(rows(summary, "bayes_error"), 0.002)
    for best, ridge in zip(rows(summary, "bayes_error"), rows(summary, "test_error"), strict=True):
        assert best["mean"] < ridge["mean"]
