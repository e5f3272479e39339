"""Drives the real app by keys, and reads its screen."""

import asyncio
import re
import time
from contextlib import asynccontextmanager

from textual.events import Key
from textual.keys import _character_to_key
from textual.notifications import Notify

from rl_tui.tui.shell.app import LabApp
from rl_tui.tui.state import Start

PATIENCE = 90  # seconds; reached only when a test fails


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app
        self.notices = []

    @property
    def explore(self):
        return self.app.workspace.explore

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def until(self, condition, what="the condition"):
        deadline = time.monotonic() + PATIENCE
        pause = 0.03
        while not condition():
            assert self.app.is_running, "the app has exited"
            assert time.monotonic() < deadline, f"waited for {what}\n{self.text}\n{self.notices}"
            await asyncio.sleep(pause := min(1.5 * pause, 0.3))  # reading the screen is not free

    async def sees(self, *patterns, without=None):
        def shown():
            text = self.text
            found = all(re.search(pattern, text) for pattern in patterns)
            return found and not (without and re.search(without, text))

        await self.until(shown, f"{patterns} without {without!r}")

    async def is_told(self, words):
        await self.until(lambda: any(words in each for each in self.notices), f"notice {words!r}")
        self.notices.clear()

    async def press(self, *keys):
        """All at once, as they come over a slow link."""
        for key in keys:
            character = key if len(key) == 1 else " " if key == "space" else None
            self.app.post_message(Key(_character_to_key(key) if len(key) == 1 else key, character))
        arrived = asyncio.Event()
        self.app.call_later(arrived.set)
        async with asyncio.timeout(PATIENCE):
            await arrived.wait()
            await self.app.keyboard.all_handled()

    async def type(self, text):
        """Replace what the focused input holds."""
        await self.press("end", "ctrl+u", *("space" if each == " " else each for each in text))

    async def go_to(self, name):
        """Walk the form to a field, by the shorter way."""
        form = self.explore.form
        if form.fields[name].option.traits.section == "More" and not form._fold.is_open:
            form._fold.action_flip()
        await self.until(lambda: form.fields[name].display, f"the field {name}")
        if not form.has_focus_within:
            await self.press("e")
        order = list(form.fields)
        while (here := self.app.focused.name) != name:
            above = form._sections["Run"][-1] if self.app.focused is form._fold else "experiment"
            await self.press("down" if order.index(here or above) < order.index(name) else "up")

    async def fill(self, name, text):
        await self.go_to(name)
        await self.type(text)

    async def answer(self, dialog, text):
        await self.sees(f"─ {dialog} ─")
        await self.type(text)
        await self.press("enter")

    async def choose(self, name):
        await self.sees("enter choose")
        await self.press("home", *["down"] * self.app.screen._names.index(name), "enter")

    async def settled(self):
        """Wait until the plot is that of the form as it is now."""

        def current():
            if self.app.workspace is None or (shown := self.explore.shown) is None:
                return False
            plot = self.explore.plot
            painting = plot.painting
            drawn = painting and (painting.sheet.summary, painting.viewing) == (
                plot.summary,
                plot.viewing,
            )
            return shown.checked.table == self.explore.app_state.draft.table and (
                drawn or not plot.summary
            )

        await self.until(current, "the plot")


@asynccontextmanager
async def opened(config=None, size=(110, 34), **start):
    app = LabApp(Start(config and str(config), **start))
    notices = []

    def listen(message):
        if isinstance(message, Notify):
            notices.append(message.notification.message)

    async with app.run_test(size=size, message_hook=listen) as pilot:
        driver = Driver(pilot)
        driver.notices = notices
        await driver.sees("1 Explore", r"Run \d|✗")
        yield driver
