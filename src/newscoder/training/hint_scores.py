"""What a second machine coder did for the scores, in figures and in words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from newscoder.coding.second_coder import SecondCoder
from newscoder.core.errors import count, some
from newscoder.core.hints import AskedModel, Coder, HintScores, Usage
from newscoder.core.prediction import HintTrace, Prediction
from newscoder.core.variable import NOT_CODED, Variable
from newscoder.stats.metrics import confusion, macro_f1, table_alpha
from newscoder.systems.part import Part

_SHARES = [step / 20 for step in range(21)]


@dataclass(frozen=True)
class SecondCoding:
    """A run's second coder, once it has given all its answers."""

    coder: SecondCoder
    usage: Mapping[str, Usage] = field(default_factory=dict)
    asked_all: bool = True
    """False where only the texts that passed the gate were asked about."""

    def scores(
        self,
        part: Part,
        variable: Variable,
        human: np.ndarray,
        prediction: Prediction,
        weights: np.ndarray | None,
    ) -> HintScores | None:
        coder, trace = self.coder.coder_of(part, self.usage), prediction.trace
        if part.recipe.prompt and not part.recipe.hints:
            return HintScores(coder)
        if trace is None:
            return None

        def measured(codes: np.ndarray) -> tuple[float | None, float | None]:
            table = confusion(human, codes, len(variable.codes), weights)
            if np.count_nonzero(table.sum(axis=1)) < 2:
                return None, None
            table *= confusion(human, codes, len(variable.codes)).sum() / table.sum()
            return float(macro_f1(table)), float(table_alpha(table, variable))

        whole = self.asked_all or bool(self.coder.table) or part.share_asked == 1
        shares = tuple(share for share in _SHARES if whole or share <= part.share_asked)
        curve = [measured(np.where(HintTrace.passes(trace.rank, s), trace.both, trace.alone)) for s in shares]
        asked = trace.asked[human != NOT_CODED]
        lacking = (trace.hints[human != NOT_CODED][asked] == NOT_CODED).sum() / max(asked.sum(), 1)
        return HintScores(
            coder,
            part.share_asked,
            float(asked.mean()) if len(asked) else 0,
            float(lacking),
            shares,
            tuple(f1 for f1, _ in curve),
            tuple(alpha for _, alpha in curve),
            *(measured(trace.hints) if whole else (None, None)),
        )

    def sentences(self, parts: Sequence[Part]) -> list[str]:
        """For the methods paragraph."""
        sentences = []
        for part in parts:
            names = [v.name for v in part.variables if part.hinting and v.name in part.hinting.joinings]
            if not (names and part.share_asked):
                continue
            gate = (
                f" They were used only for the texts that the classifier was least sure of, about "
                f"{part.share_asked:.0%} of all, and the scores are of that procedure."
            )
            sentences.append(
                f"For {some(names, 12)}, its probabilities were joined with the answers of "
                f"{self.coder.coder_of(part, self.usage).model or 'a second machine coder'}, whose relation "
                "to the human codes was learned from the training documents."
                + (gate if part.share_asked < 1 else "")
            )
        asked = self.coder.asked_models(parts, self.usage)
        table = self.coder.table
        return sentences + [
            described(coder) for coder in (*asked, *([table.coder] if table else ())) if coder.model
        ]


def described(coder: Coder) -> str:
    """Name a language model, its dates and its settings."""
    usage = coder.usage
    saved = ", which is saved with this report as prompt.txt" if isinstance(coder, AskedModel) else ""
    if not usage.texts:
        return f"The prompt for {coder.model} was built from the codebook{saved}."
    served = "" if usage.served in ((), (coder.model,)) else f" (served as {some(usage.served)})"
    first, last = usage.dates[0], usage.dates[-1]
    sentences = [
        f"The language model {coder.model}{served} was asked about {count(usage.texts, 'text')} "
        f"{f'on {first}' if first == last else f'from {first} to {last}'}, one text in each call, with a "
        f"temperature of {' or '.join(usage.temperatures) or 0} and a prompt built from the codebook{saved}."
    ]
    if usage.with_logprobs:
        sentences.append("Its token probabilities were used.")
    if usage.shortened:
        sentences.append(
            f"Of {count(usage.shortened, 'text')} that exceeded its context, it read the most relevant "
            "passages."
        )
    lacking = f", after which {count(usage.abstained, 'text')} still lacked a code" if usage.abstained else ""
    sentences.append(f"An invalid answer was requested once more with a reminder of the format{lacking}.")
    if usage.filtered:
        sentences.append(f"The provider's content filter had blocked {usage.filtered:,} of those.")
    return " ".join(sentences)
