"""Passages that other programs marked, and REFI-QDA."""

import json
import zipfile
from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import newscoder
from newscoder.core.document import Document
from newscoder.core.errors import NewscoderError
from newscoder.core.options import ReadOptions
from newscoder.core.run import collecting_warnings
from newscoder.core.variable import Variable
from newscoder.files import refi
from newscoder.files.codebook import read_codebook
from newscoder.files.spans import read_spans, write_spans
from newscoder.files.tables import read_sheet

TEXT = "Fares rose 😀😀 again.\r\n\r\nAnn Lee said so.\r\nThen Ann Lee left."
DOCUMENT = Document("a7", TEXT, {"title": "Ferry 🚢 news", "date": "2021-06-08"})
START = TEXT.rindex("Ann Lee")
MARK = ["a7", "speaker", str(START), str(START + 7), "Ann Lee"]
SHOWN = {"as it is": TEXT, "line ends": TEXT.replace("\r\n", "\n"), "headline": DOCUMENT.with_headline}
COUNTINGS = {
    "code points": len,
    "UTF-16": lambda text: len(text.encode("utf-16-le")) // 2,
    "short line ends": lambda text: len(text.replace("\r\n", "\n").encode("utf-16-le")) // 2,
}


def doccano(path, text, start, end):
    record = {"id": 1, "text": text, "label": [[start, end, "speaker"]], "Comments": []}
    return written(path / "a.jsonl", json.dumps(record))


def doccano_with_relations(path, text, start, end):
    entities = [{"id": 3, "label": "speaker", "start_offset": start, "end_offset": end}]
    return written(
        path / "a.jsonl", json.dumps({"id": 1, "text": text, "entities": entities, "relations": []})
    )


def label_studio(path, text, start, end):
    value = {"start": start, "end": end, "text": "Ann Lee", "labels": ["speaker"]}
    answer = {
        "id": 1,
        "completed_by": 1,
        "result": [{"from_name": "label", "type": "labels", "value": value}],
    }
    tasks = [
        {"id": 5, "data": {"text": text}, "annotations": [answer]},
        {"data": {"text": "B"}, "annotations": []},
    ]
    return written(path / "a.json", json.dumps(tasks))


def label_studio_csv(path, text, start, end):
    spans = json.dumps([{"start": start, "end": end, "text": "Ann Lee", "labels": ["speaker"]}])
    row = {"annotation_id": 1, "annotator": 1, "id": 5, "label": spans, "text": text}
    pd.DataFrame([row]).to_csv(path / "a.csv", index=False, lineterminator="\r\n")
    return path / "a.csv"


def prodigy(path, text, start, end):
    task = {"text": text, "_input_hash": 1, "spans": [{"start": start, "end": end, "label": "speaker"}]}
    return written(
        path / "a.jsonl", "\n".join(json.dumps(task | {"answer": x}) for x in ("accept", "ignore"))
    )


def brat(path, text, start, end):
    written(path / "a7.txt", text)
    written(path / "a7.ann", f"T1\tspeaker {start} {end}\tAnn Lee\r\n#1\tAnnotatorNotes T1\tsure\r\n")
    return path


def project(path, text, start, end):
    def coding(code, user):
        return f'<Coding guid="x" creatingUser="{user}"><CodeRef targetGUID="{code}"/></Coding>'

    xml = f"""<Project xmlns="urn:QDA-XML:project:1.0" name="p">
        <Users><User guid="U1" name="anna"/><User guid="u2" name="ben"/></Users>
        <CodeBook><Codes><Code guid="{{C1}}" name="speaker" isCodable="true">
        <Description>Who.</Description></Code>
        <Code guid="c2" name="Actor" isCodable="false"><Code guid="c3" name="Police" isCodable="true"/>
        <Code guid="c4" name="Mayor" isCodable="true"/></Code></Codes></CodeBook>
        <Variables><Variable guid="v" name="Date" typeOfVariable="Date"/></Variables>
        <Sources><TextSource guid="s" name="a7" plainTextPath="internal://S.txt">
        <PlainTextSelection guid="p" name="{start},{end}" startPosition="{start}" endPosition="{end}">
        {coding("c1", "u1")}</PlainTextSelection>{coding("c3", "u2")}
        <VariableValue><VariableRef targetGUID="v"/><DateValue>2021-06-08</DateValue></VariableValue>
        </TextSource>
        <TextSource guid="t" name="b"><PlainTextContent>Unread.</PlainTextContent></TextSource>
        </Sources></Project>"""
    with zipfile.ZipFile(path / "a.qdpx", "w") as package:
        package.writestr("Study.qde", xml)
        package.writestr("Sources/S.txt", text.encode("utf-8-sig"))
    return path / "a.qdpx"


