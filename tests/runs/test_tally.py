"""The time left, against a queue whose durations are known."""

import pytest

from rl_tui.engine.core.results import Results
from rl_tui.engine.planning.tasks import Task
from rl_tui.runs.tally import Tally


def task(kind, dim=100, seconds=0.0):
    at = {"source": "s", "dim": dim}
    return Task("curve", None, "", True, kind, 0, [at], slow=True, seconds=seconds)


def finish(tally, done, seconds):
    tally.count(done, [{"status": "ok", "kind": done.kind}], seconds)


def test_quick_fits_say_nothing_of_a_slow_theory():
    fits, points = [task("fit", seconds=0.1)] * 10, [task("theory")] * 7 + [task("theory", 200)]
    tally, running = Tally(Results()), [(points[2], 0.0), (points[3], 0.0)]
    tally.expect(fits + points)
    for each in fits[:4]:
        finish(tally, each, 1.0)
    assert tally.progress(running).seconds_left is None
    finish(tally, points[0], 0.0)  # from the cache
    assert tally.progress(running).seconds_left is None
    finish(tally, points[1], 60.0)
    assert tally.progress(running).seconds_left == pytest.approx((6 + 5 * 60 + 4 * 60) / 2)


def test_a_long_task_in_hand_counts_for_what_is_left_of_it():
    long, *short = [task("theory", seconds=x) for x in (20, 1, 1, 1, 1)]
    tally = Tally(Results())
    tally.expect([long, *short])
    for each in short[:2]:
        finish(tally, each, 3.0)
    # The long one takes 60 s, and the other worker is done in 5.
    assert tally.progress([(long, 7.0), (short[2], 1.0)]).seconds_left == pytest.approx(53)
