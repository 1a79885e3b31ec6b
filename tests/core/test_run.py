"""Warnings, progress and cancellation belong to one run."""

import logging
import pickle
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import toy_frame

import newscoder
from newscoder import NewscoderError
from newscoder.core.run import Cancelled, cancellable, collecting_warnings, warn


@pytest.fixture(scope="module")
def truth():
    return toy_frame(300)


def cautions(truth, corrected):
    codes = truth[["id", "protest"]].head(150) if corrected else None
    findings = newscoder.estimate(truth, codes, variables="protest", random=corrected)
    return " ".join(findings.cautions)


def test_two_runs_at_once_keep_their_own_warnings():
    both_inside = threading.Barrier(2)

    def run(name):
        with collecting_warnings() as warnings:
            both_inside.wait()
            warn(name)
            both_inside.wait()
        return warnings

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(run, "ab")) == [["a"], ["b"]]


def test_corrected_estimates_never_carry_another_threads_caution(truth):
    kinds = [True, False] * 4
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda corrected: "Uncorrected" in cautions(truth, corrected), kinds)
    assert list(found) == [not corrected for corrected in kinds]


def test_a_quiet_logger_takes_no_caution_from_a_result(truth, caplog):
    with caplog.at_level(logging.ERROR, "newscoder"):
        assert "Uncorrected" in cautions(truth, corrected=False)
    assert not caplog.records


def test_a_notebook_sees_each_warning_once_for_each_call_at_its_own_line():
    frame = "pandas.DataFrame({'id': range(18), 'v': [0, 1] * 9})"
    script = f"import newscoder, pandas\nfor _ in 'ab': newscoder.estimate({frame}, variables='v')"
    shown = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stderr
    assert shown.count("<string>:2: NewscoderWarning: Uncorrected") == 2


def test_a_command_shows_a_warning_once_and_python_does_not_repeat_it(cli, truth, tmp_path):
    truth.to_csv(tmp_path / "coded.csv", index=False)
    with warnings.catch_warnings(record=True, action="always") as caught:
        result = cli("estimate", tmp_path / "coded.csv", "-v", "protest")
    assert result.stderr.count("Uncorrected") == 1
    assert not [each for each in caught if each.category is newscoder.NewscoderWarning]


def test_a_cancelled_run_stops_and_writes_nothing(tmp_path):
    with cancellable(lambda: True), pytest.raises(Cancelled):
        newscoder.train(toy_frame(), system="fast", out=tmp_path / "model")
    assert not any(tmp_path.iterdir())


def test_results_and_errors_can_be_pickled_and_show_themselves(truth):
    study = newscoder.load_study(truth.head(60))
    model = newscoder.train(study, system="fast")
    sheet = truth.drop(columns="text")
    results = [
        model.report,
        newscoder.audit(truth.assign(text=truth["text"].mask(truth.index < 3, ""))),
        newscoder.agreement([sheet.assign(coder="anna"), sheet.assign(coder="ben")]),
        newscoder.estimate(truth, sheet.head(150), random=True),
    ]
    for result in results:
        copy = pickle.loads(pickle.dumps(result))
        assert copy.to_dict() == result.to_dict() and "<table" in copy._repr_html_()
    assert "<table" in pickle.loads(pickle.dumps(study))._repr_html_()
    assert pickle.loads(pickle.dumps(model)).verdicts == model.verdicts
    error = pickle.loads(pickle.dumps(NewscoderError("It exists.", "Add --force.")))
    assert (str(error), error.cause, error.hint) == ("It exists. Add --force.", "It exists.", "Add --force.")
