"""Keys take effect in the order in which they were typed.

Textual hands a letter to a field at once, while a binding such as backspace first travels up
through the widgets. Keys that arrive together, as over a slow link, would overtake each other, and
ctrl+r could launch a value without its last digit.
"""

import asyncio

from textual.app import App
from textual.events import Event, Key, Paste
from textual.message_pump import MessagePump


class Keyboard:
    def __init__(self, app: App) -> None:
        self._app = app
        self._typed: asyncio.Queue[Event] = asyncio.Queue()
        self._released: Event | None = None

    def holds_back(self, event: Event) -> bool:
        """Whether the app is to leave `event` alone, since it will be posted again in its turn."""
        if not isinstance(event, Key | Paste) or event.is_forwarded or event is self._released:
            return False
        self._typed.put_nowait(event)
        return True

    async def release_in_turn(self) -> None:
        while True:
            self._released = await self._typed.get()
            self._app.post_message(self._released)
            await _caught_up(self._app)
            # The key travels up from the focus, and then so does any change that it made.
            for _ in range(2):
                start = self._app.focused or self._app.screen
                for node in start.ancestors_with_self:
                    await _caught_up(node)
            self._typed.task_done()

    async def all_handled(self) -> None:
        await self._typed.join()


async def _caught_up(node: MessagePump) -> None:
    """Wait until a widget has handled what it was sent so far, or has closed."""
    reached = asyncio.get_running_loop().create_future()
    if node.is_running and node.call_later(reached.set_result, None):
        closed = [] if isinstance(node, App) else [node.task]
        await asyncio.wait([reached, *closed], return_when=asyncio.FIRST_COMPLETED)
