import pytest
from hypothesis import given
from hypothesis import strategies as st

from newscoder.features.encoder import Encoder
from newscoder.guidelines import checker as checker_module
from newscoder.guidelines.review import About

LEAD = "The county published a report on suicide this week.\n\n"


def levels(review):
    return {finding.rule: finding.level for finding in review.findings}


@pytest.mark.parametrize(
    ("rule", "sentence"),
    [
        ("method", "Mr Lund was found hanged."),
        ("location", "She died at Kestrel Bridge."),
        ("note", 'He left a note. "Forgive me," it said.'),
        ("stigma", "Nobody thought that he would commit suicide."),
        ("sensational", "Suicides are skyrocketing."),
        ("single-cause", "He killed himself because he lost his job."),
        ("myth", "People who talk about suicide never do it."),
        ("glamour", "She is finally at peace."),
    ],
)
def test_each_rule_to_avoid_is_found_alone(checker, rule, sentence):
    assert levels(checker.review(LEAD + sentence)) == {rule: "avoid", "help": "missing"}


@pytest.mark.parametrize(
    "sentences",
    [
        "Suicide is not selfish.",
        "There is no suicide epidemic.",
        "It is a myth that people who talk about suicide never do it.",
        "People who talk about suicide never do it. That is not true.",
        "Myth: Suicide strikes without warning.\nFact: Most people show that they are unwell.",
        "A note was found, and its contents were not released.",
        "The council is committed to suicide prevention.",
        "Some 200-odd people came.",
    ],
)
def test_negated_refuted_and_harmless_wording_is_not_flagged(checker, sentences):
    assert "avoid" not in levels(checker.review(LEAD + sentences)).values()


def test_refuting_another_claim_does_not_clear_the_sentence_before(checker):
    text = "Officials spoke of a suicide epidemic. It is a myth that nothing can be done."
    assert levels(checker.review(text)) == {"sensational": "avoid", "help": "missing"}


@pytest.mark.parametrize(
    "text",
    [
        "He committed a crime, and made a failed attempt to flee.",
        "A climber fell to his death from Raven Crag in an accident.",
        "Suicide bombing kills 12\nThe attacker struck at Mill Bridge.",
    ],
)
def test_another_subject_gets_no_finding_and_no_approval(checker, text):
    review = checker.review(text, about=About.DETECT)
    assert (review.status, review.findings) == ("other subject", ())
    assert "not approval" in review.message


def test_figure_of_speech_needs_no_helpline(checker):
    for about in (About.DETECT, About.OTHER):
        review = checker.review("The tax would be political suicide.", about=about)
        assert levels(review) == {"figurative": "consider"}


@pytest.mark.parametrize(
    ("sentence", "level"),
    [
        ("Call or text 988.", "good"),
        ("Samaritans are on 116\u00a0123.", "good"),
        ("It counted 988 deaths.", "missing"),
        ("Anyone with information should call 555 0100.", "missing"),
    ],
)
def test_help_is_told_from_other_numbers(checker, sentence, level):
    assert levels(checker.review(LEAD + sentence))["help"] == level


@pytest.mark.parametrize(
    ("text", "flagged"),
    [
        ("Suicide stuns town\nA man has died.", True),
        ("# Suicide stuns town\r\n\r\nA man has died.", True),
        ("Town mourns\nA man has died by suicide.", False),
        ("A man has died by suicide.\nHe was 40.", False),
        ("A man has died by suicide in a\nvillage near here.", False),
    ],
)
def test_only_a_headline_counts_as_one(checker, text, flagged):
    assert ("headline" in levels(checker.review(text))) == flagged


@given(
    st.text("😀👩‍👧é<&“ \n\u0301", max_size=20),
    st.sampled_from([" ", "  ", "\r\n", "\u00a0", " \u200b", "&nbsp;", "&#160;", "</b> "]),
    st.sampled_from([str.lower, str.upper]),
)
def test_offsets_count_code_points_whatever_the_typography(checker, before, space, case):
    passage = case("committed") + space + case("suicide")
    text = f"Town mourns\n\n{before} The man {passage} in May."
    (finding,) = [finding for finding in checker.review(text).findings if finding.rule == "stigma"]
    assert text[finding.start : finding.end] == finding.text == passage


