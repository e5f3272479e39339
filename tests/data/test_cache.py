import errno
import fcntl
import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np
import pytest

from rl_tui.engine.core import limits
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.data import (
    Callbacks,
    DataSpec,
    clear_cache,
    describe,
    list_cache,
    load,
    load_prepared,
)
from rl_tui.engine.data.readers import contents

SPEC = DataSpec("digits", features="random:relu", dim=30)
PRELUDE = """
import os, resource, signal, sys, time
from pathlib import Path
import filelock, h5py
from rl_tui.engine.data import *
from rl_tui.engine.core import limits
from rl_tui.engine.core.errors import InputError
folders = Folders(Path(sys.argv[1]), Path(sys.argv[1]))
spec = DataSpec("digits", features="random:relu", dim=30)
"""


def start(script, folder):
    command = [sys.executable, "-c", PRELUDE + script, str(folder)]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True)


def endings(folder):
    return sorted(path.suffix for path in folder.iterdir())


def test_a_pool_is_a_shared_map_of_an_ordinary_hdf5_file(folders):
    pool = load(SPEC, folders)
    assert isinstance(pool.rows, np.memmap)
    assert pool.rows.flags.aligned and not pool.rows.flags.writeable
    with h5py.File(pool.file) as file:
        assert np.array_equal(file["rows"], pool.rows) and np.array_equal(file["basis"], pool.basis)
    light, whole = pickle.dumps(pool), pickle.dumps(pool.in_memory())
    assert len(light) < 1000
    copies = [pickle.loads(light)]
    clear_cache(folders.cache)
    for copy in [*copies, pickle.loads(whole), load_prepared(SPEC, folders)]:
        assert np.array_equal(copy.rows, pool.rows) and np.array_equal(copy.labels, pool.labels)
        assert (copy.fingerprint, copy.origin) == (pool.fingerprint, pool.origin)


def test_looking_writes_nothing(folders):
    describe(SPEC, folders)
    assert load_prepared(SPEC, folders).dim == 30
    assert load_prepared(DataSpec("digits", features="scattering"), folders) is None
    assert load_prepared(DataSpec("mnist"), folders) is None
    assert not folders.cache.exists() and not folders.data.exists()


def test_the_key_is_the_content_and_not_the_path(saved, pool_of, folders, images):
    first = pool_of(saved(images, "a"))
    same = pool_of(saved(np.asfortranarray(images.astype(">f4")), "b"), seed=5, dim=9)
    assert same.file == first.file and same.origin.startswith("b.npy")
    labelled = pool_of(saved(name="c", X=images, labels=np.arange(12) % 2))
    assert labelled.fingerprint == first.fingerprint and labelled.labels is not None
    assert labelled.label_fingerprint != first.label_fingerprint
    images[3, 2, 1] ^= 1
    assert pool_of(saved(images, "a")).fingerprint != first.fingerprint


