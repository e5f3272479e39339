"""Every name that a release made public can still be imported."""

import re
from importlib import import_module
from pathlib import Path

import rl_tui
import rl_tui.plugins

HERE = Path(__file__).parent


def test_released_imports_keep_working():
    lines = (HERE / "released_names.txt").read_text().splitlines()
    released = [line.split() for line in lines if not line.startswith("#")]
    current = [[each.__name__, *each.__all__] for each in (rl_tui, rl_tui.plugins)]
    lost = [
        f"{module}.{name}"
        for module, *names in released + current
        for name in names
        if not hasattr(import_module(module), name)
    ]
    assert released and not lost


def test_the_manual_shows_only_public_imports():
    root = HERE.parents[1]
    manual = "".join(page.read_text() for page in (root / "README.md", *root.glob("docs/*.md")))
    assert set(re.findall(r"^(?:from|import) (rl_tui\S*)", manual, re.M)) == {
        "rl_tui",
        "rl_tui.plugins",
    }
