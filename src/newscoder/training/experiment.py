"""From flags and a settings file to recipes. Every list of values is one more axis."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, product
from os import PathLike
from typing import Any, TypeAlias, TypeVar

from newscoder.balancing import BALANCERS, balancer_class, make_balancer
from newscoder.core.errors import NewscoderError, suggest
from newscoder.core.recipe import Cleaning, Recipe, Setting
from newscoder.core.settings import configure, setting_names
from newscoder.core.systems import DEFAULT_SYSTEM, SYSTEMS
from newscoder.files.toml_file import TomlKind
from newscoder.systems import make_system, system_class
from newscoder.text.words import language_code

T = TypeVar("T")
Axis: TypeAlias = T | Sequence[T] | None
Settings = str | PathLike[str] | Mapping[str, Any] | None

MAX_RECIPES = 2000
_SETTINGS = TomlKind("settings file", "experiments")

_DEFAULTS = {
    "system": DEFAULT_SYSTEM,
    "balance": "none",
    "clean": "none",
    "strip_appended": False,
    "keywords": "features",
}
_CHOICES = {
    "clean": ("none", "light", "full"),
    "keywords": ("off", "features", "rule"),
    "strip_appended": (False, True),
}


def read_experiment(
    settings: Settings = None,
    *,
    system: Axis[str] = (),
    balance: Axis[str] = (),
    clean: Axis[str] = (),
    keywords: Axis[str] = (),
    amount: Axis[float] = (),
    language: str | None = None,
) -> list[Recipe]:
    """Give every combination. `settings` is a TOML file, a shipped one's name, or a file's content.

    An argument replaces the file's value. A table such as [smote] holds that method's settings, and a
    setting outside any table goes to every method that has it. A system's table may give it its own
    `balance`.
    """
    source, content = _read(settings)
    given = {"system": system, "balance": balance, "clean": clean, "keywords": keywords, "amount": amount}
    flags = {key: values for key, value in given.items() if (values := _listed(value))}
    top = {key: value for key, value in content.items() if not isinstance(value, Mapping)} | flags
    tables = {
        name: {key: value for key, value in table.items() if key not in flags}
        for name, table in content.items()
        if isinstance(table, Mapping)
    }
    in_file = top.pop("language", "en")
    language = language_code(str(language or in_file))
    axes = {key: _axis(key, top.pop(key, default), source) for key, default in _DEFAULTS.items()}
    special_ways = {name: table.pop("balance") for name, table in tables.items() if "balance" in table}
    ways = {
        s: _axis("balance", special_ways.get(s.partition(":")[0], axes["balance"]), source)
        for s in axes["system"]
    }
    _check_names(tables, top, ways, source)
    if language != "en":
        top["language"] = language

    cleanings = [
        configure(Cleaning, {"level": level, "strip_appended": strip, "language": language}, source)
        for level, strip in product(axes["clean"], axes["strip_appended"])
    ]
    combinations = (
        Recipe(system=s, system_settings=chosen, balance=b, balance_settings=other, cleaning=c, keywords=k)
        for s in ways
        for chosen in _variants(s, system_class(s), top, tables, source)
        for b in ways[s]
        for other in _variants(b, balancer_class(b), top, tables, source)
        for c, k in product(cleanings, axes["keywords"])
    )
    recipes = list(islice(combinations, MAX_RECIPES + 1))
    if len(recipes) > MAX_RECIPES:
        raise NewscoderError(
            f"{source}: the lists make over {MAX_RECIPES:,} combinations. Vary fewer at a time."
        )
    for recipe in recipes:
        make_system(recipe)
        make_balancer(recipe)
    return recipes


def names_language(settings: Settings) -> bool:
    return "language" in _read(settings)[1]


def _read(settings: Settings) -> tuple[str, Mapping[str, Any]]:
    if settings is None or isinstance(settings, Mapping):
        return "The settings", settings or {}
    return str(settings), _with_plain_keys(_SETTINGS.read(settings))


def _with_plain_keys(table: Mapping[str, Any]) -> dict[str, Any]:
    """`Learning-Rate` is `learning_rate`."""
    return {
        key.lower().replace("-", "_"): _with_plain_keys(value) if isinstance(value, Mapping) else value
        for key, value in table.items()
    }


def _listed(value: Any) -> list[Any]:
    if value is None:
        return []
    values = value if isinstance(value, list | tuple) else [value]
    return [one for place, one in enumerate(values) if one not in values[:place]]


def _axis(key: str, value: Any, source: str) -> list[Any]:
    """Names go in any letter case, but the MODEL of NAME:MODEL keeps its own."""
    values = []
    for one in _filled(key, value, source):
        name, colon, model = str(one).strip().partition(":")
        values.append(one if isinstance(one, bool) and key in _CHOICES else name.lower() + colon + model)
        if key in _CHOICES and values[-1] not in _CHOICES[key]:
            advice = suggest(name, (str(choice).lower() for choice in _CHOICES[key]))
            advice = "Write true or false, without quotes." if key == "strip_appended" else advice
            raise NewscoderError(f'"{one}" is no value for {key}. {advice}')
    return _listed(values)


def _filled(key: str, value: Any, source: str) -> list[Any]:
    if not (values := _listed(value)):
        raise NewscoderError(f'{source}: the list "{key}" is empty. Give it a value, or delete it.')
    return values


def _check_names(
    tables: Mapping[str, Any], shared: Mapping[str, Any], ways: Mapping[str, list[str]], source: str
) -> None:
    """A mistyped setting must not leave a default silently in force."""
    for name in tables:
        if name not in (methods := [*SYSTEMS, *BALANCERS]):
            raise NewscoderError(
                f"{source}: [{name}] is no system or way to balance. {suggest(name, methods)}"
            )
    kinds = [*map(system_class, ways), *(balancer_class(way) for chosen in ways.values() for way in chosen)]
    known = [name for kind in kinds for name in setting_names(kind)]
    for key in shared:
        if key == "amount" and key not in known:
            raise NewscoderError(
                "Nothing in this run adds or drops rows.", "An amount needs a --balance such as oversample."
            )
        if key not in known:
            raise NewscoderError(
                f'{source}: nothing in this run has a setting "{key}". {suggest(key, [*_DEFAULTS, *known])}'
            )


def _variants(
    method: str, kind: type, shared: Mapping[str, Any], tables: Mapping[str, Any], source: str
) -> Iterator[dict[str, Setting]]:
    settings = {key: value for key, value in shared.items() if key in setting_names(kind)}
    settings |= tables.get(method.partition(":")[0], {})
    for values in product(*(_filled(key, value, source) for key, value in settings.items())):
        yield dict(zip(settings, values, strict=True))
