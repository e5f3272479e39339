"""Results as tidy rows: one for each point, metric and theory."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from operator import itemgetter
from pathlib import Path
from typing import Any

from rl_tui.engine.config.config import Config
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.packing import unpack_array
from rl_tui.engine.core.quantities import unit_of
from rl_tui.engine.core.results import (
    AVERAGED,
    CONTROL,
    NO_CONTROL,
    Heatmap,
    Outcome,
    Point,
    Result,
    Results,
    grouped,
    one_note,
    point_of,
    revision_of,
)
from rl_tui.engine.evaluation import scale_of
from rl_tui.engine.evaluation.scale import Scale
from rl_tui.engine.experiments.base import SIZES, Layout
from rl_tui.engine.experiments.curve.check import FITS, THEORY, refutes
from rl_tui.engine.experiments.margins.experiment import Margins
from rl_tui.engine.experiments.options import SourceOptions
from rl_tui.engine.planning.repetitions import due, statistics_of
from rl_tui.engine.report.forecasts import HIGH, LOW, Forecasts, forecast_rows
from rl_tui.engine.report.margin_verdict import judge_margins
from rl_tui.engine.report.margins import PooledMargins, margins_at
from rl_tui.engine.report.per_row import rows_with_chances, stored_chances
from rl_tui.engine.report.verdict import judge

Row = dict[str, Any]
Variants = Mapping[int | str, Result]

PLACE = ("source", "data", "features", "dim", "labels", "loss", "lam", "alpha", "n")
FINDINGS = ("metric", "theory_kind", "theory", "mean", "std", "sem", "seeds", "z", "status")
# The standard error that a theory has for fresh data, since the pool is a sample.
POOL_SEM = "pool_sem"
# In a probe: the value to read at a point, and whether it is the theory's or the fits'.
ESTIMATE, BASIS = "estimate", "basis"
LAST_COLUMNS = (POOL_SEM, ESTIMATE, BASIS, LOW, HIGH)

# Below this, a standard error is the solvers' noise, and z would mean nothing.
SOLVER_ACCURACY = 1e-6


@dataclass(frozen=True, repr=False)
class RunSummary:
    """A view of results. Each part is worked out when first read, so do not add results after."""

    config: Config
    results: Results
    folders: tuple[Path, ...] = ()  # the runs that it came from
    notices: list[str] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"<Summary of {', '.join(self.sources)}: {len(self.rows)} rows>"

    @property
    def folder(self) -> Path | None:
        return self.folders[0] if self.folders else None

    @cached_property
    def sources(self) -> dict[str, SourceOptions]:
        return {source.name: source for source in self.config.sources}

    @cached_property
    def facts(self) -> dict[tuple[str, int], dict[str, Any]]:
        """For each (source, dim): tr Σ/p, rank, preprocessing, its metrics and its theories.

        They are those of a twin only where the run lacks the pool itself.
        """
        found: dict[tuple[str, int], dict[str, Any]] = {}
        for (name, dim, control), facts in self.case_facts.items():
            if control == NO_CONTROL or (name, dim) not in found:
                found[name, dim] = facts
        return found

    @cached_property
    def case_facts(self) -> dict[tuple[str, int, str], dict[str, Any]]:
        """The same, for each (source, dim, control)."""
        return {_case_key(each["at"]): each["details"] for each in self.results.of("source")}

    @cached_property
    def _has_twins(self) -> bool:
        return any(control != NO_CONTROL for _, _, control in self.case_facts)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        own = self.config.experiment.columns
        columns = dict.fromkeys((*PLACE, *FINDINGS, "note", *own, *self._axes))
        pooled = any("pool_sem" in each.get("details", ()) for each in self.results.of("theory"))
        if self.is_probe:
            return (*columns, *(each for each in LAST_COLUMNS if pooled or each != POOL_SEM))
        last = [POOL_SEM] * pooled + [CONTROL] * self._has_twins
        return (*(each for each in columns if each not in last), *last)

    @cached_property
    def is_probe(self) -> bool:
        """Whether fits have checked any of its theory."""
        return any("measured" in each.get("details", ()) for each in self.results.of("theory"))

    def prediction_of(self, row: Row) -> Result:
        """The stored theory behind a row that has one."""
        return self.results.at("theory", point_of(row, self._axes))[row["theory_kind"]]

    @cached_property
    def _axes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(axis for at in self._points for axis in at))

    @cached_property
    def layouts(self) -> dict[str, Layout]:
        return {name: self.config.experiment.layout(each) for name, each in self.sources.items()}

    @cached_property
    def rows(self) -> list[Row]:
        rows = [row for each in self.margins for row in each.rows()]
        for at in (at for at in self._points if not self.forecasts.covers(at)):
            rows += self._rows_at(at)
            for said in self._forecast_after(at):
                rows += self._forecast_rows(at, said)
        return rows

    @cached_property
    def margins(self) -> list[PooledMargins]:
        points = self._points if isinstance(self.config.experiment, Margins) else ()
        return [x for at in points for x in margins_at(self.results, at, list(self._rows_at(at)))]

    @cached_property
    def forecasts(self) -> Forecasts:
        return Forecasts(self.results, self._points)

    def _forecast_after(self, at: Point) -> list[Row]:
        return self.forecasts.after(at, getattr(self.sources[at["source"]], "forecast", False))

    def _forecast_rows(self, at: Point, said: Row) -> Iterator[Row]:
        return forecast_rows(self._blank(at), self.layouts[at["source"]].metric, said)

    @cached_property
    def lines(self) -> list[Row]:
        """The theory on the plots' finer grid, as rows with no simulation."""
        asked = {(at["source"], *pair) for at in self._points for pair in at.items()}

        def on_a_curve(at: Point) -> bool:
            # An extended or merged run may hold the lines of another horizontal axis.
            name = at["source"]
            return all((name, axis, at[axis]) in asked for axis in self.layouts[name].curve_of(at))

        joints = [  # a forecast's line starts where the pool ends
            row
            for at in self._points
            if self.layouts[at["source"]].x in SIZES and self._forecast_after(at)
            if (found := self.forecasts.of(at))
            for row in self._forecast_rows(at, found.at(at["n"]))
        ]
        return joints + [
            self._blank(line["at"])
            | {"metric": metric, "theory_kind": line["variant"], "theory": x}
            for line in self.results.of("line")
            if on_a_curve(line["at"])
            for metric, x in line["values"].items()
            if metric in self._facts_at(line["at"])["metrics"]
        ]

    @cached_property
    def maps(self) -> list[Heatmap]:
        stored = (each.get("details", {}).get("maps", ()) for each in self.results.of("map"))
        return [Heatmap.from_stored(heatmap) for several in stored for heatmap in several]

    @cached_property
    def verdicts(self) -> list[Row]:
        """For each simulated curve and theory: agrees, deviates, or too few repetitions."""
        if self.margins:
            return judge_margins(self.config, self.margins, self._facts_at)
        return judge(self.config, self.rows, self.results, self.facts)

    @cached_property
    def failures(self) -> list[Result]:
        return [
            r for r in self.results.of("fit", "theory", "map", "trial") if r["status"] == "failed"
        ]

    @cached_property
    def doubts(self) -> list[str]:
        """What has been corrected since some of these results were stored."""
        experiment, found = self.config.experiment, []
        for result in self.results.of("theory"):
            if revision_of(result) < experiment.revision("theory", result["at"]):
                name = result["at"]["source"]
                found.append((name, experiment.doubt(self.sources[name], result)))
        return [
            f"{name} was stored by an earlier version, in which {doubt}; `resume` mends that"
            for name, doubt in dict.fromkeys(found)
            if doubt
        ]

    def raw_rows(self) -> Iterator[Row]:
        """One row for each repetition and metric, with the fit's certificate."""
        findings = {*FINDINGS, "note", *LAST_COLUMNS}
        for at in self._points:
            place = {key: value for key, value in self._blank(at).items() if key not in findings}
            last = {CONTROL: place.pop(CONTROL)} if self._has_twins else {}
            for repetition, fit in sorted(self._repetitions(at).items()):
                if fit["status"] == "skipped":
                    continue
                certificate = fit.get("details", {})
                for metric, value in fit["values"].items() or [(None, None)]:
                    yield place | {
                        "repetition": repetition,
                        "metric": metric,
                        "value": value,
                        "status": fit["status"],
                        **{key: certificate.get(key) for key in ("gap", "residual", "seconds")},
                        "note": fit.get("note"),
                        **last,
                    }

    def weights(self) -> Iterator[Row]:
        """Each fit's point, `repetition`, `theta` and `bias`, from a run with `save_weights`."""
        if not any(getattr(each, "save_weights", False) for each in self.sources.values()):
            raise InputError("this run kept no weights; run it with save_weights", "save_weights")
        for at in self._points:
            for repetition, fit in sorted(self.results.at("fit", at).items()):
                if "theta" in (details := fit.get("details", {})):
                    theta, bias = unpack_array(details["theta"]), unpack_array(details["bias"])
                    yield at | {
                        "repetition": repetition,
                        "theta": theta,
                        "bias": bias if bias.ndim else float(bias),
                    }

    def per_row(self) -> Iterator[Row]:
        """Each of a pool's rows with its own chance of error, at each point that has them."""
        for at in self._points:
            for theory, found in self.results.at("theory", at).items():
                if (chances := stored_chances(found)) is not None:
                    yield from rows_with_chances(
                        at | {"theory_kind": theory}, self._facts_at(at), chances
                    )

    @cached_property
    def _points(self) -> list[Point]:
        """In an order that the config fixes, whichever worker or shard finished first."""
        found = self.results.by_kind["theory"] | self.results.by_kind["fit"]
        points = [next(iter(variants.values()))["at"] for variants in found.values()]
        position = {name: i for i, name in enumerate(self.sources)}
        axes = sorted({axis for at in points for axis in at} - {"source", "dim", "loss"})

        def order(at: Point) -> tuple[Any, ...]:
            name = at["source"]
            losses = self.sources[name].loss
            loss = losses.index(at["loss"]) if at.get("loss") in losses else len(losses)
            controls = [*self.config.experiment.controls(self.sources[name]), _case_key(at)[2]]
            x, curve = self.layouts[name].x, self.layouts[name].curve_of(at)
            others = [_sortable(curve.get(axis)) for axis in axes]
            case = position[name], curve.get("dim", 0), controls.index(controls[-1])
            return case, loss, others, _sortable(at.get(x or ""))

        return sorted(points, key=order)

    def _facts_at(self, at: Point) -> dict[str, Any]:
        return self.case_facts.get(_case_key(at)) or self.facts[at["source"], at["dim"]]

    def _blank(self, at: Point) -> Row:
        source = self.sources[at["source"]]
        labels = None if "labels" in self.config.experiment.ignores else source.labels
        about = {"data": source.data, "features": source.features, "labels": labels}
        about |= {CONTROL: NO_CONTROL} if self._has_twins else {}
        return dict.fromkeys(self.columns) | about | at

    def _repetitions(self, at: Point) -> Variants:
        """The fits, with a probe's further ones, which give the test metrics alone."""
        fits = dict(self.results.at("fit", at))
        for prediction in self.results.at("theory", at).values():
            measured = prediction.get("details", {}).get("measured", {}).get("values", {})
            for k, values in enumerate(zip(*measured.values(), strict=True)):
                pairs = zip(measured, values, strict=True)
                if known := {metric: x for metric, x in pairs if x is not None}:
                    fit = fits.get(k) or Outcome().as_result("fit", at, k)
                    fits[k] = {**fit, "values": known | fit["values"]}
        return fits

    def _rows_at(self, at: Point) -> Iterator[Row]:
        source, facts = self.sources[at["source"]], self._facts_at(at)
        fits, predictions = self.results.at("fit", at), self.results.at("theory", at)
        averaged = [x["values"] for x in self._repetitions(at).values() if x["status"] in AVERAGED]
        status, note = self._simulation_status(source, at, fits)
        note = one_note(note, self.forecasts.why_not(at))
        failed = any(fit["status"] == "failed" for fit in fits.values())
        if failed and self.config.experiment.needs_every_repetition:
            averaged, status = [], "failed"
        blank, own_metric = self._blank(at), self.layouts[source.name].metric
        for metric in facts["metrics"]:
            if not self.config.experiment.reporting.has_row(metric, at):
                continue
            measured = statistics_of([values[metric] for values in averaged if metric in values])
            if fits and not averaged:
                measured["seeds"] = 0
            for theory in facts["theories"] or [None]:
                row = {**blank, "metric": metric, "theory_kind": theory, **measured}
                row["status"], row["note"] = status, note or None
                if theory is not None:
                    _add_theory(row, predictions.get(theory), unit_of(metric, facts))
                if BASIS in row and theory in predictions and metric == own_metric:
                    _add_estimate(row, predictions[theory], scale_of(metric, facts) or Scale())
                yield row

    def _simulation_status(
        self, source: SourceOptions, at: Point, fits: Variants
    ) -> tuple[str, str | None]:
        if not self._facts_at(at)["simulated"]:
            return "ok", None
        by_status = grouped(fits.values(), itemgetter("status"))
        notes = {
            status: min(alike, key=itemgetter("variant")).get("note", "")
            for status, alike in by_status.items()
        }
        counted = sum(len(by_status.get(status, ())) for status in AVERAGED)
        wanted = source.seeds
        if source.target_sem:
            wanted = due(source, self.config.experiment.layout(source).metric, fits)
        if "skipped" in notes and not counted:
            return "skipped", notes["skipped"]
        if "failed" in notes:
            note = (
                f"{len(by_status['failed'])} of {len(fits)} repetitions failed: {notes['failed']}"
            )
            return "partial" if counted else "failed", note
        if counted < wanted:
            return "partial", one_note(f"{counted} of {wanted} repetitions", notes.get("skipped"))
        if "uncertified" in notes:
            count = len(by_status["uncertified"])
            return "uncertified", f"{count} of {counted} uncertified: {notes['uncertified']}"
        capped = source.target_sem and counted >= source.max_seeds
        return "ok", one_note(notes["ok"], "max_seeds reached" if capped else None)


