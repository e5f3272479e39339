"""From a spec to a model or a pool, doing no more work than the caller allows."""

from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

from rl_tui.engine.core.errors import InputError, unknown
from rl_tui.engine.core.limits import require_memory
from rl_tui.engine.data import datasets
from rl_tui.engine.data.cache import folder as cache
from rl_tui.engine.data.cache import pool_file
from rl_tui.engine.data.cache.digests import stamp
from rl_tui.engine.data.features import check_features
from rl_tui.engine.data.models import MODELS, GaussianClusters, check_synthetic, with_defaults
from rl_tui.engine.data.models.file import ModelFile
from rl_tui.engine.data.names import as_path, check_data, check_test, is_model, is_path
from rl_tui.engine.data.pool import Pool, open_pool
from rl_tui.engine.data.prepare.preprocess import PREPROCESSING
from rl_tui.engine.data.prepare.recipe import Recipe
from rl_tui.engine.data.readers import open_path
from rl_tui.engine.data.readers.base import ReadOptions, StoredSamples
from rl_tui.engine.data.readers.contents import (
    Contents,
    Decoded,
    decode,
    known_contents,
    notices_of,
    origin_of,
    recall,
    remember,
)
from rl_tui.engine.data.spec import UNATTENDED, Callbacks, DataSpec, Folders, Shape
from rl_tui.engine.data.test_file.preparing import TestFile
from rl_tui.engine.data.test_file.reading import offer_notices

QUICK_FILES, QUICK_BYTES = 200, 60_000_000
_SYNTHETIC_BYTES = 64  # for each dimension


def describe(spec: DataSpec, folders: Folders) -> Shape:
    """The size and cost of the data, without downloading or preparing it."""
    _check(spec)
    if spec.data in MODELS:
        size = _SYNTHETIC_BYTES * spec.dim
        return Shape(None, spec.dim, True, True, size, size)
    if is_model(spec.data):
        file = ModelFile(as_path(spec.data))
        if file.bytes < 10_000_000:
            _model(spec)
        return Shape(None, file.dim, True, True, file.peak_bytes, 2 * file.bytes)
    stored = locate(spec, folders)
    contents = known_contents(stored, folders.cache)
    recipe = Recipe(spec, contents.outline if contents else stored.outline)
    prepared = contents is not None and (
        pool_file.description_of(cache.pool_path(folders.cache, recipe.key(contents))) is not None
    )
    test_rows, peak, size = 0, recipe.peak_bytes, recipe.pool_bytes
    if spec.test:
        test = TestFile(spec, stored, recipe.outline)
        outline = test.outline(folders.cache)
        test_rows, peak = outline.rows, peak + outline.bytes
        size += pool_file.size_of(test_rows, recipe.dim, has_spectrum=False)
        prepared = prepared and contents is not None and test.is_prepared(contents, folders.cache)
    rows, peak = recipe.outline.rows, 0 if prepared else peak
    classes = contents.classes if contents else 0
    return Shape(rows, recipe.dim, prepared, stored.available, peak, size, test_rows, classes)


def load_prepared(spec: DataSpec, folders: Folders) -> GaussianClusters | Pool | None:
    """A model, a cached pool or a tiny one; None if it takes long work. Writes nothing."""
    _check(spec)
    if is_model(spec.data):
        return _model(spec)
    stored = locate(spec, folders)
    contents = known_contents(stored, folders.cache)
    if contents is None:
        return None
    recipe = Recipe(spec, contents.outline)
    key = recipe.key(contents)
    if cache.holds(folders.cache, key):
        pool = _cached_pool(folders.cache, key, stored, contents)
    elif recipe.is_tiny:
        pool = _tiny_pool(spec, stored)
    else:
        return None
    if not spec.test:
        return _grouped(pool, spec)
    test = TestFile(spec, stored, contents.outline).load_prepared(contents, folders.cache)
    return None if test is None else replace(_grouped(pool, spec), test=test)


