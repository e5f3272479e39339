"""A test file is read and prepared as the training data is, and changes nothing of the pool."""

import pickle
import shutil

import numpy as np
import pandas as pd
import pytest
import scipy
from sklearn.datasets import load_digits, load_svmlight_files
from sklearn.preprocessing import StandardScaler

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.data import DataSpec, content_key, describe, load_prepared
from rl_tui.engine.data.test_file import preparing

RNG = np.random.default_rng(1)
X, Y = RNG.normal(3, 2, (30, 4)), np.arange(30) % 3
XT, YT = RNG.normal(-1, 5, (8, 4)), 1 + np.arange(8) % 2
FEATURES = list("abcd")


def frame(rows, labels, **further):
    words = np.array(["ant", "bee", "cow"])[labels]
    return pd.DataFrame(rows, columns=FEATURES).assign(label=words, **further)


def names(test):
    return [test.class_names[code] for code in test.labels]


@pytest.fixture
def tables(tmp_path, pool_of):
    def pool(training, test, headers=(True, True), **options):
        training.to_csv(tmp_path / "train.csv", index=False, header=headers[0])
        test.to_csv(tmp_path / "test.csv", index=False, header=headers[1])
        return pool_of(tmp_path / "train.csv", test=str(tmp_path / "test.csv"), **options)

    return pool


@pytest.fixture
def arrays(saved, pool_of):
    def pool(rows=X, test=XT, **options):
        file = saved(name="test", X=test, y=YT[: len(test)])
        return pool_of(saved(X=rows, y=Y[: len(rows)]), test=str(file), **options)

    return pool


@pytest.mark.parametrize(
    ("preprocess", "expected"),
    [
        ("none", XT),
        ("center", StandardScaler(with_std=False).fit(X).transform(XT)),
        ("standardize", StandardScaler().fit(X).transform(XT)),
        ("paper", (XT - X.mean(0)) / (X - X.mean(0)).std()),
    ],
)
def test_it_is_prepared_with_the_training_means_and_scales(arrays, preprocess, expected):
    test = arrays(preprocess=preprocess).test
    assert np.allclose(test.rows, expected) and not test.rows.flags.writeable
    assert (test.class_names, test.labels.tolist()) == (("1", "2"), (YT - 1).tolist())


def test_colour_images_are_made_grey_and_scaled_as_in_training(arrays, rng):
    images = rng.integers(0, 256, (20, 4, 5, 3), np.uint8)
    grey = (images @ [0.299, 0.587, 0.114]).reshape(20, -1)
    mean = grey[:14].mean(0)
    expected = (grey[14:] - mean) / (grey[:14] - mean).std()
    assert np.allclose(arrays(images[:14], images[14:]).test.rows, expected)


def test_random_features_use_the_training_matrix(arrays):
    pool = arrays(features="random:tanh", dim=6, preprocess="standardize", scale_features=True)
    scaler = StandardScaler().fit(X)
    F = np.linalg.lstsq(scaler.transform(X), np.arctanh(pool.rows))[0]
    assert np.allclose(pool.test.rows, np.tanh(scaler.transform(XT) @ F))


def test_a_training_row_among_the_test_rows_gets_its_own_fourier_features(arrays):
    pool = arrays(test=np.vstack([X[:2], 50 * XT[2:]]), features="fourier", dim=9)
    assert np.allclose(pool.test.rows[:2], pool.rows[:2])


def test_the_pool_is_the_same_without_it(arrays, pool_of, tmp_path):
    one, other = arrays(), arrays(test=XT + 1)
    alone = pool_of(tmp_path / "data.npz")
    assert (one.fingerprint, one.file, alone.test) == (alone.fingerprint, alone.file, None)
    assert content_key(alone) == f"{alone.fingerprint}-{alone.label_fingerprint}"
    assert len({content_key(each) for each in (one, other, alone)}) == 3


