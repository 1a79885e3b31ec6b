"""The part of a report on passages, numbers, dates, places and events."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from newscoder.coding.second_coder import usage_warnings
from newscoder.core.errors import count, some
from newscoder.core.hints import Coder, HintScores
from newscoder.core.run import warn
from newscoder.core.scores import Scores, Verdict
from newscoder.core.variable import MIN_EXAMPLES, Variable
from newscoder.dataset.study import Study
from newscoder.marking.extractor import Extractor, asked_models
from newscoder.marking.marks import NO_PASSAGE, Example, Mark, where_conditions_hold
from newscoder.marking.table import marks_frame, marks_table
from newscoder.training.cautions import notes_on_alpha, picked_rows
from newscoder.training.hint_scores import described
from newscoder.training.mark_scores import Unit, events_f1, score_marks, units_of, unpaired
from newscoder.training.marks import TestedMarker, describe_marker, examples_of
from newscoder.training.report import Mistake, Report, VariableReport
from newscoder.values.places import place

_MISTAKES = 4
"""Of each of the two kinds."""
_AROUND = 60
_FEW_MARKS = 200


def with_marks(
    report: Report, study: Study, tested: TestedMarker, seed: int, quotes: bool, by: str | None = None
) -> Report:
    """Add the marked variables, scored on the documents that were not picked on purpose."""
    marker, examples = tested.marker, examples_of(study)
    variables = marker.variables if marker else []
    found = [
        None if is_picked or marks is None else where_conditions_hold(variables, marks)
        for marks, is_picked in zip(tested.found, picked_rows(study), strict=False)
    ] or [None for _ in examples]
    units = units_of(variables, examples, found)
    of_events = events_f1(variables, units, study.weights)
    subsets = study.column(by) if by else []
    entries, asked = {}, asked_models(marker, tested.usage)
    for variable in (variable for variable in study.marked_variables if variable.kind != "text"):
        read = sum(variable.name in example.read for example in examples)
        if not marker or variable.name not in units:
            entries[variable.name] = VariableReport(variable, Scores(read, Verdict.TOO_FEW))
            continue
        scored = units[variable.name]
        people = study.marks_agreement.get(variable.name)
        alpha, interval = (people.alpha, people.alpha_ci) if people else (None, None)
        scores = score_marks(variable, scored, study.weights, seed, alpha)
        scores = replace(scores, people_alpha=alpha, people_alpha_ci=interval)
        for each in asked:
            scores = replace(
                scores, second_coder=HintScores(Coder(each.model, each.prompt_digest, each.usage))
            )
        if not scored and report.kind == "train":
            scores = replace(scores, verdict=Verdict.NOT_VALIDATED)
        if scores.marks and variable.per == "event":
            scores = replace(scores, marks=replace(scores.marks, events_f1=of_events))
        unanswered = (
            variable.name in e.read and m is None for e, m in zip(examples, tested.found, strict=True)
        )
        scores = replace(scores, abstained=sum(unanswered))
        entries[variable.name] = VariableReport(
            variable,
            scores,
            marker.prompt.model if isinstance(marker, Extractor) else "tagger",
            people,
            _notes(variable, scores, examples) + notes_on_alpha(scores, people),
            mistakes=_mistakes(variable, scored, study, quotes),
            by={
                value or "(blank)": score_marks(
                    variable, [u for u in scored if subsets[u.row] == value], study.weights, seed
                )
                for value in sorted(set(subsets))
            },
        )
    for warning in (of_asking := list(usage_warnings(asked))):
        warn(warning)
    table = marks_frame(marks_table([document.id for document in study.documents], found, variables))
    return replace(
        report,
        variables={**report.variables, **entries},
        methods=" ".join([report.methods, *_methods(tested, entries), *map(described, asked)]),
        warnings=[*report.warnings, *tested.warnings, *of_asking],
        by_column=by or report.by_column,
        language_models=(*report.language_models, *asked),
        marks=(table if quotes else table.drop(columns="text")).astype(object).to_dict("records"),
    )


def agreement_rule(variable: Variable) -> str:
    """Say when two marks count as the same."""
    return " ".join(_rules([variable]))


def _rules(variables: Sequence[Variable]) -> list[str]:
    by_rule: dict[str, list[str]] = {}
    for variable in variables:
        by_rule.setdefault(_rule(variable), []).append(variable.name)
    rules = [f"Marks of {some(names, 12)} agree if {rule}." for rule, names in by_rule.items()]
    if unitized := [v.name for v in variables if v.kind == "passage" and v.per == "item"]:
        rules.append(
            f"For {some(unitized, 12)}, alpha is the unitizing one, which also weighs how far they overlap."
        )
    if any(variable.per == "event" for variable in variables):
        rules.append("Events are paired first, and one without a partner is a mistake in each of its fields.")
    return rules


def _rule(variable: Variable) -> str:
    within = "are the same"
    if variable.tolerance or variable.relative_tolerance:
        unit = {"date": " days", "place": " km"}.get(variable.kind, "")
        limits = [f"{variable.tolerance:g}{unit}"] if variable.tolerance else []
        limits += [f"{variable.relative_tolerance:.0%}"] if variable.relative_tolerance else []
        within = f"differ by at most {' or '.join(limits)}"
    return "they overlap or have the same words" if variable.kind == "passage" else f"their values {within}"


def _methods(tested: TestedMarker, entries: dict[str, VariableReport]) -> list[str]:
    if not tested.marker:
        return []
    variables = [entries[v.name].variable for v in tested.marker.variables if v.name in entries]
    kinds = {variable.kind for variable in variables}
    sentences = [
        f"Marks for {some((v.name for v in variables), 12)} were found by {describe_marker(tested.marker)}."
    ]
    if "date" in kinds:
        sentences.append("Days were counted from each article's date.")
    if "place" in kinds:
        sentences.append("Places were looked up in GeoNames, and told apart by the other places in the text.")
    if not any(entry.scores.marks for entry in entries.values()):
        return [*sentences, "The marks have not been validated against people's."]
    verdicts = Counter(entry.scores.verdict for entry in entries.values())
    return [
        *sentences,
        f"Their reliability was measured {tested.method}.",
        "The model was treated as one more coder, and judged by Krippendorff's alpha: reliable from .80 and "
        "tentative from .667.",
        *_rules(variables),
        f"The verdicts were {', '.join(f'{kind}: {verdicts[kind]}' for kind in Verdict if verdicts[kind])}.",
    ]


def _notes(variable: Variable, scores: Scores, examples: Sequence[Example]) -> list[str]:
    """Say what holds a variable back, and what would help."""
    marks, notes = scores.marks, []
    if scores.verdict is Verdict.NOT_VALIDATED:
        return ["No human marks have checked this variable. Mark a sample, and run evaluate."]
    if scores.abstained:
        notes.append(
            f"The model gave no answer for {count(scores.abstained, 'document')}, which are not scored."
        )
    if variable.kind == "date" and (undated := sum(not example.article.date for example in examples)):
        notes.append(
            f'{count(undated, "text")} lack a date, so "Monday" names no day there. Add a column date.'
        )
    if scores.verdict is Verdict.TOO_FEW:
        return [*notes, f"A verdict needs marks in {MIN_EXAMPLES} texts, and answers that differ."]
    if not marks or scores.verdict is Verdict.RELIABLE:
        return notes
    if marks.by_people < _FEW_MARKS:
        answers = count(marks.by_people, "code" if variable.kind == "category" else "mark")
        notes.append(f"People gave only {answers}. More coded texts are the first thing to try.")
    if variable.kind == "passage" and (marks.f1 or 0) - (marks.wordings_f1 or 0) > 0.15:
        notes.append(
            "The model often finds the passage, but not its ends. Say in the codebook where a mark starts "
            "and ends, as with titles and articles."
        )
    if marks.right_values is not None and marks.right_values < 0.8 and not variable.tolerance:
        notes.append(
            f"Where the words are right, only {marks.right_values:.0%} of the values are. If a near value "
            "will do, give the variable a tolerance in the codebook."
        )
    return notes


def _mistakes(variable: Variable, units: Sequence[Unit], study: Study, quotes: bool) -> list[Mistake]:
    """List the most confident false finds, and some misses."""
    false, missed = [], []
    for unit in units:
        document, (true, found) = study.documents[unit.row], unpaired(variable, unit)
        for mark in found:
            confidence = None if np.isnan(mark.confidence) else float(mark.confidence)
            passage = _in_context(document.text, mark) if quotes else ""
            false.append(
                Mistake(document.id, _shown(variable, true), _shown(variable, [mark]), confidence, passage)
            )
        if true and not found:
            passage = _in_context(document.text, true[0]) if quotes else ""
            missed.append(
                Mistake(document.id, _shown(variable, true[:1]), _shown(variable, []), None, passage)
            )
    false.sort(key=lambda mistake: -(mistake.confidence or 0))
    return [*false[:_MISTAKES], *missed[:_MISTAKES]]


def _shown(variable: Variable, marks: Sequence[Mark]) -> str:
    """Give a mark's value, but none of the text's words."""
    if not marks or (len(marks) > 1 and variable.has_several):
        return "not marked"
    known = place(marks[0].value) if variable.kind == "place" else None
    return known.label if known else marks[0].value or "marked"


def _in_context(text: str, mark: Mark) -> str:
    if mark.start == NO_PASSAGE:
        return ""
    before, after = text[max(mark.start - _AROUND, 0) : mark.start], text[mark.end : mark.end + _AROUND]
    return " ".join(f"…{before}[{mark.text}]{after}…".split())
