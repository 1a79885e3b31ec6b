"""From texts to described themes. A sample is grouped, and the other texts join its groups."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import normalize

from newscoder.core.context import Context
from newscoder.exploration import grouping
from newscoder.exploration.likeness import encoder_for
from newscoder.exploration.phrases import distinctive, texts_with
from newscoder.exploration.result import LEVELS, Theme
from newscoder.features.encoder import load_encoder
from newscoder.features.hub import UnavailableError

_ENCODED = 300
"""Characters of a text's opening that pass through the encoder's layers. Its phrases tell of the rest."""
_PHRASES, _EXAMPLES, _OUTLETS = 12, 8, 5
_MOST_PERIODS = 36


def embed(texts: Sequence[str], languages: Sequence[str]) -> np.ndarray:
    try:
        shared = load_encoder(encoder_for(languages), Context(), quantized=True)
    except UnavailableError as error:
        cause = f"{error.cause} Grouping by words alone needs no download."
        raise UnavailableError(cause, "For that, add --words-only.") from error
    encoder = replace(shared)  # a copy gives back its network's memory before the phrases need it
    vectors = encoder.embed([text[:_ENCODED] for text in texts], Context()).astype(np.float32)
    return np.asarray(normalize(vectors - vectors.mean(axis=0)))


def vectors_of(phrases: sparse.csr_matrix, embeddings: np.ndarray | None, seed: int) -> np.ndarray:
    words = grouping.reduced(phrases, seed)
    return words if embeddings is None else grouping.reduced(np.hstack([embeddings, 0.3 * words]), seed)


def describe(
    texts: pd.DataFrame, counts: sparse.csr_matrix, names: np.ndarray, vectors: np.ndarray, seed: int
) -> list[Theme]:
    """`texts` are the distinct ones with their themes. The rows of `counts` and `vectors` are its first."""
    groups = texts[list(LEVELS.values())].to_numpy().T
    grouped, numbers = groups[:, : len(vectors)], grouping.numbers_of_groups(len(vectors))
    stabilities = grouping.stability(vectors, grouped, numbers, seed)
    everywhere, ids, periods = texts_with(counts), texts["id"].to_numpy(), _periods(texts["date"])
    themes = []
    for depth, level in enumerate(LEVELS):
        closeness, margin = grouping.fit_in_group(vectors, grouped[depth])
        for number, stability in enumerate(stabilities[depth], 1):
            inside, rows = groups[depth] == number, np.flatnonzero(grouped[depth] == number)
            here = texts_with(counts[inside[: counts.shape[0]]])
            typical = rows[np.argsort(-closeness[rows])][: min(_EXAMPLES, (len(rows) + 1) // 2)]
            others = np.setdiff1d(rows, typical)
            outlets = texts["source"][inside & (texts["source"] != "")].value_counts()
            theme = Theme(
                level=level,
                number=number,
                within=int(grouped[depth - 1, rows[0]]) if depth else None,
                phrases=[each.phrase for each in distinctive(here, everywhere - here, names, _PHRASES)],
                texts=int(inside.sum()),
                stability=round(float(stability), 2),
                typical=ids[typical].tolist(),
                borderline=ids[others[np.argsort(margin[others])][:_EXAMPLES]].tolist(),
                periods={str(p): int(n) for p, n in periods[inside].value_counts(sort=False).items()},
                outlets={str(outlet): int(n) for outlet, n in outlets.head(_OUTLETS).items()},
            )
            themes.append(theme)
    return themes


def _periods(dates: pd.Series) -> pd.Series:
    """Give each text's day, week, month, quarter or year. The periods between are categories too."""
    days = pd.to_datetime(dates.str[:10], format="ISO8601", errors="coerce")
    if days.nunique() < 2:
        return pd.Series(pd.Categorical([None] * len(dates)), dates.index)
    for unit in "DWMQY":
        if len(span := pd.period_range(days.min(), days.max(), freq=unit)) <= _MOST_PERIODS:
            break
    periods = pd.Series(pd.Categorical(days.dt.to_period(unit), span), dates.index)
    return periods.cat.rename_categories([str(period)[:10] for period in span])
