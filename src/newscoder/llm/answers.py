"""A language model's answer for one text, and the store that keeps every answer."""

import hashlib
import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from diskcache import Cache, Timeout
from platformdirs import user_data_path

from newscoder.core.errors import NewscoderError
from newscoder.core.hints import Hint, Passage, Prompt, Usage
from newscoder.core.settings import adapter


@dataclass(frozen=True)
class Answer:
    """It is stored, so a new field needs a default. It holds nothing of the text."""

    hints: Mapping[str, Hint]
    served: str
    date: str
    temperature: str
    shortened: bool = False
    filtered: bool = False
    passages: tuple[Passage, ...] | None = None

    def is_whole(self, prompt: Prompt) -> bool:
        """One that is not only lets a run be repeated without the server. With one, it is asked again."""
        return self.passages is not None if prompt.questions else len(self.hints) == len(prompt.codes)

    def usage(self, prompt: Prompt) -> Usage:
        """A filter that refuses a text names no model and no temperature."""
        return Usage(
            texts=1,
            shortened=int(self.shortened),
            abstained=int(not self.is_whole(prompt)),
            served=(self.served,) if self.served else (),
            dates=(self.date,),
            temperatures=(self.temperature,) if self.temperature else (),
            with_logprobs=int(any(hint.probabilities for hint in self.hints.values())),
            filtered=int(self.filtered and not self.is_whole(prompt)),
        )


def answers_folder() -> Path:
    """Answers were paid for, so by default they lie where no cleaner of caches looks."""
    return Path(os.environ.get("NEWSCODER_CACHE") or user_data_path("newscoder")).absolute() / "answers"


def answer_key(prompt: Prompt, text: str) -> str:
    asked = f"{prompt.model}\0{prompt.instructions}\0{text}"
    return hashlib.sha256(asked.encode(errors="replace")).hexdigest()


class AnswerStore:
    """Nothing is ever evicted. Threads and other runs may use it at the same time."""

    def __init__(self) -> None:
        self.folder = answers_folder()
        with self._explained():
            self._cache = Cache(str(self.folder), eviction_policy="none")

    def get(self, key: str) -> Answer | None:
        with self._explained():
            stored = self._cache.get(key, retry=True)
        return None if stored is None else adapter(Answer).validate_json(stored)

    def put(self, key: str, answer: Answer) -> None:
        with self._explained():
            self._cache.set(key, adapter(Answer).dump_json(answer), retry=True)

    def close(self) -> None:
        self._cache.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error, Timeout) as error:
            raise NewscoderError(
                f"Cannot keep the language model's answers in {self.folder}: {error}. Check that the disk "
                "has room, or name another folder in the environment variable NEWSCODER_CACHE."
            ) from error
