"""Download a named data set: with progress, retries and checksums, and all or nothing."""

import os
import time
from pathlib import Path

from rl_tui.engine.data.limits import require_disk
from rl_tui.engine.data.sources.catalogue import Dataset
from rl_tui.engine.data.sources.staging import staging
from rl_tui.engine.data.spec import Workbench
from rl_tui.engine.errors import InputError

MIRROR_VARIABLE = "RL_TUI_MIRROR"
PAUSES = (1.0, 2.0, 4.0)  # seconds before each further attempt
_TIMEOUT = (10, 30)  # seconds to connect, and between bytes


def download(name: str, dataset: Dataset, folder: Path, bench: Workbench) -> None:
    mirror = os.environ.get(MIRROR_VARIABLE)
    address = f"{mirror.rstrip('/')}/{name}/" if mirror else dataset.address
    with staging(name, folder, bench) as stage:
        if dataset.find(folder):  # another process fetched it while this one waited
            return
        require_disk(dataset.download_bytes, folder, f"downloading {name}", "data-dir")
        for file, md5 in dataset.md5.items():
            if problem := _retrieve(address + file, stage / file, md5, bench):
                wanted = "".join(f"\n  {dataset.address}{file}" for file in dataset.md5)
                raise InputError(
                    f"{name} is not in the data folder, and downloading {address}{file} failed: "
                    f"{problem}. Fetch these files on any machine, and put them in "
                    f"{folder / name} as they are:{wanted}",
                    "data",
                )
        (folder / name).mkdir(exist_ok=True)
        for file in dataset.md5:  # the images last, since it is they that are looked for
            (stage / file).replace(folder / name / file)


def _retrieve(url: str, path: Path, md5: str, bench: Workbench) -> str | None:
    """What went wrong at the last attempt, if all of them failed."""
    import pooch
    import requests

    label = f"downloading {path.name}"
    for pause in (*PAUSES, None):
        bench.progress(label, 0, 1)
        downloader = pooch.HTTPDownloader(
            progressbar=_Bar(label, bench),
            chunk_size=1 << 16,
            timeout=_TIMEOUT,
            headers={"Accept-Encoding": "identity"},  # or a .gz file may arrive unpacked
        )
        try:
            downloader(url, path, None)
        except requests.HTTPError as error:
            status = error.response.status_code if error.response is not None else 500
            problem = f"the server answered {status}"
            if status < 500 and status not in (408, 429):
                break
        except requests.exceptions.ChunkedEncodingError:
            problem = "the connection broke off"
        except requests.RequestException as error:
            problem = f"the server cannot be reached ({type(error).__name__})"
        else:
            if pooch.file_hash(str(path), "md5") == md5:
                return None
            problem = "the file does not have the official checksum"
        if pause is not None:
            bench.notice(f"Downloading {path.name}: {problem}. Trying again in {pause:g} s.")
            time.sleep(pause)
    return problem


class _Bar:
    """The part of a tqdm bar that pooch uses."""

    def __init__(self, label: str, bench: Workbench) -> None:
        self.label, self.bench = label, bench
        self.total = self.done = 0

    def update(self, count: int) -> None:
        self.done += count
        total = self.total or self.done + 1  # a server need not state the size
        self.bench.progress(self.label, min(self.done, total), total)

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        pass
