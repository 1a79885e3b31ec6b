"""`auto` with a large encoder beside the small one, and a model that reads the codebook's definitions."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from newscoder.core.context import Context
from newscoder.core.errors import count
from newscoder.core.settings import adapter
from newscoder.core.training_set import TrainingSet
from newscoder.core.variable import NOT_CODED, Variable
from newscoder.features.encoder import STATIC, load_encoder
from newscoder.features.hub import UnavailableError
from newscoder.features.pairs import DEFAULT_PAIR_READER, load_pair_reader, reload_pair_reader
from newscoder.features.provenance import short_name
from newscoder.systems.base import State
from newscoder.systems.ensemble.encoders import LARGE_ENGLISH, LARGE_MULTILINGUAL, EncoderChoice, are_articles
from newscoder.systems.ensemble.entailment_view import EntailmentView, Readers, definitions_of
from newscoder.systems.ensemble.fitted import UNCODED, Ensemble
from newscoder.systems.ensemble.justifying import with_justifying
from newscoder.systems.ensemble.stack import Stack
from newscoder.systems.ensemble.system import Auto
from newscoder.systems.ensemble.task import Task, question_slices
from newscoder.systems.ensemble.teaching import with_uncoded

_MOST_DEFINITIONS = 6
"""For one variable. Each costs a pass of the entailment model over each text."""
_PAIRS_FOR_A_TEXT = 1.0
_LEAST_SHARE = 0.2
"""Of the texts, the most doubtful for a variable are judged: as many as that budget allows, or this share."""
_SECONDS_FOR_A_PAIR = 0.04


@dataclass(frozen=True)
class Best(Auto):
    """Its `model` is the large encoder."""

    cascade: bool = False
    entailment: str = ""
    """The model that reads the definitions, or `none`. Without it, English studies get the default."""

    pace = 5000
    uses_uncoded = True

    def check(self, variables: Sequence[Variable], context: Context) -> None:
        super().check(variables, context)
        try:
            if self._judged(variables):
                self._readers(context)
        except UnavailableError as error:
            raise UnavailableError(error.cause, "Or use --system auto, which needs no such model.") from error

    def seconds(self, data: TrainingSet, context: Context) -> float:
        """The pairs are cached, so of the several fits of one training only the first pays for them."""
        pairs = len(data.texts) * sum(len(definitions_of(v)) for v in self._judged(data.variables))
        fits = 3 if pairs and data.uncoded else 1
        return 4 * fits * super().seconds(data, context) + pairs * _SECONDS_FOR_A_PAIR / 8

    @property
    def choices(self) -> list[EncoderChoice]:
        large = LARGE_ENGLISH if self.language == "en" else LARGE_MULTILINGUAL
        return [
            EncoderChoice(self.small_encoder, in_articles=self.small_in_articles),
            EncoderChoice(self.model or large, large=True),
        ]

    def fit(self, data: TrainingSet, context: Context) -> Ensemble:
        """The whole ensemble codes the uncoded texts, and its members learn again with those.

        What the entailment model knows so reaches the texts that it will have no time to judge.
        """
        teacher = super().fit(data, context)
        judges_all = all(head.judged_lead is None for head in teacher.heads)
        if judges_all or not data.uncoded:
            return teacher
        taught, task = with_uncoded(with_justifying(data), teacher, context)
        student = self._fit(data, taught, task, context)
        # The student's scores of a row are not blind to its code, which the teacher passed on.
        return replace(
            student, out_of_fold=teacher.out_of_fold, facts={**student.facts, UNCODED: len(data.uncoded)}
        )

    def restore(self, variables: Sequence[Variable], state: State) -> Ensemble:
        fitted = super().restore(variables, state)
        if "readers" not in state.facts:
            return fitted
        readers = adapter(Readers).validate_python(state.facts["readers"])
        reload_pair_reader(readers.judge, Context(device="cpu"))  # a wrong one is refused now, not in mid-run
        judges = {
            variable.name: EntailmentView(readers, variable, state.arrays[key])
            for number, variable in enumerate(variables)
            if (key := f"entailment/{number}") in state.arrays
        }
        return replace(fitted, judges=judges)

    def _judged(self, variables: Sequence[Variable]) -> list[Variable]:
        if self.entailment == "none" or (self.language != "en" and not self.entailment):
            return []
        return [variable for variable in variables if 0 < len(definitions_of(variable)) <= _MOST_DEFINITIONS]

    def _readers(self, context: Context) -> Readers:
        judge = load_pair_reader(self.entailment or DEFAULT_PAIR_READER, context, self.quantize)
        return Readers(judge.id, load_encoder(self.small_encoder, context, STATIC).id)

    def _completed(
        self, fitted: Ensemble, data: TrainingSet, scores: np.ndarray, context: Context
    ) -> Ensemble:
        if not (judged := self._judged(data.variables)):
            return fitted
        readers, task = self._readers(context), Task.of(data, context)
        definitions = sum(len(definitions_of(variable)) for variable in judged)
        share = max(_PAIRS_FOR_A_TEXT / definitions, _LEAST_SHARE)
        heads, logs, out_of_fold, judges = list(fitted.heads), dict(fitted.logs), dict(fitted.out_of_fold), {}
        for column, asked in enumerate(question_slices(data.variables)):
            variable, head, human = data.variables[column], heads[column], data.targets[:, column]
            rows = np.flatnonzero(data.real & (human != NOT_CODED))
            if variable not in judged or not len(rows):
                continue
            assert head.full
            name, cheap = variable.name, scores[rows, asked]
            judges[name], found = EntailmentView.fit(readers, variable, data.texts, task.only(asked), context)
            members = np.dstack([cheap, found[rows]])
            lead = float(np.quantile(head.full.decide(cheap)[2], share)) if share < 1 else None
            heads[column] = head = replace(
                head,
                judged=Stack.fit(variable, members, human[rows], are_articles(data.texts)),
                judged_lead=lead,
            )
            doubtful = head.doubtful(cheap) & head.unsure(cheap[..., : head.quick.members])
            out_of_fold[name] = head.with_judged(out_of_fold[name], rows[doubtful], members[doubtful])
            logs[name] = replace(logs[name], notes=[*logs[name].notes, _judging(readers, variable, share)])
        facts = {**fitted.facts, "readers": asdict(readers)}
        return replace(fitted, heads=heads, logs=logs, out_of_fold=out_of_fold, facts=facts, judges=judges)


def _judging(readers: Readers, variable: Variable, share: float) -> str:
    texts = "every text" if share >= 1 else f"the most doubtful {share:.0%} or so of the texts"
    definitions = count(len(definitions_of(variable)), "definition")
    return f"{short_name(readers.judge.name)} judged {texts} by the codebook's {definitions}."
