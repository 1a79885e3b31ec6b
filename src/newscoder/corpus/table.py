"""The chosen documents, on their way to a table."""

import marshal
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import IO

import numpy as np
import pandas as pd

from newscoder.core.document import Document, id_key
from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.run import check_cancelled, warn
from newscoder.corpus.options import CorpusOptions
from newscoder.corpus.report import ReportFigures
from newscoder.dataset.selection import Exclusion
from newscoder.text.duplicates import duplicate_groups
from newscoder.text.units import TEXT_AFTER, TEXT_BEFORE, unit_documents
from newscoder.text.words import language_code

DUPLICATE_OF = "duplicate_of"
_FIRST_COLUMNS = ("id", "title", "date", "source")
_EARLIER_GROUP = "original_group"


class CorpusTable:
    """The chosen documents wait on disk, because their columns and their copies are known only at the end."""

    def __init__(self, file: IO[bytes], options: CorpusOptions) -> None:
        self._file, self._options = file, options
        self._sizes: list[int] = []
        self._ids: list[str] = []
        self._names = dict.fromkeys(_FIRST_COLUMNS)
        self.empty: list[str] = []
        self.has_dates = False
        self.exclusions: list[Exclusion] = []
        self.dates: set[str] = set()
        """Like `rows`, of what `frames` has given."""
        self.rows = 0

    def fill(self, batches: Iterable[list[Document]]) -> None:
        duplicates = self._options.duplicates
        texts = (document.text for batch in batches for document in self._add(batch))
        self._first = duplicate_groups(texts) if duplicates else np.arange(sum(1 for _ in texts))
        self._check()
        self.size = len(self._ids)
        self.copies = int((self._first != np.arange(self.size)).sum()) if duplicates else None
        if duplicates == "drop":
            self._exclude("duplicates", self.copies or 0)
        if self._options.unit != "document" and self.empty:
            self._exclude("empty", len(self.empty))
        if not self.size:
            raise NewscoderError(f"No document is left: none has a text to split into {self._options.unit}s.")

    def _exclude(self, step: str, number: int) -> None:
        self.size -= number
        self.exclusions.append(Exclusion(step, "", number, self.size))

    def _add(self, batch: list[Document]) -> list[Document]:
        rows = [(document.id, document.text, dict(document.meta)) for document in batch]
        self._sizes.append(self._file.write(marshal.dumps(rows)))
        for document in batch:
            self._ids.append(document.id)
            self._names |= dict.fromkeys(document.meta)
            self.has_dates = self.has_dates or bool(_day(document))
            if not document.text.strip():
                self.empty.append(document.id)
        return batch

    def _check(self) -> None:
        if not self._ids:
            raise NewscoderError(
                "The sources hold no documents. A table needs at least one row below its header."
            )
        if self.empty:
            warn(
                f"No text was found for {count(len(self.empty), 'document')}: {some(self.empty)}. "
                "Check that the export includes the full text."
            )
        dropped = self._options.duplicates == "drop"
        ids = [name for at, name in enumerate(self._ids) if not dropped or self._first[at] == at]
        uses = Counter(map(id_key, ids))
        if repeated := list(dict.fromkeys(name for name in ids if uses[id_key(name)] > 1)):
            advice = "If downloads overlap, --duplicates drop keeps one of each. Otherwise give"
            warn(f"Several rows share an id: {some(repeated)}. {'Give' if dropped else advice} each another.")

    @property
    def columns(self) -> list[str]:
        marks = [DUPLICATE_OF] if self._options.duplicates == "mark" else []
        if self._options.unit == "document":
            return list(dict.fromkeys([*self._names, *marks, "text"]))
        names = [name for name in self._names if name not in (TEXT_BEFORE, TEXT_AFTER)]
        earlier = [_EARLIER_GROUP] if "group" in names else []
        return list(dict.fromkeys([*names, "group", *earlier, *marks, TEXT_BEFORE, "text", TEXT_AFTER]))

    def frames(self, survey: ReportFigures | None) -> Iterator[pd.DataFrame]:
        for batch in self._documents():
            check_cancelled()
            self.dates.update(filter(None, map(_day, batch)))
            if survey:
                survey.add(batch)
            rows = [{**row.meta, "id": row.id, "text": row.text} for one in batch for row in self._units(one)]
            self.rows += len(rows)
            yield pd.DataFrame(rows, columns=self.columns, dtype=object).fillna("")
        if self._options.unit == "paragraph" and self.rows == self.size:
            warn("No text has a line break between paragraphs, so each is one unit. Try sentences.")

    def _documents(self) -> Iterator[list[Document]]:
        self._file.seek(0)
        firsts = iter(enumerate(self._first.tolist()))
        for size in self._sizes:
            batch = []
            for name, text, meta in marshal.loads(self._file.read(size)):
                place, first = next(firsts)
                if self._options.duplicates == "mark":
                    meta[DUPLICATE_OF] = "" if first == place else self._ids[first]
                is_dropped = first != place and self._options.duplicates == "drop"
                if not is_dropped and (self._options.unit == "document" or text.strip()):
                    batch.append(Document(name, text, meta))
            if batch:
                yield batch

    def _units(self, document: Document) -> list[Document]:
        if self._options.unit == "document":
            return [document]
        article = replace(document, meta={**document.meta, _EARLIER_GROUP: document.meta.get("group", "")})
        return unit_documents(article, self._options.unit, language_code(self._options.language))


def _day(document: Document) -> str:
    date = document.meta.get("date", "")
    return date if date[4:8:3] == "--" else ""
