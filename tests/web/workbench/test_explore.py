import re

import pytest
from fastapi.testclient import TestClient
from language_servers import MODEL, ChatServer, completion
from studies import ANNA, BEN, ITEMS, code, finish, link, make_round, make_study, true_codes

import newscoder
from newscoder.exploration.cases import kinds_of_case
from newscoder.project import (
    browsing,
    codebooks,
    exploring,
    jobs,
    open_cases,
    people,
    rounds,
    texts,
    themes,
    uploads,
)
from newscoder.project.executor import Connection
from newscoder.study.store.corpus import read_corpus
from newscoder.training.cautions import picked_rows


@pytest.fixture
def project(tmp_path):
    with make_study(tmp_path / "study", frame=ITEMS[:120]) as project:
        yield project


@pytest.fixture
def found(project):
    newscoder.explore(project.folder, out=project.folder / themes.FOLDER, words_only=True)
    return themes.require(project)


def listed(page):
    return {int(text) for text in re.findall(r'href="/texts/(\d+)"', page.text)}


def test_themes_are_found_in_the_background_and_named_by_a_language_model(project, app):
    server, theme = ChatServer(), "/explore/themes/broad/1"
    server.reply = lambda text, request: completion(
        {"name": ["<b>Unrest"], "definition": ["The text is loud."]}
    )
    with TestClient(app, base_url="http://127.0.0.1:8766") as owner:
        owner.get(link(project, ""))
        assert "needs the themes" in owner.get("/explore/similar").text
        owner.post("/explore", data={"words_only": "on"})
        assert finish(project, jobs.latest(project, themes.FOLDER).id).state == "done"
        assert "Out of date" not in (page := owner.get("/explore").text) and "no findings" in page

        assert owner.post("/explore/names/broad").status_code == 422
        app.state.executor.connect(Connection(MODEL, server.url, False, ""))
        owner.post("/explore/names/broad")
        assert finish(project, jobs.latest(project, themes.NAMES).id).state == "done"
        page = owner.get("/explore?level=broad").text
        assert "&lt;b&gt;Unrest" in page and f"named by {MODEL}" in page
        owner.post(f"{theme}/draft", data={"version": themes.require(project).version, "label": "<b>Unrest"})
    server.stop()
    book = codebooks.latest(project)
    assert book.variables[-1].definition == "The text is loud." and MODEL in book.notes["b_unrest"]


def test_a_theme_a_search_and_examples_become_draft_variables(project, owner, found):
    theme = found.get("medium", 1)
    page = owner.post(
        "/explore/themes/medium/1/draft", data={"version": found.version, "label": "First theme"}
    )
    assert theme.phrases[0] in owner.get(page.json()["go"]).text
    owner.post("/explore/draft/search", params={"search": "strik* AND NOT hunger"}, data={"label": "Strikes"})
    examples = exploring.numbers(project, theme.typical[:3])
    owner.post("/explore/draft/examples", data={"label": "Examples", "examples": examples})

    first, second, third = codebooks.latest(project).variables[-3:]
    assert first.name == "first_theme" and first.keywords == tuple(theme.phrases[:8])
    assert first.examples["1"][0] in " ".join(texts.document(project, examples[0]).with_headline.split())
    assert second.keywords == ("strik*",) and all("strik" in each.lower() for each in second.examples["1"])
    assert third.keywords and len(third.examples["1"]) == 3
    assert owner.post("/rounds/new", data={"purpose": "pilot", "size": 5, "coders": [ANNA]}).is_success


def test_a_theme_is_excluded_in_a_step_that_can_be_undone(project, owner, found):
    path, form = "/explore/themes/fine/1/exclude", {"version": found.version}
    assert owner.post(path, data=form).status_code == 409
    assert owner.post(path, data={"version": "earlier", "confirmed": True}).status_code == 422
    page = owner.get(owner.post(path, data=form | {"confirmed": True}).json()["go"]).text
    assert texts.total(project) == 120 - len(found.members(found.get("fine", 1), with_copies=True)) < 120
    assert 'themes/fine/1"' not in owner.get("/explore?level=fine").text
    owner.post(re.search(r'action="(/undo/\d+)"', page)[1])
    assert texts.total(project) == 120 and 'themes/fine/1"' in owner.get("/explore?level=fine").text


def test_an_excluded_theme_is_not_said_to_hold_for_later_texts(project, owner, found):
    owner.post("/explore/themes/fine/1/exclude", data={"version": found.version, "confirmed": True})
    assert "only among" not in owner.get("/texts/excluded").text
    (warning,) = uploads.add(project, ITEMS[120:130], ["later.csv"])["warnings"]
    assert "do not apply to these texts" in warning and "only among" in owner.get("/texts/excluded").text
    assert "only among" in read_corpus(project.folder).steps[0][0]


