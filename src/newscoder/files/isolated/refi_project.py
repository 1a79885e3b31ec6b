"""The parts of a REFI-QDA project (.qdpx) or codebook (.qdc) that concern texts and their codes."""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from lxml import etree

from newscoder.files.isolated.errors import DamagedError, ProtectedError


class Code(NamedTuple):
    guid: str
    name: str
    description: str
    children: "list[Code]"


class Coding(NamedTuple):
    code: str
    """Its GUID."""
    coder: str
    start: int | None
    """None for a code of the whole source, or of an area of a page."""
    end: int | None
    name: str
    """Of the selection. Some programs put its words there."""
    description: str


class Source(NamedTuple):
    name: str
    text: bytes | None
    """None for a picture or recording, and for a text that is not in the file."""
    values: dict[str, str]
    codings: list[Coding]


def parts(data: bytes) -> Iterator[Code | Source]:
    try:
        package = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
        members = (
            {posixpath.basename(x.filename.replace("\\", "/")).lower(): x for x in package.filelist}
            if package
            else {}
        )
        if any(member.flag_bits & 1 for member in members.values()):
            raise ProtectedError
        xml = package.read(next(members[x] for x in members if x.endswith(".qde"))) if package else data
        root = etree.fromstring(xml.lstrip(), etree.XMLParser(resolve_entities=False, huge_tree=True))
        if etree.QName(root).localname not in ("Project", "CodeBook"):
            raise DamagedError
        yield from map(_code, root.iterfind(".//{*}Codes/{*}Code"))
        names = {
            _guid(each): each.get("name") or each.get("id", "")
            for each in root.iter("{*}User", "{*}Variable")
        }
        of_cases: dict[str, dict[str, str]] = {}
        for case in root.iterfind("{*}Cases/{*}Case"):
            for link in case.iterfind("{*}SourceRef"):
                of_cases.setdefault(_guid(link, "targetGUID"), {}).update(_values(case, names))
        for source in root.iterfind("{*}Sources/*"):
            holder = source if source.tag.endswith("TextSource") else source.find("{*}Representation")
            text = None if holder is None else holder.findtext("{*}PlainTextContent")
            path = "" if holder is None else holder.get("plainTextPath", "")
            member = members.get(posixpath.basename(path.replace("\\", "/")).lower())
            content = (
                package.read(member) if package and member and not text else text.encode() if text else None
            )
            values = of_cases.get(_guid(source), {}) | _values(source, names)
            codings = [_coding(coding, names) for coding in source.iter("{*}Coding")]
            yield Source(source.get("name") or _guid(source), content, values, codings)
    except (zipfile.BadZipFile, zlib.error, EOFError, StopIteration, ValueError, RuntimeError, etree.Error):
        raise DamagedError from None


def _guid(element: etree._Element | None, attribute: str = "guid") -> str:
    return "" if element is None else element.get(attribute, "").strip("{}").lower()


def _code(element: etree._Element) -> Code:
    name, description = element.get("name", ""), element.findtext("{*}Description") or ""
    return Code(
        _guid(element), " ".join(name.split()), description, list(map(_code, element.iterfind("{*}Code")))
    )


def _values(element: etree._Element, names: dict[str, str]) -> dict[str, str]:
    values = {}
    for value in element.iterfind("{*}VariableValue"):
        if name := names.get(_guid(value.find("{*}VariableRef"), "targetGUID")):
            values[name] = "".join(value.itertext()).strip()
    return values


def _coding(coding: etree._Element, names: dict[str, str]) -> Coding:
    holder = coding.getparent()
    is_passage = holder.tag.endswith("PlainTextSelection")
    return Coding(
        _guid(coding.find("{*}CodeRef"), "targetGUID"),
        names.get(_guid(coding, "creatingUser") or _guid(holder, "creatingUser"), ""),
        int(holder.get("startPosition", "")) if is_passage else None,
        int(holder.get("endPosition", "")) if is_passage else None,
        holder.get("name", "") if is_passage else "",
        (holder.findtext("{*}Description") or "") if is_passage else "",
    )
