"""A probe's forecast in words."""

from collections.abc import Iterator
from dataclasses import dataclass

from rl_tui.engine.core import quantities
from rl_tui.engine.forecast.result import Forecast, Refusal
from rl_tui.engine.probe.answers import Answer
from rl_tui.engine.probe.outlook import Limit
from rl_tui.views.phrases import digits

LIMITS = {
    Limit.LABELS: "the number of labels. Ten times as many would take the {change}",
    Limit.BOTH: "labels and features alike. Ten times the labels would take the {change}",
    Limit.FEATURES: "the features or the loss. Ten times the labels would only take the {change}",
}


@dataclass(frozen=True)
class ForecastWords:
    answer: Answer
    forecast: Forecast | None
    groups: int | None  # in the pool

    def answers(self) -> Iterator[tuple[str, str]]:
        """Headings and their text."""
        answer = self.answer
        if answer.no_forecast:
            yield "forecast", f"none, since {Refusal(answer.no_forecast).sentence}"
        for each in answer.forecast:
            interval = f"{digits(each['low'])} to {digits(each['high'])}"
            text = f"{digits(each['value'])} ({interval}), with λ = {each['lam']:.3g}"
            yield f"forecast for {self._size(each['n'])}", text
        if self.forecast and answer.limited_by:
            now, then = digits(answer.error), digits(self.forecast.value[-1])
            change = f"{quantities.label(answer.metric)} from {now} to about {then}"
            yield "what limits you", LIMITS[Limit(answer.limited_by)].format(change=change)

    def reach(self) -> str:
        """For a target that the pool itself misses. Empty with no forecast."""
        answer = self.answer
        if not self.forecast:
            return ""
        last, fewest, most = self.forecast.n[-1], answer.forecast_n_low, answer.forecast_n_high
        if answer.out_of_reach and answer.best_possible is not None:
            return (
                "out of reach of these features with this loss, since no number of labels is"
                f" likely to do better than {digits(answer.best_possible)}"
            )
        if answer.forecast_n and fewest:
            start = f"the {fewest:,} that you have" if fewest == answer.n else f"{_rough(fewest):,}"
            end = f"{_rough(most):,}" if most else f"more than {last:,}"
            size = self._size(_rough(answer.forecast_n))
            return f"about {size} by the forecast, which allows from {start} to {end}"
        beyond = f"beyond {self._size(last)}, where the forecast ends"
        if fewest == answer.n:
            return f"probably {beyond}, though on fresh data this pool may meet it already"
        return f"probably {beyond}, though n = {_rough(fewest):,} may do" if fewest else beyond

    def _size(self, n: int) -> str:
        groups = f" in {round(self.groups * n / self.answer.n):,} groups" if self.groups else ""
        return f"n = {n:,}{groups}"


def _rough(n: int) -> int:
    """Up to two digits, so that it never falls back within the pool."""
    step = 10 ** max(len(str(n)) - 2, 0)
    return int(-(-n // step) * step)
