"""Labels keep their types, and a gap among them is told from a class."""

from datetime import date
from decimal import Decimal
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest
import scipy

from rl_tui.engine.core.errors import InputError

INPUTS = Path(__file__).parents[1] / "inputs"
X = np.random.default_rng(0).integers(-64, 64, (12, 3)) / 8 + 1 / 16
LARGE = 2**53


@pytest.fixture(params=["parquet", "feather"])
def typed(request, tmp_path):
    write = {"parquet": pyarrow.parquet.write_table, "feather": pyarrow.feather.write_feather}

    def save(labels):
        path = tmp_path / f"table.{request.param}"
        write[request.param](
            pa.table({**dict(zip("abc", X.T, strict=True)), "label": labels}), path
        )
        return path

    return save


@pytest.fixture
def text(tmp_path):
    def save(labels):
        pd.DataFrame(X, columns=list("abc")).assign(label=labels).to_csv(
            tmp_path / "t.csv", index=False
        )
        return tmp_path / "t.csv"

    return save


def named(pool):
    return [pool.class_names[each] for each in pool.labels]


@pytest.mark.parametrize(
    ("name", "classes"),
    [
        ("codes_as_text.parquet", ("250.0", "250.00", "250.1")),
        ("large_integer_labels.parquet", ("0", "1", str(LARGE), str(LARGE + 1))),
        ("class_named_na.parquet", ("AS", "EU", "NA")),
    ],
)
def test_files_whose_labels_look_like_something_else(name, classes, pool_of):
    pool = pool_of(INPUTS / name, missing="drop")
    assert (pool.size, pool.class_names) == (12, classes)


@pytest.mark.parametrize("as_dictionary", [False, True])
@pytest.mark.parametrize(
    ("values", "names"),
    [
        (["?", "NA", "nan"], None),
        (["", "cat", "cat "], None),
        (["m2", "m²", "null"], None),
        (["007", "08", "10"], None),
        (["-1", "+1", "1"], None),
        (["2", "9", "10"], None),
        ([-LARGE - 1, -LARGE, 2**63 - 1], None),
        ([False, True], None),
        ([0.5, 1.0, 2.0], ("0.5", "1", "2")),
        ([b"cat", b"dog"], ("cat", "dog")),
        ([Decimal("0.50"), Decimal(LARGE + 1)], ("0.5", str(LARGE + 1))),
        ([date(2020, 1, 2), date(2021, 1, 1)], None),
    ],
)
def test_only_a_null_is_missing_and_nothing_merges(values, names, as_dictionary, typed, pool_of):
    codes = np.arange(11) % len(values)
    labels = pa.array([None, *(values[each] for each in codes)])
    path = typed(labels.dictionary_encode() if as_dictionary else labels)
    assert "row 1: the label is missing" in pool_of(path).label_problem
    pool = pool_of(path, missing="drop")
    assert pool.class_names == (names or tuple(map(str, values)))
    assert np.array_equal(pool.labels, codes) and np.array_equal(pool.rows, X[1:])


def test_the_spelling_of_a_number_names_its_class_and_leaves_the_fingerprint(typed, pool_of):
    plain = pool_of(typed([-1, 1] * 6))
    spelt = pool_of(typed(["-1.0", "+1"] * 6))
    assert (plain.class_names, spelt.class_names) == (("-1", "1"), ("-1.0", "+1"))
    assert spelt.label_fingerprint == plain.label_fingerprint


def test_boolean_one_hot_labels(typed, saved, pool_of):
    rows = np.eye(3, dtype=bool)[np.arange(12) % 3]
    assert pool_of(saved(X=X, y=rows)).labels.tolist() == [0, 1, 2] * 4
    assert pool_of(typed(rows.tolist())).labels.tolist() == [0, 1, 2] * 4
    with_gap = typed([*rows[:11].tolist(), None])
    assert "row 12: the label is missing" in pool_of(with_gap).label_problem
    assert pool_of(with_gap, missing="drop").labels.tolist() == ([0, 1, 2] * 4)[:11]


def test_intervals_are_classes_in_their_order(typed, pool_of):
    pool = pool_of(
        typed(pa.array(pd.IntervalIndex.from_breaks([0, 5, 10, 100]).array[[0, 1, 2] * 4]))
    )
    assert pool.class_names == ("0 to 5", "5 to 10", "10 to 100")
    assert pool.labels.tolist() == [0, 1, 2] * 4


def test_a_typed_labels_file_keeps_its_types(typed, saved, pool_of):
    labels = ["NA", "1.0", "1"] * 4
    assert named(pool_of(saved(X), labels_file=str(typed(labels)))) == labels


def test_a_class_spelt_na_in_text_is_quoted_and_can_be_kept(cli, pool_of, notices):
    path = INPUTS / "class_named_na.csv"
    with pytest.raises(InputError, match=r"row 2: .*'NA'.* --literal-labels"):
        pool_of(path).require_labels()
    notices.clear()
    assert pool_of(path, missing="drop").class_names == ("AS", "EU")
    assert "'NA'" in notices[0] and "--literal-labels" in notices[0]
    assert "3: AS (2), EU (2), NA (2)" in cli("inspect", path, "--literal-labels").out
    assert (
        "6 rows"
        in cli(
            "theory", "--data", path, "--literal-labels", "--labels", "multiclass", "--alpha", 2
        ).out
    )


