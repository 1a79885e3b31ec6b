"""What is known of a study's model."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from newscoder.core.codebook import for_analysis
from newscoder.core.scores import Scores
from newscoder.core.variable import Variable
from newscoder.model.prompts import examples_folder
from newscoder.project import codebooks, results
from newscoder.project.freshness import CODEBOOK, MODEL
from newscoder.project.project import Project
from newscoder.training.report import Report

EVALUATION = "evaluation"
EXAMPLES = examples_folder(Path(MODEL)).name
"""Beside the model, what quotes the study's texts."""
REPORT = "report.json"


@dataclass(frozen=True)
class Reliability:
    model: results.Result
    training: Report
    evaluation: results.Result | None
    validation: Report | None
    """From the validation sample, if that is as it was, and tested this very model."""
    redefined: list[str]
    """The model's variables that the codebook has since changed or lost."""

    @property
    def changes(self) -> list[str]:
        """Say why it should be trained again. A model from a command is kept while it fits the codebook."""
        if self.model.job or self.model.damaged:
            return self.model.changes
        return [CODEBOOK.change] if self.redefined else []

    @property
    def picked(self) -> int:
        """Count the training items that a model chose. They are harder than the archive."""
        drawn = self.training.training.by_purpose if self.training.training else {}
        return drawn.get("training", 0) + drawn.get("review", 0)

    def of_archive(self, name: str) -> Scores | None:
        """Give scores that hold for the archive: never those on picked items, or for another meaning."""
        if name in self.redefined:
            return None
        if self.validation and name in self.validation.variables:
            return self.validation.variables[name].scores
        entry, facts = self.training.variables.get(name), self.training.training
        if entry and facts and self.picked and not 0 < entry.scores.n <= facts.documents - self.picked:
            return None  # all its items were picked, or an earlier release scored those too
        return entry.scores if entry else None


def of_model(project: Project) -> Reliability | None:
    model = results.find(project, MODEL)
    if not model or not (training := _report(model)):
        return None
    tested = results.find(project, EVALUATION)
    validation = _report(tested) if tested and not tested.changes else None
    has_same_codebook = model.job and model.job.basis.get(CODEBOOK.name) == CODEBOOK.fingerprint(
        project, model.job
    )
    book = codebooks.latest(project)
    present = {
        variable.name: variable for variable in [*for_analysis(book.variables), *book.marked_variables]
    }
    redefined = [
        name
        for name, entry in training.variables.items()
        if not has_same_codebook and not (name in present and _means_the_same(entry.variable, present[name]))
    ]
    return Reliability(model, training, tested, validation, redefined)


def _report(result: results.Result) -> Report | None:
    with suppress(KeyError, TypeError, ValueError):
        if facts := result.facts(REPORT):
            return Report.from_dict(facts)
    return None


def _means_the_same(learned: Variable, present: Variable) -> bool:
    def meaning(variable: Variable) -> list[object]:
        codes = [
            (
                variable.code_id(code),
                variable.code_labels.get(code),
                variable.code_definitions.get(code),
            )
            for code in learned.codes
        ]
        return [variable.identity, variable.kind, variable.per, variable.definition, variable.only_if, codes]

    has_same_codes = not present.codes or set(learned.codes) == set(present.codes)
    return has_same_codes and meaning(learned) == meaning(present)
