"""The config of a linear probe, whose labels and grid of n depend on the data."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from rl_tui.engine.config.config import Config, normalise
from rl_tui.engine.core import values
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.data import Case, Pool, describe, is_model, is_path, locate
from rl_tui.engine.data.features import feature_map
from rl_tui.engine.data.readers.contents import decode
from rl_tui.engine.experiments.curve.options import LOGISTIC, STANDARDIZE
from rl_tui.engine.experiments.options import TEST_FILES
from rl_tui.engine.labels import LABELS, usable_count
from rl_tui.engine.probe.labels import labels_by_data, labels_by_options
from rl_tui.runs.configuring import configure
from rl_tui.runs.in_memory import with_data_saved
from rl_tui.runs.launch import make_job
from rl_tui.runs.runner import Listener, load_cases
from rl_tui.runs.storage.places import Places

DEFAULTS = {"loss": "square", "lam": "best", "bias": "learned", "seeds": 5}
GRID_POINTS, FEWEST_SAMPLES = 10, 10
# What is tried at the end, unless this option is given.
TRIALS = {LOGISTIC: "loss", STANDARDIZE: "preprocess"}
EVALUATION = ("forecast", "shots", "class_weight", "judged_by", "metrics", *TEST_FILES)
# A Gaussian model never runs out, so its grid ends at this α.
MODEL_ALPHA = 20
REGRESSION = (
    "the labels are decimal numbers, so this is a regression, as with --labels target. If they"
    " are classes, pass --labels multiclass."
)


def assemble_probe(options: Mapping[str, Any], listener: Listener) -> Config:
    """The probe's run. Unless the options give n and the labels, the data is loaded."""
    given = with_data_saved(options, notice=listener.notice)
    keys = normalise({key: value for key, value in given.items() if key != "quick"})
    if not (sources := keys.pop("source", None)):
        return configure(None, _chosen(keys, listener) | given, listener)
    shared = {key: value for key, value in given.items() if key not in ("data", "source")}
    paired = {"paired": True} if len(sources) > 1 else {}
    sources = [_chosen(own | keys, listener) | paired | own for own in sources]
    if len({own["labels"] == "target" for own in sources}) > 1 and "labels" not in keys:
        problem = "some of these have real targets and some have classes, so they cannot be ranked"
        raise InputError(f"{problem}. Give them one --labels-file, or one kind of --labels", "data")
    return configure({"source": sources}, shared, listener)


def _chosen(keys: Mapping[str, Any], listener: Listener) -> dict[str, Any]:
    """The defaults for one source with these keys."""
    if "alpha" in keys or keys.get("experiment", "curve") != "curve":
        field = "alpha" if "alpha" in keys else "experiment"
        raise InputError("a probe is a learning curve along n; `run` does the rest", field)
    data, labels = _Data(keys, listener), labels_by_options(keys)
    if labels != "random":
        data.refuse_if_too_large()
    if labels is None and (labels := labels_by_data(keys, *data.classes())) == "target":
        listener.notice(REGRESSION)
    chosen: dict[str, Any] = DEFAULTS | {"labels": labels}
    is_real = labels != "random" and not is_model(str(keys.get("data", "")))
    if labels != "random":
        chosen["probe"] = True
    if is_real:
        chosen["try_instead"] = [name for name, key in TRIALS.items() if key not in keys]
    if "n" not in keys and "shots" not in keys:
        config = Config(**chosen | {"n": FEWEST_SAMPLES} | dict(keys))
        chosen["n"] = _grid([replace(case, source=config.sources[0]) for case in data.cases()])
        chosen |= {"forecast": True} if is_real else {}
    return chosen


def checked_target(target_error: Any) -> float | None:
    try:
        return None if target_error is None else values.number(0, exclusive=True)(target_error)
    except ValueError as error:
        raise InputError(str(error), "target_error") from None


class _Data:
    """Loaded at most once, as for coin flips, which suit any data."""

    def __init__(self, keys: Mapping[str, Any], listener: Listener) -> None:
        plain = {"labels": "random", "lam": 1, "bias": "none", "n": FEWEST_SAMPLES}
        of_data = {key: value for key, value in keys.items() if key not in EVALUATION}
        self._config = Config(**of_data | plain)
        self._listener = Listener(progress=listener.progress)
        self._keys, self._cases = of_data, list[Case]()

    def refuse_if_too_large(self) -> None:
        """Before the file is read, and so as if it had only two classes."""
        source, places = self._config.sources[0], Places.of(self._config.session)
        if rows := describe(source.data_spec(source.dim[0]), places.folders).rows:
            two_classes = {"labels": "class", "classes": None, "probe": True}
            make_job(Config(**DEFAULTS | {"n": rows} | self._keys | two_classes), places)

    def cases(self) -> list[Case]:
        if not self._cases:
            job, _ = make_job(self._config, Places.of(self._config.session), simulated=False)
            self._cases = load_cases(job, self._listener)
        return self._cases

    def classes(self) -> tuple[tuple[str, ...], list[int]]:
        """Their names and their rows. A refusal need not wait for a slow feature map."""
        source = self._config.sources[0]
        found: Any
        if is_path(source.data) and feature_map(source.features).slow:
            file = locate(source.data_spec(1), Places.of(self._config.session).folders)
            found = decode(file, self._listener.callbacks)
        elif not isinstance(found := self.cases()[0].data, Pool):
            return found.class_names, []
        return found.class_names, [] if found.labels is None else np.bincount(found.labels).tolist()


def _grid(cases: list[Case]) -> list[int]:
    """From two samples a class, or a hundredth of the pool, to all of it."""
    last = min(usable_count(case) or MODEL_ALPHA * case.dim for case in cases)
    classes = max(LABELS[case.source.labels].facts(case).get("classes", 2) for case in cases)
    first = max(1, min(max(FEWEST_SAMPLES, 2 * classes, last // 100), last // 2))
    inner = values.spaced(first, last, GRID_POINTS, log=True)[:-1]
    return sorted({*(min(round(float(f"{n:.2g}")), last) for n in inner), last})
