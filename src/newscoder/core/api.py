"""Options, declared once for Python, the command line and the record of a result.

A job's options are a frozen dataclass whose fields are made by `option`. A public function and its command
both have a parameter of that type. `public` turns its fields into keyword arguments, and `cli` into flags.
"""

import inspect
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import Field, dataclass, field, fields, is_dataclass, replace
from functools import wraps
from numbers import Number
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args, get_origin

from newscoder.core.errors import NewscoderError, suggest

R = TypeVar("R")

_NEVER_RECORDED = ("force", "text", "endpoint", "api_key", "send_texts", "scheduler")
"""A result is passed on to colleagues, so it holds no draft, no address and no key."""


@dataclass(frozen=True)
class Flag:
    help: str
    metavar: str = ""
    names: Sequence[str] = ()
    """Its spellings on the command line, if not the field's name with dashes."""
    kind: type = str
    """What the command line gives: `str`, `int` or `float`. Python callers may pass more, such as a table."""
    repeatable: bool = False
    choices: Sequence[str] = ()
    minimum: float | None = None
    maximum: float | None = None
    panel: str | None = None


def option(default: Any, help: str, metavar: str = "", **flag: Any) -> Any:
    """Declare an option. A default of True or False makes a switch, and one of () a repeatable flag."""
    if isinstance(default, bool | int | float):
        flag.setdefault("kind", type(default))
    flag.setdefault("repeatable", default == ())
    return field(default=default, metadata={"flag": Flag(help, metavar, **flag)})


def flag_of(option: Field[Any]) -> Flag:
    flag: Flag = option.metadata["flag"]
    return flag


def flag_name(option: Field[Any]) -> str:
    return (flag_of(option).names or [_dashed(option.name)])[-1]


def _dashed(name: str) -> str:
    return {"n": "-n", "purpose": "--for"}.get(name, f"--{name.replace('_', '-')}")


def given(options: Any) -> dict[str, Any]:
    """Give the options that differ from their defaults."""
    values = ((each, getattr(options, each.name)) for each in fields(options))
    return {
        each.name: value
        for each, value in values
        if not (isinstance(value, type(each.default)) and value == each.default)
    }


class Only(tuple[str, ...]):
    """In `Annotated[StudyOptions, Only([...])]`: a job takes these options, and refuses the rest."""


@dataclass(frozen=True)
class OptionGroup:
    kind: Any
    fields: Sequence[Field[Any]]

    def build(self, values: Mapping[str, Any]) -> Any:
        """None stands for an option that was not given."""
        chosen = (each for each in self.fields if values.get(each.name) is not None)
        return self.kind(**{each.name: _checked(each, values[each.name]) for each in chosen})


def option_groups(function: Callable[..., Any]) -> dict[str, OptionGroup]:
    """Find the parameters that stand for several options."""
    groups = {}
    for name, parameter in inspect.signature(function).parameters.items():
        hint = parameter.annotation
        kind, *notes = get_args(hint) if get_origin(hint) is Annotated else [hint]
        if is_dataclass(kind) and all("flag" in each.metadata for each in fields(kind)):
            only = next((note for note in notes if isinstance(note, Only)), None)
            groups[name] = OptionGroup(kind, [f for f in fields(kind) if only is None or f.name in only])
    return groups


def _checked(option: Field[Any], value: Any) -> Any:
    flag, name = flag_of(option), flag_name(option)
    if flag.choices:
        if (value := str(value).lower()) not in flag.choices:
            raise NewscoderError(f'{name} takes {" or ".join(flag.choices)}, not "{value}".')
    elif option.default == ():
        value = tuple(map(_plain, value if isinstance(value, list | tuple | set) else [value]))
    elif flag.repeatable:
        value = None if isinstance(value, list | tuple) and not value else value
    elif flag.kind is str:
        value = _plain(value)
    elif flag.minimum is not None and value < flag.minimum:
        raise NewscoderError(f"{name} must be {flag.minimum:g} or more, not {value}.")
    elif flag.maximum is not None and value > flag.maximum:
        raise NewscoderError(f"{name} must be {flag.maximum:g} or less, not {value}.")
    return value


def _plain(value: Any) -> Any:
    """Take a number or a path for its text."""
    return str(value) if isinstance(value, os.PathLike | Number) else value


