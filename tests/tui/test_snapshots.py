"""After a change of the looks: pytest tests/tui/test_snapshots.py --snapshot-update"""

import pytest

from rl_tui.tui.shell.app import LabApp
from rl_tui.tui.state import Start
from tests.tui.driver import Driver

SESSION = """
loss = ["square", "hinge"]
lam = [0.1, 1]
alpha = "0.5:4:8"
dim = 20
seeds = 1
workers = 1
source = [{ data = "gaussian" }, { data = "mixture" }]
"""


@pytest.mark.parametrize(
    ("size", "keys", "sign"),
    [((80, 24), ["e"], "ridge"), ((200, 50), ["ctrl+t", "left"], "α = 4")],
    ids=["small-dark-form", "large-light-cursor"],
)
def test_explore(snap_compare, config_file, size, keys, sign):
    async def prepare(pilot):
        app = Driver(pilot)
        await app.settled()
        await app.press(*keys)
        await app.sees(sign)
        await app.settled()
        # The cursor's readings take rows from the chart, which is then drawn once more.
        await pilot.pause()
        plot = app.explore.plot
        await app.until(lambda: len(plot._chart._lines) == plot._chart.size.height)

    app = LabApp(Start(str(config_file(SESSION))))
    assert snap_compare(app, terminal_size=size, run_before=prepare)
