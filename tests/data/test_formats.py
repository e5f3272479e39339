"""The same samples in every format, and files as people's tools save them."""

import bz2
import gzip
import json
import struct
import zlib
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest
import safetensors.numpy
import scipy
from PIL import Image
from sklearn.datasets import dump_svmlight_file

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.data import Callbacks, DataSpec, describe
from rl_tui.engine.data.account import account_of

INPUTS = Path(__file__).parents[1] / "inputs"
X = np.random.default_rng(0).integers(-64, 64, (12, 3)) / 8 + [0, 0, 1 / 16]
Y = np.arange(12) % 3
FRAME = pd.DataFrame(X, columns=list("abc")).assign(label=Y)
LISTS = pd.DataFrame({"text": [f'line\n"{i}' for i in range(12)], "emb": list(X), "label": Y})


@pytest.fixture
def account(folders):
    return lambda path, **options: account_of(DataSpec(str(path), **options), folders, Callbacks())


@pytest.mark.parametrize(
    ("name", "options", "rows", "classes", "total"),
    [
        ("quote_tokens.txt", {"index_column": "1"}, 42, 0, 44.689),
        ("hash_token.txt", {"index_column": "1"}, 41, 0, 60.635),
        ("hash_token.txt", {}, 41, 0, 60.635),
        ("first_word_class.txt", {"index_column": "1"}, 41, 0, 56.504),
        ("first_word_class.txt", {}, 41, 0, 56.504),
        ("r_write_table_subset.txt", {}, 60, 2, 96.634),
        ("matlab_v73.h5", {}, 60, 0, 119.680),
        ("uci_style.data", {"label_column": "-1"}, 60, 2, 83.219),
        *(
            (name, {}, 60, 2, 83.219)
            for name in [
                "text_label_last.csv",
                "r_rownames.csv",
                "table.csv.gz",
                "table.arff",
                "table.parquet",
                "matlab_v5.mat",
                "cells.h5ad",
                "list_in_cell.csv",
                "embeddings_labels.npz",
                "positional.npz",
            ]
        ),
        ("sparse.libsvm", {}, 60, 2, 66.792),
        ("question_marks.csv", {"missing": "drop"}, 58, 2, 78.138),
        ("multi_label.npz", {}, 60, 0, 83.219),
        ("object_labels.npz", {}, 60, 0, 83.219),
        ("word2vec_header.txt", {"index_column": "1"}, 60, 0, 83.219),
        ("word_total.txt", {"index_column": "1"}, 60, 0, 83.219),
    ],
)
def test_files_as_they_come(account, name, options, rows, classes, total):
    found = account(INPUTS / name, **options)
    assert (found.rows, found.dim, found.classes) == (rows, 5, classes)
    assert found.sum == pytest.approx(total, abs=1e-6)


def test_doubts_and_refusals_say_what_to_do(account):
    assert "column 6 looks like class labels" in str(
        account(INPUTS / "label_last_with_counts.csv").notices
    )
    assert "column 1 looks like ids" in str(
        account(INPUTS / "id_first_no_header.csv", label_column="2").notices
    )
    assert (
        account(INPUTS / "scale_1e7.csv").large_columns
        and not account(INPUTS / "scale_control.csv").large_columns
    )
    assert (account(INPUTS / "minus.csv").rows, account(INPUTS / "minus.csv").dim) == (24, 4)
    with pytest.raises(InputError, match="--labels-file"):
        account(INPUTS / "pair_X.npy", label_column="pair_y.npy")
    with pytest.raises(InputError, match=r"row 9, column 3: .* --missing drop"):
        account(INPUTS / "question_marks.csv")


def test_inspect_accounts_for_every_line(cli, tmp_path):
    lines = ["My data", "id,a,b,label", "1,0.5,2,x", "# later", "2,?,1,y", "3,1.5,2,y", "4,1,1,x"]
    (tmp_path / "t.csv").write_text("\n".join(lines))
    found = json.loads(
        cli("inspect", tmp_path / "t.csv", "--missing", "drop", "--format", "json").out
    )
    assert [found[key] for key in ("rows", "dim", "classes", "sum", "rank")] == [3, 2, 2, 8.0, 2]
    assert sorted(each[:5] for each in found["left_out"]) == [
        "colum",
        "row 1",
        "row 2",
        "row 4",
        "row 5",
    ]
    assert "x (2), y (1)" in cli("inspect", tmp_path / "t.csv", "--missing", "drop").out
    shown = cli("theory", "--data", tmp_path / "t.csv", "--missing", "drop", "--alpha", 1).out
    assert "3 rows" in shown and "1 dropped" in shown and "3 lines" in shown


