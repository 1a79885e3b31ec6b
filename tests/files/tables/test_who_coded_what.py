"""Exports in which the coders, the items or the codes are not where a plain sheet has them."""

import json

import pandas as pd
import pytest

import newscoder
from newscoder.core.errors import NewscoderError
from newscoder.core.options import ReadOptions, StudyOptions
from newscoder.files.tables import read_sheet, reconciled


@pytest.fixture
def sheets(tmp_path):
    def sheets(files, **options):
        for name, content in files.items():
            (tmp_path / name).write_text(content, encoding="utf-8")
        return reconciled([read_sheet(tmp_path / name, StudyOptions(**options)) for name in files])

    return sheets


def cells(sheets, *columns):
    return [row for sheet in sheets for row in sheet.frame[list(columns)].to_numpy().tolist()]


def lines(*records):
    return "\n".join(map(json.dumps, records))


def test_every_real_case_of_agreement_holds(shared, cli, monkeypatch):
    cases = {path: json.loads(path.read_bytes()) for path in sorted(shared.glob("exports/*/expected.json"))}
    cases = {path: facts for path, facts in cases.items() if facts["arguments"][0] == "agreement"}
    assert len(cases) >= 9
    for path, facts in cases.items():
        monkeypatch.chdir(path.parent)
        found = cli.json(*facts["arguments"])["variables"]
        for name, figures in facts["variables"].items():
            rivals = found.values() if name == "*" else [found[name]]
            expected = pytest.approx(figures, abs=0.001)
            assert any({key: one[key] for key in figures} == expected for one in rivals), path


def label_studio(annotator, first_id, seconds, texts="abc"):
    rows = [f"{n},{annotator},x,2021-06-08,{first_id + n},{seconds},Text {t}" for n, t in enumerate(texts)]
    return "\n".join(["annotation_id,annotator,choice,created_at,id,lead_time,text", *rows])


def test_one_number_in_two_installations_is_two_coders_and_a_later_export_is_not(sheets):
    files = {"anna.csv": label_studio(1, 1, 3), "later.csv": label_studio(1, 1, 3, "abcd")}
    assert {coder for (coder,) in cells(sheets(files), "coder")} == {"1"}
    found = sheets(files | {"ben.csv": label_studio(1, 1, 4)})
    assert [set(sheet.frame["coder"]) for sheet in found] == [{"anna"}, {"anna"}, {"ben"}]


def test_other_answers_without_an_edit_are_another_coders(sheets):
    first = label_studio(1, 1, 3)
    found = sheets({"anna.csv": first, "ben.csv": first.replace(",x,", ",y,", 1)})
    assert [set(sheet.frame["coder"]) for sheet in found] == [{"anna"}, {"ben"}]


def test_without_ids_two_coders_rows_for_one_text_are_one_item(tmp_path):
    tasks = [
        {"text": f"Text {n}", "_input_hash": n, "_session_id": coder, "label": "riot", "answer": answer}
        for coder in ("anna", "ben")
        for n, answer in enumerate(["accept", "reject"] * 3)
    ]
    (tmp_path / "a.jsonl").write_text(lines(*tasks))
    assert len(newscoder.load_study(tmp_path / "a.jsonl").documents) == 6
    assert newscoder.agreement(tmp_path / "a.jsonl").to_dict()["variables"]["riot"]["alpha"] == 1


def test_tasks_of_two_projects_are_matched_by_their_texts(sheets):
    found = sheets({"anna.csv": label_studio(1, 1, 3), "ben.csv": label_studio(2, 1, 4, "cxa")})
    assert cells(found[1:], "id", "text") == [["3", "Text c"], ["2-2", "Text x"], ["1", "Text a"]]


def test_installations_are_told_apart_in_label_studios_json_too(sheets):
    def export(number, seconds):
        answer = {"id": 1, "completed_by": 1, "lead_time": seconds, "result": []}
        return json.dumps([{"id": number, "data": {"text": "One"}, "annotations": [answer]}])

    assert cells(sheets({"a.json": export(7, 1.5), "b.json": export(9, 2)}), "id", "coder") == [
        ["7", "a"],
        ["7", "b"],
    ]


def test_maxqdas_segments_give_every_code_for_every_coder(sheets):
    head = "Dokumentname;Code;Segment;Erstellt von\n"
    files = {
        "a.csv": f"{head}x;Actor\\Police;.;anna\nx;Local;.;anna\ny;Local;.;anna",
        "b.csv": f"{head}x;Local;.;ben",
    }
    assert cells(sheets(files), "id", "coder", "Actor_Police", "Local") == [
        *(["x", "anna", "1", "1"], ["y", "anna", "0", "1"], ["x", "ben", "0", "1"])
    ]


