import pytest

from newscoder import NewscoderError, check


def rules(text, pack):
    findings = check(text=text, guidelines=pack, about="detect").to_dict()["findings"]
    return [(finding["rule"], finding["level"]) for finding in findings]


@pytest.mark.usefixtures("checker")
def test_pack_on_another_subject_works(flood_pack):
    text = "It was a once-in-a-century flood. Villagers have only themselves to blame for living here."
    assert rules(text, flood_pack) == [
        ("once-a-century", "avoid"),
        ("blame", "consider"),
        ("warnings", "missing"),
    ]
    assert rules("It was not a once-in-a-century flood. Ring Floodline.", flood_pack) == [
        ("warnings", "good")
    ]
    denied = "Ring Floodline. The residents are not to blame for living there."
    assert rules(denied, flood_pack) == [("warnings", "good")]
    assert rules("After a flood of complaints, he committed suicide.", flood_pack) == []


@pytest.mark.usefixtures("offline")
def test_rule_that_could_not_run_is_blank_in_the_table(flood_pack):
    row = check(text="The flood came.", guidelines=flood_pack).to_frame()
    assert row["blame"].isna().all()
    assert row[["once-a-century", "rules_not_run"]].to_numpy().tolist() == [[0, "blame"]]


@pytest.mark.usefixtures("offline")
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_pack_saved_by_notepad_is_read(flood_pack, encoding):
    flood_pack.write_text(flood_pack.read_text(encoding="utf-8"), encoding=encoding, newline="\r\n")
    assert rules("Ring Floodline about the flood.", flood_pack) == [("warnings", "good")]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("['floodline']", "['flood(line']", 'rule "warnings", has a broken pattern'),
        ("['floodline']", "['{flod}']", 'rule "warnings", uses an unknown term.*Did you mean "flood"'),
        ("['floodline']", "[]", 'rule "warnings", can find nothing'),
        ("['floodline']", "'floodline'", 'rule "warnings", has a wrong "patterns"'),
        ("['floodline']", '["flood\\w"]', 'not valid TOML, in "warnings"'),
        ('"consider"', '"maybe"', 'rule "blame", has a wrong "level"'),
        ("counterexamples", "counterexample", 'rule "blame", has no setting.*"counterexamples"'),
        ('advice = "Do not blame the victims."', "", 'rule "blame", has a wrong "advice"'),
        ('id = "blame"', 'id = "warnings"', 'rule "warnings", occurs twice'),
        ('id = "blame"', 'id = "status"', 'rule "status", has the name of a column'),
        ("are posted.", "are: {region}", 'rule "warnings", uses {region}'),
        ("'flood\\w*'", "'{flood}s'", "defined by itself"),
        ("format = 1", "format = 2", "has format 2.*upgrade"),
    ],
)
def test_broken_pack_is_refused_with_the_rule_named(flood_pack, old, new, message):
    flood_pack.write_text(flood_pack.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    with pytest.raises(NewscoderError, match=message):
        check(text="The flood came.", guidelines=flood_pack)


@pytest.mark.usefixtures("offline")
def test_copied_pack_can_be_edited(cli, tmp_path):
    copy = tmp_path / "ours.toml"
    cli("check", "--copy-guidelines", copy)
    assert "--force" in cli.error("check", "--copy-guidelines", copy)
    copy.write_text(
        copy.read_text(encoding="utf-8").replace('call or text 988"', 'ring our desk"'), encoding="utf-8"
    )
    assert (
        "ring our desk"
        in cli("check", "-", "--guidelines", copy, "--region", "us", stdin="A suicide.").stdout
    )
