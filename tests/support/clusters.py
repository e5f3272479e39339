"""What the tests of Dask and of SLURM share."""

import re
import subprocess
from pathlib import Path

import psutil
import pytest

MANUAL = Path(__file__).parents[2] / "docs" / "clusters.md"


def documented(language, holding):
    """The manual's one example that holds these words."""
    blocks = re.findall(rf"```{language}\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    (block,) = (each for each in blocks if holding in each)
    return block


def listening(*processes):
    return {
        each.laddr.ip
        for process in processes
        for each in process.net_connections()
        if each.status == psutil.CONN_LISTEN
    }


@pytest.fixture
def certificates(tmp_path, monkeypatch):
    """TLS for the processes that the test starts, set up by the manual's own commands."""
    monkeypatch.setenv("HOME", str(tmp_path))
    subprocess.run(["sh", "-ec", documented("sh", "openssl")], check=True, capture_output=True)
