"""A probe's answers in words."""

import shlex
from collections.abc import Iterator

from rich.text import Text

from rl_tui.engine.core import quantities
from rl_tui.engine.experiments.curve.check import FITS
from rl_tui.engine.probe.answers import Answer, Caution, Probe
from rl_tui.engine.report.summary import Row
from rl_tui.views.naming import name_of
from rl_tui.views.phrases import copies_in_words, digits, some_of
from rl_tui.views.spelling import printable

SAME = 0.01  # errors that differ by less than this share


def answer_lines(probe: Probe) -> list[Text]:
    lines = []
    for name, answer, facts in _named(probe):
        if name:
            lines.append(Text(printable(name), "bold underline"))
        lines.append(_line(quantities.label(answer.metric), _error(answer, facts)))
        if answer.baseline is not None:
            baseline = f"{digits(answer.baseline)}, by {_constant(answer, facts)}"
            lines.append(_line("constant baseline", baseline))
        lines.append(_line("best λ" if answer.curve["lam"] == "best" else "λ", _lam(answer)))
        if (target := probe.target_error) is not None:
            lines.append(_line(f"to reach {target:g}", _target(answer, target)))
        lines.append(_line("basis", _basis(answer)))
        if answer.hardest:
            lines.append(_line("most often misclassified", _hardest(answer)))
        lines += _cautions("caution", answer, facts)
    return lines


def caution_lines(probe: Probe) -> list[Text]:
    """For where the numbers go out as a table, with no words around them."""
    return [
        line
        for name, answer, facts in _named(probe)
        for line in _cautions(f"caution ({name})" if name else "caution", answer, facts)
    ]


def _named(probe: Probe) -> Iterator[tuple[str, Answer, Row]]:
    """Each answer with what sets it apart, and the facts of its data."""
    answers = probe.answers
    keys = dict.fromkeys(key for answer in answers for key in answer.curve)
    varying = [key for key in keys if len({answer.curve.get(key) for answer in answers}) > 1]
    for answer in answers:
        facts = probe.facts[answer.curve["source"], answer.curve["dim"]]
        yield name_of(answer.curve, varying), answer, facts


def _cautions(heading: str, answer: Answer, facts: Row) -> list[Text]:
    texts = (_caution(Caution(code), answer, facts) for code in answer.cautions)
    return [_line(printable(heading), text, "bold yellow") for text in texts]


def _line(heading: str, text: str, style: str = "bold") -> Text:
    return Text.assemble((f"{heading}: ", style), printable(text))


def _error(answer: Answer, facts: Row) -> str:
    text = f"{digits(answer.error)} at n = {answer.n:,}"
    if Caution.REPEATED_ROWS in answer.cautions:
        return f"{text}, on this pool's own rows, copies and all"
    if answer.low is None or answer.high is None:
        return text
    fresh = "fresh groups" if "groups" in facts else "fresh data"
    return f"{text}; for {fresh}, {digits(answer.low)} to {digits(answer.high)} (90% interval)"


def _constant(answer: Answer, facts: Row) -> str:
    if answer.metric == "test_mse":
        return "always predicting the mean"
    return f"always naming the {'larger' if facts.get('classes', 2) == 2 else 'largest'} class"


def _lam(answer: Answer) -> str:
    text = f"{answer.lam:.4g} at n = {answer.n:,}"
    for name, value in answer.sklearn.items():
        text += f"; in scikit-learn, {name} = {value:.4g} on the same prepared features"
    return text


def _target(answer: Answer, target: float) -> str:
    trivial = answer.baseline is not None and answer.baseline <= target
    if answer.needed_n is None:
        if trivial:
            return "the constant baseline meets it with no features, and no fit clearly beats that"
        if answer.error <= target:
            return "not reached, since the fit does not clearly beat the constant baseline"
        if answer.whole_pool:
            return f"this pool cannot reach it, even with all its {answer.n:,} rows"
        return f"not reached up to n = {answer.n:,}"
    n = f"n = {answer.needed_n:,}"
    text = f"{n} or fewer" if answer.met_at_once else f"about {n}"
    if trivial:
        return f"the constant baseline meets it already; to beat that clearly takes {text}"
    if Caution.REPEATED_ROWS in answer.cautions:
        return f"{text}, on this pool's own rows"
    if answer.high is not None and answer.high > target:
        return f"{text}, but on fresh data it may be out of reach"
    return text


def _basis(answer: Answer) -> str:
    if answer.basis == FITS:
        return (
            "fits"
            if answer.error_basis == FITS
            else "the theory for the error, and fits for that n"
        )
    return "the theory" if answer.baseline is None else "the theory, which fits bear out there"


def _hardest(answer: Answer) -> str:
    rows = (f"{row['row']} ({row['label']}) {row['error_chance']:.0%}" for row in answer.hardest)
    return f"row (label), counted from 0: {', '.join(rows)}"


def _caution(caution: Caution, answer: Answer, facts: Row) -> str:
    match caution:
        case Caution.REPEATED_ROWS:
            return (
                f"{copies_in_words(**facts['copies'])}, so a fit is tested on rows that it has in"
                " effect seen. Unless fresh data will repeat them too, pass --duplicates group."
            )
        case Caution.POSSIBLE_GROUPS:
            column = facts["repeating_ids"][0]
            return (
                f"the values of {column} repeat, so it may be each row's group. To test on other"
                f" groups only, pass --group-column {shlex.quote(column)}."
            )
        case Caution.NO_BETTER_THAN_CONSTANT:
            if answer.error >= (answer.baseline or 0.0) * (1 - SAME):
                return f"the fit is no better than {_constant(answer, facts)}."
            return (
                f"the fit may be no better than {_constant(answer, facts)}: on a pool of this"
                " size, chance could give it that lead."
            )
        case Caution.NEVER_PREDICTED:
            noun = "the class" if len(answer.never_predicted) == 1 else "the classes"
            return f"the fit never predicts {noun} {some_of(answer.never_predicted)}."
        case Caution.THEORY_REFUTED:
            where = some_of([f"{n:,}" for n in answer.refuted_at])
            return f"fits refute the theory at n = {where}, so the curve follows them there."
        case Caution.SMALLER_N:
            return f"the larger n that were asked for have no result, so this is for {answer.n:,}."
