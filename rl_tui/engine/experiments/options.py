"""The options of a source: those that every experiment shares, and those that its parts declare."""

from collections import ChainMap
from dataclasses import fields
from typing import TYPE_CHECKING, Annotated, Any, get_origin

from pydantic import BeforeValidator, ValidationInfo, create_model, model_validator

from rl_tui.engine.core import values
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.options import (
    Choices,
    Effect,
    NumberList,
    OptionModel,
    Part,
    Positive,
    Source,
    Text,
    choice_of,
    listed,
    number,
    option,
)
from rl_tui.engine.core.registry import Registry
from rl_tui.engine.data import (
    DATASETS,
    FEATURES,
    MODELS,
    PREPROCESSING,
    DataSpec,
    feature_map,
    is_model,
    is_path,
    takes_dim,
)
from rl_tui.engine.fits import SOLVERS
from rl_tui.engine.labels import LABELS
from rl_tui.engine.losses import LOSSES
from rl_tui.engine.losses.own import admit
from rl_tui.engine.predictors import AUTO, PREDICTORS, chosen_predictors

MOST_REPETITIONS = 100_000
# The options that name a file which goes with the data.
TEST_FILES = ("test", "test_labels_file")
FURTHER_FILES = ("labels_file", *TEST_FILES)
AGAINST_HELP = "The horizontal axis of the curves."
# Validating with this context accepts what need not be here for a stored run to open.
STORED = "stored"

# The options that each kind of part declares are listed after this shared one.
_PARTS_AFTER: dict[str, Registry] = {
    "features": FEATURES,
    "dim": MODELS,
    "labels": LABELS,
    "theory": PREDICTORS,
    "solver": SOLVERS,
}
PART_FIELDS = {
    after: {
        name: declared
        for part in registry.built_in.values()
        for name, declared in part.Options.model_fields.items()
    }
    for after, registry in _PARTS_AFTER.items()
}
_LABEL_AXES = [
    name for name, its in PART_FIELDS["labels"].items() if get_origin(its.annotation) is tuple
]
SHARED_AXES = ("auto", "alpha", "lam", *_LABEL_AXES, "bias")
_THEORIES = ChainMap[str, Any](PREDICTORS, {AUTO: "the usual one for the data and labels"})
_DATA = ChainMap[str, Any](DATASETS, MODELS)


def _losses(given: Any, info: ValidationInfo) -> tuple[str, ...]:
    items = values.items(given, ", ".join(LOSSES))
    try:
        return tuple(dict.fromkeys(items if info.context == STORED else map(admit, items)))
    except InputError as error:
        raise ValueError(error.message) from None


def _is_pool(source: Source) -> bool:
    return not is_model(source.data)


def _is_own_pool(source: Source) -> bool:
    return is_path(source.data) and _is_pool(source)


def _reads_own_file(source: Source) -> bool:
    return _is_own_pool(source) or bool(source.test)


def axis_option() -> Any:
    """A new one for each model, since pydantic may add that model's axes to it."""
    return option("auto", AGAINST_HELP, effect=Effect.DISPLAY, section="More")


Swept = tuple[Any, ...]  # numbers, and the words that the option allows
Dims = Annotated[tuple[int, ...], listed(1, whole=True)]
Alphas = Annotated[NumberList, listed(0, 1e6, exclusive=True)]
Lambdas = Annotated[NumberList, listed(0)]
Biases = Annotated[Swept, listed(words=("none", "learned"))]
Repetitions = Annotated[int, number(1, MOST_REPETITIONS, whole=True)]
DataName = Annotated[
    Text, Choices(_DATA, closed=False, meanings=_DATA, or_file="Your own pool or Gaussian model.")
]
_MISSING = ("refuse", "drop")
_DUPLICATES = {"keep": "each row stands alone", "group": "a row and its copies are one group"}
_COLUMN: dict[str, Any] = {"section": "Data", "applies": _is_own_pool, "in_name": False}
# Beside a named data set, these say how its test file is read.
_READING: dict[str, Any] = _COLUMN | {"applies": _reads_own_file}


