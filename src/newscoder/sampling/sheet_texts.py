"""The texts of drawn items, with what a coder needs to see beside them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from newscoder.archive.archive import Archive
from newscoder.core.document import Document, id_key
from newscoder.core.errors import NewscoderError, some
from newscoder.core.options import ReadOptions
from newscoder.core.run import filtering, remark
from newscoder.core.settings import setting_names
from newscoder.files.record import read_record, sha256
from newscoder.files.sources import Source, Sources, documents_of, listed
from newscoder.text.units import TEXT_AFTER, TEXT_BEFORE

_SHOWN = ("title", "date", "source", TEXT_BEFORE, TEXT_AFTER)
_MOST_MERGES = 20


@dataclass(frozen=True)
class TextSource:
    files: Sources
    options: ReadOptions


def _recorded_source(coded: Source) -> TextSource | None:
    """Follow the records of `merge` and `code` back to the texts, if they are still there and the same."""
    if isinstance(coded, pd.DataFrame):
        return None
    path = Path(coded).expanduser()
    for _ in range(_MOST_MERGES):
        record = read_record(path) or {}
        home, arguments = path.parent / record.get("working_folder", ""), record.get("arguments", {})
        if record.get("command") != "merge":
            break
        path = home / Path(str(arguments.get("coded"))).expanduser()
    if record.get("command") != "code":
        return None
    names = [str(name) for name in listed(arguments.get("source"))]
    if not names or not all(_is_unchanged(Path(name).expanduser(), home, record) for name in names):
        return None
    files = [home / Path(name).expanduser() for name in names]
    remark(f"Took the texts from {some(files)}, as code did.")
    flags = (name for name in setting_names(ReadOptions) if name in arguments and name != "metadata")
    return TextSource(files, ReadOptions(**{name: arguments[name] for name in flags}))


def _is_unchanged(name: Path, home: Path, record: Mapping[str, Any]) -> bool:
    """A folder may have grown since. Its files' names are in the ids."""
    hashes = {entry.get("path"): entry.get("sha256") for entry in record.get("inputs", ())}
    path = home / name
    return path.is_dir() or (path.is_file() and sha256(path) == hashes.get(name.as_posix()))


class SheetTexts:
    """Reads the sources again only for rows that it has not seen."""

    def __init__(self, archive: Archive, source: Sources | None) -> None:
        self.archive, self.seen = archive, dict[int, Document]()
        self.source = None if source is None else TextSource(source, archive.options)
        if source is None and not archive.has_texts:
            self.source = _recorded_source(archive.sources[0])

    def documents(self, rows: np.ndarray) -> list[Document]:
        if new := sorted(set(rows.tolist()) - self.seen.keys()):
            self.seen |= zip(new, _sheet_documents(self.archive, np.array(new), self.source), strict=True)
        return [self.seen[row] for row in rows.tolist()]

    def __call__(self, rows: np.ndarray) -> list[str]:
        return [document.text for document in self.documents(rows)]


def _sheet_documents(archive: Archive, rows: np.ndarray, source: TextSource | None) -> list[Document]:
    """Take the texts from `source`, or else from the archive. One that is not found is left empty."""
    if archive.units:
        return _whole_articles(archive, archive.units, rows, source)
    articles = archive.article_ids
    if not archive.unit or articles is None:
        return _documents(archive, rows, source)
    reach = 2 if archive.unit == "sentence" else 1
    near = np.unique(np.clip(rows[:, None] + np.arange(-reach, reach + 1), 0, len(articles) - 1))
    found = dict(zip(near.tolist(), _documents(archive, near, source), strict=True))
    article = dict(zip(found, articles.iloc[near], strict=True))

    def around(row: int, others: range) -> str:
        return " ".join(found[other].text for other in others if article.get(other) == article[row])

    documents = []
    for row in rows.tolist():
        sides = {TEXT_BEFORE: range(row - reach, row), TEXT_AFTER: range(row + 1, row + reach + 1)}
        context = {name: around(row, others) for name, others in sides.items()}
        documents.append(Document(found[row].id, found[row].text, {**found[row].meta, **context}))
    return documents


def _documents(archive: Archive, rows: np.ndarray, source: TextSource | None) -> list[Document]:
    """A unit that the source lacks is cut out of its article."""
    items = archive.frame.iloc[rows].to_dict("records")
    articles = [item["id"].rpartition("#")[0] if archive.unit else "" for item in items]
    found = _find(archive, source, {id_key(name) for name in (*articles, *(item["id"] for item in items))})
    documents = []
    for item, article in zip(items, articles, strict=True):
        document = found.get(id_key(item["id"]), Document("", ""))
        if not document.text and article and (whole := found.get(id_key(article))) and item.get("start"):
            document = Document(
                "", whole.text[int(float(item["start"])) : int(float(item["end"]))], whole.meta
            )
        meta = {name: item.get(name) or document.meta.get(name, "") for name in _SHOWN}
        documents.append(Document(item["id"], document.text, meta))
    if source is not None and not any(document.text for document in documents):
        raise NewscoderError(
            f"The source has no text for the ids of {archive.name}, such as {some(archive.ids(rows[:3]))}.",
            "Give --source the texts that were coded, with the same reading flags, or code them again with "
            "--with-text.",
        )
    return documents


def _whole_articles(
    archive: Archive, units: Archive, rows: np.ndarray, source: TextSource | None
) -> list[Document]:
    assert units.article_ids is not None
    ids = archive.ids(rows)
    members = np.flatnonzero(units.article_ids.isin(ids))
    parts: dict[str, list[Document]] = {name: [] for name in ids}
    for article, unit in zip(
        units.article_ids.iloc[members], _documents(units, members, source), strict=True
    ):
        parts[article].append(unit)
    return [
        Document(
            name, "\n".join(unit.text for unit in found), {key: found[0].meta[key] for key in _SHOWN[:3]}
        )
        for name, found in parts.items()
    ]


def _find(archive: Archive, source: TextSource | None, keys: Collection[str]) -> dict[str, Document]:
    found: dict[str, Document] = {}
    for document in (
        _of_archive(archive, keys) if source is None else documents_of(source.files, source.options)
    ):
        if (key := id_key(document.id)) in keys and not (key in found and found[key].text):
            found[key] = document
    return found


def _of_archive(archive: Archive, keys: Collection[str]) -> list[Document]:
    with filtering(lambda message: False):  # all was said at the first reading
        return [
            Document(row["id"], row.get("text", ""), row)
            for batch in (archive.batches() if archive.has_texts else ())
            for row in batch.loc[[id_key(name) in keys for name in batch["id"].tolist()]].to_dict("records")
        ]
