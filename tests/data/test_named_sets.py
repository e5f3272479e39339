import hashlib
import io
import pickle
import socket
import tarfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest
from PIL import Image

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.data import (
    DATASETS,
    Callbacks,
    DataSpec,
    Folders,
    check_data,
    describe,
    fetch,
    list_datasets,
)
from rl_tui.engine.data.datasets import locate
from rl_tui.engine.data.readers import cifar
from rl_tui.engine.data.spec import UNATTENDED

IMAGES, LABELS = "train-images-idx3-ubyte.gz", "train-labels-idx1-ubyte.gz"


def md5(content):
    return hashlib.md5(content).hexdigest()


def everything_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))


def read(name, folders):
    return locate(name, folders.data).read(UNATTENDED)


@pytest.fixture
def publish(site, monkeypatch):
    """Serve small files in place of a set's official ones."""

    def serve(name, files):
        assert set(files) == set(DATASETS[name].md5)
        sums = {file: md5(files[file]) for file in DATASETS[name].md5}
        monkeypatch.setitem(DATASETS, name, replace(DATASETS[name], md5=sums))
        site.files |= {f"/{name}/{file}": content for file, content in files.items()}

    return serve


@pytest.fixture
def fashion(publish, idx, images):
    publish("fashion-mnist", {IMAGES: idx(images, True), LABELS: idx(np.arange(12) % 2, True)})


def test_a_set_is_downloaded_once_through_faults(fashion, site, pool_of, folders, images, notices):
    shape = describe(DataSpec("fashion-mnist"), folders)
    assert (shape.rows, shape.dim, shape.available) == (60_000, 784, False) and not site.requests
    site.faults += [503, "cut", "wrong"]
    pool = pool_of("fashion-mnist", preprocess="none")
    assert np.array_equal(pool.rows, images.reshape(12, -1))
    assert pool.class_names == ("T-shirt/top", "Trouser")
    assert pool.origin == "training split, 12 images"
    for notice, cause in zip(notices, ("503", "broke off", "checksum"), strict=True):
        assert cause in notice
    pool_of("fashion-mnist")
    assert len(site.requests) == 5 and len(everything_in(folders.data)) == 3


@pytest.mark.parametrize(
    ("faults", "cause"),
    [([None, *["wrong"] * 4], "checksum"), ([None, *["cut"] * 4], "broke off"), ([404], "404")],
)
def test_a_failed_download_leaves_nothing(faults, cause, fashion, site, folders):
    site.faults += faults
    with pytest.raises(InputError, match=cause):
        fetch("fashion-mnist", folders)
    assert everything_in(folders.data) == [] and len(site.requests) == len(faults)