def test_numbers_spelt_in_two_ways_in_text_are_announced(text, pool_of, notices):
    labels = ["250.0", "250.00", "250.1"] * 4
    assert pool_of(text(labels)).class_names == ("250", "250.1")
    assert "'250.0' and '250.00'" in notices[0] and "--literal-labels" in notices[0]
    assert named(pool_of(text(labels), literal_labels=True)) == labels
    assert pool_of(text(["", *labels[1:]]), literal_labels=True, missing="drop").size == 11


def test_literal_labels_have_one_way_to_store_an_accent(text, pool_of):
    labels = ["\u00e9", "e\u0301", "e"] * 4
    assert pool_of(text(labels), literal_labels=True).class_names == ("e", "\u00e9")


def test_large_whole_numbers_in_text_stay_apart(text, pool_of):
    labels = [str(LARGE + 1), "7", str(LARGE)] * 4
    pool = pool_of(text(labels))
    assert named(pool) == labels and pool.labels.tolist() == [2, 0, 1] * 4


def matlab_5(path, labels, names):
    scipy.io.savemat(path, {"X": X, "y": labels, "class_names": np.array(names, object)})


def matlab_73(path, labels, names):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["X"], file["y"] = X.T, [labels]
        file["class_names"] = np.array([list(map(ord, name)) for name in names], "u2").T
        for name, kind in (("X", "double"), ("y", "double"), ("class_names", "char")):
            file[name].attrs["MATLAB_class"] = np.bytes_(kind)


@pytest.mark.parametrize("write", [matlab_5, matlab_73])
@pytest.mark.parametrize(
    ("labels", "classes", "is_announced"),
    [
        ([1, 2], ("cat", "dog"), True),
        ([1, 3], ("cat", "eel"), False),
        ([1, 2, 3], ("cat", "dog", "eel"), False),
        ([0, 1], ("cat", "dog"), False),
    ],
)
def test_matlab_counts_classes_from_one(
    write, labels, classes, is_announced, tmp_path, pool_of, notices
):
    write(tmp_path / "a.mat", np.resize(labels, 12).astype(float), ["cat", "dog", "eel"])
    assert pool_of(tmp_path / "a.mat").class_names == classes
    assert any("count from 1" in notice for notice in notices) == is_announced


def test_naming_matlabs_classes_leaves_their_fingerprint(tmp_path, saved, pool_of):
    matlab_5(tmp_path / "a.mat", labels := np.arange(12) % 2 + 1, ["cat", "dog"])
    plain, with_names = pool_of(saved(X=X, y=labels)), pool_of(tmp_path / "a.mat")
    assert with_names.label_fingerprint == plain.label_fingerprint
    assert (plain.class_names, with_names.class_names) == (("1", "2"), ("cat", "dog"))


@pytest.mark.parametrize("name", ["nullable_labels.h5ad", "empty_label.mat", "version_5.mat"])
def test_an_empty_or_masked_label_is_missing(name, tmp_path, pool_of):
    cells = np.array([*["cat", "dog"] * 5, "cat", ""], object)
    scipy.io.savemat(tmp_path / "version_5.mat", {"X": X, "y": cells})
    path = (tmp_path if name == "version_5.mat" else INPUTS) / name
    options = {"label_column": "label"} if name.endswith("h5ad") else {}
    assert "row 12: the label is missing" in pool_of(path, **options).label_problem
    assert pool_of(path, missing="drop", **options).labels.tolist() == [0, 1] * 5 + [0]


def test_a_large_loss_of_rows_names_the_columns_at_fault(tmp_path, saved, pool_of, notices, rng):
    table = pd.DataFrame(rng.normal(size=(300, 3)), columns=["age", "insulin", "mass"])
    table.loc[:2, "age"] = np.nan
    table.to_csv(path := tmp_path / "t.csv", index=False)
    assert pool_of(path, missing="drop").size == 297 and notices == []
    table.loc[9:, "insulin"] = np.nan
    table.to_csv(path, index=False)
    assert pool_of(path, missing="drop").size == 6
    assert "6 of 300" in notices[0] and "mass" not in notices[0]
    assert "291 in column 2 ('insulin'), 3 in column 1 ('age')" in notices[0]
    assert pool_of(path, missing="drop", index_column="insulin").size == 297
    pool_of(saved(X=X, y=[0, 1, np.nan] * 4), missing="drop")
    assert "8 of 12" in notices[-1] and "4 in array 'y'" in notices[-1]
    with pytest.raises(InputError, match=r"leaves 0 of 12 rows.* 12 in column 2"):
        pool_of(saved(X * [1, np.nan, 1]), missing="drop")


def test_names_reach_inspect_without_control_codes(tmp_path, cli):
    columns = {"a": X[:, 0], "b\n\x1b[31mforged": "words", "label": ["x\nforged", "\x1b[2Jy"] * 6}
    pd.DataFrame(columns).to_parquet(tmp_path / "t.parquet")
    np.savez(tmp_path / "t.npz", X=X, y=columns["label"], **{"c\n\x1b[31mforged": X})
    for path in (tmp_path / "t.parquet", tmp_path / "t.npz"):
        for shown in (cli("inspect", path).out, cli("inspect", path, "--label-column", "z").err):
            forged = [line for line in shown.splitlines() if "forged" in line]
            assert forged and "\x1b" not in shown
            assert all(x.startswith(("classes", "left out", "notice", "error")) for x in forged)
