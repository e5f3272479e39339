"""The shape of a line that has no checksum, as the first release wrote it.

Such lines are no longer written, so these types never grow with the results' own.
"""

from functools import cache
from typing import Annotated, Any, Literal, NotRequired

from pydantic import AfterValidator, ConfigDict, Field, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from rl_tui.engine.core.results import Result, Status

# No unknown key passes, or a line whose checksum had lost its name would.
CLOSED = ConfigDict(strict=True, allow_inf_nan=False, extra="forbid")
OPEN = ConfigDict(strict=True, allow_inf_nan=False, extra="allow")

Count = Annotated[int, Field(gt=0, lt=2**53)]
Values = dict[str, float]


@with_config(CLOSED)
class _Case(TypedDict):
    source: str
    dim: Count


class _Point(_Case, total=False):
    loss: Literal["square", "logistic", "hinge"]
    lam: float
    label_noise: float
    alpha: float
    n: Count
    bias: str | float
    norm: str | float
    replicas: str | int | float
    angle: str | float
    cutoff: str | float
    distance: float
    matrix: str
    pair: str


@with_config(OPEN)
class _Certificate(TypedDict, total=False):
    gap: float | None
    residual: float | None
    seconds: float
    rounding: dict[str, float | None]


@with_config(CLOSED)
class _Facts(TypedDict):
    fingerprint: str
    trace: float | None
    simulated: bool
    metrics: list[str]
    theories: list[str]
    split: NotRequired[str]


class _ModelFacts(_Facts):
    clusters: Count


class _PoolFacts(_Facts):
    origin: str
    preprocess: str
    size: Count
    rank: int
    norm_spread: NotRequired[float | None]
    leverage_spread: NotRequired[float | None]


@with_config(CLOSED)
class _Trace(TypedDict):
    label: str
    x: list[float | None]
    y: list[float | None]


@with_config(CLOSED)
class _Heatmap(TypedDict):
    title: str
    x: list[float]
    y: list[float]
    z: list[list[float | None]]
    x_label: str
    y_label: str
    z_label: str
    log_x: bool
    log_y: bool
    matrix: bool
    traces: list[_Trace]


def _rectangular(heatmap: _Heatmap) -> _Heatmap:
    if [len(row) for row in heatmap["z"]] != [len(heatmap["x"])] * len(heatmap["y"]):
        raise ValueError("z does not match x and y")
    return heatmap


@with_config(CLOSED)
class _Maps(TypedDict):
    maps: list[Annotated[_Heatmap, AfterValidator(_rectangular)]]
    axes: dict[str, Any]


@with_config(CLOSED)
class _Line(TypedDict):
    values: Values
    note: NotRequired[str]
    revision: NotRequired[int]


class _FitLine(_Line):
    kind: Literal["fit"]
    at: _Point
    variant: Annotated[int, Field(ge=0)]
    status: Status
    details: NotRequired[_Certificate]


class _TheoryLine(_Line):
    kind: Literal["theory", "line"]
    at: _Point
    variant: str
    status: Status
    details: NotRequired[_Certificate]


class _SourceLine(_Line):
    kind: Literal["source"]
    at: _Case
    variant: Literal[""]
    status: Literal["ok"]
    details: _ModelFacts | _PoolFacts


class _MapLine(_Line):
    kind: Literal["map"]
    at: _Case
    variant: Literal[""]
    status: Literal["ok"]
    details: _Maps


class _FailedMapLine(_Line):
    kind: Literal["map"]
    at: _Case
    variant: Literal[""]
    status: Literal["failed"]
    details: NotRequired[dict[Literal["traceback"], str]]


def decode_released(line: bytes) -> Result | None:
    try:
        result: Result = _validator().validate_json(line)
    except ValidationError:
        return None
    return result


@cache
def _validator() -> Any:
    shapes = _FitLine | _TheoryLine | _SourceLine | _MapLine | _FailedMapLine
    return TypeAdapter(Annotated[shapes, Field(union_mode="left_to_right")]).validator
