import io
import zipfile
from itertools import product

import lxml.html
import pandas as pd
import pytest
from forms import fields_of, shown
from studies import ANNA, BEN, ITEMS, MARKED_CODEBOOK, change, code, make_round, make_study, mark

import newscoder
from newscoder.core.document import Document
from newscoder.core.options import ReadOptions
from newscoder.core.variable import Variable
from newscoder.files.spans import read_spans
from newscoder.project import (
    answers,
    codebooks,
    exchange,
    late,
    people,
    practice,
    queue,
    settling,
    texts,
    uploads,
)
from newscoder.project.cells import Mark
from newscoder.project.suggestions import suggest
from newscoder.web.workbench.screens.agreement import figures as figures_of
from newscoder.web.workbench.screens.agreement import measured

MARKUP = '"><script>alert(1)</script><img src=x>'


def crawl(client):
    """Follow every link from the first page, and give the pages by path."""
    pages, waiting = {}, ["/", "/agreement/figures"]
    while waiting:
        if (path := waiting.pop()) in pages:
            continue
        pages[path] = answer = client.get(path, follow_redirects=True)
        assert answer.status_code == 200, path
        if answer.headers["content-type"].startswith("text/html"):
            waiting += lxml.html.fromstring(answer.text).xpath(
                "//a/@href[starts-with(., '/') and not(starts-with(., '/manual'))]"
            )
    return {path: answer for path, answer in pages.items() if "text/html" in answer.headers["content-type"]}


def test_markup_stays_text_on_every_page(project, owner):
    uploads.add(
        project, pd.DataFrame([dict.fromkeys(["id", "title", "source", "text"], MARKUP)]), [MARKUP], [MARKUP]
    )
    people.rename(project, people.person(project, ANNA), MARKUP)
    rows = {"code": ["a", MARKUP], "code_label": [MARKUP, ""], "code_definition": [MARKUP] * 2}
    described = dict.fromkeys(["label", "definition", "notes"], MARKUP)
    form = {"name": "x'\"", "is_new": "1", "code_examples": [MARKUP] * 2, **described, **rows}
    assert owner.post("/codebook/variable", data=form).status_code == 200
    number = make_round(project, 1, overlap=1, start=40)
    project.run("UPDATE rounds SET name = ? WHERE id = ?", [MARKUP, number])
    for who, answer in ((ANNA, "a"), (BEN, MARKUP)):
        codes = {"protest_event": "0", "topic": "work", "x'\"": answer}
        code(project, number, who, coder=lambda *_, codes=codes: codes)
    answers.save(project, ANNA, change(project, number, 41, comment=MARKUP))
    pages = crawl(owner)
    assert sum(MARKUP in shown(answer) for answer in pages.values()) > 12
    assert not [
        path
        for path, answer in pages.items()
        if "<script>alert" in answer.text or "<img src=x" in answer.text
    ]


def test_files_are_read_as_the_command_reads_them(project, owner):
    table = "Artikel;Datum\nEin Streik.;01/02/2024\n;02/02/2024".encode("cp1252")
    files = [
        ("uploads", ("C:\\Texte\\märz.csv", table)),
        ("uploads", ("../note.txt", b"A march took place.")),
    ]
    refused = owner.post("/texts/files", files=files)
    assert refused.json()["detail"].startswith('märz.csv has no column "text"')
    assert "--" not in refused.json()["detail"]
    settings = {"text_column": "Artikel", "date_column": "Datum", "date_order": "day-first"}
    assert owner.post("/texts/files", files=files, data=settings).json() == {"go": "/texts/files"}
    assert "Read 3 texts, and added 2." in (page := shown(owner.get("/texts/files")))
    assert "No text was found for 1 document" in page
    assert (texts.document(project, 41).meta["date"], texts.document(project, 42).id) == (
        "2024-02-01",
        "note",
    )


