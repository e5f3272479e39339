"""The λ of least predicted test error. docs/probe.md has the method.

The search walks a lattice in log λ that the data's own spectrum places, so that it does not depend
on the data's units, on the other points of a curve, or on a grid of the user's.
"""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass

import numpy as np

from rl_tui.engine.core.results import Outcome, Point
from rl_tui.engine.core.types import Array
from rl_tui.engine.data import Case
from rl_tui.engine.predictors.base import Predictor, sample_count

BEST = "best"

# A place x on the lattice is λ = anchor × STEP^x. No walk goes further than REACH from its start.
STEP, REACH = 4.0, 8
# Errors that differ by less than this share are alike.
TIE = 1e-3
FLAT = "the error hardly changes {side} the best λ"

Search = Generator[float, float, "Choice | None"]


@dataclass(frozen=True)
class Choice:
    place: float
    note: str = ""


def predict_at_best(predictor: Predictor, case: Case, curve: list[Point]) -> Iterator[Outcome]:
    """The curve's points search side by side, so that those that ask for one λ share a solve."""
    anchor, starts = lattice(case, curve)
    searches = {i: _search(start, not predictor.is_slow(case)) for i, start in enumerate(starts)}
    asked = {i: next(search) for i, search in searches.items()}
    choices: dict[int, Choice | None] = {}
    while asked:
        place = max(set(asked.values()), key=list(asked.values()).count)
        askers = [i for i, its in asked.items() if its == place]
        trials = [curve[i] | {"lam": anchor * STEP**place} for i in askers]
        for i, score in zip(askers, _scores(predictor, case, trials), strict=True):
            try:
                asked[i] = searches[i].send(score)
            except StopIteration as end:
                choices[i] = end.value
                del asked[i]
    for i, at in enumerate(curve):
        if (choice := choices[i]) is None:
            yield Outcome(status="failed", note="the theory was not solved at any λ that was tried")
            continue
        lam = float(f"{anchor * STEP**choice.place:.4g}")
        [found] = predictor.predict(case, [[at | {"lam": lam}]])
        yield found.extended(choice.note, best_lam=lam) if found.status == "ok" else found


def lattice(case: Case, curve: list[Point]) -> tuple[float, list[int]]:
    """Its anchor, and the place at which each point's search starts."""
    spectrum = _spectrum(case, curve[0])
    anchor = float(np.median(spectrum))
    return anchor, [round(math.log(_first_lam(spectrum, at) / anchor, STEP)) for at in curve]


def _scores(predictor: Predictor, case: Case, trials: list[Point]) -> list[float]:
    if case.data.loses_directions(trials[0]["lam"]):
        return [math.inf] * len(trials)
    return predictor.scores(case, trials)


def _spectrum(case: Case, at: Point) -> Array:
    spectrum = case.data.spectrum_of(centred=at.get("bias") == "learned")
    return spectrum[spectrum > 0]


def _first_lam(spectrum: Array, at: Point) -> float:
    """Where ridge regression would use about half of the directions that n samples can fix."""
    used = min(sample_count(at), len(spectrum)) / 2
    trials = np.geomspace(spectrum.min() / 2, spectrum.sum() / used, 200)
    freedom = np.sum(spectrum / (spectrum + trials[:, None]), axis=1)
    return float(trials[np.argmin(np.abs(freedom - used))] * used / at["dim"])


def _search(start: int, thorough: bool) -> Search:
    """Yields places, and is sent their errors. A thorough search looks for other valleys too."""
    errors: dict[float, float] = {}
    place: float
    for place in range(start - REACH, start + REACH + 1, 2) if thorough else [start]:
        errors[place] = yield place
    for direction in (1, -1):
        while (next_place := _further(errors, start, direction)) is not None:
            errors[next_place] = yield next_place
    if min(errors.values()) == math.inf:
        return None
    for spacing in (1, 0.5, 0.25, 0.125, 0.0625) if thorough else (1, 0.5):
        best = _best(errors, start)
        if side := _flat_side(errors, best):
            return Choice(best, FLAT.format(side=side))
        for place in (best - spacing, best + spacing):
            if place not in errors:
                errors[place] = yield place
    return Choice(_vertex(errors, _best(errors, start)))


def _further(errors: dict[float, float], start: int, direction: int) -> float | None:
    """The next place on one side, unless the error has risen there, or has levelled out."""
    places = sorted(errors, key=lambda place: direction * place)
    end, along = places[-1], [errors[place] for place in places]
    least, gone = min(along), direction * (end - start)
    if gone >= REACH or along[-1] > _above(least, TIE):
        return None
    level = len(along) > 1 and along[-2] <= _above(along[-1], TIE)
    if (
        level
        and along[0] > _above(least, 5 * TIE)
        and gone > 0
        and along[-3] <= _above(least, 3 * TIE)
    ):
        return None
    return end + direction * (min(max(gone, 1), REACH - gone) if level else 1)


def _above(error: float, share: float) -> float:
    """The cost of a user's own metric may be negative."""
    return error * (1 + math.copysign(share, error))


def _best(errors: dict[float, float], start: int) -> float:
    """Of places that only rounding tells apart, the most moderate."""
    least = min(errors.values())
    alike = [place for place, error in errors.items() if error <= _above(least, TIE / 100)]
    return min(alike, key=lambda place: abs(place - start))


def _flat_side(errors: dict[float, float], best: float) -> str:
    below, above = (
        all(errors[x] <= _above(errors[best], TIE) for x in errors if direction * (x - best) > 0)
        for direction in (-1, 1)
    )
    return "around" if below and above else "below" if below else "above" if above else ""


def _vertex(errors: dict[float, float], best: float) -> float:
    """The lowest point of the parabola through the best place and its neighbours."""
    places = sorted(sorted(errors, key=lambda place: abs(place - best))[:3])
    heights = [errors[place] for place in places]
    if places[1] != best or math.inf in heights:
        return best
    bend, slope, _ = np.polyfit(np.subtract(places, best), heights, 2)
    return float(np.clip(best - slope / (2 * bend), places[0], places[2])) if bend > 0 else best
