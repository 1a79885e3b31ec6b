"""The options of `update`."""

from dataclasses import dataclass

from newscoder.core.api import option


@dataclass(frozen=True, kw_only=True)
class UpdateOptions:
    endpoint: str | None = option(None, "The server of the language model, if the model asks one.", "URL")
    send_texts: bool = option(False, "Allow texts to go to a server that is not this machine.")
