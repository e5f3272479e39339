"""From samples to a pool: preprocess, map to features, take the spectrum."""

import re
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from functools import partial
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.types import Array
from rl_tui.engine.data.cache import pool_file
from rl_tui.engine.data.cache.digests import blocks, digest
from rl_tui.engine.data.features import feature_map
from rl_tui.engine.data.features.base import Inputs
from rl_tui.engine.data.names import short_name
from rl_tui.engine.data.pool import Pool
from rl_tui.engine.data.prepare.brightness import Brightness
from rl_tui.engine.data.prepare.preparation import Preparation
from rl_tui.engine.data.prepare.preprocess import fit_preprocessor, shape_after
from rl_tui.engine.data.prepare.spectrum import eigen_decompose
from rl_tui.engine.data.readers.base import Outline
from rl_tui.engine.data.readers.contents import Contents, Decoded
from rl_tui.engine.data.spec import UNATTENDED, Callbacks, DataSpec

_CACHE_FORMAT = 1
_TINY_OPERATIONS = 1e10  # about half a second
_WHITE_MARK = re.compile(r"@white(\d+)")
# In a content key, it stands before the test file's fingerprint.
TEST_MARK = "-test:"


def why_changed(data: str, was: str, now: str, test: str = "") -> str:
    """What lies between the fingerprint that a run began with and today's."""
    was, now = was.partition(TEST_MARK)[0], now.partition(TEST_MARK)[0]
    if test and was == now:
        return f"the content of its test file {test} has changed since the run began"
    mark = _WHITE_MARK.search(now)
    if mark and was == now.replace(mark[0], ""):
        return (
            f"its features of {data} were computed with white at 255, and white is at {mark[1]}. "
            "Results on the two cannot be mixed: start a new run"
        )
    return f"the content of {data} has changed since the run began"