def test_large_files_come_back_from_the_cache_unread(saved, pool_of, folders, rng, monkeypatch):
    rows, labels = rng.normal(size=(120_000, 20)), np.arange(120_000) % 2
    path = saved(X=rows[:60_000], y=labels[:60_000], X_test=rows[60_000:], y_test=labels[60_000:])
    spec = DataSpec(str(path), test=str(path))
    shape, alone = describe(spec, folders), describe(DataSpec(str(path)), folders)
    assert shape.test_rows == 60_000 and shape.pool_bytes - alone.pool_bytes >= rows.nbytes / 2
    assert not shape.prepared and load_prepared(spec, folders) is None
    first = pool_of(path, test=str(path))
    monkeypatch.setattr(preparing, "decode", None)
    assert describe(spec, folders).prepared and len(pickle.dumps(first)) < 2_000
    for pool in (
        load_prepared(spec, folders),
        pool_of(path, test=str(path)),
        pickle.loads(pickle.dumps(first)),
        pickle.loads(pickle.dumps(first.in_memory())),
    ):
        assert content_key(pool) == content_key(first) and not pool.test.rows.flags.writeable
        assert np.array_equal(pool.test.rows, rows[60_000:])


def test_columns_are_matched_by_name(tables):
    test = frame(XT, YT)
    shuffled = test[["c", "label", "a", "d", "b"]].rename(columns=str.upper).assign(id=range(8))
    one, other = tables(frame(X, Y), test), tables(frame(X, Y), shuffled)
    assert np.allclose(other.test.rows, XT) and names(other.test) == test.label.tolist()
    assert content_key(one) == content_key(other)


def test_options_that_give_positions_mean_the_training_columns(tables):
    training, test = (frame(*x).rename(columns={"label": "kind"}) for x in ((X, Y), (XT, YT)))
    found = tables(training, test.iloc[:, ::-1], label_column="-1", index_column="1").test
    assert np.allclose(found.rows, XT[:, 1:]) and names(found) == test.kind.tolist()


def test_each_column_keeps_its_training_role_whatever_its_cells(tables):
    training = frame(X, Y, sample=X[:, 0] / 7, site=["x", "y"] * 15)
    test = frame(XT, YT, sample=range(8), site=XT[:, 0]).assign(a=range(8))
    expected = np.column_stack([range(8), XT[:, 1:], range(8)])
    assert np.allclose(tables(training, test).test.rows, expected)


@pytest.mark.parametrize(
    ("test", "message"),
    [
        (frame(XT, YT).drop(columns="b"), "lacks the column 'b'"),
        (frame(XT, YT, e=0.5), "has the column 'e', which train.csv lacks"),
        (frame(XT, YT).rename(columns={"b": "bb"}), "'b'.*Only this file has.*'bb'"),
        (frame(XT, YT).assign(c=list("stuvwxyz")), "column 3: 's' is not a number"),
        (frame(XT, YT).drop(columns="label"), "has no labels"),
        (frame(XT, YT).assign(label=["bee"] * 7 + [""]), "row 9: the label is missing"),
        (frame(XT, YT)[["a", "a", "b", "c", "d", "label"]], "several columns are called 'a'"),
    ],
)
def test_a_table_that_does_not_fit_is_refused(tables, test, message):
    with pytest.raises(InputError, match=message) as refusal:
        tables(frame(X, Y), test)
    assert refusal.value.field == "test"


def test_without_a_header_columns_go_by_position(tables, notices):
    found = tables(frame(X, Y), frame(XT, YT), (True, False), label_column="label").test
    assert np.allclose(found.rows, XT) and "in the order of train.csv" in notices[-1]
    with pytest.raises(InputError, match=r"has 4 columns, and train\.csv has 5"):
        tables(frame(X, Y), frame(XT, YT).drop(columns="a"), (True, False))


def test_missing_drop_applies_to_it_too(tables):
    test = frame(XT, YT)
    test.loc[0, "a"] = np.nan
    assert np.allclose(tables(frame(X, Y), test, missing="drop").test.rows, XT[1:])


