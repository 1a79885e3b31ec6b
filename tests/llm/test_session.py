import json
import math
import socket
import threading
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from language_servers import MODEL, completion, failure, truth
from support import PROTEST, VARIABLES, toy_frame

from newscoder import NewscoderError
from newscoder.core.run import Cancelled, cancellable
from newscoder.llm import client, trial
from newscoder.llm.endpoint import Endpoint
from newscoder.llm.options import HintOptions
from newscoder.llm.passages import relevant_passages
from newscoder.llm.prompt import build_prompt, tokens
from newscoder.llm.replies import Reply, find_quote, hints_in

TEXTS = list(toy_frame(12)["text"])
LONG = " ".join([*toy_frame(150).query("protest == 0")["text"], PROTEST[1], "The garden was green."])


def codes(hints):
    return [{name: hint.code for name, hint in own.items()} for own in hints]


def test_one_call_asks_for_all_variables_with_the_text_last(ask, server):
    hints, usage = ask(*TEXTS, TEXTS[0])
    assert codes(hints) == list(map(truth, [*TEXTS, TEXTS[0]]))
    assert sorted(server.texts) == sorted(TEXTS)
    assert len({json.dumps(request["messages"][:-1]) for request in server.requests}) == 1
    request = server.requests[0]
    assert request["response_format"]["json_schema"]["schema"]["properties"]["protest"]["enum"] == ["0", "1"]
    assert "A strike is a protest." in request["messages"][0]["content"]
    assert (request["temperature"], usage.texts, usage.served) == (0, 12, (MODEL,))


def test_kept_answers_need_no_server_and_another_model_or_prompt_has_its_own(ask, server):
    first = ask(*TEXTS)
    assert ask(*TEXTS, endpoint=None) == first
    for other in ({"model": "other"}, {"quotes": True}):
        with pytest.raises(NewscoderError, match="no server is named"):
            ask(*TEXTS, endpoint=None, **other)
    assert len(server.requests) == 12


def test_limit_of_calls_is_exact_and_the_run_goes_on(ask, server):
    with pytest.raises(NewscoderError, match="limit of 5 calls"):
        ask(*TEXTS, max_calls=5)
    assert len(server.requests) == 5
    ask(*TEXTS, max_calls=7)
    assert sorted(server.texts) == sorted(TEXTS)


def test_answers_before_a_stop_are_kept(ask, server):
    go_on = threading.Event()

    def reply(text, request):
        if len(server.requests) > 6:
            go_on.wait(20)
        return completion(truth(text))

    server.reply = reply
    with cancellable(lambda: len(server.requests) > 6), pytest.raises(Cancelled):
        ask(*TEXTS, parallel_calls=1)
    go_on.set()
    assert codes(ask(*TEXTS[:6], endpoint=None)[0]) == list(map(truth, TEXTS[:6]))


def test_calls_run_side_by_side_up_to_the_limit(ask, server):
    running, peaks = [], []

    def reply(text, request):
        running.append(text)
        time.sleep(0.1)
        peaks.append(len(running))
        running.remove(text)
        return completion(truth(text))

    server.reply = reply
    ask(*TEXTS, parallel_calls=3)
    assert max(peaks) == 3


@pytest.mark.parametrize(
    "bad",
    [
        completion(None, refusal="I cannot help with that."),
        completion("Sorry, no."),
        completion({"protest": "maybe", "topic": ["sport"]}),
        completion('{"protest": "1", "topic": "spo', "length"),
        completion({"protest": "1", "topic": "sport"}, "length"),
        failure(400, "The prompt was filtered.", code="content_filter"),
    ],
)
def test_bad_answer_is_tried_once_more_and_is_then_an_abstention(ask, server, bad):
    def reply(text, request):
        return bad if text == TEXTS[0] or server.texts.count(text) == 1 else completion(truth(text))

    server.reply = reply
    hints, usage = ask(*TEXTS[:2])
    assert codes(hints) == [{}, truth(TEXTS[1])]
    assert (len(server.requests), usage.abstained) == (4, 1)


def test_one_invalid_code_costs_only_its_own_variable(ask, server):
    server.reply = lambda text, request: completion('```json\n{"protest": 1.0, "topic": "other"}\n```')
    assert codes(ask(TEXTS[0])[0]) == [{"protest": "1"}]


