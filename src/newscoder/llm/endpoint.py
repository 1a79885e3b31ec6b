"""Where texts may go. There is no default, and another machine needs the user's consent in that very call."""

import os
import re
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import Self
from urllib.parse import urlsplit

from newscoder.core.errors import NewscoderError

EXAMPLE = "http://localhost:11434/v1"

_ADDRESS = re.compile(r"https?://([\w.-]+|\[[\da-f:.]+\])(:\d{1,5})?(/[^\s?#]*)?", re.IGNORECASE | re.ASCII)
_CLOUD_MODEL = re.compile(r"[:-]cloud$", re.IGNORECASE)
_LICENCES = (
    "The licences of archives such as Nexis and Factiva often forbid passing texts on, and so may the rules "
    "that protect personal data."
)
_CONSENT = "If you may send them, add --send-texts."


@dataclass(frozen=True)
class Endpoint:
    url: str
    may_send: bool
    key: str = field(repr=False)

    @classmethod
    def named(cls, address: str | None, send_texts: bool) -> Self | None:
        """Check an address by its spelling alone, so that nothing is looked up or contacted."""
        if not (url := (address or os.environ.get("NEWSCODER_ENDPOINT", "")).strip()):
            return None
        if "://" not in url and _ADDRESS.fullmatch(f"http://{url}"):
            url = f"http://{url}" if _is_this_machine(f"http://{url}") else f"https://{url}"
        if not (parts := _ADDRESS.fullmatch(url)) or int((parts[2] or ":0")[1:]) > 65535:
            raise NewscoderError(
                f"The endpoint is no plain web address, such as {EXAMPLE}.",
                "Correct --endpoint. A key or password belongs in the variable NEWSCODER_API_KEY.",
            )
        url = url.rstrip("/").removesuffix("/chat/completions")
        if parts[3] in (None, "/"):
            url += "/v1"
        key = os.environ.get("NEWSCODER_API_KEY", "").strip().strip("\"'")
        if not (key.isascii() and key.isprintable()):
            raise NewscoderError("NEWSCODER_API_KEY holds characters that no key has. Copy the key again.")
        endpoint = cls(url, send_texts, key)
        if not (endpoint.is_local or send_texts):
            raise NewscoderError(
                f"{parts[1]} is not this machine, so the texts would leave it. {_LICENCES}", _CONSENT
            )
        return endpoint

    @property
    def is_local(self) -> bool:
        return _is_this_machine(self.url)

    def check_model(self, model: str, remote_host: str = "") -> None:
        """`remote_host` is where Ollama says that it runs the model, whatever its name."""
        if (remote_host or _CLOUD_MODEL.search(model)) and not self.may_send:
            place = f"at {remote_host}" if remote_host else "on its own servers"
            raise NewscoderError(
                f"Ollama runs {model} {place}, so the texts would leave this machine. {_LICENCES}",
                _CONSENT,
            )


def _is_this_machine(url: str) -> bool:
    try:
        host = urlsplit(url).hostname or ""
        return host == "localhost" or ip_address(host).is_loopback or ip_address(host).is_unspecified
    except ValueError:
        return False
