"""One call for one text: tell a fault of this text from one of the server, and wait out what passes."""

import re
import threading
import time
from contextlib import suppress
from dataclasses import replace

from newscoder.core.errors import NewscoderError
from newscoder.core.hints import Prompt
from newscoder.core.run import Cancelled, remark
from newscoder.llm.endpoint import Endpoint
from newscoder.llm.prompt import HARMLESS_TEXT, answer_tokens, request
from newscoder.llm.replies import Reply
from newscoder.llm.routes import ChatRoute, Json, OllamaRoute, ollama_models, ollama_name
from newscoder.llm.server import Server, ServerError

PATIENCE = 900
"""Seconds without any answer, after which a busy or failing server ends the run."""
FIRST_PATIENCE = 90
"""The same, for a server that has not answered yet."""
SHORTEST_WAIT, LONGEST_WAIT = 0.5, 30
WIDE_CONTEXT = 16384
"""Tokens. Ollama is asked for so many once a text does not fit. More would strain a laptop's memory."""

_THINKING_TOKENS = 8000
_COUNTING_TOKENS = 16
_TRIES_AT_A_CRASH = 4
_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|exceed\w*[ _]context|too long|too many tokens|maximum.{0,30} tokens",
    re.I,
)
_LIMIT_TOO_HIGH = re.compile(
    r"max_(completion_)?tokens.{0,40}too large|in the (completion|output)|\d+ output tokens|max_model_len",
    re.I,
)
_LIMIT_REACHED = re.compile(
    r"output limit was reached|max completion tokens reached|max_tokens_exceeded", re.I
)
_FILTERED = re.compile(
    r"content[ _](filter|policy|management|exists risk)|invalid_prompt|moderation|data_?inspection", re.I
)


