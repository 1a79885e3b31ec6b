import re

import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from studies import ITEMS, make_round, make_study

import newscoder
from newscoder.core.errors import NewscoderError
from newscoder.corpus.search import parse_search
from newscoder.project import copies, exclusions, removals, search, texts, uploads
from newscoder.project.project import Project
from newscoder.project.search import TextFilter
from newscoder.text import duplicates

ODD = [
    ("Müller's café", "Ein Streik_Tag in İstanbul: co-operate, COOPERATE!"),
    ("", "cafe muller 抗議デモが行われた हिन्दी strike"),
    ("Police strike", "Police strike again. The protesters left."),
    ("", "Ein Cafe\u0301, with its accent apart."),
    ("Hunger", "strike of the dockers"),
]
WORDS = st.sampled_from(
    [
        *("the", "of the", "strike", "strik*", "st*", "*ike", "str?ke", "pro*ers", "police", "hunger strike"),
        *("café", "cafe", "müller", "istanbul", "co-operate", "streik_tag", "streik", "抗議", "हिन्दी"),
        *("the pol*", "prot* lef*", "nowhere"),
    ]
)
SEARCHES = st.recursive(
    WORDS,
    lambda inner: st.one_of(
        st.builds("({}) {} ({})".format, inner, st.sampled_from(["AND", "OR", "AND NOT"]), inner),
        st.builds("({}) {} ({})".format, WORDS, st.sampled_from(["W/3", "PRE/2", "NOT W/s"]), WORDS),
        st.builds("{}({})".format, st.sampled_from(["HEADLINE", "BODY", "NOT "]), inner),
        st.builds("ATLEAST2({})".format, WORDS),
    ),
    max_leaves=4,
)


def test_a_search_finds_what_read_finds(tmp_path, monkeypatch):
    monkeypatch.setattr(search, "_COUNTED", 30)
    odd = pd.DataFrame(
        [{"id": f"odd{n}", "title": title, "text": text} for n, (title, text) in enumerate(ODD)]
    )
    frame = pd.concat([odd, ITEMS[:60]]).fillna("")

    @settings(max_examples=300)
    @given(SEARCHES)
    @example("café")
    def check(text):
        query = parse_search(text)
        expected = [n for n, row in enumerate(frame.itertuples(), 1) if query.matches(row.text, row.title)]
        pages = [search.page(project, TextFilter(text))]
        while after := pages[-1].goes_on_after:
            pages.append(search.page(project, TextFilter(text), after))
        assert search.every(project, TextFilter(text)) == [n for page in pages for n in page.ids] == expected
        assert pages[0].total in (None, len(expected))
        assert search.total(project, TextFilter(text)) == len(expected)

    with make_study(tmp_path, frame=frame) as project:
        check()


def test_filters_keep_what_conditions_keep(project):
    wanted = TextFilter(source="Radio Orrin Vale", since="2022-06-23", until="2024-04-02", words="42")
    where = ["source=Radio Orrin Vale", "date>=2022-06-23", "date<=2024-04-02", "words>=42"]
    kept = newscoder.read(project.folder, where=where)["id"].tolist()
    assert [row["name"] for row in texts.summaries(project, search.every(project, wanted))] == kept != []


def test_the_same_texts_are_added_once_and_another_text_keeps_apart(project):
    again = pd.concat([ITEMS[30:45], pd.DataFrame({"id": ["N001", "empty"], "text": ["Another text.", " "]})])
    for _ in range(2):
        uploads.add(project, again, ["again.csv"])
    second, first, _ = uploads.listed(project)
    assert (first["added"], second["added"], texts.total(project)) == (6, 0, 46)
    assert "became N001-2" in first["warnings"][0]
    assert texts.document(project, 1).text == ITEMS["text"][0]


def test_a_file_that_is_added_again_corrects_its_dates_and_no_other_file_does(project):
    texts.rename_outlet(project, "Tessaly Newswire", "Tessaly")
    before, later = texts.fingerprint(project), ITEMS[:3].assign(date=["2001-02-03", "", ITEMS["date"][2]])
    assert uploads.add(project, later, ["another.csv"])["corrected"] == 0
    assert texts.fingerprint(project) == before
    assert uploads.add(project, later, ["items.jsonl"])["corrected"] == 1
    assert texts.fingerprint(project) != before
    read = newscoder.read(project.folder)
    assert read["date"][:3].tolist() == ["2001-02-03", *ITEMS["date"][1:3]]
    assert read["source"][0] == "Tessaly"


