"""Fetch one file over HTTP: resume where it broke off, wait when asked to, and check it."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from time import sleep
from typing import TYPE_CHECKING

from rl_tui.engine.data.spec import Callbacks

if TYPE_CHECKING:
    from requests import Response

LONGEST_WAIT = 600  # seconds
_TIMEOUT = (10, 30)  # seconds to connect, and between bytes
_CHUNK_BYTES = 1 << 16
_TEMPORARY = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


@dataclass(frozen=True)
class _Failure:
    problem: str
    retry_after: float = 0  # seconds
    is_final: bool = False


def retrieve(
    url: str, path: Path, md5: str, pauses: Sequence[float], callbacks: Callbacks
) -> str | None:
    """What went wrong at the last attempt, if all of them failed."""
    path.write_bytes(b"")
    remaining, furthest = list(pauses), 0
    while failure := _attempt(url, path, md5, callbacks):
        if (size := path.stat().st_size) > furthest:  # a poor line still gets there in the end
            remaining, furthest = list(pauses), size
        if failure.is_final or not remaining:
            return failure.problem
        if failure.retry_after > LONGEST_WAIT:
            return f"{failure.problem}, and asks us to wait more than {LONGEST_WAIT // 60} minutes"
        pause = max(remaining.pop(0), failure.retry_after)
        callbacks.notice(
            f"Downloading {path.name}: {failure.problem}. Trying again in {pause:.0f} s."
        )
        seconds = math.ceil(pause)
        for waited in range(seconds):  # reporting progress lets the caller cancel
            callbacks.progress(f"waiting to download {path.name}", waited, seconds)
            sleep(1)
    return None


def _attempt(url: str, path: Path, md5: str, callbacks: Callbacks) -> _Failure | None:
    import requests

    callbacks.progress(f"downloading {path.name}", 0, 1)
    headers = {"Accept-Encoding": "identity"}  # or a .gz file may arrive unpacked
    if held := path.stat().st_size:
        headers["Range"] = f"bytes={held}-"
    try:
        with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT) as response:
            if not response.ok:
                return _refusal(response, path)
            _receive(response, path, callbacks)
    except requests.exceptions.ChunkedEncodingError:
        return _Failure("the connection broke off")
    except requests.RequestException as error:
        return _Failure(f"the server cannot be reached ({type(error).__name__})")
    with path.open("rb") as file:
        found = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False))
    if found.hexdigest() == md5:
        return None
    path.write_bytes(b"")
    return _Failure("the file does not have the official checksum")


def _receive(response: "Response", path: Path, callbacks: Callbacks) -> None:
    # A server may ignore Range, and send the whole file.
    is_rest = response.status_code == HTTPStatus.PARTIAL_CONTENT
    with path.open("ab" if is_rest else "wb") as file:
        for chunk in response.iter_content(_CHUNK_BYTES):
            file.write(chunk)
            left = response.raw.length_remaining  # None if the server states no size
            total = file.tell() + (1 if left is None else left)
            callbacks.progress(f"downloading {path.name}", file.tell(), total)


def _refusal(response: "Response", path: Path) -> _Failure:
    status = response.status_code
    problem = f"the server answered {status}"
    if status == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
        path.write_bytes(b"")
        return _Failure(problem)
    is_final = status < HTTPStatus.INTERNAL_SERVER_ERROR and status not in _TEMPORARY
    return _Failure(problem, _seconds(response.headers.get("Retry-After", "0")), is_final)


def _seconds(retry_after: str) -> float:
    """The header holds a number of seconds or a date."""
    import urllib3

    try:
        return urllib3.Retry().parse_retry_after(retry_after)
    except (urllib3.exceptions.InvalidHeader, ValueError):
        return 0
