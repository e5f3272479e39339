"""The terminal application. docs/app.md describes it."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rl_tui.threads import ONE_THREAD


def main(
    config: str | None = None,
    *,
    ascii: bool = False,
    data_dir: Path | None = None,
    cache_dir: Path | None = None,
    runs_dir: Path | None = None,
) -> None:
    """Open a TOML file or a preset; with neither, the last session. Raises InputError."""
    from rl_tui.tui.shell.app import LabApp
    from rl_tui.tui.state import Start

    os.environ.update(ONE_THREAD)
    folders = {"data_dir": data_dir, "cache_dir": cache_dir, "runs_dir": runs_dir}
    app = LabApp(Start(config, ascii, {key: path for key, path in folders.items() if path}))
    with _stderr_on_the_terminal():
        error = app.run()
    if error:
        raise error
    if app.return_code:
        raise SystemExit(app.return_code)


@contextmanager
def _stderr_on_the_terminal() -> Iterator[None]:
    """Textual draws on stderr, which the user may have sent to a file."""
    sys.stderr.flush()
    own = os.dup(2)
    os.dup2(1, 2)
    try:
        yield
    finally:
        sys.stderr.flush()
        os.dup2(own, 2)
        os.close(own)
