"""Advice that names flags, put in the form's terms."""

import re
from functools import cache

_SETTING = re.compile(r"\b([Pp]ass|[Uu]se|try|or|with) --([a-z][a-z0-9-]*) ([\w-]+)")
_FLAG = re.compile(r"(?<!\S)--([a-z][a-z0-9-]*)")
_VERBS = {"Pass": "Set", "Use": "Set", "or": "or set", "with": "by setting"}
_NO_VALUES = ("or", "and", "a", "to", "choose")


def for_the_form(text: str) -> str:
    """For instance, "use --solver auto" becomes "set “solver” to auto"."""
    labels = _labels()

    def setting(found: re.Match[str]) -> str:
        verb, flag, value = found.groups()
        if flag not in labels or value in _NO_VALUES:
            return found[0]
        return f"{_VERBS.get(verb, 'set')} {labels[flag]} to {value}"

    return _FLAG.sub(lambda found: labels.get(found[1], found[0]), _SETTING.sub(setting, text))


@cache
def _labels() -> dict[str, str]:
    # Here, since the first frame is drawn before the engine is loaded.
    from rl_tui.engine.config.fields import all_options

    options = all_options().values()
    return {each.flag[2:]: f"“{each.label}”" for each in options if each.traits.section}
