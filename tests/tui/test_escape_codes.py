"""A user's text may hold anything, and none of it is a command to the terminal."""

import json

from textual.events import Paste

import rl_tui
from rl_tui.engine.config.file import load_config
from tests.tui.driver import opened

CODES = "\x1b[2J\x1b]0;x\x07\x9b31m"  # clear the screen, name the window, turn red


async def test_escape_codes_are_inert_in_every_tab_and_dialog(config_file, store, tmp_path):
    texts = {key: key.upper() + CODES for key in ("title", "description", "panel")}
    path = config_file(
        "".join(f"{key} = {json.dumps(text)}\n" for key, text in texts.items())
        + "dim = 10\nalpha = [2, 3]\nseeds = 2\nworkers = 1\n"
        + f"[[source]]\nname = {json.dumps('NAME' + CODES)}\n[[source]]\ndata = 'mixture'\n",
        f"FILE{CODES}.toml",
    )
    rl_tui.run(**load_config(path).table, out=tmp_path / f"RUN{CODES}")

    async with opened(path, size=(170, 60)) as app:

        async def inert(*patterns):
            await app.sees(*patterns)
            assert all(line.isprintable() for line in app.text.split("\n")), patterns

        await inert("FILE", "Plot · RUN", "TITLE.*\n.*PANEL", "● NAME")
        await app.press("t")
        await inert("NAME.* 2 +20 ")
        for key, sign in (("i", "Verdicts"), ("h", "to show"), ("c", "shell"), ("w", "Export")):
            await app.press(key)
            await inert(f"─ .*{sign}.* ─")
            await app.press("escape")
            await app.sees("Configure", without="esc c")
        await app.press("s")
        await inert("─ Save ─")
        await app.press("escape")
        await app.sees("Configure", without="esc c")

        await app.fill("title", "")
        app.app.post_message(Paste("PASTED" + CODES))
        await inert("title +PASTED")
        await app.press("escape", "2")
        await inert("RUN.* done", "Log, newest first")
        await app.press("3")
        await inert("RUN.* done.*TITLE", "● NAME")