def test_offline_the_message_says_which_files_to_put_where(folders, monkeypatch):
    with socket.socket() as deaf, pytest.raises(InputError) as error:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("RL_TUI_MIRROR", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        fetch("mnist", folders)
    for part in ("cannot be reached", str(folders.data / "mnist"), IMAGES, LABELS):
        assert part in str(error.value)


def test_a_download_shows_progress_and_can_be_cancelled(fashion, folders):
    def cancel(label, done, total):
        if label == f"downloading {IMAGES}" and done == total > 300:
            raise KeyboardInterrupt

    (folders.data / ".rl-tui-download-fashion-mnist.0badf00d.part").mkdir(parents=True)
    with pytest.raises(KeyboardInterrupt):
        fetch("fashion-mnist", folders, Callbacks(progress=cancel))
    assert everything_in(folders.data) == []


def test_two_fetches_at_once_download_once(fashion, site, folders):
    with ThreadPoolExecutor() as threads:
        places = set(threads.map(lambda _: fetch("fashion-mnist", folders), range(2)))
    assert places == {str(folders.data / "fashion-mnist" / IMAGES)} and len(site.requests) == 2


def test_the_training_split_is_preferred_in_either_layout(folders, idx, images, site):
    def put(name, content):
        (folders.data / name).parent.mkdir(parents=True, exist_ok=True)
        (folders.data / name).write_bytes(content)
        return next(status for status in list_datasets(folders) if status.name == "mnist")

    assert not put("FashionMNIST/raw/train-images-idx3-ubyte", idx(images)).available
    assert put("mnist/sample.csv", b"1.5,2\n3,4.5\n").origin == "sample.csv"
    assert put("mnist/t10k-images-idx3-ubyte.gz", idx(images[:5], True)).origin == "test split"
    status = put("MNIST/raw/train-images-idx3-ubyte", idx(images))
    assert (status.origin, status.rows) == ("training split", 12)
    assert "truncated" in put("MNIST/raw/train-images-idx3-ubyte", idx(images)[:-1]).problem
    assert not site.requests


def test_cifar_in_its_official_forms(publish, folders, rng, monkeypatch, tmp_path):
    planes = rng.integers(0, 256, (5, 2, 3072), np.uint8)
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for number in (4, 3, 1, 5, 2):
            name = f"data_batch_{number}"
            batch = pickle.dumps({"data": planes[number - 1], "labels": [number, 9]}, 2)
            monkeypatch.setitem(cifar.BATCH_MD5, name, md5(batch))
            member = tarfile.TarInfo(f"cifar-10-batches-py/{name}")
            member.size = len(batch)
            archive.addfile(member, io.BytesIO(batch))
    publish("cifar10", {"cifar-10-python.tar.gz": packed.getvalue()})
    unpacked, binary = (Folders(tmp_path / name, folders.cache) for name in ("py", "bin"))
    with tarfile.open(fetch("cifar10", folders)) as archive:
        (unpacked.data / "cifar-10-batches-py").mkdir(parents=True)
        for member in archive:
            (unpacked.data / member.name).write_bytes(archive.extractfile(member).read())
    (binary.data / "cifar10").mkdir(parents=True)
    for number, batch in enumerate(planes, 1):
        records = np.column_stack([np.uint8([number, 9]), batch])
        records.tofile(binary.data / "cifar10" / f"data_batch_{number}.bin")
    for form in (folders, unpacked, binary):
        samples = read("cifar10", form)
        assert np.array_equal(samples.values, planes.reshape(10, 3, 32, 32))
        assert samples.labels.tolist() == [1, 9, 2, 9, 3, 9, 4, 9, 5, 9]

    changed = unpacked.data / "cifar-10-batches-py" / "data_batch_1"
    changed.write_bytes(pickle.dumps({"data": planes[0], "labels": [0, 0]}))
    monkeypatch.delattr(pickle, "loads")
    with pytest.raises(InputError, match="official checksum"):
        read("cifar10", unpacked)


def test_tiny_imagenet_packed_and_unpacked(publish, pool_of, folders, tmp_path):
    def jpeg(mode, level):
        file = io.BytesIO()
        Image.new("L", (64, 64), level).convert(mode).save(file, "JPEG")
        return file.getvalue()

    files = {
        "wnids.txt": b"n2\r\nn1\r\n",
        "words.txt": b"n0\tunused\nn1\tfish, carp\nn2\tfrog\n",
        "train/n2/images/n2_0.JPEG": jpeg("RGB", 200),
        "train/n1/images/n1_1.JPEG": jpeg("RGB", 100),
        "train/n1/images/n1_0.JPEG": jpeg("L", 50),
        "val/images/val_0.JPEG": jpeg("RGB", 10),
        "val/images/val_1.JPEG": jpeg("RGB", 20),
        "val/val_annotations.txt": b"val_0.JPEG\tn2\t0\t0\t1\t1\nval_1.JPEG\tn1\t0\t0\t1\t1\n",
    }
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(f"tiny-imagenet-200/{name}", content)
        archive.extractall(tmp_path / "all")
        archive.extractall(tmp_path / "val", [n for n in archive.namelist() if "train" not in n])
    publish("tiny-imagenet", {"tiny-imagenet-200.zip": packed.getvalue()})
    fetch("tiny-imagenet", folders)
    for folder, levels, labels in (
        (folders.data, [50, 100, 200], [0, 0, 1]),
        (tmp_path / "all", [50, 100, 200], [0, 0, 1]),
        (tmp_path / "val", [10, 20], [1, 0]),
    ):
        samples = read("tiny-imagenet", Folders(folder, folders.cache))
        assert samples.values.shape[1:] == (64, 64, 3) and samples.class_names == ("fish", "frog")
        assert samples.values.mean(axis=(1, 2, 3)).tolist() == levels
        assert samples.labels.tolist() == labels


def test_the_large_sets_are_found(image_sets, folders):
    for name, dim in (("mnist", 784), ("cifar10", 1024), ("tiny-imagenet", 4096)):
        shape = describe(DataSpec(name), Folders(image_sets, folders.cache))
        assert shape.available and shape.dim == dim and shape.rows >= 10_000


def test_an_unknown_torchvision_set():
    with pytest.raises(InputError, match="Did you mean 'kmnist'"):
        check_data("torchvision:KMINST")


@pytest.mark.skipif(not find_spec("torchvision"), reason="needs the torch extra")
class TestTorchvision:
    def test_download(self, site, pool_of, folders, idx, images, monkeypatch):
        from torchvision.datasets import KMNIST

        files = {IMAGES: idx(images, True), LABELS: idx(np.arange(12) % 3, True)}
        files |= {name.replace("train", "t10k"): content for name, content in files.items()}
        monkeypatch.setattr(KMNIST, "mirrors", [f"{site.url}/"])
        monkeypatch.setattr(KMNIST, "resources", [(name, md5(files[name])) for name in files])
        site.files |= {f"/{IMAGES}": files[IMAGES]}
        with pytest.raises(InputError, match="copy KMNIST from its root into"):
            pool_of("torchvision:KMNIST")
        assert everything_in(folders.data) == []
        site.files |= {f"/{name}": content for name, content in files.items()}
        pool = pool_of("torchvision:kmnist", preprocess="none")
        assert np.array_equal(pool.rows, images.reshape(12, -1))
        assert pool.class_names == ("o", "ki", "su")

    def test_svhn(self, pool_of, folders, rng, monkeypatch):
        from scipy.io import savemat
        from torchvision.datasets import SVHN

        stored = rng.integers(0, 256, (4, 4, 3, 3), np.uint8)
        folders.data.mkdir()
        savemat(file := folders.data / "train_32x32.mat", {"X": stored, "y": [[10], [1], [2]]})
        monkeypatch.setitem(SVHN.split_list, "train", ["", file.name, md5(file.read_bytes())])
        pool = pool_of("torchvision:SVHN", preprocess="none")
        assert np.array_equal(pool.rows, np.moveaxis(stored, 3, 0).reshape(3, -1))
        assert pool.class_names == ("0", "1", "2")

    def test_our_checksums_are_torchvisions(self):
        from torchvision.datasets import CIFAR10, MNIST, FashionMNIST

        assert DATASETS["mnist"].md5.items() <= dict(MNIST.resources).items()
        assert DATASETS["fashion-mnist"].md5.items() <= dict(FashionMNIST.resources).items()
        assert DATASETS["cifar10"].md5 == {CIFAR10.filename: CIFAR10.tgz_md5}
        assert dict(CIFAR10.train_list + CIFAR10.test_list) == cifar.BATCH_MD5
