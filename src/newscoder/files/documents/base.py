"""What all formats share: the limits, the error, and warnings that name the file."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from newscoder.core import run
from newscoder.core.document import Document
from newscoder.core.errors import NewscoderError
from newscoder.core.options import ReadOptions
from newscoder.files.decoding import decode

MAX_CHARACTERS = 5_000_000
"""Of one document: about 800,000 words."""
MAX_FILE_BYTES = 250_000_000
"""Of one file of running text, which is read whole. Tables are streamed, and have no such limit."""
MAX_TAGS = 3_000_000
MAX_UNPACKED_BYTES = 2_000_000_000
"""Of one ZIP file with all that it holds."""

_file: ContextVar[str] = ContextVar("file", default="The file")


class UnreadableError(NewscoderError):
    """Raised with the rest of a sentence about the file being read, such as "is cut off. Do this"."""

    def __init__(self, problem: str, hint: str = "") -> None:
        super().__init__(f"{_file.get()} {problem}", hint)

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return NewscoderError, (self.cause, self.hint)  # a worker's error must not get the name a second time


class NoTextsError(UnreadableError):
    """The file comes with a download, and holds none of its texts. Beside other files it is passed over."""


class ExportedArticle(Document):
    """A text from an archive's export, which `boilerplate` cleans once it has its id."""

    __slots__ = ()


def decoded(data: bytes, options: ReadOptions) -> str:
    return decode(data, _file.get(), options.encoding)


def warn(problem: str) -> None:
    run.warn(f"{_file.get()} {problem}")


@contextmanager
def reading(file: str) -> Iterator[None]:
    token = _file.set(file)
    try:
        yield
    finally:
        _file.reset(token)


def cut_off(sign: str) -> UnreadableError:
    return UnreadableError(f"is cut off or damaged: {sign}. Download or save it again.")


def check_tags(data: bytes) -> None:
    """A tree of HTML or XML takes far more memory than its file."""
    if data.count(b"<") > MAX_TAGS:
        raise UnreadableError(f"has more than the limit of {MAX_TAGS:,} tags. Download it in smaller parts.")


def check_length(document: Document) -> None:
    if len(document.text) > MAX_CHARACTERS:
        raise UnreadableError(
            f"holds a document of {len(document.text):,} characters, and the limit is {MAX_CHARACTERS:,}. "
            "Split it.",
            "If it is many texts in one file, say with --split-on where each starts.",
        )
