"""Reading run folders into a summary: one run as it grows, or several merged or overlaid."""

import gc
from collections.abc import Sequence
from dataclasses import dataclass

from rl_tui.engine.config.config import Config
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.results import Result, Results
from rl_tui.engine.experiments.options import SourceOptions
from rl_tui.engine.report.summary import RunSummary
from rl_tui.runs.storage.compatibility import differences, joined
from rl_tui.runs.storage.folder import RunFolder
from rl_tui.runs.storage.journal import JournalReader


class RunReader:
    """Follows one run, reading only its new lines. Use it from one thread at a time."""

    def __init__(self, run: RunFolder) -> None:
        self.run = run
        self.results = Results()
        self._journal = JournalReader(run.results_path)

    def poll(self) -> bool:
        """Take in new results, and say whether anything has changed."""
        # Results hold no cycles, and collecting while they pile up doubles the time.
        collecting = gc.isenabled()
        gc.disable()
        try:
            new = self._journal.read_new()
            if self._journal.started_over:
                self.results = Results()
            self.results.extend(new)
        except OSError as error:
            raise InputError(f"cannot read {self.run.results_path}: {error.strerror}") from None
        finally:
            if collecting:
                gc.enable()
        return bool(new) or self._journal.started_over

    def summary(self) -> RunSummary:
        """The run as it is now. Later polls do not change it."""
        self.poll()
        config, results, damaged = (
            self.run.config(),
            self.results.with_facts(),
            self._journal.damaged,
        )
        names = {source.name for source in config.sources}
        if any(facts["at"]["source"] not in names for facts in results.of("source")):
            damaged += sum(each["at"]["source"] not in names for each in results)
            results = Results(each for each in results if each["at"]["source"] in names)
        notices = []
        if damaged:
            notices.append(
                f"{self.run.name}: {damaged} damaged line(s) were left out;"
                " `resume` computes any result that is still missing"
            )
        summary = RunSummary(config, results, (self.run.path,), notices)
        notices += summary.doubts
        return summary


@dataclass
class _Merged:
    source: SourceOptions
    first_name: str
    fingerprints: dict[int, str]
    losses: dict[str, str]  # the digests of the user's own, and of their metrics


def read_runs(runs: Sequence[RunFolder]) -> RunSummary:
    summaries = [RunReader(run).summary() for run in runs]
    combined = combine(summaries)
    shards = {each.config.session.part for each in summaries}
    for total in {total for _, total in shards}:
        if (count := sum(its == total for _, its in shards)) < total:
            combined.notices.append(f"only {count} of {total} shards are here")
    return combined


def combine(summaries: Sequence[RunSummary]) -> RunSummary:
    """Shards and repeats of one source are merged, each fit counted once; others are overlaid."""
    if len(summaries) == 1:
        return summaries[0]
    if len(kinds := sorted({each.config.experiment.name for each in summaries})) > 1:
        raise InputError(f"runs of different experiments ({', '.join(kinds)}) cannot be combined")
    merged: dict[str, _Merged] = {}
    results = Results()
    for summary in summaries:
        names = {source.name: _place(merged, summary, source) for source in summary.config.sources}
        results.extend(_renamed(result, names, results) for result in summary.results)
    table = summaries[0].config.resolved()
    table.pop("shard", None)
    if len({each.config.session.title for each in summaries}) > 1:
        table.pop("title", None)
    table["source"] = [each.source.as_table() for each in merged.values()]
    folders = tuple(folder for each in summaries for folder in each.folders)
    notices = [notice for each in summaries for notice in each.notices]
    return RunSummary(Config.stored(table), results, folders, notices)


def _place(merged: dict[str, _Merged], summary: RunSummary, source: SourceOptions) -> str:
    """Merge a source into its twin, or add it under a free name. Return the name."""
    fingerprints: dict[int, str] = {}
    losses: dict[str, str] = {}
    for (name, dim), facts in summary.facts.items():
        if name == source.name:
            fingerprints[dim] = facts["fingerprint"]
            losses |= facts.get("losses", {})
            losses |= {f"metric {key}": its for key, its in facts.get("own_metrics", {}).items()}
    for name, known in merged.items():
        same_losses = all(known.losses.get(loss, its) == its for loss, its in losses.items())
        same_data = all(
            known.fingerprints.get(p, found) == found for p, found in fingerprints.items()
        )
        # Two files with no p in common have no fingerprints to compare.
        same_data &= (known.source.data, known.source.test) == (
            source.data,
            source.test,
        ) or not fingerprints.keys().isdisjoint(known.fingerprints)
        if (
            known.first_name == source.name
            and same_data
            and same_losses
            and not any(differences(summary.config.experiment, known.source, source))
        ):
            known.source = joined(known.source, source)
            known.fingerprints |= fingerprints
            known.losses |= losses
            return name
    name = source.name
    while name in merged:
        name += f" ({summary.folder.name if summary.folder else 'again'})"
    merged[name] = _Merged(
        source.model_copy(update={"name": name}), source.name, fingerprints, losses
    )
    return name


def _renamed(result: Result, names: dict[str, str], so_far: Results) -> Result:
    at = result["at"] | {"source": names[result["at"]["source"]]}
    renamed: Result = {**result, "at": at}
    if result["kind"] == "source" and (known := so_far.at("source", at).get("")):
        both = {
            key: list(dict.fromkeys(known["details"][key] + result["details"][key]))
            for key in ("metrics", "theories")
        }
        renamed["details"] = result["details"] | both
    return renamed
