"""A column or an array that says which rows belong together."""

import json
import os
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.data import DataSpec, content_key, load_prepared
from rl_tui.engine.data.pool import map_pool

X = np.random.default_rng(0).integers(-64, 64, (12, 3)) / 8 + 1 / 16
Y = np.arange(12) % 2
GROUPS = np.arange(12) // 3
IDS = np.array([40, 7, 300, 12])[GROUPS]
WORDS = np.array([f"p{each}" for each in IDS])


def frame(ids=IDS, name="patient_id"):
    return pd.DataFrame({name: ids, **dict(zip("abc", X.T, strict=True)), "label": Y})


@pytest.fixture
def visits(tmp_path):
    def write(ids=IDS, name="patient_id"):
        frame(ids, name).to_csv(tmp_path / "visits.csv", index=False)
        return tmp_path / "visits.csv"

    return write


WRITERS = {
    "a.csv": lambda path, ids: frame(ids).to_csv(path, index=False),
    "a.parquet": lambda path, ids: frame(ids).to_parquet(path),
    "a.npz": lambda path, ids: np.savez(path, X=X, y=Y, patient_id=ids),
    "a.mat": lambda path, ids: scipy.io.savemat(path, {"X": X, "y": Y, "patient_id": ids}),
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("ids", [IDS, WORDS, 2**60 + GROUPS], ids=["numbers", "words", "large"])
def test_groups_change_the_key_and_not_the_fingerprint(name, ids, tmp_path, pool_of, notices):
    WRITERS[name](path := tmp_path / name, ids)
    grouped = pool_of(path, group_column="Patient_ID")
    assert grouped.groups.dtype == np.int64 and np.array_equal(grouped.groups, GROUPS)
    assert np.array_equal(grouped.rows, X) and np.array_equal(grouped.labels, Y)
    assert grouped.repeating_ids == () and notices == []
    plain = pool_of(path)
    assert plain.groups is None and plain.repeating_ids == ("patient_id",)
    assert "--group-column patient_id" in notices[-1]
    assert plain.fingerprint == grouped.fingerprint
    assert content_key(plain) == f"{plain.fingerprint}-{plain.label_fingerprint}"
    assert content_key(plain) != content_key(grouped)


def test_other_groups_are_another_pool(visits, pool_of):
    first = pool_of(visits(), group_column="1")
    second = pool_of(visits(np.arange(12) % 4), group_column="-5")
    assert np.array_equal(second.groups, np.arange(12) % 4)
    assert content_key(first) != content_key(second)
    assert content_key(replace(first, groups=second.groups)) == content_key(second)


def test_groups_are_never_taken_for_the_label(tmp_path, saved, pool_of):
    frame(WORDS, "who").drop(columns="label").to_csv(tmp_path / "a.csv", index=False)
    for path in (tmp_path / "a.csv", saved(X=X, who=IDS)):
        pool = pool_of(path, group_column="who")
        assert pool.labels is None and np.array_equal(pool.groups, GROUPS)
        with pytest.raises(InputError, match="cannot be both label and group"):
            pool_of(path, group_column="who", label_column="who")


def test_groups_reach_workers_and_survive_the_cache(visits, pool_of, folders):
    spec = DataSpec(str(visits()), group_column="patient_id")
    tiny = load_prepared(spec, folders)
    pool = pool_of(spec.data, group_column="patient_id")
    mapped = map_pool(os.dup(pool.opened.descriptor), pickle.loads(pickle.dumps(pool.outline())))
    sent = [pickle.loads(pickle.dumps(each)) for each in (tiny, pool, pool.in_memory())]
    for each in (load_prepared(spec, folders), mapped, *sent):
        assert np.array_equal(each.groups, GROUPS) and content_key(each) == content_key(pool)
    assert np.array_equal(pickle.loads(pickle.dumps(replace(pool, groups=Y))).groups, Y)


def test_a_large_file_is_remembered_with_its_groups(saved, pool_of, rng):
    ids = np.arange(50_001) // 2
    path = saved(X=rng.integers(0, 9, (len(ids), 20), np.uint8), y=ids % 2, subject_id=ids)
    for _ in range(2):
        assert pool_of(path).repeating_ids == ("subject_id",)
        assert np.array_equal(pool_of(path, group_column="subject_id").groups, ids)


@pytest.mark.parametrize("name", ["a.csv", "a.parquet", "a.npz"])
def test_a_missing_group_is_refused_or_dropped(name, tmp_path, pool_of):
    WRITERS[name](path := tmp_path / name, np.where(np.arange(12) == 4, np.nan, IDS))
    with pytest.raises(InputError, match=f"row {5 + (name == 'a.csv')}: the group is missing"):
        pool_of(path, group_column="patient_id")
    pool = pool_of(path, group_column="patient_id", missing="drop")
    assert np.array_equal(pool.groups, np.delete(GROUPS, 4))
    assert np.array_equal(pool.rows, np.delete(X, 4, 0))


def test_what_cannot_give_groups_is_refused(saved, pool_of):
    with pytest.raises(InputError, match=r"group_column: data\.npy has no columns"):
        pool_of(saved(X), group_column="1")
    with pytest.raises(InputError, match="one group each"):
        pool_of(saved(X=X, who=IDS[:5]), group_column="who")
    with pytest.raises(InputError, match="unknown array 'who'"):
        pool_of(saved(X=X), group_column="who")


@pytest.mark.parametrize("data", ["digits", "gaussian"])
def test_data_that_goes_by_a_name_has_no_groups(data, cli):
    shown = cli("theory", "--data", data, "--group-column", "who", "--alpha", 1)
    assert "group_column has no effect" in shown.err


def test_a_bare_array_takes_its_groups_from_the_labels_file(visits, saved, pool_of):
    for labels in (visits(), saved(name="labels", y=Y, patient_id=IDS)):
        pool = pool_of(saved(X), labels_file=str(labels), group_column="patient_id")
        assert np.array_equal(pool.groups, GROUPS) and np.array_equal(pool.labels, Y)


@pytest.mark.parametrize(
    ("ids", "name", "options", "expected"),
    [
        (np.arange(12) + 100, "patient_id", {}, ()),
        ([5] * 12, "study_id", {}, ()),
        ([*range(9), "", "", ""], "patient_id", {}, ()),
        (["east", "west"] * 6, "site", {}, ()),
        (IDS, "patient_id", {"group_column": "none"}, ()),
        (IDS, "", {}, ("1",)),
        (IDS, "who", {"index_column": "who"}, ("who",)),
        ([*"abcdefghij", "a", "b"], "who", {}, ("who",)),
    ],
)
def test_which_ids_may_be_groups(ids, name, options, expected, visits, pool_of):
    assert pool_of(visits(ids, name), **options).repeating_ids == expected


def test_words_that_make_many_small_groups_may_be_groups(tmp_path, pool_of, rng):
    table = pd.DataFrame({"a": rng.normal(size=60), "label": np.arange(60) % 2})
    table.assign(subject=[f"s{i // 3}" for i in range(60)]).to_parquet(tmp_path / "a.parquet")
    assert pool_of(tmp_path / "a.parquet").repeating_ids == ("subject",)


def test_inspect_shows_the_groups(visits, cli):
    assert "probably each row's group" in cli("inspect", visits()).out
    flags = ("inspect", visits(), "--group-column", "patient_id")
    assert "4 in column 1 ('patient_id'), of 3 rows each" in cli(*flags).out
    found = json.loads(cli(*flags, "--format", "json").out)
    assert (found["groups"], found["group_sizes"], found["dim"]) == (4, [3, 3], 3)
