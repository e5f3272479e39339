"""Whether the classes of a data set share one covariance, as Gaussian universality assumes."""

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import numpy as np

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.options import Text, number, option
from rl_tui.engine.core.results import Heatmap, Outcome, Point
from rl_tui.engine.core.types import Array
from rl_tui.engine.data import GaussianClusters, Pool
from rl_tui.engine.experiments.base import Case, Cost, Experiment, Layout, group
from rl_tui.engine.experiments.class_distance import class_distance, residuals
from rl_tui.engine.experiments.options import DataName, Repetitions, SourceOptions
from rl_tui.engine.labels.splits import find_classes

MATRICES = ("correlation", "covariance")
PAPERS_CLASSES = ("airplane", "automobile", "truck")
MOST_CLASSES = 12
FEWEST_ROWS = 4
MAP_SIDE = 128
GOLDEN_RATIO = (1 + math.sqrt(5)) / 2
QUICK_CLASS_SIZE = 300


class HomogeneityOptions(SourceOptions):
    data: DataName = option("digits", "A synthetic model, a data set, or the path of a file.")
    classes: Text = option("", "A comma list of the classes to compare; three if empty.")
    seeds: Repetitions = option(5, "Repetitions of each point.", "repetitions")
    class_size: Annotated[int, number(FEWEST_ROWS, whole=True)] = option(
        1000, "The most samples of each class that a repetition compares.", in_name=False
    )


HomogeneityCase = Case[HomogeneityOptions]


class Homogeneity(Experiment[HomogeneityOptions]):
    name = "homogeneity"
    about = "Correlation matrices within classes, and their distances beside sampling noise."
    Options = HomogeneityOptions
    ignores = frozenset(
        {"labels", "label_noise", "loss", "lam", "alpha", "bias", "theory", "solver", "against"}
    )
    columns = ("matrix", "pair")
    judged = False

    def applies(self, option: str, source: HomogeneityOptions) -> bool:
        return option == "classes" or super().applies(option, source)

    def quick(self, source: HomogeneityOptions) -> dict[str, Any]:
        return super().quick(source) | {"class_size": min(source.class_size, QUICK_CLASS_SIZE)}

    def axes(self, source: HomogeneityOptions) -> dict[str, Sequence[Any]]:
        # The data name the pairs; before it is loaded, their number can only be guessed.
        count = len(source.classes.split(",")) if source.classes else len(PAPERS_CLASSES)
        return {"pair": list(range(max(1, math.comb(count, 2)))), "matrix": MATRICES}

    def layout(self, source: HomogeneityOptions) -> Layout:
        return Layout(
            x=None,
            metric="class_distance",
            beside=("noise_distance", "excess_distance"),
            simulation_label="distance",
        )

    def metrics(self, case: HomogeneityCase) -> tuple[str, ...]:
        return ("class_distance", "noise_distance", "excess_distance")

    def points(self, case: HomogeneityCase) -> list[Point]:
        return [
            case.at | {"matrix": matrix, "pair": pair}
            for pair in _pairs(case)
            for matrix in MATRICES
        ]

    def theories(self, case: HomogeneityCase) -> tuple[str, ...]:
        return ()

    def has_maps(self, source: HomogeneityOptions) -> bool:
        return True

    def maps(self, case: HomogeneityCase) -> list[Heatmap]:
        shown = shown_features(case.dim)
        features = [float(feature) for feature in shown]
        axis = "feature" if len(shown) == case.dim else f"feature ({len(shown)} of {case.dim:,})"
        names = case.data.class_names
        return [
            Heatmap(
                f"{case.source.name} · {names[c]}",
                features,
                features,
                _correlation(case.data, c, shown).round(3).tolist(),
                axis,
                "feature",
                "correlation",
                matrix=True,
            )
            for c in _chosen(case)
        ]

    def draws(self, points: Sequence[Point]) -> list[list[Point]]:
        return group(points, ("pair",))

    def simulate(
        self, case: HomogeneityCase, points: Sequence[Point], repetition: int
    ) -> Iterable[Outcome]:
        pair = _pairs(case)[points[0]["pair"]]
        a, b = (_sample(case, c, repetition) for c in pair)
        for point in points:
            shuffling = case.rng(*pair, repetition)
            found = class_distance(a, b, point["matrix"] == "correlation", shuffling)
            distances = (found.measured, found.noise, found.excess)
            measured = dict(zip(self.metrics(case), distances, strict=True))
            yield Outcome(measured, details={"samples": [len(a), len(b)]})

    def cost(self, source: HomogeneityOptions, points: Sequence[Point]) -> Cost:
        n, p = source.class_size, points[0]["dim"]
        seconds = len(points) * n * p * (1e-7 + 2e-10 * min(n, p))
        return Cost(seconds, 8 * (12 * n * p + 3 * min(n, p) ** 2))


