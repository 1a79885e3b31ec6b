"""Sheets and marks from elsewhere: what is taken, what is not, and Undo."""

import zipfile
from dataclasses import replace
from itertools import product

import openpyxl
import pandas as pd
import pytest
from studies import ANNA, BEN, CODEBOOK, ITEMS, MARKED_CODEBOOK, code, make_round, make_study, mark

import newscoder
from newscoder.core.errors import NewscoderError
from newscoder.project import (
    answers,
    codebooks,
    exchange,
    filled_sheets,
    imports,
    people,
    queue,
    removals,
    rounds,
    settling,
    uploads,
)
from newscoder.project.cells import Mark
from newscoder.project.filled_sheets import ImportChoices
from newscoder.study.roles import for_training


@pytest.fixture
def read(project, tmp_path):
    def reading(table, **choices):
        if isinstance(path := table, str):
            (path := tmp_path / "sheet.csv").write_text(table)
        elif isinstance(table, pd.DataFrame):
            table.to_csv(path := tmp_path / "sheet.csv", index=False)
        return filled_sheets.read_here(project.folder, path.name, [path], [], ImportChoices(**choices))

    return reading


def exported(project, *columns):
    return exchange.codes_table(project)[["id", "coder", *columns]].drop_duplicates().values.tolist()


def test_an_offline_coders_sheet_goes_back_into_its_round_and_out_again(project, tmp_path, read):
    number, path = make_round(project, 6), tmp_path / "anna.xlsx"
    exchange.take_offline(project, number, ANNA, 3)
    exchange.write_offline_sheet(project, number, people.person(project, ANNA), path)
    assert code(project, number, BEN) == [4, 5, 6]
    book = openpyxl.load_workbook(path)
    columns = {cell.value: cell.column for cell in book.active[1]}
    filled = [
        {"protest_event": "Yes", "tactics": "Strike, march", "topic": "WORK", "comment": "Hard"},
        {"protest_event": 0.0, "topic": "crime"},
    ]
    for row, cells in enumerate(filled, 2):
        for column, cell in cells.items():
            book.active.cell(row, columns[column], cell)
    book.save(path)
    protest = codebooks.find(codebooks.latest(project), "protest_event")
    renumbered = replace(protest, codes=("1", "2"), code_labels={"1": "no", "2": "yes"})
    codebooks.put(project, renumbered, "", is_new=False)

    brought = imports.bring_in(project, read(path))
    first, second = (answers.item(project, number, item, ANNA) for item in (1, 2))
    assert first["codes"] == {"protest_event": "2", "tactics": "march; strike", "topic": "work"}
    assert (first["comment"], second["codes"]["protest_event"]) == ("Hard", "1")
    assert (queue.states(project, number, ANNA), len(rounds.listed(project))) == (
        {"done": 2, "offline": 1},
        1,
    )
    imports.undo(project, brought)
    assert queue.states(project, number, ANNA) == {"offline": 3}
    assert set(exchange.codes_table(project)["coder"]) == {"Ben", ""}


def test_a_second_sheet_adds_its_variable_and_each_can_be_undone(project, read):
    first = imports.bring_in(project, read("id,coder,topic\nn001,Cem,work\nn002,anna,crime"))
    imports.bring_in(project, read("id,coder,protest_event\nn001,Cem,1\nn002,Anna,0"))
    both = [["n001", "Cem", "1", "work"], ["n002", "Anna", "0", "crime"]]
    assert exported(project, "protest_event", "topic") == both
    assert [person.name for person in people.active(project)] == ["Owner", "Anna", "Ben"]
    imports.undo(project, first)
    assert exported(project, "protest_event", "topic") == [[*row[:3], ""] for row in both]


def test_a_sheets_coder_can_differ_with_a_rounds(project, read):
    code(project, make_round(project, 1), ANNA)
    imports.bring_in(project, read("id,coder,topic\nn001,Ben,crime"))
    assert [case.undecided for case in settling.cases(project)] == [["topic"]]


def test_what_is_not_taken_is_named_and_columns_of_ticks_are_taken(project, read):
    removals.remove(project, "texts", "By hand", [2])
    sheet = read(
        "id,coder,protest_event,tactics_march,tactics_strike,tactics_sit,tone\n"
        "n001,Anna,1,1,0,1,3\nn002,Anna,1,0,1,0,3\nn003,Anna,1,0,0,0,3\nx9,Anna,0,,,,1\nn004,model,0,,,,1"
    )
    assert sheet.left_out == [
        "Columns that are no variable of the codebook: tone.",
        "1 row where the study has no such text: x9.",
        "1 code that a machine gave.",
    ]
    assert "You have excluded 1 of these texts: n002" in sheet.notes[0]
    imports.bring_in(project, sheet)
    assert exported(project, "tactics") == [["n001", "Anna", "march; sit"], ["n003", "Anna", "none"]]
    removals.undo(project, 1)
    assert ["n002", "Anna", "strike"] in exported(project, "tactics")


def test_where_uploads_share_ids_the_text_or_the_owner_decides(project, read):
    later = ITEMS[50:52].assign(id=["n001", "n002"], coder="Anna")
    second = uploads.add(project, later[["id", "text"]], ["later.csv"])
    assert read(later[["id", "coder", "text", "topic"]]).texts == [41, 42]
    assert read(later.assign(text=later["text"].str[:80])[["id", "coder", "text", "topic"]]).texts == [41, 42]
    bare = later[["id", "coder", "topic"]]
    assert "several uploads have that id" in read(bare).left_out[0]
    assert (read(bare, upload=second["id"]).texts, read(bare, upload=1).texts) == ([41, 42], [1, 2])
    assert "another text under that id" in read("id,text,topic\nn003,Something else.,work").left_out[0]


