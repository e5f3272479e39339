"""Frames, labels and groups from Python give the pool that a file would."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy

import rl_tui
from rl_tui.engine.data import load
from rl_tui.runs.in_memory import with_data_saved
from rl_tui.runs.runner import Listener
from rl_tui.runs.storage.places import Places

N = 60
X = np.random.default_rng(0).normal(size=(N, 3))
Y, GROUPS = np.arange(N) % 3, np.arange(N) // 5
WORDS = np.array(["cat", "ant", "bee"])[Y]
FRAME = pd.DataFrame(X, columns=["a", "b", "c"])
LIBRARIES = {"pandas": lambda frame: frame, "polars": pl.from_pandas, "arrow": pa.table}
BIG = 2**60

each_library = pytest.mark.parametrize("convert", LIBRARIES.values(), ids=LIBRARIES)
each_container = pytest.mark.parametrize("samples", [X, FRAME], ids=["array", "frame"])


def read(data, **keys):
    """The pool, and the notices given as its data was saved."""
    notices = []
    saved = with_data_saved({"data": data, **keys}, notice=notices.append)
    [source] = rl_tui.Config(**saved).sources
    return load(source.data_spec(source.dim[0]), Places.find().folders), notices


def identity(pool):
    return pool.fingerprint, pool.label_fingerprint, pool.group_fingerprint


def labels_of(pool):
    return [pool.class_names[each] for each in pool.labels]


@each_library
def test_any_frame_gives_the_pool_of_its_file(tmp_path, convert):
    frame = FRAME.assign(id=np.arange(N) + 100, label=pd.Categorical(WORDS), visit=GROUPS)
    frame.to_csv(tmp_path / "table.csv", index=False)
    pool, notices = read(convert(frame), groups="visit")
    assert identity(pool) == identity(read(tmp_path / "table.csv", group_column="visit")[0])
    assert np.array_equal(pool.rows, X) and labels_of(pool) == list(WORDS) and not notices


def test_an_arrow_table_leaves_out_the_index_of_the_frame_that_it_came_from():
    table = pa.Table.from_pandas(FRAME.set_index(np.arange(N) ** 2 / 7))
    assert np.array_equal(read((table, Y))[0].rows, X)


@each_library
@pytest.mark.parametrize(
    ("columns", "y"),
    [
        ({"label": Y}, Y),
        ({"Target": X[:, 0] + 1}, X[:, 0] > 0),
        ({"outcome": Y}, Y.astype(float)),
        ({"outcome": Y + 1}, pd.Series(WORDS, name="outcome")),
        ({"outcome": Y + 1}, pl.Series("outcome", WORDS)),
        ({"outcome": (Y + 1).astype(str)}, Y),
        ({"price": X.sum(axis=1)}, X.sum(axis=1).astype(np.float32)),
        (pd.get_dummies(WORDS), pd.get_dummies(WORDS)),
        ({"label": Y, "copy": Y}, Y),
    ],
)
def test_a_column_that_is_the_label_is_left_out_with_a_notice(convert, columns, y):
    pool, notices = read((convert(pd.concat([pd.DataFrame(columns), FRAME], axis=1)), y))
    assert identity(pool) == identity(read((X, y))[0])
    for name, notice in zip(columns, notices, strict=True):
        assert repr(name) in notice and "left out" in notice


@pytest.mark.parametrize(
    ("columns", "y", "doubt"),
    [
        ({"dose": 10.0 * Y + 1}, Y, "gives y away"),
        ({"is_one": Y == 1, "is_two": Y == 2}, WORDS, "gives y away"),
        ({"grade": X.sum(axis=1)}, pd.Series(X.sum(axis=1) > 0, name="grade"), "same name"),
    ],
)
def test_a_feature_that_predicts_y_stays_with_a_notice(columns, y, doubt):
    pool, [notice] = read((FRAME.assign(**columns), y))
    assert pool.dim == 3 + len(columns)
    assert doubt in notice and all(repr(name) in notice for name in columns)


@pytest.mark.parametrize("extra", [Y, 5 - Y, np.eye(3)[Y]])
def test_an_array_that_holds_y_gets_a_notice(extra):
    pool, [notice] = read((wide := np.column_stack([X, extra]), Y))
    assert np.array_equal(pool.rows, wide)
    assert notice.startswith("X[:, 3]" if extra.ndim == 1 else "X[:, [3, 4, 5]]")


@pytest.mark.parametrize(
    ("samples", "y"),
    [
        (FRAME, X.sum(axis=1)),
        (FRAME.set_axis(["x", "y", "z"], axis=1), Y),
        (FRAME.assign(flag=Y == 1, constant=1), Y),
        (pd.DataFrame(X), pd.DataFrame(Y)),
        (X[GROUPS], X[GROUPS].sum(axis=1)),
    ],
)
def test_honest_features_get_no_notice(samples, y):
    pool, notices = read((samples, y))
    assert np.array_equal(pool.rows, np.asarray(samples, float)) and not notices


def test_the_users_word_decides_a_columns_role():
    frame = FRAME.assign(label=Y, other=X[:, 0] ** 2)
    for keys, kept, count in [
        ({"label_column": "none"}, ["a", "b", "c", "label", "other"], 0),
        ({"index_column": "label"}, ["a", "b", "c", "other"], 0),
        ({"index_column": "5"}, ["a", "b", "c"], 1),
        ({"index_column": "-1"}, ["a", "b", "c"], 1),
        ({"label_column": "other"}, ["a", "b", "c"], 2),
    ]:
        pool, notices = read((frame, Y), **keys)
        assert np.array_equal(pool.rows, frame[kept]) and len(notices) == count, keys


def test_a_probe_is_not_fooled_by_the_label():
    keys = {"n": 30, "lam": 1, "seeds": 2, "workers": 1}
    with pytest.warns(match="'label' holds the same labels as y"):
        found = rl_tui.probe(FRAME.assign(label=Y), Y, **keys)
    assert found.answers[0].error == rl_tui.probe(X, Y, **keys).answers[0].error > 0.5


@each_container
@pytest.mark.parametrize("make", [list, pd.Series, pd.Categorical, pl.Series, pa.array])
@pytest.mark.parametrize(
    "classes", [["NA", "nan", "None"], ["250.0", "250.00", "250"], [BIG, BIG + 1, 7]], ids=str
)
def test_labels_keep_their_type(samples, make, classes):
    labels = [classes[each] for each in Y]
    assert labels_of(read((samples, make(labels)))[0]) == list(map(str, labels))
    gapped = [None, *labels[1:]]
    given = make(pd.array(gapped)) if make in (pd.Series, pd.Categorical) else make(gapped)
    pool, _ = read((samples, given), missing="drop")
    assert labels_of(pool) == list(map(str, labels[1:])) and np.array_equal(pool.rows, X[1:])


@each_container
@pytest.mark.parametrize("classes", [[2**70, 2**70 + 1, -1], [2**63, 2**63 + 1, -1]], ids=str)
def test_whole_numbers_beyond_64_bits_stay_apart(samples, classes):
    labels = [classes[each] for each in Y]
    assert labels_of(read((samples, labels))[0]) == list(map(str, labels))


@each_container
@pytest.mark.parametrize("labels", [Y, Y + BIG, Y / 2, WORDS, WORDS.astype(object), np.eye(3)[Y]])
def test_a_masked_label_is_missing(samples, labels):
    y = np.ma.array(labels, mask=False)
    y[4] = np.ma.masked
    assert "row 5: the label is missing" in read((samples, y))[0].label_problem
    without = np.delete(X, 4, axis=0), np.delete(labels, 4, axis=0)
    assert identity(read((samples, y), missing="drop")[0]) == identity(read(without)[0])


@each_container
def test_one_hot_labels_of_any_kind(samples):
    hot = np.eye(3, dtype=bool)[Y]
    frames = (convert(pd.DataFrame(hot, columns=list("uvw"))) for convert in LIBRARIES.values())
    rows = pl.Series(hot.tolist()), pd.Series(list(hot))
    for y in (hot, hot.tolist(), scipy.sparse.csr_array(hot), *frames, *rows):
        assert identity(read((samples, y))[0]) == identity(read((X, Y))[0])


def test_intervals_are_classes():
    bins = pd.cut(FRAME.a, [-9, 0, 0.5, 9])
    columns = (FRAME.assign(label=bins.astype(kind)) for kind in ("category", "interval", object))
    for data in ((X, bins), (FRAME, bins.array), *columns):
        assert labels_of(read(data)[0]) == [str(each) for each in bins]


def test_sparse_columns_are_dense_ones():
    frame = FRAME.clip(lower=0).astype(pd.SparseDtype(float, 0))
    pool, _ = read((frame, pd.Series(Y, dtype="Sparse[int]")))
    assert identity(pool) == identity(read((X.clip(0), Y))[0])
    assert isinstance(frame.dtypes["a"], pd.SparseDtype)


def test_decimals_beside_a_frame_are_numbers():
    pool, _ = read((FRAME, [Decimal(int(each)) / Decimal("2.0") for each in Y]))
    assert identity(pool) == identity(read((X, Y / 2))[0])


def test_a_number_and_its_text_are_merged_with_a_notice():
    pool, [notice] = read((X, [[1, "1", "two"][each] for each in Y]))
    assert pool.class_names == ("1", "two") and "the number 1 and the text '1'" in notice


@each_container
@pytest.mark.parametrize("y", [Y, None])
def test_groups_of_any_kind_are_stored_with_the_data(samples, y):
    names = [f"{each // 2}.{'0' * (1 + each % 2)}" for each in GROUPS]
    for groups in (GROUPS + BIG, names, pd.Series(names), pl.Series(names), pa.array(GROUPS)):
        pool, notices = read((samples, y), groups=groups)
        assert list(pool.groups) == list(GROUPS) and not notices
        assert identity(pool)[:2] == identity(read((X, y))[0])[:2]


def test_a_column_that_holds_the_groups_is_no_feature():
    frame = FRAME.assign(patient=GROUPS, label=Y)
    pool, [notice] = read(frame, groups=frame.patient)
    assert identity(pool) == identity(read((X, Y), groups=GROUPS)[0]) and "'patient'" in notice


@each_container
def test_a_missing_group_is_refused_or_dropped(samples):
    groups = np.ma.masked_equal(GROUPS, 0)
    with pytest.raises(rl_tui.InputError, match="row 1: the group is missing"):
        read((samples, Y), groups=groups)
    assert list(read((samples, Y), groups=groups, missing="drop")[0].groups) == list(GROUPS[5:] - 1)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"data": "digits", "groups": GROUPS}, "group_column"),
        ({"source": [{"data": "digits"}], "groups": GROUPS}, "held in memory"),
        ({"data": rl_tui.GaussianModel([[1.0, 2]]), "groups": GROUPS}, "held in memory"),
        ({"data": X, "groups": GROUPS[1:]}, r"60 rows, and groups has the shape \(59,\)"),
        ({"data": X, "groups": X}, "one group for each row"),
        ({"data": X, "groups": "a"}, "no named columns"),
        ({"data": FRAME, "groups": pd.Series(GROUPS)[::-1]}, "different indices"),
        ({"data": FRAME, "groups": GROUPS, "group_column": "a"}, "not both"),
    ],
)
def test_groups_that_cannot_be_used_are_refused(keys, message):
    with pytest.raises(rl_tui.InputError, match=message) as refusal:
        rl_tui.predict(**keys)
    assert refusal.value.field == "groups"


def test_a_run_keeps_the_groups_of_every_source():
    notices, sources = [], [{"data": (X, Y)}, {"data": (FRAME.assign(label=Y), Y)}]
    keys = {"n": 30, "seeds": 2, "workers": 1, "listener": Listener(notice=notices.append)}
    folder = rl_tui.run(source=sources, groups=GROUPS, **keys).folder
    for source in rl_tui.open_runs(folder).config.sources:
        assert str(folder) in source.data
        assert list(read(source.data, group_column=source.group_column)[0].groups) == list(GROUPS)
    assert sum("'label'" in each for each in notices) == 1


def test_options_say_how_the_data_of_a_config_is_read():
    config = {"data": (FRAME.assign(label=Y), Y), "n": 30}
    [source] = rl_tui.predict(config, index_column="label", groups=GROUPS).config.sources
    pool = load(source.data_spec(source.dim[0]), Places.find().folders)
    assert identity(pool) == identity(read((X, Y), groups=GROUPS)[0])


def test_a_lazy_frame_is_refused_with_the_cause():
    with pytest.raises(rl_tui.InputError, match="collect it"):
        read(pl.from_pandas(FRAME).lazy())


@each_container
def test_a_series_of_tuples_holds_one_label_each(samples):
    labels = [(int(each), "left") for each in Y]
    assert labels_of(read((samples, pd.Series(labels)))[0]) == list(map(str, labels))


@each_container
def test_labels_that_are_all_missing_are_called_so(samples):
    assert "row 1: the label is missing" in read((samples, [None] * N))[0].label_problem
