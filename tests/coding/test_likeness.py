import codecs
import shutil

import numpy as np
import pandas as pd
import pytest
from support import toy_frame

import newscoder
from newscoder.coding.shards import Shard
from newscoder.coding.survey import Survey
from newscoder.core.settings import adapter
from newscoder.files.coded_meta import read_meta
from newscoder.text.profile import SAMPLE, Profile, is_unlike, profile_texts


def foreign(texts):
    """Another language, as far as words go."""
    return [codecs.encode(text, "rot13") for text in texts]


@pytest.fixture(scope="module")
def profile():
    return profile_texts(list(toy_frame()["text"]), np.arange(90))


@pytest.mark.parametrize("unlike", [False, True])
def test_code_warns_of_foreign_texts_only(cli, coder, tmp_path, unlike):
    texts = list(toy_frame(40, seed=3)["text"])
    pd.DataFrame({"text": foreign(texts) if unlike else texts}).to_csv(tmp_path / "a.csv", index=False)
    said = cli.json("code", coder, tmp_path / "a.csv", "--out", tmp_path / "coded.csv")
    assert any("unlike" in warning for warning in said["warnings"]) == unlike
    assert said["unlike_training"] == read_meta(tmp_path / "coded.csv").unlike_training == unlike
    assert said["variables"]["protest"]["verdict"] == ("not validated" if unlike else "reliable")


def verdicts_for(model, archive):
    return set(newscoder.code(model, archive).attrs["newscoder"]["verdicts"].values())


def test_verdicts_come_back_once_evaluate_has_seen_such_texts(coder, tmp_path):
    model = shutil.copytree(coder, tmp_path / "model")
    sample, archive = (
        frame.assign(text=foreign(frame["text"])) for frame in (toy_frame(60, 4), toy_frame(80, 5))
    )
    newscoder.evaluate(model, toy_frame(60, seed=6))
    assert verdicts_for(model, archive) == {"not validated"}
    newscoder.evaluate(model, sample)
    assert verdicts_for(model, archive) == {"unreliable"}
    assert verdicts_for(model, toy_frame(80, seed=7)) == {"reliable"}


def test_an_archive_without_headlines_needs_an_evaluation_without_them():
    def titled(frame):
        return frame.assign(title="Our town today")

    model, archive = newscoder.train(titled(toy_frame()), system="fast"), toy_frame(50, seed=3)
    assert verdicts_for(model, titled(archive)) == {"reliable"}
    newscoder.evaluate(model, titled(toy_frame(60, seed=4)))
    assert verdicts_for(model, archive) == {"not validated"}
    newscoder.evaluate(model, toy_frame(60, seed=4))
    assert verdicts_for(model, archive) == {"reliable"}


@pytest.mark.parametrize("rows", [0, 1, 2, 5, 10])
def test_tiny_archive_of_like_texts_stays_quiet_however_often_it_is_copied(profile, rows):
    texts = list(toy_frame(rows or 1, seed=3)["text"])[:rows]
    assert not is_unlike(profile, texts)
    assert not is_unlike(profile, texts * 30)


def test_a_few_texts_in_another_language_are_enough(profile):
    assert is_unlike(profile, foreign(toy_frame(3, seed=3)["text"]))


def test_sample_comes_from_the_whole_archive(profile):
    like = list(toy_frame(SAMPLE, seed=3)["text"])
    parts = [like, *(foreign(toy_frame(SAMPLE, seed=seed)["text"]) for seed in (4, 5, 6))]
    survey = Survey()
    assert len(list(survey.watch(Shard(0, [], texts, []) for texts in parts))) == 4
    assert survey.is_unlike(profile)


def test_profile_holds_no_word(profile):
    saved = adapter(Profile).dump_json(profile)
    assert b"council" not in saved
    assert adapter(Profile).validate_json(saved) == profile


@pytest.mark.parametrize(
    ("home", "abroad"), [("police-events", "climate-frames"), ("gun-frames", "protectionism")]
)
def test_real_corpus_is_like_itself_and_unlike_another(shared, home, abroad):
    own, other = (
        list(pd.read_csv(shared / "benchmarks" / name / "train.csv")["text"].sample(250, random_state=0))
        for name in (home, abroad)
    )
    profile = profile_texts(own[:150], np.arange(150))
    assert not any(is_unlike(profile, own[150 : 150 + size]) for size in (5, 10, 30, 100))
    assert is_unlike(profile, other[:100])
