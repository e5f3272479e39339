import gzip
import io
import pickle
import struct
import zipfile

import h5py
import numpy as np
import pytest
from PIL import Image

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.data import DataSpec, describe, load_prepared

LABELS = np.repeat([2, 5], 6)


@pytest.fixture
def files(tmp_path, images, idx):
    """The same labelled images in every format."""
    np.savez_compressed(tmp_path / "a.npz", images=images, labels=LABELS)
    np.savez(tmp_path / "keras.npz", x_train=images[..., None], y_train=LABELS[:, None], x_test=[0])
    np.savez(tmp_path / "torch.npz", X=images[:, None].astype("f4"), y=LABELS.astype(float))
    for name, group in (("a.h5", ""), ("group.hdf5", "run/")):
        with h5py.File(tmp_path / name, "w") as file:
            file.create_dataset(f"{group}X", data=images, compression="gzip")
            file[f"{group}labels"] = [str(label) for label in LABELS]
    for ending, zipped in (("", False), (".gz", True)):
        (tmp_path / f"{zipped}-images-idx3-ubyte{ending}").write_bytes(idx(images, zipped))
        (tmp_path / f"{zipped}-labels-idx1-ubyte{ending}").write_bytes(idx(LABELS, zipped))
    for row, image in enumerate(images):
        (tmp_path / "folder" / str(LABELS[row])).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(tmp_path / "folder" / str(LABELS[row]) / f"{row:02}.PNG")
    (tmp_path / "folder" / "2" / "._00.png").write_text("left by a Mac")
    (tmp_path / "folder" / "README").write_text("no image")
    return tmp_path


SINGLE_FILES = ["a.npz", "a.h5", "False-images-idx3-ubyte", "True-images-idx3-ubyte.gz"]


def test_every_format_gives_the_same_pool(files, images, pool_of, folders):
    pools = []
    for name in [*SINGLE_FILES, "keras.npz", "torch.npz", "group.hdf5", "folder"]:
        pools.append(pool := pool_of(files / name, preprocess="none"))
        assert np.array_equal(pool.rows, images.reshape(12, 30)), name
        assert pool.labels.tolist() == [0] * 6 + [1] * 6 and pool.class_names == ("2", "5")
        assert pool_of(files / name).preprocess == "paper"
    assert len({pool.file for pool in pools}) == 1


