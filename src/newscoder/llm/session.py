"""A run's dealings with the server: kept answers first, then calls side by side, within the user's limit."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from contextvars import copy_context
from dataclasses import dataclass, replace
from functools import partial
from multiprocessing import TimeoutError
from multiprocessing.pool import ThreadPool
from typing import TYPE_CHECKING, Self

from newscoder.core.errors import NewscoderError, count
from newscoder.core.hints import Hints, Passage, Prompt, Usage
from newscoder.core.run import Cancelled, check_cancelled, remark, task
from newscoder.llm.answers import Answer, AnswerStore, answer_key
from newscoder.llm.asking import answer
from newscoder.llm.endpoint import EXAMPLE, Endpoint
from newscoder.llm.options import HintOptions
from newscoder.llm.prompt import HARMLESS_TEXT, answer_tokens, prompt_key, tokens
from newscoder.llm.replies import Reply

if TYPE_CHECKING:
    from newscoder.llm.client import Client

FILTER_ADVICE = (
    "Azure and others block texts on violence and self-harm unless you have that lifted. A model on your own "
    "computer has no such filter."
)
_USUAL_TOKENS = 1.15
"""Against `tokens`, which guesses low."""


@dataclass(frozen=True)
class UsageForecast:
    calls: int = 0
    tokens_sent: int = 0
    tokens_received: int = 0
    kept: int = 0
    """Texts whose answers are there already."""

    def __add__(self, other: Self) -> "UsageForecast":
        return UsageForecast(
            *(ours + more for ours, more in zip(vars(self).values(), vars(other).values(), strict=True))
        )

    def for_share(self, share: float) -> "UsageForecast":
        """Ask about this share of the texts. The kept answers are taken to be for texts among those."""
        part = max(share * (self.calls + self.kept) - self.kept, 0) / max(self.calls, 1)
        calls, sent, received = (
            round(part * n) for n in (self.calls, self.tokens_sent, self.tokens_received)
        )
        return replace(self, calls=calls, tokens_sent=sent, tokens_received=received)

    def sentence(self, model: str) -> str:
        kept = f" The answers for {count(self.kept, 'text')} are kept from before." if self.kept else ""
        if not self.calls:
            return f"No calls to {model} are expected.{kept}"
        sent, received = (f"{float(f'{n:.2g}'):,.0f}" for n in (self.tokens_sent, self.tokens_received))
        return (
            f"Asking {model} will take about {count(self.calls, 'call')}, with roughly {sent} tokens sent "
            f"and {received} received, plus any that it spends on thinking.{kept}"
        )


class _LimitError(NewscoderError):
    """The user's limit of calls is reached."""


