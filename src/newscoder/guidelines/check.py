"""Check drafts against a pack of guidelines."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from newscoder.core.api import public
from newscoder.core.context import Context
from newscoder.core.document import Document
from newscoder.core.errors import NewscoderError
from newscoder.core.options import ReadOptions
from newscoder.core.run import collecting_warnings, track, warn
from newscoder.files.documents import keeping_margins
from newscoder.files.documents.metadata import Metadata
from newscoder.files.output import check_output, replacing, write_sidecar
from newscoder.files.sources import Sources, documents_of, listed, source_files
from newscoder.files.tables import check_table_path, is_table, write_table
from newscoder.guidelines.checker import Checker
from newscoder.guidelines.draft import DraftError
from newscoder.guidelines.options import CheckOptions
from newscoder.guidelines.pack import Pack, read_pack
from newscoder.guidelines.review import About, DraftReview, Status

if TYPE_CHECKING:
    from newscoder.model.folder import ModelLike
    from newscoder.model.predictor import Predictor

TYPED = "-"
"""The `file` of a draft that was given as text."""


@dataclass(frozen=True, kw_only=True)
class ModelCode:
    """What a trained model says of a draft on one variable."""

    variable: str
    label: str
    code: str
    code_label: str
    confidence: float
    verdict: str
    evidence: str
    start: int
    end: int
    field: str


class Submitted(NamedTuple):
    file: str
    document: Document
    unread: Sequence[str] = ()
    """The reader's warnings, such as of a scanned page."""


@dataclass(frozen=True)
class CheckedDraft:
    file: str
    document: Document
    review: DraftReview
    codes: Sequence[ModelCode] = ()


@dataclass(frozen=True)
class Adherence:
    """What `check` found."""

    pack: Pack
    drafts: Sequence[CheckedDraft]

    def to_dict(self) -> dict[str, Any]:
        drafts = [({"file": draft.file, "id": draft.document.id}, draft) for draft in self.drafts]
        return {
            "guidelines": self.pack.name,
            "notice": self.pack.notice,
            "rules_not_run": list(
                dict.fromkeys(rule for d in self.drafts for rule in d.review.rules_not_run)
            ),
            "drafts": [
                key
                | {
                    "status": d.review.status.value,
                    "message": d.review.message,
                    "headline": d.review.headline,
                    "not_checked": list(d.review.not_checked),
                    "rules_not_applied": list(d.review.rules_not_applied),
                }
                for key, d in drafts
            ],
            "findings": [key | asdict(finding) for key, draft in drafts for finding in draft.review.findings],
            "variables": [key | asdict(code) for key, draft in drafts for code in draft.codes],
        }

    def to_frame(self) -> pd.DataFrame:
        """Give a row per draft, and for each rule its number of passages: blank where it was not applied."""
        rows = [self._row(draft) for draft in self.drafts]
        # A study's sheet may have a column named like a rule. It is kept under another name.
        taken = {name for row in rows for name in row}
        metadata = pd.DataFrame([dict(draft.document.meta) for draft in self.drafts]).fillna("")
        metadata = metadata.rename(columns=lambda name: f"{name}_input" if name in taken else name)
        frame = pd.DataFrame(rows).astype({rule.id: "Int64" for rule in self.pack.rule})
        return pd.concat([frame[["id"]], metadata, frame.drop(columns="id")], axis=1)

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(index=False, na_rep="")

    def _row(self, draft: CheckedDraft) -> dict[str, Any]:
        review = draft.review
        passages = Counter(finding.rule for finding in review.findings if finding.level != "missing")
        row: dict[str, Any] = {"id": draft.document.id, "file": draft.file, "status": review.status.value}
        for rule in self.pack.rule:
            applied = review.status == Status.CHECKED or (
                review.status == Status.OTHER_SUBJECT and rule.scope == "everywhere"
            )
            ran = (
                rule.has_patterns or rule.id not in review.rules_not_run
            ) and rule.id not in review.rules_not_applied
            row[rule.id] = passages[rule.id] if applied and ran else None
        row["rules_not_run"] = " ".join(review.rules_not_run)
        for code in draft.codes:
            row |= {
                f"{code.variable}_{key}": getattr(code, key)
                for key in ("code", "confidence", "verdict", "evidence")
            }
        return row


