"""Compare systems, ways to balance and cleaning on the same splits, and keep each variable's winner."""

import json
import os
import tempfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from newscoder.coding.second_coder import SecondCoder
from newscoder.comparison.cells import Cells
from newscoder.comparison.entrants import enter
from newscoder.comparison.inputs import Reader, named_tests, with_shared_codes
from newscoder.comparison.options import CompareOptions
from newscoder.comparison.page import comparison_page
from newscoder.comparison.plan import MAX_FOLDS, SplitPlan, make_plan
from newscoder.comparison.result import Standings
from newscoder.comparison.scoring import judge
from newscoder.comparison.tables import all_tables, winners_table
from newscoder.comparison.tournament import Winners, hold_tournament
from newscoder.core.api import public
from newscoder.core.context import Context
from newscoder.core.errors import NewscoderError, count
from newscoder.core.hints import Hints
from newscoder.core.options import StudyOptions
from newscoder.core.recipe import Cleaning, Recipe
from newscoder.core.run import remark, warn
from newscoder.core.scores import Scores, Verdict
from newscoder.core.training_set import CodedSentences
from newscoder.core.variable import NOT_CODED
from newscoder.dataset.load_study import CodebookLike, as_study
from newscoder.dataset.study import Study
from newscoder.dataset.training_set import coded_by_people, learnable
from newscoder.files.output import replacing_folder
from newscoder.files.sources import Sources
from newscoder.files.tables import write_table
from newscoder.llm.options import HintOptions
from newscoder.pages.paper import write_latex, write_word
from newscoder.training.assessment import build_report
from newscoder.training.cautions import picked_rows
from newscoder.training.experiment import read_experiment
from newscoder.training.fitting import build_model
from newscoder.training.hints import coders_notes, study_hints, with_second_coder
from newscoder.training.model import Model, check_model_output, settle_in, write_model
from newscoder.training.preflight import coded_sentences, in_study_language, study_warnings
from newscoder.training.report import VariableReport

_VALIDATION = "The validation file"


@dataclass(frozen=True, repr=False)
class Comparison:
    model: Model
    """Each variable's winner: the very fit that was tested."""
    standings: Standings

    def to_frame(self) -> pd.DataFrame:
        """Give the rows of results.csv."""
        return pd.DataFrame(self.to_dict()["results"]).astype({"n": "Int64"})

    def to_dict(self) -> dict[str, Any]:
        contests = self.standings.contests
        return {
            "results": [result.to_dict() for contest in contests for result in contest.results],
            "winners": {
                c.variable.name: {"label": c.winner.label, "lead_is": c.margin or None}
                | {"verdict": self.model.verdicts[c.variable.name].value}
                for c in contests
                if c.winner
            },
            "people": {
                c.variable.name: {"items": c.people.n, "f1": c.people.macro_f1, "accuracy": c.people.accuracy}
                for c in contests
                if c.people
            },
            "design": list(self.standings.design),
            "notes": list(self.standings.notes),
        }

    def __repr__(self) -> str:
        return self._winners().to_string(index=False)

    def _repr_html_(self) -> str:
        return self._winners().to_html(index=False)

    def _winners(self) -> pd.DataFrame:
        table = winners_table(self.standings)
        return pd.DataFrame(table.rows, columns=list(table.headers))


@public
def compare(
    study: Study | Sources,
    *,
    out: str | os.PathLike[str] | None = None,
    codes: Sources | None = None,
    codebook: CodebookLike = None,
    options: CompareOptions,
    hinting: HintOptions,
    reading: StudyOptions,
) -> Comparison:
    """Run every combination for every variable, choose on validation rows, and score on test rows.

    Args:
        study: A study from `load_study`, or files, folders, globs or DataFrames with the texts. So are
            `validation` and each `test`, which are read with the same options.
        out: A folder for the winners and the tables. With it, a run that was stopped goes on.
        codes: Coding sheets, if the codes are not columns beside the texts.
        codebook: A TOML file, or the name of a shipped one.

    Example:
        >>> comparison = newscoder.compare("study.xlsx", system=["tfidf", "auto"], folds=5)
        >>> comparison.model.predict(["Dockers walked out on Monday."])
    """
    recipes = _recipes(options)
    if out is not None:
        check_model_output(Path(out), options.force)
    reads_others = isinstance(study, Study) and not (options.validation is None and options.test is None)
    whole, of_machines = coded_by_people(
        as_study(study, None, None, StudyOptions())
        if reads_others
        else as_study(study, codes, codebook, reading)
    )
    usable, notes = learnable(whole)
    recipes = with_second_coder(recipes, hinting, usable.variables, coders_notes(study, codebook, reading))
    entrants, left_out = enter(in_study_language(usable, recipes, options), usable.variables)
    plan = _plan(usable, Reader(usable.variables, codes, codebook, reading), options)
    sentences = coded_sentences(options.sentences, plan.pool, recipes, Cleaning())

    with (
        tempfile.TemporaryDirectory() as scratch,
        SecondCoder(hinting, plan.pool.variables, reading.id_column) as second,
    ):
        prompts = [entrant.recipe.prompt for entrant in entrants if entrant.recipe.prompt]
        context = second.context(Context(seed=options.seed, device=options.device), prompts)
        hints, doubts = _ask_first(plan, [entrant.recipe for entrant in entrants], second)
        work = Path(scratch) if out is None else Path(f"{Path(out).resolve()}.cells")
        cells = Cells(plan, sentences, context, work, hints)
        notes += [
            *of_machines,
            *study_warnings(usable, [e.recipe for e in entrants]),
            *left_out,
            *doubts,
            *plan.warnings,
        ]
        if picked := int(picked_rows(plan.pool.take(plan.test)).sum()):
            notes.append(
                f"{count(picked, 'test document')} had been picked on purpose. They count in the comparison "
                "of the systems, but not in the verdicts, which are to describe the archive."
            )
        for note in notes:
            warn(note)
        winners = hold_tournament(entrants, cells)
        standings = Standings(judge(entrants, winners.entrants, cells), plan.design, notes + winners.failures)
        model = _model(whole, cells, winners, standings, second, sentences, options.quotes)
    comparison = Comparison(model, standings)
    if out is not None:
        with replacing_folder(Path(out), model._record) as folder:
            _write(comparison, folder)
        settle_in(
            model, Path(out), {"comparison.html": comparison_page(standings, True)} if options.quotes else {}
        )
        if winners.failures:
            remark(f"{work} keeps the finished fits, so a rerun does only those that failed.")
        else:
            cells.clear()
    return comparison