def load(
    spec: DataSpec, folders: Folders, callbacks: Callbacks = UNATTENDED
) -> GaussianClusters | Pool:
    """The model or the pool, downloaded and prepared if need be."""
    _check(spec)
    if is_model(spec.data):
        return _model(spec)
    stored = locate(spec, folders)
    contents, decoded = recall(stored, folders.cache), None
    if contents is None:
        _require_room(Recipe(spec, stored.outline))
        if not stored.available:
            datasets.fetch(spec.data, folders, callbacks)
            stored = locate(spec, folders)
        decoded = decode(stored, callbacks)
        contents = decoded.contents
    recipe = Recipe(spec, contents.outline)
    notices = notices_of(stored, contents, can_choose=is_path(spec.data))
    notices += [*offer_notices(spec, stored, contents), *recipe.notices(contents)]
    test = TestFile(spec, stored, contents.outline) if spec.test else None
    if test:  # a file that does not fit shows before the long work
        notices += test.notices(test.contents(folders.cache, callbacks), contents)
    for notice in notices:
        callbacks.notice(notice)
    key = recipe.key(contents)
    if not cache.holds(folders.cache, key):
        if decoded is None:
            _require_room(recipe)
        decoded = decoded or decode(stored, callbacks)
        _prepare(recipe, decoded, key, folders.cache, callbacks)
    if decoded is not None:
        remember(stored, contents, folders.cache)
    pool = _grouped(_cached_pool(folders.cache, key, stored, contents), spec)
    if test is None:
        return pool
    rows = test.load(
        contents, lambda: decoded or decode(stored, callbacks), folders.cache, callbacks
    )
    return replace(pool, test=rows)


def _grouped(pool: Pool, spec: DataSpec) -> Pool:
    return pool.with_copies_grouped() if spec.duplicates == "group" else pool


def _prepare(
    recipe: Recipe, decoded: Decoded, key: str, folder: Path, callbacks: Callbacks
) -> None:
    if recipe.key(decoded.contents) != key:
        raise InputError(f"{recipe.spec.data} changed while it was read. Try again.", "data")
    write = partial(recipe.write, decoded, callbacks=callbacks)
    cache.add(folder, key, recipe.pool_bytes, write, callbacks)


def _check(spec: DataSpec) -> None:
    check_data(spec.data)
    check_features(spec.features)
    if spec.preprocess not in PREPROCESSING:
        raise InputError(unknown("preprocessing", spec.preprocess, PREPROCESSING), "preprocess")
    if spec.features != "none" and is_model(spec.data):
        raise InputError(
            f"{spec.data} is a Gaussian model, whose theory a feature map would break. "
            f"Use features 'none' with it, or {spec.features} with real data such as digits.",
            "features",
        )
    check_test(spec.data, spec.test, spec.test_labels_file)
    if spec.data in MODELS:
        check_synthetic(spec)


def _require_room(recipe: Recipe) -> None:
    field = "dim" if recipe.map.takes_dim else "data"
    require_memory(recipe.peak_bytes, f"preparing {recipe.dim:,} features", field)


def _model(spec: DataSpec) -> GaussianClusters:
    if spec.data in MODELS:
        require_memory(_SYNTHETIC_BYTES * spec.dim, f"a model in dimension {spec.dim:,}", "dim")
        return MODELS[spec.data].build(with_defaults(spec))
    path = as_path(spec.data)
    return _model_in(path, stamp([path]))


@lru_cache(maxsize=2)
def _model_in(path: Path, _stamp: str) -> GaussianClusters:
    return ModelFile(path).read()


def locate(spec: DataSpec, folders: Folders) -> StoredSamples:
    if is_path(spec.data):
        return open_path(as_path(spec.data), ReadOptions.of(spec))
    return datasets.locate(spec.data, folders.data)


def is_quick_to_read(stored: StoredSamples) -> bool:
    """Whether it is here, and reading it takes about a second at most."""
    few = stored.available and len(stored.files) <= QUICK_FILES
    return few and sum(each.stat().st_size for each in stored.files) <= QUICK_BYTES


def classes_of(spec: DataSpec, folders: Folders) -> tuple[str, ...]:
    """The names of the data's classes, with no features prepared. Empty if it has no labels."""
    if is_model(spec.data):
        return _model(spec).class_names
    if not (stored := locate(spec, folders)).available:
        raise InputError("its classes are known once it is downloaded", "data")
    return _classes_in(stored)


@lru_cache(maxsize=16)
def _classes_in(stored: StoredSamples) -> tuple[str, ...]:
    stored.outline  # noqa: B018 (it refuses what is too large, before anything is unpacked)
    return decode(stored, UNATTENDED).class_names


@lru_cache(maxsize=4)
def _tiny_pool(spec: DataSpec, stored: StoredSamples) -> Pool:
    decoded = decode(stored, UNATTENDED)
    recipe = Recipe(spec, decoded.contents.outline)
    pool = recipe.in_memory(decoded, origin_of(stored, decoded.contents))
    return _with_findings(pool, decoded.contents)


def _cached_pool(folder: Path, key: str, stored: StoredSamples, contents: Contents) -> Pool:
    pool = open_pool(cache.pool_path(folder, key), origin_of(stored, contents))
    return _with_findings(pool, contents)


def _with_findings(pool: Pool, contents: Contents) -> Pool:
    """These are of the file that was read, and one cached pool may serve several files."""
    return replace(pool, label_problem=contents.label_problem, repeating_ids=contents.repeating_ids)
