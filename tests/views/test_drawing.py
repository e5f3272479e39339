"""Charts in the terminal and in figure files."""

import math
import random
import re
from itertools import combinations
from xml.etree import ElementTree

import pytest
from rich.cells import cell_len

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.results import Heatmap, Trace
from rl_tui.views.colours import nth_colour, oklab
from rl_tui.views.figure.options import FigureOptions
from rl_tui.views.figure.page import draw_figure, save_figure
from rl_tui.views.figure.style import COLOURS as FIGURE_COLOURS
from rl_tui.views.scales import Scale
from rl_tui.views.shapes import Chart, Line, Mark, Panel, Series
from rl_tui.views.spelling import to_ascii
from rl_tui.views.terminal.canvas import COLOURS
from rl_tui.views.terminal.page import render

VALUES = [
    0.0,
    1.0,
    1 + 1e-15,
    -1.0,
    0.3,
    5e-324,
    1e-200,
    1e59,
    1e-59,
    1e308,
    -1e308,
    math.inf,
    math.nan,
]
TEXTS = ["", "[/x]", "$a_b^$", "_hidden", "数据 λ", "\x1b[31m\n", "w" * 300, "\udcff"]


def awkward_chart(seed):
    rng = random.Random(seed)

    def numbers(count):
        return rng.choices(rng.sample(VALUES, 3), k=count)

    def series(style):
        count = rng.randrange(4)
        marks = [Mark(*numbers(3)) for _ in range(count)]
        line = Line(numbers(count), numbers(count), rng.choice(TEXTS), rng.randrange(5))
        return Series(rng.choice(TEXTS), style, marks, [line])

    def logs():
        return rng.choices([False, True], k=2)

    def panel():
        several = [series(style) for style in rng.sample([None, 0, 1, 30], rng.randrange(4))]
        return Panel(*rng.choices(TEXTS, k=3), several, *logs(), (1.0,), (0.0,))

    z = [[*numbers(2), None] for _ in range(2)]
    traces = [Trace(rng.choice(TEXTS), numbers(count), numbers(count)) for count in (1, 3)]
    texts = rng.choices(TEXTS, k=3)
    heatmap = Heatmap("", [1, 2, 3], [0.1, 5], z, *texts, *logs(), rng.random() < 0.5, traces)
    return Chart(rng.choice(TEXTS), rng.sample([panel(), panel(), heatmap], rng.randint(1, 3)))


def test_no_value_text_or_size_breaks_a_terminal_plot():
    for seed in range(200):
        rng = random.Random(seed)
        width, height = rng.choice([0, 3, 12, 40, 90]), rng.choice([1, 2, 7, 24])
        ascii, color = rng.choices([False, True], k=2)
        text = render(awkward_chart(seed), width, height, ascii=ascii, color=color)
        lines = text.plain.split("\n")
        assert len(lines) == height and max(map(cell_len, lines)) <= width, seed
        assert all(line.isprintable() and (line.isascii() or not ascii) for line in lines), seed
        assert color or not text.spans


@pytest.mark.parametrize("seed", range(3))
def test_no_value_or_text_breaks_a_figure(seed, tmp_path):
    save_figure(awkward_chart(seed), tmp_path / "f.svg")
    assert ElementTree.parse(tmp_path / "f.svg").getroot().tag.endswith("svg")


def test_marks_lines_and_ticks_meet_in_the_same_cells():
    xs = [0.0, 1.0, 2.0, 3.0, 4.0]
    line, marks = Line(xs, [x * x for x in xs], "theory"), [Mark(x, x * x) for x in xs]

    def drawn(series, height):
        return render(Chart("", [Panel("", "α", "y", [series])]), 44, height).plain.split("\n")

    with_marks = drawn(Series("", 0, marks), 20)
    with_line = drawn(Series("", 0, [], [line]), 21)  # one more row, for its legend
    cells = sorted((row.index("●"), y) for y, row in enumerate(with_marks) if "●" in row)
    assert [with_marks[-1][column] for column, _ in cells] == list("01234")
    assert [cells[0][1] - y for _, y in cells] == [0, 1, 4, 9, 16]
    assert all("⠁" <= with_line[y][column] <= "⣿" for column, y in cells)