def test_a_search_narrows_the_corpus_and_a_broken_one_names_its_place(project, owner):
    assert "Cannot read the search at character" in shown(owner.get("/texts?search=(strike"))
    owner.post("/texts/exclude?search=strike*+OR+protest*", data={"which": "others", "confirmed": "1"})
    expected = newscoder.read(ITEMS[:40], search="strike* OR protest*")["id"].tolist()
    assert newscoder.read(project.folder)["id"].tolist() == expected
    assert f"{40 - len(expected)}{len(expected)}" in shown(owner.get("/texts/excluded")).replace(" ", "")


@pytest.mark.parametrize(
    ("path", "form"),
    [
        ("/codebook/delete", {"name": "topic"}),
        (f"/team/{ANNA}/delete", {}),
        ("/texts/1/exclude", {}),
        ("/texts/files/1/exclude", {}),
        ("/rounds/1/delete", {}),
    ],
)
def test_deleting_what_has_codings_asks_first_and_can_be_undone(project, owner, path, form):
    def codes():
        return exchange.codes_table(project).to_csv()

    code(project, make_round(project), ANNA)
    before = codes()
    assert "will no longer count" in owner.post(path, data=form).json()["question"]
    assert codes() == before
    page = owner.get(owner.post(path, data=form | {"confirmed": "1"}).json()["go"])
    assert codes() != before
    undo = lxml.html.fromstring(page.text).xpath("//*[@role='status']//form/@action")[0]
    assert owner.post(undo).status_code == 200
    assert codes() == before


def test_the_form_keeps_everything_that_a_codebook_can_say(project, owner):
    toml = """[variables.tone]
        label = "Tone"
        definition = "How it sounds."
        notes = "First line.\\nSecond line."
        level = "ordinal"
        only_if = "topic=work,crime"
        codes = { 1 = "bad", 2 = "", 3 = "good" }
        definitions = { 1 = "It blames." }
        examples = { 3 = ["Well done.", "A fine day."] }
        keywords = ["good*", "very bad"]
        missing = [-9]
        recode = { 2 = 1 }"""
    assert owner.post("/codebook/import", files={"uploads": ("book.toml", toml)}).status_code == 200
    for name in ("tone", "tactics", "topic"):
        form = fields_of(owner.get(f"/codebook/variable?name={name}"), "/codebook/variable")
        assert owner.post("/codebook/variable", data=form).status_code == 200
    assert codebooks.latest_version(project) == 2


def test_a_form_from_before_another_change_overwrites_nothing(project, owner):
    form = fields_of(owner.get("/codebook/variable?name=topic"), "/codebook/variable")
    assert owner.post("/codebook/variable", data=form | {"notes": "First."}).status_code == 200
    assert "changed elsewhere" in owner.post("/codebook/variable", data=form | {"label": "Other"}).text
    assert codebooks.latest(project).notes == {"topic": "First."}


def test_a_change_leads_to_the_affected_codings(project, owner):
    code(project, make_round(project), ANNA)
    form = fields_of(owner.get("/codebook/variable?name=topic"), "/codebook/variable")
    page = owner.get(owner.post("/codebook/variable", data=form | {"notes": "New."}).json()["go"])
    assert "10 codings" in shown(page)
    owner.post("/codebook/changes", data=fields_of(page, "/codebook/changes") | {"all_back": 1})
    assert project.column("SELECT DISTINCT state FROM assignments") == ["returned"]


def test_agreement_is_the_commands_and_follows_the_codes(project, owner):
    number = make_round(project, 20, overlap=20)
    assert "Nothing to compare yet" in shown(owner.get("/agreement/figures"))
    for who in (ANNA, BEN):
        code(project, number, who)
    assert measured(project).variables["topic"].scores.alpha == 1
    answers.save(project, BEN, change(project, number, 1, codes={"topic": "crime"}))
    expected = newscoder.agreement(project.folder)
    assert measured(project).to_dict()["variables"] == expected.to_dict()["variables"]
    assert f"95% {expected.variables['topic'].scores.alpha:.2f} [" in shown(owner.get("/agreement/figures"))


