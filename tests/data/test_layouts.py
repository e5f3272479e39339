"""Formats' less usual layouts are read rightly, or refused for their true cause."""

import zipfile
from pathlib import Path

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.feather
import pytest
import scipy
from PIL import Image

from rl_tui.engine.core.errors import InputError

INPUTS = Path(__file__).parents[1] / "inputs"
X = np.random.default_rng(0).integers(-64, 64, (12, 3)) / 8
Y = np.arange(12) % 2
TABLE = pa.table({**dict(zip("abc", X.T, strict=True)), "label": Y})
# The numbers in the files of `INPUTS`.
STORED = np.random.default_rng(0).normal(size=(12, 3)).round(3)


@pytest.mark.parametrize(
    ("name", "options", "dim", "classes"),
    [
        ("polars_categorical.arrow", {}, 2, ("cat", "dog")),
        ("stream.arrow", {}, 2, ("0", "1")),
        ("sparse_v73.mat", {}, 3, ("0", "1")),
        ("scipy_sparse.npz", {}, 3, ()),
        ("obs_named_x.h5ad", {"label_column": "cell_type"}, 3, ("cat", "dog")),
    ],
)
def test_files_as_their_libraries_write_them(name, options, dim, classes, pool_of):
    pool = pool_of(INPUTS / name, **options)
    assert np.array_equal(pool.rows, STORED[:, :dim]) and pool.class_names == classes
    assert not classes or np.array_equal(pool.labels, Y)


@pytest.mark.filterwarnings("ignore:.*Feather V1")
def test_feather_version_1(tmp_path, pool_of):
    pyarrow.feather.write_feather(TABLE, tmp_path / "a.feather", version=1)
    pool = pool_of(tmp_path / "a.feather")
    assert np.array_equal(pool.rows, X) and np.array_equal(pool.labels, Y)


def test_each_batch_of_a_stream_has_its_own_dictionary(tmp_path, pool_of):
    words = ["a", "b"] * 3 + ["c", "a"] * 3
    halves = [
        TABLE.slice(at, 6).set_column(3, "label", pa.array(words[at : at + 6]).dictionary_encode())
        for at in (0, 6)
    ]
    with pa.ipc.new_stream(tmp_path / "a.arrow", halves[0].schema) as stream:
        stream.write_table(pa.concat_tables(halves))
    pool = pool_of(tmp_path / "a.arrow")
    assert [pool.class_names[each] for each in pool.labels] == words


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr", "dia"])
def test_scipys_sparse_layouts(layout, tmp_path, saved, pool_of, notices):
    scipy.sparse.save_npz(tmp_path / "a.npz", scipy.sparse.coo_array(X).asformat(layout))
    pool = pool_of(tmp_path / "a.npz")
    assert np.array_equal(pool.rows, X) and pool.labels is None and notices == []
    assert np.array_equal(pool_of(saved(**np.load(tmp_path / "a.npz"), y=Y)).labels, Y)


def test_a_pandas_frame_in_hdf5_says_how_to_save_it(tmp_path, pool_of):
    with pytest.raises(InputError, match="to_parquet"):
        pool_of(INPUTS / "pandas_frame.h5")
    chosen = pool_of(INPUTS / "pandas_frame.h5", array="block0_values")
    assert chosen.dim == 4 and chosen.labels is None
    (tmp_path / "a.h5").write_bytes((INPUTS / "pandas_frame.h5").read_bytes())
    with h5py.File(tmp_path / "a.h5", "a") as file:
        file["X"] = X
    beside = pool_of(tmp_path / "a.h5")
    assert np.array_equal(beside.rows, X) and beside.labels is None


@pytest.mark.parametrize(("gap", "newline"), [(" ", "\n"), ("\t", "\r\n"), (" ", "\r")])
@pytest.mark.parametrize("ending", ["csv", "tsv", "vec"])
def test_libsvm_under_a_tables_ending(ending, gap, newline, tmp_path, pool_of):
    path = tmp_path / f"a.{ending}"
    path.write_text((INPUTS / "libsvm_named.csv").read_text().replace(" ", gap), newline=newline)
    pool = pool_of(path)
    assert pool.rows.shape == (40, 4) and pool.class_names == ("0", "1")
    assert pool.rows[0].tolist() == [-0.654, -0.13, 0.784, 1.493]


@pytest.mark.parametrize(("gap", "encoding"), [(",", "utf-8"), (" ", "utf-16")])
def test_libsvms_pairs_are_never_left_out_as_words(gap, encoding, tmp_path, pool_of):
    content = (INPUTS / "libsvm_named.csv").read_text().replace(" ", gap)
    (tmp_path / "a.csv").write_text(content, encoding=encoding)
    with pytest.raises(InputError, match="LIBSVM"):
        pool_of(tmp_path / "a.csv")