def test_an_error_bar_reaches_one_standard_error_each_way():
    marks = [Mark(0, 0), Mark(1, 5, 2.01), Mark(2, 10)]
    rows = render(Chart("", [Panel("", "", "", [Series("", 0, marks)])]), 24, 15).plain.split("\n")
    assert "".join(row.ljust(24)[13] for row in rows[1:12]) == "   ││●││   "


def test_points_that_a_log_axis_cannot_show_are_counted():
    series = Series("", 0, [Mark(1, 0), Mark(2, 1), Mark(3, 10)])
    assert (
        "1 off scale" in render(Chart("", [Panel("", "", "", [series], log_y=True)]), 40, 12).plain
    )


def test_a_heatmap_has_its_high_y_at_the_top_unless_it_is_a_matrix():
    def top_row(matrix):
        heatmap = Heatmap("", [0, 1], [0, 1], [[-1, -1], [1, 1]], "", "", "", matrix=matrix)
        return render(Chart("", [heatmap]), 30, 12, ascii=True).plain.split("\n")[1][-1]

    assert (top_row(False), top_row(True)) == ("@", "=")


def test_ticks_are_distinct_and_say_where_they_are():
    rng = random.Random(0)
    for _ in range(500):
        low = rng.choice([-1, 1]) * 10 ** rng.uniform(-20, 20)
        scale = Scale.around([low, low + abs(low) * 10 ** rng.uniform(-8, 8)], log=low > 0)
        ticks = scale.ticks(rng.randint(2, 11))
        assert ticks and len(set(ticks.values())) == len(ticks)
        for value, label in ticks.items():
            assert scale.share(float(label)) == pytest.approx(scale.share(value), abs=1e-3)


def test_ascii_spells_out_greek_and_symbols():
    assert to_ascii("λ → 0⁺, Δ ≤ α ± é 数") == "lambda -> 0+, Delta <= alpha +/- e ?"


def test_a_figure_keeps_a_users_text_and_names_its_faults(tmp_path):
    series = [Series(label, k, [Mark(1, k, 0.1)]) for k, label in enumerate(["_mine", "$1 $2"])]
    chart = Chart("", [Panel("", "α", "y", series)])
    for ending, start in (("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml")):
        save_figure(chart, tmp_path / f"f.{ending}")
        assert (tmp_path / f"f.{ending}").read_bytes().startswith(start)
    svg = (tmp_path / "f.svg").read_text()
    assert "<!-- _mine -->" in svg and "<!-- $1 $2 -->" in svg
    with pytest.raises(InputError, match="cannot write"):
        save_figure(chart, tmp_path / "f.png" / "inside.png")
    with pytest.raises(InputError, match="Nothing to draw"):
        save_figure(Chart("", []), tmp_path / "empty.png")


def test_each_line_keeps_the_colour_of_its_series():
    series = [Series("", k, [], [Line([0.0, 1.0], [-k, -k])]) for k in range(3)]
    text = render(Chart("", [Panel("", "", "", series)]), 30, 12)
    lines = [span for span in text.spans if "⠁" <= text.plain[span.start] <= "⣿"]
    assert [span.style for span in lines] == list(COLOURS[:3])


@pytest.mark.parametrize("palette", [COLOURS, FIGURE_COLOURS])
def test_sixteen_colours_are_as_far_apart_as_the_first_eight(palette):
    def closest(count):
        places = [oklab(nth_colour(palette, k)) for k in range(count)]
        return min(math.dist(*pair) for pair in combinations(places, 2))

    assert oklab("#ff0000") == pytest.approx((0.628, 0.225, 0.126), abs=1e-3)  # as published
    assert closest(16) == closest(8) > 0.08 and closest(100) > 0


@pytest.mark.parametrize("marked", [False, True])
def test_no_two_of_twenty_series_look_alike(marked):
    series = [
        Series(f"s{k}", k, [Mark(0.5, k)] * marked, [Line([0.0, 1.0], [k, k])]) for k in range(20)
    ]
    chart = Chart("", [Panel("", "", "", series)])
    text = render(chart, 120, 50)
    assert (
        len({x.style for x in text.spans if re.search("[⠁-⣿]", text.plain[x.start : x.end])}) == 20
    )
    plain = render(chart, 120, 50, ascii=True, color=False).plain
    assert len(set(re.findall(r"(\S+) s\d+", plain))) == 20
    for style in ("", "bmh"):
        [legend] = draw_figure(chart, FigureOptions(style=style)).legends
        assert len({line.get_color() for line in legend.get_lines()}) == 20
