import json

import pandas as pd
import pytest
from language_servers import MODEL, ChatServer, completion
from marked_studies import marked_study

import newscoder
from newscoder.llm.prompt import EVENTS

TEXTS, MARKS = marked_study(15, seed=8)
ASKED = ["speaker", "town", "day", "actors", "size", "form"]


@pytest.fixture
def server():
    """It knows people's marks, adds a speaker who is not in the text, and refuses the last text."""

    def reply(text, request):
        if (name := TEXTS.set_index("text")["id"].get(text)) in (None, "s8-14"):
            return completion("No.")
        marks = MARKS[MARKS["id"] == name]

        def said(rows, names):
            return {n: [r.text or r.value for r in rows.itertuples() if r.variable == n] for n in names}

        answer = said(marks, ASKED[:2]) | {EVENTS: []}
        answer["speaker"].append("Zed Nobody")
        answer[EVENTS] += [said(rows, ASKED[2:]) for event, rows in marks.groupby("event") if event]
        return completion(answer)

    started = ChatServer()
    started.reply = reply
    yield started
    started.stop()


def test_a_language_model_marks_from_the_codebook_and_is_scored_like_a_coder(server, book, tmp_path):
    model = tmp_path / "model"
    newscoder.train(system=f"llm:{MODEL}", codebook=book, variables=ASKED, out=model)
    assert set(newscoder.load_model(model).verdicts.values()) == {"not validated"} and not server.requests

    outs = {"out": tmp_path / "coded.csv", "marks_out": tmp_path / "marks.csv"}
    coded = newscoder.code(model, TEXTS[["id", "date", "text"]], **outs, endpoint=server.url)
    found = pd.read_csv(outs["marks_out"], dtype=str, keep_default_na=False)
    expected = MARKS[MARKS["id"] != "s8-14"].astype(str)
    assert set(found[list(MARKS)].itertuples(index=False)) == set(expected.itertuples(index=False))
    assert coded.abstained["speaker"] == 1 and coded.meta.language_models[0].model == MODEL

    report = newscoder.evaluate(model, TEXTS, marks=MARKS, endpoint=server.url, out=tmp_path / "tested")
    scores = report.variables["size"].scores
    assert (scores.alpha, scores.n, scores.abstained) == (1, 14, 1)
    assert MODEL in json.loads((tmp_path / "tested" / "report.json").read_bytes())["methods"]
    assert set(newscoder.load_model(model).verdicts.values()) == {"reliable"}


def test_with_peoples_marks_it_is_scored_at_once(server, book):
    model = newscoder.train(
        TEXTS, marks=MARKS, system=f"llm:{MODEL}", codebook=book, variables=ASKED, endpoint=server.url
    )
    assert model.verdicts == dict.fromkeys(ASKED, "reliable")
    assert "learned nothing" in model.report.methods
