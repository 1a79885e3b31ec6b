import json

import numpy as np
import pandas as pd
import pytest
from language_servers import MODEL, completion, truth
from support import PROTEST, toy_frame

import newscoder
from newscoder.files.record import read_sidecar

SYSTEM = ("--system", f"llm:{MODEL}")


def hard_frame(rows, seed):
    """Half of the protests leave no trace in the text, so that only a second coder can know of them."""
    frame = toy_frame(rows, seed)[["id", "text", "protest"]]
    plain = frame["text"].str.replace("|".join(PROTEST), "", regex=True).str.split().str.join(" ")
    return frame.assign(text=frame["text"].where(frame.index % 2 == 0, plain))


def second_opinion(frame, right=0.95):
    wrong = np.random.default_rng(len(frame)).random(len(frame)) > right
    return frame[["id"]].assign(protest=(frame["protest"] ^ wrong).astype(int))


def accuracy(coded, frame):
    return (coded["protest"].astype(int) == frame["protest"]).mean()


STUDY, ARCHIVE = hard_frame(160, 0), hard_frame(120, 1)
HINTS = second_opinion(pd.concat([STUDY, ARCHIVE]))


@pytest.fixture(scope="module")
def hinted():
    return newscoder.train(STUDY, system="fast", hints=HINTS)


@pytest.fixture
def knowing(server):
    """A server that gives `HINTS`."""
    known = dict(zip(pd.concat([STUDY, ARCHIVE])["text"], HINTS["protest"].astype(str), strict=True))
    server.reply = lambda text, request: completion({"protest": known[text]})
    return server


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    STUDY.to_csv("study.csv", index=False)
    ARCHIVE.to_csv("test.csv", index=False)
    ARCHIVE[["id", "text"]].to_csv("archive.csv", index=False)
    toy_frame(60, seed=3).to_csv("easy.csv", index=False)
    toy_frame(80, seed=4)[["id", "text"]].to_csv("uncoded.csv", index=False)
    return tmp_path


def test_report_has_ours_the_hints_and_both(hinted, tmp_path):
    scores = hinted.report.variables["protest"].scores
    hints = scores.second_coder
    assert hints.macro_f1[0] + 0.05 < hints.macro_f1[-1] == pytest.approx(scores.macro_f1)
    alone = newscoder.train(STUDY, system="fast").report.variables["protest"].scores
    assert hints.macro_f1[0] == pytest.approx(alone.macro_f1)
    hinted.save(tmp_path / "model")
    assert "the hints alone" in (tmp_path / "model/report.html").read_text(encoding="utf-8")
    loaded, texts = newscoder.load_model(tmp_path / "model"), ARCHIVE[["id", "text"]]
    assert loaded.code(texts, hints=HINTS).equals(hinted.code(texts, hints=HINTS))


def test_text_without_a_hint_is_coded_without_it_and_the_verdict_follows(hinted, caplog):
    texts = ARCHIVE[["id", "text"]]
    full, alone = hinted.code(texts, hints=HINTS), hinted.code(texts)
    half = hinted.code(texts, hints=HINTS[HINTS["id"].isin(ARCHIVE["id"][:60])])
    assert half[:60].equals(full[:60]) and half[60:].equals(alone[60:])
    assert accuracy(full, ARCHIVE) > accuracy(alone, ARCHIVE) + 0.05
    alphas = [coded.attrs["newscoder"]["scores"]["protest"]["alpha"] for coded in (full, half, alone)]
    known = hinted.report.variables["protest"].scores.second_coder.alpha
    assert alphas == pytest.approx([known[-1], known[0], known[0]])
    assert "codes alone" in caplog.text and "hints are missing" in caplog.text


def test_evaluate_takes_hints_as_people_save_them(hinted, tmp_path):
    typed = HINTS.assign(id=HINTS["id"].str.upper(), protest=HINTS["protest"].map({0: "FALSE", 1: "1.0"}))
    typed.rename(columns=str.title).to_csv(tmp_path / "hints.csv", sep=";", index=False)
    report = newscoder.evaluate(hinted, ARCHIVE, hints=tmp_path / "hints.csv")
    expected = accuracy(hinted.code(ARCHIVE[["id", "text"]], hints=HINTS), ARCHIVE)
    assert report.variables["protest"].scores.accuracy == pytest.approx(expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hints": HINTS.rename(columns={"protest": "answer"})}, "no column of hints"),
        ({"hints": HINTS.rename(columns={"id": "number"})}, "no column id"),
        ({"hints": HINTS.assign(id="x" + HINTS["id"])}, "fewer than 10"),
        ({"hints": HINTS.assign(protest="perhaps")}, "perhaps"),
        ({"hints": pd.concat([HINTS, HINTS[:1].assign(protest=1 - HINTS["protest"].iloc[0])])}, "d0-000"),
        ({"hints": HINTS, "llm": MODEL}, "not both"),
        ({"hints": HINTS, "system": "tfidf"}, "fast, auto, best"),
        ({"ask": 0.5}, "--ask needs"),
        ({"system": "llm"}, "llm:MODEL"),
        ({"llm": MODEL}, "--endpoint"),
    ],
)
def test_mistake_is_named(options, message):
    with pytest.raises(newscoder.NewscoderError, match=message):
        newscoder.train(STUDY, **{"system": "fast", **options})


