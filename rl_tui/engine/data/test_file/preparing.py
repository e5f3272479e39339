"""A test file's way to its rows: the training data's recipe, and a cache file of their own."""

from collections.abc import Callable, Generator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.limits import require_memory
from rl_tui.engine.core.types import Array
from rl_tui.engine.data.cache import folder as cache
from rl_tui.engine.data.cache import pool_file
from rl_tui.engine.data.cache.digests import digest
from rl_tui.engine.data.prepare.recipe import Recipe
from rl_tui.engine.data.readers.base import Outline, StoredSamples
from rl_tui.engine.data.readers.contents import (
    Contents,
    Decoded,
    decode,
    known_contents,
    origin_of,
    recall,
    remember,
)
from rl_tui.engine.data.spec import UNATTENDED, Callbacks, DataSpec
from rl_tui.engine.data.test_file.reading import (
    blaming_the_test_file,
    check_labels,
    check_shape,
    locate_test,
    notices_of_test,
)
from rl_tui.engine.data.test_file.rows import TestRows, open_test_rows

_CACHE_FORMAT = "test rows 1"


class TestFile:
    """The test file of a spec, beside training data of this outline."""

    __test__ = False  # pytest would collect it for its name

    def __init__(self, spec: DataSpec, training: StoredSamples, outline: Outline) -> None:
        self.spec, self.training, self._training_outline = spec, training, outline
        with blaming_the_test_file():
            self.stored = locate_test(spec, training, outline)
        self._decoded: Decoded | None = None

    def outline(self, folder: Path) -> Outline:
        known = self._known(folder)
        return known.outline if known else self._surveyed()

    def is_prepared(self, training: Contents, folder: Path) -> bool:
        """At a glance."""
        known = self._known(folder)
        path = known and cache.pool_path(folder, self._key(known, training))
        return bool(path and pool_file.description_of(path) is not None)

    def decoded(self, callbacks: Callbacks) -> Decoded:
        if self._decoded is None:
            self._surveyed()
            with blaming_the_test_file():
                self._decoded = decode(self.stored, callbacks)
        check_labels(self.spec, self.stored, self._decoded.contents)
        return self._decoded

    def contents(self, folder: Path, callbacks: Callbacks) -> Contents:
        """Refuses a file that does not fit."""
        return self._known(folder) or self.decoded(callbacks).contents

    def notices(self, test: Contents, training: Contents) -> list[str]:
        return notices_of_test(self.spec, self.stored, test, training)

    def load_prepared(self, training: Contents, folder: Path) -> TestRows | None:
        """Cached rows or tiny ones; None if it takes long work. Writes nothing."""
        if (test := self._known(folder)) is None:
            return None
        if cache.holds(folder, key := self._key(test, training)):
            return open_test_rows(cache.pool_path(folder, key), origin_of(self.stored, test))
        if not (self._recipe.is_tiny and Recipe(self.spec, self._as_training(test)).is_tiny):
            return None
        decoded = self.decoded(UNATTENDED)
        rows = np.concatenate(list(self._features(decode(self.training, UNATTENDED), UNATTENDED)))
        rows.flags.writeable = False
        assert decoded.labels is not None
        return TestRows(
            rows, decoded.labels, origin=origin_of(self.stored, test), **_facts(decoded)
        )

    def load(
        self,
        training: Contents,
        read_training: Callable[[], Decoded],
        folder: Path,
        callbacks: Callbacks,
    ) -> TestRows:
        test = self.contents(folder, callbacks)
        key, shape = self._key(test, training), (test.outline.rows, self._recipe.dim)

        def write(path: Path) -> None:
            require_memory(self._recipe.peak_bytes + test.outline.bytes, "preparing it", "test")
            decoded, fitted_on = self.decoded(callbacks), read_training()
            if self._key(decoded.contents, fitted_on.contents) != key:
                raise InputError("the data changed while it was read. Try again.", "test")
            file = pool_file.PoolWriter(
                path, shape, decoded.labels, _facts(decoded), has_spectrum=False
            )
            with closing(self._features(fitted_on, callbacks)) as features:
                file.write("rows", features)
            about = f"{self.stored.origin}, to test {self._recipe.name}"
            file.seal(key, f"{about}, {shape[0]:,} × {shape[1]:,}")

        cache.add(folder, key, pool_file.size_of(*shape, has_spectrum=False), write, callbacks)
        if self._decoded is not None:
            remember(self.stored, test, folder)
        return open_test_rows(cache.pool_path(folder, key), origin_of(self.stored, test))

    @property
    def _recipe(self) -> Recipe:
        return Recipe(self.spec, self._training_outline)

    def _as_training(self, test: Contents) -> Outline:
        return Outline(test.outline.rows, self._training_outline.shape, test.outline.itemsize)

    def _surveyed(self) -> Outline:
        with blaming_the_test_file():
            check_shape(self.stored, self.stored.outline, self._training_outline)
            return self.stored.outline

    def _known(self, folder: Path) -> Contents | None:
        if recall(self.stored, folder) is None:
            self._surveyed()
        with blaming_the_test_file():
            test = known_contents(self.stored, folder)
        if test is not None:
            check_shape(self.stored, test.outline, self._training_outline)
            check_labels(self.spec, self.stored, test)
        return test

    def _key(self, test: Contents, training: Contents) -> str:
        return digest(_CACHE_FORMAT, self._recipe.fingerprint(training), _fingerprint(test))

    def _features(self, training: Decoded, callbacks: Callbacks) -> Generator[Array, None, None]:
        values = self.decoded(callbacks).values.reshape(-1, *self._training_outline.shape)
        label = f"preparing {self.stored.origin}"
        with closing(self._recipe.features_of(values, training, label, callbacks)) as features:
            for block in features:
                if not np.isfinite(np.einsum("ij,ij->", block, block)):
                    raise InputError("the values are too large to square. Rescale them.", "test")
                yield block


def _fingerprint(test: Contents) -> str:
    return digest(test.digest, test.label_digest, test.names_digest)


def _facts(test: Decoded) -> dict[str, Any]:
    return {
        "class_names": test.class_names,
        "class_aliases": test.class_aliases,
        "fingerprint": _fingerprint(test.contents),
    }
