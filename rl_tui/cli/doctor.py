"""`doctor`: what this installation has, and what its terminal can draw."""

import os
import platform
import shutil
from importlib import metadata
from pathlib import Path

from rich.text import Text

import rl_tui
from rl_tui.cli.arguments import CacheDir, DataDir, RunsDir
from rl_tui.cli.terminal import out
from rl_tui.engine.core.machine import available_cores, format_bytes, process_memory
from rl_tui.runs.storage import Places
from rl_tui.threads import ONE_THREAD

PACKAGES = ("numpy", "scipy", "scikit-learn", "cvxpy", "h5py", "kymatio", "textual", "plotext")
EXTRAS = {"torch": ("torch", "torchvision", "timm"), "cluster": ("distributed", "dask-jobqueue")}


def doctor_command(
    data_dir: DataDir = None, cache_dir: CacheDir = None, runs_dir: RunsDir = None
) -> None:
    places = Places.find(data_dir, cache_dir, runs_dir)
    sections = {
        "Versions": {
            "rl-tui": rl_tui.__version__,
            "python": f"{platform.python_version()} on {platform.system()} {platform.machine()}",
            **{package: _version(package) or "MISSING" for package in PACKAGES},
        },
        "BLAS and threads": _numerics(),
        "Extras": {extra: _extra(extra, packages) for extra, packages in EXTRAS.items()},
        "Folders": {name: _folder(path) for name, path in vars(places).items()},
        "Terminal": _terminal(),
    }
    for heading, entries in sections.items():
        out.say(heading, "bold")
        for name, value in entries.items():
            out.say(Text.assemble(f"  {name:<14}", value))


def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def _extra(extra: str, packages: tuple[str, ...]) -> str:
    if all(map(_version, packages)):
        return ", ".join(f"{package} {_version(package)}" for package in packages)
    return f'not installed; in a clone: pip install ".[{extra}]"'


def _numerics() -> dict[str, str]:
    import scipy.linalg  # noqa: F401 (loads its BLAS, so that it can be seen)
    import threadpoolctl

    libraries = {
        f"{each['internal_api']} {each['version']} ({each.get('architecture', 'any')}),"
        f" {each['num_threads']} thread(s)"
        for each in threadpoolctl.threadpool_info()
        if each["user_api"] == "blas"
    }
    return {
        "BLAS": "; ".join(sorted(libraries)) or "none that reports itself",
        "here": " ".join(f"{name}={os.environ.get(name, '')}" for name in list(ONE_THREAD)[:3]),
        "workers": f"{available_cores()} of {os.cpu_count()} cores allowed, one thread each",
        "memory": f"{format_bytes(process_memory())} available",
    }


def _folder(path: Path) -> str:
    nearest = next(each for each in (path, *path.parents) if os.path.exists(each))  # noqa: PTH110
    state = "writable" if nearest.is_dir() and os.access(nearest, os.W_OK) else "NOT writable"
    made = "" if nearest == path else "not made yet, "
    return f"{path} ({made}{state}, {format_bytes(shutil.disk_usage(nearest).free)} free)"


def _terminal() -> dict[str, str]:
    kind = f"TERM={os.environ.get('TERM', '')}" if out.is_terminal else "not a terminal"
    colours = "off (NO_COLOR)" if out.no_color else out.color_system or "none"
    return {
        "size": f"{out.width} x {out.height}, {kind}",
        "colours": colours,
        "drawing": "plain ASCII"
        if out.ascii
        else "Unicode; if ⣀⠤⠒⠉ ●■▲ ░▒▓ ┌─┐ αλ looks broken, use --ascii",
    }