def written(path, text):
    path.write_bytes(text.encode())
    return path


def passages(path, documents=(DOCUMENT,), variables=()):
    marks = read_spans(path, ReadOptions(), documents, variables)
    return marks.loc[marks["start"] != "", ["id", "variable", "start", "end", "text"]].to_numpy().tolist()


@pytest.mark.parametrize(
    "tool", [doccano, doccano_with_relations, label_studio, label_studio_csv, prodigy, brat, project]
)
def test_offsets_reach_the_same_words_however_a_program_counts_and_shows_the_text(tmp_path, tool):
    for text in SHOWN.values():
        for length in COUNTINGS.values():
            start = length(text[: text.rindex("Ann Lee")])
            assert passages(tool(tmp_path, text, start, start + 7)) == [MARK]


@pytest.mark.parametrize(("shift", "length"), [(0, 6), (1, 7)], ids=["inclusive end", "byte order mark"])
def test_project_may_count_in_two_more_ways(tmp_path, shift, length):
    path = project(tmp_path, "Then Ann Lee left.", 5 + shift, 5 + shift + length)
    assert passages(path, ()) == [["a7", "speaker", "5", "12", "Ann Lee"]]


def test_zip_has_a_coder_for_each_file_and_a_text_without_spans_was_read(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as package:
        package.writestr(
            "anna.jsonl", json.dumps({"id": 1, "text": "Ann left.", "label": [[0, 3, "speaker"]]})
        )
        package.writestr("ben.jsonl", json.dumps({"id": 1, "text": "Ann left.", "label": []}))
    assert read_spans(tmp_path / "a.zip", ReadOptions())[["id", "text", "coder"]].to_numpy().tolist() == [
        *(["1", "Ann", "anna"], ["1", "", "ben"])
    ]


def test_in_doccanos_zip_the_file_names_the_coder_and_not_the_marks_that_were_imported(tmp_path):
    record = {"id": 1, "text": "Ann left.", "label": [[0, 3, "speaker"]], "coder": "model", "Comments": []}
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as package:
        for name in ("anna", "ben"):
            package.writestr(f"{name}.jsonl", json.dumps(record))
    assert read_spans(tmp_path / "a.zip", ReadOptions())["coder"].tolist() == ["anna", "ben"]


def test_brats_events_and_parts_of_a_span_are_kept(tmp_path):
    written(tmp_path / "a.txt", "Police shot and hurt Ann.")
    written(tmp_path / "a.ann", "T1\tact 7 11;16 20\tshot hurt\nT2\tvictim 21 24\tAnn\nE1\tact:T1 Who:T2\n")
    victim = Variable("victim", (), kind="passage", per="event")
    marks = read_spans(tmp_path, ReadOptions(), newscoder_documents(tmp_path), [victim])
    assert marks[["event", "text"]].to_numpy().tolist() == [["", "shot"], ["", "hurt"], ["1", "Ann"]]


def test_brats_attributes_are_codes_if_the_codebook_has_them_and_else_are_named(tmp_path):
    written(tmp_path / "a.txt", "Police shot Ann.")
    spans = "T1\tact 7 11\tshot\nT2\tvictim 12 15\tAnn\nE1\tact:T1 Who:T2\n"
    written(tmp_path / "a.ann", f"{spans}A1\tsex T2 female\nA2\tdenied E1\nA3\tsure T1\n")
    variables = [Variable("sex", ("female", "male")), Variable("denied", ("0", "1"), per="event")]
    with collecting_warnings() as warnings:
        marks = read_spans(tmp_path, ReadOptions(), newscoder_documents(tmp_path), variables)
    assert marks[["event", "variable", "text", "value"]].to_numpy().tolist()[2:] == [
        *(["", "sex", "Ann", "female"], ["1", "denied", "shot", "1"])
    ]
    assert "attributes that were left out: sure" in warnings[0]


def newscoder_documents(path):
    return [Document(*row) for row in newscoder.read(path)[["id", "text"]].to_numpy()]


def test_marks_in_a_headline_and_texts_of_another_study_are_named(tmp_path):
    with collecting_warnings() as warnings:
        assert passages(doccano(tmp_path, DOCUMENT.with_headline, 0, 5)) == []
    assert "1 mark outside the study's text" in warnings[0]
    with pytest.raises(NewscoderError, match=r"No text in .* is one of the study's"):
        passages(doccano(tmp_path, "Another text.", 0, 7), [Document("1", TEXT)])


def test_span_outside_its_text_and_words_that_are_not_in_it_are_refused(tmp_path):
    with pytest.raises(NewscoderError, match=r'text 1: the "speaker" from \d+ to \d+ lies outside'):
        passages(doccano(tmp_path, TEXT, 500, 507))
    with pytest.raises(NewscoderError, match='quotes "Ann Lee", which is not in that text'):
        passages(label_studio(tmp_path, "Nobody spoke.", 0, 7), ())


def test_table_of_marks_is_no_export(tmp_path):
    assert read_spans(written(tmp_path / "a.csv", "id,variable,start,end\n1,a,0,1"), ReadOptions()) is None


VARIABLES = [
    Variable("speaker", (), kind="passage", definition="Who is <quoted> & named."),
    Variable(
        "tone",
        ("-1", "0", "1"),
        level="ordinal",
        code_labels={"-1": "bad"},
        code_definitions={"0": "Neither."},
    ),
    Variable("riot", ("0", "1"), positive="1", label="A riot"),
    Variable("frames", ("a", "b"), multiple=True, only_if="riot=1"),
    Variable("size", (), kind="number", per="event"),
]
WORDS = st.sampled_from(["Ann", "é", "😀", "👩‍👩‍👧", "字", "a.b", "<&>"])
SPACES = st.sampled_from([" ", "\r\n", "\n\n", "\xa0"])


@pytest.mark.parametrize("name", ["a.jsonl", "a.qdpx"])
@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.tuples(WORDS, SPACES), min_size=4, max_size=9), st.sampled_from(["", "A 🚢"]), st.data())
def test_marks_come_back_from_an_export_as_they_were(tmp_path_factory, name, words, title, data):
    text, rows = "".join(word + space for word, space in words), []
    for variable, value, event in (
        ("speaker", "", ""),
        ("tone", "-1", ""),
        ("riot", "1", ""),
        ("size", "", "2"),
    ):
        at = data.draw(st.integers(0, len(words) - 1))
        start = sum(len(word + space) for word, space in words[:at])
        rows.append(
            ["a", event, variable, str(start), str(start + len(words[at][0])), words[at][0], value, "anna"]
        )
    marks = pd.DataFrame(rows, columns=["id", "event", "variable", "start", "end", "text", "value", "coder"])
    path, documents = tmp_path_factory.mktemp("spans") / name, [Document("a", text, {"title": title})]
    write_spans(path, documents, marks, VARIABLES)
    assert read_spans(path, ReadOptions(), documents, VARIABLES).to_numpy().tolist() == rows


