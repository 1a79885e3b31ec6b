"""One pass over files and DataFrames, each given to the reader of its format."""

import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath

import pandas as pd

from newscoder.core.document import Document
from newscoder.core.errors import NewscoderError, count, some, suggest
from newscoder.core.options import ReadOptions
from newscoder.core.run import Advance, remark, task, warn
from newscoder.files import study_folder
from newscoder.files.documents import check_file, read_file
from newscoder.files.documents.base import NoTextsError, UnreadableError, check_length, reading
from newscoder.files.documents.ids import Ids
from newscoder.files.documents.listing import Entry, Opener, file_ids, is_zip, unpack
from newscoder.files.tables import is_table, read_table
from newscoder.files.tables.columns import without_totals
from newscoder.files.tables.stream import is_compressed

_CUT_SHORT = re.compile(r"\[\+?\d[\d,]* (?:chars|characters|symbols)\]\s*$|^ONLY AVAILABLE IN .* PLANS$")
"""As NewsAPI, GNews and NewsData end the texts of their free plans."""
_UNPACKED_TABLES = (".csv", ".tsv", ".tab", ".txt", ".json", ".jsonl", ".ndjson")


@dataclass
class FileCounts:
    documents: int = 0
    undated: int = 0
    empty: int = 0


@dataclass
class ReadLog:
    """What a pass over the sources met, for a caller that reports on it."""

    files: dict[str, FileCounts] = field(default_factory=dict)
    unreadable: list[str] = field(default_factory=list)
    """The message on each file that was left out."""

    def add(self, file: str, documents: Sequence[Document]) -> None:
        counts = self.files.setdefault(file, FileCounts())
        counts.documents += len(documents)
        counts.undated += sum(not document.meta.get("date") for document in documents)
        counts.empty += sum(not document.text or document.text.isspace() for document in documents)


