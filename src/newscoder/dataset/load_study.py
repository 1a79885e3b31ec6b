"""Read texts and coding sheets, and join them into a study."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

import pandas as pd

from newscoder.core import api
from newscoder.core.api import public
from newscoder.core.codebook import Codebook
from newscoder.core.document import Document, id_key
from newscoder.core.errors import NewscoderError, some, suggest
from newscoder.core.options import StudyOptions, as_settings
from newscoder.core.run import warn
from newscoder.core.settings import configure
from newscoder.core.sheet import Sheet, find_column
from newscoder.core.variable import BLANK_IS_NOT_CODED, Variable, code_key
from newscoder.dataset import texts
from newscoder.dataset.assemble import assemble
from newscoder.dataset.conditions import WORDS, parse_condition
from newscoder.dataset.study import Study
from newscoder.dataset.summary import by_reason, implied_conditions
from newscoder.files import study_folder
from newscoder.files.codebook import read_codebook
from newscoder.files.sources import Source, Sources, documents_of, listed, source_files
from newscoder.files.tables import is_table, read_table
from newscoder.sheets.ambiguity import Doubt, table_of
from newscoder.sheets.marks import check_ids
from newscoder.sheets.pool import Pool
from newscoder.sheets.sources import expanded, is_sheet, open_codes
from newscoder.study import roles
from newscoder.study.settling import Settled

CodebookLike = str | Path | Codebook | None
Joined = tuple[Pool, dict[str, Document], texts.Uncoded]
"""The codings, the documents that they code, and the other documents."""


@public
def load_study(
    source: Sources,
    codes: Sources | None = None,
    codebook: CodebookLike = None,
    *,
    marks: Sources | None = None,
    options: StudyOptions,
) -> Study:
    """Join texts with their human codes, to look at them or to pass them to `train` or `compare`.

    Args:
        source: The texts: a path, a glob, a DataFrame, or a list of them.
        codes: The coding sheets, likewise. Without them, the codes are columns of `source`.
        codebook: A TOML file, or the name of a shipped one. The options override its `[study]` table.
        marks: Tables of marks, or other tools' exports of marked passages.

    Example:
        >>> study = newscoder.load_study("articles/", codes=["anna.xlsx", "ben.xlsx"], where="copy!=1")
        >>> study.to_frame()
    """
    return as_study(source, codes, codebook, options, marks=marks)


def as_study(
    study: Study | Sources,
    codes: Sources | None,
    codebook: CodebookLike,
    options: StudyOptions,
    known: Sequence[Variable] = (),
    marks: Sources | None = None,
) -> Study:
    """Take a study as it is, or load one. Settings for reading must not pass unnoticed when none is read.

    `known` are a model's variables, whose `recode`, `multiple` and `only_if` then hold for the sheets.
    """
    if not isinstance(study, Study):
        role = roles.for_validation if known else roles.for_training
        loaded = _with_variables(load_corpus(study, codes, codebook, options, known, role=role, marks=marks))
        _check_conditions(loaded)
        return loaded
    given = {"codes": codes, "marks": listed(marks) or None, "codebook": codebook, **api.given(options)}
    if unused := [name for name, value in given.items() if value is not None]:
        raise NewscoderError(f"The study is loaded already. Give {some(unused)} to load_study.")
    return study


def load_corpus(
    source: Sources,
    codes: Sources | None = None,
    codebook: CodebookLike = None,
    options: StudyOptions | None = None,
    known: Sequence[Variable] = (),
    *,
    role: roles.Role = roles.for_agreement,
    marks: Sources | None = None,
    doubts: list[Doubt] | None = None,
) -> Study:
    """Load a study as `load_study` does, even one in which no column is a variable."""
    book, settings = study_settings(codebook, options or StudyOptions(), [*listed(codes), *listed(source)])
    ignore = [Path(path) for path in (codebook, settings.metadata) if isinstance(path, str | Path)]
    ignore += [Path(path).expanduser() for path in listed(marks) if not isinstance(path, pd.DataFrame)]
    if sheets := listed(codes) or list(book.sheets):
        pool, documents, uncoded = _join(source, sheets, listed(marks), settings, book, ignore)
    else:
        pool, documents, uncoded = _split(listed(source), listed(marks), settings, book, ignore)
    _check_coded(pool, role, [*sheets, *listed(source)])
    if doubts is None:
        check_ids(pool, pd.Index(pool.keys).isin(documents), "the texts")
    others = [name for key, name in uncoded.ids.items() if key not in documents]
    study, _ = assemble(_fitted(pool), documents, role=role, uncoded=others, known=known, doubts=doubts)
    sample = [document for document in uncoded.sample if id_key(document.id) not in documents]
    call = api.current_call()
    return replace(study, uncoded=sample, files_read=tuple(call.files_read) if call else ())


def load_codes(
    sheets: Sources | None,
    codebook: CodebookLike,
    options: StudyOptions,
    marks: Sources | None = None,
    source: Sequence[Source] = (),
) -> tuple[Study, Settled, Pool]:
    """Load the codes of items whether or not they have a text, in the sheets or in `source`."""
    book, settings = study_settings(codebook, options, listed(sheets))
    given = listed(sheets) or list(book.sheets)

    def all_texts() -> Iterator[Document]:
        return documents_of(list(source), settings, source_files(given))

    pool = open_codes(given, settings, book, marks=marks, texts=all_texts)
    _check_coded(pool, roles.for_agreement, given)
    documents, _ = texts.gather((Document(name, "") for name in pool.rows["id"]), set(pool.keys))
    found = {id_key(document.id): document for _, document in texts.texts_in(pool)}
    if source:
        if not (from_source := texts.gather(all_texts(), documents)[0]):
            warn("The source has no text for any id of the sheets, so they are compared without.")
        found |= from_source
    if found:
        check_ids(pool, pd.Index(pool.keys).isin(found), "the texts")
    documents |= {key: replace(document, id=documents[key].id) for key, document in found.items()}
    study, settled = assemble(_fitted(pool), documents, needs_texts=False)
    return _with_variables(study), settled, pool


def _check_coded(pool: Pool, role: roles.Role, sources: Sequence[Source]) -> None:
    if role(pool.records).any():
        return
    if not (folder := study_folder.first_study(sources)):
        raise NewscoderError("There is no sheet of codes. Give a table, such as a CSV or Excel file.")
    rounds: dict[roles.Role, str] = {
        roles.for_validation: " in a round for validation",
        roles.for_training: " to train on",
    }
    raise NewscoderError(
        f"The study {folder} has no codes yet{rounds.get(role, '')}.", f"Code some: newscoder open {folder}"
    )


def study_settings(
    codebook: CodebookLike, options: StudyOptions, sources: Sequence[Source] = ()
) -> tuple[Codebook, StudyOptions]:
    """Read the codebook, and let the options that were given override its settings.

    A study's folder among the `sources` brings its codebook.
    """
    codebook = codebook or study_folder.first_study(sources)
    book = Codebook() if codebook is None else read_codebook(codebook)
    given = {name: value for name, value in as_settings(api.given(options)).items() if value != []}
    settings = configure(StudyOptions, {**book.settings, **given}, "The study")
    for condition in settings.where:
        parse_condition(condition, settings.date_order)
    return book, settings


def _join(
    source: Sources,
    sheet_sources: Sequence[Source],
    marks: Sequence[Source],
    options: StudyOptions,
    book: Codebook,
    ignore: list[Path],
) -> Joined:
    """Look up the texts of sheets that are given apart."""

    def all_texts() -> Iterator[Document]:
        return documents_of(source, options, ignore + source_files(sheet_sources))

    pool, samples = open_codes(sheet_sources, options, book, marks=marks, texts=all_texts), []
    wanted = set(pool.keys)

    def plain_documents() -> Iterator[Document]:
        """A filled sample among the sources is one more sheet."""
        for document in all_texts():
            if document.meta.get("sample_purpose") and id_key(document.id) not in wanted:
                samples.append({"id": document.id, "text": document.text, **document.meta})
            else:
                yield document

    found, uncoded = texts.gather(plain_documents(), wanted)
    if len(pool.rows) and not found and not pool.is_sample:
        raise NewscoderError(
            f"The texts and {pool.name} have no id in common. The texts have "
            f"{some(uncoded.ids.values()) or 'none'}, and the sheet has {some(pool.rows['id'].unique())}.",
            "Check --id-column, and that Excel has not changed the ids (007 to 7).",
        )
    if samples:
        frame = pd.DataFrame(samples, index=range(2, len(samples) + 2), dtype=object).fillna("")
        pool = pool.with_sheet(Sheet("the sample", frame), "codes")
    return pool, texts.with_sheets_texts(found, pool), uncoded


def _split(
    sources: Sequence[Source],
    marks: Sequence[Source],
    options: StudyOptions,
    book: Codebook,
    ignore: list[Path],
) -> Joined:
    """Read sources whose tables hold the codes too."""
    files = list(expanded(sources, ignore))
    tables = [one for one in files if _has_codes(one)]
    others = [one for one in files if isinstance(one, Path) and not _has_codes(one)]
    if not tables and len(others) == 1 and _is_saved_as_text(others[0], options):
        tables, others = [others[0]], []
    if not tables and marks:
        return _join(sources, [], marks, options, book, ignore)
    if not tables and others and all(path.suffix.lower() == ".zip" for path in others):  # doccano's download
        tables, others = list(others), []
    if not tables:
        raise NewscoderError(f"{some(sources)} holds no table with codes.", "Give the sheet with --codes.")

    def all_texts() -> Iterator[Document]:
        return documents_of(sources, options, ignore)

    pool = open_codes(
        tables, options, book, marks=marks, texts=all_texts, skip_unreadable=options.skip_unreadable
    )
    if len(pool.rows) and "text" not in pool.rows and not others:
        wanted = options.text_column or "text"
        raise NewscoderError(
            f'{pool.sheet_of_row[0]} has no column "{wanted}". {suggest(wanted, pool.rows.columns)}',
            "Name the column of texts with --text-column, or give this sheet with --codes beside the texts.",
        )
    texts.check_one_text_each(pool)
    rows = [pool.rows[["id", "text"]].dropna().reset_index(drop=True)] if "text" in pool.rows else []
    documents = documents_of([*rows, *others], replace(options, text_column=None))
    return pool, *texts.gather(documents, set(pool.keys))


def _has_codes(source: Path | pd.DataFrame) -> bool:
    return isinstance(source, pd.DataFrame) or is_table(source) or not is_sheet(source)


def _is_saved_as_text(path: Path, options: StudyOptions) -> bool:
    """Tell a sheet that Excel saved as .txt from a text."""
    with suppress(NewscoderError):
        return "text" in next(read_table(path, options), ())
    return False


def _fitted(pool: Pool) -> Pool:
    options = _for_a_sample(pool, pool.codebook, pool.options) if pool.is_sample else pool.options
    column = options.coder_column
    if column and pool.has_cells.any() and not find_column(column, pool.rows.columns):
        raise NewscoderError(f'{pool.name} has no column "{column}". {suggest(column, pool.rows.columns)}')
    coders = pool.records.readings["coder"].unique()
    present = {code_key(name) for coder in coders for name in (coder, PurePath(coder).stem)}
    if not pool.is_sample and (absent := [name for name in options.coders if code_key(name) not in present]):
        raise NewscoderError(
            f'{pool.name} has no column of the coder "{absent[0]}", such as "VARIABLE_{absent[0]}". '
            f"Its columns are {some(pool.rows.columns, 12)}."
        )
    return replace(pool, options=options)


def _for_a_sample(pool: Pool, book: Codebook, options: StudyOptions) -> StudyOptions:
    """A filled sample lacks most columns of the sheet that the codebook's settings were written for."""

    def applies(setting: str, value: str) -> bool:
        column = parse_condition(value, options.date_order).column if setting == "where" else value
        is_the_codebooks = getattr(options, setting) == book.settings.get(setting)
        return not is_the_codebooks or bool(find_column(column, [*pool.rows, WORDS]))

    changes: dict[str, Any] = {
        setting: [value for value in getattr(options, setting) if applies(setting, value)]
        for setting in ("where", "exclude")
    }
    for setting in ("coder_column", "group_column", "date_column"):
        if (column := getattr(options, setting)) and not applies(setting, column):
            changes[setting] = None
    return replace(options, **changes)


def _check_conditions(study: Study) -> None:
    """A condition is never guessed, as it changes what a share is a share of."""
    if not (implied := implied_conditions(study)):
        return
    condition = next(iter(implied.values()))
    names = [name for name in implied if implied[name] == condition]
    raise NewscoderError(
        f"People coded {some(names, 12)} only where {condition}, and the codebook does not say so. A model "
        "would code the other items too, without having learned from or been tested on any. If that is the "
        f'rule, write only_if = "{condition}" under {table_of(names[0])} in the codebook. If a blank means '
        f'"no", write that code there, as in blank = 0. If the others are simply not coded yet, write '
        f'blank = "{BLANK_IS_NOT_CODED}".',
        "Give the codebook with --codebook. newscoder audit writes one to start from.",
    )


def _with_variables(study: Study) -> Study:
    if not (study.variables or study.marked_variables):
        reasons = " ".join(by_reason(study.summary.left_out)) or "There are only texts and their metadata."
        raise NewscoderError(
            f"No column holds codes. {reasons}", "Give the sheet with --codes, or name a column with -v."
        )
    return study