def test_inspect_does_not_ask_for_labels_that_are_there_but_unusable(cli, saved):
    shown = cli("inspect", saved(X=X, y=np.where(Y == 2, np.nan, Y))).out
    assert "none that can be used" in shown and "row 3: the label is missing" in shown
    assert "give one" not in shown and "give one" in cli("inspect", saved(X)).out


def matlab_73(path):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["feats"] = X.T
        words = [
            file.create_dataset(f"#refs#/{i}", data=[[48 + y]], dtype="u2") for i, y in enumerate(Y)
        ]
        file.create_dataset("who", data=[[each.ref for each in words]], dtype=h5py.ref_dtype)
        for item, kind in (
            (file["feats"], "double"),
            (file["who"], "cell"),
            *((w, "char") for w in words),
        ):
            item.attrs["MATLAB_class"] = np.bytes_(kind)


def anndata(path):
    with h5py.File(path, "w") as file:
        sparse = scipy.sparse.csr_matrix(X)
        file["X/data"], file["X/indices"], file["X/indptr"] = (
            sparse.data,
            sparse.indices,
            sparse.indptr,
        )
        file["X"].attrs.update({"encoding-type": "csr_matrix", "shape": X.shape})
        file["obs/_index"], file["var/_index"] = [f"cell{i}" for i in range(12)], list("abc")
        file["obs/cell_type/codes"], file["obs/cell_type/categories"] = Y, list("012")
        file["obs/cell_type"].attrs["encoding-type"] = "categorical"


def linked(path):
    with h5py.File(path.with_name("parts.hdf"), "w") as file:
        file["first"], file["second"], file["y"] = X[:5], X[5:], Y
    layout = h5py.VirtualLayout(X.shape, float)
    layout[:5], layout[5:] = (
        h5py.VirtualSource("parts.hdf", n, (r, 3)) for n, r in (("first", 5), ("second", 7))
    )
    with h5py.File(path, "w") as file:
        file.create_virtual_dataset("stored/virtual", layout)
        file["X"], file["y"] = h5py.SoftLink("/stored/virtual"), h5py.ExternalLink("parts.hdf", "y")


def torch_dict(path):
    torch = pytest.importorskip("torch")
    torch.save({"emb": torch.tensor(X, dtype=torch.bfloat16), "who": Y.tolist()}, path)


def bfloat16(path):
    torch = pytest.importorskip("torch")
    from safetensors.torch import save_file

    save_file({"emb": torch.tensor(X, dtype=torch.bfloat16), "who": torch.tensor(Y)}, path)


