"""A probe's answers in words."""

import shlex
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from rich.text import Text

from rl_tui.engine.core import quantities
from rl_tui.engine.data.names import short_name
from rl_tui.engine.evaluation import scale_of
from rl_tui.engine.evaluation.scale import Scale
from rl_tui.engine.experiments.curve.check import FITS
from rl_tui.engine.experiments.options import SourceOptions
from rl_tui.engine.probe import classes
from rl_tui.engine.probe.answers import TRIALS, Answer, Caution, Probe
from rl_tui.engine.report.summary import Row
from rl_tui.views.command import probe_command
from rl_tui.views.forecast import ForecastWords
from rl_tui.views.naming import name_of
from rl_tui.views.phrases import copies_in_words, digits, some_of
from rl_tui.views.ranking import ranking_words
from rl_tui.views.spelling import printable

SAME = 0.01  # values that differ by less than this share
GRAVE = set(Caution) - {*TRIALS, Caution.THEORY_REFUTED}
MOST_RECALLS, MOST_CONFUSIONS = 10, 3


def answer_lines(probe: Probe) -> list[Text]:
    return [*lead_lines(probe), *detail_lines(probe), *hint_lines(probe)]


def lead_lines(probe: Probe) -> list[Text]:
    """What a reader wants first: the error and its forecast, or the ranking; and the cautions."""
    ranking = [_line(*pair) for pair in ranking_words(probe)]
    return ranking + [
        line
        for words in _worded(probe)
        for line in ([] if ranking else words.lead()) + words.cautions(GRAVE, named=True)
    ]


def detail_lines(probe: Probe) -> list[Text]:
    lines = []
    for words in _worded(probe):
        if words.name:
            lines.append(Text(printable(words.name), "bold underline"))
        lines += words.lead() if len(probe.ranking) > 1 else []
        lines += words.by_class() + words.details()
    return lines


def hint_lines(probe: Probe) -> list[Text]:
    """What the trials found, which come after all else."""
    return [line for words in _worded(probe) for line in words.cautions(TRIALS, named=True)]


def sections(probe: Probe) -> dict[str, list[Text]]:
    """All of it under headings, for a page."""

    def of_each(part: Callable[["_Words"], list[Text]]) -> list[Text]:
        lines = []
        for words in _worded(probe):
            if own := part(words):
                lines += [Text(printable(words.name)), *own] if words.name else own
        return lines

    ranking = [_line(*pair) for pair in ranking_words(probe)]
    return {
        "Answer": ranking + of_each(_Words.measured),
        "Cautions": [
            x for words in _worded(probe) for x in words.cautions({*GRAVE, *TRIALS}, True)
        ],
        "More labels": of_each(_Words.outlook),
        "Classes": of_each(_Words.by_class),
        "Details": of_each(_Words.details),
    }


def caution_lines(probe: Probe) -> list[Text]:
    """For where the numbers go out as a table, with no words around them."""
    return [line for words in _worded(probe) for line in words.cautions(Caution, named=True)]


def _worded(probe: Probe) -> Iterator["_Words"]:
    answers = probe.answers
    for answer in answers:
        name, source = (
            name_of(answer.curve, probe.naming_keys),
            probe.sources[answer.curve["source"]],
        )
        facts = probe.facts[source.name, answer.curve["dim"]]
        curve = {axis: value for axis, value in answer.curve.items() if axis != "theory_kind"}
        beyond = ForecastWords(answer, probe.forecasts.of(curve), facts.get("groups"))
        trials = {key: probe.trial_of(answer.curve, trial) for key, trial in TRIALS.items()}
        tried = {key: found["values"] for key, found in trials.items() if found}
        yield _Words(name, answer, source, facts, probe.target_error, beyond, tried)


def _lines(said: dict[str, str]) -> list[Text]:
    return [_line(heading, text) for heading, text in said.items() if text]


def _line(heading: str, text: str, style: str = "bold") -> Text:
    return Text.assemble((f"{printable(heading)}: ", style), printable(text))


