"""The codebook's TOML file."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal

import tomli_w

from newscoder.core.codebook import Codebook, for_analysis, merged
from newscoder.core.codes import as_number, with_codes
from newscoder.core.eligibility import check_conditions, parent_of
from newscoder.core.errors import NewscoderError, some
from newscoder.core.options import StudyOptions, as_settings, as_texts
from newscoder.core.settings import configure, setting_names
from newscoder.core.sheet import column_key
from newscoder.core.variable import BLANK_IS_NOT_CODED, MISSING, Kind, Level, Per, Variable, code_key
from newscoder.files import refi, study_folder
from newscoder.files.toml_file import TomlKind

_CODEBOOKS = TomlKind("codebook", "codebooks", format=1)
"""A new key needs no new format: a release that does not know it refuses it by name."""


@dataclass(frozen=True)
class _File:
    study: dict[str, Any] = field(default_factory=dict)
    variables: dict[str, dict[str, Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class _Entry:
    label: str = ""
    definition: str = ""
    codes: dict[str, str] = field(default_factory=dict)
    definitions: dict[str, str] = field(default_factory=dict)
    positive: str | None = None
    level: Level = "nominal"
    keywords: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    notes: str = ""
    only_if: str = ""
    multiple: bool = False
    recode: dict[str, str] = field(default_factory=dict)
    examples: dict[str, tuple[str, ...]] = field(default_factory=dict)
    id: str = ""
    code_ids: dict[str, str] = field(default_factory=dict)
    kind: Kind = "category"
    per: Per = "item"
    blank: str = ""
    vague: dict[str, tuple[float, float] | float] = field(default_factory=dict)
    decimal: Literal["", ".", ","] = ""
    tolerance: str = ""
    groups: dict[str, tuple[str, ...]] = field(default_factory=dict)


_KINDS_OF_KEY = {
    "codes": ("category",),
    "positive": ("category",),
    "recode": ("category",),
    "vague": ("number",),
    "tolerance": ("number", "date", "place"),
    "groups": ("text",),
}


def read_codebook(name_or_path: str | Path | Codebook) -> Codebook:
    if isinstance(name_or_path, Codebook):
        return name_or_path
    if study_folder.is_study(name_or_path):
        text = study_folder.codebook_text(Path(name_or_path))
        return parse_codebook(text, f"The codebook of {name_or_path}")
    if (path := Path(name_or_path).expanduser()).suffix.lower() in refi.SUFFIXES:
        return replace(refi.as_codebook(path), name=str(name_or_path))
    name, path = str(name_or_path), _CODEBOOKS.locate(name_or_path)
    return _codebook(_CODEBOOKS.read(name), name, path.parent)


def parse_codebook(text: str, name: str) -> Codebook:
    return _codebook(_CODEBOOKS.parse(text, name), name, Path())


def _codebook(content: Mapping[str, Any], name: str, folder: Path) -> Codebook:
    file = configure(_File, content, name)
    settings = as_settings({key.replace("-", "_"): value for key, value in file.study.items()})
    sheets = [str(folder / sheet) for sheet in as_texts(settings.pop("codes", []))]
    configure(StudyOptions, settings, f"[study] in {name}")
    if "metadata" in settings:
        settings["metadata"] = str(folder / settings["metadata"])
    if len(set(map(column_key, file.variables))) < len(file.variables):
        raise NewscoderError(f"{name} defines a variable twice, in different letter case. Delete one.")
    variables = [
        _variable(key, entry, f"[variables.{key}] in {name}") for key, entry in file.variables.items()
    ]
    check_conditions(for_analysis(variables))
    _check_marked(variables, name)
    notes = {key: entry["notes"] for key, entry in file.variables.items() if "notes" in entry}
    return Codebook(tuple(variables), settings, tuple(sheets), notes, name)


def _variable(name: str, values: Mapping[str, Any], owner: str) -> Variable:
    values = as_settings(values)
    if isinstance(values.get("codes"), list):
        values["codes"] = dict.fromkeys(map(str, values["codes"]), "")
    if isinstance(recode := values.get("recode"), dict):
        if any(isinstance(new, dict | list) for new in recode.values()):
            example = 'recode = { 3 = 2, "1.1" = 1 }'
            raise NewscoderError(f"In {owner}, recode gives each old code one new code, as in {example}.")
        values["recode"] = {old: str(new) for old, new in recode.items()}
    if examples := values.get("examples"):
        examples = examples if isinstance(examples, dict) else {"": examples}
        values["examples"] = {code: as_texts(passages) for code, passages in examples.items()}
    if isinstance(groups := values.get("groups"), dict):
        values["groups"] = {group: as_texts(answers) for group, answers in groups.items()}
    entry = configure(_Entry, values, owner)
    plain = Variable(name, tuple(entry.codes), entry.positive, code_labels=entry.codes)
    entry = replace(entry, recode=_by_code(entry.recode, plain), examples=_examples(entry.examples, plain))
    _check_recode(entry, owner)
    codes = {code_key(code): code for code in entry.codes or entry.definitions}
    if len(codes) < len(entry.codes):
        raise NewscoderError(f"{owner} lists a code twice. Letter case and a final .0 do not count.")
    named = [*entry.definitions, *entry.examples]
    if entry.positive and entry.positive not in entry.recode.values():  # a merged code may be a new one
        named.append(entry.positive)
    if unknown := [code for code in named if codes and code_key(code) not in codes]:
        raise NewscoderError(f'{owner} has no code "{unknown[0]}". Its codes are {some(codes.values(), 12)}.')
    uncodable = {
        codes.get(code_key(code), code): entry.codes.get(codes.get(code_key(code), ""), "")
        for code in entry.missing
        if code.strip() and (code_key(code) in codes or code_key(code) not in map(code_key, MISSING))
    }
    codes = {key: code for key, code in codes.items() if key not in map(code_key, entry.missing)}
    tolerance, relative_tolerance = _tolerance(entry, owner)
    variable = Variable(
        name,
        tuple(codes.values()),
        positive=entry.positive and codes.get(code_key(entry.positive), entry.positive),
        label=entry.label,
        definition=entry.definition,
        code_labels={code: entry.codes[code] for code in codes.values() if entry.codes.get(code)},
        code_definitions={codes.get(code_key(code), code): text for code, text in entry.definitions.items()},
        level=entry.level,
        keywords=entry.keywords,
        missing=entry.missing,
        only_if=entry.only_if.strip(),
        examples={codes.get(code_key(code), code): passages for code, passages in entry.examples.items()},
        recode=entry.recode,
        multiple=entry.multiple,
        id=entry.id,
        code_ids={
            code: name for code, name in entry.code_ids.items() if code in (*codes.values(), *uncodable)
        },
        kind=entry.kind,
        per=entry.per,
        closed=bool(codes),
        blank=_blank(entry, codes, owner),
        uncodable=uncodable,
        vague={words: _range(limits, owner) for words, limits in entry.vague.items()},
        decimal=entry.decimal,
        tolerance=tolerance,
        relative_tolerance=relative_tolerance,
        groups=entry.groups,
    )
    _check_level(variable, owner)
    for key, kinds in _KINDS_OF_KEY.items():
        if (variable.codes if key == "codes" else getattr(entry, key)) and variable.kind not in kinds:
            raise NewscoderError(
                f'{owner} is of the kind "{variable.kind}", which has no {key}. Remove that key, or write '
                f'kind = "{kinds[0]}".'
            )
    return variable


def _blank(entry: _Entry, codes: Mapping[str, str], owner: str) -> str:
    if (key := code_key(entry.blank)) in ("", BLANK_IS_NOT_CODED):
        return key
    if entry.multiple and key not in codes and key in ("none", "0", "-"):
        return "none"
    if entry.kind not in ("category", "number"):
        return "none"
    by_label = {code_key(label): code for code, label in entry.codes.items()}
    if codes and key not in codes and key not in by_label:
        raise NewscoderError(
            f'In {owner}, a blank stands for "{entry.blank}", which is none of its codes: '
            f'{some(codes.values(), 12)}. Name one of them, or write blank = "{BLANK_IS_NOT_CODED}".'
        )
    return codes.get(key) or by_label.get(key, entry.blank)


def _tolerance(entry: _Entry, owner: str) -> tuple[float, float]:
    """Give it as an amount and as a part of the larger number. One of the two is 0."""
    is_relative = entry.tolerance.endswith("%")
    number = as_number(entry.tolerance.removesuffix("%") or "0")
    if number is None or number < 0 or (is_relative and entry.kind != "number"):
        raise NewscoderError(
            f'{owner} has the tolerance "{entry.tolerance}". Give days for a date, kilometres for a place, '
            'and for a number an amount or a share, as in tolerance = 2 or tolerance = "10%".'
        )
    return (0, number / 100) if is_relative else (number, 0)


def _range(limits: tuple[float, float] | float, owner: str) -> tuple[float, float]:
    low, high = limits if isinstance(limits, tuple) else (limits, limits)
    if low > high:
        raise NewscoderError(f"In {owner}, vague has a range from {low:g} down to {high:g}. Turn it round.")
    return low, high


def _check_marked(variables: list[Variable], name: str) -> None:
    """Check what holds between the variables: identities, and conditions that involve marks."""
    ids = Counter(variable.identity for variable in variables)
    if twice := [variable.name for variable in variables if ids[variable.identity] > 1]:
        raise NewscoderError(f"In {name}, {some(twice)} have one id. Delete the line id from the newer one.")
    for variable in variables:
        if not (parent := parent_of(variable, variables)):
            continue
        if parent.kind != "category" or (parent.per == "event" and variable.per == "item"):
            raise NewscoderError(
                f'In {name}, the only_if of "{variable.name}" names "{parent.name}". A condition must name a '
                "category of the item or, for a variable of events, of the same event."
            )
    if any(variable.is_marked and variable.only_if for variable in variables):
        check_conditions([merged(variable) for variable in variables])


def _by_code(recode: Mapping[str, str], variable: Variable) -> dict[str, str]:
    """A code may be named by its label."""
    codes = {code_key(label): code for code, label in variable.code_labels.items() if label}
    codes |= {code_key(code): code for code in variable.codes}
    return {codes.get(code_key(old), old): codes.get(code_key(new), new) for old, new in recode.items()}


def _examples(examples: Mapping[str, tuple[str, ...]], variable: Variable) -> dict[str, tuple[str, ...]]:
    """Passages that are given without a code show the positive one."""
    if "" not in examples:
        return dict(examples)
    guessed = with_codes(replace(variable, positive=None), variable.codes).positive
    return {variable.positive or guessed or "1": examples[""]}


def _check_recode(entry: _Entry, owner: str) -> None:
    """Later sheets may hold the old codes or the merged ones, so no code may mean one thing in each."""
    changed = {code_key(old) for old, new in entry.recode.items() if code_key(old) != code_key(new)}
    if twofold := [new for new in entry.recode.values() if code_key(new) in changed]:
        raise NewscoderError(
            f'In {owner}, recode both gives the code "{twofold[0]}" and changes it, so a sheet\'s '
            f'"{twofold[0]}" could mean either. Merge into a code that stays, or into a new one, as in '
            'recode = { 1 = "low", 2 = "low", 3 = "high" }.'
        )
    for old, new in entry.recode.items():  # one that is not listed may be a sheet's stray spelling
        others = [code for code in entry.codes if code != new and as_number(code) is None]
        if old not in entry.codes and (close := get_close_matches(old, others, n=1, cutoff=0.8)):
            raise NewscoderError(f'{owner} has no code "{old}" to recode. Did you mean "{close[0]}"?')
    if not all(code.strip() for pair in entry.recode.items() for code in pair):
        raise NewscoderError(
            f'In {owner}, recode has a blank. List codes that mean "not coded" under missing.'
        )


def _check_level(variable: Variable, owner: str) -> None:
    if variable.kind != "category":
        return
    if variable.multiple and variable.level != "nominal":
        raise NewscoderError(f"{owner} is multiple, so it cannot be {variable.level}. Remove one of the two.")
    words = [code for code in merged(variable).codes if as_number(code) is None]
    if variable.level == "interval" and words:
        raise NewscoderError(
            f'{owner} is at the interval level, and its code "{words[0]}" is no number. '
            'Number the codes, or write level = "ordinal".'
        )


def write_codebook(codebook: Codebook, path: Path) -> None:
    """Write paths as they are given. They are read relative to the codebook's folder."""
    if path.suffix.lower() == ".qdc":
        refi.write_codebook(path, codebook.variables, codebook.notes)
    else:
        path.write_text(codebook_text(codebook), encoding="utf-8")


