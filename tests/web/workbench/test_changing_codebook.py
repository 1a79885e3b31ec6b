"""Answers follow their codes, and count after a change of meaning only once the owner has dealt with them."""

import pytest
from forms import fields_of, shown
from studies import ANNA, BEN, change, code, make_round, make_study, mark

from newscoder.core.codebook import for_analysis
from newscoder.project import answers, codebooks, exchange, revisions, settling
from newscoder.project.cells import Mark
from newscoder.study.settling import codes_frame, settle

CODEBOOK = """
[variables.tone]
codes = { 1 = "negative", 2 = "neutral", 3 = "positive", 99 = "unclear, or mixed" }
missing = [99]

[variables.blame]
only_if = "tone=1"
codes = { 0 = "no", 1 = "yes" }
"""
GIVEN = {1: {"tone": "1", "blame": "1"}, 2: {"tone": "2"}, 3: {"tone": "3"}, 4: {"tone": "99"}}


@pytest.fixture
def project(tmp_path):
    with make_study(tmp_path / "study", CODEBOOK) as project:
        code(project, make_round(project, 4, coders=[ANNA]), ANNA, coder=lambda _, item: GIVEN[item])
        yield project


def edit(owner, variable, rows=None, **fields):
    """`rows` are each a code, its label, and what the row's code was."""
    form = fields_of(owner.get(f"/codebook/variable?name={variable}"), "/codebook/variable")
    if rows:
        form |= dict(zip(["code", "code_label", "code_was"], map(list, zip(*rows, strict=True)), strict=True))
        form |= dict.fromkeys(["code_definition", "code_examples"], [""] * len(rows))
    answer = owner.post("/codebook/variable", data=form | fields)
    assert answer.status_code == 200, answer.text
    return answer.json()["go"]


def resolve(owner, path, **outcomes):
    form = fields_of(owner.get(path), "/codebook/changes")
    chosen = zip(form["answer"], form["outcome"], strict=True)
    form["outcome"] = [outcomes.get(f"was_{answer[1:]}", outcome) for answer, outcome in chosen]
    return owner.post("/codebook/changes", data=form)


def column(project, name):
    return exchange.codes_table(project)[name].tolist()


def test_renumbering_needs_no_review_and_conditions_follow(project, owner):
    assert (
        edit(owner, "tone", [("-1", "negative", "1"), ("0", "neutral", "2"), ("1", "positive", "3")])
        == "/codebook"
    )
    assert column(project, "tone") == ["-1", "0", "1", "99"]
    assert codebooks.find(codebooks.latest(project), "blame").only_if == "tone=-1"
    assert codes_frame(settle(project.records()))["blame"].tolist() == ["1", "", "", ""]
    assert revisions.unreviewed(project) == []
    late = change(project, 1, 3, codes={"tone": "1", "blame": "0"}).model_copy(update={"version": 1})
    answers.save(project, ANNA, late)
    assert column(project, "tone")[2] == "-1"


def test_a_code_that_is_inserted_by_retyping_the_rows_takes_no_answers(project, owner):
    path = edit(
        owner,
        "tone",
        [("1", "negative", "1"), ("2", "neutral", "2"), ("3", "mixed", "3"), ("4", "positive", "")],
    )
    assert column(project, "tone") == ["", "", "", ""]
    resolve(owner, path)
    assert column(project, "tone") == ["1", "2", "4", "99"]


def test_a_renamed_code_and_a_renamed_variable_keep_their_answers(project, owner):
    rows = [("bad", "", "1"), ("neither", "", "2"), ("good", "", "3")]
    resolve(owner, edit(owner, "tone", rows, name="valence"))
    assert column(project, "valence") == ["bad", "neither", "good", "99"]
    assert codebooks.find(codebooks.latest(project), "blame").only_if == "valence=bad"


