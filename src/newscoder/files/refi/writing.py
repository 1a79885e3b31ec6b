"""Write variables as a REFI-QDA codebook, and documents with their marks as a project."""

import json
import re
import uuid
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from lxml import etree

from newscoder.core.document import Document
from newscoder.core.variable import Variable, code_key
from newscoder.version import __version__

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_COLUMNS = ("title", "date", "source")

READ = Variable("read", ("0", "1"), "1", definition="The text was read, and no code applies.", id="reading")
"""Tells a text with nothing in it from one that nobody read. It comes back as no variable."""


class CodedSelection(NamedTuple):
    variable: Variable
    value: str
    event: str
    coder: str
    start: int | None
    """None for a code of the whole text."""
    end: int | None


def write_codebook(path: Path, variables: Sequence[Variable], notes: Mapping[str, str] | None = None) -> None:
    root = _root("CodeBook", "codebook")
    _add_codes(root, variables, notes or {})
    path.write_bytes(_xml(root))


def write_project(
    path: Path, variables: Sequence[Variable], sources: Sequence[tuple[Document, Sequence[CodedSelection]]]
) -> None:
    """Positions count code points, and the end is exclusive, which is how programs read the standard."""
    root = _root("Project", "project")
    root.set("name", _NOT_XML.sub("", path.stem))
    if coders := sorted({one.coder for _, selections in sources for one in selections} - {""}):
        users = _add(root, "Users")
        for coder in coders:
            _add(users, "User", guid=_guid("user", coder), name=coder)
    if variables:
        _add_codes(_add(root, "CodeBook"), variables, {})
    columns = _add(root, "Variables")
    for column in _COLUMNS:
        _add(columns, "Variable", guid=_guid("column", column), name=column, typeOfVariable="Text")
    listed = _add(root, "Sources")
    with zipfile.ZipFile(path, "w") as package:
        for number, (document, selections) in enumerate(sources):
            guid = _guid("source", number, document.id)
            source = _add(
                listed, "TextSource", guid=guid, name=document.id, plainTextPath=f"internal://{guid}.txt"
            )
            _add_codings(source, document.text, selections)
            for column in (column for column in _COLUMNS if document.meta.get(column)):
                value = _add(source, "VariableValue")
                _add(value, "VariableRef", targetGUID=_guid("column", column))
                _add(value, "TextValue", document.meta[column])
            _pack(package, f"sources/{guid}.txt", document.text.encode(errors="replace"))
        _pack(package, "project.qde", _xml(root))


def _add_codings(source: etree._Element, text: str, selections: Sequence[CodedSelection]) -> None:
    for number, one in enumerate(sorted(selections, key=lambda one: one.start is None)):
        holder, key = source, (source.get("guid"), number)
        user = {"creatingUser": _guid("user", one.coder)} if one.coder else {}
        if one.start is not None:
            place = {"startPosition": str(one.start), "endPosition": str(one.end), **user}
            words = " ".join(text[one.start : one.end].split())
            holder = _add(source, "PlainTextSelection", guid=_guid("selection", *key), name=words, **place)
            value = "" if one.variable.kind == "category" else one.value
            settings = {"event": one.event, "value": value}
            _describe(holder, "", {name: text for name, text in settings.items() if text})
        coding = _add(holder, "Coding", guid=_guid("coding", *key), **user)
        subcode = [code_key(one.value)] if has_subcodes(one.variable) else []
        _add(coding, "CodeRef", targetGUID=_guid("code", one.variable.identity, *subcode))


def has_subcodes(variable: Variable) -> bool:
    """A variable of 0 and 1 is one code, which is given or not."""
    is_yes_or_no = set(variable.codes) <= {"0", "1"} and not variable.multiple and variable.positive != "0"
    return variable.kind == "category" and not is_yes_or_no


def _add_codes(parent: etree._Element, variables: Sequence[Variable], notes: Mapping[str, str]) -> None:
    codes = _add(parent, "Codes")
    for variable in variables:
        is_parent = has_subcodes(variable)
        guid = _guid("code", variable.identity)
        code = _add(codes, "Code", guid=guid, name=variable.name, isCodable="false" if is_parent else "true")
        settings = _settings(variable)
        if notes.get(variable.name):
            settings["notes"] = notes[variable.name]
        _describe(code, variable.definition, settings)
        for value in variable.codes if is_parent else ():
            label, guid = variable.code_labels.get(value), _guid("code", variable.identity, code_key(value))
            subcode = _add(code, "Code", guid=guid, name=label or value, isCodable="true")
            _describe(subcode, variable.code_definitions.get(value, ""), {"code": value} if label else {})


def _settings(variable: Variable) -> dict[str, Any]:
    """Give all that a variable's name, description and subcodes do not tell."""
    plain, told = asdict(Variable("", ())), {"name", "definition", "closed"}
    settings = {name: value for name, value in asdict(variable).items() if value != plain[name]}
    if has_subcodes(variable) and variable.codes:
        settings["kind"] = variable.kind  # without any setting, it would take several codes
        told |= {"codes", "code_labels", "code_definitions"}
    elif (variable.codes, variable.positive) == (("0", "1"), "1"):
        told |= {"codes", "positive"}
    elif variable.kind == "category":
        settings["codes"] = variable.codes
    return {name: value for name, value in settings.items() if name not in told}


def _describe(element: etree._Element, text: str, settings: Mapping[str, Any]) -> None:
    if settings:
        text = f"{text}\n\n[newscoder {json.dumps(settings, ensure_ascii=False)}]".strip()
    if text:
        _add(element, "Description", text)


def _root(tag: str, kind: str) -> etree._Element:
    space = f"urn:QDA-XML:{kind}:1.0"
    return etree.Element(f"{{{space}}}{tag}", nsmap={None: space}, origin=f"newscoder {__version__}")


def _add(parent: etree._Element, tag: str, text: str = "", /, **attributes: str) -> etree._Element:
    values = {name: _NOT_XML.sub(" ", value) for name, value in attributes.items()}
    element = etree.SubElement(parent, f"{{{etree.QName(parent).namespace}}}{tag}", values)
    element.text = _NOT_XML.sub(" ", text) or None
    return element


def _guid(*key: object) -> str:
    """The same study gives the same file, and a program that merges two exports knows their codes."""
    return str(uuid.uuid5(uuid.NAMESPACE_OID, json.dumps(["newscoder", *key])))


def _xml(root: etree._Element) -> bytes:
    return etree.tostring(root, encoding="utf-8", xml_declaration=True, pretty_print=True)


def _pack(package: zipfile.ZipFile, name: str, content: bytes) -> None:
    package.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
