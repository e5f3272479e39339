"""Validating the form, as the commands validate a config. It may read files."""

from dataclasses import dataclass, field

from rl_tui.engine.config.config import Complaint, Config, ConfigError, Table
from rl_tui.engine.config.fields import applicable
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.data import classes_of, is_model, is_path, is_quick_to_read, locate
from rl_tui.engine.data.readers.contents import known_contents
from rl_tui.engine.experiments import EXPERIMENTS
from rl_tui.engine.labels import LABELS
from rl_tui.engine.planning.estimate import Estimate, estimate
from rl_tui.runs.launch import check_can_start
from rl_tui.runs.storage import Places
from rl_tui.tui.state.app_state import AppState


@dataclass(frozen=True)
class Checked:
    table: Table
    applicable: list[list[str]]  # the options that apply to each source
    config: Config | None = None
    places: Places | None = None
    estimate: Estimate | None = None
    problems: list[Complaint] = field(default_factory=list)
    has_unused_labels: bool = False  # a file of one's own has them, and coin flips stand in


def check_draft(app_state: AppState, table: Table, experiment: str) -> Checked:
    known = experiment if experiment in EXPERIMENTS else next(iter(EXPERIMENTS))
    options = [applicable(known, table | own) for own in table.get("source", [{}])]
    config = places = None
    try:
        config = Config(**table)
        places = app_state.places_for(config)
        found, unused = checked_estimate(config, places), _has_unused_labels(config, places)
        return Checked(table, options, config, places, found, has_unused_labels=unused)
    except InputError as error:
        # A session that cannot be run may still have a theory to show.
        return Checked(table, options, config, places, problems=problems_of(error))


def checked_estimate(config: Config, places: Places) -> Estimate:
    """Raise InputError for a run that is bound to fail, or to simulate nothing."""
    found = estimate(config, places.folders)
    if not found.fits:
        size = "n" if getattr(config.sources[0], "n", None) else "alpha"
        why = found.notices[0] if found.notices else "these points exist only in theory"
        raise InputError(f"there is nothing to simulate: {why}", size if found.notices else None)
    for case in found.cases:
        source, spec = case.source, case.source.data_spec(case.shape.dim)
        # Of prepared data, the preview says as much.
        if not (case.shape.prepared or is_model(source.data)):
            with config.naming(source):
                if is_quick_to_read(locate(spec, places.folders)):
                    names = classes_of(spec, places.folders)
                    if "labels" not in config.experiment.ignores:
                        LABELS[source.labels].check_classes(source, names)
    check_can_start(config)
    return found


def _has_unused_labels(config: Config, places: Places) -> bool:
    source = config.sources[0]
    is_own_pool = is_path(source.data) and not is_model(source.data)
    if not (is_own_pool and config.experiment.name == "curve" and source.labels == "random"):
        return False
    spec = source.data_spec(source.dim[0])
    stored = locate(spec, places.folders)
    if known := known_contents(stored, places.cache):
        return bool(known.label_origin)
    return is_quick_to_read(stored) and bool(classes_of(spec, places.folders))


def problems_of(error: InputError) -> list[Complaint]:
    if isinstance(error, ConfigError):
        return error.problems
    return [Complaint(error.field, error.message)]
