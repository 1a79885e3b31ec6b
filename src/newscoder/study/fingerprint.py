"""A result is out of date when the fingerprint of the records behind it differs."""

import json
from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
import pandas as pd
import xxhash

from newscoder.core.variable import Variable
from newscoder.study.ballots import Ballots
from newscoder.study.records import Records

_ANSWER = ["value", "event", "start", "end", "text"]


def fingerprint(
    records: Records, among: np.ndarray | None = None, variables: Sequence[Variable] | None = None
) -> str:
    """Sum up the variables, the draws and the answers that count, of the readings `among`.

    Comments, the order of the work, coders' names, examples for coders, and an answer that was changed and
    changed back make no difference.
    """
    among = np.ones(len(records.readings), dtype=bool) if among is None else among
    variables = records.variables if variables is None else variables
    ballots, digest = Ballots.of(records, among), xxhash.xxh3_128()
    for variable in sorted(variables, key=lambda variable: variable.name):
        described = {key: value for key, value in asdict(variable).items() if value and key != "examples"}
        digest.update(json.dumps(described, sort_keys=True).encode())
        for by_machine in (False, True):
            answers = ballots.answers(variable.name, by_machine=by_machine)
            digest.update(_hashes_of_ballots(answers, ballots))
    draws = np.array([repr((each.purpose, each.draw)) for each in records.rounds], dtype=object)
    drawn = records.readings[["weight", "number"]].assign(
        id=records.keys, draw=draws[records.readings["round"]]
    )
    digest.update(np.unique(_hashes(drawn[among])).tobytes())
    return digest.hexdigest()


def _hashes_of_ballots(answers: pd.DataFrame, ballots: Ballots) -> bytes:
    """Which annotations are one coder's matters, and which coder that is does not."""
    used, ballot_of_row = np.unique(answers["ballot"].to_numpy(), return_inverse=True)
    sums = np.zeros(len(used), dtype=np.uint64)
    np.add.at(sums, ballot_of_row, _hashes(answers[_ANSWER]))
    items = pd.Categorical.from_codes(ballots.item[used], pd.Index(ballots.ids, dtype=object))
    table = pd.DataFrame({"id": items, "is_final": ballots.is_final[used], "answers": sums})
    return np.sort(_hashes(table)).tobytes() + b"\n"


def _hashes(table: pd.DataFrame) -> np.ndarray:
    return pd.util.hash_pandas_object(table, index=False).to_numpy()
