"""The parsers' process: it answers calls on its standard input, until that is closed."""

import os
import pickle
import sys
from contextlib import suppress

_MOST_BYTES = 1_000_000_000
"""Of one answer, which the caller holds whole. Cells and pages can repeat one long text at no cost here."""


def main() -> None:
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what a library prints must not pass for a reply

    def send(reply: object) -> int:
        size = replies.write(pickle.dumps(reply))
        replies.flush()
        return size

    def answer() -> None:
        function, arguments = pickle.load(sys.stdin.buffer)
        sent = 0
        try:
            for result in function(*arguments):
                sent += send(("result", result))
                if sent > _MOST_BYTES:
                    raise MemoryError
        except Exception as error:
            send(("end", error))
        else:
            send(("end", None))

    send(os.getpid())
    with suppress(EOFError):
        while True:
            answer()


if __name__ == "__main__":
    main()
