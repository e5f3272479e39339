"""A probe's answers in words."""

from rich.text import Text

from rl_tui.engine.core import quantities
from rl_tui.engine.report.probe import Answer, Probe
from rl_tui.views.naming import name_of


def answer_lines(probe: Probe) -> list[Text]:
    answers, lines = probe.answers, []
    keys = dict.fromkeys(key for answer in answers for key in answer.curve)
    varying = [key for key in keys if len({answer.curve.get(key) for answer in answers}) > 1]
    for answer in answers:
        if varying:
            lines.append(Text(name_of(answer.curve, varying), "bold underline"))
        lines += [_error_line(answer), _lam_line(answer)]
        if probe.target_error is not None:
            lines.append(_target_line(answer, probe.target_error))
        if answer.hardest:
            lines.append(_hardest_line(answer))
    return lines


def _line(heading: str, text: str) -> Text:
    return Text.assemble((f"{heading}: ", "bold"), text)


def _error_line(answer: Answer) -> Text:
    text = f"{answer.error:.4g} at n = {answer.n:,}"
    if answer.pool_sem is not None:
        text += f"; for fresh data ± {answer.pool_sem:.2g}, since the pool is a sample"
    return _line(quantities.label(answer.metric), text)


def _lam_line(answer: Answer) -> Text:
    text = f"{answer.lam:.4g} at n = {answer.n:,}"
    for name, value in answer.sklearn.items():
        text += f"; in scikit-learn, {name} = {value:.4g} on the same prepared features"
    return _line("best λ" if answer.curve["lam"] == "best" else "λ", text)


def _target_line(answer: Answer, target: float) -> Text:
    if answer.needed_n is not None:
        text = (
            f"n = {answer.needed_n:,} or fewer"
            if answer.met_at_once
            else f"about n = {answer.needed_n:,}"
        )
        if answer.pool_sem and target - answer.error < 2 * answer.pool_sem:
            text += ", but the pool's own error could put it out of reach"
    elif answer.whole_pool:
        text = f"this pool cannot reach it, even with all its {answer.n:,} rows"
    else:
        text = f"not reached up to n = {answer.n:,}"
    return _line(f"to reach {target:g}", text)


def _hardest_line(answer: Answer) -> Text:
    rows = (f"{row['row']} ({row['label']}) {row['error_chance']:.0%}" for row in answer.hardest)
    return _line("most often misclassified", f"row (label), counted from 0: {', '.join(rows)}")