class Session:
    """It connects only when an answer is missing, so a run can be repeated without the server."""

    def __init__(self, options: HintOptions) -> None:
        self.endpoint = Endpoint.named(options.endpoint, options.send_texts)
        self.calls = 0
        self.filtered = 0
        self._options, self._store = options, AnswerStore()
        self._clients: dict[str, Client] = {}
        self._lock = threading.Lock()
        self._usage: dict[str, Usage] = defaultdict(Usage)
        self._counted: set[str] = set()
        self._failed: set[str] = set()
        """What got no whole answer in this run, and is not asked again before the next."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for client in self._clients.values():
            client.close()
        self._store.close()

    def forecast(self, prompt: Prompt, texts: Sequence[str]) -> UsageForecast:
        """Count what asking about these texts would take. Nothing is sent."""
        distinct = _by_key(prompt, texts)
        new = [distinct[key] for keys in self._unanswered(prompt, distinct) for key in keys]
        sent = _USUAL_TOKENS * (len(new) * tokens(prompt.instructions) + sum(map(tokens, new)))
        return UsageForecast(
            len(new), round(sent), len(new) * answer_tokens(prompt), len(distinct) - len(new)
        )

    def ask(self, prompt: Prompt, texts: Sequence[str]) -> list[Hints]:
        return [found.hints if found else {} for found in self._answers(prompt, texts)]

    def find(self, prompt: Prompt, texts: Sequence[str]) -> list[tuple[Passage, ...] | None]:
        return [found.passages if found else () for found in self._answers(prompt, texts)]

    def models(self, model: str) -> list[str]:
        """List the server's models. Raise if it is down, refuses the key, or would pass the texts on."""
        client = self._client(model)
        client.route()
        return client.server.models()

    def try_server(self, prompt: Prompt) -> None:
        """Make one call, with no text of the user's, since kept answers do not show that a key works."""
        self._complete(self._client(prompt.model), prompt, HARMLESS_TEXT)

    def take_usage(self) -> dict[str, Usage]:
        usage, self._usage, self._counted = dict(self._usage), defaultdict(Usage), set()
        return usage

    def _answers(self, prompt: Prompt, texts: Sequence[str]) -> list[Answer | None]:
        """An empty text is not asked about."""
        distinct = _by_key(prompt, texts)
        new, failed = self._unanswered(prompt, distinct)
        self._fetch(prompt, [(key, distinct[key]) for key in new])
        with suppress(_LimitError):  # or texts that always fail could use up the limit of every run
            self._fetch(prompt, [(key, distinct[key]) for key in failed])
        answers, asked = {}, prompt_key(prompt)
        for key, text in distinct.items():
            answers[text] = found = self._store.get(key)
            assert found
            if key not in self._counted:
                self._counted.add(key)
                self._usage[asked] += found.usage(prompt)
        return [answers.get(text) for text in texts]

    def _unanswered(self, prompt: Prompt, keys: Iterable[str]) -> tuple[list[str], list[str]]:
        """Give what was never asked, and if a server is named, what failed in an earlier run."""
        new, failed = [], []
        for key in keys:
            if (kept := self._store.get(key)) is None:
                new.append(key)
            elif self.endpoint and not kept.is_whole(prompt) and key not in self._failed:
                failed.append(key)
        return new, failed

    def _client(self, model: str) -> "Client":
        if self.endpoint is None:
            raise NewscoderError(
                f"This needs new answers from the language model {model}, and no server is named.",
                f"Name it with --endpoint, such as {EXAMPLE} for Ollama. A model that takes only hints from "
                "it codes alone with --ask 0.",
            )
        if model not in self._clients:
            from newscoder.llm.client import Client  # openai is slow to import

            self._clients[model] = Client(self.endpoint, model)
        return self._clients[model]

    def _fetch(self, prompt: Prompt, new: Sequence[tuple[str, str]]) -> None:
        """Each answer is stored as it arrives. After a failure, the calls under way are still finished."""
        if not new:
            return
        client, context, failures = self._client(prompt.model), copy_context(), list[NewscoderError]()

        def fetch(item: tuple[str, str]) -> None:
            try:
                if not failures:
                    context.copy().run(self._ask_one, client, prompt, *item)
            except NewscoderError as error:
                failures.append(error)
            except Cancelled:  # the session was closed while this waited
                pass

        # Unlike those of an executor, this pool's threads do not hold up the program after Ctrl-C.
        with (
            ThreadPool(self._options.parallel_calls) as pool,
            task(f"Asking {prompt.model}", len(new)) as advance,
        ):
            try:
                while new and not failures:
                    # The first call goes alone: it finds out what the server takes, and wakes the model.
                    batch, new = (new, ()) if client.has_answered else (new[:1], new[1:])
                    results, left = pool.imap_unordered(fetch, batch), len(batch)
                    while left:
                        check_cancelled()
                        with suppress(TimeoutError):
                            results.next(0.2)
                            left -= 1
                            advance(1)
            except (KeyboardInterrupt, Cancelled):
                failures.append(NewscoderError())
                remark("Every answer so far is kept. The same command goes on from there.")
                raise
        if failures:
            raise failures[0]

    def _ask_one(self, client: "Client", prompt: Prompt, key: str, text: str) -> None:
        found, earlier = answer(partial(self._complete, client), prompt, text), self._store.get(key)
        if earlier and earlier.hints:
            found = replace(found if found.hints else earlier, hints={**found.hints, **earlier.hints})
        self._store.put(key, found)
        if not found.is_whole(prompt):
            self._failed.add(key)
            with self._lock:
                self.filtered += found.filtered
                is_first = found.filtered and self.filtered == 1
            if is_first:
                remark(f"The server's content filter blocked a text. {FILTER_ADVICE}")

    def _complete(
        self, client: "Client", prompt: Prompt, text: str, again: bool = False, count_only: bool = False
    ) -> Reply:
        with self._lock:
            if self.calls == self._options.max_calls:
                raise _LimitError(
                    f"Stopped at the limit of {count(self.calls, 'call')}. Every answer so far is kept.",
                    "Run the same command to go on, with a higher --max-calls or without it.",
                )
            self.calls += 1
        return client.complete(prompt, text, again, count_only)


def _by_key(prompt: Prompt, texts: Sequence[str]) -> Mapping[str, str]:
    return {answer_key(prompt, text): text for text in texts if text.strip()}