WRITERS = {
    "a.parquet": lambda path: FRAME.set_axis([f"r{i}" for i in range(12)]).to_parquet(path),
    "categorical.feather": lambda path: FRAME.astype({"label": "category"}).to_feather(path),
    "lists.parquet": LISTS.to_parquet,
    "lists.feather": LISTS.to_feather,
    "numpy-lists.csv": LISTS.to_csv,
    "json-lists.tsv": lambda path: LISTS.assign(emb=X.tolist()).to_csv(path, sep="\t", index=False),
    "a.csv.gz": FRAME.to_csv,
    "a.tsv.xz": lambda path: FRAME.to_csv(path, sep="\t", decimal=","),
    "a.mat": lambda path: scipy.io.savemat(path, {"fea": X, "gnd": Y}, do_compression=True),
    "sparse.mat": lambda path: scipy.io.savemat(
        path, {"A": scipy.sparse.csc_matrix(X), "b": Y.astype(str).astype(object)}
    ),
    "v73.mat": matlab_73,
    "a.h5ad": anndata,
    "linked.h5": linked,
    "no_ending": lambda path: dump_svmlight_file(
        X, Y, str(path), zero_based=False, comment="made up"
    ),
    "a.safetensors": lambda path: safetensors.numpy.save_file({"e": X.astype("f2"), "c": Y}, path),
    "b.safetensors": bfloat16,
    "a.pt": torch_dict,
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_pool_and_refuses_a_cut_file(name, tmp_path, saved, pool_of):
    WRITERS[name](path := tmp_path / name)
    pool, plain = pool_of(path), pool_of(saved(X=X, y=Y))
    assert (pool.fingerprint, pool.label_fingerprint) == (
        plain.fingerprint,
        plain.label_fingerprint,
    )
    if path.suffix not in (".csv", ".tsv", ""):
        path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
        with pytest.raises(InputError, match=name):
            pool_of(path).require_labels()


def test_a_missing_part_of_a_virtual_data_set_is_not_read_as_zeros(tmp_path, pool_of):
    linked(tmp_path / "a.h5")
    (tmp_path / "parts.hdf").unlink()
    with pytest.raises(InputError, match=r"parts\.hdf, which is not there"):
        pool_of(tmp_path / "a.h5")


def test_a_pt_file_runs_no_code(tmp_path, pool_of):
    class Touch:
        def __reduce__(self):
            return open, (str(tmp_path / "touched"), "w")

    pytest.importorskip("torch").save({"X": Touch()}, tmp_path / "a.pt")
    with pytest.raises(InputError, match="pickled"):
        pool_of(tmp_path / "a.pt")
    assert not (tmp_path / "touched").exists()


def test_small_files_that_unpack_beyond_the_limit_are_refused(tmp_path, folders, monkeypatch):
    zeros = pa.table({"a": np.zeros(400_000), "b": np.zeros(400_000)})
    pyarrow.parquet.write_table(zeros, tmp_path / "a.parquet")
    pyarrow.feather.write_feather(zeros, tmp_path / "a.feather")
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"0,0\n" * 400_000))
    (tmp_path / "a.libsvm.bz2").write_bytes(bz2.compress(b"1 1:1\n2 900000:1\n"))
    scipy.io.savemat(tmp_path / "a.mat", {"X": scipy.sparse.eye(2000, format="csc")})
    monkeypatch.setattr("rl_tui.engine.core.machine.process_memory", lambda: 5_000_000)
    for path in tmp_path.glob("a.*"):
        with pytest.raises(InputError, match="of memory, and the limit here is"):
            describe(DataSpec(str(path)), folders)


WORDS = np.array(["golden retriever", "cat", "émeu"])[Y]
LABEL_FILES = {
    "y.npy": lambda path: np.save(path, WORDS),
    "y.txt": lambda path: path.write_text("\r\n".join(WORDS) + "\r\n\r\n", encoding="utf-16"),
    "one-line.txt": lambda path: path.write_text(",".join(WORDS)),
    "titled.csv": lambda path: path.write_text(f"sep=,\nMy labels\n{pd.Series(WORDS).to_csv()}"),
    "series.csv": pd.Series(WORDS).to_csv,
    "bare.csv": lambda path: pd.Series(WORDS).to_csv(path, index=False),
    "y.tsv": lambda path: pd.DataFrame({"file": range(12), "kind": WORDS}).to_csv(path, sep="\t"),
    "y.parquet": pd.DataFrame({"label": WORDS, "size": X[:, 0]}).to_parquet,
}


@pytest.mark.parametrize("name", LABEL_FILES)
def test_labels_in_a_file_of_their_own(name, tmp_path, saved, pool_of):
    LABEL_FILES[name](path := tmp_path / name)
    pool = pool_of(saved(X), labels_file=str(path))
    assert list(np.array(pool.class_names)[pool.labels]) == list(WORDS)
    with pytest.raises(InputError, match=r"holds 1\d labels, and .* has 9 samples"):
        pool_of(saved(X[:9], "fewer"), labels_file=str(path))


def test_dropped_rows_take_their_labels_with_them(saved, pool_of):
    gaps = X.copy()
    gaps[2, 1] = np.nan
    labels = saved(np.where(np.arange(12) == 7, np.nan, Y), "y")
    pool = pool_of(saved(gaps), labels_file=str(labels), missing="drop")
    assert np.array_equal(pool.rows, np.delete(X, [2, 7], 0))
    assert np.array_equal(pool.labels, np.delete(Y, [2, 7]))


def test_a_split_keeps_its_own_labels_and_the_others_are_named(saved, pool_of, notices):
    path = saved(X_train=X[:6], y_train=Y[:6], X_test=X[6:], y_test=2 - Y[6:])
    assert np.array_equal(pool_of(path).labels, Y[:6]) and "X_test and y_test" in notices[0]
    assert np.array_equal(pool_of(path, array="X_test").labels, 2 - Y[6:])
    assert np.array_equal(pool_of(path, array="X_test", label_column="y_train").labels, Y[:6])
    pool_of(saved(X.T @ X, "square"))
    assert "covariance" in notices[-1]