def test_its_groups_are_optional_and_shared_ones_are_counted(tables, notices):
    training = frame(X, Y, ward=np.arange(30) // 3)
    assert np.allclose(tables(training, frame(XT, YT), group_column="ward").test.rows, XT)
    assert notices == []
    test = frame(XT, YT, ward=[8, 8, 9, 10, 11, 11, None, 12])
    assert np.allclose(tables(training, test, group_column="ward").test.rows, XT)
    assert "2 of its 5 groups are in the training data too" in notices[0]


def test_libsvm_gets_the_training_width_and_first_index(tmp_path, pool_of):
    training, test = tmp_path / "a.svm", tmp_path / "b.svm"
    training.write_text("1 0:1 3:2\n-1 1:4 2:1\n1 2:3\n")
    test.write_text("1 1:5\n-1 2:7\n")
    expected = load_svmlight_files([training, test])[2].toarray()
    assert np.array_equal(pool_of(training, test=str(test)).test.rows, expected)
    test.write_text("1 1:5\n-1 4:7\n")
    with pytest.raises(InputError, match=r"has a feature 4, .* run from 0 to 3"):
        pool_of(training, test=str(test))


@pytest.mark.parametrize(
    "called",
    [
        ("X_train", "y_train", "X_test", "y_test"),
        ("X", "labels", "x_test", "Y_TEST"),
        ("train_images", "train_labels", "test_images", "test_labels"),
    ],
)
def test_an_archive_offers_its_own_test_set(saved, pool_of, notices, called):
    path = saved(**dict(zip(called, (X, Y, XT, YT), strict=True)))
    assert pool_of(path).test is None
    assert f"{called[2]} and {called[3]}" in notices[0] and f"--test {path}" in notices.pop()
    pool = pool_of(path, test=str(path))
    assert np.array_equal(pool.test.rows, XT) and names(pool.test) == list(map(str, YT))
    assert np.array_equal(pool.rows, X) and notices == []


def test_test_samples_never_take_the_training_labels(saved, pool_of, tmp_path):
    path = saved(X=X[:8], y=Y[:8], X_test=XT)
    for test in (path, shutil.copy(path, tmp_path / "copy.npz")):
        with pytest.raises(InputError, match="has no labels"):
            pool_of(path, test=str(test))


def test_chosen_arrays_are_paired_with_their_own(saved, pool_of):
    path = saved(X=X, X_test=XT, y=Y, y_test=YT, e=2 * X, e_test=2 * XT, k=Y + 5, k_test=YT + 5)
    test = pool_of(path, test=str(path), array="e", label_column="k").test
    assert np.array_equal(test.rows, 2 * XT) and test.class_names == ("6", "7")


def test_matlab_labels_count_as_the_training_labels_do(tmp_path, pool_of):
    path, classes = tmp_path / "both.mat", np.array(["ant", "bee", "cow"], object)
    scipy.io.savemat(path, {"X": X, "y": Y, "X_test": XT, "y_test": YT, "class_names": classes})
    assert names(pool_of(path, test=str(path)).test) == classes[YT].tolist()


def test_labels_in_files_of_their_own(saved, pool_of):
    data, options = saved(X), {"labels_file": str(saved(Y, "y")), "test": str(saved(XT, "xt"))}
    with pytest.raises(InputError, match="--test-labels-file"):
        pool_of(data, **options)
    with pytest.raises(InputError, match="holds the training labels"):
        pool_of(data, **options, test_labels_file=options["labels_file"])
    test = pool_of(data, **options, test_labels_file=str(saved(YT, "yt"))).test
    assert names(test) == list(map(str, YT))


def test_beside_a_named_data_set(saved, pool_of, notices):
    digits = load_digits()
    pool = pool_of("digits", test=str(saved(X=digits.data[:5], y=digits.target[:5])))
    assert np.allclose(pool.test.rows, pool.rows[:5])
    pool_of("digits", test=str(saved(X=digits.images[:5] / 16, y=digits.target[:5])))
    assert "its brightest pixel is 1, and that of the training data is 16" in notices[-1]
    with pytest.raises(InputError, match="images of 4×16, and the training data has images of 8×8"):
        pool_of("digits", test=str(saved(X=digits.data[:5].reshape(5, 4, 16), y=Y[:5])))


def test_the_training_file_and_a_gaussian_model_are_refused(saved, pool_of, tmp_path):
    path = saved(X=X, y=Y)
    (link := tmp_path / "link.npz").symlink_to(path)
    with pytest.raises(InputError, match="is the training data itself"):
        pool_of(path, test=str(link))
    with pytest.raises(InputError, match="is a Gaussian model"):
        pool_of("gaussian", test=str(path))