def _recipes(options: CompareOptions) -> list[Recipe]:
    if not options.system and options.settings is None:
        raise NewscoderError(
            "No systems are named to compare.", "Name them as in: --system tfidf --system auto"
        )
    if options.folds is not None and (options.validation is not None or not 2 <= options.folds <= MAX_FOLDS):
        raise NewscoderError(
            "A winner is chosen either by cross-validation or on a validation file.",
            f"--folds takes 2 to {MAX_FOLDS}, in place of --validation.",
        )
    return read_experiment(
        options.settings,
        system=options.system,
        balance=options.balance,
        clean=options.clean,
        keywords=options.keywords,
        amount=options.amount,
        language=options.language,
    )


def _plan(study: Study, reader: Reader, options: CompareOptions) -> SplitPlan:
    sources = named_tests(options.test)
    if options.validation is not None:
        sources[_VALIDATION] = options.validation
    study, others = with_shared_codes(study, {name: reader.read(source) for name, source in sources.items()})
    validation = others.pop(_VALIDATION, None)
    return make_plan(study, validation, others, options.folds, options.hold_out, options.seed)


def _ask_first(
    plan: SplitPlan, recipes: Sequence[Recipe], second: SecondCoder
) -> tuple[list[Hints], list[str]]:
    """Get all answers before any fit, so that a server's trouble ends the run and fails no entrant."""
    scored = np.unique(np.concatenate([round.scored for round in plan.rounds]))
    texts = [document.with_headline for document in plan.pool.take(scored).documents]
    prompts = dict.fromkeys(recipe.prompt for recipe in recipes if recipe.prompt and not recipe.hints)
    for prompt in prompts:
        second.announce(prompt, texts)
    hinted = next((recipe for recipe in recipes if recipe.hints), None)
    found = study_hints(plan.pool, hinted, second) if hinted else ([], [])
    for prompt in prompts:
        second.session.ask(prompt, texts)
    return found


def _model(
    whole: Study,
    cells: Cells,
    winners: Winners,
    standings: Standings,
    second: SecondCoder,
    sentences: CodedSentences | None,
    quotes: bool,
) -> Model:
    """Score the winners on the first test. Texts that helped to choose count as trained on."""
    plan, entrants = cells.plan, len(standings.contests[0].entrants)
    tested = plan.pool.take(plan.test).only([v for v in plan.pool.variables if v.name in winners.entrants])
    chosen_on = (
        f"{len(plan.folds)}-fold cross-validation"
        if plan.folds
        else f"{len(plan.validation):,} validation documents"
    )
    method = (
        f"on {count(len(plan.test), 'test document')} that had no part in fitting or choosing. "
        f"The classifier was fitted on {len(plan.final.train):,} documents, "
        f"and chosen from {count(entrants, 'candidate')} by macro-F1 on {chosen_on}"
    )
    if (picked := picked_rows(tested)).any():
        tested = replace(tested, targets=np.where(picked[:, None], NOT_CODED, tested.targets))
        method += f". The {picked.sum():,} test documents that had been picked on purpose were not scored"
    report = build_report(
        replace(tested, summary=whole.summary),
        winners.parts,
        winners.predictions,
        kind="compare",
        method=method,
        context=cells.context,
        groups=plan.groups[plan.test],
        quotes=quotes,
        warnings=standings.notes,
        second=second,
    )
    skipped = {
        variable.name: VariableReport(variable, Scores(int(whole.counts(variable).sum()), Verdict.TOO_FEW))
        for variable in whole.variables
        if not whole.is_learnable(variable)
    }
    report = replace(report, variables={**report.variables, **skipped})
    seen = np.union1d(plan.final.train, plan.validation)
    return build_model(plan.pool.take(seen), plan.groups[seen], winners.parts, report, sentences=sentences)


def _write(comparison: Comparison, folder: Path) -> None:
    write_model(comparison.model, folder)
    write_table(folder / "results.csv", [comparison.to_frame()])
    (folder / "comparison.html").write_text(comparison_page(comparison.standings, False), encoding="utf-8")
    tables = all_tables(comparison.standings)
    data = {**comparison.to_dict(), "tables": list(map(asdict, tables))}
    (folder / "comparison.json").write_text(json.dumps(data, indent=1), encoding="utf-8")
    write_word(tables, folder / "tables.docx")
    write_latex(tables, folder / "tables.tex")