@public
def check(
    drafts: Sources = (),
    *,
    text: str | None = None,
    out: str | Path | None = None,
    options: CheckOptions,
    reading: ReadOptions,
) -> Adherence:
    """Check drafts against reporting guidelines.

    A draft that is empty, too long or in another language is an error, unless others could be checked.

    Args:
        drafts: Files, folders, globs or DataFrames.
        text: One draft, as a string.
        out: A table to write, with a row for each draft.

    Example:
        >>> newscoder.check(text="He committed suicide.", region="uk").to_dict()["findings"]
    """
    if out is not None:
        check_table_path(Path(out))
        check_output(Path(out), options.force)
    checker = Checker(read_pack(options.guidelines))
    checker.pack.region_text(options.region)
    trained = open_model(options.model)
    submitted = [] if text is None else [Submitted(TYPED, Document(TYPED, text))]
    submitted += _read(drafts, reading)
    # Good advice takes the subject's name out of a draft, so a writer's draft is never screened for it.
    about = About(options.about or (About.DETECT if len(submitted) > 1 else About.SUBJECT))
    result = check_documents(checker, submitted, options.region, trained, about)
    if out is not None:
        with replacing(Path(out)) as path:
            write_table(path, [result.to_frame()])
        write_sidecar(Path(out), {"guidelines": checker.pack.name})
    return result


def open_model(model: "ModelLike | None") -> "Predictor | None":
    if model is None:
        return None
    from newscoder.model.folder import (
        predictor_of,  # a check without a model need not wait for scikit-learn
    )

    return predictor_of(model)


def check_documents(
    checker: Checker,
    documents: Sequence[Submitted],
    region: str | None,
    model: "Predictor | None",
    about: About,
) -> Adherence:
    if not documents:
        raise NewscoderError(
            "There is no draft to check.", "Name a file that holds one, or - for standard input."
        )
    per_file = Counter(file for file, *_ in documents)
    drafts = []
    for file, document, unread in track(documents, "Checking drafts"):
        name = "The draft" if file == TYPED else file if per_file[file] == 1 else f'"{document.id}" in {file}'
        try:
            review = checker.review(
                document.text, title=document.meta.get("title", ""), region=region, name=name, about=about
            ).with_gaps([f"Not all of the file may have been checked: {warning}" for warning in unread])
        except DraftError as error:
            drafts.append(CheckedDraft(file, document, DraftReview(Status.NOT_CHECKED, str(error))))
        else:
            drafts.append(CheckedDraft(file, document, review, _codes(model, document) if model else ()))
    refused = [draft.review.message for draft in drafts if draft.review.status == Status.NOT_CHECKED]
    if len(refused) == len(drafts):
        raise NewscoderError(refused[0])
    if refused:
        warn(f"{len(refused)} of {len(drafts)} drafts could not be checked. The first: {refused[0]}")
    return Adherence(checker.pack, drafts)


def _read(drafts: Sources, options: ReadOptions) -> Iterator[Submitted]:
    """Read file by file, since every finding names its file."""
    frames = [source for source in listed(drafts) if isinstance(source, pd.DataFrame)]
    files = source_files(drafts)
    metadata = Metadata(Path(options.metadata), options) if options.metadata else None
    alone = replace(options, metadata=None, skip_unreadable=False)
    for name, source in [*((str(file), file) for file in files), *(("DataFrame", one) for one in frames)]:
        try:
            with collecting_warnings() as warnings, keeping_margins():
                documents = list(documents_of(source, alone))
        except NewscoderError as error:
            if not options.skip_unreadable:
                raise
            warn(f"Left out: {error}")
        else:
            unread = warnings if isinstance(source, Path) and not is_table(source) else []
            yield from (Submitted(name, metadata.join(one) if metadata else one, unread) for one in documents)
    if metadata:
        metadata.report()


def _codes(model: "Predictor", document: Document) -> list[ModelCode]:
    text = model.text_of(document)
    headline = len(text) - len(document.text)
    predictions = model.predict([text], Context(cache=None), evidence=True)
    codes = []
    for variable in model.variables:
        prediction = predictions[variable.name]
        if not prediction.answered[0]:
            continue
        assert prediction.evidence is not None
        code, (start, end) = variable.codes[prediction.codes[0]], prediction.evidence[0]
        codes.append(
            ModelCode(
                variable=variable.name,
                label=variable.label,
                code=code,
                code_label=variable.code_labels.get(code, ""),
                confidence=round(float(prediction.confidence[0]), 4),
                verdict=str(model.verdicts[variable.name]),
                evidence=text[start:end],
                start=max(int(start) - headline, 0) if end > headline else int(start),
                end=int(end) - headline if end > headline else int(end),
                field="text" if end > headline else "title",
            )
        )
    return codes