def test_busy_and_failing_server_is_waited_out(ask, server):
    trouble = [failure(429, "Slow down", {"Retry-After": "0.05"}), failure(503, "busy"), failure(500, "oops")]
    server.reply = lambda text, request: trouble.pop() if trouble else completion(truth(text))
    assert codes(ask(*TEXTS, max_calls=12)[0]) == list(map(truth, TEXTS))


def test_server_that_keeps_failing_ends_the_run(ask, server, monkeypatch):
    monkeypatch.setattr(client, "FIRST_PATIENCE", 0.1)
    server.reply = lambda text, request: failure(500, "not enough memory")
    with pytest.raises(NewscoderError, match="not enough memory"):
        ask(*TEXTS)


def test_reasoning_model_gets_its_own_settings_and_room_to_think(ask, server):
    def reply(text, request):
        if "max_tokens" in request:
            return failure(400, "Use 'max_completion_tokens' instead.", param="max_tokens")
        if refused := {"temperature", "logprobs", "top_logprobs"} & set(request):
            return failure(400, "Unsupported parameter", param=min(refused))
        return (
            completion(truth(text)) if request["max_completion_tokens"] > 4000 else completion("", "length")
        )

    server.reply = reply
    hints, usage = ask(*TEXTS)
    assert codes(hints) == list(map(truth, TEXTS))
    assert usage.temperatures == ("the server's default",)


def test_model_that_thinks_unannounced_gets_room_on_the_second_try(ask, server):
    def reply(text, request):
        thoughts = {"reasoning_content": json.dumps(truth(text))}
        return completion("", "stop" if request["max_tokens"] > 4000 else "length", **thoughts)

    server.reply = reply
    assert codes(ask(*TEXTS)[0]) == list(map(truth, TEXTS))
    assert len(server.requests) == 13


@pytest.mark.parametrize("way", ["error", "cut to the window", "cut to half"])
@pytest.mark.parametrize("sentences", [1, 0.45])
def test_long_text_is_never_cut_by_the_server(ask, server, way, sentences):
    text = LONG[-int(sentences * len(LONG)) :]

    def reply(text, request):
        size = sum(len(message["content"]) for message in request["messages"]) // 3
        if size <= 2048:
            return completion(truth(text), prompt_tokens=size)
        if way == "error":
            return failure(400, "the request exceeds the available context size")
        return completion({"protest": "0", "topic": "sport"}, prompt_tokens=1026 if "half" in way else 2048)

    server.reply = reply
    hints, usage = ask(text, TEXTS[0])
    assert (hints[0]["protest"].code, usage.shortened) == ("1", 1)


def test_whole_prompt_on_the_edge_of_a_window_is_not_taken_for_a_cut_one(ask, server):
    server.reply = lambda text, request: completion(truth(text), prompt_tokens=1024 + len(text) - 4000)
    assert ask(LONG[:4000])[1].shortened == 0


def test_codebook_that_fills_the_context_is_named(ask, server):
    server.reply = lambda text, request: failure(400, "maximum context length is 100 tokens")
    with pytest.raises(NewscoderError, match="no room for a text"):
        ask(LONG)


@given(st.text(), st.integers(0, 300))
def test_passages_fit_their_room(text, room):
    assert tokens(relevant_passages(text * 30, "strike", room)) <= 1.5 * room + 2


def test_down_wrong_key_wrong_path_and_unknown_model_each_name_the_fix(ask, server, monkeypatch):
    with pytest.raises(NewscoderError, match="usually ends in /v1"):
        ask(*TEXTS, endpoint=server.url.replace("v1", "api"))
    server.reply = lambda text, request: failure(404, "model 'oracel' not found")
    with pytest.raises(NewscoderError, match='Did you mean "oracle"'):
        ask(*TEXTS, model="oracel")
    server.key = "right"
    monkeypatch.setenv("NEWSCODER_API_KEY", "mistyped")
    with pytest.raises(NewscoderError, match="NEWSCODER_API_KEY") as refused:
        ask(*TEXTS)
    assert "mistyped" not in str(refused.value)
    assert len(server.requests) == 3
    server.stop()
    with pytest.raises(NewscoderError, match="No server answers"):
        ask(*TEXTS)


