import asyncio
import threading

from textual.app import App

from rl_tui.tui.toolkit.background import Lane


async def test_a_slow_job_never_replaces_a_newer_one_and_waiting_jobs_are_dropped():
    async with App().run_test() as pilot:
        arrived, begun, release = asyncio.Queue(), threading.Event(), threading.Event()
        lane = Lane(pilot.app.screen, arrived.put_nowait)

        def slow():
            begun.set()
            release.wait()
            return f"first, stale: {lane.is_stale()}"

        lane.submit(slow, arrived.put_nowait)
        await asyncio.to_thread(begun.wait)
        lane.submit(lambda: "second", arrived.put_nowait)
        lane.submit(lambda: "third", arrived.put_nowait)
        release.set()
        assert [await arrived.get(), await arrived.get()] == ["first, stale: True", "third"]

        lane.submit(lambda: 1 / 0, arrived.put_nowait)
        assert isinstance(await arrived.get(), ZeroDivisionError)
