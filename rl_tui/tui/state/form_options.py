"""The options in the form, as their declarations place them."""

from rl_tui.engine.config.fields import Option, all_options
from rl_tui.engine.core.options import SECTIONS

A_FILE = "a file…"

OWN_KEYS = [name for name, option in all_options().items() if option.traits.per_source]


def sections(options: dict[str, Option]) -> dict[str, list[str]]:
    """The keys under each heading."""
    return {
        title: [name for name, option in options.items() if option.traits.section == title]
        for title in SECTIONS
    }


def choices_of(option: Option) -> dict[str, str]:
    """The values to offer, each with what it means."""
    if option.is_switch:
        return {"false": "", "true": ""}
    if (choices := option.choices) is None:
        return {}
    own_file = {A_FILE: choices.or_file} if choices.or_file else {}
    return {name: choices.meaning(name) for name in choices.names} | own_file
