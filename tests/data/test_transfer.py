import hashlib
from email.utils import formatdate

import pytest

from rl_tui.engine.data import Callbacks
from rl_tui.engine.data.datasets import transfer

SIZE = 1 << 22


@pytest.fixture
def slept(monkeypatch):
    seconds = []
    monkeypatch.setattr(transfer, "sleep", seconds.append)
    return seconds


@pytest.fixture
def get(site, rng, tmp_path, slept):
    """Fetch one file, in two attempts. None means that it arrived whole."""
    content = site.files["/file"] = rng.bytes(SIZE)

    def retrieve(**means):
        path, md5 = tmp_path / "file", hashlib.md5(content).hexdigest()
        problem = transfer.retrieve(f"{site.url}/file", path, md5, (1,), Callbacks(**means))
        assert (path.read_bytes() == content) == (problem is None)
        return problem

    return retrieve


def test_a_broken_download_goes_on_where_it_stopped_for_as_long_as_it_gains(get, site):
    site.faults += ["half"] * 5
    seen = []
    assert get(progress=lambda label, done, total: seen.append((done, total))) is None
    assert len(site.requests) == 6 and site.bytes_sent == SIZE
    sizes = [done for done, total in seen if total == SIZE]
    assert sizes == sorted(set(sizes)) and sizes[-1] == SIZE


def test_a_server_that_ignores_range_sends_it_all_again(get, site):
    site.honours_range = False
    site.faults += ["half"]
    assert get() is None and site.bytes_sent == 1.5 * SIZE
    site.faults += ["half"] * 9
    assert get() == "the connection broke off" and len(site.faults) == 7


@pytest.mark.parametrize("fault", [416, "wrong"])
def test_a_part_that_cannot_be_completed_is_dropped(fault, get, site, tmp_path):
    site.faults += ["half", fault]
    assert get() is not None and (tmp_path / "file").stat().st_size == 0


@pytest.mark.parametrize(
    ("status", "header", "seconds"),
    [(503, "40", 40), (429, "7", 7), (503, "0", 1), (503, "soon", 1), (503, formatdate(0), 1)],
)
def test_retry_after_sets_the_pause(status, header, seconds, get, site, slept, notices):
    site.faults, site.retry_after = [status], header
    assert get(notice=notices.append) is None and sum(slept) == seconds
    assert notices == [
        f"Downloading file: the server answered {status}. Trying again in {seconds} s."
    ]


@pytest.mark.parametrize("header", ["3600", "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_a_long_wait_is_reported_and_not_cut_short(header, get, site, slept):
    site.faults, site.retry_after = [503], header
    assert "wait more than 10 minutes" in get() and not slept and len(site.requests) == 1


def test_a_wait_can_be_cancelled(get, site, slept):
    def cancel(label, done, total):
        if label.startswith("waiting") and done == 2:
            raise KeyboardInterrupt

    site.faults, site.retry_after = [503], "300"
    with pytest.raises(KeyboardInterrupt):
        get(progress=cancel)
    assert sum(slept) == 2