class Client:
    def __init__(self, endpoint: Endpoint, model: str) -> None:
        endpoint.check_model(model)
        self.server, self.model = Server(endpoint), model
        self.has_answered = False
        self.closed = threading.Event()
        self._root = endpoint.url.removesuffix("/v1")
        self._route: ChatRoute | OllamaRoute | None = None
        self._lock = threading.Lock()
        self._thinks = self._was_widened = False
        self._last_answer = time.monotonic()

    def close(self) -> None:
        self.closed.set()
        self.server.close()

    def route(self) -> ChatRoute | OllamaRoute:
        """Find out, before any text is sent, whether this is Ollama, and where it would run the model."""
        with self._lock:
            self._route = self._route or self._find_route()
            return self._route

    def complete(self, prompt: Prompt, text: str, again: bool = False, count_only: bool = False) -> Reply:
        """Ask about a text, and wait out a server that is busy or fails. `count_only` wants no answer."""
        route, asked = self.route(), request(prompt, text, again)
        started, tries, limited = time.monotonic(), 0, True
        while True:
            limit = self._limit(prompt, again, count_only) if limited else None
            body = route.body(asked, limit)
            try:
                reply = self._call(route, body)
            except ServerError as error:
                if limited and error.status in (400, 422) and _LIMIT_TOO_HIGH.search(error.said):
                    limited = False  # vLLM wants room for the prompt and all of the limit
                    continue
                if (known := _reply_in(error)) is None:
                    if self._adapts_to(error, body):
                        continue
                    tries += 1
                    if self._is_about_the_text(error, prompt, body, tries):
                        return Reply()
                    self._wait(error, started, tries)
                    continue
                reply = known
            if count_only:
                return reply
            if _filled_the_context(reply, limit):
                reply = replace(reply, too_long=True)
            if reply.too_long and self._widens(body):
                continue
            if reply.cut_off and limit:
                # Gemini thinks unseen, and only the answer's shortness shows it.
                self._thinks |= reply.thought or "{" not in reply.content or len(reply.content) < 1.5 * limit
            return reply

    def _find_route(self) -> ChatRoute | OllamaRoute:
        endpoint, listed = self.server.endpoint, self._ollama_models()
        if entry := listed.get(ollama_name(self.model)):
            endpoint.check_model(self.model, entry.get("remote_host") or "")
            return OllamaRoute(f"{self._root}/api/chat")
        if not endpoint.may_send and any(entry.get("remote_host") for entry in listed.values()):
            raise self.server.unknown_model(self.model, list(listed))  # it may be another spelling of one
        return ChatRoute(f"{endpoint.url}/chat/completions")

    def _ollama_models(self) -> dict[str, Json]:
        started, tries = time.monotonic(), 0
        while True:
            try:
                return ollama_models(self.server.call(f"{self._root}/api/tags"))
            except ServerError as error:
                lacks_route = error.status == 501 or 0 < error.status < 500
                if lacks_route or (error.status and self.server.endpoint.may_send):
                    return {}
                tries += 1
                self._wait(error, started, tries)

    def _limit(self, prompt: Prompt, again: bool, count_only: bool) -> int:
        if count_only:
            return _COUNTING_TOKENS
        room = (2 * answer_tokens(prompt) + 50) * (2 if again else 1)
        return room + _THINKING_TOKENS if self._thinks else room

    def _call(self, route: ChatRoute | OllamaRoute, body: Json) -> Reply:
        answer = self.server.call(route.url, body)
        try:
            reply = route.reply(answer, body)
        except (AttributeError, LookupError, TypeError) as error:
            if self.has_answered:
                raise ServerError(500, "Its answer cannot be read.") from error
            raise self.server.no_chat_server() from error
        self.has_answered, self._last_answer = True, time.monotonic()
        return reply

    def _adapts_to(self, error: ServerError, body: Json) -> bool:
        route = self.route()
        if isinstance(route, OllamaRoute):
            lacks_memory = "num_ctx" in body["options"] and error.status == 500 and "memory" in error.said
            if lacks_memory:
                route.context = None
            return lacks_memory
        if self.has_answered or error.status not in (400, 403, 422, 501):
            return False
        dropped = route.drops_what_is_named(error.said, body)
        self._thinks |= "max_tokens" in route.refused
        return dropped

    def _widens(self, body: Json) -> bool:
        """Ask Ollama for a wide context, unless this call had one already."""
        route = self.route()
        if not isinstance(route, OllamaRoute) or "num_ctx" in body["options"]:
            return False
        with self._lock, suppress(ServerError):
            if not self._was_widened:
                self._was_widened = True
                running = ollama_models(self.server.call(f"{self._root}/api/ps"))
                if running.get(ollama_name(self.model), {}).get("context_length", 0) < WIDE_CONTEXT:
                    route.context = WIDE_CONTEXT
        return route.context is not None

    def _is_about_the_text(self, error: ServerError, prompt: Prompt, body: Json, tries: int) -> bool:
        """Servers word a refusal in ever new ways. It is this text's if a harmless one gets an answer."""
        if error.status not in (400, 403, 422, 451) and (error.status, tries) != (500, _TRIES_AT_A_CRASH):
            return False
        try:
            self._call(self.route(), body | {"messages": request(prompt, HARMLESS_TEXT)["messages"]})
        except ServerError:
            return False
        remark(f"The server refuses one text, which is left without an answer: {error}")
        return True

    def _wait(self, error: ServerError, started: float, tries: int) -> None:
        """Wait as long again as the server has been silent, or as long as it asks. Raise if it is futile."""
        status, silence = error.status, time.monotonic() - max(started, self._last_answer)
        told_to_wait = status == 429 or (status == 402 and error.retry_after is not None)
        passing = told_to_wait or status in (408, 409) or status >= 500 or (not status and self.has_answered)
        if not passing or "insufficient_quota" in error.labels:
            raise self.server.explained(error, self.model) from error
        seconds = min(silence, LONGEST_WAIT) if error.retry_after is None else error.retry_after
        seconds = max(seconds, SHORTEST_WAIT)
        if silence + seconds > (PATIENCE if self.has_answered or told_to_wait else FIRST_PATIENCE):
            raise NewscoderError(
                f"The server stays unable to answer: {error}",
                "Every answer so far is kept. Run the same command later, or with fewer --parallel-calls.",
            ) from error
        if silence > 5 or (seconds > 5 and tries == 1):
            remark(f"Waiting {seconds:.0f} s for the server: {error}")
        if self.closed.wait(seconds):
            raise Cancelled


def _reply_in(error: ServerError) -> Reply | None:
    """Some errors are known to be about this text alone."""
    status, said = error.status, error.said
    if status in (400, 403) and _FILTERED.search(said):
        return Reply(filtered=True)
    if status == 400 and ("json_validate_failed" in said or _LIMIT_REACHED.search(said)):
        return Reply(cut_off=True)
    if status == 413 or (status in (400, 422, 500) and _TOO_LONG.search(said)):
        return Reply(too_long=True)
    return None


def _filled_the_context(reply: Reply, limit: int | None) -> bool:
    """Tell whether an answer broke off before our limit, because the prompt took most of the context."""
    if not (reply.cut_off and reply.answer_tokens < reply.prompt_tokens):
        return False
    return limit is None or reply.ended_early
