"""What every command shares: `--json`, groups of flags, progress, and errors without a traceback."""

import inspect
import io
import json
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import wraps
from typing import Annotated, Any

import typer
from rich.console import RenderableType

from newscoder.cli.flags import as_flag, switch
from newscoder.cli.terminal import make_console, reporting
from newscoder.core.api import option_groups
from newscoder.core.errors import NewscoderError

Json = Annotated[bool, switch("--json", "Print one JSON object instead of the summary.")]


@dataclass(frozen=True)
class Outcome:
    """What a command has to say."""

    data: Mapping[str, Any]
    """Printed under `--json`, with `out` and `warnings`."""
    summary: Sequence[RenderableType]
    """Printed otherwise. Strings stay plain text."""
    next_step: str = ""
    exit_code: int = 0


def as_command(function: Callable[..., Outcome]) -> Callable[..., None]:
    """Adapt a function to Typer. A parameter whose type is a group of options stands for their flags."""
    parameters = inspect.signature(function).parameters.values()
    options = option_groups(function)

    @wraps(function)
    def run(as_json: bool, **arguments: Any) -> None:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="replace")  # a Windows pipe cannot take every character
        try:
            with reporting() as warnings, redirect_stdout(sys.stderr if as_json else sys.stdout):
                built = {name: group.build(arguments) for name, group in options.items()}
                plain = {p.name: arguments[p.name] for p in parameters if p.name not in options}
                outcome = function(**plain, **built)
        except NewscoderError as error:
            make_console(stderr=True).print(f"Error: {error}", style="red", soft_wrap=True)
            raise typer.Exit(2) from None
        if as_json:
            shared = {"out": arguments["out"]} if "out" in arguments else {}
            data = {**shared, **outcome.data, "warnings": warnings}
            print(json.dumps(data, indent=2, default=str, allow_nan=False))
        else:
            _show(outcome)
        raise typer.Exit(outcome.exit_code)

    flags = [
        flag.replace(kind=flag.KEYWORD_ONLY)
        for p in parameters
        for flag in (map(as_flag, options[p.name].fields) if p.name in options else [p])
    ]
    flags.append(inspect.Parameter("as_json", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=Json))
    run.__signature__ = inspect.Signature(flags)  # type: ignore[attr-defined]
    run.__annotations__ = {flag.name: flag.annotation for flag in flags}
    return run


def _show(outcome: Outcome) -> None:
    console = make_console()
    for piece in outcome.summary:
        console.print(piece, soft_wrap=isinstance(piece, str))
    if outcome.next_step:
        console.print(f"\nNext: {outcome.next_step}", soft_wrap=True)
