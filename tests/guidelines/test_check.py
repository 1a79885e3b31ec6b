import json

import docx
import pandas as pd
import pytest
from support import toy_frame

import newscoder
from newscoder.core.context import default_cache

CARELESS = "Town in shock\n\nA baker 😀 committed suicide on Monday."
CAREFUL = "A baker died by suicide on Monday. For help, call or text 988."
GERMAN = "Ein Mann hat sich am Montag das Leben genommen. Die Polizei ermittelt weiter."


@pytest.fixture
def draft(tmp_path):
    path = tmp_path / "draft.txt"
    path.write_text(CARELESS, encoding="utf-8")
    return path


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.usefixtures("offline")
class TestWithPatternsAlone:
    def test_json_has_the_promised_keys_and_offsets(self, cli, draft):
        stigma, missing = cli.json("check", draft)["findings"]
        assert {"file", "rule", "level", "start", "end", "text", "advice", "source"} <= set(stigma)
        assert CARELESS[stigma["start"] : stigma["end"]] == stigma["text"] == "committed suicide"
        assert (stigma["file"], stigma["level"]) == (str(draft), "avoid")
        assert "died by suicide" in stigma["better"]
        assert [missing[key] for key in ("rule", "level", "start", "end")] == ["help", "missing", None, None]

    def test_output_says_which_rules_did_not_run(self, cli, draft):
        result = cli.json("check", draft)
        assert "myth" in result["rules_not_run"]
        assert "help" not in result["rules_not_run"]
        assert "myth" in result["warnings"][0]
        assert "only the patterns ran" in cli("check", draft).stdout

    def test_strict_fails_only_on_something_to_avoid(self, cli, draft):
        cli("check", draft, "--strict", exits=1)
        shown = cli("check", "-", "--strict", stdin=CAREFUL).stdout
        assert "not approval" in shown
        assert "never judges a person's risk" in shown

    @pytest.mark.parametrize(
        ("region", "line"),
        [
            ("US", "988"),
            ("canada", "9-8-8"),
            ("united-kingdom", "116 123"),
            ("au", "13 11 14"),
            ("in", "14416"),
        ],
    )
    def test_region_picks_the_helpline(self, cli, draft, region, line):
        assert line in cli.json("check", draft, "--region", region)["findings"][-1]["advice"]

    def test_unknown_region_lists_the_known(self, cli, draft):
        assert "Elsewhere, United States" in cli.error("check", draft, "--region", "mars")

    @pytest.mark.parametrize(
        ("text", "message"),
        [(" \n", "empty"), ("word " * 30_000, "too long"), (GERMAN, "is English")],
        ids=len,
    )
    def test_draft_that_cannot_be_checked_is_refused(self, cli, draft, text, message):
        draft.write_text(text, encoding="utf-8")
        assert message in cli.error("check", draft)
        assert message in cli("check", "-", stdin=text, exits=2).stderr

    def test_word_file_is_read(self, cli, tmp_path):
        document = docx.Document()
        document.add_heading("Suicide stuns town")
        document.add_paragraph(CAREFUL)
        document.save(tmp_path / "draft.docx")
        assert [f["rule"] for f in cli.json("check", tmp_path / "draft.docx")["findings"]] == [
            "headline",
            "help",
        ]

    def test_markup_and_escape_codes_stay_text_in_the_terminal(self, cli):
        text = "He killed himself because [bold]she\x1b[2J left[/bold]." + " The town is quiet." * 10
        shown = cli("check", "-", stdin=text).stdout
        assert "[bold]she\\x1b[2J left[/bold]" in shown

    def test_table_has_a_row_per_article_and_blanks_where_a_rule_was_not_applied(self, cli, tmp_path):
        texts = [CARELESS, CAREFUL, "The harbour was dredged.", GERMAN, ""]
        articles = pd.DataFrame({"id": list("abcde"), "text": texts, "method": "by hand"})
        articles.to_csv(tmp_path / "articles.csv", index=False)
        result = cli("check", tmp_path / "articles.csv", "--out", tmp_path / "table.csv")
        table = pd.read_csv(tmp_path / "table.csv", dtype=str, keep_default_na=False)
        assert table[["id", "status", "stigma", "help", "figurative"]].to_numpy().tolist() == [
            ["a", "checked", "1", "0", "0"],
            ["b", "checked", "0", "1", "0"],
            ["c", "other subject", "", "", "0"],
            ["d", "not checked", "", "", ""],
            ["e", "not checked", "", "", ""],
        ]
        assert set(table["method_input"]) == {"by hand"}
        assert "2 of 5 drafts could not be checked" in result.stderr

    def test_a_single_draft_is_on_the_subject_unless_its_writer_says_otherwise(self, cli, draft):
        draft.write_text("Mia Rowe, 19, has died\n\nShe swallowed 40 pills.", encoding="utf-8")
        shown = cli("check", draft, "--strict", exits=1).stdout
        assert "Taken for the headline: “Mia Rowe, 19, has died”" in shown
        assert "--about other" in " ".join(shown.split())
        assert cli.json("check", draft, "--about", "other")["findings"] == []
        many = pd.DataFrame({"id": ["a", "b"], "text": [draft.read_text(encoding="utf-8"), CAREFUL]})
        assert list(newscoder.check(many).to_frame()["status"]) == ["other subject", "checked"]
        assert list(newscoder.check(many, about="subject").to_frame()["method"]) == [1, 0]

    def test_title_column_is_the_headline_and_shifts_no_offset(self):
        text = "A baker committed suicide."
        frame = pd.DataFrame({"id": ["a"], "title": ["Suicide stuns town."], "text": [text]})
        headline, stigma, _ = newscoder.check(frame).to_dict()["findings"]
        assert [headline[key] for key in ("rule", "field", "start", "end")] == ["headline", "title", 0, 7]
        assert text[stigma["start"] : stigma["end"]] == "committed suicide"


@pytest.mark.usefixtures("checker")
def test_model_adds_its_variables_and_the_draft_reaches_no_cache(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("NEWSCODER_CACHE", str(tmp_path / "cache"))
    newscoder.train(newscoder.load_study(toy_frame(60), variables=["protest"])).save(tmp_path / "model")
    before = files_in(tmp_path / "cache")
    text = "The village library reopened. Protesters marched with banners."
    shown = cli("check", "-", "--model", tmp_path / "model", "--about", "other", "--json", stdin=text).stdout
    (variable,) = json.loads(shown)["variables"]
    assert (variable["variable"], variable["code"], variable["verdict"]) == ("protest", "1", "reliable")
    assert (
        text[variable["start"] : variable["end"]]
        == variable["evidence"]
        == "Protesters marched with banners."
    )
    assert files_in(tmp_path / "cache") == before


def test_checked_draft_reaches_no_cache(checker):
    before = files_in(default_cache())
    checker.review("A sentence on suicide that nobody has checked before.")
    assert files_in(default_cache()) == before
