"""Tables, warnings and progress bars in the terminal."""

import os
import shlex
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rich import box
from rich.console import Console, ConsoleOptions, RenderableType
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.segment import Segment
from rich.table import Column, Table
from rich.text import Text

from newscoder.core.run import Advance, Message, filtering, listening, showing_warnings_ourselves

_CONTROLS = {code: f"\\x{code:02x}" for code in [*range(32), *range(127, 160)] if chr(code) not in "\n\t"}
_CONTROLS |= {
    code: f"\\u{code:04x}" for code in [*range(0x202A, 0x202F), *range(0x2066, 0x206A)]
}  # these reorder text


class _Console(Console):
    """Control characters in ids and texts are shown, so that they cannot steer the terminal."""

    def render_str(self, text: str, **settings: Any) -> Text:
        return super().render_str(text.translate(_CONTROLS), **settings)

    def render(self, renderable: RenderableType, options: ConsoleOptions | None = None) -> Iterable[Segment]:
        if isinstance(renderable, Text):
            renderable = renderable.copy()
            renderable.plain = renderable.plain.translate(_CONTROLS)
        return super().render(renderable, options)


def make_console(stderr: bool = False) -> Console:
    """Users' text is never read as markup, and a table in a pipe or file is not squeezed."""
    console = _Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 160
    return console


def table(headers: Sequence[str], rows: Iterable[Sequence[RenderableType]]) -> Table:
    columns = [Column(header, overflow="fold") for header in headers]
    result = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        result.add_row(*row)
    return result


def command_line(*arguments: object) -> str:
    """Spell a newscoder command so that it can be pasted into this system's shell."""
    words = ["newscoder", *map(str, arguments)]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


@contextmanager
def reporting() -> Iterator[list[str]]:
    """Show the library's remarks and progress on stderr, and give the list of its warnings."""
    console = make_console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    bars = Progress(
        *columns,
        TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        speed_estimate_period=600,
        disable=not console.is_terminal,
    )

    @contextmanager
    def bar(label: str, total: float | None) -> Iterator[Advance]:
        task = bars.add_task(label, total=total)
        if console.is_terminal:
            bars.start()
        try:
            yield lambda amount: bars.advance(task, amount)
        finally:
            bars.remove_task(task)
            if not bars.tasks:
                bars.live.stop()

    def show(message: Message) -> bool:
        if message in shown:
            return True
        shown.add(message)
        if message.is_warning:
            warnings.append(message.text)
            console.print(f"Warning: {message.text}", style="yellow", soft_wrap=True)
        else:
            console.print(message.text, soft_wrap=True)
        return True

    warnings: list[str] = []
    shown: set[Message] = set()
    try:
        with listening(bar), filtering(show), showing_warnings_ourselves():
            yield warnings
    finally:
        bars.live.stop()
