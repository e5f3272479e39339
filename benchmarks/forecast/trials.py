"""What is back-tested: a pool, the probe's options, and the sizes and number of its pilots."""

from dataclasses import dataclass

from benchmarks.forecast.sources import TUNING, UNTOUCHED, Source

BALANCED = {"class_weight": "balanced", "judged_by": "balanced_error"}
LOGISTIC = {"loss": "logistic", "labels": "class"}
OPTIONS = {
    "logistic": LOGISTIC,
    "softmax": {"loss": "logistic", "theory": "exact"},  # which leaves it to fits, and is quicker
    "hinge": {"loss": "hinge"},
    "squared hinge": {"loss": "squared-hinge"},
    "balanced error": {"judged_by": "balanced_error"},
    "balanced weights": BALANCED,
    "logistic, balanced weights": BALANCED | LOGISTIC,
    "AUC": {"judged_by": "auc"},
    "logistic, AUC": {"judged_by": "auc"} | LOGISTIC,
    "top-5 error": {"judged_by": "top5_error"},
    "R²": {"judged_by": "r2"},
}
DEFAULT = "default"


@dataclass(frozen=True)
class Trial:
    pool: str
    kind: str = DEFAULT  # or one of `OPTIONS`
    times: int = 1  # as many pilots as usual

    @property
    def pilots(self) -> dict[int, int]:
        """How many of each size. Trials that cost more have fewer."""
        if self.kind == "softmax":
            return {700: 4} if self.pool == "banking77" else {200: 6, 700: 6}
        if self.kind != DEFAULT:
            return {200: 8, 700: 8}
        return {200: 32, 700: 32} | ({} if "p = 2,000" in self.pool else {2000: 6})

    @property
    def source(self) -> Source:
        [found] = (each for each in (*TUNING, *UNTOUCHED) if each.name == self.pool)
        return found


def _with_options(pools_by_kind: dict[str, tuple[str, ...]]) -> list[Trial]:
    return [Trial(pool, kind) for kind, pools in pools_by_kind.items() for pool in pools]


_DIGITS, _TURNED = "MNIST + erf, ten classes", "turned digits, 40 classes"
_PARITY, _EIGHTS = "MNIST + erf, even/odd", "MNIST + erf, 8/rest"
_CLOTHES, _SHIRTS = "Fashion-MNIST by ResNet-18", "Fashion-MNIST by ResNet-18, shirts"
_THIRDS, _TOPICS, _HALVES = f"{_CLOTHES}, thirds", "nouns, 75 topics", "nouns, even/odd"
TUNING_TRIALS = [Trial(each.name) for each in TUNING] + _with_options(
    {
        "logistic": (_PARITY, "a teacher with no noise, p = 30", _THIRDS, _HALVES, _SHIRTS),
        "hinge": (_HALVES, "deliveries, slow ones"),
        "softmax": (_DIGITS, _CLOTHES, "nouns, by field"),
        "balanced error": (_TOPICS, _SHIRTS, "nouns, by field", _THIRDS),
        "balanced weights": (_EIGHTS, "diamonds, cut", _SHIRTS, _TOPICS, _THIRDS),
        "AUC": (_EIGHTS, _CLOTHES, _SHIRTS, _HALVES),
        "top-5 error": (_TURNED, _TOPICS, "Tiny ImageNet by MobileNet, ten blocks"),
    }
)

_IMAGES, _CATS = "CIFAR-10 by ResNet-18", "CIFAR-10 by ResNet-18, cats"
_TWO_SIDED = ("banking77, even/odd", "CIFAR-10 by ResNet-18, 0–4/5–9", "films, drama")
UNTOUCHED_TRIALS = [Trial(each.name) for each in UNTOUCHED] + _with_options(
    {
        "logistic": _TWO_SIDED,
        "hinge": _TWO_SIDED,
        "squared hinge": _TWO_SIDED,
        "softmax": ("banking77", _IMAGES, "CIFAR-10 by ResNet-18, groups of copies"),
        "balanced error": ("banking77", "films, drama"),
        "balanced weights": ("banking77", _CATS, "films, drama"),
        "logistic, balanced weights": (_CATS,),
        "AUC": (_IMAGES, _CATS, "banking77, even/odd"),
        "logistic, AUC": (_CATS,),
        "top-5 error": ("banking77", "CIFAR-10 + ReLU"),
        "R²": ("Tiny ImageNet, the hidden centre",),
    }
)
