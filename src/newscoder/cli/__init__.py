"""The command line: arguments in, presentation out. Heavy imports wait until a command runs."""

import gc
from importlib import import_module
from typing import Annotated

import typer

from newscoder.cli.command import as_command
from newscoder.cli.flags import switch
from newscoder.version import __version__

COMMANDS = (
    *("open", "demo", "read", "explore", "sample", "audit", "agreement", "train", "evaluate", "compare"),
    *("code", "merge", "estimate", "regress", "events", "appendix", "update", "check", "serve"),
)

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for name in COMMANDS:
    app.command(name)(as_command(getattr(import_module(f"{__name__}.{name}"), name)))


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"newscoder {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, switch("--version", "Show the version.", callback=_show_version)] = False,
) -> None:
    """Learn a coding sheet for news texts, see how reliable each variable is, and code an archive.

    New here? Run: newscoder demo
    """


def main() -> None:
    gc.set_threshold(100_000)  # imports and rows of tables make many objects, and next to no cycles
    app(prog_name="newscoder", windows_expand_args=False)