def test_settling_walks_on_and_makes_an_example(project, owner):
    number = make_round(project, 5, overlap=5)
    for who in (ANNA, BEN):
        code(project, number, who)
    for item in (2, 5):
        answers.save(project, BEN, change(project, number, item, codes={"topic": "crime"}, comment="Fraud?"))
    assert "Fraud?" in shown(owner.get("/agreement/items/1/2"))
    form = fields_of(owner.get("/agreement/items/1/2"), "/agreement/items/1/2?round=0")
    form |= {"code:topic": "work", "example:topic": "The paper mill is to close."}
    assert "/agreement/items/1/5" in owner.post("/agreement/items/1/2", data=form).text
    assert settling.case(project, number, 2).decisions == {"topic": "work"}
    assert codebooks.find(codebooks.latest(project), "topic").examples == {"work": (form["example:topic"],)}


def test_a_round_beyond_the_corpus_speaks_of_the_study(owner):
    form = {"purpose": "pilot", "size": 50, "coders": [ANNA]}
    assert "The study has only 40 items" in shown(
        owner.get(owner.post("/rounds/new", data=form).json()["go"])
    )
    assert owner.post("/rounds/new", data=form).json()["detail"] == "The study has no item left to draw."


def test_late_work_counts_once_it_is_accepted(project, owner):
    number = make_round(project, 2)
    item = queue.take(project, number, ANNA)[0]
    owner.post(f"/rounds/{number}/close")
    assert not late.save_or_hold(project, ANNA, change(project, number, item, codes={"topic": "work"}))
    assert "Work by Anna on 1 item" in shown(owner.get("/rounds"))
    assert exchange.codes_table(project).empty
    owner.post(f"/rounds/{number}/late/{ANNA}/accept")
    assert exchange.codes_table(project)["topic"].tolist() == ["work", ""]


def test_a_comment_in_practice_reaches_the_owner(project, owner):
    number = make_round(project, 1, overlap=1)
    for who in (ANNA, BEN):
        code(project, number, who)
    cem = people.add(project, "Cem").id
    answers.save(
        project, cem, change(project, queue.PRACTICE, practice.take(project, cem)[0], comment="Why?")
    )
    assert "practiceWhy?" in shown(owner.get("/agreement/remarks"))
    assert "Why?" in shown(owner.get("/agreement/items/0/1"))


def test_marks_reach_the_agreement_screen_and_other_tools(tmp_path):
    with make_study(tmp_path / "marked", MARKED_CODEBOOK) as project:
        number = make_round(project, 4, overlap=4)
        for item, who in product(range(1, 5), (ANNA, BEN)):
            given = {(0, "speaker"): [Mark("", 0, 5 + item + who)], (1, "size"): [Mark(str(item))]}
            mark(project, number, item, who, given | {(1, "form"): [Mark("march")]})
        figures = figures_of(project).body.decode()
        assert all(words in figures for words in ("unitizing", "number of events", "perhaps"))
        exchange.write_for_doccano(project, tmp_path / "doccano.jsonl")
        exchange.write_for_refi(project, tmp_path / "refi.qdpx")
        documents = project.records(with_texts=True).documents
    for name, passages in (("doccano.jsonl", 4), ("refi.qdpx", 8)):
        marks = read_spans(tmp_path / name, ReadOptions(), documents)
        speakers = marks[marks["variable"] == "speaker"]
        assert (len(speakers), speakers["text"].iloc[0][:9]) == (passages, ITEMS["text"][0][:9])


def test_the_downloads_hold_the_codes(project, owner):
    code(project, make_round(project, 3), ANNA)
    table = pd.read_excel(io.BytesIO(owner.get("/export/codes.xlsx").content), engine="calamine")
    assert table["topic"].tolist() == ITEMS["topic"][:3].tolist()
    names = zipfile.ZipFile(io.BytesIO(owner.get("/export/study.zip").content)).namelist()
    assert {"texts.csv", "codes.csv", "history.csv", "codebook.toml"} <= set(names)


def test_namesakes_among_the_suggested_places_can_be_told_apart():
    found = suggest(Variable("town", (), kind="place"), Document("1", "A walkout in Swindon."), "Swindon", 13)
    labels = [each.label for each in found]
    assert labels[0] == "Swindon, England, United Kingdom" and len(set(labels)) == len(labels) > 1
