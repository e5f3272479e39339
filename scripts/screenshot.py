"""Make docs/figures/app.svg: the app, after it has run the quickstart preset."""

import asyncio
import os
import re
import tempfile
from pathlib import Path

from rl_tui.threads import ONE_THREAD
from rl_tui.tui.shell.app import LabApp
from rl_tui.tui.state import Start

TARGET = Path(__file__).parents[1] / "docs" / "figures" / "app.svg"
SIZE = (160, 39)
PATIENCE = 600


async def screenshot() -> str:
    app = LabApp(Start("quickstart"))
    async with app.run_test(size=SIZE) as pilot, asyncio.timeout(PATIENCE):
        while app.workspace is None or app.workspace.explore.plot.painting is None:
            await asyncio.sleep(0.1)
        explore = app.workspace.explore
        await pilot.press("r")
        while not (explore.shown and explore.shown.run) or explore.shown.run.active:
            await asyncio.sleep(0.1)
        if explore.shown.run.state != "done":
            raise SystemExit(f"the run is {explore.shown.run.state}: {explore.shown.run.error}")
        await asyncio.sleep(3)  # for the last redraw
        return app.export_screenshot(simplify=True)


def main() -> None:
    os.environ.update(ONE_THREAD)
    os.environ.pop("NO_COLOR", None)
    with tempfile.TemporaryDirectory() as folder:
        for name in ("DATA", "CACHE", "RUNS", "STATE"):
            os.environ[f"RL_TUI_{name}"] = str(Path(folder, name.lower()))
        svg = asyncio.run(screenshot())
    # An image may not fetch web fonts where a README shows it, so name only local ones.
    svg = re.sub(r"\s*@font-face \{.*?\}", "", svg, flags=re.DOTALL)
    svg = svg.replace("Fira Code, monospace", "Fira Code, DejaVu Sans Mono, Menlo, monospace")
    svg = svg.replace("<svg ", '<svg xml:space="preserve" ', 1)
    TARGET.write_text(svg, encoding="utf-8")


if __name__ == "__main__":
    main()
