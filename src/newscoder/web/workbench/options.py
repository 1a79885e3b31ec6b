"""The options of `open`."""

from dataclasses import dataclass

from newscoder.core.api import option

_SHARING = "Working as a team"


@dataclass(frozen=True, kw_only=True)
class OpenOptions:
    port: int | None = option(
        None,
        "The port, if not the one that this study had last. 0 takes any.",
        "N",
        kind=int,
        minimum=0,
        maximum=65535,
    )
    no_browser: bool = option(False, "Print the link, and open no browser.")
    restore: bool = option(False, "If the database is damaged or gone, go on from the last sound backup.")
    take_over: bool = option(False, "Open a study that was not closed on another computer.")
    share: bool = option(
        False, "Let coders on other computers in, over HTTPS, each by a personal link.", panel=_SHARING
    )
    plain_http: bool = option(False, "With --share, do not encrypt the connection.", panel=_SHARING)
    host: str | None = option(
        None, "With --share, listen on this address alone, and not on every one.", "ADDRESS", panel=_SHARING
    )
    url: str | None = option(
        None,
        "With --share, the address that coders use, such as that of a proxy or tunnel.",
        "URL",
        panel=_SHARING,
    )
    certificate: str | None = option(
        None, "Serve HTTPS with this certificate (PEM), and not a self-signed one.", "FILE", panel=_SHARING
    )
    key: str | None = option(
        None, "The certificate's private key, if in a file of its own.", "FILE", panel=_SHARING
    )