def test_hints_of_a_model_that_learned_these_codes_go_unused(hinted):
    with pytest.raises(newscoder.NewscoderError, match="had learned the people's codes"):
        newscoder.train(STUDY, system="fast", hints=hinted.code(STUDY[["id", "text"]]))


def test_gate_asks_about_the_doubtful_and_the_model_holds_no_address(cli, knowing, files, monkeypatch):
    monkeypatch.setenv("NEWSCODER_API_KEY", "a-secret")
    endpoint = ("--endpoint", knowing.url)
    asking = ("--llm", MODEL, "--ask", 0.3, *endpoint)
    trained = cli("train", "study.csv", "--system", "fast", *asking, "--out", "model")
    assert "about 160 calls" in trained.stderr and len(knowing.requests) == 160
    saved = b"".join(file.read_bytes() for file in (files / "model").iterdir())
    assert b"127.0.0.1" not in saved and b"a-secret" not in saved
    report = json.loads((files / "model/report.json").read_bytes())
    assert (files / "model/prompt.txt").read_text("utf-8") == knowing.requests[0]["messages"][0]["content"]
    assert MODEL in report["methods"] and "temperature of 0" in report["methods"]
    gate = report["variables"]["protest"]["second_coder"]

    code = ("code", "model", "archive.csv", "--force", "--out")
    assert "--endpoint" in cli.error(*code, "coded.csv")
    assert "limit of 5 calls" in cli.error(*code, "coded.csv", *endpoint, "--max-calls", 5)
    said = cli.json(*code, "coded.csv", *endpoint)
    asked = len(knowing.requests) - 160
    assert said["language_models"][0]["usage"]["texts"] == asked
    assert abs(asked / 120 - gate["share"]) < 0.2 and asked < 80
    cli(*code, "all.csv", *endpoint, "--ask", 1)
    assert len(knowing.requests) == 280
    assert read_sidecar(files / "all.csv")["scores"]["protest"]["alpha"] == gate["alpha"][-1]
    knowing.stop()
    cli(*code, "again.csv", *endpoint)
    assert (files / "again.csv").read_bytes() == (files / "coded.csv").read_bytes()
    tested = cli.json("evaluate", "model", "test.csv")["variables"]["protest"]
    assert tested["accuracy"] == pytest.approx(accuracy(pd.read_csv("coded.csv"), ARCHIVE))


def test_language_model_codes_from_the_codebook_until_it_is_validated(cli, server, codebook, files):
    def reply(text, request):
        quotes = {"protest_quote": PROTEST[0], "topic_quote": "Made up."}
        return completion("No." if "museum harbour" in text else truth(text) | quotes, model=served)

    server.reply, served, endpoint = reply, "oracle-1", ("--endpoint", server.url)
    said = cli.json("train", *SYSTEM, "--codebook", codebook, "--out", "model")
    assert said["variables"]["protest"]["verdict"] == "not validated" and not server.requests
    said = cli.json("code", "model", "uncoded.csv", "--out", "coded.csv", "--evidence", *endpoint)
    coded, texts = pd.read_csv("coded.csv", dtype=str), pd.read_csv("uncoded.csv")["text"]
    refused = texts.str.contains("museum harbour")
    assert said["variables"]["topic"]["abstained"] == refused.sum() > 0
    assert coded["topic"].isna().equals(refused)
    assert list(coded["topic"][~refused]) == [truth(text)["topic"] for text in texts[~refused]]
    assert coded["protest_evidence"].notna().equals(texts.str.contains(PROTEST[0]) & ~refused)
    assert coded[["topic_evidence", "topic_confidence"]].isna().all(axis=None)

    cli("evaluate", "model", "easy.csv", *endpoint, "--out", "tested")
    assert "served as oracle-1" in json.loads((files / "tested/report.json").read_bytes())["methods"]
    code = ("code", "model", "--out", "coded.csv", "--force", *endpoint)
    assert cli.json(*code, "uncoded.csv")["variables"]["topic"]["verdict"] == "reliable"
    served = "oracle-2"
    said = cli.json(*code, "archive.csv")
    assert said["variables"]["topic"]["verdict"] == "not validated"
    assert any("validated with oracle-1" in warning for warning in said["warnings"])

    manifest = files / "model/manifest.json"
    manifest.write_bytes(manifest.read_bytes().replace(b"You are a coder", b"You are an expert"))
    served = "oracle-1"
    assert any("prompt is not the one" in warning for warning in cli.json(*code, "uncoded.csv")["warnings"])


