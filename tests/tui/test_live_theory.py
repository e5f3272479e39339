"""The theory for real labels follows the form, with no key pressed."""

import threading

import pytest

import rl_tui
from rl_tui.runs.refining import Refiner
from tests.tui.driver import opened


async def test_the_quick_form_comes_first_over_the_last_curve(config_file, store, monkeypatch):
    turns, compute = threading.Semaphore(6), Refiner._compute

    def one_at_a_time(*arguments):
        assert turns.acquire(timeout=90)
        return compute(*arguments)

    monkeypatch.setattr(Refiner, "_compute", one_at_a_time)
    session = config_file('data = "digits"\nclasses = "even/odd"\nn = [50, 100, 200]\n')
    async with opened(session) as app:
        await app.sees("theory alone", "test error", without="Press p")
        await app.fill("lam", "3")
        await app.sees("quick form first: 3 points to go", "before the change")
        turns.release(3)
        await app.sees("resolved theory: 3 points", "resolved-diagonal theory", "before the change")
        turns.release(3)
        await app.sees("theory alone", without="before the change|resolved-diagonal theory")
        shown = app.explore.plot.summary.rows
    assert not store.all()
    expected = rl_tui.predict(session, lam=3, cache_dir=session.parent / "another").rows
    assert shown == [pytest.approx(row) for row in expected]