def test_standardize(saved, pool_of):
    pool = pool_of(
        saved(np.column_stack([X * [1, 1e9, 1e-9], np.full(12, 0.1)])), preprocess="standardize"
    )
    assert pool.rows[:, :3] == pytest.approx(scipy.stats.zscore(X)) and not pool.rows[:, 3].any()


def write_images(folder, names, images):
    for name, image in zip(names, images, strict=False):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / name)


def test_splits_are_no_classes(tmp_path, images, pool_of, notices):
    write_images(tmp_path / "a", ["test/dog/1.png", "train/cat/1.png", "train/dog/2.png"], images)
    pool = pool_of(tmp_path / "a")
    assert (pool.class_names, list(pool.labels)) == (
        ("cat", "dog"),
        [1, 0, 1],
    ) and "pooled" in notices[0]
    write_images(tmp_path / "b", ["test/1.png", "train/1.png"], images)
    assert pool_of(tmp_path / "b").labels is None and "splits" in notices[1]


def test_ink_on_transparency_pages_and_deep_colour(tmp_path, images, pool_of, notices):
    ink = np.zeros((*images.shape, 4), np.uint8)
    ink[..., 3] = images
    write_images(tmp_path / "ink", ["1.png", "2.png"], ink)
    assert np.array_equal(
        pool_of(tmp_path / "ink", preprocess="none").rows[:, ::3], 255 - images[:2].reshape(2, -1)
    )

    (tmp_path / "pages").mkdir()
    for name, pages in (("1.tif", images), ("2.tif", images[1:])):
        first, *rest = map(Image.fromarray, pages)
        first.save(tmp_path / "pages" / name, save_all=True, append_images=rest)
    assert np.array_equal(
        pool_of(tmp_path / "pages/1.tif", preprocess="none").rows, images.reshape(12, -1)
    )
    assert pool_of(tmp_path / "pages").size == 2 and "only the first" in notices[-1]

    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    (tmp_path / "deep").mkdir()
    for k in (1, 2):
        parts = (
            (b"IHDR", struct.pack(">IIBBBBB", 1, 1, 16, 2, 0, 0, 0)),
            (b"IDAT", zlib.compress(bytes([0] + [k] * 6))),
            (b"IEND", b""),
        )
        (tmp_path / "deep" / f"{k}.png").write_bytes(
            b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*each) for each in parts)
        )
    pool_of(tmp_path / "deep")
    assert "16-bit colour" in notices[-1]


@pytest.mark.parametrize("delimiter", ",;\t")
def test_lists_and_further_words_under_any_delimiter(delimiter, tmp_path, pool_of):
    notes = {"state": "checked", "site": ["east", "west"] * 6}
    frames = {"lists": LISTS.assign(emb=X.tolist()), "words": FRAME.assign(**notes)}
    for name, frame in frames.items():
        frame.to_csv(tmp_path / f"{name}.csv", sep=delimiter, index=False)
        pool = pool_of(str(tmp_path / f"{name}.csv"))
        assert np.array_equal(pool.rows, X) and np.array_equal(pool.labels, Y)


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (pyarrow.array(["b", "a"] * 6, pyarrow.string_view()), ("a", "b")),  # as Polars has text
        (pyarrow.array([[1, 0], [0, 1]] * 6), ("0", "1")),
        (pyarrow.array([["a"], ["a", "b"]] * 6), ()),
    ],
)
def test_labels_of_arrows_own_types(labels, classes, tmp_path, pool_of):
    table = pyarrow.table({"a": X[:, 0], "b": X[:, 1], "label": labels})
    pyarrow.feather.write_feather(table, tmp_path / "t.feather")
    pool = pool_of(tmp_path / "t.feather")
    assert pool.class_names == classes and np.array_equal(pool.rows, X[:, :2])


def test_a_first_row_with_a_list_is_a_sample_whatever_its_label(tmp_path, pool_of):
    LISTS.assign(label=["about 1", *[0, 1] * 5, 0]).to_csv(tmp_path / "t.csv", index=False)
    assert pool_of(tmp_path / "t.csv").rows == pytest.approx(X)
