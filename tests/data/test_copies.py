import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from rl_tui.engine.data.copies.neighbours import LEAF_SIZE, nearest
from rl_tui.engine.data.copies.sets import find_copies

pytestmark = pytest.mark.filterwarnings("error")


def clustered(rng, sizes, width, noise):
    """Rows in random order, scattered round one centre for each size, and each row's centre."""
    owners = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    centres = rng.normal(size=(len(sizes), width))
    return centres[owners] + noise * rng.normal(size=(len(owners), width)), owners


def together(codes):
    return codes[:, None] == codes


def one_hot(rng, size, levels):
    return np.eye(levels)[rng.integers(levels, size=size)]


def test_rows_given_twice(rng):
    copies = find_copies(np.tile(rng.normal(size=(100, 150)), (2, 1)))
    assert (copies.exact, copies.near, copies.share, copies.are_many) == (100, 0, 1, True)
    assert copies.sets.tolist() == 2 * list(range(100))


@pytest.mark.parametrize("dtype", [bool, "u1", "i8", "f2", ">f4", "f8", np.longdouble])
def test_exact_copies_are_those_of_a_search_through_all_pairs(rng, dtype):
    rows = np.asfortranarray(rng.integers(2, size=(300, 8)).astype(dtype))
    copies = find_copies(rows)
    equal = (rows[:, None] == rows).all(axis=2)
    assert copies.exact == np.tril(equal, -1).any(axis=1).sum()
    assert np.array_equal(together(copies.sets), equal)


def test_one_hot_rows_repeat_their_category(rng):
    copies = find_copies(one_hot(rng, 200, 8))
    assert (copies.exact, copies.near) == (192, 0)


def test_five_visits_of_each_patient_with_some_entered_twice(rng):
    rows, patients = clustered(rng, [5] * 80, 60, 0.2)
    copies = find_copies(np.vstack([rows, rows[:30]]))
    assert (copies.exact, copies.near, copies.are_many) == (30, 320, True)
    assert np.array_equal(together(copies.sets), together(np.r_[patients, patients[:30]]))


@pytest.mark.parametrize("width", [60, 300])
@pytest.mark.parametrize("size", [2, 5, 30])
@pytest.mark.parametrize("copied", [120, 1200])
def test_planted_sets_are_found_and_not_joined(rng, width, size, copied):
    rows, owners = clustered(rng, [size] * (copied // size) + [1] * (1200 - copied), width, 0.3)
    copies = find_copies(rows)
    found, true = np.tril(together(copies.sets), -1), np.tril(together(owners), -1)
    assert found[true].mean() > 0.9
    assert true[found].mean() > 0.98
    assert copies.are_many
    assert copies.exact + copies.near == len(rows) - len(set(copies.sets))


def test_copies_are_found_beside_categories(rng):
    rows, patients = clustered(rng, [4] * 100, 20, 0.1)
    copies = find_copies(np.hstack([rows, one_hot(rng, 100, 30)[patients]]))
    assert np.array_equal(together(copies.sets), together(patients))


def test_units_offsets_and_constant_columns_change_nothing(rng):
    rows, _ = clustered(rng, [3] * 50 + [1] * 250, 20, 0.3)
    units = 10.0 ** rng.integers(-30, 30, 20)
    recast = np.hstack([(rows + 1e6 * rng.normal(size=20)) * units, np.full((400, 3), 0.1)])
    assert find_copies(rows).near > 0
    assert np.array_equal(find_copies(recast).sets, find_copies(rows).sets)


CLEAN = {
    **{f"{p} columns": lambda rng, n, p=p: rng.normal(size=(n, p)) for p in (1, 2, 3, 4, 50)},
    "a surface": lambda rng, n: np.tanh(rng.normal(size=(n, 2)) @ rng.normal(size=(2, 200))),
    "far classes": lambda rng, n: clustered(rng, [n // 4] * 4, 30, 0.02)[0],
    "a small far class": lambda rng, n: clustered(rng, [n // 2, n // 2, 25], 30, 0.02)[0],
    "tight clusters": lambda rng, n: clustered(rng, [50] * (n // 50), 30, 0.05)[0],
    "heavy cells": lambda rng, n: rng.standard_cauchy((n, 30)),
    "heavy rows": lambda rng, n: rng.normal(size=(n, 30)) / rng.normal(size=(n, 1)),
    "sparse": lambda rng, n: rng.exponential(size=(n, 200)) * (rng.random((n, 200)) < 0.03),
    "categories": lambda rng, n: np.hstack([one_hot(rng, n, 50), rng.normal(size=(n, 2))]),
    "several categories, and numbers that go together": lambda rng, n: np.hstack(
        [
            *(one_hot(rng, n, levels) for levels in (5, 7, 8)),
            rng.normal(size=(n, 1)) + 0.1 * rng.normal(size=(n, 3)),
        ]
    ),
    "a path": lambda rng, n: np.cumsum(rng.normal(size=(n, 40)), axis=0),
}


@pytest.mark.parametrize("size", [300, 1200])
@pytest.mark.parametrize("kind", CLEAN)
def test_a_clean_pool_gets_no_caution(rng, kind, size):
    assert not find_copies(CLEAN[kind](rng, size)).are_many


def test_one_pair_is_counted_but_is_not_many(rng):
    rows, _ = clustered(rng, [2] + [1] * 148, 30, 0.01)
    copies = find_copies(rows)
    assert (copies.exact, copies.near, copies.are_many) == (0, 1, False)


@pytest.mark.parametrize(
    ("rows", "sets"),
    [
        ([[1.0, 2.0]], [0]),
        ([[1.0], [2.0]], [0, 1]),
        ([[0.0, 1.0], [-0.0, 1.0]], [0, 0]),
        ([[7, 7]] * 50, [0] * 50),
        ([[2**62 + each] for each in range(20)], list(range(20))),
        ([[1e-200 * each] for each in range(20)], list(range(20))),
    ],
)
def test_degenerate_pools(rows, sets):
    assert find_copies(np.array(rows)).sets.tolist() == sets


def test_far_more_columns_than_rows(rng):
    rows, owners = clustered(rng, [2] * 15, 20_000, 0.2)
    assert np.array_equal(together(find_copies(rows).sets), together(owners))


def test_mapped_pixels_are_read_in_blocks(rng, saved):
    pixels = rng.integers(250, size=(2000, 4000), dtype=np.uint8)
    pixels[-100:] = pixels[:100] + rng.integers(5, size=(100, 4000), dtype=np.uint8)
    rows = np.load(saved(pixels), mmap_mode="r")
    tracemalloc.start()
    copies = find_copies(rows)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert copies.sets.tolist() == [*range(1900), *range(100)]
    assert peak < 4 * pixels.size  # half of a copy as float64


def test_neighbours_among_few_points_are_exact(rng):
    points = rng.normal(size=(LEAF_SIZE, 10)).astype(np.float32)
    _, distances = nearest(points, 20)
    np.testing.assert_allclose(distances, np.sort(cdist(points, points))[:, 1:21], rtol=1e-4)


def test_neighbours_among_many_points_are_distinct_and_mostly_the_nearest(rng):
    points = rng.normal(size=(3 * LEAF_SIZE, 5)).astype(np.float32)
    found, distances = nearest(points, 20)
    true = cdist(points, points)
    np.fill_diagonal(true, np.inf)
    np.testing.assert_allclose(distances, np.take_along_axis(true, found, 1), rtol=1e-3)
    assert np.diff(np.sort(found)).all()
    assert np.mean(found[:, 0] == true.argmin(axis=1)) > 0.95