class _SharedOptions(OptionModel):
    name: Text = option(
        "",
        "The source's name in tables and legends; made up if empty.",
        effect=Effect.DISPLAY,
        section="More",
        per_source=True,
    )
    data: DataName = option(
        "gaussian",
        "A synthetic model, a data set, or the path of a file.",
        section="Data",
        in_name=False,
        per_source=True,
    )
    preprocess: Annotated[str, *choice_of("preprocessing", PREPROCESSING)] = option(
        "auto",
        "Centring and scaling of a pool; auto is paper for images, else none.",
        section="More",
        applies=_is_pool,
    )
    features: Annotated[Text, Choices(FEATURES, closed=False, meanings=FEATURES)] = option(
        "none",
        "The feature map applied to a pool.",
        section="Data",
        applies=_is_pool,
        in_name=False,
    )
    dim: Dims = option(
        300,
        "LIST of p, for synthetic data and random features.",
        "dimension p",
        effect=Effect.POINTS,
        section="Data",
        applies=lambda source: takes_dim(source.data, source.features),
    )
    labels: Annotated[str, *choice_of("labels", LABELS)] = option(
        "random",
        "What is learnt. A model with classes of its own takes those by default.",
        section="Data",
    )
    label_column: Text = option(
        "", "A table's column of labels, or their array's name, if nothing marks it.", **_READING
    )
    group_column: Text = option(
        "", "The column or array that holds each row's group, such as its patient.", **_COLUMN
    )
    duplicates: Annotated[str, *choice_of("treatment", _DUPLICATES)] = option(
        "keep",
        "What to do with rows that are exact or near copies of each other.",
        section="Data",
        applies=_is_pool,
    )
    index_column: Text = option(
        "", "A table's column of row names, where no header tells.", **_READING
    )
    labels_file: Text = option(
        "", "A file with one label for each row: .npy, text or a table.", **_COLUMN
    )
    array: Text = option("", "The samples' array, in a file with several.", **_READING)
    missing: Annotated[str, *choice_of("treatment", _MISSING)] = option(
        "refuse", "What to do with rows that lack a value or a label.", **_READING
    )
    literal_labels: bool = option(
        False,
        "Take a text table's labels and groups as spelt: NA is a class, and 1.0 is not 1.",
        **_READING | {"section": "More"},
    )
    test: Text = option(
        "",
        "A second file, read and prepared as the data is, on which every fit is tested.",
        "test file",
        section="Data",
        applies=_is_pool,
        in_name=False,
    )
    test_labels_file: Text = option(
        "",
        "A file with one label for each row of the test file.",
        section="Data",
        applies=lambda source: bool(source.test),
        in_name=False,
    )
    loss: Annotated[tuple[str, ...], BeforeValidator(_losses), Choices(LOSSES, many=True)] = option(
        "square", "A comma list of losses."
    )
    lam: Lambdas = option(0.1, "LIST of ridge penalties λ; 0 is the limit λ → 0⁺.", "λ")
    alpha: Alphas = option("0.25:5:10", "LIST of α = n/p, the samples for each dimension.", "α")
    bias: Biases = option("none", "none, learned, or a LIST of fixed values.")
    theory: Annotated[tuple[str, ...], *choice_of("theory", _THEORIES, many=True)] = option(
        AUTO,
        "A comma list; auto is exact for a model; for a pool, gaussian if the labels are random,"
        " else resolved.",
        effect=Effect.POINTS,
        section="Run",
    )
    seeds: Repetitions = option(
        10, "Repetitions of each point.", "repetitions", effect=Effect.REPETITIONS, section="Run"
    )
    solver: Annotated[str, *choice_of("solver", SOLVERS)] = option(
        "auto",
        "Our certified solvers, or the paper's protocol (reference).",
        effect=Effect.SIMULATION,
        section="More",
    )
    seed: Annotated[int, number(0, whole=True)] = option(
        0, "The base seed, of every draw and of the random features.", "base seed", section="More"
    )
    target_sem: Positive | None = option(
        None,
        "Add repetitions to each point until its standard error is below this.",
        effect=Effect.REPETITIONS,
        section="More",
    )
    max_seeds: Repetitions = option(
        200,
        "The most repetitions that target_sem may ask of a point.",
        effect=Effect.REPETITIONS,
        section="More",
        applies=lambda source: source.target_sem is not None,
    )
    against: Annotated[str, *choice_of("axis", SHARED_AXES)] = axis_option()
    panel: Text = option(
        "",
        "Sources with different panel names are drawn in different panels.",
        effect=Effect.DISPLAY,
        section="More",
    )


if TYPE_CHECKING:

    class _AllOptions(_SharedOptions):
        def __getattr__(self, declared_by_a_part: str) -> Any: ...

else:
    _AllOptions = create_model(
        "_AllOptions",
        __base__=OptionModel,
        **{
            name: (declared.annotation, declared)
            for shared, its in _SharedOptions.model_fields.items()
            for name, declared in {shared: its, **PART_FIELDS.get(shared, {})}.items()
        },
    )


class SourceOptions(_AllOptions):
    """One data source. An experiment subclasses it to add options or to change defaults."""

    @model_validator(mode="before")
    @classmethod
    def _imply_labels(cls, given: dict[str, Any]) -> dict[str, Any]:
        model = MODELS.get(str(given.get("data", cls.model_fields["data"].default)))
        implied = [model.own_labels] if model and model.own_labels else []
        # The later kinds are the more particular: label_noise alone means class labels.
        implied += [name for name, labels in LABELS.items() if labels.is_implied(given)][::-1]
        return {"labels": implied[0], **given} if implied else given

    def uses(self, option: str) -> bool:
        """False for an option that only parts declare, none of which is this source's."""
        if not any(option in declared for declared in PART_FIELDS.values()):
            return True
        parts = (*self._data_parts(), LABELS[self.labels], SOLVERS[self.solver])
        return any(
            option in each.Options.model_fields for each in (*parts, *chosen_predictors(self))
        )

    def as_table(self) -> dict[str, Any]:
        """The options that were set, as TOML and JSON hold them."""
        return self.model_dump(mode="json", exclude_unset=True, exclude_none=True)

    def model_axes(self) -> dict[str, tuple[float, ...]]:
        """The options of its synthetic model that have several values."""
        declared = MODELS[self.data].Options.model_fields if self.data in MODELS else ()
        return {name: its for name in declared if isinstance(its := getattr(self, name), tuple)}

    def data_spec(self, dim: int) -> DataSpec:
        """Of a swept model, its first."""
        if first := {name: its[0] for name, its in self.model_axes().items()}:
            return self.model_copy(update=first).data_spec(dim)
        usual = {each.name for each in fields(DataSpec)}
        declared = [name for part in self._data_parts() for name in part.Options.model_fields]
        given: dict[str, Any] = {
            name: None if value == "" else value for name, value in self if name in usual
        }
        further = tuple((name, getattr(self, name)) for name in declared if name not in usual)
        given.update(dim=dim, declared=further)
        return DataSpec(**given)

    def _data_parts(self) -> list[Part]:
        if self.data in MODELS:
            return [MODELS[self.data]]
        return [feature_map(self.features)] if _is_pool(self) else []
