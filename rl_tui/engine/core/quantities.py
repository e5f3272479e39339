"""What each metric and axis is called and what it means, for plots, help and validation."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from rl_tui.engine.core.errors import InputError


@dataclass(frozen=True)
class Quantity:
    label: str
    meaning: str
    # Of an axis:
    phrase: str = ""  # how a value that is a word is put, if not as "label = word"
    absent: str = ""  # the word for a point that lacks it
    usual: float | None = None  # a value that goes without saying
    on_axis: str = ""  # its label along a figure's axis, where the symbol alone says too little


METRICS = {
    "train_loss": Quantity("training loss", "The mean of ℓ(h) over the samples, with no penalty."),
    "train_error": Quantity("training error", "The share of samples with margin h ≤ 0."),
    "test_error": Quantity("test error", "The chance of misclassifying a fresh sample."),
    "test_mse": Quantity("test MSE", "The mean squared error on a fresh sample."),
    "best_lam": Quantity("best λ", "The λ that does best by the metric that it is judged by."),
    "baseline": Quantity(
        "constant baseline", "The judged metric of the best prediction that ignores x."
    ),
    "bayes_error": Quantity("Bayes error", "The least test error of any learner on n samples."),
    "bayes_mse": Quantity("Bayes MSE", "The least test MSE of any learner on n samples."),
    "risk": Quantity("risk", "What a fit minimises, with its penalties, over n."),
    "nonzero": Quantity("nonzero weights", "The share of θ's entries that are not 0."),
    "m": Quantity("overlap m", "θᵀΣθ*/p, with the teacher θ*."),
    "fitted_bias": Quantity("fitted bias", "The learned bias b."),
    "M": Quantity("overlap M", "The overlap of θ with the direction that parts the classes."),
    "Q": Quantity("squared norm Q", "‖θ‖²/p."),
    "q": Quantity("variance q", "The variance of a fresh sample's score, θᵀΣθ/p."),
    "V": Quantity("response V", "How far a sample pulls its own margin; theory only."),
    "density": Quantity("density", "The share of the margins in a bin, over the bin's width."),
    "atom": Quantity("atom", "The share of the training margins that are exactly 1, or on a kink."),
    "ks_distance": Quantity(
        "distance", "The largest gap between the fits' and a theory's share of margins up to h."
    ),
    "ks_limit": Quantity("limit", "The distance that noise and finite size can explain."),
    "local_entropy": Quantity(
        "local entropy",
        "(1/p) log of the share of a shell around θ that errs no more than a cutoff. At finite"
        " p the simulation gives an upper bound on it.",
    ),
    "multiplier": Quantity(
        "multiplier λ", "The Lagrange multiplier that holds the norm; it may be negative."
    ),
    "single_error": Quantity(
        "single classifier", "The test error of one classifier with a replica's norm and bias."
    ),
    "sgd_error": Quantity("plain SGD", "The test error of plain SGD at the same norm."),
    "replicated_error": Quantity(
        "replicated SGD", "The test error of the barycentre of replicas of the same norm."
    ),
    "effective_lam": Quantity("effective λ", "The λ of the ridge classifier that θ points along."),
    "replica_norm": Quantity(
        "replica norm Q₀", "The squared norm ‖θ‖²/p that the replicas reached."
    ),
    "angle_reached": Quantity(
        "angle reached", "The angle between replicas that SGD reached, in degrees."
    ),
    "cutoff_error": Quantity("cutoff", "The training error up to which a classifier counts."),
    "shell_error": Quantity(
        "shell error", "The training error of a typical classifier at this distance."
    ),
    "beta": Quantity("β", "The inverse temperature at which the shell's error equals the cutoff."),
    "sampler_error": Quantity(
        "sampler error", "The Monte Carlo standard error of one repetition's local entropy."
    ),
    "r_hat": Quantity("R̂", "The worst split R̂ of the chains; above 1.1 they have not mixed."),
    "min_error": Quantity("least training error", "The least 0/1 error on random labels."),
    "rademacher": Quantity("Rademacher complexity", "1 − 2 × the least training error."),
    "hinge_error": Quantity("hinge minimiser", "The training error of the hinge fit at λ = 0."),
    "exact_error": Quantity("exact minimum", "The least training error, by a mixed-integer solve."),
    "class_distance": Quantity(
        "distance between classes", "‖A − B‖ between two classes' matrices, relative to their size."
    ),
    "noise_distance": Quantity(
        "sampling noise", "The distance after dealing the two classes' samples at random."
    ),
    "excess_distance": Quantity("excess", "The distance that remains once the noise is taken out."),
}

AXES = {
    "alpha": Quantity("α", "n/p, the samples for each dimension.", on_axis="α = n/p"),
    "lam": Quantity(
        "λ", "The ridge penalty (λ/2)‖θ‖², added to the summed loss.", on_axis="ridge penalty λ"
    ),
    "n": Quantity("n", "The number of training samples.", on_axis="samples n"),
    "shots": Quantity("shots", "The training samples of each class.", on_axis="samples a class"),
    "l1": Quantity("λ₁", "The penalty λ₁‖θ‖₁, added to the summed loss.", on_axis="L1 penalty λ₁"),
    "delta": Quantity("Δ", "The variance within each cloud or cluster.", on_axis="variance Δ"),
    "rho": Quantity("ρ", "The share of +1 labels.", on_axis="share of +1 labels ρ"),
    "decay": Quantity("decay", "The eigenvalues fall as j^(−decay)."),
    "tail": Quantity(
        "ν", "The degrees of freedom of Student rows.", on_axis="degrees of freedom ν"
    ),
    "teacher_noise": Quantity("teacher noise", "The variance Δ on the teacher's output.", usual=0),
    "teacher_decay": Quantity("teacher decay", "θ*_j² falls as j^(−this).", usual=0),
    "teacher_density": Quantity("teacher density", "The share of θ* that is not 0.", usual=1),
    "dim": Quantity("p", "The dimension of the features.", on_axis="dimension p"),
    "bias": Quantity(
        "b", "The bias, which is never penalised.", "{} bias", absent="no", on_axis="bias b"
    ),
    "control": Quantity("control", "The twin of a pool that is fitted, or none for the pool."),
    "margin": Quantity("margin h", "The label times the score."),
    "norm": Quantity("squared norm", "‖θ‖²/p, held fixed."),
    "distance": Quantity("distance d", "1 − cos of the angle to the reference."),
    "angle": Quantity("angle (°)", "The angle between any two replicas."),
    "scope": Quantity(
        "γ", "The scope of Entropy-SGD: how tightly its inner loop is tied to θ.", on_axis="scope γ"
    ),
    "replicas": Quantity("Y", "The number of replicas.", on_axis="replicas Y"),
    "cutoff": Quantity("cutoff", "The training error up to which a classifier counts."),
    "label_noise": Quantity("label noise", "The chance that a label is flipped.", usual=0),
}

_NAMES = {
    "source": Quantity("source", "", "{}"),
    "panel": Quantity("panel", "", "{}"),
    "side": Quantity("margins", "", "{} margins"),
    "1rsb": Quantity("1RSB", ""),
    "loss": Quantity("loss", "", "{} loss"),
    "theory_kind": Quantity("theory kind", "", "{} theory"),
}


# The metrics that parts declare for themselves. A registry adds them as it takes a part in.
DECLARED: dict[str, Quantity] = {}


def check_metric(metric: str, facts: Iterable[Mapping[str, Any]]) -> None:
    """Refuse a chosen metric that none of the cases with these facts has."""
    available = dict.fromkeys(name for case in facts for name in case["metrics"])
    if metric and metric not in available:
        raise InputError(f"there is no {metric} here. Available: {', '.join(available)}.", "metric")


def of(name: str) -> Quantity:
    known = METRICS.get(name) or DECLARED.get(name) or AXES.get(name) or _NAMES.get(name)
    return known or Quantity(name.replace("_", " "), "")


def is_error(metric: str) -> bool:
    return metric.endswith(("_error", "_mse"))


def unit_of(metric: str, facts: Mapping[str, Any]) -> float:
    """The size of an ordinary value. Real targets have a unit, which a ratio has lost."""
    return 1.0 if metric == "r2" else float(facts.get("unit", 1.0))


def label(name: str) -> str:
    return of(name).label


def spelt_out(label: str) -> str:
    """A label as an axis of a figure has it."""
    return next((each.on_axis for each in AXES.values() if each.label == label), "") or label
