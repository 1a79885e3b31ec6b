"""The two ways to word a call: OpenAI's chat route, which most servers speak, and Ollama's own."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from newscoder.llm.replies import Reply, Token

Json = dict[str, Any]

_SAMPLING = {"temperature": 0, "seed": 0}
_LOGPROBS = {"logprobs": True, "top_logprobs": 5}
_NO_PENALTIES = {"repeat_penalty": 1, "presence_penalty": 0, "frequency_penalty": 0}
"""A penalty on repeated tokens turns a second "0" into a "1", even at temperature 0."""
_CHAT_PENALTIES = {**_NO_PENALTIES, "repetition_penalty": 1}
_OPTIONAL = (*_LOGPROBS, *_SAMPLING, *_CHAT_PENALTIES, "response_format")
_FILTER_ENDINGS = re.compile(r"content_filter|safety|sensitive|prohibited|guardrail", re.IGNORECASE)
_OLLAMA_PREFIX = re.compile(r"^(registry\.ollama\.ai/)?(library/)?")


@dataclass
class ChatRoute:
    """Servers differ in the settings that they take. It starts with all, and drops what is refused."""

    url: str
    refused: set[str] = field(default_factory=set)

    def body(self, request: Json, limit: int | None) -> Json:
        body = {**request, **_SAMPLING, **_LOGPROBS, **_CHAT_PENALTIES}
        if limit:
            body["max_completion_tokens" if "max_tokens" in self.refused else "max_tokens"] = limit
        return {name: value for name, value in body.items() if name not in self.refused}

    def drops_what_is_named(self, said: str, body: Json) -> bool:
        """Leave out from now on the settings that an error names, or else those that few servers know."""
        said = said.replace("json_schema", "response_format")
        if "max_tokens" in body and "max_completion_tokens" in said:
            named = {"max_tokens"}
        else:
            named = {name for name in _OPTIONAL if name in body and name.removeprefix("top_") in said}
        named = named or _CHAT_PENALTIES.keys() & body.keys()
        self.refused |= named
        return bool(named)

    def reply(self, answer: Json, body: Json) -> Reply:
        choice, usage = answer["choices"][0], answer.get("usage") or {}
        ending = str(choice.get("finish_reason"))
        if _FILTER_ENDINGS.search(ending):
            return Reply(filtered=True)
        message = choice.get("message") or {}
        thoughts = message.get("reasoning_content") or message.get("reasoning")
        return Reply(
            # LM Studio can leave a reasoning model's answer among its thoughts.
            content="" if message.get("refusal") else str(message.get("content") or thoughts or ""),
            tokens=_tokens((choice.get("logprobs") or {}).get("content")),
            served=answer.get("model") or body["model"],
            temperature=str(body.get("temperature", "the server's default")),
            prompt_tokens=usage.get("prompt_tokens") or 0,
            answer_tokens=usage.get("completion_tokens") or 0,
            cut_off=ending == "length",
            thought=bool(thoughts),
            counts_thoughts=bool(thoughts) and answer.get("system_fingerprint") == "fp_ollama",
        )


@dataclass
class OllamaRoute:
    """Only here does Ollama take a repeat penalty, a context, and the order never to cut a prompt."""

    url: str
    context: int | None = None
    """In tokens. None leaves the user's setting."""

    def body(self, request: Json, limit: int | None) -> Json:
        options = {**_SAMPLING, **_NO_PENALTIES, "num_predict": limit or -1}
        if self.context:
            options["num_ctx"] = self.context
        return {
            "model": request["model"],
            "messages": request["messages"],
            "format": request["response_format"]["json_schema"]["schema"],
            "options": options,
            "stream": False,
            "truncate": False,
            "shift": False,
            **_LOGPROBS,
        }

    def reply(self, answer: Json, body: Json) -> Reply:
        thought = bool(answer["message"].get("thinking"))
        return Reply(
            content=str(answer["message"].get("content") or ""),
            tokens=_tokens(answer.get("logprobs")),
            served=answer.get("model") or body["model"],
            temperature=str(_SAMPLING["temperature"]),
            prompt_tokens=answer.get("prompt_eval_count") or 0,
            answer_tokens=answer.get("eval_count") or 0,
            cut_off=answer.get("done_reason") == "length",
            ended_early=(answer.get("eval_count") or 0) < body["options"]["num_predict"],
            thought=thought,
            counts_thoughts=thought,
        )


def ollama_models(listing: object) -> dict[str, Json]:
    """Read Ollama's list of models by their full names. llama.cpp imitates it, and adds `data`."""
    if not isinstance(listing, dict) or "data" in listing:
        return {}
    entries = [entry for entry in listing.get("models") or () if isinstance(entry, dict)]
    return {ollama_name(str(entry.get("name") or entry.get("model"))): entry for entry in entries}


def ollama_name(model: str) -> str:
    name = _OLLAMA_PREFIX.sub("", model.casefold())
    return name if ":" in name else f"{name}:latest"


def _tokens(listed: Sequence[Mapping[str, Any]] | None) -> list[Token]:
    def text(token: Mapping[str, Any]) -> bytes:
        return bytes(token.get("bytes") or str(token.get("token")).encode(errors="replace"))

    def chance(token: Mapping[str, Any]) -> float:
        return 0 if token.get("logprob") is None else math.exp(min(token["logprob"], 0))

    return [
        Token(text(token), chance(token), {text(top): chance(top) for top in token.get("top_logprobs") or ()})
        for token in listed or ()
    ]
