"""Files that an export or a saved config must never replace."""

from pathlib import Path

from rl_tui.engine.config.config import Config
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.data import is_path
from rl_tui.runs.storage.folder import OUR_FILES, RunFolder


def check_replaceable(path: Path, config: Config, field: str) -> None:
    target, out = path.expanduser().resolve(), config.session.out
    becomes_a_run = out is not None and out.expanduser().resolve() == target.parent
    if target.name in OUR_FILES and (becomes_a_run or RunFolder(target.parent).exists()):
        raise InputError(f"{path} is one of a run's own files; choose another name", field)
    for source in config.sources:
        files = (each for each in (source.data, source.labels_file) if each and is_path(each))
        if any(Path(each).resolve() == target for each in files):
            raise InputError(f"{path} is the data of {source.name!r}; choose another name", field)
