import pickle
from importlib.util import find_spec

import numpy as np
import pytest
import scipy
from sklearn.datasets import load_digits
from sklearn.metrics.pairwise import rbf_kernel

from rl_tui.engine.core import limits
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.data import FEATURES, Callbacks, DataSpec, Folders, describe, load
from rl_tui.engine.data.features import check_features, feature_map, pretrained
from rl_tui.engine.data.features.base import Inputs
from rl_tui.engine.data.features.device import computing_on, gpu
from rl_tui.engine.data.features.scattering import scatter
from rl_tui.engine.data.prepare.spectrum import eigen_decompose

needs_torch = pytest.mark.skipif(not find_spec("timm"), reason="needs the torch extra")


@pytest.mark.parametrize("name", [name for name in FEATURES if not name.endswith(":NAME")])
def test_every_map_keeps_the_contract(name, saved, rng, folders, tmp_path):
    path = saved(rng.integers(0, 256, (30, 5, 7, 3), np.uint8))
    spec = DataSpec(str(path), features=name, dim=20)
    shape = describe(spec, folders)
    pool = load(spec, folders)
    assert pool.rows.shape == (shape.rows, shape.dim)
    assert not shape.prepared and describe(spec, folders).prepared
    moment = pool.rows.T @ pool.rows / 30
    assert np.allclose(pool.basis * pool.spectrum @ pool.basis.T, moment, atol=1e-12 * moment.max())
    assert pool.rank == np.linalg.matrix_rank(pool.rows)

    def elsewhere(function, items):
        return map(pickle.loads(pickle.dumps(function)), items)

    again = load(spec, Folders(tmp_path, tmp_path / "other"), Callbacks(map=elsewhere))
    assert again.fingerprint == pool.fingerprint and np.array_equal(again.rows, pool.rows)
    reseeded = load(DataSpec(str(path), features=name, dim=20, seed=1), folders)
    assert (reseeded.fingerprint != pool.fingerprint) == FEATURES[name].takes_dim
    assert np.allclose(reseeded.rows, pool.rows) != FEATURES[name].takes_dim


def kernel_of(name, z, p=200_000, **options):
    inputs = Inputs(z, z.shape[1:], np.sqrt(z.var(axis=0).sum()))
    x = feature_map(name).build(inputs, DataSpec("", features=name, dim=p, **options)).apply(z)
    return x @ x.T / p


@pytest.mark.parametrize(
    "name", ["random:erf", "random:sign", "random:relu", "fourier", "gradient"]
)
def test_random_maps_tend_to_their_kernels(name, rng):
    z = rng.normal(size=(6, 4))
    gram = z @ z.T / 4
    norms = np.sqrt(np.outer(np.diag(gram), np.diag(gram)))
    angle = np.arccos(np.clip(gram / norms, -1, 1))
    relu = norms * (np.sin(angle) + (np.pi - angle) * np.cos(angle)) / (2 * np.pi)
    widths = np.sqrt(1 + 2 * np.diag(gram))
    expected = {
        "random:erf": 2 / np.pi * np.arcsin(2 * gram / np.outer(widths, widths)),
        "random:sign": 1 - 2 * angle / np.pi,
        "random:relu": relu,
        "fourier": rbf_kernel(z, gamma=0.5 / z.var(axis=0).sum()),
        "gradient": relu + gram * (np.pi - angle) / (2 * np.pi),
    }[name]
    assert abs(kernel_of(name, z, scale_features=True) - expected).max() < 0.02 * expected.max()


def test_f_is_unscaled_by_default_and_shared_between_activations(saved, pool_of):
    path = saved(np.vstack([np.eye(16), -np.eye(16)]))
    relu = pool_of(path, features="random:relu", dim=200).rows
    F = relu[:16] - relu[16:]
    assert scipy.stats.kstest(F.ravel(), "norm").pvalue > 1e-3
    assert np.allclose(pool_of(path, features="random:tanh", dim=50).rows[:16], np.tanh(F[:, :50]))
    scaled = pool_of(path, features="random:erf", dim=200, scale_features=True)
    assert np.allclose(scaled.rows[:16], scipy.special.erf(F / 4))


def test_preprocessing(saved, pool_of, rng):
    colour = rng.integers(0, 256, (20, 4, 4, 3), np.uint8)
    path = saved(colour)
    gray = (colour @ [0.299, 0.587, 0.114]).reshape(20, 16)
    gray -= gray.mean(axis=0)
    assert pool_of(path).preprocess == "paper"
    assert np.allclose(pool_of(path).rows, gray / gray.std(), atol=1e-13)
    flat = colour.reshape(20, 48)
    assert np.array_equal(pool_of(path, preprocess="none").rows, flat)
    assert np.allclose(pool_of(path, preprocess="center").rows, flat - flat.mean(axis=0))
    assert pool_of(saved(flat, "flat")).preprocess == "none"