def codebook_text(codebook: Codebook) -> str:
    study = {key: codebook.settings.get(key) for key in setting_names(StudyOptions)}
    study["codes"] = list(codebook.sheets)
    variables = {
        variable.name: {
            "label": variable.label,
            "definition": variable.definition,
            **_filled(
                kind=None if variable.kind == "category" else variable.kind,
                per=None if variable.per == "item" else variable.per,
                positive=variable.positive,
                level=variable.level if variable.kind == "category" else None,
                only_if=variable.only_if,
                multiple=variable.multiple,
                missing=list(dict.fromkeys([*variable.missing, *variable.uncodable])),
                blank=variable.blank,
                decimal=variable.decimal,
                tolerance=tolerance_text(variable),
                keywords=variable.keywords,
                notes=codebook.notes.get(variable.name),
                codes={code: variable.code_labels.get(code, "") for code in variable.codes}
                | {code: label for code, label in variable.uncodable.items() if label},
                definitions=dict(variable.code_definitions),
                recode=dict(variable.recode),
                examples=dict(variable.examples),
                vague=dict(variable.vague),
                groups=dict(variable.groups),
                id=variable.id,
                code_ids=dict(variable.code_ids),
            ),
        }
        for variable in codebook.variables
    }
    data = _filled(format=_CODEBOOKS.format, study=_filled(**study), variables=variables)
    return tomli_w.dumps(data)


def tolerance_text(variable: Variable) -> str:
    if variable.relative_tolerance:
        return f"{100 * variable.relative_tolerance:g}%"
    return f"{variable.tolerance:g}" if variable.tolerance else ""


def _filled(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value}