def test_prodigys_lists_are_codes_whatever_their_order(sheets):
    def task(name, accept, answer="accept"):
        return {"id": name, "_task_hash": 1, "options": [{"id": "A"}], "accept": accept, "answer": answer}

    files = {
        "a.jsonl": lines(task("1", ["B", "A"]), task("2", []), task("3", ["A"], "ignore")),
    }
    assert cells(sheets(files), "accept_A", "accept_B") == [["1", "1"], ["0", "0"], ["", ""]]


def test_prodigys_accept_and_reject_are_yes_and_no(sheets):
    tasks = [
        {"text": "A", "_input_hash": 1, "_session_id": "s", "label": "riot", "answer": x}
        for x in ("accept", "reject")
    ]
    assert cells(sheets({"a.jsonl": lines(*tasks)}), "coder", "riot") == [["s", "1"], ["s", "0"]]


@pytest.mark.parametrize(
    "record",
    [
        {"fields": {"text": "A"}, "responses": {"q": [{"value": x, "user_id": u} for x, u in ("xa", "yb")]}},
        {
            "text": "A",
            "q.responses": list("xyz"),
            "q.responses.users": list("abc"),
            "q.responses.status": ["submitted", "submitted", "discarded"],
        },
    ],
)
def test_argillas_responses_are_coders(sheets, record):
    found = sheets({"a.json": json.dumps([{"id": "1", **record}])})
    assert cells(found, "id", "text", "coder", "q") == [["1", "A", "a", "x"], ["1", "A", "b", "y"]]


def test_redcaps_double_entry_has_two_coders_and_a_decision(sheets):
    (sheet,) = sheets({"a.csv": "record_id,riot,form_complete\n7--1,1,2\n7--2,0,2\n7,1,2"})
    assert cells([sheet], "id", "coder", "riot") == [["7", "1", "1"], ["7", "2", "0"], ["7", "final", "1"]]
    assert sheet.notes["form_complete"].no_variable
    assert cells(sheets({"b.csv": "id,text\na--1,One\na--2,Two"}), "id") == [["a--1"], ["a--2"]]


def test_names_above_the_header_go_into_it(sheets):
    (sheet,) = sheets({"a.csv": "Wave 1,,,,\n,anna,,ben,\nid,riot,local,riot,local\n1,1,0,1,0"})
    assert list(sheet.frame) == ["id", "riot_anna", "local_anna", "riot_ben", "local_ben"]


def test_recal_with_four_columns_is_refused_and_the_advice_works(tmp_path):
    (path := tmp_path / "a.csv").write_text("1,1,0,1\n0,0,1,0\n1,1,0,0\n0,0,1,1\n", encoding="utf-8")
    with pytest.raises(NewscoderError, match="--coder A --coder B for two"):
        newscoder.agreement(path)
    found = newscoder.agreement(path, coders=["A", "B"]).to_dict()["variables"]
    assert (found["variable 1"]["alpha"], found["variable 2"]["alpha"]) == pytest.approx((1, 0.125))


def test_exports_are_known_with_a_title_a_total_or_worded_headers(sheets):
    assert cells(sheets({"a.csv": "Wave 1\n\n1,1\n0,1\n1,1"}), "id", "variable 1")[2:4] == [
        ["2", "0"],
        ["2", "1"],
    ]
    assert cells(sheets({"b.csv": "Record ID,riot\n7--1,1\n7--2,0"}), "id", "coder") == [
        ["7", "1"],
        ["7", "2"],
    ]
    assert cells(sheets({"c.csv": "Annotation Id,Annotator,ID,riot\n1,4,9,0"}), "id", "coder") == [["9", "4"]]
    assert cells(sheets({"d.csv": "Document name,Code,Segment\nx,riot,.\nTotal,,1"}), "id", "riot") == [
        ["x", "1"]
    ]


def test_ids_without_a_header_are_no_coder(sheets):
    with pytest.raises(NewscoderError, match=r"no header\. Add a first row"):
        sheets({"a.csv": "11,0,0\n12,1,1\n13,1,0\n14,0,0"})


@pytest.mark.parametrize("name", ["a.csv", "a.json"])
def test_markdown_fence_is_no_row(sheets, name):
    content = "id,riot\n1,0\n2,1" if name == "a.csv" else '[{"id": 1, "riot": 0},\n{"id": 2, "riot": 1}]'
    assert cells(sheets({name: f"```{name[2:]}\n{content}\n```\n"}), "id", "riot") == [["1", "0"], ["2", "1"]]


def test_our_columns_are_known_as_headings():
    frame = pd.DataFrame(
        [[1] * 5], columns=["ID", "Protest", "Protest Confidence", "Protest P 1", "Public Confidence"]
    )
    names = list(read_sheet(frame, ReadOptions()).frame)
    assert names == ["id", "Protest", "Protest_confidence", "Protest_p_1", "Public Confidence"]