@dataclass(frozen=True)
class Call:
    """A call of a public function, for as long as it runs."""

    command: str
    arguments: Mapping[str, Any]
    """Those that were given, by the names of the function's parameters."""
    command_line: Sequence[Any] = ()
    files_read: dict[Path, None] = field(default_factory=dict)
    outputs: set[str] = field(default_factory=set)
    """Those that it holds against other runs."""
    warned: set[str] = field(default_factory=set)
    """The warnings that it has issued, or the call that it is part of."""
    on_exit: ExitStack = field(default_factory=ExitStack)


_call: ContextVar[Call | None] = ContextVar("call", default=None)


def current_call() -> Call | None:
    return _call.get()


def note_input(path: str | os.PathLike[str]) -> None:
    """Tell the running call of a file that it reads. It is then never written over, and is in the record."""
    if call := _call.get():
        call.files_read[Path(path)] = None


@contextmanager
def calling(command: str, arguments: Mapping[str, Any], command_line: Sequence[Any] = ()) -> Iterator[Call]:
    outer = _call.get()
    call = Call(command, arguments, command_line)
    if outer:
        call = replace(call, outputs=outer.outputs, warned=outer.warned)
    token = _call.set(call)
    try:
        with call.on_exit:
            yield call
    finally:
        _call.reset(token)
        if outer:
            outer.files_read.update(call.files_read)


def _command_line(function: Callable[..., Any], arguments: Mapping[str, Any]) -> list[Any]:
    """Give the words of the command that makes the same call."""
    parameters = list(inspect.signature(function).parameters)
    bare = parameters[: 2 if parameters[0] == "model" else 1]
    flags = {
        each.name: flag_name(each) for group in option_groups(function).values() for each in group.fields
    }
    words: list[Any] = ["newscoder", function.__name__]
    for name in sorted(arguments, key=lambda name: (name not in bare, name == "out")):
        value, flag = arguments[name], flags.get(name, _dashed(name))
        if isinstance(value, bool):
            words += [flag.partition("/")[0]] if value else flag.split("/")[1:]
            continue
        for each in value if isinstance(value, list | tuple) else [value]:
            words += [_plain(each)] if name in bare else [flag, _plain(each)]
    return words


def public(function: Callable[..., R]) -> Callable[..., R]:
    """Offer a function's groups of options as plain keyword arguments, and explain them in its docstring.

    Our own callers may pass a whole group under the parameter's name instead.
    """
    groups, inner = option_groups(function), inspect.signature(function)
    plain = inner.replace(parameters=[p for name, p in inner.parameters.items() if name not in groups])
    options = [each for group in groups.values() for each in group.fields]
    known = [*plain.parameters, *(each.name for each in options)]

    @wraps(function)
    def call(*positional: Any, **keywords: Any) -> R:
        built = {
            name: keywords.pop(name) if isinstance(keywords.get(name), group.kind) else group.build(keywords)
            for name, group in groups.items()
        }
        if unknown := [name for name, value in keywords.items() if name not in known and value is not None]:
            raise NewscoderError(
                f'{function.__name__} has no setting "{unknown[0]}". {suggest(unknown[0], known)}'
            )
        bound = plain.bind(*positional, **{n: v for n, v in keywords.items() if n in plain.parameters})
        for name in {"out", "model"} & bound.arguments.keys():
            if isinstance(path := bound.arguments[name], str | os.PathLike) and os.fspath(path).startswith(
                "~"
            ):
                bound.arguments[name] = Path(path).expanduser()  # Windows' shells leave that to us
        arguments = {name: value for name, value in bound.arguments.items() if value is not None}
        arguments |= {name: value for group in built.values() for name, value in given(group).items()}
        arguments = {name: value for name, value in arguments.items() if name not in _NEVER_RECORDED}
        with calling(function.__name__, arguments, _command_line(function, arguments)):
            return function(*bound.args, **bound.kwargs, **built)

    keyword = inspect.Parameter.KEYWORD_ONLY
    flat = [inspect.Parameter(f.name, keyword, default=f.default, annotation=f.type) for f in options]
    call.__signature__ = plain.replace(parameters=[*plain.parameters.values(), *flat])  # type: ignore[attr-defined]
    explained = [f"    {each.name}: {flag_of(each).help}" for each in options]
    call.__doc__ = inspect.getdoc(function) or ""
    if explained:
        call.__doc__ += "\n".join(["", "", "Options:", *explained])
    return call
