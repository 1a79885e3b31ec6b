"""Read a REFI-QDA file as variables, documents and the codes that were given to them."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from newscoder.core.api import note_input
from newscoder.core.codebook import Codebook
from newscoder.core.document import Document, id_key
from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.run import warn
from newscoder.core.settings import configure
from newscoder.core.variable import Variable
from newscoder.files.decoding import decode
from newscoder.files.isolated import OverLimitError, parsed, refi_project
from newscoder.files.isolated.errors import DamagedError, ProtectedError
from newscoder.files.isolated.refi_project import Code, Coding, Source
from newscoder.files.refi.writing import READ

SUFFIXES = (".qdpx", ".qdc")
UNSPECIFIED = "unspecified"
"""Stands for a code with subcodes where it was given itself."""

_SETTINGS = re.compile(r"\s*\[newscoder (\{.*\})\]\s*$")


@dataclass(frozen=True)
class RefiProject:
    variables: list[Variable]
    meanings: Mapping[str, tuple[Variable, str]]
    """By a code's GUID, its variable and the value that it stands for."""
    documents: list[Document]
    codings: list[list[Coding]]
    """For each document."""

    def warn_of_uncoded(self, path: Path) -> None:
        if uncoded := sum(not codings for codings in self.codings):
            warn(
                f"{path} has {count(uncoded, 'text')} without any code, which count as not read. Where none "
                'of the codes applies, give the text one such as "read".'
            )


def read_codebook(path: Path) -> list[Variable]:
    return list(as_codebook(path).variables)


def as_codebook(path: Path) -> Codebook:
    codebook = _codebook(path, _parts(path))[0]
    if not codebook.variables:
        raise NewscoderError(f"{path} has no codes. Export it again with its code system.")
    return codebook


def read_project(path: Path) -> RefiProject:
    parts = _parts(path)
    codebook, meanings = _codebook(path, parts)
    sources = [part for part in parts if isinstance(part, Source)]
    if textless := [source.name for source in sources if source.text is None]:
        warn(
            f"{path} has {count(len(textless), 'source')} without a text inside it, which were left out: "
            f"{some(textless)}. Pictures and recordings are not read, and texts must be part of the export."
        )
    documents, codings, uses = [], [], Counter[str]()
    for source in sources:
        if source.text is not None:
            uses[id_key(source.name)] += 1
            number = uses[id_key(source.name)]
            text = decode(source.text, f'{path}, "{source.name}"', "utf-8")
            documents.append(
                Document(source.name if number == 1 else f"{source.name}-{number}", text, source.values)
            )
            codings.append([coding for coding in source.codings if coding.code in meanings])
    if not documents:
        raise NewscoderError(f"{path} holds no texts. Export the whole project, as a .qdpx file.")
    return RefiProject(list(codebook.variables), meanings, documents, codings)


def _parts(path: Path) -> list[Code | Source]:
    note_input(path)
    try:
        return parsed(refi_project.parts, path.read_bytes())
    except OSError as error:
        raise NewscoderError(f"Cannot read {path}: {error.strerror}.") from error
    except ProtectedError as error:
        raise NewscoderError(f"{path} is protected by a password. Export it without one.") from error
    except DamagedError as error:
        raise NewscoderError(f"{path} is cut off, damaged or no REFI-QDA file. Export it again.") from error
    except OverLimitError as error:
        raise NewscoderError(
            f"{path} is too large to read. Export it without its media, or in parts."
        ) from error


def described(description: str) -> tuple[str, dict[str, Any]]:
    """Part a description from the settings that end it."""
    with suppress(ValueError):
        if found := _SETTINGS.search(description):
            return description[: found.start()].strip(), json.loads(found[1])
    return description.strip(), {}


def _codebook(path: Path, parts: Sequence[Code | Source]) -> tuple[Codebook, dict[str, tuple[Variable, str]]]:
    given = {coding.code for part in parts if isinstance(part, Source) for coding in part.codings}
    variables, notes, meanings, uses = [], {}, dict[str, tuple[Variable, str]](), Counter[str]()
    for code in (part for part in parts if isinstance(part, Code) and part.name):
        uses[code.name.casefold()] += 1
        name = code.name if (number := uses[code.name.casefold()]) == 1 else f"{code.name} {number}"
        definition, settings = described(code.description)
        if note := settings.pop("notes", ""):
            notes[name] = str(note)
        stated = {"codes": (), **settings, "name": name, "definition": definition}
        variable = configure(Variable, stated, f'In {path}, the last line of the description of "{name}"')
        if code.children:
            variable, values = _with_subcodes(variable, code, code.guid in given, is_ours=bool(settings))
        else:
            values = {code.guid: "1" if variable.kind == "category" else ""}
            if variable.kind == "category" and "codes" not in settings:
                variable = replace(variable, codes=("0", "1"), positive="1")
        if variable.id != READ.id:
            variables.append(replace(variable, closed=bool(variable.codes)))
        meanings |= {guid: (variable, value) for guid, value in values.items()}
    return Codebook(tuple(variables), notes=notes, name=str(path)), meanings


def _with_subcodes(
    variable: Variable, code: Code, is_given: bool, is_ours: bool
) -> tuple[Variable, dict[str, str]]:
    values, labels, definitions = {}, {}, {}
    for name, subcode in _below(code):
        definition, settings = described(subcode.description)
        value = values[subcode.guid] = str(settings.get("code", name))
        if "code" in settings:
            labels[value] = name
        if definition:
            definitions[value] = definition
    if is_given:
        values[code.guid] = UNSPECIFIED
    codes, multiple = tuple(dict.fromkeys(values.values())), variable.multiple or not is_ours
    positive = variable.positive if variable.positive in (*codes, *variable.recode.values()) else None
    variable = replace(variable, codes=codes, multiple=multiple, positive=positive)
    return replace(variable, code_labels=labels, code_definitions=definitions), values


def _below(code: Code, above: str = "") -> Iterator[tuple[str, Code]]:
    for subcode in code.children:
        yield f"{above}{subcode.name}", subcode
        yield from _below(subcode, f"{above}{subcode.name}_")
