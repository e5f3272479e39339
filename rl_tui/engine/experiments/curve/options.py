"""The options of a learning curve, and the axes that they make."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any

from pydantic import BeforeValidator, ValidationInfo

from rl_tui.engine.core import values
from rl_tui.engine.core.errors import InputError, unknown
from rl_tui.engine.core.options import Choices, Effect, NumberList, choice_of, listed, option
from rl_tui.engine.core.results import NO_CONTROL, Point
from rl_tui.engine.data import MODELS, Case, is_model
from rl_tui.engine.data.controls.twins import CONTROLS
from rl_tui.engine.evaluation import POOL_METRICS, WEIGHTS, Weights
from rl_tui.engine.evaluation.metrics.own import admit
from rl_tui.engine.experiments.base import Layout, numbers
from rl_tui.engine.experiments.controls import why_no_twin
from rl_tui.engine.experiments.options import SHARED_AXES, STORED, SourceOptions, Swept, axis_option
from rl_tui.engine.forecast.result import FACTORS
from rl_tui.engine.labels import LABELS, judged_metric
from rl_tui.engine.predictors import chosen_predictors
from rl_tui.engine.predictors.best_lam import BEST

TUNED = "tuned"
LOGISTIC, STANDARDIZE = "logistic", "standardize"
TRIALS = (LOGISTIC, STANDARDIZE, "none")
AXES = (*SHARED_AXES, "n", "shots", "dim", "l1", "delta", "rho", "decay", "tail")
# An axis is logarithmic if its values span more than this factor.
LOG_SPANS = dict.fromkeys(("alpha", "lam", "l1", "delta", "teacher_noise"), 50)
LOG_SPANS |= {"tail": 10, "n": 20, "dim": 20, "shots": 7}


def _metrics(given: Any, info: ValidationInfo) -> tuple[str, ...]:
    items = values.items(given, ", ".join(POOL_METRICS)) if given not in ((), [], "") else []
    try:
        return tuple(dict.fromkeys(items if info.context == STORED else map(admit, items)))
    except InputError as error:
        raise ValueError(error.message) from None


def _one_metric(given: Any, info: ValidationInfo) -> str:
    if len(names := _metrics(given, info)) > 1:
        raise ValueError("give one metric; `metrics` takes several")
    return names[0] if names else ""


def _trials(given: Any) -> tuple[str, ...]:
    names = values.items(given, ", ".join(TRIALS)) if given not in ((), [], "") else []
    for name in (each for each in names if each not in TRIALS):
        raise ValueError(unknown("trial", str(name), TRIALS))
    return tuple(name for name in TRIALS[:-1] if name in names)


def _is_tested(source: "CurveOptions") -> bool:
    return LABELS[source.labels].metric != "train_loss"


class CurveOptions(SourceOptions):
    lam: Annotated[Swept, listed(0, words=(BEST,))] = option(
        0.1,
        "LIST of ridge penalties λ; 0 is the limit λ → 0⁺, and best that of least test error.",
        "λ",
    )
    bias: Annotated[Swept, listed(words=("none", "learned", TUNED))] = option(
        "none", "none, learned, a LIST of fixed values, or for two-clouds tuned by the theory."
    )
    against: Annotated[str, *choice_of("axis", AXES)] = axis_option()
    n: Annotated[tuple[int, ...], listed(1, 1e9, whole=True)] | None = option(
        None, "LIST of sample counts, in place of alpha.", rival="alpha", when_empty="by α"
    )
    shots: Annotated[tuple[int, ...], listed(1, 1e9, whole=True)] | None = option(
        None,
        "LIST of sample counts for each class, in place of n.",
        section="More",
        rival="n",
        when_empty="by n",
    )
    l1: Annotated[NumberList, listed(0)] = option(
        0, "LIST of penalties λ₁‖θ‖₁: the lasso, or with λ the elastic net.", "λ₁"
    )
    control: Annotated[tuple[str, ...], *choice_of("control", CONTROLS, many=True)] = option(
        NO_CONTROL,
        "A comma list of twins of a pool, made after the feature map; none is the pool itself.",
        effect=Effect.POINTS,
        section="More",
        applies=lambda source: not is_model(source.data),
    )
    class_weight: Annotated[str, *choice_of("class weight", WEIGHTS)] = option(
        Weights.name, "balanced makes each class count alike in a fit.", section="More"
    )
    judged_by: Annotated[str, BeforeValidator(_one_metric), Choices(POOL_METRICS)] = option(
        "",
        "The metric that the best λ, a probe's answers and the verdict go by.",
        section="More",
        when_empty="the test error or MSE",
    )
    metrics: Annotated[
        tuple[str, ...], BeforeValidator(_metrics), Choices(POOL_METRICS, many=True)
    ] = option(
        (),
        "A comma list of further metrics of a pool's test rows.",
        section="More",
        when_empty="none",
    )
    probe: bool = option(
        False,
        "Check each point's theory by many fits, and end with a probe's answers.",
        section="More",
        in_name=False,
        applies=_is_tested,
    )
    forecast: bool = option(
        False,
        "Add a probe's forecast for 2, 5 and 10 times the pool to its rows and plots.",
        effect=Effect.POINTS,
        section="More",
        in_name=False,
        applies=lambda source: source.probe and not is_model(source.data),
    )
    paired: bool = option(
        False,
        "Draw by the labels, so that sources with the same labels train on the same rows.",
        section="More",
        in_name=False,
        applies=lambda source: not is_model(source.data),
    )
    try_instead: Annotated[
        tuple[str, ...], BeforeValidator(_trials), Choices(TRIALS, many=True)
    ] = option(
        (),
        "What a probe ends by trying, to say if it is clearly better.",
        effect=Effect.POINTS,
        section="More",
        when_empty="nothing",
        applies=lambda source: source.probe and not is_model(source.data),
    )
    save_weights: bool = option(
        False,
        "Keep each fit's θ and bias in the run, for Python to read.",
        effect=Effect.SIMULATION,
        section="More",
        in_name=False,
    )


CurveCase = Case[CurveOptions]


def check_options(source: CurveOptions) -> None:
    labels = LABELS[source.labels]
    labels.check(source)
    if BEST in source.lam and labels.metric == "train_loss":
        raise InputError(f"{labels.name} labels have no test error for best to lower", "lam")
    if TUNED in source.bias and (source.data, source.labels) != ("two-clouds", "class"):
        raise InputError("only two-clouds, with its classes, has a tuned bias", "bias")
    if TUNED in source.bias and BEST in source.lam:
        raise InputError("the theory chooses λ or the bias, not both", "bias")
    if (BEST in source.lam or TUNED in source.bias) and len(chosen_predictors(source)) > 1:
        raise InputError("only one theory can choose λ or the bias, so give only one", "theory")
    for reason in filter(None, (why_no_twin(source, each) for each in source.control)):
        raise InputError(reason, "control")
    _check_evaluation(source)


def _check_evaluation(source: CurveOptions) -> None:
    labels = LABELS[source.labels]
    asked = {
        "metrics": source.metrics,
        "judged_by": source.judged_by not in ("", labels.metric),
        "class_weight": source.class_weight != Weights.name,
        "shots": source.shots,
    }
    for name in filter(asked.get, asked):
        if is_model(source.data):
            raise InputError(f"needs a pool of samples, and {source.data} is a model", name)
        if not _is_tested(source):
            raise InputError(f"needs labels to learn, and {labels.name} labels are none", name)
    if source.forecast and source.shots:
        raise InputError("starts from the whole pool, which shots never draw", "forecast")
    if source.test and not labels.come_with_the_data:
        raise InputError(f"needs the data's own labels, and not {labels.name} labels", "test")


def size_of(source: CurveOptions) -> str:
    """The option that sets the size of a draw."""
    return "shots" if source.shots else "n" if source.n else "alpha"


def axes_of(source: CurveOptions) -> dict[str, Sequence[Any]]:
    return {
        "loss": source.loss,
        "lam": source.lam,
        "bias": source.bias,
        **LABELS[source.labels].axes(source),
        size_of(source): getattr(source, size_of(source)),
        **({"l1": source.l1} if any(source.l1) else {}),
        **source.model_axes(),
    }


def layout_of(source: CurveOptions) -> Layout:
    labels, size = LABELS[source.labels], size_of(source)
    axes = axes_of(source) | {"dim": source.dim}
    order = dict.fromkeys((size, *labels.axes(source), "lam", "bias", *axes))
    numeric = {axis: numbers(axes[axis]) for axis in order}
    if "dim" not in source.model_fields_set or not (size != "alpha" or source.against == "dim"):
        del numeric["dim"]  # with α, several p are for the finite-size view
    x = source.against if numeric.get(source.against) else _natural_axis(numeric, size)
    positive = [value for value in numeric[x] if value > 0] or [1]
    reach = FACTORS[-1] if source.forecast and x == size else 1
    log_x = x in LOG_SPANS and reach * max(positive) / min(positive) > LOG_SPANS[x]
    beside = labels.beside if judged_metric(source) == labels.metric else ()
    beside += ("baseline",) if source.probe else ()
    layout = Layout(x, judged_metric(source), log_x, ("loss",), beside, size=size)
    if log_x and x == size and layout.metric == "test_mse":  # where scaling laws are straight
        layout = replace(layout, log_y=True)
    if x == "dim" and size == "alpha":
        return replace(layout, nominal=source.alpha)
    return replace(layout, x="alpha") if source.against == "alpha" else layout


def is_checked(case: CurveCase) -> bool:
    """Whether fits measure each point before its theory is stored."""
    return case.source.probe and case.simulated


def case_at(case: CurveCase, at: Point) -> CurveCase:
    """With the model of this point, where a model's own options are swept."""
    if not (axes := case.source.model_axes()):
        return case
    source = case.source.model_copy(update={axis: at[axis] for axis in axes})
    return Case(source, MODELS[source.data].build(source.data_spec(case.dim)), case.simulated)


def _natural_axis(numeric: dict[str, list[float]], size: str) -> str:
    """α or n, unless it has one value, or two beside a real sweep of something else."""
    longest, sizes = max(numeric, key=lambda axis: len(numeric[axis])), len(numeric[size])
    return longest if sizes == 1 or (sizes == 2 and len(numeric[longest]) > 3) else size
