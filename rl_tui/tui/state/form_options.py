"""The options in the form. All that the app knows of them beyond their declarations is here."""

from rl_tui.engine.config.fields import Option, options_of, source_options
from rl_tui.engine.config.session import SessionOptions
from rl_tui.engine.data import DATASETS, FEATURES, MODELS, PREPROCESSING
from rl_tui.engine.experiments import EXPERIMENTS

SECTIONS = {
    "Data": "data features dim delta rho labels classes label_noise label_column index_column",
    "Learning": "loss lam alpha bias",
    "Run": "theory seeds workers",
    "More": "preprocess scale_features seed target_sem max_seeds solver against name panel title"
    " metric cluster shard out",
}
NOT_SHOWN = ("description", "format", "ascii", "data_dir", "cache_dir", "runs_dir")
# These tell sources apart, so they are never set for all of them at once.
OWN_KEYS = ("data", "name")
# The session's keys that do not carry over to another experiment.
OF_ONE_EXPERIMENT = ("experiment", "title", "description", "metric", "out")
WHEN_EMPTY = {"workers": "all cores"}
A_FILE = "a file…"


def form_options() -> dict[str, Option]:
    return source_options() | options_of(SessionOptions)


def sections(options: dict[str, Option]) -> dict[str, list[str]]:
    """The keys under each heading. An option that has no place of its own still gets one."""
    found = {title: keys.split() for title, keys in SECTIONS.items()}
    placed = {"experiment", *NOT_SHOWN}.union(*found.values())
    for key in options:
        if key not in placed:
            found["More" if key in SessionOptions.model_fields else "Learning"].append(key)
    return found


def choices_of(option: Option) -> dict[str, str]:
    """The values to offer, each with what it means."""
    if option.is_switch:
        return {"false": "", "true": ""}
    meanings = {
        "data": {name: each.summary for name, each in MODELS.items()}
        | {name: each.summary for name, each in DATASETS.items()},
        "features": {name: each.summary for name, each in FEATURES.items()},
        "preprocess": PREPROCESSING,
        "experiment": {name: each.about for name, each in EXPERIMENTS.items()},
    }.get(option.name, {})
    names = option.choices.names if option.choices else ()
    own_file = {A_FILE: "Your own pool or Gaussian model."} if option.name == "data" else {}
    return {name: meanings.get(name, "") for name in names} | own_file