def test_a_copy_of_a_validation_item_is_not_shown_either(project, owner):
    uploads.add(project, ITEMS[:2].assign(id=["a", "b"], text=ITEMS["text"][:2] + " Zebra."), ["copies.csv"])
    assert listed(owner.get("/explore/contexts?word=zebra")) == {121, 122}
    number = make_round(project, 1, coders=[ANNA])
    project.run("UPDATE rounds SET purpose = 'validation' WHERE id = ?", [number])
    browsing.note_seen(project, [121, 122])
    assert not browsing.may_show(project, [121])
    code(project, number, ANNA)
    assert listed(owner.get("/explore/contexts?word=zebra")) == {122}
    with pytest.warns(newscoder.NewscoderWarning, match="seen the model's codes for 1 item"):
        make_round(project, 5, coders=[people.OWNER], start=1)


def test_a_drafts_example_leaves_the_codebook_when_a_random_sample_draws_its_text(project):
    exploring.draft(project, "Strikes", ["strike"], [3, 50, 51])
    _, *others = codebooks.latest(project).variables[-1].examples["1"]
    make_round(project, 5, purpose="training", start=48)
    with pytest.warns(newscoder.NewscoderWarning, match="Took 1 example out of strikes"):
        make_round(project, 5)
    assert codebooks.latest(project).variables[-1].examples == {"1": tuple(others)} and len(others) == 2


def test_a_round_of_similar_texts_keeps_its_items_and_is_no_sample(project, owner, found):
    code(project, make_round(project, size=40, coders=[ANNA]), ANNA)
    like = {"code": "topic = health"}
    assert min(listed(owner.get("/explore/similar", params=like))) > 40
    owner.post("/explore/similar/round", params=like, data={"size": 10, "coders": [BEN]})
    rounds.replace_waiting(project, 2, list(range(100, 120)))

    items = code(project, 2, BEN)
    assert len(items) == 10 and min(items) > 40
    positive = [true_codes(project, item)["topic"] == "health" for item in items]
    assert sum(positive) / 10 > (ITEMS["topic"][40:120] == "health").mean() + 0.2
    assert picked_rows(newscoder.load_study(project.folder)).sum() == 10


def test_nothing_of_a_validation_round_is_shown_and_disputes_of_a_pilot_are(project, owner, found):
    def contrary(project, item):
        return true_codes(project, item) | {"topic": "health"}

    def code_both(number):
        code(project, number, ANNA)
        code(project, number, BEN, coder=contrary)

    pilot = make_round(project, size=20, overlap=20)
    code(project, pilot, ANNA)
    assert not exploring.coded(project)  # Ben has yet to code them
    code_both(pilot)
    before = exploring.coded(project), open_cases.listed(project)
    assert {each.variable.name for each in before[1]} == {"topic"}
    assert "Coders differ" in owner.get("/explore/cases").text
    assert "sets the first apart" in owner.get("/explore/words?code1=protest_event = 1 (yes)").text

    project.run(
        "UPDATE rounds SET purpose = 'validation' WHERE id = ?", [make_round(project, 60, 60, start=20)]
    )
    code_both(pilot + 1)
    assert exploring.coded(project) == before[0]
    assert {d.text for each in open_cases.listed(project) for ds in each.kinds.values() for d in ds} <= set(
        range(21)
    )
    for path in ("themes/broad/1", "similar?text=1", "contexts?word=the"):
        shown = listed(owner.get(f"/explore/{path}"))
        assert shown and not shown.intersection(range(21, 81))


def test_disputed_passages_are_sorted_by_the_phrases_that_ordinary_ones_lack():
    passages = ["Police watched a hunger strike.", "Police left.", "A hunger strike ended, police said."]
    kinds = kinds_of_case(passages, ["Police came.", "Police stayed.", "It rained."], ["en"])
    assert kinds == {"hunger strike": [0, 2], "": [1]}


def test_mistaken_selections_get_a_message(owner):
    assert "fewer than two texts" in owner.get("/explore/words?search1=zzzz").text
    assert "never closed" in owner.get("/explore/words?search2=(a").text
    assert "Give a word" in owner.get("/explore/contexts?word=*").text
    assert "Frequent phrases" in owner.get("/explore/words").text


def test_a_phrase_that_a_selection_lacks_is_not_frequent_in_it(project):
    side, _ = exploring.compare(project, [1, 2, 3], range(1, 121))
    assert all(each.texts > 1 for each in (*side.words, *side.pairs))


def test_the_models_confident_mistakes_are_open_cases_too(project, owner):
    def careless(project, item):
        codes = true_codes(project, item)
        return codes | {"topic": "crime"} if item % 4 == 0 and codes["topic"] == "health" else codes

    code(project, make_round(project, size=120, coders=[ANNA]), ANNA, coder=careless)
    newscoder.train(project.folder, out=project.folder / "model", system="fast", variables="topic")
    doubts = [d for each in open_cases.listed(project) for kind in each.kinds.values() for d in kind]
    assert any(d.codes == ("crime", "health") and d.text % 4 == 0 for d in doubts)
    assert all(d.by_model and d.passage for d in doubts)
    assert "The model differs" in owner.get("/explore/cases").text
