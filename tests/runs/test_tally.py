"""The time left, against a queue whose durations are known."""

import pytest

from rl_tui.engine.core.results import Results
from rl_tui.engine.planning.tasks import Task
from rl_tui.runs.tally import Tally

TWO_WORKERS = ["one", "two"]


def task(kind, dim=100):
    return Task("curve", None, "", True, kind, 0, [{"dim": dim}], slow=True, seconds=0.1)


def finish(tally, done, seconds):
    tally.count(done, [{"status": "ok", "kind": done.kind}], seconds)


def test_quick_fits_say_nothing_of_a_slow_theory():
    fits, points = [task("fit")] * 10, [task("theory")] * 3 + [task("theory", dim=200)]
    tally = Tally(Results())
    tally.expect(fits + points)
    for each in fits[:4]:
        finish(tally, each, 1.0)
    assert tally.progress(TWO_WORKERS).seconds_left is None
    finish(tally, points[0], 0.0)  # from the cache
    assert tally.progress(TWO_WORKERS).seconds_left is None
    finish(tally, points[1], 60.0)
    assert tally.progress(TWO_WORKERS).seconds_left == pytest.approx((6 + 60 + 4 * 60) / 2)
