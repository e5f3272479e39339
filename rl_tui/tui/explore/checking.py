"""Validating the form, as the commands validate a config. It may read files."""

from dataclasses import dataclass, field

from rl_tui.engine.config.config import Complaint, Config, ConfigError, Table
from rl_tui.engine.config.fields import applicable
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.experiments import EXPERIMENTS
from rl_tui.engine.planning.estimate import Estimate, estimate
from rl_tui.runs.storage.places import Places
from rl_tui.tui.state.app_state import AppState


@dataclass(frozen=True)
class Checked:
    table: Table
    applicable: list[list[str]]  # the options that apply to each source
    config: Config | None = None
    places: Places | None = None
    estimate: Estimate | None = None
    problems: list[Complaint] = field(default_factory=list)


def check_draft(app_state: AppState, table: Table, experiment: str) -> Checked:
    known = experiment if experiment in EXPERIMENTS else next(iter(EXPERIMENTS))
    options = [applicable(known, table | own) for own in table.get("source", [{}])]
    config = places = None
    try:
        config = Config(**table)
        places = app_state.places_for(config)
        return Checked(table, options, config, places, estimate(config, places.folders))
    except InputError as error:
        # A session beyond the limits of a run may still have a theory to show.
        return Checked(table, options, config, places, problems=problems_of(error))


def problems_of(error: InputError) -> list[Complaint]:
    if isinstance(error, ConfigError):
        return error.problems
    return [Complaint(error.field, error.message)]