def test_the_owner_chooses_worksheets_ids_and_coders(project, tmp_path, read):
    with pd.ExcelWriter(path := tmp_path / "old.xlsx") as book:
        for name, topic in (("first", "work"), ("second", "crime"), ("draft", "health")):
            pd.DataFrame({"article": ["n001"], "topic": [topic]}).to_excel(book, sheet_name=name, index=False)
    assert read(path).problems
    sheet = read(path, id_column="article", worksheets=("first", "second"))
    assert (sheet.worksheets, sheet.columns) == (["first", "second", "draft"], ["article", "topic"])
    with pytest.raises(NewscoderError, match="Choose whose codes"):
        imports.bring_in(project, sheet)
    imports.bring_in(project, sheet, dict(zip(sheet.coders, ["Anna", "Ben"], strict=True)))
    assert exported(project, "topic") == [["n001", "Anna", "work"], ["n001", "Ben", "crime"]]


def test_a_typo_takes_nothing(project, read):
    sheet = read("id,coder,topic\nn001,Anna,work\nn002,Anna,sprot")
    with pytest.raises(NewscoderError, match=r'row 3.*"sprot"'):
        imports.bring_in(project, sheet)


def test_a_drawn_sheet_keeps_its_draw(project, tmp_path, read):
    drawn = newscoder.sample(project.folder, 5, purpose="pilot", codebook=project.folder).assign(coder="Anna")
    drawn.loc[drawn.index[:3], "topic"] = ["work", "crime", "work"]
    imports.bring_in(project, read(drawn))
    table = exchange.codes_table(project)
    assert table[["id", "sample_draw"]].values.tolist() == drawn[["id", "sample_draw"]].values.tolist()


def test_codes_for_the_items_of_a_validation_round_are_never_trained_on(project, read):
    make_round(project, 2, purpose="validation")
    imports.bring_in(project, read("id,coder,topic\nn002,Anna,work\nn003,Anna,crime"))
    records = project.records()
    assert records.readings["id"][for_training(records)].tolist() == ["n003"]


def test_the_export_of_marks_reads_as_the_folder_does_and_fills_another_study(tmp_path):
    book = CODEBOOK + MARKED_CODEBOOK
    with make_study(tmp_path / "study", book) as project:
        number = make_round(project, 6, overlap=6)
        for item, who in product(range(1, 7), (ANNA, BEN)):
            given = {
                (0, "protest_event"): [Mark(str(item % 2), 0, 7)],
                (0, "topic"): [Mark("work" if item + who < 8 else "crime")],
                (0, "speaker"): [Mark("", 0, 4 + who), Mark("", 20, 26)] if item > 2 else [Mark()],
                (0, "blamed"): [Mark("the police; and | others", 9, 15)] if item % 3 else [Mark()],
            }
            events = {(n, "size"): [Mark(f"{n}00..999", 30, 35)] for n in range(1, item % 3 + 1)}
            mark(
                project, number, item, who, given | events | {(n, "form"): [Mark("march")] for n, _ in events}
            )
        settling.decide_cells(
            project, number, 4, {(0, "speaker"): [Mark("", 1, 3)], (0, "topic"): [Mark("health")]}
        )
        exchange.export(project, tmp_path / "study.zip")
    zipfile.ZipFile(tmp_path / "study.zip").extractall(files := tmp_path / "files")
    sheets, marks = [files / "codes.csv"], sorted(files.glob("marks*.csv"))
    with make_study(tmp_path / "other", book) as other:
        imports.bring_in(other, filled_sheets.read_here(other.folder, "all", sheets, marks, ImportChoices()))

    def contents(*sources, **more):
        study = newscoder.load_study(*sources, **more)
        return (
            study.targets.tolist(),
            sorted(study.marks.astype(str).values.tolist()),
            study.read.values.tolist(),
        )

    expected = contents(project.folder)
    assert contents(other.folder) == expected
    assert contents(files / "texts.csv", sheets, files / "codebook.toml", marks=marks) == expected


def test_events_and_marks_come_back_from_the_export_as_they_were(tmp_path):
    text = "🙂 Ann Lee said that 200 marched on Monday.\r\nBo Ek saw 50 strike."
    frame = pd.DataFrame({"id": ["a", "b"], "text": [text, "Nothing happened."], "date": "2024-05-08"})
    (events := tmp_path / "events.csv").write_text(
        "id,coder,event,size,form\na,Anna,1,200,march\na,Anna,2,50,strike\nb,Anna,0,,", "utf-8"
    )
    (marks := tmp_path / "marks.csv").write_text(
        "id,coder,variable,start,end,text\na,Anna,speaker,,,Ann Lee\na,Anna,speaker,,,Bo Ek\nb,Anna,,,,",
        "utf-8",
    )
    tables = []
    for name, sheets in (("first", [events]), ("second", [])):
        with make_study(tmp_path / name, MARKED_CODEBOOK, frame) as project:
            imports.bring_in(
                project, filled_sheets.read_here(project.folder, name, sheets, [marks], ImportChoices())
            )
            (table,) = exchange.marks_tables(project.records(with_texts=True))
        table.to_csv(marks, index=False)
        said = table[(table["value"] != "") | (table["text"] != "")]
        tables.append(sorted(said[["id", "event", "variable", "value", "text"]].values.tolist()))
        assert "b" in table["id"].tolist()
    assert tables[0] == tables[1]
    assert [row[1:] for row in tables[0] if row[2] != "size"] == [
        ["", "speaker", "", "Ann Lee"],
        ["", "speaker", "", "Bo Ek"],
        ["1", "form", "march", ""],
        ["2", "form", "strike", ""],
    ]
