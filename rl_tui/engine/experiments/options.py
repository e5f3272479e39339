"""The options that every experiment shares. Each is declared here once: type, default, limit, help.

Flags, TOML keys and the app's form are all derived from these declarations.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from rl_tui.engine.core import values
from rl_tui.engine.data import DATASETS, FEATURES, MODELS, PREPROCESSING, DataSpec
from rl_tui.engine.fits import SOLVERS
from rl_tui.engine.losses import LOSSES

THEORIES = ("auto", "iid", "gaussian", "mixture", "resolved", "resolved-diagonal")
CURVE_AXES = ("alpha", "lam", "label_noise", "bias")
MOST_REPETITIONS = 100_000


@dataclass(frozen=True, eq=False)
class Choices:
    """Marks an option whose values forms and shell completion can offer."""

    names: Iterable[str]
    many: bool = False  # a comma list of them
    closed: bool = True  # no other value is allowed


def one_of(what: str, allowed: Iterable[str]) -> BeforeValidator:
    return BeforeValidator(values.name(what, allowed))


Text = Annotated[str, BeforeValidator(values.text)]
Dims = Annotated[tuple[int, ...], BeforeValidator(values.numbers(1, whole=True))]
Alphas = Annotated[tuple[float, ...], BeforeValidator(values.numbers(0, 1e6, exclusive=True))]
Lambdas = Annotated[tuple[float, ...], BeforeValidator(values.numbers(0))]
Biases = Annotated[
    tuple[float | Literal["none", "learned"], ...],
    BeforeValidator(values.numbers(words=("none", "learned"))),
]
Repetitions = Annotated[int, BeforeValidator(values.number(1, MOST_REPETITIONS, whole=True))]
Positive = Annotated[float, BeforeValidator(values.number(0, exclusive=True))]
Share = Annotated[float, BeforeValidator(values.number(0, 1, exclusive=True))]
DataName = Annotated[Text, Choices((*MODELS, *DATASETS), closed=False)]


def option(default: Any, help: str, label: str | None = None) -> Any:
    """Declare an option. The default is written as a user would write it."""
    return Field(default=default, description=help, title=label)


class OptionModel(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", validate_default=True, defer_build=True)


class SourceOptions(OptionModel):
    """One data source. An experiment subclasses it to add options or to change defaults."""

    name: Text = option("", "The source's name in tables and legends; made up if empty.")
    data: DataName = option("gaussian", "A synthetic model, a data set, or the path of a file.")
    label_column: Text = option("", "A table's column of classes, where no header tells.")
    index_column: Text = option("", "A table's column of row names, where no header tells.")
    preprocess: Annotated[str, one_of("preprocessing", PREPROCESSING), Choices(PREPROCESSING)] = (
        option("auto", "Centring and scaling of a pool; auto is paper for images, else none.")
    )
    features: Annotated[Text, Choices(FEATURES, closed=False)] = option(
        "none", "The feature map applied to a pool."
    )
    scale_features: bool = option(False, "Divide the random matrix F by √d; the paper does not.")
    dim: Dims = option(300, "LIST of p, for synthetic data and random features.", "dimension p")
    delta: Positive = option(1, "Δ, the noise variance of two-clouds.", "Δ")
    rho: Share = option(0.5, "ρ, the share of +1 labels in two-clouds.", "ρ")
    labels: Annotated[str, one_of("labels", ("random", "class")), Choices(("random", "class"))] = (
        option("random", "Coin flips, or the data's classes (the default for two-clouds).")
    )
    classes: Text = option("", "Classes labelled +1 / −1: even/odd, 3/8, 0,1,2/rest, cat/dog.")
    label_noise: Annotated[tuple[float, ...], BeforeValidator(values.numbers(0, 0.5))] = option(
        0, "LIST of chances that a class label is flipped; 0.5 gives random labels."
    )
    loss: Annotated[
        tuple[str, ...], BeforeValidator(values.names("loss", LOSSES)), Choices(LOSSES, many=True)
    ] = option("square", "A comma list of losses.")
    lam: Lambdas = option(0.1, "LIST of ridge penalties λ; 0 is the limit λ → 0⁺.", "λ")
    alpha: Alphas = option("0.25:5:10", "LIST of α = n/p, the samples for each dimension.", "α")
    bias: Biases = option("none", "none, learned, or a LIST of fixed values.")
    theory: Annotated[
        tuple[str, ...],
        BeforeValidator(values.names("theory", THEORIES)),
        Choices(THEORIES, many=True),
    ] = option("auto", "A comma list; auto is exact for a model, the matching Gaussian for a pool.")
    seeds: Repetitions = option(10, "Repetitions of each point.", "repetitions")
    seed: Annotated[int, BeforeValidator(values.number(0, whole=True))] = option(
        0, "The base seed, of every draw and of the random features.", "base seed"
    )
    target_sem: Positive | None = option(
        None, "Add repetitions to each point until its standard error is below this."
    )
    max_seeds: Repetitions = option(200, "The most repetitions that target_sem may ask of a point.")
    solver: Annotated[str, one_of("solver", SOLVERS), Choices(SOLVERS)] = option(
        "auto", "Our certified solvers, or the paper's protocol (reference)."
    )
    against: Annotated[
        str, one_of("axis", ("auto", *CURVE_AXES)), Choices(("auto", *CURVE_AXES))
    ] = option("auto", "The horizontal axis of the curves.")
    panel: Text = option("", "Sources with different panel names are drawn in different panels.")

    @model_validator(mode="before")
    @classmethod
    def _imply_class_labels(cls, given: dict[str, Any]) -> dict[str, Any]:
        data = given.get("data", cls.model_fields["data"].default)
        implied = data == "two-clouds" or given.get("classes") or "label_noise" in given
        return {"labels": "class", **given} if implied else given

    def as_table(self) -> dict[str, Any]:
        """The options that were set, as TOML and JSON hold them."""
        return self.model_dump(mode="json", exclude_unset=True, exclude_none=True)

    def data_spec(self, dim: int) -> DataSpec:
        return DataSpec(
            data=self.data,
            preprocess=self.preprocess,
            features=self.features,
            dim=dim,
            scale_features=self.scale_features,
            seed=self.seed,
            delta=self.delta,
            rho=self.rho,
            label_column=self.label_column or None,
            index_column=self.index_column or None,
        )
