"""What each metric and axis is called and what it means, for plots, help and validation."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Quantity:
    label: str
    meaning: str


METRICS = {
    "train_loss": Quantity("training loss", "The mean of ℓ(h) over the samples, with no penalty."),
    "train_error": Quantity("training error", "The share of samples with margin h ≤ 0."),
    "test_error": Quantity("test error", "The chance of misclassifying a fresh sample."),
    "bayes_error": Quantity("Bayes error", "The least test error of any learner on n samples."),
    "fitted_bias": Quantity("fitted bias", "The learned bias b."),
    "M": Quantity("overlap M", "The overlap of θ with the direction that parts the classes."),
    "Q": Quantity("squared norm Q", "‖θ‖²/p."),
    "q": Quantity("variance q", "The variance of a fresh sample's score, θᵀΣθ/p."),
    "V": Quantity("response V", "How far a sample pulls its own margin; theory only."),
    "local_entropy": Quantity(
        "local entropy", "(1/p) log of the share of a shell around θ that errs no more than a cutoff."
    ),
    "min_error": Quantity("least training error", "The least 0/1 error on random labels."),
}

AXES = {
    "alpha": Quantity("α", "n/p, the samples for each dimension."),
    "lam": Quantity("λ", "The ridge penalty (λ/2)‖θ‖², added to the summed loss."),
    "dim": Quantity("p", "The dimension of the features."),
    "bias": Quantity("b", "The bias, which is never penalised."),
    "label_noise": Quantity("label noise", "The chance that a label is flipped."),
}


def label(name: str) -> str:
    known = METRICS.get(name) or AXES.get(name)
    return known.label if known else name.replace("_", " ")