def test_only_our_own_variable_gives_the_key(ask, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-another-service")
    monkeypatch.setenv("OPENAI_ORG_ID", "for-another-service")
    ask(TEXTS[0])
    assert "for-another-service" not in str(server.headers[0])


def test_neither_a_proxy_nor_a_redirection_gets_the_texts(ask, server, monkeypatch):
    other = type(server)()
    monkeypatch.setenv("http_proxy", other.url.removesuffix("/v1"))
    monkeypatch.setenv("no_proxy", "")
    server.reply = lambda text, request: (307, {}, {"Location": f"{other.url}/chat/completions"})
    with pytest.raises(NewscoderError, match="no server for language models"):
        ask(TEXTS[0])
    other.stop()
    assert (len(server.requests), other.requests) == (1, [])


@pytest.mark.parametrize(
    "address",
    ["https://llm.invalid/v1", "llm.invalid", "http://localhost.invalid/v1", "http://127.0.0.1.invalid"],
)
def test_endpoint_elsewhere_is_refused_by_its_spelling_alone(address, monkeypatch):
    for name in ("socket", "getaddrinfo"):
        monkeypatch.setattr(socket, name, lambda *arguments, **more: pytest.fail("It went to the network."))
    with pytest.raises(NewscoderError, match=r"licences.*--send-texts"):
        Endpoint.named(address, send_texts=False)
    monkeypatch.setenv("NEWSCODER_ENDPOINT", address)
    with pytest.raises(NewscoderError, match="--send-texts"):
        Endpoint.named(None, send_texts=False)


def test_addresses_of_this_machine_are_read_as_people_type_them():
    for typed in ("localhost:1234", "http://localhost:1234/", "http://localhost:1234/v1/chat/completions"):
        assert Endpoint.named(typed, send_texts=False).url == "http://localhost:1234/v1"
    assert Endpoint.named(None, send_texts=False) is None
    with pytest.raises(NewscoderError, match="no plain web address"):
        Endpoint.named("http://localhost@llm.invalid/v1", send_texts=False)


def test_ollamas_cloud_models_need_consent_too(ask, server):
    with pytest.raises(NewscoderError, match="--send-texts"):
        ask(TEXTS[0], model="large:120b-cloud")
    assert not server.requests


def test_logprobs_become_probabilities_of_whole_codes(ask, server):
    def token(text, chance=1, **rivals):
        listed = [{"token": name, "logprob": math.log(own)} for name, own in {text: chance, **rivals}.items()]
        return {**listed[0], "top_logprobs": listed}

    pieces = [token('{"protest":'), token(' "1', 0.6, **{' "0': 0.2, " 7": 0.2}), token('", "topic": "')]
    pieces += [token("sp", 0.5, mon=0.3, Yes=0.1), token('ort"}')]
    content = "".join(piece["token"] for piece in pieces)
    server.reply = lambda text, request: completion(content, logprobs={"content": pieces})
    (hints,), _ = ask(TEXTS[0])
    assert hints["protest"].probabilities == {"1": 0.75, "0": 0.25}
    assert hints["topic"].distribution(VARIABLES[1].codes) == pytest.approx([1 / 9, 3 / 9, 5 / 9], abs=1e-5)


def test_evidence_is_a_quotation_that_the_text_holds(ask, server):
    text = "It rained. Workers  went on\nstrike, “at last”."
    quotes = {"protest_quote": 'workers went on strike, "at last', "topic_quote": "The team won."}
    server.reply = lambda text, request: completion(truth(text) | quotes)
    (hints,), _ = ask(text, quotes=True)
    assert text[slice(*hints["protest"].evidence)] == "Workers  went on\nstrike, “at last"
    assert hints["topic"].evidence == find_quote("", text) == (0, 0)


@given(
    st.one_of(
        st.text(), st.dictionaries(st.sampled_from(["protest", "topic"]), st.text("01. ")).map(json.dumps)
    )
)
def test_any_reply_gives_codes_of_the_codebook_or_none(content):
    prompt = build_prompt(MODEL, VARIABLES, {})
    assert all(hint.code in prompt.codes[name] for name, hint in hints_in(Reply(content), prompt, "").items())


def test_trial_codes_a_few_and_forecasts_the_rest(server):
    options = HintOptions(endpoint=server.url)
    assert trial.try_out(MODEL, VARIABLES, TEXTS[:2], options) == list(map(truth, TEXTS[:2]))
    forecast = trial.forecast(MODEL, VARIABLES, TEXTS)
    assert (forecast.calls, forecast.kept, len(server.requests)) == (10, 2, 2)
    server.key = "right"
    with pytest.raises(NewscoderError, match="wants a key"):
        trial.try_out(MODEL, VARIABLES, TEXTS[:2], options)