class SourceReader:
    def __init__(self, options: ReadOptions, log: ReadLog | None) -> None:
        self.options, self.log = options, log
        self.opener = Opener()
        self.ids = Ids()
        self.skipped = 0
        self.given = 0
        self.several = False

    def documents(self, parts: Sequence[Path | pd.DataFrame]) -> Iterator[list[Document]]:
        with closing(self.opener):
            self.several = len(parts) > 1
            entries = [one for part in parts for one in self._listed(part)]
            files = [one.shown for one in entries if isinstance(one, Entry) and not is_table(Path(one.shown))]
            names = dict(zip(files, file_ids(files), strict=True))
            renamed = []
            with task(
                "Reading", sum(one.size for one in entries if isinstance(one, Entry)) or None
            ) as advance:
                for one in entries:
                    if isinstance(one, pd.DataFrame):
                        yield from self._counted("The DataFrame", self._rows(one, "The DataFrame"))
                        continue
                    if isinstance(one, Path):
                        yield from self._counted(str(one), study_folder.documents(one))
                        continue
                    name = names.get(one.shown)
                    with self._skippable():
                        for group in self._counted(one.shown, self._file(one, name, advance)):
                            if group[0].id == name != PurePath(one.shown).stem and (
                                "/" in name or "." in name
                            ):
                                renamed.append(name)
                            yield group
        self._report(renamed)

    def _counted(self, file: str, groups: Iterable[list[Document]]) -> Iterator[list[Document]]:
        for group in filter(None, groups):
            self.given += len(group)
            if self.log:
                self.log.add(file, group)
            yield group

    def _listed(self, part: Path | pd.DataFrame) -> Sequence[Entry | Path | pd.DataFrame]:
        """Look into ZIP files and refuse unknown formats now, before the long work. A path is a study."""
        if isinstance(part, pd.DataFrame) or part.is_dir():
            return [part]
        entries = []
        with self._skippable(), reading(str(part)):
            if not part.exists():
                raise UnreadableError("is a link to a file that is gone. Remove the link.")
            entry = Entry(str(part), part.stat().st_size)
            entries = unpack(entry, self.opener) if is_zip(entry) else [entry]
        self.several |= len(entries) > 1
        known = []
        for entry in entries:
            with self._skippable(), reading(entry.shown):
                if not is_table(Path(entry.shown)):
                    check_file(entry.shown, entry.size)
                known.append(entry)
        return known

    def _file(self, entry: Entry, name: str | None, advance: Advance) -> Iterator[list[Document]]:
        if entry.shown.lower().endswith(".qdpx"):  # as a table, it has a text once for each of its coders
            with on_disk(entry, self.opener) as path:
                yield from self._rows(_texts_of_project(path), entry.shown)
            advance(entry.size)
            return
        if name is not None:
            with reading(entry.shown), self.opener.open(entry) as file:
                data = file.read()
                as_table = entry.shown.lower().endswith(".txt") and self._has_table_header(data)
                documents = [] if as_table else read_file(entry.shown, data, name, self.options, self.ids)
            if not as_table:
                yield documents
                advance(entry.size)
                return
        # A table tells nobody how far it has been read, so its texts stand in for its bytes.
        left, packing = float(entry.size), 1 if entry.shown.lower().endswith(_UNPACKED_TABLES) else 3
        with on_disk(entry, self.opener) as path:
            for rows in self._rows(path, entry.shown):
                yield rows
                advance(done := min(left, sum(len(row.text) for row in rows) / packing))
                left -= done
        advance(left)

    def _has_table_header(self, data: bytes) -> bool:
        """Excel saves a sheet as .txt too."""
        first_line = re.match(rb"\W*([^\r\n]*)", data[:2000].replace(b"\0", b""))
        header = first_line[1].decode(errors="replace").casefold() if first_line else ""
        columns = {column.strip('" ') for column in re.split("[\t;,]", header)}
        text, identifier = self.options.text_column or "text", self.options.id_column or "id"
        return text.casefold() in columns and (identifier.casefold() in columns or "\t" in header)

    def _rows(self, table: Path | pd.DataFrame, shown: str) -> Iterator[list[Document]]:
        has_markup, cut, shortened, total = False, 0, 0, 0
        for frame in read_table(table, self.options):
            if "text" not in frame:
                wanted = self.options.text_column or "text"
                raise NewscoderError(
                    f'{shown} has no column "{wanted}". {suggest(wanted, frame.columns)}',
                    "Name the column of texts with --text-column.",
                )
            if (frame := without_totals(shown, frame)).empty:
                continue
            columns = frame.columns.tolist()
            rows = (dict(zip(columns, row, strict=True)) for row in frame.to_numpy().tolist())
            documents = [self.ids.for_row(Document(row.pop("id", ""), row.pop("text"), row)) for row in rows]
            longest = max(range(len(documents)), key=lambda at: len(documents[at].text))
            with reading(f"{shown}, row {frame.index[longest]},"):
                check_length(documents[longest])
            for at in (at for at, document in enumerate(documents) if _is_html(document.text)):
                from newscoder.files.documents.markup import text_of  # most tables do without lxml

                documents[at], has_markup = replace(documents[at], text=text_of(documents[at].text)), True
            cut += sum(bool(_CUT_SHORT.search(document.text[-60:])) for document in documents)
            shortened += sum(document.text.endswith(("...", "…", "[…]", "[...]")) for document in documents)
            total += len(documents)
            yield documents
        if cut or (total > 2 and shortened > 0.8 * total):
            warn(
                f"{shown} has {count(cut or shortened, 'text')} that the service cut short, by the sign at "
                "their end. Codes of these say nothing of the whole articles, so get the full texts."
            )
        if has_markup:
            remark(f"{shown} has texts in HTML. They are read without their tags.")

    @contextmanager
    def _skippable(self) -> Iterator[None]:
        given = self.given
        try:
            yield
        except NewscoderError as error:
            if isinstance(error, NoTextsError) and self.several:
                remark(f"Passed over: {error}")
            elif self.options.skip_unreadable:
                if self.log:
                    self.log.unreadable.append(str(error))
                self.skipped += 1
                part = f" after {count(self.given - given, 'row')}" if self.given > given else ""
                warn(f"Left out{part}: {error}")
            elif self.several:
                hint = f"{error.hint} To go on without it, add --skip-unreadable."
                raise NewscoderError(error.cause, hint.strip()) from error
            else:
                raise

    def _report(self, renamed: Sequence[str]) -> None:
        self.ids.report()
        if renamed:
            warn(
                f"Some files share a name, so their ids say more: {some(renamed)}. "
                "Use these ids in your sheet, or rename the files."
            )
        if self.skipped and not self.given:
            raise NewscoderError("No file could be read. The warnings say why, and what to do.")
        if self.skipped:
            warn(f"Left out {count(self.skipped, 'unreadable file')} in all.")


def _texts_of_project(path: Path) -> pd.DataFrame:
    from newscoder.files.refi import read_project

    rows = [{**each.meta, "id": each.id, "text": each.text} for each in read_project(path).documents]
    return pd.DataFrame(rows, dtype=object)


def _is_html(text: str) -> bool:
    """Tell an article as an API gives it from a text that mentions a tag."""
    return "</p>" in text and (text.lstrip().startswith("<") or text.count("</p>") > 1)


@contextmanager
def on_disk(entry: Entry, opener: Opener) -> Iterator[Path]:
    if not entry.archive:
        yield Path(entry.shown)
        return
    with tempfile.TemporaryDirectory() as folder:
        suffixes = PurePath(entry.shown).suffixes
        path = Path(folder, "table" + "".join(suffixes[-2 if is_compressed(Path(entry.shown)) else -1 :]))
        with reading(entry.shown), opener.open(entry) as packed, path.open("wb") as copy:
            shutil.copyfileobj(packed, copy)
        try:
            yield path
        except NewscoderError as error:
            raise NewscoderError(error.cause.replace(str(path), entry.shown), error.hint) from error