class Recipe:
    """A spec's settings, resolved for samples of one shape."""

    def __init__(self, spec: DataSpec, outline: Outline) -> None:
        self.spec, self.outline = spec, outline
        self.map = feature_map(spec.features)
        if self.map.takes_dim and spec.dim < 1:
            raise InputError(f"must be at least 1, not {spec.dim}.", "dim")
        if self.map.needs_images and not outline.is_images:
            raise InputError(
                f"{spec.features} needs images (N×H×W or N×H×W×3), and {spec.data} is a table.",
                "features",
            )
        self.preprocess = self._resolved_preprocess()
        self.shape = shape_after(self.preprocess, outline.shape)
        self.dim = self.map.dim(self.shape, spec)

    def _resolved_preprocess(self) -> str:
        choice = self.spec.preprocess
        if self.map.preprocesses_itself and choice not in ("auto", "none"):
            raise InputError(
                f"{self.spec.features} prepares images its own way. Allowed: auto, none.",
                "preprocess",
            )
        if choice != "auto":
            return choice
        return "paper" if self.outline.is_images and not self.map.preprocesses_itself else "none"

    @property
    def pool_bytes(self) -> int:
        return pool_file.size_of(self.outline.rows, self.dim)

    @property
    def peak_bytes(self) -> int:
        """The rows are on disk. The decomposition holds five p × p matrices."""
        working = self.map.working_bytes(self.shape, self.dim)
        return self.outline.bytes + working + 40 * self.dim**2 + 100_000_000

    @property
    def is_tiny(self) -> bool:
        rows, p = self.outline.rows, self.dim
        operations = rows * p * (p + 2 * prod(self.shape) + 500) + 8 * p**3
        return self.outline.is_small and not self.map.slow and operations < _TINY_OPERATIONS

    def fingerprint(self, contents: Contents) -> str:
        # Rows and images with the same numbers are the same data, unless the geometry is used.
        geometric = self.map.needs_images or self.shape != self.outline.shape
        geometry = self.outline.shape if geometric else None
        found = digest(contents.digest, geometry, self.preprocess, self.map.settings(self.spec))
        return found + self._white_mark(contents)

    def _white_mark(self, contents: Contents) -> str:
        """Unmarked, a fingerprint implies white at 1 for pixels up to 1, and else at 255."""
        if (pixels := self._brightness(contents)) is None:
            return ""
        implied = 1 if pixels.brightest <= 1 else 255
        return "" if pixels.white == implied else f"@white{pixels.white}"

    def _brightness(self, contents: Contents) -> Brightness | None:
        """With a known white, for a map that needs one."""
        pixels = contents.brightness if self.map.needs_white else None
        if pixels and pixels.white is None:
            raise InputError(
                f"{self.spec.features} must know which value is white, and the pixels of "
                f"{self.spec.data} run from {pixels.darkest:g} to {pixels.brightest:g}. "
                "Rescale them so that black is 0 and white is 1.",
                "features",
            )
        return pixels

    def notices(self, contents: Contents) -> list[str]:
        """What is assumed of the samples."""
        if contents.large_columns and self.preprocess != "standardize":
            large = ", ".join(contents.large_columns[:5])
            advice = "--preprocess standardize evens them out"
            return [f"{self.name}: {large}: on a far larger scale than the rest; {advice}."]
        if (pixels := self._brightness(contents)) is None:
            return []
        notice = f"{self.name}: a pixel of {pixels.white:,} is taken as white."
        if pixels.is_dark:
            notice += (
                f" The brightest is {pixels.brightest:g}, so the model sees dark images. "
                "If they are not, rescale them so that white is 1."
            )
        return [notice]

    def key(self, contents: Contents) -> str:
        further = filter(None, (contents.group_digest, contents.names_digest))
        return digest(_CACHE_FORMAT, self.fingerprint(contents), contents.label_digest, *further)

    def in_memory(self, decoded: Decoded, origin: str) -> Pool:
        rows = np.concatenate(list(self._features(decoded, UNATTENDED)))
        rows.flags.writeable = False
        spectrum, basis = eigen_decompose(rows)
        facts: dict[str, Any] = self._facts(decoded) | {"groups": decoded.groups}
        return Pool(rows, decoded.labels, spectrum=spectrum, basis=basis, origin=origin, **facts)

    def write(self, decoded: Decoded, path: Path, callbacks: Callbacks) -> None:
        shape = (self.outline.rows, self.dim)
        file = pool_file.PoolWriter(
            path, shape, decoded.labels, self._facts(decoded), decoded.groups
        )
        with closing(self._features(decoded, callbacks)) as features:
            file.write("rows", features)
        progress = partial(callbacks.progress, f"spectrum of {self.name}")
        spectrum, basis = eigen_decompose(file.rows(), progress)
        file.write("spectrum", [spectrum])
        file.write("basis", [basis])
        description = f"{self.name}, {self.preprocess} preprocessing, {shape[0]:,} × {shape[1]:,}"
        if self.map.takes_dim:
            description += f", seed {self.spec.seed}"
        file.seal(self.key(decoded.contents), description)

    @property
    def name(self) -> str:
        data = Path(self.spec.data).name or self.spec.data
        return data if self.spec.features == "none" else f"{data} + {self.spec.features}"

    def _facts(self, decoded: Decoded) -> dict[str, Any]:
        return {
            "class_names": decoded.class_names,
            **({"class_aliases": decoded.class_aliases} if decoded.class_aliases else {}),
            "preprocess": self.preprocess,
            "fingerprint": self.fingerprint(decoded.contents),
            "label_fingerprint": decoded.contents.label_digest,
        }

    def _features(self, decoded: Decoded, callbacks: Callbacks) -> Generator[Array, None, None]:
        return self.features_of(decoded.values, decoded, f"preparing {self.name}", callbacks)

    def preparation(self, training: Decoded) -> Preparation:
        with np.errstate(over="ignore", invalid="ignore"):
            preprocessor = fit_preprocessor(self.preprocess, training.values)
        pixels, outline = self._brightness(training.contents), training.contents.outline
        white = pixels.white if pixels and pixels.white else 1
        brightest = seen.brightest if (seen := training.contents.brightness) else None
        labels_file = self.spec.labels_file and Path(self.spec.labels_file).name
        spec = replace(self.spec, data=short_name(self.spec.data), labels_file=labels_file)
        return Preparation(spec, outline.schema, outline.shape, preprocessor, white, brightest)

    def features_of(
        self, values: np.ndarray, training: Decoded, label: str, callbacks: Callbacks
    ) -> Generator[Array, None, None]:
        """Block by block. The means, the scales and the map come from `training` alone."""
        callbacks.progress(label, 0, len(values))
        preparation = self.preparation(training)
        preprocess = preparation.preprocessor
        inputs = Inputs(training.values, self.shape, preprocess.spread, preparation.white)
        transform = self.map.build(inputs, self.spec)
        if step := transform.batch:
            parts = [slice(start, start + step) for start in range(0, len(values), step)]
        else:
            parts = list(blocks(len(values), max(values[0].size, self.dim)))
        apply = callbacks.map if transform.in_workers else map
        done = 0
        for features in apply(transform.apply, (preprocess(values[part]) for part in parts)):
            yield features
            done += len(features)
            callbacks.progress(label, done, len(values))