def _case_key(at: Point) -> tuple[str, int, str]:
    return at["source"], at["dim"], at.get(CONTROL, NO_CONTROL)


def _add_theory(row: Row, prediction: Result | None, unit: float) -> None:
    if prediction is None or not _gives(prediction, row["metric"]):
        row["status"] = "no-theory" if row["status"] == "ok" else row["status"]
    else:
        row["theory"] = theory = prediction["values"].get(row["metric"])
        if POOL_SEM in row:
            row[POOL_SEM] = prediction.get("details", {}).get(POOL_SEM, {}).get(row["metric"])
        if theory is not None and (row["sem"] or 0) >= SOLVER_ACCURACY * unit:
            row["z"] = (row["mean"] - theory) / row["sem"]
    why = "the theory is not computed yet" if prediction is None else prediction.get("note")
    if why:
        row["note"] = one_note(row["note"], why)


def _gives(prediction: Result, metric: str) -> bool:
    """With no theory, a probe's point still has its λ and its baseline."""
    status = prediction["status"]
    return status == "ok" or (status == "no-theory" and metric in prediction["values"])


def _add_estimate(row: Row, prediction: Result, scale: Scale) -> None:
    """Repetitions that were added later may still refute a theory that had passed its check."""
    if (basis := prediction.get("details", {}).get(BASIS)) is None or row["mean"] is None:
        return
    if basis == THEORY and refutes(scale, row["theory"], row["mean"], row["sem"] or 0.0):
        basis = FITS
    value = row["theory" if basis == THEORY else "mean"]
    # A theory's chance of error is never quite 0.
    row[BASIS], row[ESTIMATE] = basis, round(value, 9) if scale.is_rate else value


def _sortable(value: Any) -> tuple[int, Any]:
    return (0, 0) if value is None else (2, value) if isinstance(value, str) else (1, value)
