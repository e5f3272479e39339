"""A summary that can tabulate, plot and export itself, and that shows in a notebook."""

import base64
import io
import os
from dataclasses import dataclass, fields
from html import escape
from pathlib import Path
from typing import Any, Self

from rl_tui.engine.config.config import validated
from rl_tui.engine.core.quantities import check_metric
from rl_tui.engine.probe import answers
from rl_tui.engine.report import summary
from rl_tui.python.progress import listening
from rl_tui.runs.reopening import reopen_pool
from rl_tui.views import tables
from rl_tui.views.charts import chart
from rl_tui.views.decisions import check_decision, count_in_words, export_decision
from rl_tui.views.export import export
from rl_tui.views.figure.options import FigureOptions
from rl_tui.views.figure.page import draw_figure, write_figure
from rl_tui.views.probe import answer_lines

SHOWN_ROWS = 60
NUMBERS = ("theory", "mean", "std", "sem", "z", summary.POOL_SEM, summary.ESTIMATE, "low", "high")


@dataclass(frozen=True, repr=False)
class Summary(summary.RunSummary):
    @classmethod
    def like(cls, found: summary.RunSummary) -> Self:
        return cls(**{each.name: getattr(found, each.name) for each in fields(found)})

    def to_pandas(self, *, raw: bool = False) -> Any:
        """The rows of the CSV; with `raw`, each repetition."""
        import pandas as pd

        frame = (
            pd.DataFrame(self.raw_rows()) if raw else pd.DataFrame(self.rows, columns=self.columns)
        )
        return frame.astype({column: float for column in NUMBERS if column in frame})

    def plot(self, metric: str | None = None, view: str | None = None, **look: Any) -> Any:
        """A matplotlib figure. `look` holds the figure's options, such as `width`."""
        return draw_figure(chart(self, self._checked(metric), view), validated(FigureOptions, look))

    def export(
        self,
        path: str | os.PathLike[str],
        *,
        metric: str | None = None,
        suspects: bool = False,
        model: bool = False,
        source: str | None = None,
        **options: Any,
    ) -> None:
        """As `rl-tui export` does. The options are `raw`, `per_row`, `view` and a figure's."""
        to = Path(path).expanduser()
        if not (suspects or model):
            export(self, to, metric=self._checked(metric), **options)
            return
        check_decision(to, self.config, suspects=suspects, model=model, others=bool(options))
        with listening(None) as listener:
            export_decision(reopen_pool(self, source, listener), to, model=model)

    def _checked(self, metric: str | None) -> str | None:
        check_metric(metric or "", self.facts.values())
        return metric

    def _closing_lines(self) -> list[str]:
        return [*tables.note_lines(self), *(line.plain for line in tables.verdict_lines(self))]

    def _repr_html_(self) -> str:
        table, drawn, picture = tables.summary_table(self, most=SHOWN_ROWS), chart(self), ""
        if drawn.panels:
            write_figure(drawn, png := io.BytesIO(), "png")
            source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
            picture = f'<img src="{source}" style="max-height:26em" alt="{escape(drawn.title)}">'
        head = "".join(f"<th>{escape(each)}</th>" for each in table.headers)
        body = "".join(
            f"<tr>{''.join(f'<td>{escape(x)}</td>' for x in row)}</tr>" for row in table.rows
        )
        more = [f"and {table.left_out:,} more lines, in to_pandas()"] if table.left_out else []
        above = [*tables.data_lines(self), tables.table_title(self)]
        first, last = (
            "<br>".join(map(escape, each)) for each in (above, more + self._closing_lines())
        )
        return f"{picture}<p>{first}</p><table><tr>{head}</tr>{body}</table><p>{last}</p>"


class SuspectRows(list[summary.Row]):
    """`wrong` holds the fewest and the most labels that are estimated to be wrong, or is None."""

    wrong: tuple[int, int] | None = None


@dataclass(frozen=True, repr=False)
class Probe(Summary, answers.Probe):
    def suspects(self, source: str | None = None) -> SuspectRows:
        """The lines of `export --suspects`. It reads the data again."""
        with listening(None) as listener:
            found = reopen_pool(self, source, listener).suspects()
            if found.count is None:
                listener.notice(count_in_words(found))
        rows = SuspectRows(found.rows)
        rows.wrong = found.count
        return rows

    def _closing_lines(self) -> list[str]:
        return [*super()._closing_lines(), *(line.plain for line in answer_lines(self))]
