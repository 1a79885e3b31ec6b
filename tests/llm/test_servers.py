"""Each stand-in has one habit of a real server, in the words that this server uses."""

import json

import pytest
from language_servers import MODEL, completion, failure, ollama_answer, truth
from support import PROTEST, VARIABLES, toy_frame

import newscoder
from newscoder import NewscoderError
from newscoder.core.hints import HintQuestion, Passage
from newscoder.llm import client
from newscoder.llm.answers import AnswerStore, answer_key
from newscoder.llm.options import HintOptions
from newscoder.llm.prompt import build_passage_prompt, build_prompt
from newscoder.llm.session import Session

TEXTS = list(toy_frame(8)["text"])
LONG = " ".join([*toy_frame(150).query("protest == 0")["text"], PROTEST[1]])
AZURE = failure(400, "The prompt triggered Azure OpenAI's content management policy.", code="content_filter")
FILTERS = {
    "azure": AZURE,
    "gemini": (200, {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT", "index": 0}]}),
    "deepseek": failure(400, "Content Exists Risk", type="invalid_request_error"),
    "openrouter": (200, {"error": {"code": 403, "message": "This model requires moderation."}}),
}
OTHER_REFUSALS = {
    "groq": failure(
        400, "Failed to generate JSON.", code="json_validate_failed", failed_generation="too long"
    ),
    "openai": failure(
        400, "Could not finish the message because max_tokens or model output limit was reached."
    ),
    "in words never seen": failure(400, "Nope."),
    "a crash": failure(500, "error parsing the output"),
}


def codes(hints):
    return [{name: hint.code for name, hint in found.items()} for found in hints]


def size(request):
    return sum(len(message["content"]) for message in request["messages"]) // 3


@pytest.mark.parametrize("place", [0, 3])
@pytest.mark.parametrize("way", [*FILTERS, *OTHER_REFUSALS])
def test_one_refused_text_stops_nothing_and_the_next_run_asks_again(ask, server, way, place):
    bad, plain = (FILTERS | OTHER_REFUSALS)[way], server.reply
    server.reply = lambda text, request: bad if text == TEXTS[place] else plain(text, request)
    hints, usage = ask(*TEXTS)
    assert codes(hints) == [{} if text == TEXTS[place] else truth(text) for text in TEXTS]
    assert (usage.abstained, usage.filtered) == (1, int(way in FILTERS))
    assert ask(*TEXTS, endpoint=None) == (hints, usage)

    server.reply, before = plain, len(server.requests)
    hints, usage = ask(*TEXTS)
    assert (codes(hints), usage.abstained, usage.filtered) == (list(map(truth, TEXTS)), 0, 0)
    assert server.texts[before:] == [TEXTS[place]]


def test_refusal_of_every_text_ends_the_run_in_the_servers_words(ask, server):
    server.reply = lambda text, request: failure(400, "Your credit balance is too low.")
    with pytest.raises(NewscoderError, match="balance is too low"):
        ask(*TEXTS)


def test_failure_that_an_earlier_release_kept_is_asked_again(server):
    prompt, store = build_prompt(MODEL, VARIABLES, {"protest": "A strike.", "topic": "One."}), AnswerStore()
    kept = b'{"hints":{},"served":"","date":"2026-01-05","temperature":"","shortened":false}'
    store._cache.set(answer_key(prompt, TEXTS[0]), kept)
    store.close()
    with Session(HintOptions(endpoint=server.url)) as session:
        assert session.forecast(prompt, TEXTS[:1]).calls == 1
        assert codes(session.ask(prompt, TEXTS[:1])) == [truth(TEXTS[0])]


def test_texts_that_always_fail_do_not_use_up_every_runs_limit(ask, server):
    server.reply = lambda text, request: AZURE if text in TEXTS[:4] else completion(truth(text))
    ask(*TEXTS[:4])
    assert ask(*TEXTS, max_calls=5)[1].abstained == 4


def test_filter_is_named_as_the_cause(server, codebook):
    server.reply = lambda text, request: AZURE
    with pytest.raises(NewscoderError, match="content filter blocked"):
        newscoder.train(toy_frame(30), system="fast", codebook=codebook, llm=MODEL, endpoint=server.url)
    model = newscoder.train(system=f"llm:{MODEL}", codebook=codebook)
    with pytest.warns(newscoder.NewscoderWarning, match="content filter blocked 8 texts of 8"):
        model.code(toy_frame(8)[["id", "text"]], endpoint=server.url)


def test_openrouters_passing_errors_are_waited_out(ask, server):
    trouble = [
        (200, {"choices": [{"finish_reason": "error", "error": {"code": 502, "message": "Disconnected"}}]}),
        failure(402, "In-flight budget exhausted", {"Retry-After": "0.02"}, code=402),
        (200, {"error": {"code": 429, "message": "Rate-limited upstream"}}),
    ]
    server.reply = lambda text, request: trouble.pop() if trouble else completion(truth(text))
    assert codes(ask(*TEXTS)[0]) == list(map(truth, TEXTS))
    server.reply = lambda text, request: failure(402, "Insufficient credits", code=402)
    with pytest.raises(NewscoderError, match="no credit"):
        ask("Another text.")


def test_probe_that_the_server_refuses_shortens_nothing(ask, server):
    def reply(text, request):
        if request["max_tokens"] <= 16:
            return OTHER_REFUSALS["openai"]
        return completion(truth(text), prompt_tokens=1024)

    server.reply = reply
    hints, usage = ask(TEXTS[0])
    assert (codes(hints), usage.shortened, len(server.requests)) == ([truth(TEXTS[0])], 0, 2)


@pytest.mark.parametrize(
    "message",
    [
        "'max_tokens' or 'max_completion_tokens' is too large: 8100. This model's maximum context "
        "length is 4096 tokens",
        "This model's maximum context length is 4096 tokens. However, you requested 8300 tokens (200 in the "
        "messages, 8100 in the completion).",
    ],
)
def test_room_to_think_that_vllms_context_lacks_is_not_demanded(ask, server, message):
    def reply(text, request):
        if size(request) + request.get("max_tokens", 0) > 4096:
            return failure(400, message)
        return (
            completion("", "length", reasoning="Hm") if "max_tokens" in request else completion(truth(text))
        )

    server.reply = reply
    hints, usage = ask(*TEXTS)
    assert (codes(hints), usage.shortened) == (list(map(truth, TEXTS)), 0)


def test_geminis_hidden_thinking_gets_room(ask, server):
    fragment = completion('{"protest": "1", "top', "length", prompt_tokens=150)
    server.reply = lambda text, request: completion(truth(text)) if request["max_tokens"] > 2000 else fragment
    assert codes(ask(*TEXTS)[0]) == list(map(truth, TEXTS))


def test_penalties_are_off_and_dropped_for_a_server_that_knows_none(ask, server):
    ask(TEXTS[0])
    sent = server.requests[0]
    assert [sent[f"{kind}_penalty"] for kind in ("repeat", "repetition", "presence", "frequency")] == [
        1,
        1,
        0,
        0,
    ]
    refusal = failure(400, "Argument not supported on this model: presencePenalty")
    server.reply = lambda text, request: refusal if "presence_penalty" in request else completion(truth(text))
    assert codes(ask(*TEXTS)[0]) == list(map(truth, TEXTS))


@pytest.mark.parametrize("name", ["mine", "Mine:latest", "library/mine", "mine@another-spelling"])
def test_ollama_model_made_from_a_cloud_model_gets_no_text_without_consent(ask, server, name):
    server.ollama_models = [{"name": "mine:latest", "remote_host": "https://cloud.invalid:443"}]
    server.reply = lambda text, request: ollama_answer(truth(text))
    with pytest.raises(NewscoderError, match=r"cloud\.invalid.*--send-texts|has no model"):
        ask(*TEXTS, model=name)
    assert not server.requests
    assert codes(ask(*TEXTS, model="mine", send_texts=True)[0]) == list(map(truth, TEXTS))


@pytest.mark.parametrize(
    ("context", "memory", "shortened"), [(1024, True, 0), (1024, False, 1), (20000, True, 0)]
)
def test_ollama_gets_no_penalty_cuts_nothing_and_is_widened(ask, server, context, memory, shortened):
    def reply(text, request):
        options = request["options"]
        assert (options["repeat_penalty"], request["truncate"], request["shift"]) == (1, False, False)
        if "num_ctx" in options and not memory:
            return 500, {"error": "model requires more system memory than is available"}
        if size(request) > options.get("num_ctx", context):
            return 400, {"error": "the input length exceeds the context length"}
        return ollama_answer(truth(text), prompt_eval_count=size(request))

    server.ollama_models, server.ollama_context, server.reply = [{"name": f"{MODEL}:latest"}], context, reply
    hints, usage = ask(LONG)
    assert (hints[0]["protest"].code, usage.shortened) == ("1", shortened)
    assert server.requests[-1]["options"].get("num_ctx", client.WIDE_CONTEXT) == client.WIDE_CONTEXT


def test_cut_that_ollamas_second_run_hides_is_noticed_behind_a_proxy(ask, server):
    def reply(text, request):
        read = min(size(request), 1024)
        if request["max_tokens"] <= 16:
            status, body = completion("", "length", prompt_tokens=read, reasoning="Hm")
        else:
            found = truth(text) if size(request) <= 1024 else {"protest": "0", "topic": "sport"}
            status, body = completion(found, prompt_tokens=read + 333, reasoning="Hm")
        return status, body | {"system_fingerprint": "fp_ollama"}

    server.reply = reply
    hints, usage = ask(LONG[-4500:])
    assert (hints[0]["protest"].code, usage.shortened) == ("1", 1)


def test_passages_and_events_are_found_in_the_text_or_dropped(server):
    text = "Ann Lee, 19, and Bo, 119, marched. Ann Lee said “no”."
    questions = [
        HintQuestion("speaker"),
        HintQuestion("age", many=False, per_event=True),
        HintQuestion("hurt", many=False, per_event=True, codes=("yes", "no")),
    ]
    events = [{"age": ["19", "119"], "hurt": ["no"]}, {"age": ["20"], "hurt": ["perhaps"]}]
    answer = {"speaker": ["ann lee", "Ann Lee", "Nobody"], "_events": events}
    server.reply = lambda sent, request: completion(answer if sent == text else "Sorry.")
    with Session(HintOptions(endpoint=server.url)) as session:
        found = session.find(build_passage_prompt(MODEL, questions), [text, "Another text.", ""])
    speakers = (Passage("speaker", None, (0, 7)), Passage("speaker", None, (35, 42)))
    assert found == [(*speakers, Passage("age", 1, (9, 11)), Passage("hurt", 1, code="no")), None, ()]
    assert "_events" in json.dumps(server.requests[0]["response_format"])