def test_a_large_file_is_read_once_and_again_when_it_changes(saved, folders, rng, monkeypatch):
    X = rng.integers(0, 256, (110_000, 10), np.uint8)
    path = saved(X)
    spec = DataSpec(str(path))
    assert load_prepared(spec, folders) is None
    first = load(spec, folders)
    with monkeypatch.context() as patch:
        patch.delattr(contents, "_decode")
        assert load(spec, folders).file == load_prepared(spec, folders).file == first.file
    before = path.stat()
    X[-1, -1] ^= 1
    os.utime(saved(X), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert not describe(spec, folders).prepared
    assert np.array_equal(load(spec, folders).rows, X)


@pytest.mark.parametrize("fault", ["empty", "truncated", "longer", 20, 70, 4100, 5000, 250_000, -1])
def test_a_damaged_file_is_rebuilt_with_a_notice(fault, folders, notices):
    pool = load(SPEC, folders)
    rows, content = np.array(pool.rows), bytearray(pool.file.read_bytes())
    if isinstance(fault, int):
        content[fault] ^= 1
    else:
        content = {"empty": b"", "truncated": content[:-800], "longer": content + b"x"}[fault]
    pool.file.write_bytes(content)
    assert load_prepared(SPEC, folders).file is None
    assert np.array_equal(load(SPEC, folders, Callbacks(notice=notices.append)).rows, rows)
    assert len(notices) == 1 and "damaged" in notices[0]


@pytest.mark.parametrize("stage", ["preparing", "spectrum"])
def test_cancelling_leaves_nothing(stage, folders):
    def cancel(label, done, total):
        if label.startswith(stage) and done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        load(SPEC, folders, Callbacks(progress=cancel))
    assert endings(folders.cache) == []


PAUSED = """
def pause(label, done, total):
    if label.startswith("spectrum"):
        print("halfway", flush=True)
        sys.stdin.readline()
print(load(spec, folders, Callbacks(progress=pause)).fingerprint)
"""


@pytest.mark.parametrize("killed", [False, True])
def test_a_second_preparer_waits_for_the_first_or_takes_over(killed, folders):
    labels = []
    with start(PAUSED, folders.cache) as first:
        assert first.stdout.readline() == "halfway\n"
        clear_cache(folders.cache)
        assert endings(folders.cache) == [".lock", ".part"]  # a living preparer's are left alone

        def progress(label, done, total):
            labels.append(label.split()[0])
            first.kill() if killed else first.stdin.close()

        pool = load(SPEC, folders, Callbacks(progress=progress))
        assert killed or first.stdout.read().split()[-1] == pool.fingerprint
    assert labels[0] == "waiting" and ("preparing" in labels) == killed
    assert endings(folders.cache) == [".h5"]


def test_what_a_killed_preparer_left_goes_with_the_next_preparation(folders):
    with start(PAUSED, folders.cache) as first:
        first.stdout.readline()
        first.kill()
    assert endings(folders.cache) == [".lock", ".part"] and list_cache(folders.cache) == []
    load(DataSpec("digits"), folders)
    assert endings(folders.cache) == [".h5"]


def test_a_write_that_fails_is_a_clear_error(folders):
    script = """
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
def limit(size): resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
for size, stage in ((1000, ""), (100_000, ""), (100_000, "preparing"), (1000, "spectrum")):
    limit(resource.RLIM_INFINITY if stage else size)
    try:
        load(spec, folders, Callbacks(progress=lambda at, *_: at.startswith(stage) and limit(size)))
    except InputError as error:
        print(error)
"""
    with start(script, folders.cache) as process:
        output, errors = process.communicate()
    assert (process.returncode, errors) == (0, "")
    assert output.count("cannot write to the cache folder") == 4
    assert endings(folders.cache) == []


def test_too_little_disk_is_refused_before_the_work(folders, monkeypatch):
    full = limits.shutil.disk_usage("/")._replace(free=2000)
    monkeypatch.setattr(limits.shutil, "disk_usage", lambda folder: full)
    with pytest.raises(InputError, match=r"needs 518\.9 kB of disk, .* has 2\.0 kB free"):
        load(SPEC, folders)


def test_a_read_only_cache_serves_what_it_has_and_says_so_otherwise():
    script = """
load(spec, folders)
folders.cache.chmod(0o555)
if os.getuid() == 0:
    os.setuid(65534)
print(load(spec, folders).dim)
try:
    load(DataSpec("digits"), folders)
except InputError as error:
    print(error)
"""
    # Not in tmp_path, which another user cannot enter.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, start(script, folder) as process:
        output, errors = process.communicate()
        Path(folder).chmod(0o700)
    assert errors == "" and output.startswith("30\ncache-dir: cannot write")
    assert "Permission denied" in output


def test_a_file_system_without_locks_still_works(folders, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", refuse)
    assert load(SPEC, folders).dim == 30 and endings(folders.cache) == [".h5"]


def test_clearing_removes_only_what_is_ours(folders, tmp_path):
    load(SPEC, folders)
    load(DataSpec("digits"), folders)
    outside = tmp_path / "thesis.h5"
    outside.write_text("mine")
    others = [folders.cache / name for name in ("notes.h5", f"rl-tui-{'0' * 32}.h5")]
    others[0].write_text("mine")
    others[1].symlink_to(outside)
    raw, relu = sorted(list_cache(folders.cache), key=lambda entry: entry.description, reverse=True)
    assert relu.description == "digits + random:relu, paper preprocessing, 1,797 × 30, seed 0"
    assert relu.bytes == relu.path.stat().st_size
    for name in ("", "*", "..", "../thesis.h5", str(outside), "notes.h5", "0" * 32):
        with pytest.raises(InputError, match="unknown cache entry"):
            clear_cache(folders.cache, [raw.key, name])
    assert clear_cache(folders.cache, [raw.key[:8]]) == [raw]
    assert clear_cache(folders.cache) == [relu]
    assert set(folders.cache.iterdir()) == set(others) and outside.read_text() == "mine"
