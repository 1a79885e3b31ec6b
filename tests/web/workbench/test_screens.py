import io
import zipfile

import lxml.html
import pandas as pd
import pytest
from studies import ANNA, BEN, ITEMS, change, code, make_round

import newscoder
from newscoder.files import study_folder
from newscoder.project import answers, codebooks, people, settling, texts, uploads
from newscoder.web.workbench.screens.agreement import measured

MARKUP = '"><script>alert(1)</script><img src=x>'


def shown(answer):
    assert answer.status_code == 200, answer.text
    return " ".join(lxml.html.fromstring(answer.text).text_content().split())


def fields_of(answer, action):
    """Give what a browser would send of a form that was left as it came."""
    form = next(form for form in lxml.html.fromstring(answer.text).forms if form.action == action)
    fields = {}
    for name, value in form.form_values():
        fields.setdefault(name, []).append(value)
    return fields


def crawl(client):
    """Follow every link from the first page, and give the pages by path."""
    pages, waiting = {}, ["/", "/agreement/figures"]
    while waiting:
        if (path := waiting.pop()) in pages:
            continue
        pages[path] = answer = client.get(path, follow_redirects=True)
        assert answer.status_code == 200, path
        if answer.headers["content-type"].startswith("text/html"):
            waiting += lxml.html.fromstring(answer.text).xpath("//a/@href[starts-with(., '/')]")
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
        return [sheet.frame.to_csv() for sheet in study_folder.sheets(project.folder)]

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
    form = {"code:topic": "work", "example:topic": "The paper mill is to close."}
    assert owner.post("/agreement/items/1/2", data=form).json()["go"].startswith("/agreement/items/1/5")
    assert settling.case(project, number, 2).decisions == {"topic": "work"}
    assert codebooks.find(codebooks.latest(project), "topic").examples == {"work": (form["example:topic"],)}


def test_the_downloads_hold_the_codes(project, owner):
    code(project, make_round(project, 3), ANNA)
    table = pd.read_excel(io.BytesIO(owner.get("/export/codes.xlsx").content), engine="calamine")
    assert table["topic"].tolist() == ITEMS["topic"][:3].tolist()
    names = zipfile.ZipFile(io.BytesIO(owner.get("/export/study.zip").content)).namelist()
    assert {"texts.csv", "codes.csv", "history.csv", "codebook.toml"} <= set(names)
