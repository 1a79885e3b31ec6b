import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_mutual_info_score

import newscoder
from newscoder.exploration import explore as workflow
from newscoder.exploration import grouping, phrases, themes
from newscoder.exploration.likeness import Index
from newscoder.features.hub import UnavailableError

TOPICS = {
    "labour": "union wages workers picket factory contract overtime walkout pension shift layoffs steward",
    "baseball": "pitcher inning batter umpire mound homer dugout bullpen catcher league fastball bunt",
    "war": "missile drone army troops border bomb airbase general artillery ceasefire tanks radar",
}


def made_up(size=240):
    random, rows = np.random.default_rng(0), []
    for number in range(size):
        topic = list(TOPICS)[number % 3]
        words = [*random.choice(TOPICS[topic].split(), 10), "strike", "city", "today"]
        text = f"They said that {' '.join(random.permutation(words))}."
        rows.append((f"t{number}", text, topic, f"2024-0{1 + 2 * (number % 3)}-15", f"{topic} news"))
    return pd.DataFrame(rows, columns=["id", "text", "topic", "date", "source"])


def test_themes_are_nested_and_follow_the_topics_and_copies_count_once(tmp_path):
    texts = made_up()
    extra = pd.concat([texts[:1].assign(id="copy"), texts[:1].assign(id="empty", text="")])
    asked = {"by": "topic", "word": "pick*", "like": ["the umpire and the pitcher", "t2"]}
    result = newscoder.explore(pd.concat([texts, extra]), out=tmp_path / "out", words_only=True, **asked)

    items = pd.read_csv(tmp_path / "out" / "items.csv", index_col="id")
    assert (
        items.loc["copy", "theme"] == items.loc["t0", "theme"] and items.loc["copy", "duplicate_of"] == "t0"
    )
    assert pd.isna(items.loc["empty", "theme"]) and sum(theme.texts for theme in result.at()) == 240
    joined = texts.join(items, on="id")
    for finer, broader in (("fine_theme", "theme"), ("theme", "broad_theme"), ("broad_theme", "topic")):
        assert (joined.groupby(finer)[broader].nunique() == 1).all()
    topic_of = texts.set_index("id")["topic"]
    for theme in result.at("broad"):
        topic = topic_of[theme.typical[0]]
        assert set(theme.phrases[0].split()) <= set(TOPICS[topic].split())
        assert theme.outlets == {f"{topic} news": theme.texts}
        assert sorted(theme.periods.values())[-2:] == [0, theme.texts]
    assert set(result.phrases.query("selection == 'topic=war'")["phrase"][:5]) <= set(TOPICS["war"].split())
    assert set(result.contexts["match"]) == {"picket"}
    similar = result.similar.assign(topic=result.similar["id"].map(topic_of))
    assert similar.groupby("like", sort=False)["topic"].agg(set).tolist() == [{"baseball"}, {"war"}]
    assert topic_of[Index.load(tmp_path / "out").closest(["union wages"])[0]] == "labour"
    assert "no findings" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert json.loads((tmp_path / "out" / "themes.json").read_bytes())["distinct"] == 240


def test_texts_beyond_the_sample_join_the_right_themes(monkeypatch):
    monkeypatch.setattr(workflow, "GROUPED", 130)
    monkeypatch.setattr(workflow, "SEARCHED", 180)
    texts = made_up()
    result = newscoder.explore(texts, words_only=True)
    assert (result.grouped, result.searched) == (130, 180) and "at random from 240" in result.methods
    assert adjusted_mutual_info_score(texts["topic"], result.items["broad_theme"]) == pytest.approx(1)
    assert result.items.equals(newscoder.explore(texts, words_only=True).items)


def test_real_groups_are_stable_and_groups_in_noise_are_not():
    noise = np.random.default_rng(0).normal(size=(300, 30))
    for vectors, is_real in ((noise + 9 * np.eye(30)[np.arange(300) % 5], True), (noise, False)):
        vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        groups = grouping.group(vectors, (2, 5, 10), 0)
        scores = grouping.stability(vectors, groups, (2, 5, 10), 0)[1]
        assert (scores > 0.9).all() if is_real else (scores < 0.5).all()


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        (made_up(49), {}, "at least 50 different texts"),
        (made_up(60).assign(text="One and the same story."), {}, "has 1 text"),
        (made_up(60), {"by": "desk"}, 'no column "desk"'),
        (made_up(60), {"word": "*"}, "Give a word"),
        (made_up(60).assign(text=[f"The {n}." for n in range(60)]), {}, "no words in common"),
    ],
)
def test_what_cannot_be_grouped_gets_a_plain_message(texts, options, message):
    with pytest.raises(newscoder.NewscoderError, match=message):
        newscoder.explore(texts, words_only=True, **options)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Cost of living. Rent", ["cost", "living", "cost of living", "rent"]),
        ("工人罢工", ["工人", "人罢", "罢工"]),
        ("किसान आंदोलन", ["किसान", "आंदोलन", "किसान आंदोलन"]),
    ],
)
def test_phrases_are_found_in_any_script(text, expected):
    assert phrases.phrases_in(text, frozenset(["of"])) == expected


def test_log_odds_match_a_calculation_by_hand():
    # With the prior, the counts are 11.21 and 6.51 against 3.21 and 11.51.
    expected = (np.log(11.21 / 6.51) - np.log(3.21 / 11.51)) / np.sqrt(1 / 11.21 + 1 / 3.21)
    assert phrases.log_odds_z(np.array([10, 5]), np.array([2, 10]))[0] == pytest.approx(expected)


def test_an_encoder_that_cannot_be_had_points_to_words_alone(monkeypatch):
    def offline(*arguments, **settings):
        raise UnavailableError("It could not be downloaded.")

    monkeypatch.setattr(themes, "load_encoder", offline)
    with pytest.raises(newscoder.NewscoderError, match="--words-only"):
        newscoder.explore(made_up(60))