@pytest.mark.parametrize("name", [*SINGLE_FILES, "a.npy", "folder/5/07.PNG"])
def test_a_truncated_file_is_named(name, files, images, folders):
    np.save(files / "a.npy", images)
    content = (files / name).read_bytes()
    for size in (0, 3, 14, len(content) // 2, len(content) - 30):
        (files / name).write_bytes(content[:size])
        with pytest.raises(InputError, match=f"{name} is truncated, damaged"):
            describe(DataSpec(str(files / name.split("/")[0])), folders)


@pytest.mark.parametrize("name", ["a.npz", "True-images-idx3-ubyte.gz"])
def test_a_flipped_byte_is_refused_or_harmless(name, files, folders, rng, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    content = (files / name).read_bytes()
    good = load_prepared(DataSpec(str(files / name)), folders).fingerprint
    for at in rng.choice(len(content), 60, replace=False):
        path = files / f"{at}-{name}"
        path.write_bytes(content[:at] + bytes([content[at] ^ 0x55]) + content[at + 1 :])
        try:
            assert load_prepared(DataSpec(str(path)), folders).fingerprint == good
        except InputError as error:
            assert path.name in str(error)


def test_files_that_unpack_to_terabytes_are_refused_by_their_headers(tmp_path, folders):
    header = io.BytesIO()
    form = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    np.lib.format.write_array_header_1_0(header, form)
    (tmp_path / "big.npy").write_bytes(header.getvalue())
    for name in ("X", "covariances"):
        with zipfile.ZipFile(tmp_path / f"{name}.npz", "w") as archive:
            archive.writestr(f"{name}.npy", header.getvalue())
    sizes = struct.pack(">4I", 2051, 10**6, 4000, 2000)
    (tmp_path / "big-idx3-ubyte.gz").write_bytes(gzip.compress(sizes))
    with h5py.File(tmp_path / "big.h5", "w") as file:
        file.create_dataset("X", (10**6, 10**6), "f8", chunks=(10, 10))
    for name in ("big.npy", "X.npz", "covariances.npz", "big-idx3-ubyte.gz", "big.h5"):
        with pytest.raises(InputError, match=r"needs 8\.0 TB of memory, and the limit here is"):
            describe(DataSpec(str(tmp_path / name)), folders)


def test_nothing_is_unpickled(tmp_path, saved, pool_of):
    class Touch:
        def __reduce__(self):
            return open, (str(tmp_path / "touched"), "w")

    objects = np.array([[Touch()] * 2] * 2)
    (tmp_path / "pickle.npy").write_bytes(pickle.dumps(Touch()))
    for path in (
        saved(objects),
        saved(name="rows", X=objects),
        saved(name="model", covariances=objects),
    ):
        with pytest.raises(InputError, match="pickled"):
            pool_of(path)
    with pytest.raises(InputError, match="pickled"):
        pool_of(saved(name="labels", X=np.eye(2), labels=objects[0])).require_labels()
    with pytest.raises(InputError, match=r"not an \.npy file"):
        pool_of(tmp_path / "pickle.npy")
    assert not (tmp_path / "touched").exists()


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"X": [[1, 2], [3, 4], [5, np.nan]]}, "row 3, column 2"),
        ({"X": np.arange(5)}, r"shape \(5,\)"),
        ({"X": np.ones((0, 3))}, "two samples or more"),
        ({"X": np.eye(2) * 1j}, "real numbers"),
        ({"X": [["a", "b"], ["c", "d"]]}, "real numbers"),
        ({"X": np.ones((4, 3))}, "every sample is the same"),
        ({"X": np.eye(3) * 1e200}, "too large"),
        ({"a": np.eye(3), "b": np.eye(3)}, r"holds a \(3, 3\), b \(3, 3\). .* --array"),
    ],
)
def test_bad_arrays(arrays, message, saved, pool_of):
    with pytest.raises(InputError, match=message):
        pool_of(saved(**arrays))


@pytest.mark.parametrize(
    ("labels", "message"), [([0, 1], "one label each"), ([0, np.nan, 1], "row 2: the label")]
)
def test_bad_labels_stop_only_what_needs_them(labels, message, saved, pool_of, notices):
    pool = pool_of(saved(X=np.tri(3), labels=labels))
    assert pool.labels is None and message in notices[0]
    with pytest.raises(InputError, match=message):
        pool.require_labels()


def test_class_names_follow_the_stored_labels(saved, pool_of):
    pool = pool_of(saved(X=np.eye(3), labels=[2, 0, 2], class_names=["a", "b", "c"]))
    assert pool.labels.tolist() == [1, 0, 1] and pool.class_names == ("a", "c")
    assert pool_of(saved(X=np.eye(3), y=np.eye(2)[[1, 0, 1]])).labels.tolist() == [1, 0, 1]


def test_gray_and_colour_images_mix_but_sizes_do_not(tmp_path, images, pool_of):
    folder = tmp_path / "images"
    folder.mkdir()
    colour = np.moveaxis(images[1:4], 0, 2)
    for name, image in (("a", images[0]), ("b", colour), ("c", images[4])):
        Image.fromarray(image).save(folder / f"{name}.png")
    pool = pool_of(folder, preprocess="none")
    expected = [images[0].repeat(3), colour.ravel(), images[4].repeat(3)]
    assert np.array_equal(pool.rows, expected) and pool.labels is None
    Image.fromarray(images[0, :4]).save(folder / "d.png")
    with pytest.raises(InputError, match=r"d\.png is 5×4 .*a\.png is 5×6"):
        pool_of(folder)


def test_sixteen_bit_images_keep_their_depth(tmp_path, images, pool_of):
    deep = images[:2].astype(np.uint16) * 200
    for row, image in enumerate(deep):
        Image.fromarray(image).save(tmp_path / f"{row}.png")
    assert np.array_equal(pool_of(tmp_path, preprocess="none").rows, deep.reshape(2, -1))
