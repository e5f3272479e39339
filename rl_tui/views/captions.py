"""A chart's words for its sources: what sets each apart, and what they all share."""

import re
from dataclasses import dataclass

from rl_tui.engine.config.wording import stem_of, words_of
from rl_tui.engine.core import quantities
from rl_tui.engine.experiments.options import SourceOptions
from rl_tui.engine.report.summary import RunSummary


@dataclass(frozen=True)
class Captions:
    shared: str
    own: dict[str, str]  # by the source's name; no two are the same

    def reworded(self, heading: str) -> str:
        """A stored heading that starts with a source's name."""
        for name in sorted(self.own, key=len, reverse=True):
            if re.match(re.escape(name) + "( ·|,) ", heading):
                return (self.own[name] + heading.removeprefix(name)).lstrip(" ·,")
        return heading


def captions_of(summary: RunSummary) -> Captions:
    facts = {name: its for (name, _), its in summary.facts.items()}
    words = {
        name: words_of(summary.config.experiment, source, facts.get(name))
        for name, source in summary.sources.items()
    }
    same = [len(set(part)) == 1 for part in zip(*words.values(), strict=True)]
    own = {}
    for name, source in summary.sources.items():
        apart = [part for part, shared in zip(words[name], same, strict=True) if not shared]
        marks = _marks(source)
        own[name] = name if marks is None else ", ".join(filter(None, (*apart, *marks)))
    if len(own) > 1 and len(set(own.values()) - {""}) < len(own):
        own = {name: name for name in own}
    first = next(iter(words.values()))
    title = summary.config.session.title.lower()
    shared = (part for part, x in zip(first, same, strict=True) if x and part.lower() not in title)
    return Captions(", ".join(shared), own)


def _marks(source: SourceOptions) -> list[str] | None:
    """What a made-up name says beyond the data, features and labels; None for the user's own."""
    rest = source.name.removeprefix(stem_of(source.data, source.features))
    if rest == source.name or not re.match(r"$| (\w+=|[#(])", rest):
        return None
    pairs = (mark.partition("=") for mark in re.split(r" (?=\w+=|[#(])", rest)[1:])
    return [
        f"{quantities.label(key)} = {value}" if equals else key
        for key, equals, value in pairs
        if key not in ("labels", "classes")
    ]