def _chosen(case: HomogeneityCase) -> list[int]:
    names = case.data.class_names
    if len(names) < 2:
        raise InputError(
            f"homogeneity compares classes, and {case.source.data} has "
            f"{'only one' if names else 'no labels'}. Use labelled data, or a mixture like blocks.",
            "data",
        )
    text = case.source.classes
    if not text:
        default = set(PAPERS_CLASSES) <= set(names)
        chosen = [names.index(name) for name in PAPERS_CLASSES] if default else [0, 1, 2]
        chosen = chosen[: len(names)]
    elif text == "all":
        chosen = list(range(len(names)))
    else:
        words = (word.strip() for word in text.split(","))
        # "3/8" is the split of a learning curve, but "T-shirt/top" is a name.
        parts = (part for w in words for part in ([w] if w in names else w.split("/")) if part)
        chosen = list(
            dict.fromkeys(
                c for part in parts for c in find_classes(part, names, case.data.class_aliases)
            )
        )
    if not 2 <= len(chosen) <= MOST_CLASSES:
        raise InputError(f"name 2 to {MOST_CLASSES} classes, not {len(chosen)}", "classes")
    if case.has_rows:
        for c in chosen:
            if (rows := len(_rows_of(case.pool, c))) < FEWEST_ROWS:
                problem = f"class {names[c]!r} has {rows} samples, and needs {FEWEST_ROWS} or more"
                raise InputError(problem, "classes")
    return chosen


def _pairs(case: HomogeneityCase) -> dict[str, tuple[int, int]]:
    names = case.data.class_names
    pairs = itertools.combinations(sorted(_chosen(case)), 2)
    return {f"{names[a]} vs {names[b]}": (a, b) for a, b in pairs}


def _rows_of(pool: Pool, c: int) -> np.ndarray:
    return np.flatnonzero(pool.labels == c)


def _sample(case: HomogeneityCase, c: int, repetition: int) -> Array:
    """The same for every pair that the class is in."""
    data, rng, n = case.data, case.rng(c, repetition), case.source.class_size
    if isinstance(data, Pool):
        return np.asarray(data.rows[np.sort(rng.permutation(_rows_of(data, c))[:n])])
    cluster = GaussianClusters(np.ones(1), data.means[[c]], data.covariances[[c]], None, "cluster")
    return cluster.draw(rng, n).X


def shown_features(dim: int) -> np.ndarray:
    """One from each of MAP_SIDE equal runs of features, or all of them.

    Averaging a run would cancel the correlations of random features, and a stride would keep to a
    few columns of an image. Multiples of the golden ratio spread evenly, whatever the period.
    """
    edges = np.linspace(0, dim, min(dim, MAP_SIDE) + 1).round().astype(int)
    shares = np.arange(len(edges) - 1) * GOLDEN_RATIO % 1
    return edges[:-1] + (shares * np.diff(edges)).astype(int)


def _correlation(data: GaussianClusters | Pool, c: int, shown: np.ndarray) -> Array:
    """Over the whole class, or exact for a model's cluster."""
    if isinstance(data, Pool):
        rows = residuals(np.asarray(data.rows[np.ix_(_rows_of(data, c), shown)]), standardised=True)
        return rows.T @ rows / (len(rows) - 1)
    covariance = data.covariances[c][shown]
    covariance = np.diag(covariance) if covariance.ndim == 1 else covariance[:, shown]
    deviations = np.sqrt(np.diag(covariance).clip(0))
    deviations[deviations == 0] = 1.0
    return covariance / np.outer(deviations, deviations)