def test_the_owner_chooses_where_a_removed_codes_answers_and_decisions_go(project, owner):
    settling.decide(project, 1, 3, {"tone": "2"})
    path = edit(owner, "tone", [("1", "negative", "1"), ("2", "positive", "3")])
    assert "2 (neutral) (1 item, 1 decision)" in shown(owner.get(path))
    assert "Choose where its answers go" in resolve(owner, path).json()["detail"]
    resolve(owner, path, was_2="=1", was_3="back")
    assert exchange.codes_table(project)[["id", "coder", "tone"]].values.tolist() == [
        ["n001", "Anna", "1"],
        ["n002", "Anna", "1"],
        ["n003", "Anna", ""],
        ["n004", "Anna", "99"],
    ]
    assert exchange.history_table(project)["note"].tolist().count("moved by the owner") == 1
    # The moved answer now meets the condition of a question that its coder was never asked.
    assert revisions.unreviewed(project) == ["blame"]


def test_a_new_variable_inherits_nothing_and_the_deleted_one_can_come_back(project, owner):
    owner.post("/codebook/delete", data={"name": "blame", "confirmed": "1"})
    form = fields_of(owner.get("/codebook/variable"), "/codebook/variable")
    resolve(owner, owner.post("/codebook/variable", data=form | {"name": "blame"}).json()["go"])
    assert column(project, "blame") == [""] * 4
    assert "called blame_earlier" in shown(owner.get(owner.post("/undo/1").json()["go"]))
    assert column(project, "blame_earlier") == ["1", "", "", ""]


def test_answers_on_a_skipped_item_do_not_count(project):
    answers.save(project, ANNA, change(project, 1, 2, state="skipped"))
    assert column(project, "tone") == ["1", "", "3", "99"]
    assert project.records().readings["state"].tolist() == ["read", "skipped", "read", "read"]


def test_an_imported_variable_without_codes_is_not_taken_for_yes_or_no(project, owner):
    def bring(toml, **fields):
        return owner.post("/codebook/import", files={"uploads": ("book.toml", toml)}, data=fields)

    toml = '[variables.tone]\nkeywords = ["bad"]\nmissing = [99]\n[variables.city]'
    assert "lists no codes for city" in bring(toml).json()["detail"]
    assert bring(toml, uncoded="text", confirmed="1").status_code == 200
    tone, _, city = codebooks.latest(project).variables
    assert (tone.codes, tone.keywords, city.kind) == (("1", "2", "3"), ("bad",), "text")
    many = "".join(f"[variables.v{n}]\ncodes = [0, 1]\n" for n in range(5000))
    assert "has room for 500" in bring(many).json()["detail"]


def test_a_variable_can_have_hundreds_of_codes(project, owner):
    rows = [(str(n), f"country {n}", "") for n in range(100, 400)]
    edit(owner, "", rows, name="country")
    assert len(codebooks.find(codebooks.latest(project), "country").codes) == 300


def test_the_form_has_the_other_kinds_and_keeps_what_it_was_given(project, owner):
    edit(owner, "", name="size", kind="number", per="event", tolerance="10%", vague="hundreds = 100..900")
    size, version = codebooks.find(codebooks.latest(project), "size"), codebooks.latest_version(project)
    assert (size.kind, size.per, size.codes) == ("number", "event", ())
    assert (size.relative_tolerance, size.vague) == (0.1, {"hundreds": (100, 900)})
    for name in ("size", "tone"):
        edit(owner, name)
    assert codebooks.latest_version(project) == version
    form = fields_of(owner.get("/codebook/variable?name=blame"), "/codebook/variable")
    assert "has been coded" in owner.post("/codebook/variable", data=form | {"kind": "text"}).text


def test_free_text_is_grouped_into_a_category(project, owner):
    edit(owner, "", name="culprit", kind="text")
    number = make_round(project, 4, start=10)
    for item, words in enumerate(["The police", "the  POLICE", "Ministers", "The weather"], 11):
        mark(project, number, item, BEN, {(0, "culprit"): [Mark(words)]})
    form = fields_of(owner.get("/codebook/groups?name=culprit"), "/codebook/groups")
    assert form["answer"] == ["The police", "Ministers", "The weather"]
    owner.post("/codebook/groups", data=form | {"group": ["state", "State", ""]})
    records = project.records()
    groups = codes_frame(settle(records, for_analysis(records.variables)))["culprit_group"].tolist()
    assert groups[4:] == ["state", "state", "state", "other"]
    assert fields_of(owner.get("/codebook/groups?name=culprit"), "/codebook/groups")["group"] == [
        "state",
        "state",
        "",
    ]