def test_export_for_doccano_counts_as_a_browser_does(tmp_path):
    marks = pd.DataFrame([MARK], columns=["id", "variable", "start", "end", "text"])
    write_spans(tmp_path / "a.jsonl", [DOCUMENT], marks)
    record = json.loads((tmp_path / "a.jsonl").read_bytes())
    ((start, end, label),) = record["label"]
    assert (record["text"].encode("utf-16-le")[2 * start : 2 * end].decode("utf-16-le"), label) == (
        "Ann Lee",
        "speaker",
    )
    assert record["text"].startswith("Ferry") and "\r" not in record["text"]


def test_codebook_comes_back_as_it_was(tmp_path):
    refi.write_codebook(tmp_path / "a.qdc", VARIABLES)
    assert refi.read_codebook(tmp_path / "a.qdc") == VARIABLES


def test_project_is_texts_a_codebook_and_codes(tmp_path):
    path = project(tmp_path, TEXT, START, START + 7)
    assert newscoder.read(path)[["id", "date", "text"]].to_numpy().tolist() == [
        *(["a7", "2021-06-08", TEXT], ["b", "", "Unread."])
    ]
    speaker = Variable("speaker", ("0", "1"), "1", definition="Who.")
    assert refi.read_codebook(path) == [speaker, Variable("Actor", ("Police", "Mayor"), multiple=True)]
    frame = read_sheet(path, ReadOptions()).frame
    assert frame[["id", "coder", "speaker", "Actor_Police", "Actor_Mayor"]].to_numpy().tolist() == [
        *(["a7", "anna", "1", "0", "0"], ["a7", "ben", "0", "1", "0"], ["b", "", "", "", ""])
    ]
    marks = read_spans(path, ReadOptions(), [DOCUMENT], [replace(speaker, name="Speaker")])
    assert marks[["variable", "value", "coder"]].to_numpy().tolist() == [
        ["Speaker", "1", "anna"],
        ["Actor", "Police", "ben"],
    ]