def test_arff_with_quotes_that_begin_late_or_with_surplus_cells(pool_of):
    pool = pool_of(INPUTS / "quoted_later.arff")
    assert pool.rows.ravel().tolist() == [1, 2, 3, 4]
    assert pool.class_names == ("x y", "z") and pool.labels.tolist() == [1, 0, 1, 0]
    with pytest.raises(InputError, match="line 5: this row has 4 values, and there are 2"):
        pool_of(INPUTS / "surplus_cells.arff")


HEAD = """% made up
@RELATION r
@attribute\t'a b' integer [0, 9]
@ATTRIBUTE c REAL % a remark
@attribute kind {é, 'it\\'s, 5 %', "NA"}
@data
"""


@pytest.mark.parametrize(
    "rows",
    [
        "1.5,0,é\n% between\n0, 2 , 'it\\'s, 5 %'\n\n3,4,NA, % after\n",
        '1.5\t0\té\n0\t2\t"it\'s, 5 %"\n3\t\t4\t"NA"',
        "{0 1.5}\n{1 2, 2 'it\\'s, 5 %'}\n{0 3,1 4,2 NA}",
    ],
    ids=["commas", "tabs", "sparse"],
)
def test_arff_however_it_is_written(rows, tmp_path, pool_of):
    (tmp_path / "a.arff").write_text(HEAD + rows, encoding="utf-8")
    pool = pool_of(tmp_path / "a.arff")
    assert pool.rows.tolist() == [[1.5, 0], [0, 2], [3, 4]]
    assert [pool.class_names[each] for each in pool.labels] == ["é", "it's, 5 %", "NA"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,2", "line 8: this row has 2 values"),
        ("1,,2,NA", "line 8: this row has 4 values"),
        ("1,x,NA", "line 8: 'x' in 'c' is not a number"),
        ("1,2,N", "line 8: 'N' is not a declared value"),
        ("{3 1}", "line 8: '3 1' is not an attribute's number"),
        ("1,?,NA", "row 8, column 2: a value is missing"),
        ("1,2,?", "row 8: the label is missing"),
    ],
)
def test_a_bad_row_of_arff_is_named(row, message, tmp_path, pool_of):
    (tmp_path / "a.arff").write_text(f"{HEAD}5,6,NA\n{row}\n", encoding="utf-8")
    with pytest.raises(InputError, match=message):
        pool_of(tmp_path / "a.arff").require_labels()


def unknown_filter(path):
    with h5py.File(path, "w") as file:
        options = {"chunks": X.shape, "compression": 32015, "allow_unknown_filter": True}
        made = file.create_dataset("X", X.shape, float, **options)
        made.id.write_direct_chunk((0, 0), X.tobytes())


def matlab_object(path):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["X"] = np.ones((6, 2), "u4")
        file["X"].attrs.update(MATLAB_class=np.bytes_("table"), MATLAB_object_decode=3)


def encrypted(path):
    np.savez(path, X=X)
    with zipfile.ZipFile(path, "a") as archive:
        archive.getinfo("X.npy").flag_bits |= 1
        archive.comment = b"so that the directory is written again"


def unequal_pages(path):
    Image.new("L", (4, 4)).save(path, save_all=True, append_images=[Image.new("L", (2, 2))])


UNREADABLE = {
    "filter.h5": (unknown_filter, "gzip"),
    "version_4.hdf": (lambda path: path.write_bytes(b"\x0e\x03\x13\x01" + bytes(99)), "HDF5"),
    "object.mat": (matlab_object, "table2array"),
    "octave.mat": (lambda path: path.write_text("# Created by Octave\n" * 20), "MATLAB"),
    "encrypted.npz": (encrypted, "encrypted"),
    "pages.tif": (unequal_pages, "one size"),
    "several_labels.libsvm": (lambda path: path.write_text("1,2 1:0.5\n2 1:3\n"), "LIBSVM"),
    "bags.arff": (lambda path: path.write_text("@attribute a relational\n@data\n"), "relational"),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_a_sound_file_that_cannot_be_read_is_not_called_damaged(name, tmp_path, pool_of):
    write, cause = UNREADABLE[name]
    write(tmp_path / name)
    with pytest.raises(InputError) as refusal:
        pool_of(tmp_path / name)
    message = refusal.value.message.replace(str(tmp_path / name), "")
    assert cause in message and "damaged" not in message
