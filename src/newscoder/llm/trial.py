"""A look before a long run: how a language model codes a few texts, and what all would take."""

from collections.abc import Mapping, Sequence

from newscoder.core.variable import Variable
from newscoder.llm.options import HintOptions
from newscoder.llm.prompt import build_prompt
from newscoder.llm.session import Session, UsageForecast


def try_out(
    model: str,
    variables: Sequence[Variable],
    texts: Sequence[str],
    options: HintOptions,
    notes: Mapping[str, str] | None = None,
) -> list[dict[str, str]]:
    """Give each text's codes, with "" for an abstention. Training with the same prompt reuses the answers."""
    with Session(options) as session:
        prompt = build_prompt(model, variables, notes or {})
        found = session.ask(prompt, texts)
        if not session.calls:
            session.try_server(prompt)
    return [{v.name: hints[v.name].code if v.name in hints else "" for v in variables} for hints in found]


def forecast(
    model: str, variables: Sequence[Variable], texts: Sequence[str], notes: Mapping[str, str] | None = None
) -> UsageForecast:
    """Count the calls and tokens that hints for these texts would take. Nothing is sent."""
    with Session(HintOptions(send_texts=True)) as session:
        return session.forecast(build_prompt(model, variables, notes or {}), texts)
