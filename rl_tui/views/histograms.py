"""Margins as panels: a histogram of the fits under each theory's density, and any atom."""

import numpy as np

from rl_tui.engine.core import quantities
from rl_tui.engine.experiments.margins.experiment import DENSITY
from rl_tui.engine.report.margins import PooledMargins
from rl_tui.views.shapes import Line, Mark, Panel, Series

MARGIN = quantities.label("margin")
SMOOTH = 60  # the bins of a theory's line, at least


def histogram_panel(margins: PooledMargins, title: str, kinds: list[str]) -> Panel:
    """`kinds` holds the theories of the whole chart."""
    bars = [
        Mark(each["margin"], each["mean"], each["sem"], each["width"])
        for each in margins.bins
        if each["mean"] is not None
    ]
    lines = [_line(*_density(margins, name), name, kinds) for name in margins.theories]
    series = [Series("", 0, bars, [line for line in lines if line.x])]
    series += [_atom(margins, place, kinds) for place in margins.atoms]
    label = quantities.label(DENSITY)
    return Panel(title, MARGIN, label, series, levels=(0.0,), never_negative=True)


def residual_panel(margins: PooledMargins, title: str, kinds: list[str]) -> Panel:
    series = []
    for name in margins.theories:
        rows = (row for row in margins.density_rows(name) if row["z"] is not None)
        marks = [Mark(row["margin"], row["z"]) for row in rows]
        series.append(Series(_named(name, kinds) if kinds[1:] else "", kinds.index(name), marks))
    label = f"z of {quantities.label(DENSITY)}"
    return Panel(title, MARGIN, label, series, levels=(-2.0, 0.0, 2.0))


def _density(margins: PooledMargins, name: str) -> tuple[list[float], list[float]]:
    """In bins much finer than the histogram's, and at the middle of each of those."""
    theory, edges = margins.theories[name], margins.edges
    if not (len(edges) and len(theory.shares)):
        return [], []
    width = float(edges[1] - edges[0])
    while width > theory.width and (edges[-1] - edges[0]) / width < 2 * SMOOTH:
        width /= 2
    fine = np.arange(round(edges[0] / width), round(edges[-1] / width) + 1) * width
    return (fine[:-1] + width / 2).tolist(), (np.diff(theory.below(fine)) / width).tolist()


def _atom(margins: PooledMargins, place: float, kinds: list[str]) -> Series:
    """A stem as high as its share. A theory's share is a bar across it."""
    edges, fitted = margins.edges, margins.atom(place)
    reach = float(edges[-1] - edges[0]) / 30 if len(edges) else 0.1
    shares = {name: theory.atoms[place] for name, theory in margins.theories.items()}
    across = [place - reach, place, place + reach]
    lines = [Line([place] * 2, [0.0, max([fitted["mean"] or 0.0, *shares.values()])])]
    lines += [_line(across, [share] * 3, name, kinds) for name, share in shares.items()]
    marks = [] if fitted["mean"] is None else [Mark(place, fitted["mean"], fitted["sem"])]
    return Series(f"share at exactly {place:g}", 1, marks, lines)


def _line(x: list[float], y: list[float], name: str, kinds: list[str]) -> Line:
    return Line(x, y, _named(name, kinds), kinds.index(name))


def _named(name: str, kinds: list[str]) -> str:
    return f"{quantities.of(name).label} theory" if len(kinds) > 1 else "theory"
