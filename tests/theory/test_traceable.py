"""Each file of the theory names a section of the manual, and that section names the file."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_files_and_the_sections_name_each_other():
    in_code = set()
    for path in (ROOT / "rl_tui/engine/theory").rglob("[!_]*.py"):
        docstring = ast.get_docstring(ast.parse(path.read_text(encoding="utf-8")))
        titles = re.findall(r"See docs/theory\.md: (.+)\.$", docstring, re.MULTILINE)
        assert titles, f"{path.name} names no section"
        in_code |= {(title, path.name) for title in titles}
    page = (ROOT / "docs/theory.md").read_text(encoding="utf-8")
    in_page = {
        (section.splitlines()[0], name)
        for section in re.split(r"^#+ ", page, flags=re.MULTILINE)
        for name in re.findall(r"`(\w+\.py)`", section)
    }
    assert in_code and in_code == in_page
