"""A whole session in this process, with no workers and no run folder."""

from rl_tui.engine.core.results import Results
from rl_tui.engine.data import load
from rl_tui.engine.experiments.base import Case, content_key
from rl_tui.engine.experiments.controls import controlled_cases
from rl_tui.engine.planning.plan import Plan
from rl_tui.engine.planning.tasks import perform
from rl_tui.engine.probe.answers import Probe
from rl_tui.engine.report.summary import RunSummary
from rl_tui.runs.probing import assemble_probe
from rl_tui.runs.runner import Listener
from rl_tui.runs.storage.places import Places


def make_plan(config, folders=None, simulated=True):
    folders = folders or Places.find().folders
    cases = [
        case
        for source in config.sources
        for dim in source.dim
        for case in controlled_cases(
            Case(source, load(source.data_spec(dim), folders), simulated),
            config.experiment.controls(source),
            lambda twin: twin.load(folders.cache),
        )
    ]
    return Plan(config, cases)


def run_inline(config, folders=None, simulated=True):
    plan = make_plan(config, folders, simulated)
    data = {content_key(case.data): case.data for case in plan.cases}
    results = Results(plan.opening_results())
    while tasks := list(plan.tasks(results)):
        for task in tasks:
            results.extend(perform(task, data[task.fingerprint]))
    return RunSummary(config, results)


def probe_inline(data, target=None, **keys):
    return Probe.of(run_inline(assemble_probe({"data": data, **keys}, Listener())), target)


def rows_of(summary, metric, **where):
    rows = [row for row in summary.rows if row["metric"] == metric and where.items() <= row.items()]
    assert rows
    return rows
