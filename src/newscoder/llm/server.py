"""The connection to a server, and the words for its errors. This is the only module that sends anything."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import openai

from newscoder.core.errors import NewscoderError, suggest
from newscoder.llm.endpoint import EXAMPLE, Endpoint

_CHECK_ADDRESS = f"Check --endpoint. It usually ends in /v1, as Ollama's {EXAMPLE} does."
_LONGEST_CALL = 900


@dataclass
class ServerError(Exception):
    status: int
    """0 if no server answered."""
    message: str
    labels: str = ""
    """The error's code, type and parameter, and what a gateway passes on from the model's own server."""
    retry_after: float | None = None

    @property
    def said(self) -> str:
        return f"{self.labels} {self.message}"

    def __str__(self) -> str:
        return f"{self.status or ''} {self.message[:300]}".strip()


class Server:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self._api = openai.OpenAI(
            base_url=endpoint.url,
            api_key=endpoint.key or "none",  # and never a key that the environment holds for OpenAI
            default_headers={"OpenAI-Organization": openai.Omit(), "OpenAI-Project": openai.Omit()},  # type: ignore[dict-item]
            max_retries=0,
            timeout=openai.Timeout(_LONGEST_CALL, connect=10),
            # A proxy or a redirection would take the texts to a machine that the user did not name.
            http_client=openai.DefaultHttpxClient(follow_redirects=False, trust_env=not endpoint.is_local),
        )

    def close(self) -> None:
        self._api.close()

    def call(self, url: str, body: dict[str, Any] | None = None) -> Any:
        """Post `body`, or without one get `url`. Give the parsed answer, or None if it is broken JSON."""
        try:
            if body is None:
                return self._api.get(url, cast_to=object, options={"timeout": 20})
            answer = self._api.post(url, cast_to=object, body=body)
        except openai.APIConnectionError as error:
            raise ServerError(0, error.message) from error
        except openai.APIStatusError as error:
            failure = self._error(error.status_code, error.body or error.message)
            with suppress(ValueError):
                failure.retry_after = float(error.response.headers.get("retry-after", ""))
            raise failure from error
        except ValueError:
            return None
        if found := _error_within(answer):
            code = found.get("code") if isinstance(found, dict) else None
            raise self._error(code if isinstance(code, int) and 400 <= code < 600 else 502, found)
        return answer

    def models(self) -> list[str]:
        """List the server's models, if it does that. Raise if it is down or refuses the key."""
        try:
            return sorted(model["id"] for model in self.call(f"{self.endpoint.url}/models")["data"])
        except ServerError as error:
            if error.status in (0, 401):
                raise self.explained(error) from error
        except (LookupError, TypeError):
            pass
        return []

    def explained(self, error: ServerError, model: str = "") -> NewscoderError:
        status, url = error.status, self.endpoint.url
        if not status:
            return NewscoderError(
                f"No server answers at {url}. Start it: open Ollama, or in LM Studio start the server.",
                _CHECK_ADDRESS,
            )
        if status in (401, 403):
            problem = "does not accept the key" if self.endpoint.key else "wants a key"
            return NewscoderError(
                f"The server at {url} {problem} ({error}).",
                "Put the right one into the environment variable NEWSCODER_API_KEY.",
            )
        if status == 402 or "insufficient_quota" in error.labels:
            return NewscoderError(
                f"The account at {url} has no credit left. Every answer so far is kept. Add some, and go on."
            )
        if status in (400, 404) and "model" in error.said.casefold():
            names = self.models()
            if model not in names and (names or status == 404):
                return self.unknown_model(model, names)
        if status in (404, 405) or status < 400:
            return self.no_chat_server()
        return NewscoderError(f"The server at {url} refuses the call: {error}")

    def unknown_model(self, model: str, names: list[str]) -> NewscoderError:
        choices = suggest(model, names) if names else ""
        return NewscoderError(
            f'The server at {self.endpoint.url} has no model "{model}". {choices}'.strip(),
            f"With Ollama, get it by: ollama pull {model}",
        )

    def no_chat_server(self) -> NewscoderError:
        return NewscoderError(
            f"What answers at {self.endpoint.url} is no server for language models.", _CHECK_ADDRESS
        )

    def _error(self, status: int, body: object) -> ServerError:
        if isinstance(body, list) and body:  # Gemini's
            body = _error_within(body[0]) or body
        fields = body if isinstance(body, dict) else {}
        metadata = fields["metadata"] if isinstance(fields.get("metadata"), dict) else {}
        labels = [*map(fields.get, ("code", "type", "param")), *map(metadata.get, ("error_type", "raw"))]
        message = str(fields.get("message", body))
        if self.endpoint.key:
            message = message.replace(self.endpoint.key, "***")
        return ServerError(status, message, " ".join(str(label) for label in labels if label))


def _error_within(answer: object) -> object:
    """OpenRouter sends the status 200 before the model runs, and so a later error in the body."""
    if not isinstance(answer, dict):
        return None
    choices = answer.get("choices")
    choice = choices[0] if isinstance(choices, list) and choices and isinstance(choices[0], dict) else {}
    unexplained = "The model failed." if choice.get("finish_reason") == "error" else None
    return answer.get("error") or choice.get("error") or unexplained
