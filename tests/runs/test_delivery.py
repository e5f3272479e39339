"""Both ends of a delivery, in one process, with every message pickled on its way."""

import asyncio
import pickle
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest

from rl_tui.engine.data import GaussianClusters, Pool, content_key
from rl_tui.runs.executors import delivery
from rl_tui.runs.executors.base import HELD, ClusterError, warm_up


class Line:
    def __init__(self, memory_limit=None):
        self.sizes = []
        self._worker = SimpleNamespace(
            memory_manager=SimpleNamespace(memory_limit=memory_limit, memory_pause_fraction=0.8),
            monitor=SimpleNamespace(get_process_memory=lambda: 0),
            rpc=self._dead_peer,
        )

    def _dead_peer(self, address):
        raise ConnectionResetError

    def __call__(self, function, *arguments):
        message = pickle.dumps(arguments)
        self.sizes.append(len(message))
        if function is delivery._copy:
            return asyncio.run(function(*arguments, self._worker))
        extra = [self._worker] if function is delivery._expect else []
        return function(*pickle.loads(message), *extra)


@pytest.fixture
def pool(monkeypatch):
    monkeypatch.setattr(delivery, "PIECE_BYTES", 100_001)  # so that pieces end within a number
    rows = np.random.default_rng(0).standard_normal((20_000, 50))
    rows.flags.writeable = False
    spectrum, basis = np.linalg.eigh(rows.T @ rows / len(rows))
    yield Pool(rows, np.arange(len(rows)) % 2, ("a", "b"), spectrum, basis.T, "none", "x", "y")
    for run in ("one", "two"):
        delivery.release(run)


def test_a_pool_arrives_whole_in_small_pieces_and_is_never_copied(pool):
    line = Line()
    warm_up()
    tracemalloc.start()
    delivery.send(pool, "one", line)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert pool.rows.nbytes < peak < 1.3 * pool.rows.nbytes
    assert max(line.sizes) < 101_000
    held = HELD[content_key(pool)]
    for name in ("rows", "labels", "spectrum", "basis"):
        assert np.array_equal(getattr(held, name), getattr(pool, name))
    assert held.rows.flags.aligned
    assert not held.rows.flags.writeable


def test_a_model_travels_the_same_way(pool):
    model, line = GaussianClusters(np.ones(1), np.zeros((1, 200)), np.eye(200)[None]), Line()
    delivery.send(model, "one", line)
    assert max(line.sizes) < 101_000
    assert np.array_equal(HELD[content_key(model)].covariances, model.covariances)


def test_the_runner_steps_in_for_a_dead_peer(pool):
    delivery.send(pool, "one", Line(), peer="a dead one")
    assert np.array_equal(HELD[content_key(pool)].rows, pool.rows)


def test_two_runs_share_one_copy_until_both_end(pool):
    second = Line()
    delivery.send(pool, "one", Line())
    delivery.send(pool, "two", second)
    assert len(second.sizes) == 1
    delivery.release("one")
    assert content_key(pool) in HELD
    delivery.release("two")
    assert content_key(pool) not in HELD


def test_a_worker_that_dask_would_pause_refuses(pool):
    with pytest.raises(ClusterError, match=r"pauses it at 8\.0 MB"):
        delivery.send(pool, "one", Line(memory_limit=10_000_000))