def test_its_output_goes_through_sample_and_estimate(cli, server, codebook, files):
    newscoder.train(system=f"llm:{MODEL}", codebook=codebook).code(
        "uncoded.csv", out="c.csv", endpoint=server.url
    )
    cli("sample", "c.csv", "--source", "uncoded.csv", "--for", "validation", "-n", 40, "--out", "check.csv")
    sheet = pd.read_csv("check.csv")
    sheet.assign(**pd.DataFrame(map(truth, sheet["text"]))).to_csv("check.csv", index=False)
    cli("estimate", "c.csv", "--codes", "check.csv", "--out", "findings")
    share = pd.read_csv("findings/estimates.csv").query("variable == 'protest'")["estimate"].iloc[-1]
    assert share == pytest.approx(toy_frame(80, seed=4)["protest"].mean(), abs=0.05)


def test_its_codes_teach_a_small_model_and_give_no_score(cli, server, codebook, files):
    newscoder.train(system=f"llm:{MODEL}", codebook=codebook).code(
        "uncoded.csv", out="taught.csv", endpoint=server.url, with_text=True
    )
    alone = cli.json("train", "taught.csv", "--system", "fast", "--out", "alone")
    assert alone["variables"]["protest"]["verdict"] == "not validated"
    both = cli.json("train", "taught.csv", "easy.csv", "--system", "fast", "--out", "both")
    assert both["variables"]["protest"]["n"] == 60
    assert f"{MODEL} was asked about 80 texts" in both["methods"]


def test_compare_enters_the_language_model_alone_and_as_hints(cli, knowing, files):
    asking = ("--llm", MODEL, "--ask", 1, "--endpoint", knowing.url)
    flags = ("--system", "fast", *SYSTEM, *asking, "--out", "best")
    assert "limit of 9 calls" in cli.error("compare", "study.csv", *flags, "--max-calls", 9)
    results = pd.DataFrame(cli.json("compare", "study.csv", *flags)["results"]).query("part == 'test'")
    assert list(results["system"]) == ["fast", "fast", f"llm:{MODEL}"]
    assert list(results["hints"]) == [False, True, False]
    assert set(results["status"]) == {"ok"} and not results["chosen"].iloc[0]
    coded = newscoder.load_model("best").predict(ARCHIVE["text"], endpoint=knowing.url)
    assert accuracy(coded, ARCHIVE) > 0.9


def test_endpoint_is_harmless_to_a_model_that_asks_nobody(server):
    model = newscoder.train(toy_frame(40), system="majority", endpoint=server.url)
    assert len(model.code(ARCHIVE, endpoint=server.url)) == 120 and not server.requests
    with pytest.raises(newscoder.NewscoderError, match="trained without hints"):
        model.code(ARCHIVE, hints=HINTS)


@pytest.mark.parametrize("command", ["train", "compare"])
def test_a_prompts_examples_lie_beside_the_model_and_its_verdict_needs_them(cli, knowing, files, command):
    (files / "book.toml").write_text(
        '[variables.protest]\ndefinition = "A protest."\n'
        'examples = { 1 = ["Licensed words\\n\\nin two paragraphs", "Licensed too"], 0 = ["Licensed calm"] }',
        "utf-8",
    )
    server = ("--endpoint", knowing.url)
    cli(command, "study.csv", *SYSTEM, "--codebook", "book.toml", *server, "--out", "model")
    newscoder.load_model("model").save("copy")
    for file in (*(files / "model").iterdir(), *(files / "copy").iterdir()):
        assert b"Licensed" not in file.read_bytes() and b"two paragraphs" not in file.read_bytes(), file

    def coded_by(model):
        cli("code", model, "archive.csv", *server, "--out", "coded.csv", "--force")
        meta = read_sidecar(files / "coded.csv")
        return meta["verdicts"]["protest"], meta["language_models"][0]["prompt"]

    verdict, prompt = coded_by("copy")
    assert verdict != "not validated" and "Example: Licensed words\n\nin two paragraphs" in prompt
    (files / "model").rename(files / "passed-on")
    verdict, prompt = coded_by("passed-on")
    assert verdict == "not validated" and "Example" not in prompt
