"""Try a language model on a few of a study's texts, and forecast what using it would take."""

import json
from typing import Any

from newscoder.core.errors import NewscoderError
from newscoder.llm import trial
from newscoder.llm.options import HintOptions
from newscoder.project import browsing, codebooks, coded_items, jobs, texts
from newscoder.project.kinds import Kind
from newscoder.project.project import Project

TRIAL = "trial"
ITEMS = 5
_MEASURED = 200
"""The forecast takes the texts' length from so many."""

KINDS = [
    Kind(
        name=TRIAL,
        functions={"language_model.try_out": ("llm", "chosen")},
        asks_language_model=lambda project, job: True,
    )
]


def start_trial(project: Project, model: str) -> int:
    """The owner will see the answers, so the texts are none that an open round waits for."""
    chosen = project.column(
        f"""SELECT id FROM texts WHERE removal_id IS NULL AND id NOT IN (SELECT value FROM json_each(?))
            ORDER BY id NOT IN (SELECT text_id FROM work WHERE state = 'done'), id LIMIT {ITEMS}""",
        [json.dumps(list(browsing.awaited(project)))],
    )
    if not (chosen and codebooks.latest(project).variables):
        raise NewscoderError("A trial waits for a codebook, and for texts that no open round needs.")
    browsing.note_seen(project, chosen)
    call = "language_model.try_out", {"llm": model, "chosen": chosen}
    return jobs.add(project, TRIAL, f"Trying {model}", TRIAL, [call])


def try_out(llm: str, chosen: list[int], endpoint: str = "", send_texts: bool = False) -> dict[str, Any]:
    """This runs in the child process."""
    with Project(".") as project:
        book = codebooks.latest(project)
        sizes = {"training": coded_items.for_training(project), "archive": texts.total(project)}
        some = project.column(
            f"SELECT id FROM texts WHERE removal_id IS NULL ORDER BY random() LIMIT {_MEASURED}"
        )
        tried, measured = ([texts.document(project, i).with_headline for i in ids] for ids in (chosen, some))
    variables, server = book.defined_variables(), HintOptions(endpoint=endpoint, send_texts=send_texts)
    sample = trial.forecast(llm, variables, measured, book.notes)
    answers = trial.try_out(llm, variables, tried, server, book.notes)
    return {
        "variables": [variable.label or variable.name for variable in variables],
        "items": [
            {"text": text, "codes": [codes[v.name] and v.describe(codes[v.name]) for v in variables]}
            for text, codes in zip(tried, answers, strict=True)
        ],
        "forecasts": {step: sample.for_share(n / len(measured)).sentence(llm) for step, n in sizes.items()},
    }