@pytest.mark.parametrize("content", [b"PK\x03\x04 cut", b"<rss/>", b"<CodeBook><Codes>"])
def test_damaged_project_is_refused(tmp_path, content):
    (tmp_path / "a.qdpx").write_bytes(content)
    with pytest.raises(NewscoderError, match=r"a\.qdpx is cut off, damaged or no REFI-QDA"):
        newscoder.read(tmp_path / "a.qdpx")


@pytest.mark.parametrize("name", ["protest-events", "suicide-reporting", "odd.toml"])
def test_no_key_of_a_codebook_is_lost_on_the_way_through_refi_qda(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "odd.toml").write_text(
        """
        [variables]
        open = {}
        several = { multiple = true }
        tone = { codes = { 1 = "a", 2 = "b", c = "c", 9 = "unclear" }, missing = [9], recode = { 2 = 1 } }
        riot = { codes = [1, 0], blank = 0, id = "v7", code_ids = { 1 = "2" }, examples = ["Stones flew."] }
        size = { kind = "number", vague = { hundreds = [100, 999] }, decimal = ",", tolerance = 2 }
        blame = { kind = "text", groups = { state = ["police"] }, notes = "One line.\\n\\n[Another}]" }
        """
    )
    codebook = read_codebook(name)
    refi.write_codebook(tmp_path / "a.qdc", codebook.variables, codebook.notes)
    again = refi.as_codebook(tmp_path / "a.qdc")
    assert (again.variables, again.notes) == (codebook.variables, codebook.notes)


def test_project_keeps_a_labelled_no_and_a_text_that_was_read_without_a_find(tmp_path):
    riot = Variable("riot", ("0", "1"), "1", code_labels={"0": "no", "1": "yes"})
    documents = [Document("a", "Stones flew."), Document("b", "All was calm."), Document("c", "Unread.")]
    marks = pd.DataFrame({"id": ["a", "b"], "variable": "riot", "value": ["1", "0"]})
    write_spans(tmp_path / "a.qdpx", documents, marks, [riot])
    with pytest.warns(UserWarning, match="1 text without any code"):
        back = read_spans(tmp_path / "a.qdpx", ReadOptions(), documents)
        sheet = read_sheet(tmp_path / "a.qdpx", ReadOptions())
    assert back[["id", "variable"]].to_numpy().tolist() == [["a", "riot"], ["b", ""]]
    assert sheet.frame["riot"].tolist() == ["1", "0", ""]
    assert refi.read_codebook(tmp_path / "a.qdpx") == [riot]
