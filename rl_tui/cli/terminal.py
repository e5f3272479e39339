"""The two streams, and the exit codes.

Only results go to stdout. Users' text is never markup, and its control codes become spaces.
"""

import io
import locale
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO, Any

import typer
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from rl_tui.engine.core.errors import InputError
from rl_tui.views.spelling import printable, to_ascii

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130
PIPED_WIDTH = 100


class _Stream(Console):
    """A console whose reader may go away, as under `| head`, without ending the run."""

    ascii = False

    def on_broken_pipe(self) -> None:
        _discard(self.file)

    def say(self, text: str | Text, style: str = "") -> None:
        with suppress(OSError):  # a terminal that has hung up
            self.print(self.plain(text), style=style, soft_wrap=True)

    def plain(self, text: str | Text) -> Text:
        text = Text(text) if isinstance(text, str) else text.copy()
        text.plain = _printable_lines(text.plain)  # of the same length, so styles keep their places
        if not self.ascii or text.plain.isascii():
            return text
        return Text(to_ascii(text.plain))

    def table(self, headers: Sequence[str], rows: Sequence[Sequence[str]], left: int = 1) -> None:
        """A table that is never cut or wrapped. The first `left` columns are text."""
        table = Table(box=box.ASCII2 if self.ascii else box.SIMPLE_HEAD, show_edge=False)
        table.pad_edge, table.collapse_padding = False, not self.ascii
        for position, header in enumerate(headers):
            table.add_column(self.plain(header), justify="left" if position < left else "right")
        for row in rows:
            table.add_row(*(self.plain(printable(cell)) for cell in row))
        options = self.options.update(width=10_000)
        for line in self.render_lines(table, options, pad=False):
            text = Text.assemble(*((part.text, part.style or "") for part in line))
            text.rstrip()
            self.say(text)


out = _Stream(highlight=False, markup=False, emoji=False)
err = _Stream(stderr=True, highlight=False, markup=False, emoji=False)


def choose_charset(ascii: bool) -> None:
    """Plain ASCII if asked for, or if the locale or the stream is not UTF-8."""
    # Python itself switches to UTF-8 in the C locale, so the variables are read directly.
    named = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_CTYPE", "LANG"))), "")
    coerced = sys.flags.utf8_mode and os.environ.get("LANG") in ("C", "POSIX")
    encodings = (sys.stdout.encoding or "", locale.getencoding())
    unicode = all("utf" in each.lower() for each in encodings) and named not in ("C", "POSIX")
    out.ascii = err.ascii = out.ascii or ascii or not unicode or bool(coerced)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def write_data(text: str) -> None:
    """CSV or JSON, as UTF-8 whatever the locale. A file or a pipe gets the text exactly."""
    if sys.stdout.isatty():
        text = _printable_lines(text)
    try:
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        _discard(sys.stdout)


def warn(message: str) -> None:
    err.say(Text.assemble(("warning: ", "yellow"), message))


def fail(message: str, code: int) -> typer.Exit:
    err.say(Text.assemble(("error: ", "bold red"), message))
    return typer.Exit(code)


@contextmanager
def exit_codes() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise fail(str(error), BAD_INPUT) from None
    except KeyboardInterrupt:
        raise typer.Exit(INTERRUPTED) from None
    except OSError as error:
        if error.filename is None:
            _discard(sys.stdout)  # or the interpreter's last flush would fail again
        raise fail(f"{error.filename or 'output'}: {error.strerror or error}", FAILED) from None


def _printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def _discard(stream: IO[Any]) -> None:
    with suppress(OSError, ValueError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
