"""The labelled fields of a Nexis article, which both layouts share, in the languages of its interface."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

_AUTHOR = "byline author autor auteur autore firma signature"
_SECTION = "section rubrik ressort rubrique sección seccion sectie rubriek sezione seção secção"
_LENGTH = "length länge longueur longitud extensión lengte lunghezza comprimento extensão"
_LANGUAGE = "language sprache langue idioma lengua taal lingua língua"
_HEADLINE = "headline überschrift titel titre kop titolo titular título"
_BODY = "body text tekst texte testo texto article chapeau"
_LOADED = """load-date date-chargement date-de-chargement ladedatum fecha-de-carga fecha-carga laaddatum
    datum-van-laden data-di-caricamento data-caricamento data-de-carregamento
    publication-type publikationstyp type-publication type-de-publication pub-type publicatietype
    tipo-de-publicación tipo-publicación tipo-di-pubblicazione tipo-pubblicazione tipo-de-publicação
    journal-code code-revue zeitungs-code"""
_ABOVE = (
    "dateline highlight source quelle fuente bron fonte series origine encart datumszeile name datum date"
)
_BELOW = """graphic grafik graphique gráfico grafica afbeelding url notes correction correction-date
    document-type subject person company organization industry geographic country state city ticker type
    contact distribution pub-subject sujet thema onderwerp argomento"""

LENGTH, HEADLINE, BODY = (frozenset(labels.split()) for labels in (_LENGTH, _HEADLINE, _BODY))
ABOVE = frozenset(f"{_AUTHOR} {_SECTION} {_ABOVE}".split()) | LENGTH | HEADLINE
BELOW = frozenset(f"{_LANGUAGE} {_LOADED} {_BELOW}".split())

_FIELD = re.compile(r"([^\W\d][\w -]{1,24}?) ?:(?: (.*))?")


def label(line: str) -> str:
    """Give the key of a line such as "Load-Date: July 4, 2019", or ""."""
    found = _FIELD.fullmatch(line)
    return found[1].casefold().replace(" ", "-") if found else ""


def value(line: str) -> str:
    return line.partition(":")[2].strip()


def ends_text(line: str) -> bool:
    """Is this surely a field below the text? "Update: May 5, 2020" and "Language: Hindi" are news."""
    key = label(line)
    if key == "update":  # the German load date
        return bool(re.fullmatch(r"\d\d?\. \w+ \d{4}", value(line)))
    if key in _LANGUAGE.split():
        return value(line).isupper()
    return key in _LOADED.split()


def recurring(labels: Sequence[Iterable[str]]) -> set[str]:
    """Find the labels that at least half of the articles have just once, as fields do and speakers don't."""
    once = Counter(key for keys in labels for key, times in Counter(keys).items() if key and times == 1)
    return {key for key, articles in once.items() if articles >= max(2, len(labels) / 2)}


def metadata(title: str, date: str, source: str, fields: Iterable[str]) -> dict[str, str]:
    values = {label(field): value(field) for field in fields}
    author, section = (
        next((values[key] for key in keys.split() if key in values), "") for keys in (_AUTHOR, _SECTION)
    )
    return {"title": title, "date": date, "source": source, "author": author, "section": section}
