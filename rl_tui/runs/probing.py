"""The config of a linear probe, whose grid of n depends on the data."""

from collections.abc import Mapping
from typing import Any

from rl_tui.engine.config.config import Config, normalise
from rl_tui.engine.core import values
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.data import MODELS, Case
from rl_tui.engine.labels import LABELS, usable_count
from rl_tui.runs.launch import make_job
from rl_tui.runs.runner import Listener, load_cases
from rl_tui.runs.storage.places import Places

DEFAULTS = {"loss": "square", "lam": "best", "bias": "learned", "seeds": 5}
GRID_POINTS, FEWEST_SAMPLES = 10, 10
# A Gaussian model never runs out, so its grid ends at this α.
MODEL_ALPHA = 20


def probe_options(given: Mapping[str, Any], listener: Listener) -> dict[str, Any]:
    """The keys of the run. Unless they give n, the data is loaded, to count its rows."""
    keys = normalise({key: value for key, value in given.items() if key != "quick"})
    if "alpha" in keys or keys.get("experiment", "curve") != "curve":
        field = "alpha" if "alpha" in keys else "experiment"
        raise InputError("a probe is a learning curve along n; `run` does the rest", field)
    options = DEFAULTS | {"labels": _labels(keys)} | dict(given)
    if "n" not in keys:
        config = Config(**DEFAULTS | {"labels": options["labels"], "n": FEWEST_SAMPLES} | keys)
        job, _ = make_job(config, Places.of(config.session), simulated=False)
        options["n"] = _grid(load_cases(job, Listener(progress=listener.progress)))
    return options


def checked_target(target_error: Any) -> float | None:
    try:
        return None if target_error is None else values.number(0, exclusive=True)(target_error)
    except ValueError as error:
        raise InputError(str(error), "target_error") from None


def _labels(keys: Mapping[str, Any]) -> str:
    model = MODELS.get(str(keys.get("data")))
    split = values.as_text(keys.get("classes"))
    if model and model.own_labels:
        return model.own_labels
    return "class" if "label_noise" in keys or "/" in split else "multiclass"


def _grid(cases: list[Case]) -> list[int]:
    """From two samples a class, or a hundredth of the pool, to all of it."""
    last = min(usable_count(case) or MODEL_ALPHA * case.dim for case in cases)
    classes = max(LABELS[case.source.labels].facts(case).get("classes", 2) for case in cases)
    first = max(1, min(max(FEWEST_SAMPLES, 2 * classes, last // 100), last // 2))
    inner = values.spaced(first, last, GRID_POINTS, log=True)[:-1]
    return sorted({*(min(round(float(f"{n:.2g}")), last) for n in inner), last})
