"""A probe's suspect rows and its model, and a model's predictions, as files and in words."""

import json
from pathlib import Path

from rl_tui.engine.config.config import Config
from rl_tui.engine.core.errors import InputError, unknown
from rl_tui.engine.core.files import trying_to, write_atomically
from rl_tui.engine.probe.model import FittedModel, save_model
from rl_tui.engine.probe.suspects import FAR_OUT
from rl_tui.engine.probe.whole_pool import Suspects, WholePool
from rl_tui.engine.report.summary import Row
from rl_tui.runs.storage import check_replaceable
from rl_tui.views.export import TABLES, VERSION, rows_as_csv
from rl_tui.views.phrases import digits
from rl_tui.views.spelling import printable


def check_decision(
    path: Path, config: Config, *, suspects: bool, model: bool, others: bool
) -> None:
    """`others` says whether another kind of table was asked for too."""
    if others or (suspects and model):
        problem = "is a file of its own, so give only one of raw, per_row, suspects and model"
        raise InputError(problem, "model" if model else "suspects")
    check_replaceable(path, config, "to")
    check_ending(path, (".npz",) if model else TABLES)


def check_ending(path: Path, endings: tuple[str, ...]) -> None:
    if path.suffix.lower() not in endings:
        raise InputError(unknown("file ending", path.suffix.lower(), endings), "to")


def export_decision(pool: WholePool, path: Path, *, model: bool) -> str:
    """Write the model or else the suspects, and say what they are."""
    if not model:
        write_rows((found := pool.suspects()).rows, path)
        return count_in_words(found)
    fitted = pool.model()
    with trying_to("write", path, "to"):
        path.parent.mkdir(parents=True, exist_ok=True)
        save_model(fitted, path)
    return model_in_words(fitted)


def write_rows(rows: list[Row], path: Path) -> None:
    with trying_to("write", path, "to"):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, rows_as_text(rows, path.suffix.lower()))


def rows_as_text(rows: list[Row], ending: str = ".csv") -> str:
    if ending == ".json":
        return json.dumps({"version": VERSION, "rows": rows}) + "\n"
    return rows_as_csv(list(rows[0]), ({k: _cell(x) for k, x in row.items()} for row in rows))


def count_in_words(found: Suspects) -> str:
    total = len(found.rows)
    if found.count is None:
        return (
            "The fit does not clearly beat the constant baseline, so it cannot tell wrong labels"
            " from right ones. Do not go by this order."
        )
    fewest, most = found.count
    if "residual" in found.rows[0]:
        return f"{most:,} of {total:,} targets lie over {FAR_OUT} standard deviations from the fit."
    if most - fewest <= max(2, 0.2 * most):
        count = round((fewest + most) / 2)
        return f"About {count:,} of {total:,} labels ({count / total:.1%}) look wrong."
    return (
        f"Between {fewest:,} and {most:,} of {total:,} labels look wrong. The larger figure counts"
        " mix-ups of similar classes, which may also be classes that truly overlap."
    )


def suspect_lines(rows: list[Row]) -> list[str]:
    lines = []
    for row in rows:
        name = f"row {row['row']}" + (f" ({row['id']})" if "id" in row else "")
        if "residual" in row:
            lines.append(
                f"{name} has {digits(row['label'])}; the fit says {digits(row['suggested'])}"
            )
        else:
            lines.append(
                f"{name} is {row['label']}; perhaps {row['suggested']} ({row['score']:.2f})"
            )
    return lines


def model_in_words(model: FittedModel) -> str:
    about = model.about
    classes = f" of {len(model.classes):,} classes" if model.classes else ""
    fit = f"The {about['loss']} loss with λ = {about['lam']:.3g}"
    return f"{fit}, fitted to all {about['n']:,} rows{classes}."


def _cell(value: object) -> object:
    """A number that a class is named by stays one, and does not pass for a formula."""
    if not isinstance(value, str):
        return value
    return (
        int(value)
        if value[:1] == "-" and value[1:].isdecimal() and value[1] != "0"
        else printable(value)
    )