def test_only_changed_sentences_near_the_subject_are_encoded(checker, monkeypatch):
    text = LEAD + "The mayor spoke. Nobody else did."
    checker.review(text)
    encoded, encode = [], Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda self, texts: encoded.extend(texts) or encode(self, texts))
    checker.review(text.replace("spoke", "spoke twice"))
    checker.review("The harbour was dredged. It took a week.", about=About.DETECT)
    assert encoded == ["The mayor spoke twice."]


def test_memory_of_sentences_is_bounded_and_changes_no_result(checker, monkeypatch):
    text = LEAD + "He committed suicide."
    expected = checker.review(text)
    monkeypatch.setattr(checker_module, "REMEMBERED", 3)
    for number in range(8):
        checker.review(f"{LEAD}Ward {number} closed.")
        assert checker.review(text) == expected
    assert len(checker._marks) <= 5


@pytest.mark.parametrize(
    "top",
    [
        "By Jane Doe\nSuicide stuns town\n",
        "By Jane Doe, Crime Reporter\n3 May 2024\n\nSuicide stuns town\n\n",
        "Suicide stuns town\nby Jane Doe\n",
        "Suicide stuns town.\nBy Jane Doe and Al Roy\n\n",
    ],
)
def test_a_headline_is_found_beside_a_byline(checker, top):
    review = checker.review(top + "A man has died.")
    assert "headline" in levels(review) and review.not_checked == ()


def test_a_headline_that_is_not_recognised_is_said_to_be_unchecked(checker):
    review = checker.review("Suicide stuns town.\n\nA man has died. Call 988.")
    assert review.rules_not_applied == ("headline",)
    assert "No headline was recognised" in review.message


def test_taking_the_subject_out_of_the_headline_hides_nothing(checker):
    body = "Mr Lund was found hanged. " + "He had run the bakery for years. " * 12 + "It was a suicide."
    before, after = (checker.review(f"{top}\n\n{body}") for top in ("Baker's suicide", "Town mourns baker"))
    assert levels(after) == {rule: level for rule, level in levels(before).items() if rule != "headline"}
    assert levels(after)["method"] == "avoid"


def test_taking_the_advised_headline_keeps_the_marks_of_a_body_that_never_names_the_subject(checker):
    body = (
        "Mia Rowe swallowed 40 sleeping pills on Monday. She did it because she had failed her exams. "
        'She left a note. "I am sorry that I let you down," it said.'
    )
    tops = "Student, 19, kills herself after failing exams", "Mia Rowe, 19, has died"
    for top in tops:
        found = levels(checker.review(f"{top}\n\n{body}"))
        assert {"method", "note", "single-cause", "help"} <= set(found)


@pytest.mark.parametrize(
    ("top", "headline"),
    [
        ("EXCLUSIVE\nStudent kills herself\n\n", "Student kills herself"),
        ("BREAKING NEWS:\n\nBy Jane Doe\n\nStudent kills herself\n", "Student kills herself"),
        ("Education\n\nStudent kills herself\n\n", "Education Student kills herself"),
        ("Student, 19,\nkills herself\n\n", "Student, 19, kills herself"),
        ("Student Kills\r\nHerself After Exams\r\nBy Jane Doe\r\n", "Student Kills Herself After Exams"),
        ("Town in grief as\n\nstudent kills herself\n\n", "Town in grief as student kills herself"),
    ],
)
def test_a_headline_is_found_under_a_kicker_and_on_two_lines(checker, top, headline):
    review = checker.review(top + "A woman has died.")
    assert (review.headline, levels(review)["headline"]) == (headline, "consider")


@pytest.mark.parametrize(
    ("text", "headline"),
    [
        ("EXCLUSIVE\n\nA man has died by suicide.", ""),
        ("Town mourns\n\nA man has died by suicide and", "Town mourns"),
        (
            "Town mourns\n\nA man who ran the bakery for thirty years has died by suicide in\nLeeds.",
            "Town mourns",
        ),
    ],
)
def test_neither_a_kicker_nor_the_first_sentence_is_taken_for_the_headline(checker, text, headline):
    assert checker.review(text).headline == headline


def test_only_words_about_numbers_get_the_wording_for_statistics(checker):
    def better(text):
        return next(f.better for f in checker.review(text).findings if f.rule == "sensational")

    assert "has died" in better("Teen's suicide shocks town")
    assert "rose from" in better("A suicide epidemic grips the town")
