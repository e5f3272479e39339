"""A finished probe's data, read again and checked against what the run saw."""

from rl_tui.engine.core.errors import InputError, unknown
from rl_tui.engine.data import Case, content_key, is_model, load, locate, why_changed
from rl_tui.engine.data.readers.contents import decode
from rl_tui.engine.labels import LABELS
from rl_tui.engine.probe.answers import Answer, Probe
from rl_tui.engine.probe.whole_pool import WholePool
from rl_tui.engine.report.summary import RunSummary
from rl_tui.runs.launch import with_stored_data_folder
from rl_tui.runs.runner import Listener
from rl_tui.runs.storage.folder import RunFolder
from rl_tui.runs.storage.places import Places


def reopen_pool(
    summary: RunSummary, name: str | None, listener: Listener, places: Places | None = None
) -> WholePool:
    """That of the best curve, among those of the source of this name if one is given."""
    answer = _best_answer(Probe.of(summary, None), name, listener)
    source, dim = summary.sources[answer.curve["source"]], answer.curve["dim"]
    places = places or Places.of(summary.config.session)
    if summary.folder:
        places = with_stored_data_folder(places, RunFolder(summary.folder).manifest(), {})
    spec, facts = source.data_spec(dim), summary.facts[source.name, dim]
    quiet = Listener(progress=listener.progress).callbacks  # the run gave the reader's notices
    try:
        pool = load(spec, places.folders, quiet)
    except InputError as error:
        advice = "If it has moved, `rl-tui resume RUN --data FILE` tells the run where it is."
        raise InputError(f"this reads the run's data again: {error.message} {advice}") from None
    if (now := content_key(pool)) != facts["fingerprint"]:
        raise InputError(why_changed(source.data, facts["fingerprint"], now, source.test), "data")
    case = Case(source.model_copy(update={"shots": None}), pool)
    facts = LABELS[source.labels].facts(case)
    return WholePool(case, decode(locate(spec, places.folders), quiet), answer, facts)


def _best_answer(probe: Probe, name: str | None, listener: Listener) -> Answer:
    if name and name not in probe.sources:
        raise InputError(unknown("source", name, probe.sources), "source")
    sources = {
        key
        for key, source in probe.sources.items()
        if name in (None, key) and LABELS[source.labels].come_with_the_data
        if not is_model(source.data) and probe.config.experiment.name == "curve"
    }
    answers = [each for each in probe.answers if each.curve["source"] in sources] if sources else []
    if not answers:
        raise InputError("this takes a probe of a pool's own labels, with at least one result")
    best = min(answers, key=probe.cost_of)
    if len(answers) > 1:
        which = ", ".join(f"{key} = {best.curve.get(key)}" for key in probe.naming_keys)
        choice = " --source chooses among the sources." if len(sources) > 1 else ""
        listener.notice(f"Of {len(answers)} curves, this is the best: {which}.{choice}")
    return best