def test_digits_are_scikit_learns(pool_of):
    pool, digits = pool_of("digits", preprocess="none"), load_digits()
    assert np.array_equal(pool.rows, digits.data) and np.array_equal(pool.labels, digits.target)
    assert pool.class_names == tuple("0123456789") and pool.rank == 61


@pytest.mark.parametrize("decades", [2, 7, 11])
@pytest.mark.parametrize(("rows", "rank"), [(200, 40), (200, 25), (30, 25), (30, 30)])
def test_small_eigenvalues_are_told_from_zeros(decades, rows, rank, rng):
    left, right = (np.linalg.qr(rng.normal(size=(n, rank)))[0] for n in (rows, 40))
    singular = np.logspace(-decades, 0, rank)
    spectrum, basis = eigen_decompose(left * singular @ right.T, lambda *_: None)
    assert np.count_nonzero(spectrum) == rank
    assert np.allclose(spectrum[-rank:], singular**2 / rows, rtol=1e-3, atol=0)
    assert np.allclose(basis.T @ basis, np.eye(40))


def test_constant_and_duplicate_columns_only_lower_the_rank(saved, pool_of, rng):
    X = rng.normal(size=(50, 4))
    path = saved(np.column_stack([X, X[:, 0], np.full(50, 1e9 + 0.1), np.zeros(50)]))
    assert pool_of(path, preprocess="center").rank == 4
    assert pool_of(path).rank == 5


def test_raw_mnist_has_rank_661(image_sets, folders):
    pool = load(DataSpec("mnist"), Folders(image_sets, folders.cache))
    if pool.size != 10_000:
        pytest.skip("the known rank is that of the test split")
    assert (pool.rank, pool.origin) == (661, "test split, 10,000 images")


def test_scattering_is_kymatios_at_three_scales(saved, pool_of, rng):
    import kymatio

    images = rng.random((3, 28, 28))
    pool = pool_of(saved(images), features="scattering", preprocess="none")
    expected = kymatio.Scattering2D(J=3, shape=(28, 28), L=8, frontend="numpy")(images)
    assert pool.dim == 1953 and np.allclose(pool.rows, expected.reshape(3, -1), rtol=1e-12)


@needs_torch
def test_scattering_in_torch_agrees_with_numpy(rng):
    images = rng.random((2, 9, 12, 3))
    assert np.allclose(scatter(images, "cpu"), scatter(images, None), rtol=1e-9, atol=1e-12)


@needs_torch
def test_a_device_computes_in_full_precision_and_leaves_torch_as_it_was():
    import torch

    convolutions = torch.backends.cudnn.conv
    before = convolutions.fp32_precision
    with pytest.raises(InputError, match="CUDA_VISIBLE_DEVICES"), computing_on("cuda"):
        assert convolutions.fp32_precision == "ieee" != before
        raise torch.OutOfMemoryError
    assert convolutions.fp32_precision == before


@needs_torch
def test_a_gpu_gives_the_features_of_the_cpu(rng, monkeypatch):
    import timm

    if not (device := gpu()):
        pytest.skip("needs a GPU")
    images = rng.random((16, 32, 32, 3))
    assert np.allclose(scatter(images, device), scatter(images, None), rtol=1e-9, atol=1e-12)
    model = timm.create_model("resnet18").eval()
    monkeypatch.setattr(pretrained, "_model", lambda name, device: model.to(device))
    here, there = (pretrained._embed(images, "", 1, each) for each in ("cpu", device))
    assert np.linalg.norm(there - here) < 1e-5 * np.linalg.norm(here)


def test_a_table_has_no_scattering(saved, pool_of):
    with pytest.raises(InputError, match="needs images"):
        pool_of(saved(np.eye(4)), features="scattering")


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(limits, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r'pip install "\.\[torch\]"'):
        check_features("pretrained:resnet18")


@needs_torch
def test_pretrained_features_are_what_the_classifier_reads(saved, pool_of, rng, monkeypatch):
    import timm
    import torch

    # Random weights stand in for the download.
    model = timm.create_model("resnet18.a1_in1k").eval()
    create = timm.create_model
    monkeypatch.setattr(
        timm, "create_model", lambda name, pretrained: model if pretrained else create(name)
    )
    images = rng.integers(0, 256, (2, 224, 224, 3), np.uint8)
    path = saved(images)
    pool = pool_of(path, features="pretrained:timm/resnet18.a1_in1k")
    pretrained._model.cache_clear()
    x = (images / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    with torch.inference_mode():
        logits = model(torch.tensor(x).float().permute(0, 3, 1, 2))
        assert torch.allclose(model.fc(torch.tensor(pool.rows).float()), logits, atol=1e-4)
    assert pool.dim == 512
    with pytest.raises(InputError, match=r"Did you mean 'resnet18\.a1_in1k'"):
        pool_of(path, features="pretrained:resnet18.a1_in1")
