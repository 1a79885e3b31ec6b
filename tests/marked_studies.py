"""A model-written study of protests, with passages, a date, a place, a number and events."""

import random
from datetime import date, timedelta

import pandas as pd

CODEBOOK = """
[variables.protest]
codes = { 0 = "no", 1 = "yes" }

[variables.speaker]
kind = "passage"

[variables.town]
kind = "place"

[variables.day]
kind = "date"
per = "event"

[variables.actors]
kind = "passage"
per = "event"

[variables.size]
kind = "number"
per = "event"

[variables.form]
per = "event"
codes = { march = "a march", strike = "a strike" }
"""

TOWNS = {"Leeds": 2644688, "Glasgow": 2648579, "Cardiff": 2653822, "Liverpool": 2644210}
_ACTORS = ("nurses", "dockers", "teachers", "students", "farmers", "tenants", "miners", "drivers")
_NAMES = ("Ann", "Tom", "Ida", "Omar", "Lena", "Raj"), ("Rowe", "Okafor", "Lind", "Marsh", "Patel", "Quinn")
_VERBS = {"march": "marched", "strike": "struck"}
_SUBJECTS = ("pay", "rents", "fees", "pensions", "closures", "fares", "hours", "grants", "parking", "prices")


def marked_study(rows=60, seed=0):
    """Give the texts with their code for `protest`, and the table of marks."""
    chance, texts, marks = random.Random(seed), [], []
    for number in range(rows):
        published = date(2021, 1, 4) + timedelta(chance.randrange(300))
        text, found = _article(chance, published, number % 3)
        name = f"s{seed}-{number}"
        texts.append({"id": name, "date": str(published), "text": text, "protest": int(number % 3 > 0)})
        marks += [{"id": name, **mark} for mark in found]
    columns = ["id", "event", "variable", "start", "end", "text", "value"]
    return pd.DataFrame(texts), pd.DataFrame(marks, columns=columns, dtype=object).fillna("")


def _article(chance, published, events):
    text, marks = "", []

    def write(words, variable="", value="", event=""):
        nonlocal text
        if variable:
            span = {"start": len(text), "end": len(text) + len(words), "text": words}
            marks.append({"event": event, "variable": variable, "value": value, **span})
        text += words

    town = chance.choice(list(TOWNS))
    write("📰 News from ")
    write(town, "town", str(TOWNS[town]))
    write(f" on {' and '.join(chance.sample(_SUBJECTS, 3))}.\r\n")
    for event, actors, back in zip(
        "12"[:events], chance.sample(_ACTORS, 2), chance.sample(range(6), 2), strict=False
    ):
        day, size, form = published - timedelta(back), chance.randrange(20, 900), chance.choice(list(_VERBS))
        write("On ")
        write(f"{day:%A}", "day", str(day), event)
        write(", some ")
        write(str(size), "size", str(size), event)
        write(" ")
        write(actors, "actors", "", event)
        write(f" {_VERBS[form]} over {chance.choice(_SUBJECTS)}. ")
        marks.append({"event": event, "variable": "form", "value": form})
    write(f"The council spent {chance.randrange(20, 900)} pounds on {chance.choice(_SUBJECTS)}, ")
    write(" ".join(map(chance.choice, _NAMES)), "speaker")
    write(" said.")
    return text, marks
