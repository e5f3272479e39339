"""The presets, and how long their words hold as their options are changed."""

import re
import tomllib
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from rl_tui.engine.core import quantities
from rl_tui.engine.core.options import Effect
from rl_tui.engine.data import short_name
from rl_tui.engine.experiments.base import Experiment
from rl_tui.engine.experiments.options import SourceOptions

Table = dict[str, Any]
# A longer list is a sweep, of which a title names no values.
LONGEST_SETTING = 3


def presets() -> dict[str, Path]:
    package = Path(__file__).parents[2]
    # A wheel carries the presets inside the package; a checkout keeps them beside it.
    folder = package / "configs" if (package / "configs").is_dir() else package.parent / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


@cache
def preset_tables() -> dict[str, Table]:
    return {name: tomllib.loads(path.read_text("utf-8")) for name, path in presets().items()}


def without_stale_words(
    table: Table,
    experiment: Experiment,
    sources: Sequence[SourceOptions],
    sources_of: Callable[[Table], Sequence[SourceOptions]],
) -> Table:
    """A preset's title, names and panels go once they may no longer be true of the sources."""
    title = table.get("title")
    preset = next((each for each in preset_tables().values() if each["title"] == title), None)
    if preset is None:
        return table
    same_kind = preset.get("experiment", "curve") == experiment.name
    originals = sources_of(preset) if same_kind else ()

    def holds(words: str, source: SourceOptions, among: Sequence[Any], whole: bool) -> bool:
        return any(not any(_changes(words, experiment, its, source, whole)) for its in among)

    kept = dict(table)
    if not all(holds(preset["title"], source, originals, True) for source in sources):
        del kept["title"]
        if kept.get("description") == preset.get("description"):
            kept.pop("description", None)
    if "source" in table:
        kept["source"] = [dict(own) for own in table["source"]]
    for own, source in zip(kept.get("source", ()), sources, strict=False):
        for key in own.keys() & {"name", "panel"}:
            alike = [each for each in originals if getattr(each, key) == own[key]]
            if alike and not holds(own[key], source, alike, False):
                del own[key]
                if key == "panel":
                    own[key] = short_name(source.data)
    return kept


def _changes(
    words: str, experiment: Experiment, old: SourceOptions, new: SourceOptions, whole: bool
) -> Iterator[str]:
    """The changed options that `words` speak of. A title speaks of the `whole` model."""
    spoken, incidental = set(re.findall(r"\w+", words)), {"seed", *experiment.quick(old)}
    for key, was in old:
        now, named = getattr(new, key), bool({key, quantities.label(key)} & spoken)
        if isinstance(was, tuple) and isinstance(now, tuple):
            if named and len(was) <= LONGEST_SETTING and not set(now) <= set(was):
                yield key
        elif was != now and key not in incidental and experiment.effect(key, old) is Effect.MODEL:
            yield from [key] if whole or named or key in ("data", "features") else []