def test_merged_outlets_count_as_one_until_that_is_undone(project):
    before = dict(map(tuple, texts.by_outlet(project)))
    texts.rename_outlet(project, "Tessaly Newswire", "Radio Orrin Vale")
    merged = newscoder.read(project.folder, where="source=Radio Orrin Vale")
    assert len(merged) == before["Tessaly Newswire"] + before["Radio Orrin Vale"]
    texts.restore_outlets(project)
    assert dict(map(tuple, texts.by_outlet(project))) == before


def test_an_upload_can_be_erased_until_a_round_draws_from_it(project):
    zebra = pd.DataFrame({"id": ["x"], "text": ["A zebra."]})
    wrong = uploads.add(project, zebra, ["wrong.csv"])
    removals.remove(project, "texts", "By hand", [41])
    again = uploads.add(project, zebra, ["b"])
    assert "had excluded 1" in again["warnings"][0]
    for upload in (wrong, again):
        uploads.erase(project, upload["id"])
    right = uploads.add(project, pd.DataFrame({"id": ["x"], "text": ["A giraffe."]}), ["right.csv"])
    assert [len(search.every(project, TextFilter(word))) for word in ("zebra", "giraffe")] == [0, 1]
    assert [step.texts for step in exclusions.steps(project)] == [0]
    make_round(project, 1, start=40)
    with pytest.raises(NewscoderError, match="can only be excluded"):
        uploads.erase(project, right["id"])
    assert newscoder.read(project.folder)["id"].tolist()[-1] == "x"


def test_an_excerpt_marks_the_first_match():
    pieces = search.excerpt("Some words. " * 50 + "The Police fired. " + "More. " * 99, "police AND NOT some")
    assert [piece for piece, matches in pieces if matches] == ["Police"]
    assert re.fullmatch(r"….{50,100}The Police fired.{100,200}…", "".join(piece for piece, _ in pieces))


def test_counts_by_month_and_outlet(tmp_path):
    dates = ["2023-11-30", "2024-02-01", "2024-02-02", ""]
    with make_study(tmp_path, frame=ITEMS[:4].assign(date=dates, source=["B", "A", "B", ""])) as project:
        assert texts.by_month(project) == {"2023-11": 1, "2024-02": 2, "": 1}
        assert texts.by_month(project, "A") == {"2024-02": 1}
        assert texts.outlets(project) == ["A", "B"]


def test_of_copies_the_one_in_a_round_stays_and_undo_brings_all_back(project):
    uploads.add(project, ITEMS[:2].assign(id=["copy1", "copy2"]), ["copies.csv"])
    make_round(project, 1, start=40)
    removal = removals.remove(project, "texts", "Copies", copies.to_drop(project))
    assert set(ITEMS["id"][:40]) ^ set(newscoder.read(project.folder)["id"]) == {"n001", "copy1"}
    removals.undo(project, removal)
    assert texts.total(project) == 42


def test_an_upload_passes_the_step_for_copies_without_the_older_texts_being_read(project, monkeypatch):
    def sketches_of(batch):
        read.extend(batch)
        return duplicates.sketches_of(batch)

    near = ITEMS[:3].assign(id=["a", "b", "c"], text=ITEMS["text"][:3] + " By a staff reporter.")
    short = ITEMS[:2].assign(id=["d", "e"], text=["Strike ends", "STRIKE  ends"])
    uploads.add(project, pd.concat([near[:1], short]), ["first.csv"])
    marked = newscoder.read(project.folder, duplicates="mark")
    assert copies.to_drop(project) == list(marked.index[marked["duplicate_of"] != ""] + 1) == [41, 43]
    exclusions.exclude(project, "Copies", [41, 43], exclusions.Rule(copies=True))

    read = []
    monkeypatch.setattr(copies, "sketches_of", sketches_of)
    with Project(project.folder) as later:
        assert uploads.add(later, pd.concat([near[1:2], ITEMS[50:52]]), ["second.csv"])["excluded"] == 1
        assert len(read) == 3
        (later.folder / copies.SKETCHES).write_bytes(b"damaged")
        assert uploads.add(later, near[2:], ["third.csv"])["excluded"] == 1


def test_a_coder_sees_every_word_and_none_of_the_other_columns(tmp_path):
    frame = ITEMS[:1].assign(text="* * *\n\nFirst part.\nSecond part.\n\n:-)")
    with make_study(tmp_path, frame=frame) as project:
        shown = texts.for_reading(texts.document(project, 1))
    assert shown["paragraphs"] == ["* * * First part.", "Second part. :-)"]
    assert "work" not in str(shown)
