"""A model's predictions for the rows of a file."""

from pathlib import Path
from typing import Any

import numpy as np

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.types import Array
from rl_tui.engine.data import Callbacks
from rl_tui.engine.data.readers.contents import Decoded, decode, notices_of
from rl_tui.engine.data.test_file.reading import FAR_BRIGHTER
from rl_tui.engine.probe.model import FittedModel


def read_new_rows(
    model: FittedModel,
    path: Path,
    callbacks: Callbacks,
    array: str | None = None,
    missing: str = "refuse",
) -> Decoded:
    if not path.exists():
        raise InputError(f"there is no file or folder {path}.", "data")
    stored = model.preparation.locate(path, array, missing)
    file = decode(stored, callbacks)
    notices = notices_of(stored, file.contents, can_choose=False)
    if file.contents.unused_arrays and not array and "array" in file.contents.places:
        notices.append(
            f"{stored.name}: {file.contents.places.split(',')[0]} is read. --array chooses."
        )
    own, usual = file.contents.brightness, model.preparation.brightest
    if own and usual and max(own.brightest, usual) > FAR_BRIGHTER * min(own.brightest, usual) > 0:
        notices.append(
            f"{stored.name}: its brightest pixel is {own.brightest:g}, and the model was fitted to"
            f" pixels up to {usual:g}. Rescale them if their whites differ."
        )
    for notice in notices:
        callbacks.notice(notice)
    return file


def predictions(model: FittedModel, file: Decoded, least_sure: int | None) -> list[dict[str, Any]]:
    """In the file's order; or only those of least margin, from the least."""
    if least_sure and not model.classes:
        raise InputError("a regression has no margin to be unsure by", "least_sure")
    labels, margins = model.named(model.scores(file.values))
    columns: dict[str, Array] = {"label": labels}
    columns["margin"] = np.full(len(labels), None) if margins is None else margins
    chosen = np.arange(len(labels))
    if least_sure:
        chosen = np.argsort(columns["margin"], kind="stable")[:least_sure]
    return file.named_rows(chosen, {name: column[chosen] for name, column in columns.items()})
