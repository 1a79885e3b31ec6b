"""Tell what is wrong with a study before it is trained, and describe its texts."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from newscoder.auditing import codes as code_checks
from newscoder.auditing import columns, items, structure
from newscoder.auditing.result import Audit, CorpusProfile, Frequencies
from newscoder.auditing.starter import seen_from, starter
from newscoder.auditing.text_counts import TextCounts, count_text, describe, histogram_edges
from newscoder.core.api import public
from newscoder.core.document import id_key
from newscoder.core.errors import NewscoderError, count
from newscoder.core.options import StudyOptions
from newscoder.core.run import track
from newscoder.dataset.load_study import CodebookLike, load_corpus, study_settings
from newscoder.dataset.study import Study, Summary
from newscoder.files.codebook import write_codebook
from newscoder.files.output import check_output, replacing_folder
from newscoder.files.sources import Source, Sources, documents_of, listed, source_files
from newscoder.files.tables import is_table
from newscoder.sheets.sources import expanded, is_sheet, read_sheets
from newscoder.text.words import stop_words

PAGE, CODEBOOK = "audit.html", "codebook.toml"


@public
def audit(
    source: Sources,
    codes: Sources | None = None,
    codebook: CodebookLike = None,
    *,
    marks: Sources | None = None,
    out: str | Path | None = None,
    language: str = "en",
    force: bool = False,
    reading: StudyOptions,
) -> Audit:
    """Tell what is wrong with texts and codes before training, and describe them.

    Args:
        source: The texts: a path, a glob, a DataFrame, or a list of them. They need not have codes yet.
        codes: The coding sheets, if the codes are not columns of `source`.
        codebook: A TOML file, or the name of a shipped one.
        marks: Tables of marks, or other tools' exports of marked passages.
        out: A folder for the report, as HTML and JSON, and for a codebook to start from.
        language: The texts' language, such as "de". It chooses the stop list and the rules for sentences.
        force: Replace an output that exists.

    Example:
        >>> result = newscoder.audit("articles/", codes="codes.xlsx", out="audit")
        >>> result.to_frame()
    """
    stop_words(language)
    if out is not None:
        check_output(Path(out), force, PAGE)
    book, settings = study_settings(codebook, reading, [*listed(codes), *listed(source)])
    given = listed(codes) or list(book.sheets)
    tables = list(expanded(given)) or _tables(source, settings)
    sheets = read_sheets(
        [one for one in tables if is_sheet(one)],
        settings,
        skip=settings.skip_unreadable and not given,
    )
    try:
        study = load_corpus(source, codes, codebook, reading, marks=marks, doubts=[])
    except NewscoderError as error:
        if not (sheets or listed(marks) or settings.variables or settings.where):
            study = _texts_alone(source, settings)
        elif given and (advice := columns.id_advice(sheets, _text_ids(source, given, settings))):
            raise NewscoderError(
                f"The ids in {sheets[0].name} are not those of the texts.", advice
            ) from error
        else:
            raise
    counts, corpus, contexts = _describe(study, language)
    problems = [
        *columns.unnamed_roles(study, sheets, settings),
        *items.without_partner(study),
        *code_checks.blank_rows(study),
        *structure.conditions(study),
        *structure.doubts(study),
        *code_checks.typos(study),
        *code_checks.codings(study),
        *items.poor_texts(study, [text.length for text in counts], language),
        *items.copies(study),
        *code_checks.rare_variables(study),
    ]
    result = Audit(
        study.summary.lines,
        problems,
        _frequencies(study),
        corpus,
        contexts,
        starter(study, book, settings, given),
    )
    if out is not None:
        _write(result, Path(out).expanduser())
    return result


def _tables(source: Sources, settings: StudyOptions) -> list[Path | pd.DataFrame]:
    files = expanded(listed(source), [Path(settings.metadata)] if settings.metadata else [])
    return list(filter(_is_table, files))


def _is_table(source: Path | pd.DataFrame) -> bool:
    return isinstance(source, pd.DataFrame) or is_table(source)


def _text_ids(source: Sources, sheets: Sequence[Source], settings: StudyOptions) -> set[str]:
    return {id_key(document.id) for document in documents_of(source, settings, source_files(sheets))}


def _texts_alone(source: Sources, settings: StudyOptions) -> Study:
    documents = list(documents_of(source, settings))
    filled = [document for document in documents if document.text.strip()]
    if not filled:
        raise NewscoderError("The sources hold no text. Check that the export includes the full texts.")
    summary = Summary(
        (f"{count(len(filled), 'text')} and no codes. To check a sheet too, give it with --codes.",),
        empty_texts=tuple(document.id for document in documents if not document.text.strip()),
    )
    return Study(filled, [], np.zeros((len(filled), 0), int), summary)


def _describe(
    study: Study, language: str
) -> tuple[list[TextCounts], CorpusProfile, dict[str, CorpusProfile]]:
    counts: list[TextCounts] = []
    parts: dict[str, tuple[str, list[TextCounts], Counter[str]]] = {}
    for document in track(study.documents, "Describing the texts"):
        name = document.meta.get("context", "").strip()
        _, texts, vocabulary = parts.setdefault(name.casefold(), (name, [], Counter()))
        counts.append(count_text(document.text, language, vocabulary))
        texts.append(counts[-1])
    edges, all_words = histogram_edges(counts), Counter[str]()
    contexts = {}
    for _, (name, texts, vocabulary) in sorted(parts.items()):
        all_words.update(vocabulary)
        contexts[name] = describe(texts, vocabulary, language, edges)
    return counts, describe(counts, all_words, language, edges), contexts if any(contexts) else {}


def _frequencies(study: Study) -> list[Frequencies]:
    counted = ((variable, study.counts(variable).tolist()) for variable in study.variables)
    return [
        Frequencies(v, counts, len(study.documents) - sum(counts), study.is_learnable(v))
        for v, counts in counted
    ]


def _write(result: Audit, out: Path) -> None:
    from newscoder.auditing.page import audit_page  # Matplotlib is slow to import

    with replacing_folder(out) as folder:
        (folder / PAGE).write_text(audit_page(result), encoding="utf-8")
        (folder / "audit.json").write_text(json.dumps(result.to_dict(), indent=2), encoding="utf-8")
        write_codebook(seen_from(out, result.codebook), folder / CODEBOOK)
