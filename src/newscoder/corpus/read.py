"""From any sources to one table: read, merge outlets, filter, search, find copies, and split into units."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from newscoder.core.api import public
from newscoder.core.document import Document
from newscoder.core.errors import NewscoderError
from newscoder.core.options import ReadOptions
from newscoder.core.run import collecting_warnings, warn
from newscoder.corpus.aliases import Aliases
from newscoder.corpus.exchange import CODEBOOKS, WrittenCodebook, convert_codebook, is_export, write_export
from newscoder.corpus.options import CorpusOptions
from newscoder.corpus.report import ReportFigures, write_report
from newscoder.corpus.result import Written
from newscoder.corpus.search import Search
from newscoder.corpus.table import CorpusTable
from newscoder.dataset.selection import Selection
from newscoder.files.output import check_output, replacing, write_sidecar
from newscoder.files.source_reader import ReadLog
from newscoder.files.sources import Sources, listed, read_documents
from newscoder.files.tables import check_table_path, write_table
from newscoder.text.words import language_code


@public
def read(
    source: Sources, *, out: str | Path | None = None, options: CorpusOptions, reading: ReadOptions
) -> pd.DataFrame | Written | WrittenCodebook:
    """Read texts of any format into one table, and choose the corpus of a study from them.

    Args:
        source: A file, folder, glob or DataFrame, or a list of them.
        out: A table to write, of any size. You then get a summary in place of the DataFrame.
            The DataFrame has that summary in its `attrs`, with the `exclusions` of each step.
            A .qdpx file is a REFI-QDA project. A .qdc or .toml file converts the codebook in `source`.

    Example:
        >>> texts = newscoder.read("downloads/", where="words>=100", search="suicid*", duplicates="drop")
        >>> texts.attrs["exclusions"]
    """
    path, page = (Path(name).expanduser() if name else None for name in (out, options.report))
    if path and path.suffix.lower() in CODEBOOKS:
        return convert_codebook(source, path, options.force)
    exporting = is_export(path, options)
    if not re.fullmatch("[a-z]{2,3}", language_code(options.language)):
        raise NewscoderError(
            f'"{options.language}" is no code of a language.', "Give one as in --language de."
        )
    with collecting_warnings() as warnings, tempfile.TemporaryFile() as file:
        selection = Selection(options.where, reading, [Search(text) for text in options.search])
        if path and not exporting:
            check_table_path(path)
        _check_outputs(path, page, options.force)
        log, corpus = ReadLog(), CorpusTable(file, options)
        others = [path, page, options.codebook, *listed(options.marks)]
        ignored = [Path(one) for one in others if isinstance(one, str | Path) and not Path(one).is_dir()]
        batches = _batches(source, options, reading, ignored, log)
        corpus.fill(selection.batches(batches))
        if reading.date_column and not corpus.has_dates:
            warn(f'No source has dates in a column "{reading.date_column}". Check --date-column.')
        survey = ReportFigures(corpus.size) if page else None
        if path and exporting:
            with replacing(path) as new:
                write_export(new, corpus.frames(survey), options)
        elif path:
            check_table_path(path, corpus.size)
            with replacing(path) as new:
                write_table(new, corpus.frames(survey))
        else:
            table = pd.concat(corpus.frames(survey), ignore_index=True)
    written = Written(
        path or Path(),
        selection.read,
        corpus.rows,
        corpus.copies,
        len(corpus.empty),
        corpus.columns,
        (min(corpus.dates), max(corpus.dates)) if corpus.dates else None,
        [*selection.exclusions, *corpus.exclusions],
        options.unit,
        log.unreadable,
    )
    facts = {key: value for key, value in written.to_dict().items() if key != "out"} | {"warnings": warnings}
    if path:
        write_sidecar(path, facts)
    if page and survey:
        write_report(page, written, survey, log, warnings)
    if not path:
        table.attrs = facts
    return written if path else table


def _check_outputs(path: Path | None, page: Path | None, force: bool) -> None:
    if path:
        check_output(path, force)
    if page:
        if page.suffix.lower() not in (".html", ".htm"):
            raise NewscoderError(f"The report is a web page, so {page} must end in .html.")
        try:
            check_output(page, force)
        except NewscoderError as error:
            raise NewscoderError(
                *(x.replace("--out", "--report") for x in (error.cause, error.hint))
            ) from error


def _batches(
    source: Sources, options: CorpusOptions, reading: ReadOptions, ignored: list[Path], log: ReadLog
) -> Iterator[list[Document]]:
    if options.aliases is None:
        yield from read_documents(source, reading, ignored, log)
        return
    aliases = Aliases(options.aliases)
    table = [Path(options.aliases).expanduser()] if isinstance(options.aliases, str) else []
    for batch in read_documents(source, reading, ignored + table, log):
        yield list(map(aliases.applied, batch))
    aliases.finish()
