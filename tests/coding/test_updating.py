import codecs

import pandas as pd
import pytest
from support import toy_frame

import newscoder


@pytest.fixture
def archive():
    return toy_frame(100, seed=1)[["id", "text"]]


def by_id(path):
    return pd.read_csv(path).sort_values("id", ignore_index=True)


def test_an_update_codes_only_what_is_new_and_equals_a_whole_run(coder, archive, small_shards, tmp_path):
    out = tmp_path / "coded.csv"
    assert newscoder.code(coder, archive.head(60), out=out, update=True).new_documents == 60
    grown = newscoder.code(coder, archive[::-1], out=out, update=True)
    assert (grown.new_documents, grown.documents, grown.new_unlike_training) == (40, 100, False)
    assert newscoder.code(coder, archive, out=out, update=True).new_documents == 0
    changed = archive.drop(index=3)
    changed.loc[5, "text"] = "Workers went on strike and marched."
    last = newscoder.code(coder, changed, out=out, update=True)
    whole = newscoder.code(coder, changed, out=tmp_path / "whole.csv")
    assert last.new_documents == 19 and last.counts == whole.counts
    pd.testing.assert_frame_equal(by_id(out), by_id(tmp_path / "whole.csv"))


def test_new_texts_are_checked_for_drift_on_their_own(coder, archive, tmp_path):
    newscoder.code(coder, archive, out=tmp_path / "coded.csv", update=True)
    new = toy_frame(8, seed=2)
    new = pd.DataFrame({"id": range(900, 908), "text": [codecs.encode(t, "rot13") for t in new["text"]]})
    with pytest.warns(newscoder.NewscoderWarning, match="8 new texts are unlike"):
        coded = newscoder.code(coder, [archive, new], out=tmp_path / "coded.csv", update=True)
    assert coded.new_unlike_training and not coded.meta.unlike_training


def test_an_update_loses_neither_earlier_codes_nor_a_foreign_file(coder, archive, tmp_path):
    newscoder.code(coder, archive.head(50), out=tmp_path / "coded.csv", update=True)
    with pytest.raises(newscoder.NewscoderError, match="whole archive"):
        newscoder.code(coder, archive.tail(50), out=tmp_path / "coded.csv", update=True)
    assert len(by_id(tmp_path / "coded.csv")) == 50
    (tmp_path / "mine.csv").write_text("id\n1\n", "utf-8")
    with pytest.raises(newscoder.NewscoderError, match="exists"):
        newscoder.code(coder, archive, out=tmp_path / "mine.csv", update=True)


def test_another_model_codes_everything_anew(coder, archive, tmp_path):
    newscoder.code(coder, archive, out=tmp_path / "coded.csv", update=True)
    other = newscoder.train(toy_frame(seed=4), system="majority")
    assert newscoder.code(other, archive, out=tmp_path / "coded.csv", update=True).new_documents == 100
