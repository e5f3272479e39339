"""Figures, read back from matplotlib's own objects and from the files."""

import numpy as np
import pytest
from matplotlib.colors import to_hex
from PIL import Image

import rl_tui
from rl_tui.views.charts import chart
from rl_tui.views.figure.lettering import wrapped
from rl_tui.views.figure.page import draw_figure
from rl_tui.views.shapes import Chart, Line, Panel, Series


def legend_of(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def theory_lines(axes):
    return [line for line in axes.lines if len(line.get_xdata()) > 20]


@pytest.fixture
def stored(tmp_path):
    return rl_tui.run(dim=20, alpha="0.5,2,3", seeds=3, workers=1, out=tmp_path / "run")


def test_export_takes_a_width_and_the_legend_explains_itself(stored, cli, tmp_path):
    for flags, inches in (([], 3.4), (["--width", "127mm"], 5), (["--width", "page"], 7)):
        assert cli("export", stored.folder, "--to", tmp_path / "a.png", *flags).code == 0
        with Image.open(tmp_path / "a.png") as image:
            assert image.width == pytest.approx(300 * inches, abs=1)
    figure = stored.plot()
    assert figure.axes[0].get_xlabel() == "α = n/p"
    assert figure.get_suptitle().startswith("Gaussian, random labels")
    assert legend_of(figure) == [
        "theory",
        "simulation ± s.e., 3 repetitions",
        "threshold: exact fits at λ = 0 end here",
    ]


def test_limits_logs_fonts_and_styles(tmp_path):
    summary = rl_tui.predict(loss="square,hinge")
    (tmp_path / "own.mplstyle").write_text("axes.prop_cycle: cycler(color=['r'])\nfont.size: 5")
    look = {"xlim": "1,4", "ylim": (None, 2), "log": "xy", "no_title": True, "share_y": True}
    figure = summary.plot(**look, font_size=11, style=str(tmp_path / "own.mplstyle"))
    first, second = figure.axes
    assert first.get_xlim() == (1, 4) and first.get_ylim()[1] == 2
    assert second.get_ylim() == first.get_ylim() and second.get_ylabel() == ""
    assert (first.get_xscale(), first.get_yscale(), figure.get_suptitle()) == ("log", "log", "")
    assert first.xaxis.label.get_fontsize() == 11
    assert to_hex(theory_lines(first)[0].get_color()) == "#ff0000"
    low, high = summary.plot(share_y=True).axes[0].get_ylim()
    losses = [row["theory"] for row in summary.rows if row["metric"] == "train_loss"]
    assert low <= min(losses) and max(losses) <= high


@pytest.mark.parametrize(
    ("name", "look", "message"),
    [
        ("a.pdf", {"width": "wide"}, "width: must be column, page"),
        ("a.pdf", {"xlim": "3,1"}, "xlim: must rise"),
        ("a.pdf", {"ylim": "0,1", "log": "y"}, "ylim: must lie above 0"),
        ("a.pdf", {"style": "ggplott"}, "Did you mean 'ggplot'"),
        ("a.csv", {"width": 3}, "width: applies to a figure"),
    ],
)
def test_a_bad_option_writes_nothing(name, look, message, tmp_path):
    with pytest.raises(rl_tui.InputError, match=message):
        rl_tui.predict().export(tmp_path / name, **look)
    assert not (tmp_path / name).exists()


def test_a_sweep_takes_a_ramp_and_partners_share_a_colour():
    lines = theory_lines(rl_tui.predict(lam="0.01:10:12:log", against="alpha").plot().axes[0])
    lightness = [np.dot(line.get_color()[:3], [0.3, 0.59, 0.11]) for line in lines]
    assert len(lines) == 12 and np.all(np.diff(lightness) > 0)

    figure = rl_tui.predict(data=["blocks", "gaussian"], lam=[0.1, 1]).plot()
    looks = {
        label: (line.get_color(), line.get_linestyle())
        for label, line in zip(legend_of(figure), figure.legends[0].get_lines(), strict=True)
    }
    ours, partner = looks["block mixture, λ = 1"], looks["Gaussian, λ = 1"]
    assert ours[0] == partner[0] != looks["Gaussian, λ = 0.1"][0] and ours[1] != partner[1]


def test_a_theory_of_no_data_in_particular_is_neutral_and_shared_words_leave_the_legend():
    sources = [{"features": "random:erf"}, {"features": "fourier"}]
    figure = rl_tui.predict(data="digits", dim=20, source=sources, theory="iid").plot()
    assert {to_hex(line.get_color()) for line in theory_lines(figure.axes[0])} == {"#000000"}
    assert legend_of(figure)[:2] == ["erf features", "Fourier features"]
    assert "digits, random labels" in figure.get_suptitle()


def test_a_coarse_theory_is_smooth_through_its_points_and_invents_no_dip():
    x, y = [1.0, 2, 3, 4, 5], [0.0, 0, 1, 1.3, 1.4]
    panel = Panel("", "α", "loss", [Series("", 0, lines=[Line(x, y, "theory")])])
    (line,) = theory_lines(draw_figure(Chart("", [panel])).axes[0])
    assert np.interp(x, *line.get_data()) == pytest.approx(y)
    assert np.diff(line.get_ydata()).min() >= 0


def test_no_line_of_a_title_ends_in_a_formula():
    title = "Fig. 3: the loss at λ = 0.01 and α = n/p · p = 1000 · two clouds, ρ = 0.2"
    for room in np.linspace(0.3, 4, 25):
        text = wrapped(title, room, 8)
        assert all(part in text for part in ("Fig. 3", "λ = 0.01", "α = n/p", "p = 1000"))


def test_the_flat_minima_figures_can_be_read():
    first, second = chart(rl_tui.predict("flat1", quick=True)).panels[:2]
    assert first.limits == second.limits is not None
    summary = rl_tui.predict("flat3", lam=3, distance="0,0.1")
    errors = {r["bias"]: r["theory"] for r in summary.rows if r["metric"] == "test_error"}
    labels = [series.label for series in chart(summary).panels[0].series]
    assert labels == [f"{bias} bias, test error {error:.3f}" for bias, error in errors.items()]
