"""Each case of the real data that `read` takes, against the values in its `expected.json`."""

import json

import pandas as pd
import pytest


def differences(facts, table, warnings):
    if facts.get("or_warns"):
        warnings = [warning for warning in warnings if "--split-on" not in warning]
    first = table.iloc[0]
    found = {"documents": len(table), "titles": table["title"].tolist(), "warns": bool(warnings)}
    found |= {f"first_{column}": first[column] or None for column in ("date", "title", "source")}
    yield from (f"{key} is {found[key]}" for key in found if key in facts and facts[key] != found[key])
    if warnings and not facts.get("warns"):
        yield f"warns: {warnings}"
    if facts["first_text_contains"] not in first["text"]:
        yield f"the first text is {first['text']}"
    yield from (
        f"has {x}" for x in facts.get("text_never_contains", ()) if any(x in text for text in table["text"])
    )


def test_every_case_of_reading_holds(shared, cli, tmp_path, monkeypatch: pytest.MonkeyPatch):
    faults = {}
    for expected in sorted([*shared.glob("cases/*/expected.json"), *shared.glob("exports/*/expected.json")]):
        facts, out = (
            json.loads(expected.read_text(encoding="utf-8")),
            tmp_path / f"{expected.parent.name}.csv",
        )
        if facts["arguments"][0] == "read":
            monkeypatch.chdir(expected.parent)
            warnings = cli.json(*facts["arguments"], "--out", out)["warnings"]
            table = pd.read_csv(out, dtype=str, keep_default_na=False)
            faults[expected.parent.name] = list(differences(facts, table, warnings))
    assert len(faults) >= 30
    assert {case: found for case, found in faults.items() if found} == {}
