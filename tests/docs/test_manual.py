"""The manual's links lead somewhere, and its commands use flags that exist."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pytest
import typer

from rl_tui.cli.app import app

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
# Its commands use the options of its own plug-ins, and tests/extending/ runs them.
WITH_PLUGINS = "extending.md"


def prose(page: Path) -> str:
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def anchors(page: Path) -> set[str]:
    """As GitHub makes them: a repeated heading gets -1, -2, …"""
    text, seen = prose(page), Counter[str]()
    found = set(re.findall(r'<a id="([^"]+)">', text))
    for heading in re.findall(r"^#+ (.+)$", text, re.MULTILINE):
        slug = re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
        found.add(f"{slug}-{seen[slug]}" if seen[slug] else slug)
        seen[slug] += 1
    return found


def resolves(link: str, page: Path) -> bool:
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def commands(page: Path) -> Iterator[list[str]]:
    """The words after `rl-tui`, for each command in a shell block."""
    for language, block in FENCE.findall(page.read_text(encoding="utf-8")):
        if language in ("sh", "console"):
            lines = block.replace("\\\n", " ")
            for line in re.findall(r"^(?:\$ )?(?:\w+=\S+ )*rl-tui\b(.*)$", lines, re.MULTILINE):
                yield shlex.split(line, comments=True)


def unknown_flags(words: list[str]) -> set[str]:
    command = typer.main.get_command(app)
    while words and not words[0].startswith("-") and hasattr(command, "resolve_command"):
        _, command, words = command.resolve_command(typer.Context(command), words)
    known = {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}
    return {word.partition("=")[0] for word in words if word.startswith("--")} - known - {"--help"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_relative_link_resolves(page):
    links = re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page))
    assert [link for link in links if not resolves(link, page)] == []


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page.name != WITH_PLUGINS], ids=lambda page: page.name
)
def test_every_flag_in_a_shell_block_exists(page):
    assert [(words, flags) for words in commands(page) if (flags := unknown_flags(words))] == []


def test_the_checks_notice_a_fault():
    readme = ROOT / "README.md"
    assert not resolves("docs/absent.md", readme)
    assert not resolves("docs/probe.md#absent", readme)
    assert ["run", "quickstart"] in commands(readme)
    assert unknown_flags(["run", "--lam", "1", "--per-row"]) == {"--per-row"}