@dataclass(frozen=True)
class _Words:
    name: str  # what sets this answer apart from the others
    answer: Answer
    source: SourceOptions
    facts: Row
    target: float | None
    beyond: ForecastWords
    tried: dict[Caution, dict[str, float]]

    def lead(self) -> list[Text]:
        return self.measured() + self.outlook()

    def measured(self) -> list[Text]:
        answer, said = self.answer, {quantities.label(self.answer.metric): self._value()}
        if answer.baseline is not None:
            said["constant baseline"] = f"{digits(answer.baseline)}, by {self._constant()}"
        return _lines(said)

    def outlook(self) -> list[Text]:
        said = dict(self.beyond.answers())
        if self.target is not None:
            said[f"to reach {self.target:g}"] = self._reach(self.target)
        return _lines(said)

    def by_class(self) -> list[Text]:
        said = {"recall, worst first": self._recalls(), "commonest confusions": self._confusions()}
        return _lines(said)

    def details(self) -> list[Text]:
        said = {
            "best λ" if self.answer.curve["lam"] == "best" else "λ": self._lam(),
            "basis": self._basis(),
            "other metrics": "; ".join(map(_other_metric, self.answer.metrics[1:])),
            "most often misclassified": self._hardest(),
        }
        return _lines(said) + self.cautions([Caution.THEORY_REFUTED])

    def cautions(self, among: Iterable[Caution], named: bool = False) -> list[Text]:
        heading = f"caution ({self.name})" if named and self.name else "caution"
        texts = (self._caution(Caution(x)) for x in self.answer.cautions if x in set(among))
        return [_line(heading, text, "bold yellow") for text in texts]

    @property
    def _scale(self) -> Scale:
        return scale_of(self.answer.metric, self.facts) or Scale()

    def _size(self, n: int) -> str:
        if not (shots := self.answer.shots):
            return f"n = {n:,}"
        each = -(-n * shots // self.answer.n)
        return (
            f"{each:,} {'shot' if each == 1 else 'shots'} (n = {each * self.answer.n // shots:,})"
        )

    def _value(self) -> str:
        answer, test = self.answer, self.facts.get("tested")
        text = f"{digits(answer.error)} at {self._size(answer.n)}"
        text += f", on the {test:,} test rows" if test else ""
        if Caution.REPEATED_ROWS in answer.cautions:
            return f"{text}, {'' if test else 'on the rows of this pool, '}copies and all"
        if answer.low is None or answer.high is None:
            return text
        fresh = "fresh groups" if "groups" in self.facts and not test else "fresh data"
        return f"{text}; for {fresh}, {digits(answer.low)} to {digits(answer.high)} (90% interval)"

    def _constant(self) -> str:
        if self.answer.metric in ("test_mse", "r2"):
            return "always predicting the mean"
        if self.answer.metric != "test_error":
            return "ignoring the features"
        larger = "larger" if self.facts.get("classes", 2) == 2 else "largest"
        return f"always naming the {larger} class"

    def _lam(self) -> str:
        text = f"{self.answer.lam:.4g} at {self._size(self.answer.n)}"
        terms = [
            f"{name} = {value!r}" if isinstance(value, str) else f"{name} = {value:.4g}"
            for name, value in self.answer.sklearn.items()
        ]
        same = f"; in scikit-learn, {' and '.join(terms)} on the same prepared features"
        return text + same if terms else text

    def _reach(self, target: float) -> str:
        answer, cost = self.answer, self._scale.cost
        trivial = answer.baseline is not None and cost(answer.baseline) <= cost(target)
        if answer.needed_n is None:
            if trivial:
                return (
                    "the constant baseline meets it with no features, and no fit clearly beats that"
                )
            if cost(answer.error) <= cost(target):
                return "not reached, since the fit does not clearly beat the constant baseline"
            if answer.whole_pool:
                pool_alone = f"this pool cannot reach it, even with all its {answer.n:,} rows"
                return self.beyond.reach() or pool_alone
            return f"not reached up to {self._size(answer.n)}"
        size = self._size(answer.needed_n)
        text = f"{size} or fewer" if answer.met_at_once else f"about {size}"
        if trivial:
            return f"the constant baseline meets it already; to beat that clearly takes {text}"
        if Caution.REPEATED_ROWS in answer.cautions:
            return f"{text}, copies and all"
        if any(end is not None and cost(end) > cost(target) for end in (answer.low, answer.high)):
            return f"{text}, but on fresh data it may be out of reach"
        return text

    def _basis(self) -> str:
        if self.answer.error_basis == FITS:
            return "fits"
        if self.answer.basis == FITS:
            return f"the theory for the {quantities.label(self.answer.metric)}, and fits for that n"
        return "the theory" if self.answer.baseline is None else "the theory, which fits bear out"

    def _recalls(self) -> str:
        each = [f"{row['recall']:.1%} for {row['label']}" for row in self.answer.recalls]
        more = f"; and {len(each) - MOST_RECALLS:,} more" if len(each) > MOST_RECALLS else ""
        return "; ".join(each[:MOST_RECALLS]) + more

    def _confusions(self) -> str:
        """Two classes have only those that their recalls tell."""
        shown = self.answer.confusions[:MOST_CONFUSIONS] if len(self.answer.recalls) > 2 else []
        return "; ".join(
            f"{digits(100 * row['share'], 2)}% of {row['label']} taken for {row['predicted']}"
            for row in shown
        )

    def _hardest(self) -> str:
        rows = [f"{x['row']} ({x['label']}) {x['error_chance']:.0%}" for x in self.answer.hardest]
        which = "training row" if "tested" in self.facts else "row"
        return f"{which} (label), counted from 0: {', '.join(rows)}" if rows else ""

    def _caution(self, caution: Caution) -> str:
        answer = self.answer
        match caution:
            case Caution.REPEATED_ROWS:
                return self._copies()
            case Caution.POSSIBLE_GROUPS:
                column = self.facts["repeating_ids"][0]
                return (
                    f"the values of {column} repeat, so it may be each row's group. To test on"
                    f" other groups only, pass --group-column {shlex.quote(column)}."
                )
            case Caution.NO_BETTER_THAN_CONSTANT:
                baseline = self._scale.cost(answer.baseline or 0.0)
                if self._scale.cost(answer.error) >= baseline - SAME * abs(baseline):
                    return f"the fit is no better than {self._constant()}."
                return (
                    f"the fit may be no better than {self._constant()}: on so few rows, chance"
                    " could give it that lead."
                )
            case Caution.NEVER_PREDICTED:
                noun = "the class" if len(answer.never_predicted) == 1 else "the classes"
                return f"the fit never predicts {noun} {some_of(answer.never_predicted)}."
            case Caution.RARE_CLASS:
                return self._rare_class()
            case Caution.THEORY_REFUTED:
                where = some_of([f"{n:,}" for n in answer.refuted_at])
                return f"fits refute the theory at n = {where}, so the curve follows them there."
            case Caution.BETTER_LOSS:
                two = {"labels": "class"} if self.facts.get("classes") == 2 else {}  # it is quicker
                return self._better(caution, "the logistic loss", loss="logistic", **two)
            case Caution.BETTER_PREPROCESS:
                return self._better(caution, "standardising the columns", preprocess="standardize")
            case Caution.SMALLER_N:
                return (
                    f"the larger n that were asked for have no result, so this is for {answer.n:,}."
                )

    def _better(self, caution: Caution, what: str, **changes: str) -> str:
        found, label = self.tried[caution], quantities.label(self.answer.metric)
        how = f"Run: {probe_command(self.source, **changes)}"
        if short_name(self.source.data) == "arrays":
            how = f"Probe with {', '.join(f'{key}={x!r}' for key, x in changes.items())}."
        return (
            f"{what} does clearly better. On held-out folds it takes the square loss's {label} from"
            f" {digits(found['square'])} to {digits(found['other'])}. {how}"
        )

    def _copies(self) -> str:
        if seen := self.facts.get("test_copies"):
            return (
                f"{seen:,} test rows have an exact or near copy among the training rows. Unless"
                " fresh data will repeat them too, take them out of one file."
            )
        return (
            f"{copies_in_words(**self.facts['copies'])}, so a fit is tested on rows that it has in"
            " effect seen. Unless fresh data will repeat them too, pass --duplicates group."
        )

    def _rare_class(self) -> str:
        name, share = classes.rarest(self.facts) or ("", 0.0)
        settings = classes.settings_for_a_rare_class(self.source, self.answer.metric)
        flags = " ".join(f"--{key.replace('_', '-')} {value}" for key, value in settings.items())
        return (
            f"the class {name} has only {digits(100 * share, 2)}% of the rows, so it is easily"
            f" overlooked. If it matters as much as the rest, pass {flags}."
        )


def _other_metric(found: Row) -> str:
    between = "" if found["low"] is None else f"{digits(found['low'])} to {digits(found['high'])}, "
    baseline = (
        "" if found["baseline"] is None else f"baseline {digits(round(found['baseline'], 9))}"
    )
    about = (between + baseline).removesuffix(", ")
    return f"{quantities.label(found['metric'])} {digits(found['value'])} ({about})"
